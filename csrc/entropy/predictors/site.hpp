// What the predictors of amounts share: how they see a cell, and what they remember of a lane.
//
// A predictor gives the mixture its centres, and the network its inputs. Differences are measured in the lane's usual
// error, so that one network serves any scale.
#pragma once

#include "entropy/amounts.hpp"
#include "entropy/mixture.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

constexpr float kTinyLevel = 1e-6f;  // Added to a level that decays, to keep it from going subnormal.

// One plane around one vector of cells. Values are relative to `origin`.
struct Window {
  const int32_t* here;
  ptrdiff_t pitch;
  Ints origin;

  SGPC_INLINE Floats relative(Ints values) const { return to_floats(minus(values, origin)); }
  // In the lane, so many steps earlier.
  SGPC_INLINE Floats before(int steps) const { return relative(load(here - steps * pitch)); }
  // So many rings above, and so many columns ahead: at most 3 on the first ring.
  SGPC_INLINE Floats above(int rings, int columns = 0) const {
    return relative(load(here + (columns - rings * kRingLag) * pitch - rings));
  }
};

// One vector of cells, and all that is known around them.
struct Site {
  const Raster& raster;
  const AmountContext& context;
  const int32_t* plane;
  int32_t cell;

  // Relative to the value before, unless the values are centred. So is what is coded.
  SGPC_INLINE Window values() const { return window(plane); }
  SGPC_INLINE bool has_guide(int number) const { return context.guides[number] != nullptr; }
  SGPC_INLINE Window guide(int number) const { return window(context.guides[number]->data()); }

  // Of the cells `offset` further on in the plane.
  SGPC_INLINE Ints is_hole(ptrdiff_t offset) const { return load(&raster.rows[cell + offset]) < 0; }
  SGPC_INLINE Ints context_ids(ptrdiff_t offset = 0) const {
    return context.context_ids ? load(&(*context.context_ids)[cell + offset]) : Ints{};
  }
  SGPC_INLINE ptrdiff_t to_left() const { return -raster.pitch; }
  SGPC_INLINE ptrdiff_t to_up() const { return raster.to_ring_above(); }

 private:
  SGPC_INLINE Window window(const int32_t* values) const {
    return {values + cell, raster.pitch, context.is_centred ? Ints{} : load(values + cell - raster.pitch)};
  }
};

// As an input: a mask, and a log at 8 a doubling.
SGPC_INLINE Ints flag(Ints mask) { return mask & 24; }
SGPC_INLINE Ints log_input(Ints log) { return log >> (kLogBits - 3); }

// Half a step is added, so that an error of 0 has a log too.
SGPC_INLINE Ints log_error(Floats error) { return to_log(abs(error) + 0.5f); }

// A running mean of logs, which one outlier cannot wreck. It remembers about 2^kMemory values.
template <int kMemory>
SGPC_INLINE void follow(Ints& mean, Ints log, Ints is_active) {
  mean = is_active ? mean + ((log - mean) >> kMemory) : mean;
}

// How far off each of a lane's predictions has lately been.
template <int kCount>
struct ErrorHistory {
  Floats predictions[kCount];
  Ints errors[kCount];
  Ints quick;     // The same for the best one, over about 3 values.
  Ints last;      // The best one's last error.
  Ints log_unit;  // The least of `errors`.
  Floats per_unit;

  void start(Ints log) {
    std::fill_n(errors, kCount, log);
    quick = last = log_unit = log;
    per_unit = 1.f / unit();
  }

  SGPC_INLINE Floats unit() const { return from_log(log_unit); }
  // As inputs: a difference in the usual error, and how far a log is above that error's, at 16 a doubling.
  SGPC_INLINE Ints measure(Floats difference) const { return companded(difference * per_unit); }
  SGPC_INLINE Ints excess(Ints log) const { return (log - log_unit) >> (kLogBits - 4); }

  SGPC_INLINE void learn(Floats value, Ints is_active) {
    Ints best_error{};
    Ints least = ints(INT32_MAX);
    SGPC_UNROLLED for (int k = 0; k < kCount; ++k) {
      const Ints error = log_error(value - predictions[k]);
      best_error = errors[k] == log_unit ? error : best_error;
      follow<4>(errors[k], error, is_active);
      least = min(least, errors[k]);
    }
    follow<2>(quick, best_error, is_active);
    last = is_active ? best_error : last;
    log_unit = least;
    per_unit = 1.f / unit();
  }
};

// Least squares of a value on two guides, which forgets quickly and gives little weight to outliers.
class Regression {
 public:
  SGPC_INLINE Floats predict(Floats first_guide, Floats second_guide) {
    first_ = clamp(first_guide, -kLargest, kLargest);
    second_ = clamp(second_guide, -kLargest, kLargest);
    // The ridge keeps the system regular, also where the guides are one and the same.
    const Floats aa = first_first_ * kRelativeRidge + kRidge;
    const Floats bb = second_second_ * kRelativeRidge + kRidge;
    const Floats along_first = first_ * (first_value_ * bb - second_value_ * first_second_);
    const Floats along_second = second_ * (second_value_ * aa - first_value_ * first_second_);
    prediction_ = clamp((along_first + along_second) / (aa * bb - first_second_ * first_second_), -kLargest, kLargest);
    return prediction_;
  }

  SGPC_INLINE void learn(Floats value, Floats unit, Ints is_active) {
    value = clamp(value, -kLargest, kLargest);
    const Floats spread = unit + abs(value - prediction_);
    const Floats weight = is_active ? 1.f / (spread * spread) : Floats{};
    const auto add = [&](Floats& sum, Floats product) { sum = sum * kMemory + (product * weight + kTinySum); };
    add(first_first_, first_ * first_);
    add(first_second_, first_ * second_);
    add(second_second_, second_ * second_);
    add(first_value_, first_ * value);
    add(second_value_, second_ * value);
  }

 private:
  static constexpr float kLargest = 1 << 20;  // Keeps products of sums finite.
  static constexpr float kMemory = 1 - 1.f / 64;
  static constexpr float kRidge = 0.05f;
  static constexpr float kRelativeRidge = 1.02f;
  static constexpr float kTinySum = 1e-12f;  // Keeps what decays from going subnormal.

  Floats first_, second_, prediction_;
  Floats first_first_, first_second_, second_second_, first_value_, second_value_;  // Running sums of products.
};

}  // namespace SGPC_LANES
}  // namespace sgpc
