// Amounts under a network that weighs all guesses.
#include "version1/columns/forecast.hpp"
#include "version1/logarithms.hpp"
#include "version1/mixture.hpp"

namespace sgpc::version1 {
namespace {

constexpr int kComponents = 4;

class LearnedNumbers {
 public:
  explicit LearnedNumbers(const Column& column) : around_(column), mixture_(*column.network) {}

  SGPC_INLINE int64_t read(ColumnDecoder& coder, const int64_t* values, size_t row) {
    ContextState& state = by_context_[around_.context_id(row)];
    if (state.repeats.read(coder)) return state.repeats.last;
    const int64_t left = around_.is_centred ? 0 : last_;
    look(values, row, state, static_cast<uint32_t>(left));

    int32_t least = INT32_MAX;
    SGPC_VECTOR_LOOP for (int i = 0; i < 8; ++i) least = std::min(least, state.errors[i] << 3 | i);
    const int32_t usual = least >> 7;
    describe(row, state, usual);

    // The mixture reaches only so far, so of a wide column it codes the top bits.
    const int raw = std::max((usual >> 7) - 7, 0);
    const int32_t guess = near_[least & 7];
    const int32_t centres[] = {0, near_[kUp], best_of(state, kGuided, kOfContext),
                               best_of(state, kOfContext, kGuesses)};
    for (int k = 0; k < kComponents; ++k) context_.centres[k] = (centres[k] - guess) >> raw;
    context_.log_scale = (usual << (kLogitBits - 7)) - (raw << kLogitBits);

    const auto top = uint64_t(mixture_.read(coder, context_));
    const int64_t value = plus(plus(left, guess), static_cast<int64_t>(top << raw | coder.raw(raw)));
    learn(state, value, change(left, value), guess);
    return value;
  }

 private:
  // Places in `near_`. The first eight are guesses, whose errors are followed.
  enum { kLeft, kUp, kGuided, kLevel, kOfContext, kEcho, kTrend, kLag2, kGuesses };
  // The network's other inputs. Without an `up`, the four from kSide on are values from farther back.
  enum {
    kSide = 13,
    kBeforeUp,
    kAfterUp,
    kFarUp,
    kZero,
    kLastMiss,
    kEchoDistance,
    kLevelError,
    kOfContextError,
    kLeftError,
    kUpError,
    kGuidedError,
    kEchoError,
    kUsualError,
    kRecentError,
    kGuideActivity,
    kGuideChange,
    kGuideFromUp,
    kReturns,
    kHasUp = kLeft,  // That guess is always 0.
  };

  struct ContextState {
    Repeats repeats;
    int32_t errors[8] = {};  // Running sums of log_128, which one outlier cannot wreck.
    uint32_t level = 0;      // A running mean, in 1/16.
  };

  SGPC_INLINE int32_t best_of(const ContextState& state, int first, int end) const {
    int32_t least = INT32_MAX;
    for (int i = first; i < end; ++i) least = std::min(least, state.errors[i] << 3 | i);
    return near_[least & 7];
  }

  // Fills `near_` with values relative to `left`. Their low 32 bits are enough.
  SGPC_INLINE void look(const int64_t* values, size_t row, const ContextState& state, uint32_t left) {
    const auto relative = [&](int64_t value) { return within(int32_t(uint32_t(value) - left), kLargestChange); };
    const auto at = [&](size_t other) { return other < row ? relative(values[other]) : 0; };
    SGPC_VECTOR_LOOP for (int k = 0; k < 8; ++k) near_[kLag2 + k] = relative(history_[newest_ + 1 + k]);
    int32_t trend;
    if (around_.up) {
      const size_t up = around_.up_of(row);
      near_[kUp] = at(up);
      near_[kSide] = at(around_.side_of(row));
      near_[kBeforeUp] = at(up - 1);
      near_[kAfterUp] = at(up + 2);
      near_[kFarUp] = at(around_.up_of(up));
      trend = near_[kUp] - at(around_.up_of(around_.previous(row)));
    } else {
      // Under trees, the lowest of the last points is the ground.
      int32_t low = INT32_MAX;
      int32_t high = INT32_MIN;
      SGPC_VECTOR_LOOP for (int k = 0; k < 16; ++k) {
        low = std::min(low, relative(history_[newest_ + k]));
        high = std::max(high, relative(history_[newest_ + k]));
      }
      near_[kUp] = low;
      near_[kSide] = high;
      near_[kBeforeUp] = relative(history_[newest_ + 8]);
      near_[kAfterUp] = relative(history_[newest_ + 9]);
      near_[kFarUp] = relative(history_[newest_ + 10]);
      trend = -near_[kLag2];
    }
    near_[kGuided] = near_[kTrend] = within(trend, kLargestChange);
    if (around_.guides[0]) {
      for (int k = 0; k < 2 && around_.guides[k]; ++k) {
        const int64_t* guide = around_.guides[k];
        moves_[k] = change(around_.is_centred ? 0 : guide[around_.previous(row)], guide[row]);
      }
      near_[kGuided] = regression_.guess(moves_[0], around_.guides[1] ? moves_[1] : near_[around_.up ? kUp : kLag2]);
    }
    near_[kLevel] = within((int32_t(state.level - 16 * left + 8) >> 4), kLargestChange);
    near_[kOfContext] = relative(state.repeats.last);
    const int32_t echo = find_echo();
    near_[kEcho] = relative(history_[newest_ + (echo & 15)]);
    near_[kEchoDistance] = echo >> 6;
    near_[kZero] = relative(0);
    near_[kLastMiss] = miss_;
  }

  // Which of the last 16 values came after three most like the last three. Returns 16 times how unlike they are, plus
  // the value's place.
  SGPC_INLINE int32_t find_echo() const {
    const uint32_t* past = history_ + newest_;
    const auto apart = [](uint32_t a, uint32_t b) { return std::min(std::min(a - b, b - a), uint32_t{1} << 21); };
    uint32_t least = UINT32_MAX;
    SGPC_VECTOR_LOOP for (int k = 0; k < 16; ++k) {
      const uint32_t unlike =
          3 * apart(past[k + 1], past[0]) + 2 * apart(past[k + 2], past[1]) + apart(past[k + 3], past[2]);
      least = std::min(least, unlike << 4 | k);
    }
    return static_cast<int32_t>(least);
  }

  SGPC_INLINE void describe(size_t row, const ContextState& state, int32_t usual) {
    // In units of the usual error, so that one network serves any scale.
    int32_t* inputs = context_.measures;
    const int32_t per_error = decay((usual & 127) << (kLogitBits - 7)) >> 24;
    const int32_t shift = 2 + (usual >> 7);
    SGPC_VECTOR_LOOP for (int k = 0; k < kMeasures; ++k) inputs[k] = within(near_[k] * per_error >> shift, 1 << 26);
    const auto excess = [&](int32_t sum) { return (sum >> 7) - (usual >> 3); };
    // In a survey, a context id's low bits say whether this row and the one before are last returns.
    const int context_id = around_.context_id(row);
    inputs[kHasUp] = around_.up ? 64 : -64;
    inputs[kReturns] = around_.context_ids ? (context_id & 1 ? 1 : -1) * (context_id & 2 ? 96 : 32) : 0;
    inputs[kLevelError] = excess(state.errors[kLevel]);
    inputs[kOfContextError] = excess(state.errors[kOfContext]);
    inputs[kLeftError] = excess(state.errors[kLeft]);
    inputs[kUpError] = excess(state.errors[kUp]);
    inputs[kGuidedError] = excess(state.errors[kGuided]);
    inputs[kEchoError] = excess(state.errors[kEcho]);
    inputs[kUsualError] = usual >> 3;
    inputs[kRecentError] = (quick_error_ - usual) >> 2;
    if (const int64_t* guide = around_.guides[0]) {
      const int32_t size = log_128(std::abs(moves_[0]));
      const int32_t activity = size - (activity_ >> 4);
      activity_ += activity;
      inputs[kGuideActivity] = activity >> 2;
      inputs[kGuideChange] = within(moves_[0], 1 << 20);
      inputs[kGuideFromUp] =
          around_.up ? (log_128(std::abs(change(guide[around_.up_of(row)], guide[row]))) - size) >> 2 : 0;
    }
  }

  SGPC_INLINE void learn(ContextState& state, int64_t value, int32_t changed, int32_t guess) {
    SGPC_VECTOR_LOOP for (int i = 0; i < 8; ++i) {
      state.errors[i] += log_128(std::abs(changed - near_[i])) - (state.errors[i] >> 4);
    }
    state.level += uint32_t(int32_t(16 * uint32_t(value) - state.level) >> 3);
    last_ = value;
    state.repeats.learn(value);
    newest_ = (newest_ + 255) & 255;
    history_[newest_] = history_[newest_ + 256] = static_cast<uint32_t>(value);
    if (around_.guides[0]) regression_.learn(changed);
    miss_ = within(changed - guess, kLargestChange);
    const int32_t size = log_128(std::abs(miss_));
    quick_error_ += (size - quick_error_) >> 2;
  }

  const Context around_;
  Mixture<kComponents, 32> mixture_;
  MixtureContext context_;
  Regression regression_;
  ContextState by_context_[16];
  int64_t last_ = 0;
  uint32_t history_[512] = {};  // A ring, stored twice.
  size_t newest_ = 0;
  alignas(64) int32_t near_[kMeasures] = {};
  int32_t moves_[2] = {}, activity_ = 0, miss_ = 0, quick_error_ = 0;
};

}  // namespace

template <>
void decode_learned<kTarget>(ColumnDecoder& coder, int64_t* values, const Column& column) {
  expect(column.network, "a column needs a model, and the file names none");
  const auto numbers = std::make_unique<LearnedNumbers>(column);
  for (size_t row = 0; row < column.count; ++row) values[row] = numbers->read(coder, values, row);
}

}  // namespace sgpc::version1
