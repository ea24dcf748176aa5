// Times that advance by whole pulses: how many, and the little that is left once the clock's phase is known.
#pragma once

#include "fields/column.hpp"
#include "util/target.hpp"

namespace sgpc {

constexpr int64_t kMostPulses = 1 << 20;  // From one row to the next.

constexpr int kTicksOfPulse = 64;  // In `ClockReadings`.

// In the unit of the times.
struct Periods {
  double pulse = 0;  // 0 if the column is no clock.
  double tick = 0;   // Of a clock that is coarser than that unit and finer than the pulses, or 0.
};

// From a sample. A column that is known to hold times may go backward as often as forward.
Periods find_periods(const Column& times, bool is_known_time);

// What a clock says about its rows. Both are from the first row to each, modulo 2^32.
struct ClockReadings {
  Array<int32_t> pulses;
  Array<int32_t> ticks;  // The time, in fractions of a pulse.
};

// `context_ids` and `readings` may be null.
void code_clock(Stream& stream, Column& times, Periods periods, const uint8_t* context_ids, ClockReadings* readings);

// These code all times but the first: by their pulses, and given the number of ticks up to each.
template <Target>
void walk_pulses(Stream& stream, Column& times, double period, const uint8_t* context_ids, int32_t* pulses);
template <Target>
void walk_ticks(Stream& stream, Column& times, double tick, const Column& ticks);

template <Target>
void read_clock(const Column& times, double unit, int32_t* readings);

}  // namespace sgpc
