// A survey's returns and times. They are coded before its points, since they say where a point lies.
#pragma once

#include "fields/clock.hpp"
#include "fields/quantiser.hpp"

namespace sgpc {

// What a survey's returns and times tell about its points. Each has one value a row, or none if they tell nothing.
struct Pulses {
  // 1 for a last return, plus 2 if the row before is one, plus 4 times the class of the pulses since that row: none,
  // one, up to 8, other.
  Array<uint8_t> context_ids;
  // The pulse that each row is a return of. It rises by one a pulse, and by at most 2^20 either way at a gap. Without
  // a regular clock it rises by one at each new time, or else at each first return.
  Array<int32_t> counts;
  Array<int32_t> ticks;  // The time itself, in 1/64 of a pulse and modulo 2^32. Only a clock gives it.
};

// Both in one column, since each says much about the other's next value. Returns for each row 1 if it is a last return,
// plus 2 if the row before is one, plus 4 if it is a first return; or nothing if all rows are alike.
Array<uint8_t> code_returns(Stream& stream, const Channel& numbers, const Channel& totals, size_t count);

// `returns` are those of `code_returns`.
ClockReadings code_times(Stream& stream, const Field& times, size_t count, const Array<uint8_t>& returns);

// Either may be empty.
Pulses describe_pulses(Array<uint8_t> returns, ClockReadings readings);

}  // namespace sgpc
