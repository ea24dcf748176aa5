// A column of names: each row is one of a few that stand near it, or else is spelled out.
#include <algorithm>
#include <memory>
#include <numeric>

#include "codecs/columns.hpp"
#include "entropy/adaptive.hpp"
#include "entropy/logistic.hpp"

namespace sgpc {
namespace {

constexpr int kCandidates = 5;

struct Votes {
  int32_t by_pattern[64], by_kind[16][4], by_run[16][4], by_value[64][16], by_pair[1024];
};

class SymbolCoder {
 public:
  explicit SymbolCoder(int alphabet)
      : alphabet_(alphabet), digits_((bit_length(alphabet - 1) + 3) / 4), successor_(alphabet), spelling_(64 + 16 + 256) {}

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
      const int candidates[kCandidates] = {left, up, side, before_, successor_[left]};
      const int value = code_row(coder, wanted, candidates, pattern, around.kind(row));
      if constexpr (!Coder::kEncoding) values[row] = value;
      if (value == left) {
        ++run_;
      } else {
        before_ = left, successor_[left] = value, run_ = 0;
      }
    });
  }

 private:
  template <class Coder>
  SGPC_INLINE int code_row(Coder& coder, int wanted, const int* candidates, int pattern, int kind) {
    const int left = candidates[0], run = std::min(bit_length(run_), 15);
    for (int i = 0; i < kCandidates; ++i) {
      const int candidate = candidates[i];
      if (std::find(candidates, candidates + i, candidate) != candidates + i) continue;
      Votes& votes = votes_[i];
      const int agreement = (candidate == candidates[1]) | (candidate == (i ? before_ : candidates[2])) << 1;
      const int pair = (candidate * 37 + (i ? left : candidates[1])) & 1023;
      if (code_by_votes<7>(coder, wanted == candidate, (i ? 1 : 2) << kLogitBits, votes.by_pattern[pattern],
                        votes.by_kind[kind][agreement], votes.by_run[run][agreement],
                        votes.by_value[candidate & 63][kind], votes.by_pair[pair])) {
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
  uint32_t run_ = 0;
  std::vector<int> successor_;  // What last followed a run of each value.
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
