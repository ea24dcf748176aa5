// A column of names: each row is one of a few that stand near it, or else is spelled out.
#include <algorithm>
#include <memory>
#include <numeric>

#include "codecs/columns.hpp"
#include "entropy/adaptive.hpp"
#include "entropy/logistic.hpp"

namespace sgpc {
namespace {

constexpr int kCandidates = 7;

struct Votes {
  int32_t by_pattern[64], by_kind[16][4], by_run[16][4], by_value[64][16], by_pair[4096], by_history[16][4];
};

// The last two values to follow a run of one value, and which of them came the last two times.
struct Successors {
  int last = 0, earlier = 0, history = 0;
};

class SymbolCoder {
 public:
  explicit SymbolCoder(int alphabet)
      : alphabet_(alphabet),
        digits_((bit_length(alphabet - 1) + 3) / 4),
        successors_(alphabet),
        spelling_(64 + 16 + 256) {}

  template <class Coder, class Value>
  void code(Coder& coder, Value* values, const Surroundings& around, size_t sample) {
    for_sampled_rows(around.count, sample, [&](size_t row) {
      const auto at = [&](size_t other) { return row ? static_cast<int>(values[other]) : 0; };
      const size_t previous = around.previous(row);
      const int left = at(previous), up = at(around.up_of(row)), side = at(around.side_of(row));
      const int up_left = at(around.up_of(previous)), far_left = at(around.previous(previous));
      const int pattern = (up == left) | (side == left) << 1 | (side == up) << 2 | (far_left == left) << 3 |
                          (up_left == left) << 4 | (up_left == up) << 5;
      const int wanted = Coder::kEncoding ? static_cast<int>(values[row]) : 0;
      Successors& next = successors_[left];
      const int candidates[kCandidates] = {left,   up, side, next.last, next.earlier, successors_[next.last].last,
                                           before_};
      const int value = code_row(coder, wanted, candidates, pattern, around.kind(row), next.history);
      if constexpr (!Coder::kEncoding) values[row] = value;
      if (value == left) {
        ++run_;
      } else {
        const int outcome = value == next.last ? 0 : value == next.earlier ? 1 : 2;
        next = {value, outcome ? next.last : next.earlier, (next.history << 2 | outcome) & 15};
        before_ = left, run_ = 0;
      }
    });
  }

 private:
  template <class Coder>
  SGPC_INLINE int code_row(Coder& coder, int wanted, const int* candidates, int pattern, int kind, int history) {
    const int left = candidates[0], run = std::min(bit_length(run_), 15);
    for (int i = 0; i < kCandidates; ++i) {
      const int candidate = candidates[i];
      if (std::find(candidates, candidates + i, candidate) != candidates + i) continue;
      Votes& votes = votes_[i];
      const int agreement = (candidate == candidates[1]) | (candidate == (i ? before_ : candidates[2])) << 1;
      const int pair = (candidate * 181 + (i ? left : candidates[1])) & 4095;
      if (code_by_votes<7>(coder, wanted == candidate, (i ? 1 : 2) << kLogitBits, votes.by_pattern[pattern],
                           votes.by_kind[kind][agreement], votes.by_run[run][agreement],
                           votes.by_value[candidate & 63][kind], votes.by_pair[pair],
                           votes.by_history[history][(last_outcomes_ & 1) + 2 * ((last_outcomes_ & 7) != 0)])) {
        if (i) last_outcomes_ = last_outcomes_ << 1 | (i != 3);
        return candidate;
      }
    }
    int value = 0;
    for (int digit = 0; digit < digits_; ++digit) {
      const int context = digits_ == 1 ? left : digit == 0 ? 0 : digit == 1 ? 64 + value : 80 + value;
      value = value << 4 | spelling_[context].code(coder, wanted >> 4 * (digits_ - 1 - digit) & 15);
    }
    expect(value < alphabet_, "a symbol is outside its alphabet");
    return value;
  }

  const int alphabet_, digits_;
  int before_ = 0;  // The value before the current run.
  uint32_t run_ = 0, last_outcomes_ = 0;
  std::vector<Successors> successors_;
  std::vector<Votes> votes_{kCandidates};
  std::vector<SymbolModel> spelling_;
};

}  // namespace

std::string encode_symbols(const int64_t* values, int alphabet, const Surroundings& around, size_t sample) {
  Encoder coder;
  SymbolCoder(alphabet).code(coder, values, around, sample);
  return coder.finish();
}

void decode_symbols(std::string_view stream, int alphabet, const Surroundings& around, int64_t* values) {
  Decoder coder(stream);
  SymbolCoder(alphabet).code(coder, values, around, 1);
}

std::vector<int64_t> rank_values(const int64_t* values, size_t count, size_t most, int64_t* ranks) {
  const int bits = bit_length(most) + 1;
  std::vector<int32_t> slots(size_t{1} << bits, -1);
  std::vector<int64_t> seen;
  for (size_t row = 0; row < count; ++row) {
    size_t slot = uint64_t(values[row]) * 0x9E3779B97F4A7C15u >> (64 - bits);
    while (slots[slot] >= 0 && seen[slots[slot]] != values[row]) slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] < 0) {
      if (seen.size() == most) return {};
      slots[slot] = static_cast<int32_t>(seen.size());
      seen.push_back(values[row]);
    }
    ranks[row] = slots[slot];
  }
  std::vector<int64_t> sorted = seen;
  std::sort(sorted.begin(), sorted.end());
  for (int64_t& value : seen) value = std::lower_bound(sorted.begin(), sorted.end(), value) - sorted.begin();
  for (size_t row = 0; row < count; ++row) ranks[row] = seen[ranks[row]];
  return sorted;
}

}  // namespace sgpc
