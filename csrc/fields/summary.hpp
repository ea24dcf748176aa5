// What one quick pass tells about a column, and the table of its distinct values.
#pragma once

#include "fields/column.hpp"
#include "util/target.hpp"

namespace sgpc {

struct ColumnSummary {
  int64_t low = 0;
  int64_t high = 0;
  size_t changes = 0;  // Rows that differ from the one before.

  uint64_t span() const { return uint64_t(high) - uint64_t(low); }
};

// These need at least one value.
ColumnSummary summarise(const Column& values);
int64_t usual_value(const Column& values);  // The median of a sample.

// The distinct values in rising order, after each value is replaced by its rank among them. If there are more than
// `most`, the table is empty and the values are as they were.
Column rank_values(Column& values, const ColumnSummary& summary, size_t most);

// The other way. A rank outside the table is refused.
void look_up_ranks(Column& ranks, const Column& table);

// Replaces each value by its distance from the lowest, in steps, if all distances are whole steps. Returns whether they
// are. The span must be under 2^48.
template <Target>
bool divide_exactly(int64_t* values, size_t count, int64_t low, int64_t step);

template <Target>
ColumnSummary summarise_values(const int64_t* values, size_t count);

}  // namespace sgpc
