#include "fields/shot_models.hpp"

namespace sgpc {

int64_t FiringModel::quantum(const NumberLine& line, int64_t term) const {
  const double spacing = line.spacing(double(term) * fine_unit()) / fine_unit();
  return std::max<int64_t>(int64_t(std::min<double>(spacing, 1 << kFineBits)) >> quantum_bits, 1);
}

void FiringModel::code(Stream& stream, const ShotFacts& shots) {
  constexpr int kLargestExponent = 200;
  expect(shots.firing_count > 0, "a field follows firings that the points do not have");
  exponent = stream.uint(exponent + kLargestExponent, 2 * kLargestExponent, "a field's unit") - kLargestExponent;
  quantum_bits = stream.uint(quantum_bits, kFineBits, "a field's precision");
  period = stream.sint(period);
  code_column(stream, shifts, shots.ring_count);
  for (const int64_t shift : shifts) {
    expect(shift >= 0 && shift <= 2 * shots.firing_count, "a laser's shift is too large");
  }
  code_column(stream, ring_terms, shots.ring_count);
  const size_t count = shots.firing_count + *std::max_element(shifts.begin(), shifts.end());
  code_column(stream, periods, count);
  code_column(stream, corrections, count);
}

Column FiringModel::predict(const NumberLine& line, const ShotFacts& shots) const {
  Array<double> firing_reals(periods.size());
  uint64_t term = 0;
  for (size_t firing = 0; firing < periods.size(); ++firing) {
    term += uint64_t(periods[firing]) * uint64_t(period);
    term += uint64_t(corrections[firing]) * uint64_t(quantum(line, int64_t(term)));
    firing_reals[firing] = double(int64_t(term)) * fine_unit();
  }
  Array<double> ring_reals;
  for (const int64_t ring_term : ring_terms) ring_reals.push_back(double(ring_term) * (fine_unit() * (1 << kRingBits)));

  Array<double> reals(shots.count());
  const int32_t* rings = shots.geometry.rings->data();
  const int32_t* firings = shots.geometry.firings->data();
  for (size_t row = 0; row < reals.size(); ++row) {
    reals[row] = firing_reals[firings[row] + shifts[rings[row]]] + ring_reals[rings[row]];
  }
  return line.numbers(reals);
}

}  // namespace sgpc
