// A sensor's intensity, under a network that gives each low level a probability of its own. Sensors favour some
// levels and cycle through their powers, which no smooth distribution follows. The guide is the range in centimetres.
#include "entropy/logistic.hpp"
#include "version1/columns/forecast.hpp"
#include "version1/layers.hpp"
#include "version1/logarithms.hpp"

namespace sgpc::version1 {
namespace {

constexpr int kLevels = 64, kMeasured = 64, kHidden = 64;  // The last level stands for all values that are not lower.
constexpr int kInputs = kMeasured + 2 * kLevels;
constexpr int kPrecision = 22;

// Where each group of the network's measured inputs begins.
enum Input {
  kPastValues = 0,
  kPastMisses = 16,
  kPastZeros = 32,
  kValuesAbove = 40,
  kFarUp = 48,
  kUpIsZero,
  kRunningMeans,
  kRangeSteps = 56,
};

class Levels {
 public:
  explicit Levels(const Column& column) : around_(column), network_(*column.network) {
    network_.expect_shape({kInputs, kHidden, kHidden, kLevels});
    for (int level = 0; level < 2 * kLevels; ++level) {
      for (int out = 0; out < kHidden; ++out) after_[level][out] = network_.layers[0].weight(out, kMeasured + level);
    }
  }

  SGPC_INLINE int64_t read(ColumnDecoder& coder, const int64_t* values, size_t row) {
    ContextState& state = by_context_[around_.context_id(row)];
    if (state.repeats.read(coder)) return state.repeats.last;
    alignas(64) int16_t inputs[kMeasured], first[kHidden], second[kHidden];
    alignas(64) int32_t sums[kHidden], masses[kLevels];
    describe(values, row, state, inputs);
    apply_linear<kMeasured, kHidden>(network_.layers[0], inputs, sums);
    // The other inputs are two sets of one for each level, in which those of the last two levels are 1.
    const int16_t* near = after_[left_];
    const int16_t* far = after_[kLevels + far_left_];
    SGPC_VECTOR_LOOP for (int i = 0; i < kHidden; ++i) {
      sums[i] = int32_t(uint32_t(sums[i]) + uint32_t((near[i] + far[i]) * kOne));
    }
    rectify<kHidden>(sums, first);
    apply_rectified<kHidden, kHidden>(network_.layers[1], first, second);
    apply_linear<kHidden, kLevels>(network_.layers[2], second, sums);
    int32_t* by_left = by_left_[left_];
    SGPC_VECTOR_LOOP for (int i = 0; i < kLevels; ++i) {
      sums[i] = (sums[i] >> (kSumBits - kLogitBits)) + recent_[i] + by_left[i];
    }
    share_out(sums, masses);

    const int level = read_level(coder, masses);
    if (level == kLevels - 1) high_ = plus(high_, beyond_.code(coder, 0));
    const int64_t value = level < kLevels - 1 ? level : high_;

    // Down the gradient of the code length. `recent_` also fades, since it follows one laser at a time.
    SGPC_VECTOR_LOOP for (int i = 0; i < kLevels; ++i) {
      const int32_t step = ((i == level ? 1 << kPrecision : 0) - masses[i] + (1 << 13)) >> 14;
      recent_[i] += step - ((recent_[i] + 256) >> 9);
      by_left[i] = within(by_left[i] + step, 1 << 16);
    }
    far_left_ = left_;
    left_ = level;
    learn(state, value);
    return value;
  }

 private:
  struct ContextState {
    Repeats repeats;
    int32_t mean = 0, miss = 0, zeros = 0;  // Running sums.
  };

  SGPC_INLINE static int16_t measure(int64_t value) { return int16_t(20 * (int(std::min<uint64_t>(value, 127)) - 24)); }

  SGPC_INLINE void describe(const int64_t* values, size_t row, const ContextState& state, int16_t* inputs) const {
    const int16_t* past = history_ + newest_;
    SGPC_VECTOR_LOOP for (int k = 0; k < 16; ++k) {
      inputs[kPastValues + k] = past[k];
      inputs[kPastMisses + k] = static_cast<int16_t>(misses_[k] >> (k < 8 ? 4 : 8));
    }
    SGPC_VECTOR_LOOP for (int k = 0; k < 8; ++k) inputs[kPastZeros + k] = past[k] == measure(0) ? kOne : 0;
    const size_t up = around_.up_of(row);
    const size_t far_up = around_.up_of(up);
    if (up >= 3 && up + 4 < row) {
      SGPC_VECTOR_LOOP for (int k = 0; k < 8; ++k) inputs[kValuesAbove + k] = measure(values[up - 3 + k]);
      inputs[kFarUp] = measure(values[far_up]);
      inputs[kUpIsZero] = values[up] ? 0 : kOne;
    } else {
      std::fill(inputs + kValuesAbove, inputs + kUpIsZero, static_cast<int16_t>(quick_mean_ >> 3));
      inputs[kUpIsZero] = -kOne;
    }

    const int64_t* ranges = around_.guides[0];
    const size_t others[] = {row - 1, row - 2, row - 3, row + 1, row + 2, up, far_up, up + 1};
    int32_t steps[8];
    for (int k = 0; k < 8; ++k) steps[k] = change(ranges[std::min(others[k], around_.count - 1)], ranges[row]);
    SGPC_VECTOR_LOOP for (int k = 0; k < 8; ++k) {
      const int32_t size = (log_128(std::abs(steps[k]) + 1) - 128) >> 1;
      inputs[kRangeSteps + k] = static_cast<int16_t>(steps[k] < 0 ? -size : size);
    }
    const int32_t rest[] = {quick_mean_ >> 3, slow_mean_ >> 7,  state.mean >> 5,
                            state.miss >> 5,  state.zeros >> 4, 2 * (log_128(std::abs(change(0, ranges[row]))) - 1280)};
    for (int k = 0; k < 6; ++k) inputs[kRunningMeans + k] = static_cast<int16_t>(rest[k]);
  }

  SGPC_INLINE void learn(ContextState& state, int64_t value) {
    const int16_t measured = measure(value);
    const int16_t* past = history_ + newest_;
    SGPC_VECTOR_LOOP for (int k = 0; k < 8; ++k) {
      const int32_t miss = std::min(2 * std::abs(measured - past[k]), 1024) - 256;
      misses_[k] += miss - (misses_[k] >> 4);
      misses_[8 + k] += miss - (misses_[8 + k] >> 8);
    }
    quick_mean_ += measured - (quick_mean_ >> 3);
    slow_mean_ += measured - (slow_mean_ >> 7);
    state.miss += std::abs(measured - (state.mean >> 5)) - (state.miss >> 5);
    state.mean += measured - (state.mean >> 5);
    state.zeros += (value ? 0 : kOne) - (state.zeros >> 5);
    state.repeats.learn(value);
    newest_ = (newest_ + 255) & 255;
    history_[newest_] = history_[newest_ + 256] = measured;
  }

  // Masses in proportion to 2^logit, of at least 4 each and under 2^kPrecision in all.
  SGPC_INLINE static void share_out(const int32_t* logits, int32_t* masses) {
    int32_t most = INT32_MIN;
    int32_t total = 0;
    SGPC_VECTOR_LOOP for (int i = 0; i < kLevels; ++i) most = std::max(most, logits[i]);
    SGPC_VECTOR_LOOP for (int i = 0; i < kLevels; ++i) {
      masses[i] = decay(std::min(most - logits[i], 16 << kLogitBits)) >> 15;
      total += masses[i];
    }
    const int32_t factor = (INT32_MAX - (1 << 18)) / total;
    SGPC_VECTOR_LOOP for (int i = 0; i < kLevels; ++i) masses[i] = (masses[i] * factor >> 9) + 4;
  }

  // Levels lie in the order 0, 16, 32, 48, 1, 17 ..., so that one vector sum gives the first step of the search.
  SGPC_INLINE static int read_level(ColumnDecoder& coder, const int32_t* masses) {
    alignas(64) int32_t groups[16];
    SGPC_VECTOR_LOOP for (int i = 0; i < 16; ++i) {
      groups[i] = masses[i] + masses[16 + i] + masses[32 + i] + masses[48 + i];
    }
    int32_t starts[16] = {};
    int32_t within_group[4] = {};
    for (int i = 1; i < 16; ++i) starts[i] = starts[i - 1] + groups[i - 1];
    const auto position = static_cast<int32_t>(coder.peek(kPrecision));
    int group = 0;
    SGPC_UNROLLED for (int i = 1; i < 16; ++i) group += starts[i] <= position;
    within_group[0] = starts[group];
    for (int i = 1; i < 4; ++i) within_group[i] = within_group[i - 1] + masses[16 * (i - 1) + group];
    const int member = (within_group[1] <= position) + (within_group[2] <= position) + (within_group[3] <= position);
    coder.narrow(within_group[member], masses[16 * member + group], kPrecision);
    return 16 * member + group;
  }

  const Context around_;
  const Network& network_;
  alignas(64) int16_t after_[2 * kLevels][kHidden];
  alignas(64) int16_t history_[512] = {};                                      // A ring, stored twice.
  alignas(64) int32_t recent_[kLevels] = {}, by_left_[kLevels][kLevels] = {};  // Biases of the logits.
  alignas(64) int32_t misses_[16] = {};  // Of guessing each of the last eight values: quick sums, then slow ones.
  ContextState by_context_[16];
  size_t newest_ = 0;
  int32_t left_ = 0, far_left_ = 0, quick_mean_ = 0, slow_mean_ = 0;
  int64_t high_ = 0;
  IntegerModel<> beyond_;
};

}  // namespace

template <>
void decode_levels<kTarget>(ColumnDecoder& coder, int64_t* values, const Column& column) {
  expect(column.network && column.guides[0], "a column of levels has no model or no ranges");
  const auto levels = std::make_unique<Levels>(column);
  for (size_t row = 0; row < column.count; ++row) values[row] = levels->read(coder, values, row);
}

}  // namespace sgpc::version1
