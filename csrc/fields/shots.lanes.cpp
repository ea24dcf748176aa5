#include "fields/shots.hpp"

namespace sgpc {

template <>
void numbers_to_reals<kTarget>(NumberLine line, const int64_t* numbers, double* reals, size_t count) {
  for (size_t row = 0; row < count; ++row) reals[row] = line.real(numbers[row]);
}

template <>
void reals_to_numbers<kTarget>(NumberLine line, const double* reals, int64_t* numbers, size_t count) {
  for (size_t row = 0; row < count; ++row) numbers[row] = line.number(reals[row]);
}

template <>
Array<double> measure_distances<kTarget>(const Points& points) {
  const auto& [x, y, z] = points.axes;
  Array<double> distances(points.size());
  for (size_t row = 0; row < distances.size(); ++row) distances[row] = length_of(x[row], y[row], z[row]);
  return distances;
}

}  // namespace sgpc
