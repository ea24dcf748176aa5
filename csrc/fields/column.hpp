// A column of integers with no raster: side information, and the fields of tiny clouds. It is coded value by value, at
// about 30 ns each, and has no fixed cost beyond two bytes. Long runs of one value take almost no time.
#pragma once

#include <cstdint>

#include "util/array.hpp"
#include "util/stream.hpp"

namespace sgpc {

using Column = Array<int64_t>;

// Writes `values`, of which there are `count`, or reads that many. The encoder picks a predictor from
// predictor.hpp. `context_ids` may give each value a context, of which four bits count.
void code_column(Stream& stream, Column& values, size_t count, const uint8_t* context_ids = nullptr);

// The same for counts. A decoder refuses a negative one, and a sum over `total`.
void code_counts(Stream& stream, Column& counts, size_t count, uint64_t total);

// The same for a vector of any integer type. A decoder cuts each value to that type.
template <class Values>
void code_column_of(Stream& stream, Values& values, size_t count) {
  Column column(values.begin(), values.end());
  code_column(stream, column, count);
  if (stream.is_writing()) return;
  values.resize(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<typename Values::value_type>(column[i]);
}

// About how many bits `code_column` would take in all, from a sample.
double estimate_column(const Column& values);

}  // namespace sgpc
