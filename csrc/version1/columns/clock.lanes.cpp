// Times that advance by whole pulses: how many, and the little that is left once the clock's phase is known.
#include <cstdlib>

#include "version1/columns/decoder.hpp"

namespace sgpc::version1 {
namespace {

// Symbol 0 is the same time again, and those up to this one count pulses. This is a gap, and the next one like the
// last.
constexpr int kGap = 14;
constexpr int64_t kMostPulses = 1 << 20;

class Clock {
 public:
  explicit Clock(int64_t period) : period_(double(period) / 4096), elapsed_(period_ * pulses_) {}

  SGPC_INLINE int64_t read_step(ColumnDecoder& coder, int context_id) {
    const int symbol = counts_[context_id & 7][history_].code(coder, 0);
    if (symbol == 0) return 0;
    history_ = (history_ << 2 | (symbol < kGap ? std::min(symbol - 1, 2) : 3)) & 15;
    int64_t pulses = symbol;
    if (symbol >= kGap) {
      const int64_t base = symbol == kGap ? 0 : gap_;
      pulses = within(plus(base, gaps_.code(coder, 0, symbol - kGap)), kMostPulses);
      if (std::abs(pulses) > 64) gap_ = pulses;
    }

    // A clock that is only rounded has a phase within one unit, whose fraction tells which way it rounds next.
    const bool is_fine = jitter_ < 0.6;
    const double length = double(pulses) * period_;
    const double aim = is_fine ? length - phase_ : length;
    const double guess = nearest(aim);
    // A coarser clock beats against the pulses, in a pattern that the last rests give away.
    const int lean = 6 + static_cast<int>(nearest(within(is_fine ? 11 * (aim - guess) : 3 * phase_ / jitter_, 6.0)));
    const int context = symbol >= kGap ? 0 : is_fine ? 1 + lean : jitter_ > 16 ? 14 + lean : 27 + pattern_ % 61;
    const int64_t rest = rests_[context].code(coder, 0);
    const int64_t step = plus(int64_t(guess), rest);
    pattern_ = (pattern_ << 5 | uint32_t(step & 31)) & 1023;

    const double phase = phase_ + (double(step) - length);
    const double size = std::abs(phase);
    if (symbol < kGap) jitter_ += (std::min(size, 4 * jitter_) + 0.01 - jitter_) * (1. / 64);
    if (size > 4 * jitter_ + 1 || pulses <= 0) {
      phase_ = 0;
      return step;
    }
    // Rounding leaves at most half a unit, so what lies beyond is the phase's own error.
    phase_ = (is_fine ? within(phase, 0.5) * (255. / 256) : phase * (15. / 16)) + 1e-9;
    if (pulses <= 64) {
      elapsed_ += double(step);
      pulses_ += double(pulses);
      if (pulses_ > 4096) {
        elapsed_ /= 2;
        pulses_ /= 2;
      }
      if (++steps_ % 16 == 0) period_ = clamped(elapsed_ / pulses_, 0.5, 2e9);
    }
    return step;
  }

 private:
  double period_, pulses_ = 64, elapsed_, phase_ = 0, jitter_ = 1;
  int64_t gap_ = 0;
  uint32_t history_ = 0, steps_ = 0, pattern_ = 0;
  SymbolModel counts_[8][16];
  IntegerModel<2> gaps_;
  IntegerModel<> rests_[27 + 61];
};

}  // namespace

template <>
void decode_clock<kTarget>(ColumnDecoder& coder, int64_t* values, const Column& column) {
  const auto clock = std::make_unique<Clock>(column.size);
  for (size_t row = 0; row < column.count; ++row) {
    values[row] = plus(row ? values[row - 1] : 0, clock->read_step(coder, column.context_id(row)));
  }
}

}  // namespace sgpc::version1
