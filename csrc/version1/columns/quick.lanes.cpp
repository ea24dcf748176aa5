// Amounts under adaptive tables, around whichever guess has lately been best in the row's context.
#include "version1/columns/forecast.hpp"

namespace sgpc::version1 {
namespace {

constexpr int kGuesses = 5;
constexpr uint32_t kReviewEvery = 11;  // Rows. Guesses are compared only now and then.

template <bool kGuided>
class QuickNumbers {
 public:
  SGPC_INLINE int64_t read(ColumnDecoder& coder, const int64_t* values, const Context& around, size_t row) {
    const int context_id = around.context_id(row);
    ContextState& state = by_context_[context_id];
    if (state.repeats.read(coder)) return state.repeats.last;

    const int64_t left = around.is_centred ? 0 : last_;
    const int64_t up = row ? values[around.up_of(row)] : 0;
    const int64_t trend = around.up && row > 1 ? minus(up, values[around.up_of(row - 1)]) : state.changed;
    int64_t guesses[kGuesses] = {left, up, plus(left, trend), state.repeats.last,
                                 plus(left, plus(plus(minus(up, left), minus(mean_, left)), 1) >> 1)};
    int32_t expected = state.size >> 4;
    if constexpr (kGuided) {
      const auto moved = [&](const int64_t* guide) {
        return change(around.is_centred ? 0 : guide[around.previous(row)], guide[row]);
      };
      const int32_t first = moved(around.guides[0]);
      const int32_t second =
          around.guides[1] ? moved(around.guides[1]) : change(0, around.up ? minus(up, left) : trend);
      guesses[3] = plus(left, regression_.guess(first, second));
      const int32_t activity = (bit_length(std::abs(first)) << 7) - (state.activity >> 4);
      state.activity += activity;
      expected += activity >> 2;
    }
    const int64_t guess = guesses[state.best];
    const uint64_t folded = errors_.read(coder, std::max(expected + surprise_, 0), context_id);
    const int64_t value = plus(guess, unfold(folded));

    const int32_t excess = (bit_length(folded) << 7) - expected;
    state.size += excess + expected - (state.size >> 4);
    surprise_ = (5 * surprise_ + 2 * excess) >> 3;
    surprise_ -= surprise_ >> 3;
    if (--until_review_ == 0) review(state, guesses, value);
    if constexpr (kGuided) regression_.learn(change(left, value));
    state.changed = minus(value, left);
    state.repeats.learn(value);
    mean_ = plus(value, minus(mean_, value) / 2);
    last_ = value;
    return value;
  }

 private:
  struct ContextState {
    Repeats repeats;
    int64_t changed = 0;
    int32_t size = 0, activity = 0;  // Running sums of the bit lengths of the error and of the first guide's change.
    int32_t best = kGuided ? 3 : 0;
    int32_t errors[kGuesses] = {};
  };

  SGPC_INLINE void review(ContextState& state, const int64_t* guesses, int64_t value) {
    int32_t least = INT32_MAX;
    for (int i = 0; i < kGuesses; ++i) {
      state.errors[i] += (bit_length(fold(minus(value, guesses[i]))) << 7) - (state.errors[i] >> 5);
      least = std::min(least, state.errors[i] << 3 | i);
    }
    state.best = least & 7;
    until_review_ = kReviewEvery;
  }

  ContextState by_context_[16];
  Regression regression_;
  ErrorModel<16> errors_;
  int64_t last_ = 0, mean_ = 0;
  int32_t surprise_ = 0;  // How far the last errors were above what their contexts expected.
  uint32_t until_review_ = 2;
};

template <bool kGuided>
void decode_with(ColumnDecoder& coder, int64_t* values, const Context column) {
  QuickNumbers<kGuided> numbers;
  for (size_t row = 0; row < column.count; ++row) values[row] = numbers.read(coder, values, column, row);
}

}  // namespace

template <>
void decode_quick<kTarget>(ColumnDecoder& coder, int64_t* values, const Column& column) {
  column.guides[0] ? decode_with<true>(coder, values, column) : decode_with<false>(coder, values, column);
}

}  // namespace sgpc::version1
