// A field's integers, in whichever form suits them.
#pragma once

#include "entropy/amounts.hpp"
#include "fields/clock.hpp"
#include "fields/guides.hpp"
#include "fields/missed.hpp"

namespace sgpc {

constexpr size_t kFewestForForms = 48;  // Rows. Fewer are always a plain column.

// What both sides know. Every pointer may be null.
struct NumberContext {
  const Raster* raster = nullptr;
  AmountContext amounts;
  Networks networks;
  Guides* guides = nullptr;       // Earlier fields, from which the encoder picks in place of the amounts' guides.
  MissedShots* missed = nullptr;  // Of the same raster.
  const Plane* peers = nullptr;   // Other categories that may change along with these.
  const uint8_t* row_context_ids = nullptr;  // One a row, for clocks and symbols that have no raster.
  const int32_t* ticks = nullptr;            // Those of `ClockReadings`, in a survey with a clock.
  bool is_categorical = false;               // Only the encoder's choice depends on this.
  ClockReadings* readings = nullptr;         // The numbers are times. This is filled if they are coded as a clock.
};

// An encoder's numbers may become ranks, and a decoder has room for them. Returns the plane as it was coded, with its
// holes filled, or nothing if the form has none.
Plane code_numbers(Stream& stream, Column& numbers, const NumberContext& context);

}  // namespace sgpc
