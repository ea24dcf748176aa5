#include <memory>

#include "fields/clock.hpp"
#include "fields/phase.hpp"
#include "fields/rare.hpp"

namespace sgpc {
namespace {

// A row's first symbol. 0 is the same time again, and the others below these count pulses.
constexpr int kSkip = 13;        // Any other number of pulses.
constexpr int kSimilarGap = 14;  // About as many pulses as one of the last long gaps.
constexpr int kJumpBack =
    15;  // Some pulses from where the clock was before one of the last long gaps, as in flight lines that take turns.

constexpr int kRemembered = 8;    // Gaps, and times before them.
constexpr int64_t kLongGap = 48;  // Pulses.

// The last few of something, the latest first.
struct Recent {
  int64_t values[kRemembered] = {};

  int nearest_to(int64_t value) const {
    const auto is_nearer = [&](int64_t a, int64_t b) {
      return magnitude(minus(a, value)) < magnitude(minus(b, value));
    };
    return int(std::min_element(values, values + kRemembered, is_nearer) - values);
  }

  void replace(int index, int64_t value) {
    std::copy_backward(values, values + index, values + index + 1);
    values[0] = value;
  }
};

class ClockModel {
 public:
  ClockModel(double period, int64_t first) : phase_(period), last_(first) {
    std::fill_n(times_before_gaps_.values, kRemembered, first);
  }

  int64_t last_pulses() const { return last_pulses_; }

  template <class Coder, class Events>
  SGPC_INLINE int64_t code(Coder& coder, Events& events, int64_t time, int context_id) {
    const int64_t step = minus(time, last_);
    const int64_t pulses = Coder::kEncoding ? phase_.periods_in(double(step)) : 0;
    int symbol = int(pulses);
    if (Coder::kEncoding && step && (pulses < 1 || pulses >= kSkip)) symbol = choose_symbol(time, pulses);
    Streak& streak = streaks_[context_id & 7];
    const bool is_steady = streak.length >= kLongStreak;
    if (is_steady && !events.code(symbol != streak.symbol)) {
      symbol = streak.symbol;
    } else {
      symbol = symbols_[context_id & 7][is_steady ? kHistories : history_].code(coder, symbol);
      streak = {symbol, (streak.length + 1) & -int{symbol == streak.symbol}};  // Without a branch.
    }
    last_pulses_ = symbol;
    if (symbol == 0) return last_;
    history_ = (history_ << 2 | (symbol < kSkip ? std::min(symbol - 1, 2) : 3)) % kHistories;
    last_ = symbol < kSkip ? plus(last_, phase_.code_step(coder, step, symbol)) : code_gap(coder, time, symbol);
    return last_;
  }

 private:
  static constexpr int kLongStreak =
      12;  // After so many equal symbols in rows of one context id, another is a rare event.
  static constexpr int kHistories = 16;

  struct Streak {
    int symbol = 0;
    int length = 0;
  };

  int64_t pulses_between(int64_t from, int64_t to) const { return phase_.periods_in(double(minus(to, from))); }

  SGPC_NOINLINE int choose_symbol(int64_t time, int64_t pulses) const {
    constexpr uint64_t kLeastSaving = 8;  // A choice costs about three bits.
    if (std::abs(pulses) < kLongGap) return kSkip;
    const uint64_t from_gap = magnitude(pulses - gaps_.values[gaps_.nearest_to(pulses)]);
    const int64_t earlier_time = times_before_gaps_.values[times_before_gaps_.nearest_to(time)];
    const uint64_t from_earlier_time = magnitude(pulses_between(earlier_time, time));
    if (kLeastSaving * std::min(from_gap, from_earlier_time) > magnitude(pulses)) return kSkip;
    return from_gap <= from_earlier_time ? kSimilarGap : kJumpBack;
  }

  template <class Coder>
  SGPC_NOINLINE int64_t code_gap(Coder& coder, int64_t time, int symbol) {
    const int mode = symbol - kSkip;
    int index = kRemembered - 1;
    if (symbol != kSkip) {
      if constexpr (Coder::kEncoding) {
        index =
            symbol == kJumpBack ? times_before_gaps_.nearest_to(time) : gaps_.nearest_to(pulses_between(last_, time));
      }
      index = indices_[mode].code(coder, index) % kRemembered;
    }
    const int64_t from = symbol == kJumpBack ? times_before_gaps_.values[index] : last_;
    const int64_t base = symbol == kSimilarGap ? gaps_.values[index] : 0;
    const int64_t step = minus(time, from);
    const int64_t pulses = plus(base, pulses_[mode].code(coder, minus(pulses_between(from, time), base)));
    time = plus(from, phase_.code_gap(coder, step, double(pulses)));

    const int64_t passed = pulses_between(last_, time);
    last_pulses_ = within(passed, kMostPulses);
    if (std::abs(passed) < kLongGap) return time;
    gaps_.replace(symbol == kSimilarGap ? index : kRemembered - 1, passed);
    times_before_gaps_.replace(symbol == kJumpBack ? index : kRemembered - 1, last_);
    return time;
  }

  PhaseModel phase_;
  int64_t last_;
  int64_t last_pulses_ = 0;
  uint32_t history_ = 0;  // The last two steps, each as 1, 2 or more pulses or a gap.
  Recent gaps_;
  Recent times_before_gaps_;
  Streak streaks_[8];
  SymbolModel symbols_[8][kHistories + 1];
  SymbolModel indices_[3];
  IntegerModel<> pulses_[3];
};

}  // namespace

template <>
void walk_pulses<kTarget>(Stream& stream, Column& times, double period, const uint8_t* context_ids, int32_t* pulses) {
  const auto model = std::make_unique<ClockModel>(period, times[0]);
  code_with_rare_events(stream, times.size(), [&](auto& coder, auto& events) {
    uint32_t total = 0;
    for (size_t row = 1; row < times.size(); ++row) {
      times[row] = model->code(coder, events, times[row], context_ids ? context_ids[row] : 0);
      total += uint32_t(model->last_pulses());
      if (pulses) pulses[row] = int32_t(total);
    }
  });
}

template <>
void read_clock<kTarget>(const Column& times, double unit, int32_t* readings) {
  const int64_t* own = times.data();
  const int64_t first = own[0];
  const double rate = 1 / unit;
  for (size_t row = 0, count = times.size(); row < count; ++row) {
    readings[row] = int32_t(nearest_integer(double(minus(own[row], first)) * rate));
  }
}

template <>
void walk_ticks<kTarget>(Stream& stream, Column& times, double tick, const Column& ticks) {
  constexpr int64_t kMostTicks = 1 << 10;  // In a step that is no gap.
  const auto model = std::make_unique<PhaseModel>(tick);
  NumberModel within_tick;
  code_block(stream, [&](auto& coder) {
    for (size_t row = 1; row < times.size(); ++row) {
      const int64_t passed = minus(ticks[row], ticks[row - 1]);
      int64_t step = minus(times[row], times[row - 1]);
      if (passed == 0) {
        step = within_tick.code(coder, step);
      } else if (passed > 0 && passed < kMostTicks) {
        step = model->code_step(coder, step, double(passed));
      } else {
        step = model->code_gap(coder, step, double(passed));
      }
      times[row] = plus(times[row - 1], step);
    }
  });
}

}  // namespace sgpc
