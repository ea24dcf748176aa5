#include "fields/predictor.hpp"
#include "fields/grid.hpp"

namespace sgpc {

template <>
void add_lag_lengths<kTarget>(const int64_t* earlier, size_t count, bool of_steps, int64_t* lengths) {
  const int64_t mask = of_steps ? -1 : 0;  // Whether the value before is taken off.
  const auto at = [=](size_t index) { return minus(earlier[index], (earlier - 1)[index] & mask); };
  const int64_t own = at(count);
  // A float's exponent is the length of its whole part.
  for (size_t index = 0; index < count; ++index) {
    lengths[index] += (bits_of(std::abs(double(minus(own, at(index)))) + 0.5) >> 52) - 1022;
  }
}

}  // namespace sgpc
