#include "version1/scan/rows.hpp"

#include <algorithm>

#include "version1/scan/angles.hpp"

namespace sgpc::version1 {

std::vector<int32_t> last_with_same(const int32_t* slots, size_t count) {
  std::vector<int32_t> last(count + 1, -1), earlier(count);
  for (size_t row = 0; row < count; ++row) earlier[row] = last[slots[row]], last[slots[row]] = int32_t(row);
  return earlier;
}

std::vector<uint8_t> firing_starts(const int32_t* lasers, const float* azimuths, size_t count) {
  const std::vector<int32_t> earlier = last_with_same(lasers, count);
  const auto turned = [&](size_t row) {
    const float angle = earlier[row] < 0 ? 0 : azimuths[row] - azimuths[earlier[row]];
    return angle < -kPi / 8 ? angle + 2 * kPi : angle;
  };
  std::vector<float> steps;
  for (size_t row = 0; row < count; row += 7) {
    if (turned(row) > 1e-4f) steps.push_back(turned(row));
  }
  std::vector<uint8_t> starts(count);
  if (steps.empty()) return starts;
  // A low quantile, since some lasers fire only every other time.
  std::nth_element(steps.begin(), steps.begin() + steps.size() / 4, steps.end());
  const float per_step = 1 / steps[steps.size() / 4];

  std::vector<int32_t> firings(count);
  int32_t firing = 0;
  for (size_t row = 0; row < count; ++row) {
    const auto passed = static_cast<float>(earlier[row] < 0 ? 0 : firing - firings[earlier[row]]);
    // Over a long gap the count of steps is too uncertain to go by.
    const float due = turned(row) * per_step;
    // A row with no direction is taken to be the laser's next shot.
    starts[row] = passed < 4 && (due == due ? due : 1) > passed + 0.6f;
    firings[row] = firing += starts[row];
  }
  return starts;
}

std::vector<int32_t> follow_beams(const float* azimuths, const float* elevations, size_t count, int beams,
                                  float reach) {
  std::vector<int32_t> chosen(count), last_rows(beams, -1);
  std::vector<float> last_azimuths(beams, 1e3f), last_elevations(beams), angles(beams);
  for (size_t row = 0; row < count; ++row) {
    for (int beam = 0; beam < beams; ++beam) {
      angles[beam] = std::abs(azimuths[row] - last_azimuths[beam]) + std::abs(elevations[row] - last_elevations[beam]);
    }
    auto beam = std::min_element(angles.begin(), angles.end()) - angles.begin();
    if (angles[beam] > reach) beam = std::min_element(last_rows.begin(), last_rows.end()) - last_rows.begin();
    last_azimuths[beam] = azimuths[row], last_elevations[beam] = elevations[row], last_rows[beam] = int32_t(row);
    chosen[row] = int32_t(beam);
  }
  return chosen;
}

std::vector<int64_t> rows_beyond(const double* original, const double* decoded, size_t count, double distance) {
  std::vector<int64_t> rows;
  for (size_t row = 0; row < count; ++row, original += 3, decoded += 3) {
    const double x = decoded[0] - original[0], y = decoded[1] - original[1], z = decoded[2] - original[2];
    const bool is_zero = decoded[0] == 0 && decoded[1] == 0 && decoded[2] == 0;
    if (is_zero || !(x * x + y * y + z * z <= distance * distance)) rows.push_back(row);
  }
  return rows;
}

}  // namespace sgpc::version1
