// A shot's range, from the shots before it and the two tracks above: by a network, or by tables alone.
#pragma once

#include "version1/logarithms.hpp"
#include "version1/mixture.hpp"

namespace sgpc::version1 {

// Each pointer is into a track's ranges, and may be read 10 rows back. The tracks above may be read 4 rows ahead.
struct Neighbourhood {
  const int32_t* own;           // The row to code.
  const int32_t *up, *up_left;  // The nearest in the track above, now and for the row before.
  const int32_t* far_up;
  int32_t advance;  // From the row before, in sixteenths of the usual.
  int32_t offset;   // In azimuth from `up`, likewise.
  int32_t elevation;
};

// How far a range moved, for its size: 0 to 3.
SGPC_INLINE int jump_class(int32_t change, int32_t range) {
  change = std::abs(change);
  return (change > 1 + (range >> 8)) + (change > 3 + (range >> 6)) + (change > 6 + (range >> 4));
}

class LearnedRanges {
 public:
  explicit LearnedRanges(const Network& network) : mixture_(network) {}

  SGPC_INLINE int64_t read_change(Decoder& coder, const Neighbourhood& near) {
    const int32_t left = near.own[-1];
    const int32_t up = near.up[0];
    const int32_t up_left = near.up_left[0];
    const int32_t far_up = near.far_up[0];
    int32_t* inputs = context_.measures;
    for (int k = 0; k < 8; ++k) inputs[kOwnRanges + k] = near.own[k - 9] - left;
    for (int k = 0; k < 8; ++k) inputs[kRangesAbove + k] = near.up[k - 4] - up_left;
    inputs[kRangesAbove] = up_left - left;
    inputs[kFarRanges] = near.far_up[-2] - far_up;
    inputs[kFarRanges + 1] = near.far_up[-1] - far_up;
    inputs[kFarRanges + 2] = near.far_up[1] - far_up;
    inputs[kFarLessUp] = far_up - up;
    inputs[kUpLessLeft] = up - left;
    inputs[kExtrapolated] = 2 * up - far_up - left;
    inputs[kBeforeJumps] = behind_[0] - left;
    inputs[kBeforeJumps + 1] = behind_[1] - left;
    for (int k = 0; k < kRange; ++k) inputs[k] *= 16;
    inputs[kRange] = left;
    inputs[kAdvance] = near.advance - 16;
    inputs[kOffset] = 4 * near.offset;
    inputs[kElevation] = near.elevation >> 22;
    inputs[kOwnError] = own_error_ >> 6;
    inputs[kAboveError] = above_error_ >> 6;
    inputs[kSlowError] = slow_error_ >> 8;
    inputs[kTrend] = (trend_ >> 4) - 16 * left;

    const int32_t slope = jump_class(up - up_left, up) < 3 ? up - up_left : 0;
    int32_t* centres = context_.centres;
    centres[1] = slope;
    centres[2] = up - left;
    centres[3] = behind_[0] - left;
    centres[4] = within(left - near.own[-2], 1 << 20);
    const int64_t change = mixture_.read(coder, context_);

    const auto moved = static_cast<int32_t>(within<int64_t>(change, 1 << 21));
    const int32_t own_error = 32 * log_128(std::abs(moved));
    own_error_ += (own_error - own_error_) >> 3;
    above_error_ += (32 * log_128(std::abs(moved - slope)) - above_error_) >> 3;
    const int jump = jump_class(moved, left);
    if (jump < 2) slow_error_ += (8 * own_error - slow_error_) >> 8;
    if (jump >= 2) {
      behind_[1] = behind_[0];
      behind_[0] = left;
    }
    // A level and a slope that follow the surface through the noise, in 1/256 of a step.
    const int32_t surprise = within(256 * (left + moved) - trend_, 1 << 20);
    pace_ = jump >= 2 ? 0 : within(pace_ + (surprise >> 5), 1 << 20);
    trend_ = jump >= 2 ? 256 * (left + moved) : trend_ + (surprise >> 2) + pace_;
    return change;
  }

 private:
  // The network's inputs. Those before kRange are differences of ranges.
  enum Input {
    kOwnRanges = 0,
    kRangesAbove = 8,
    kFarRanges = 16,
    kFarLessUp = 19,
    kUpLessLeft,
    kExtrapolated,
    kBeforeJumps,
    kRange = 24,
    kAdvance,
    kOffset,
    kElevation,
    kOwnError,
    kAboveError,
    kSlowError,
    kTrend,
  };

  Mixture<kMostComponents, 64> mixture_;
  MixtureContext context_;
  int32_t behind_[2] = {};  // The ranges before the last two jumps.
  int32_t own_error_ = 0, above_error_ = 0, slow_error_ = 0, trend_ = 0, pace_ = 0;
};

class TabledRanges {
 public:
  SGPC_INLINE int64_t read_change(Decoder& coder, const Neighbourhood& near) {
    const int32_t left = near.own[-1];
    const int32_t slope = near.up[0] - near.up_left[0];
    // Noise pulls the next range back toward the ones before; a slope carries it on.
    const int32_t recent = within(near.own[-3] + near.own[-2] - 2 * left, 3);
    const int32_t guess = is_sloping_ ? left - near.own[-2] : 0;
    const int level = std::min(error_ >> 11, 11);
    const int above = jump_class(slope, left);
    const int context = (level * 3 + (near.advance > 24 ? 2 : (above + 1) / 2)) * 3 + (recent > 1) + 2 * (recent < -1);

    // Small changes are symbols of their own.
    const int symbol = small_[context].code(coder, 0);
    const int64_t coded = symbol < 15 ? symbol - 7 : read_large(coder, level, above);
    const int64_t change = plus(coded, guess);

    const auto moved = static_cast<int32_t>(within<int64_t>(change, 1 << 21));
    error_ += (32 * log_128(std::abs(moved - guess)) - error_) >> 2;
    const int32_t gain = log_128(std::abs(moved)) - log_128(std::abs(moved - (left - near.own[-2])));
    slope_gain_ += (gain - slope_gain_) >> 1;
    is_sloping_ = slope_gain_ > 48;
    return change;
  }

 private:
  SGPC_NOINLINE int64_t read_large(Decoder& coder, int level, int above) {
    return large_.code(coder, 0, level * 2 + (above == 3));
  }

  int32_t error_ = 0, slope_gain_ = 0;
  bool is_sloping_ = false;
  SymbolModel small_[12 * 3 * 3];
  IntegerModel<24> large_;
};

}  // namespace sgpc::version1
