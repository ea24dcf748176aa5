#include "methods/scan/scan.hpp"

#include "entropy/amounts.hpp"
#include "methods/scan/calibration.hpp"
#include "methods/scan/directions.hpp"
#include "methods/scan/exact.hpp"
#include "methods/scan/order.hpp"
#include "methods/scan/ranges.hpp"
#include "methods/scan/shots.hpp"

namespace sgpc {
namespace {

constexpr float kExactLeeway = 3;  // What a scan misses of exact points is coded anyway, so directions may stray more.

// What a sensor costs that fits well. It is no sign against a small scan.
constexpr size_t kBytesOfSensor = 48;
constexpr size_t kBytesOfRing = 5;

class ScanCoder {
 public:
  ScanCoder(Stream& order, Stream& points, const Cloud& cloud, const ScanSource* source, const Networks& networks)
      : order_(order), stream_(points), cloud_(cloud), source_(source), networks_(networks) {}

  Scan run() {
    const Sensor* sensor = source_ ? &source_->sensor : nullptr;
    Tracks read;
    const Tracks& tracks = sensor ? sensor->tracks : read;
    const int rings = order_.uint(tracks.ring_count() - 1, kMostRings - 1, "the number of rings") + 1;
    const int firings = order_.uint(tracks.firing_count - 1, 1 << 24, "the number of firings") + 1;
    expect(is_dense_enough(rings, firings, cloud_.count), "a scan's image is too large for its rows");
    precision_ = code_precision(stream_, source_, cloud_);
    const Calibration calibration = code_calibration(stream_, sensor, precision_.tightest, rings, firings);
    Image image(calibration, firings);
    image.code_firings(order_, sensor ? &tracks : nullptr, cloud_.count, read);
    code_order(order_, image, sensor, read);

    Sweeps sweeps(calibration);
    if (source_) shots_.measure(*source_, sweeps);
    image.code_groups(stream_, tracks, shots_.groups);
    if (!cloud_.attributes.empty()) number_rows(tracks);
    scan_.groups = shots_.keep_shots(tracks, precision_);
    for (Array<double>& axis : scan_.points.axes) axis.resize(cloud_.count);
    size_t direction_bytes = order_.written().size() + stream_.written().size();  // All but the ranges.

    const RangeUnit unit = find_unit();
    std::optional<Arithmetic> arithmetic = find_arithmetic(unit, calibration);
    if (stream_.flag(arithmetic.has_value(), "whether a scan follows its driver's arithmetic")) {
      expect(precision_.is_exact() && cloud_.point_type() == NumberType::f32, "only exact float32 has such arithmetic");
      if (!source_) arithmetic.emplace();
      code_steps(image, tracks, arithmetic->units);
      code_by_arithmetic(stream_, *arithmetic, *shots_.tracks, source_ ? &source_->points : nullptr, scan_.points);
    } else {
      const RangeSteps scale = code_range_steps(stream_, precision_, *shots_.tracks, shots_.measured.ranges, unit);
      Array<int32_t> steps = source_ ? rounded_ranges(scale) : Array<int32_t>();
      code_steps(image, tracks, steps);
      const size_t before = stream_.written().size();
      code_block(stream_, [&](auto& coder) { code_directions(coder, sweeps, scale, steps); });
      direction_bytes += stream_.written().size() - before;
      code_what_is_missed(stream_, cloud_, exact_rows(), scan_.points, networks_);
      round_to_storable(scan_.points, cloud_);
    }
    direction_bytes -= std::min(direction_bytes, kBytesOfRing * rings + kBytesOfSensor);
    scan_.direction_bits = 8. * double(direction_bytes) / double(shots_.groups.size() + 1);
    return std::move(scan_);
  }

 private:
  void number_rows(const Tracks& tracks) {
    scan_.rings.resize(cloud_.count);
    scan_.firings.resize(cloud_.count);
    for (int ring = 0; ring < tracks.ring_count(); ++ring) {
      for (int32_t entry = tracks.starts[ring], end = tracks.starts[ring + 1]; entry < end; ++entry) {
        scan_.rings[tracks.rows[entry]] = ring;
        scan_.firings[tracks.rows[entry]] = tracks.firings[entry];
      }
    }
  }

  RangeUnit find_unit() const {
    if (!source_) return {};
    const double metre = source_->sensor.calibration.mount.scale / precision_.tightest;
    return find_range_unit(*shots_.tracks, shots_.measured.ranges, metre);
  }

  std::optional<Arithmetic> find_arithmetic(const RangeUnit& unit, const Calibration& calibration) const {
    if (!source_ || !precision_.is_exact() || cloud_.point_type() != NumberType::f32) return std::nullopt;
    return fit_arithmetic(source_->points, *shots_.tracks, shots_.measured.ranges, unit, calibration.step);
  }

  float tolerance_of(size_t entry) const { return precision_.of(shots_.groups[entry]).tolerance; }

  Array<int32_t> rounded_ranges(const RangeSteps& scale) const {
    const Tracks& tracks = *shots_.tracks;
    const Array<float>& ranges = shots_.measured.ranges;
    Array<int32_t> steps(ranges.size());
    const float per_step = 1 / scale.step;
    for (int ring = 0; ring < tracks.ring_count() && precision_.has_one_group(); ++ring) {
      const float start = 0.5f - scale.biases[ring] * per_step;
      for (int32_t i = tracks.starts[ring], end = tracks.starts[ring + 1]; i < end; ++i) {
        steps[i] = int32_t(ranges[i] * per_step + start);
      }
    }
    for (size_t i = 0; i < steps.size() && !precision_.has_one_group(); ++i) {
      steps[i] = int32_t(ranges[i] * per_step / tolerance_of(i) + 0.5f);
    }
    return steps;
  }

  // Codes each shot's range, and makes the raster and the plane that the fields get.
  void code_steps(const Image& image, const Tracks& all, Array<int32_t>& steps) {
    const Tracks& shots = *shots_.tracks;
    const bool has_fields = cloud_.labels || !cloud_.attributes.empty();
    const bool is_short = has_short_rings(shots);
    const bool has_one_plane = !is_short && precision_.has_one_group() && image.has_few_later_returns();
    if (has_fields || has_one_plane) scan_.raster = image.raster_of(all);
    if (has_one_plane) {
      scan_.ranges = code_range_plane(stream_, scan_.raster, shots, scan_.groups, steps, networks_);
    } else if (is_short) {
      code_short_rings(stream_, shots, steps);
    } else {
      code_range_planes(stream_, image, shots, shots_.groups, steps, networks_);
    }
    if (has_one_plane || !has_fields) return;

    // The fields get ranges in the finest steps, filled in where a cell has no shot.
    Plane rows(scan_.raster.size(), -1);
    scan_.ranges.assign(rows.size(), 0);
    for (size_t i = 0; i < steps.size(); ++i) {
      const int32_t cell = scan_.raster.cells[shots.rows[i]];
      rows[cell] = shots.rows[i];
      scan_.ranges[cell] = int32_t(std::min(float(steps[i]) * tolerance_of(i), float(kLongestRange)));
    }
    std::swap(rows, scan_.raster.rows);
    fill_holes(scan_.ranges, scan_.raster);
    std::swap(rows, scan_.raster.rows);
  }

  template <class Coder>
  void code_directions(Coder& coder, Sweeps& sweeps, const RangeSteps& scale, const Array<int32_t>& steps) {
    const Tracks& tracks = *shots_.tracks;
    const auto smooth = SGPC_DISPATCH(smooth_ranges);
    const auto find = SGPC_DISPATCH(find_corrections);
    const auto apply = SGPC_DISPATCH(apply_corrections);
    const auto place = SGPC_DISPATCH(place_shots);
    CorrectionCoder models;
    RingShots expected;
    auto& [ranges, azimuths, elevations] = expected.shots;
    for (int ring = 0; ring < tracks.ring_count(); ++ring) {
      const size_t first = tracks.starts[ring];
      const size_t count = tracks.length(ring);
      expected.count = count;
      expected.shots.resize(count);
      expected.tolerances.assign(count, precision_.is_exact() ? kExactLeeway : 1);
      smooth(scale.smoothing, steps.data() + first, count, ranges.data());
      const float step = scale.step;
      const float bias = scale.biases[ring];
      for (float& range : ranges) range = range * step + bias;
      for (size_t i = 0; i < count && !precision_.has_one_group(); ++i) {
        expected.tolerances[i] = tolerance_of(first + i);
        ranges[i] *= expected.tolerances[i];
      }
      const Laser laser = sweeps.calibration.lasers[ring];
      const int64_t* rotor = sweeps.calibration.rotor.data();
      for (size_t i = 0; i < count; ++i) azimuths[i] = turned(laser.azimuth, rotor[tracks.firings[first + i]]);
      std::fill(elevations.begin(), elevations.end(), laser.elevation);

      Corrections corrections = source_ ? find(expected, shots_.measured, first) : Corrections();
      models.code(coder, corrections, count);
      apply(corrections, expected);
      place(sweeps.of(tracks, ring), expected.shots, scan_.points);
    }
  }

  Array<int32_t> exact_rows() const {
    Array<int32_t> rows;
    const auto is_exact = [](const Precision::Group& group) { return group.is_exact; };
    if (std::none_of(precision_.groups.begin(), precision_.groups.end(), is_exact)) return rows;
    for (size_t i = 0; i < shots_.groups.size(); ++i) {
      if (precision_.of(shots_.groups[i]).is_exact) rows.push_back(shots_.tracks->rows[i]);
    }
    return rows;
  }

  Stream& order_;
  Stream& stream_;
  const Cloud& cloud_;
  const ScanSource* source_;
  const Networks& networks_;
  Precision precision_;
  ShotList shots_;
  Scan scan_;
};

}  // namespace

Scan code_scan(Stream& order, Stream& points, const Cloud& cloud, const ScanSource* source, const Networks& networks) {
  return ScanCoder(order, points, cloud, source, networks).run();
}

}  // namespace sgpc
