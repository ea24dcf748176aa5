// A column of names: each row is one of a few that stand near it, or else is spelled out.
#include <algorithm>
#include <vector>

#include "entropy/logistic.hpp"
#include "version1/columns/decoder.hpp"

namespace sgpc::version1 {
namespace {

constexpr int kCandidates = 7;

// Each is added to a candidate's logit in one context.
struct LogitWeights {
  int32_t by_pattern[64], by_context[16][4], by_run[16][4], by_value[64][16], by_pair[4096], by_history[16][4];
};

// The last two values to follow a run of one value, and which of them came the last two times.
struct Successors {
  int last = 0;
  int earlier = 0;
  int history = 0;
};

class SymbolCoder {
 public:
  explicit SymbolCoder(int alphabet)
      : alphabet_(alphabet),
        digits_((bit_length(alphabet - 1) + 3) / 4),
        successors_(alphabet),
        spelling_(64 + 16 + 256) {}

  SGPC_INLINE int read(ColumnDecoder& coder, const int64_t* values, const Context& around, size_t row) {
    const auto at = [&](size_t other) { return row ? static_cast<int>(values[other]) : 0; };
    const size_t previous = around.previous(row);
    const int left = at(previous);
    const int up = at(around.up_of(row));
    const int side = at(around.side_of(row));
    const int context_id = around.context_id(row);
    // Well inside a patch of one value, a count predicts as well as the mixing, in a fraction of the time.
    const bool is_calm = (run_ >= 8) & (up == left) & (side == left);
    if (is_calm && stays_[left & 31][context_id][run_ >= 64].read(coder)) return repeat(left);

    const int up_left = at(around.up_of(previous));
    const int far_left = at(around.previous(previous));
    const int pattern = (up == left) | (side == left) << 1 | (side == up) << 2 | (far_left == left) << 3 |
                        (up_left == left) << 4 | (up_left == up) << 5;
    Successors& next = successors_[left];
    const int candidates[kCandidates] = {left, up, side, next.last, next.earlier, successors_[next.last].last, before_};
    const int value = read_candidates(coder, candidates, is_calm, pattern, context_id, next.history);
    if (value == left) return repeat(left);
    const int outcome = value == next.last ? 0 : value == next.earlier ? 1 : 2;
    next = {value, outcome ? next.last : next.earlier, (next.history << 2 | outcome) & 15};
    before_ = left;
    run_ = 0;
    return value;
  }

 private:
  SGPC_INLINE int repeat(int value) {
    ++run_;
    return value;
  }

  SGPC_INLINE int read_candidates(ColumnDecoder& coder, const int* candidates, int first, int pattern, int context_id,
                                  int history) {
    const int left = candidates[0];
    const int run = std::min(bit_length(run_), 15);
    for (int i = first; i < kCandidates; ++i) {
      const int candidate = candidates[i];
      if (std::find(candidates, candidates + i, candidate) != candidates + i) continue;
      LogitWeights& weights = weights_[i];
      const int agreement = (candidate == candidates[1]) | (candidate == (i ? before_ : candidates[2])) << 1;
      const int pair = (candidate * 181 + (i ? left : candidates[1])) & 4095;
      if (code_mixed_bit<7>(coder, false, (i ? 1 : 2) << kLogitBits, weights.by_pattern[pattern],
                            weights.by_context[context_id][agreement], weights.by_run[run][agreement],
                            weights.by_value[candidate & 63][context_id], weights.by_pair[pair],
                            weights.by_history[history][(last_outcomes_ & 1) + 2 * ((last_outcomes_ & 7) != 0)])) {
        if (i) last_outcomes_ = last_outcomes_ << 1 | (i != 3);
        return candidate;
      }
    }
    int value = 0;
    for (int digit = 0; digit < digits_; ++digit) {
      const int context = digits_ == 1 ? left : digit == 0 ? 0 : digit == 1 ? 64 + value : 80 + value;
      value = value << 4 | spelling_[context].code(coder, 0);
    }
    expect(value < alphabet_, "a symbol is outside its alphabet");
    return value;
  }

  const int alphabet_, digits_;
  int before_ = 0;  // The value before the current run.
  uint32_t run_ = 0, last_outcomes_ = 0;
  UsualBit stays_[32][16][2];
  std::vector<Successors> successors_;
  std::vector<LogitWeights> weights_{kCandidates};
  std::vector<SymbolModel> spelling_;
};

}  // namespace

template <>
void decode_mixed<kTarget>(ColumnDecoder& coder, int64_t* values, const Column& column) {
  const auto symbols = std::make_unique<SymbolCoder>(static_cast<int>(column.size));
  const Context around = column;
  for (size_t row = 0; row < column.count; ++row) values[row] = symbols->read(coder, values, around, row);
}

// One table for each pair of the value before and one more thing: the context id, or else the value above or two
// before.
template <>
void decode_counted<kTarget>(ColumnDecoder& coder, int64_t* values, const Column& column) {
  std::vector<SymbolModel> tables(256);
  const auto rare = std::make_unique<IntegerModel<32>>();
  const Context around = column;
  int left = 0;
  int far_left = 0;
  for (size_t row = 0; row < around.count; ++row) {
    const int64_t other = around.context_ids ? around.context_id(row)
                          : around.up && row ? values[around.up_of(row)]
                                             : far_left;
    const int symbol = tables[left * 16 + (other & 15)].code(coder, 0);
    values[row] = symbol < 15 ? symbol : plus(15, rare->code(coder, 0, row ? values[row - 1] & 31 : 0));
    far_left = left;
    left = symbol;
  }
}

}  // namespace sgpc::version1
