#include "fields/summary.hpp"

namespace sgpc {

template <>
ColumnSummary summarise_values<kTarget>(const int64_t* values, size_t count) {
  int64_t low = values[0];
  int64_t high = values[0];
  size_t changes = 0;
  for (size_t row = 1; row < count; ++row) {
    low = values[row] < low ? values[row] : low;
    high = values[row] > high ? values[row] : high;
    changes += values[row] != values[row - 1];
  }
  return {low, high, changes};
}

}  // namespace sgpc
