// A shot's direction: the expected advance, whole ticks, and now and then a correction.
#pragma once

#include "entropy/adaptive.hpp"
#include "entropy/logistic.hpp"

namespace sgpc::version1 {

// Of a shot's direction, in lateral steps.
struct Correction {
  int64_t across = 0;
  int64_t upward = 0;
};

// A rotor read in coarse ticks gives a short step at a steady beat. This locks on to it.
class Beat {
 public:
  // In eighths of a shot, from 0 to 31: 16 when the next short step is due now.
  int phase() const { return clamped((16 * 32 - due_) >> 5, 0, 31); }
  int since() const { return std::min(since_, 15); }
  int last_run() const { return std::min(last_run_, 15); }

  SGPC_INLINE void pass_shot(bool is_short) {
    ++since_;
    if (is_short) {
      const bool is_locked = std::abs(due_) < 320;
      if (is_clean_ && since_ < 64) period_ += (256 * since_ - period_) >> (is_locked ? 5 : 2);
      due_ = period_ + (is_locked ? due_ - due_ / 4 : 0);
      last_run_ = since_;
      since_ = 0;
      is_clean_ = true;
    } else if (due_ < -320) {
      due_ += period_;
    }
    due_ -= 256;
  }

  void skip(int64_t shots) {
    due_ = static_cast<int32_t>((due_ + 128 - 256 * (shots & 1023)) % period_ + period_) % period_ - 128;
    is_clean_ = false;
    since_ = 15;
  }

 private:
  int32_t period_ = 5 * 256, due_ = 0;  // In 1/256 of a shot.
  int32_t since_ = 0, last_run_ = 0;
  bool is_clean_ = false;
};

struct DirectionContext {
  int gap_above;  // 0 to 3: whether the track above has a gap here, and how wide.
  int jump;       // 0 to 3: how far the range last moved.
  int jump_above;
};

// `IsQuick` goes by each flag's first context alone.
template <bool IsQuick>
class DirectionCoder {
 public:
  explicit DirectionCoder(int ticks_per_step) : ticks_per_step_(ticks_per_step) {}

  // Comes before the range, which it helps to predict.
  SGPC_INLINE int64_t read_ticks(Decoder& coder, const DirectionContext& context) {
    const int recent = odd_history_ & 7;
    const int busy = std::min(odd_rate_ >> 10, 15);
    const bool is_odd =
        read_flag(coder, -(4 << kLogitBits), odd_by_history_[recent][context.gap_above],
                  odd_by_rate_[busy][context.jump], odd_by_above_[context.gap_above][context.jump_above][context.jump]);
    odd_history_ = odd_history_ << 1 | is_odd;
    odd_rate_ += ((is_odd ? 32767 : 0) - odd_rate_) >> 5;
    if (is_odd) return read_odd_ticks(coder, context);
    if (ticks_per_step_ == 1) return 0;
    const bool is_short = read_flag(coder, -(2 << kLogitBits), short_by_phase_[beat_.phase()][busy > 1],
                                    short_by_run_[beat_.since()][beat_.last_run()]);
    beat_.pass_shot(is_short);
    return -int64_t{is_short};
  }

  // Comes after the range: `jump` is this shot's own.
  SGPC_INLINE Correction read_correction(Decoder& coder, int jump, int distance) {
    const int since = std::min(bit_length(since_correction_), 11);
    const int had_gap = odd_history_ & 1;
    const bool any = read_flag(coder, -(5 << kLogitBits), corrected_by_time_[IsQuick ? jump : since][had_gap],
                               corrected_by_jump_[jump][distance],
                               corrected_by_rate_[std::min(bit_length(correction_rate_ >> 5), 11)]);
    correction_rate_ += ((any ? 32767 : 0) - correction_rate_) >> 6;
    since_correction_ = any ? 0 : since_correction_ + 1;
    return any ? read_steps(coder, jump) : Correction();
  }

  // The first shot of a track is placed from the first of the track before.
  SGPC_NOINLINE Correction read_start(Decoder& coder) {
    const int64_t across = starts_.code(coder, 0, 0);
    const int64_t upward = starts_.code(coder, 0, 1);
    beat_.skip(0);
    since_correction_ = 0;
    return {across, upward};
  }

 private:
  template <class... Weights>
  SGPC_INLINE bool read_flag(Decoder& coder, int32_t prior, int32_t& first, Weights&... others) {
    if constexpr (!IsQuick) return code_mixed_bit<7>(coder, false, prior, first, others...);
    // `first` is the probability in 2^-24, less the 1/16 at which it starts.
    const bool value = coder.bit(false, (first >> 8) + 4096 + 8);
    first += ((value ? (1 << 24) - 8192 : 0) - (1 << 20) - first) >> 7;
    return value;
  }

  SGPC_NOINLINE int64_t read_odd_ticks(Decoder& coder, const DirectionContext& context) {
    // Two equal odd steps apart are how a sensor with two returns alternates.
    const int64_t ticks = odd_ticks_.code(
        coder, 0, context.gap_above * 4 + (last_odd_ < 0 ? 0 : std::min(bit_length(last_odd_) / 2 + 1, 3)));
    last_odd_ = ticks;
    if (ticks_per_step_ > 1) beat_.skip(1 + (within<int64_t>(ticks, 1 << 20) + 1) / ticks_per_step_);
    return ticks;
  }

  SGPC_NOINLINE Correction read_steps(Decoder& coder, int jump) {
    const auto sign = [](int64_t value) { return value < 0 ? 1 : value > 0 ? 2 : 0; };
    // Both signs at once, since a drift repeats; then sizes, which are mostly 1.
    last_signs_ = signs_[last_signs_].code(coder, 0) % 9;
    int64_t steps[2];
    const int directions[2] = {last_signs_ / 3 - 1, last_signs_ % 3 - 1};
    for (int axis = 0; axis < 2; ++axis) {
      const int context = (jump * 3 + sign(last_sizes_[axis] - 1)) * 2 + axis;
      const int64_t more = directions[axis] ? sizes_.code(coder, 0, context) : 0;
      last_sizes_[axis] = within<int64_t>(more, 2);
      steps[axis] = int64_t(uint64_t(plus(more, 1)) * uint64_t(directions[axis]));
    }
    return {steps[0], steps[1]};
  }

  const int ticks_per_step_;
  Beat beat_;
  uint32_t odd_history_ = 0, since_correction_ = 0;
  int32_t odd_rate_ = 0, correction_rate_ = 0;
  int64_t last_odd_ = 0, last_sizes_[2] = {};
  int last_signs_ = 4;
  int32_t odd_by_history_[8][4] = {}, odd_by_rate_[16][4] = {}, odd_by_above_[4][4][4] = {};
  int32_t short_by_phase_[32][2] = {}, short_by_run_[16][16] = {};
  int32_t corrected_by_time_[12][2] = {}, corrected_by_jump_[4][16] = {}, corrected_by_rate_[12] = {};
  IntegerModel<16> odd_ticks_;
  IntegerModel<2> starts_;
  IntegerModel<24> sizes_;
  SymbolModel signs_[9];
};

}  // namespace sgpc::version1
