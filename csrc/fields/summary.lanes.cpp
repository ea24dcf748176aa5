#include "fields/summary.hpp"
#include "entropy/integers.hpp"
#include "fields/grid.hpp"

namespace sgpc {

template <>
bool divide_exactly<kTarget>(int64_t* values, size_t count, int64_t low, int64_t step) {
  const double rate = 1 / double(step);
  const auto steps_to = [=](int64_t value) { return nearest_integer(double(minus(value, low)) * rate); };
  int64_t rests = 0;
  for (size_t row = 0; row < count; ++row) rests |= minus(values[row], low) - steps_to(values[row]) * step;
  if (rests) return false;
  for (size_t row = 0; row < count; ++row) values[row] = steps_to(values[row]);
  return true;
}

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
