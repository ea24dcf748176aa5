#include <memory>

#include "entropy/adaptive.hpp"
#include "fields/clock.hpp"
#include "fields/grid.hpp"
#include "fields/scalar.hpp"

namespace sgpc {
namespace {

// A row's first symbol. 0 is the same time again, and the others below these count pulses.
constexpr int kSkip = 13;        // Any other number of pulses.
constexpr int kSimilarGap = 14;  // About as many pulses as the last long gap.
constexpr int kHop = 15;         // From one of the recent tracks, some sweeps and pulses.

constexpr int kTracks = 12;
constexpr int64_t kNearPulses = 64;
constexpr int64_t kMostSweeps = 1 << 16;
constexpr int kRestEscape = 15;

// How to get from a track's last time to about the next.
struct Hop {
  int track = 0;
  int64_t sweeps = 0;
  int64_t pulses = 0;

  int cost() const { return 2 * bit_length(magnitude(pulses)) + 2 * bit_length(magnitude(sweeps)) + bit_length(track); }
};

class ClockModel {
 public:
  ClockModel(const Periods& periods, int64_t first)
      : period_(periods.pulse), rate_(1 / period_), sweep_(periods.sweep), elapsed_(period_ * counted_) {
    std::fill_n(tracks_, kTracks, first);
  }

  int64_t last_pulses() const { return last_pulses_; }

  template <class Coder>
  SGPC_INLINE int64_t code(Coder& coder, int64_t time, int kind) {
    const int64_t step = minus(time, tracks_[0]);
    int64_t pulses = Coder::kEncoding ? nearest_integer(double(step) * rate_) : 0;
    int symbol = int(pulses);
    if (Coder::kEncoding && step && (pulses < 1 || pulses >= kSkip)) symbol = choose_symbol(time, pulses);
    symbol = symbols_[kind & 7][history_].code(coder, symbol);
    last_pulses_ = symbol;
    if (symbol == 0) return tracks_[0];
    history_ = (history_ << 2 | (symbol < kSkip ? std::min(symbol - 1, 2) : 3)) & 15;
    if (symbol >= kSkip) return code_gap(coder, time, symbol, pulses);
    return tracks_[0] = plus(tracks_[0], code_rest(coder, step, symbol));
  }

 private:
  // A clock that is only rounded has a phase within one unit, whose fraction tells which way it rounds next. A coarser
  // clock beats against the pulses, in a pattern that the last steps give away.
  static constexpr double kRoundingJitter = 0.6;
  static constexpr double kWideJitter = 3;    // From here on, a rest is seldom within one table.
  static constexpr double kNoiseJitter = 16;  // And from here on it has no pattern.
  static constexpr int kLeans = 13;
  static constexpr int kPatterns = 61;

  // What is left of a step after its pulses.
  template <class Coder>
  SGPC_INLINE int64_t code_rest(Coder& coder, int64_t step, int pulses) {
    const bool is_rounded = jitter_ < kRoundingJitter;
    const double length = pulses * period_;
    const double aim = is_rounded ? length - phase_ : length;
    const double guess = nearest(aim);
    int64_t rest = minus(step, int64_t(guess));
    if (jitter_ < kWideJitter) {
      const int context = is_rounded ? lean(11 * (aim - guess)) : kLeans + pattern_ % kPatterns;
      const int symbol = rests_[context].code(coder, int(std::min<uint64_t>(plus(rest, 7), kRestEscape)));
      rest = symbol == kRestEscape ? escapes_.code_nonzero(coder, rest) : symbol - 7;
    } else {
      const int context = jitter_ > kNoiseJitter ? lean(3 * phase_ / jitter_) : kLeans + pattern_ % kPatterns;
      if (!wide_rests_[context]) wide_rests_[context] = std::make_unique<IntegerModel<>>();
      rest = wide_rests_[context]->code(coder, rest);
    }
    step = plus(int64_t(guess), rest);
    pattern_ = (pattern_ << 5 | uint32_t(step & 31)) & 1023;
    learn(double(step), pulses, is_rounded);
    return step;
  }

  SGPC_INLINE static int lean(double error) { return kLeans / 2 + int(nearest_integer(within(error, 6.0))); }

  SGPC_INLINE void learn(double step, int pulses, bool is_rounded) {
    constexpr double kTiny = 1e-9;  // Keeps what decays from going subnormal.
    constexpr double kMostCounted = 4096;
    const double phase = phase_ + (step - pulses * period_);
    const double size = std::abs(phase);
    jitter_ += (std::min(size, 4 * jitter_) + 0.01 - jitter_) * (1. / 64);
    if (size > 4 * jitter_ + 1) {
      phase_ = 0;
      return;
    }
    // Rounding leaves at most half a unit, so what lies beyond is the phase's own error.
    phase_ = (is_rounded ? within(phase, 0.5) * (255. / 256) : phase * (15. / 16)) + kTiny;
    elapsed_ += step;
    counted_ += pulses;
    if (++steps_ % 16) return;
    period_ = clamped(elapsed_ / counted_, 0.5, 0x1p40);
    rate_ = 1 / period_;
    if (counted_ < kMostCounted) return;
    elapsed_ /= 2;
    counted_ /= 2;
  }

  Hop hop_from(int track, int64_t time) const {
    const auto step = double(minus(time, tracks_[track]));
    const int64_t sweeps = sweep_ ? within(nearest_integer(step / sweep_), kMostSweeps) : 0;
    return {track, sweeps, nearest_integer((step - double(sweeps) * sweep_) * rate_)};
  }

  SGPC_NOINLINE int choose_symbol(int64_t time, int64_t pulses) {
    constexpr int kGoodCost = 10;
    if (std::abs(pulses) < kNearPulses) return kSkip;
    hop_ = hop_from(0, time);
    for (int track = 1; track < kTracks && hop_.cost() > kGoodCost; ++track) {
      const Hop hop = hop_from(track, time);
      if (hop.cost() < hop_.cost()) hop_ = hop;
    }
    return !sweep_ && Hop{0, 0, pulses - gap_}.cost() + 2 < hop_.cost() ? kSimilarGap : kHop;
  }

  template <class Coder>
  SGPC_NOINLINE int64_t code_gap(Coder& coder, int64_t time, int symbol, int64_t pulses) {
    const int64_t previous = tracks_[0];
    const int64_t base = symbol == kSimilarGap ? gap_ : 0;
    Hop hop = symbol == kHop ? hop_ : Hop{0, 0, pulses};
    if (symbol == kHop) {
      hop.track = std::min(track_numbers_.code(coder, hop.track), kTracks - 1);
      hop.sweeps = sweep_ ? within(sweeps_.code(coder, hop.sweeps, hop.track > 0), kMostSweeps) : 0;
    }
    const int context =
        symbol < kHop ? symbol - kSkip : 2 + (hop.track > 0) + 2 * std::min(bit_length(magnitude(hop.sweeps)), 3);
    hop.pulses = plus(base, pulses_.code(coder, hop.pulses - base, context));

    const double length = double(hop.sweeps) * sweep_ + double(hop.pulses) * period_;
    const int64_t guess = plus(tracks_[hop.track], nearest_integer(length));
    const bool is_near = magnitude(hop.pulses) < kNearPulses;
    time = plus(guess, gap_rests_[is_near && !hop.sweeps].code(coder, minus(time, guess)));

    // A time that is far from its track starts another, and the oldest is forgotten.
    std::copy_backward(tracks_, tracks_ + (is_near ? hop.track : kTracks - 1),
                       tracks_ + (is_near ? hop.track + 1 : kTracks));
    last_pulses_ = within(nearest_integer(double(minus(time, previous)) * rate_), kMostPulses);
    if (!is_near && hop.track == 0) gap_ = last_pulses_;
    phase_ = 0;
    return tracks_[0] = time;
  }

  double period_, rate_, sweep_;
  double counted_ = 64;  // The pulses in `elapsed_`. Their quotient is the period.
  double elapsed_;
  double phase_ = 0;         // How late the last time was.
  double jitter_ = 1;        // The phase's usual size.
  int64_t tracks_[kTracks];  // The last time of each recent scan line or flight line, the latest first.
  int64_t gap_ = 0;
  int64_t last_pulses_ = 0;
  Hop hop_;  // The encoder's choice.
  uint32_t history_ = 0, steps_ = 0, pattern_ = 0;

  SymbolModel symbols_[8][16];
  SymbolModel rests_[kLeans + kPatterns];
  std::unique_ptr<IntegerModel<>> wide_rests_[kLeans + kPatterns];
  NumberModel escapes_;
  SymbolModel track_numbers_;
  IntegerModel<2> sweeps_;
  IntegerModel<10> pulses_;
  IntegerModel<> gap_rests_[2];
};

}  // namespace

template <>
void walk_clock<kTarget>(Stream& stream, Column& times, const Periods& periods, const uint8_t* kinds, int32_t* pulses) {
  const auto model = std::make_unique<ClockModel>(periods, times[0]);
  code_block(stream, [&](auto& coder) {
    uint32_t total = 0;
    for (size_t row = 1; row < times.size(); ++row) {
      times[row] = model->code(coder, times[row], kinds ? kinds[row] : 0);
      total += uint32_t(model->last_pulses());
      if (pulses) pulses[row] = int32_t(total);
    }
  });
}

}  // namespace sgpc
