#include "sensor/view.hpp"

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kRangeSample = 256;
constexpr size_t kKnots = 48;        // Between which rough times are linear.
constexpr size_t kRowsOfKnot = 33;   // Lasers point a little apart, and their median is where the rotor stood.
constexpr size_t kSampledOneIn = 8;  // Where fewer rows than this are valid, a sample looks at all of them.

}  // namespace

std::vector<int32_t> sample_valid_rows(const Array<uint8_t>& valid, size_t most) {
  std::vector<int32_t> rows;
  for (const size_t tried : {most, most * kSampledOneIn, valid.size()}) {
    rows.clear();
    for (const uint32_t row : spread_rows(valid.size(), tried)) {
      if (valid[row]) rows.push_back(row);
    }
    if (2 * rows.size() >= most) break;
  }
  std::vector<int32_t> thinned;
  for (const uint32_t i : spread_rows(rows.size(), most)) thinned.push_back(rows[i]);
  return thinned;
}

View::View(const Points& points, const Array<uint8_t>& valid, const Mount& mount, const Motion& motion,
           const float* times)
    : points(points), valid(valid), mount(mount), motion_(motion), times_(times) {
  std::vector<float> sample;
  for (const int32_t row : sample_valid_rows(valid, kRangeSample)) sample.push_back(range_of(row));
  usual_range = sample.empty() ? 0 : median(sample);
  near = kNearShare * usual_range;
}

const Shots& View::shots() const {
  if (!shots_.ranges.empty()) return shots_;
  shots_.resize(size());
  SGPC_DISPATCH(measure_shots)({mount, motion_, {}, size(), nullptr, times_}, points, shots_, 0);
  float* ranges = shots_.ranges.data();
  const uint8_t* is_valid = valid.data();
  for (size_t row = 0, count = size(); row < count; ++row) ranges[row] *= float(is_valid[row]);
  return shots_;
}

Array<float> View::rough_times() const {
  const Array<Angle>& azimuths = shots().azimuths;
  struct Knot {
    size_t row;
    int64_t azimuth;
  };
  std::vector<Knot> knots;
  std::vector<Angle> offsets;
  for (size_t row = 0; row < size(); row += size() / kKnots) {
    const size_t first = row;
    Angle reference = 0;
    for (offsets.clear(); row < size() && offsets.size() < kRowsOfKnot; ++row) {
      if (!is_far(row)) continue;
      if (offsets.empty()) reference = azimuths[row];
      offsets.push_back(between(reference, azimuths[row]));
    }
    if (offsets.empty()) break;
    const Angle azimuth = turned(reference, median(offsets));
    const int64_t last = knots.empty() ? azimuth : knots.back().azimuth;
    knots.push_back({(first + row) / 2, last + advance_between(Angle(last), azimuth)});
  }
  Array<float> times(size());
  if (knots.size() < 2) return times;
  // The first and the last knot lie a little inside the rows.
  const double inside = double(knots.back().row - knots.front().row) / double(size());
  const double per_angle = inside / double(std::max<int64_t>(knots.back().azimuth - knots.front().azimuth, degrees(1)));
  const double first_time = double(knots.front().row) / double(size()) - 0.5;
  for (size_t i = 1; i < knots.size(); ++i) {
    const auto [from, to] = std::pair(knots[i - 1], knots[i]);
    const auto start = float(first_time + double(from.azimuth - knots.front().azimuth) * per_angle);
    const auto pace = float(double(to.azimuth - from.azimuth) * per_angle / double(to.row - from.row));
    const auto end = int32_t(i + 1 == knots.size() ? size() : to.row);
    for (int32_t row = i == 1 ? 0 : int32_t(from.row); row < end; ++row) {
      times[row] = start + pace * float(row - int32_t(from.row));
    }
  }
  return times;
}

}  // namespace sgpc
