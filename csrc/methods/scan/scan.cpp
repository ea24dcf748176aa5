#include "methods/scan/scan.hpp"

#include "entropy/amounts.hpp"
#include "fields/field.hpp"
#include "methods/scan/calibration.hpp"
#include "methods/scan/directions.hpp"
#include "methods/scan/order.hpp"
#include "methods/scan/ranges.hpp"
#include "sensor/mount.hpp"

namespace sgpc {
namespace {

constexpr double kFinestShare = 1. / 20000;  // Of the usual range: the finest tolerance at which a scan pays.
constexpr double kFinestSteps = 2.5;         // Of the storable coordinates. Likewise.
constexpr double kHalfDiagonal = 0.8661;     // Of a cube: how far rounding to storable coordinates may move a point.
constexpr float kLongestTime = 64;           // Turns.
constexpr float kWidestRatio = 1 << 20;      // Of one tolerance to the tightest.
// How closely a group's shots are coded.
struct Precision {
  float tolerance = 1;    // In the tightest.
  bool is_exact = false;  // Then what the scan misses is coded too.
};

class ScanCoder {
 public:
  ScanCoder(Stream& order, Stream& points, const Cloud& cloud, const ScanSource* source, const Networks& networks)
      : order_(order), stream_(points), cloud_(cloud), source_(source), networks_(networks) {}

  Scan run() {
    const Sensor* sensor = source_ ? &source_->sensor : nullptr;
    const Tracks& tracks = sensor ? sensor->tracks : read_;
    const int rings = order_.uint(tracks.ring_count() - 1, kMostRings - 1, "the number of rings") + 1;
    const int firings = order_.uint(tracks.firing_count - 1, 1 << 24, "the number of firings") + 1;
    expect(is_dense_enough(rings, firings, cloud_.count), "a scan's image is too large for its rows");
    calibration_ = code_calibration(stream_, sensor, code_precisions(), rings, firings);
    for (int firing = 0; !calibration_.motion.is_still() && firing < firings; ++firing) {
      firing_times_.push_back(within(calibration_.time_of(firing), kLongestTime));
    }
    Image image(calibration_, firings);
    image.code_firings(order_, sensor ? &tracks : nullptr, cloud_.count, read_);
    code_order(order_, image, sensor, read_);

    if (source_) measure(tracks);
    image.code_groups(stream_, tracks, groups_);
    const bool has_strays = std::memchr(groups_.data(), kStrayGroup, groups_.size());
    if (has_strays || !cloud_.attributes.empty()) number_rows(tracks);
    const Tracks& shots = keep_shots(tracks);
    const bool has_fields = cloud_.labels || !cloud_.attributes.empty();
    const bool has_one_plane = precisions_.size() == 1 && image.has_few_later_returns();
    const bool is_whole = has_one_plane && &shots == &tracks;
    if (has_fields || is_whole) scan_.raster = image.raster_of(tracks);

    smoothing_ = code_smoothing(
        stream_, precisions_.size() == 1 && !precisions_[0].is_exact ? measured_.ranges : Array<float>());
    if (source_) round_ranges();
    const size_t before_ranges = stream_.written().size();
    scan_.ranges = code_ranges(stream_, image, shots, groups_, is_whole ? &scan_.raster : nullptr, steps_, networks_);
    const size_t range_bytes = stream_.written().size() - before_ranges;
    if (has_fields && (!has_one_plane || steps_.empty())) spread_ranges(shots);

    for (Array<double>& axis : scan_.points.axes) axis.resize(cloud_.count);
    code_block(stream_, [&](auto& coder) { code_directions(coder, shots); });
    const size_t other_bytes = order_.written().size() + stream_.written().size() - range_bytes;
    scan_.direction_bits = 8. * double(other_bytes) / double(shots.rows.size() + 1);
    code_exact_groups(shots);
    round_to_storable(scan_.points, cloud_);
    return std::move(scan_);
  }

 private:
  // Returns an encoder's tightest tolerance, in the cloud's unit.
  double code_precisions() {
    double tightest = 0;
    if (source_) {
      const double step = resolution(source_->points, cloud_);
      const double usual_range = source_->sensor.usual_range * source_->sensor.calibration.mount.scale;
      const double finest = std::max(kFinestShare * usual_range, kFinestSteps * step);
      std::vector<double> tolerances;
      for (const double asked : source_->tolerances) {
        const double left = std::min(asked - kHalfDiagonal * step, usual_range);
        precisions_.push_back({1, left < finest / 2});
        tolerances.push_back(left < finest / 2 ? finest : left);
      }
      tightest = *std::min_element(tolerances.begin(), tolerances.end());
      for (size_t i = 0; i < tolerances.size(); ++i)
        precisions_[i].tolerance = std::min(float(tolerances[i] / tightest), kWidestRatio);
    }
    precisions_.resize(stream_.uint(precisions_.size() - 1, kMostShotGroups - 1, "the number of tolerances") + 1);
    for (Precision& precision : precisions_) {
      precision.is_exact = stream_.flag(precision.is_exact, "whether a scan is exact");
      if (precisions_.size() > 1) precision.tolerance = stream_.fixed(precision.tolerance);
      expect(precision.tolerance >= 1 && precision.tolerance <= kWidestRatio, "a scan's tolerance has no size");
    }
    return tightest;
  }

  // `times` gets the sweep's times, if the sensor moves.
  Sweep sweep_of(const Tracks& tracks, int ring, Array<float>& times) const {
    const int32_t first = tracks.starts[ring];
    const bool moves = !firing_times_.empty();
    times.resize(moves ? tracks.length(ring) : 0);
    const float delay = calibration_.delay_of(ring);
    for (size_t i = 0; i < times.size(); ++i) times[i] = firing_times_[tracks.firings[first + i]] + delay;
    return {calibration_.mount,  calibration_.motion,        calibration_.lasers[ring],
            tracks.length(ring), tracks.rows.data() + first, moves ? times.data() : nullptr};
  }

  // Also gives each entry its group.
  void measure(const Tracks& tracks) {
    // Stand-ins that follow a moving sensor have any direction, and some have their beam's elevation by chance.
    const Sensor& sensor = source_->sensor;
    const double stretch = sensor.calibration.mount.scale / calibration_.mount.scale;
    const auto near = float(firing_times_.empty() ? 0 : kNearShare * sensor.usual_range * stretch);
    measured_.resize(cloud_.count);
    groups_.resize(cloud_.count);
    Array<float> times;
    const auto measure_ring = SGPC_DISPATCH(measure_shots);
    for (int ring = 0; ring < tracks.ring_count(); ++ring) {
      measure_ring(sweep_of(tracks, ring, times), source_->points, measured_, tracks.starts[ring]);
      const int32_t first = tracks.starts[ring];
      const int32_t end = tracks.starts[ring + 1];
      const Angle elevation = calibration_.lasers[ring].elevation;
      const uint8_t* group_of_row = source_->groups.data();
      const int32_t* rows = tracks.rows.data();
      const float* ranges = measured_.ranges.data();
      const Angle* elevations = measured_.elevations.data();
      uint8_t* groups = groups_.data();
      for (int32_t entry = first; entry < end; ++entry) groups[entry] = group_of_row[rows[entry]];
      SGPC_INDEPENDENT for (int32_t entry = first; entry < end; ++entry) {
        const bool is_on_beam = uint32_t(turned(between(elevation, elevations[entry]), kAstray)) < 2u * kAstray;
        const bool is_shot = is_on_beam & (ranges[entry] > 1) & (ranges[entry] < kLongestRange);
        groups[entry] = is_shot | (groups[entry] == kMissedGroup) ? groups[entry] : kStrayGroup;
      }
      for (int32_t entry = first; entry < end && near > 0; ++entry) {
        if (ranges[entry] > near || groups[entry] == kMissedGroup) continue;
        const Angle azimuth = turned(calibration_.lasers[ring].azimuth, calibration_.rotor[tracks.firings[entry]]);
        if (magnitude(between(azimuth, measured_.azimuths[entry])) > 2 * kAstray) groups[entry] = kStrayGroup;
      }
    }
  }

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

  // Gives each row its group, and leaves only the entries that are shots in `groups_` and `measured_`.
  const Tracks& keep_shots(const Tracks& tracks) {
    uint8_t least = UINT8_MAX;
    uint8_t most = 0;
    for (const uint8_t group : groups_) {
      least = std::min(least, group);
      most = std::max(most, group);
    }
    expect(most < kFirstShotGroup + precisions_.size(), "a scan's row has no tolerance");
    scan_.groups.assign(cloud_.count, least);
    for (size_t i = 0; least != most && i < cloud_.count; ++i) scan_.groups[tracks.rows[i]] = groups_[i];
    if (least >= kFirstShotGroup) return tracks;

    Array<int32_t> entries(cloud_.count);
    int32_t count = 0;
    shots_.starts = {0};
    for (int ring = 0; ring < tracks.ring_count(); ++ring) {
      for (int32_t entry = tracks.starts[ring], end = tracks.starts[ring + 1]; entry < end; ++entry) {
        entries[count] = entry;
        count += groups_[entry] >= kFirstShotGroup;
      }
      shots_.starts.push_back(count);
    }
    const auto keep = [&](const auto& from, auto& to) {
      if (to.empty()) to.resize(count);
      auto* kept = to.data();
      const auto* all = from.data();
      const int32_t* wanted = entries.data();
      for (int32_t i = 0, end = count; i < end; ++i) kept[i] = all[wanted[i]];
      to.resize(count);
    };
    keep(tracks.rows, shots_.rows);
    keep(tracks.firings, shots_.firings);
    keep(groups_, groups_);
    if (source_) {
      keep(measured_.ranges, measured_.ranges);
      keep(measured_.azimuths, measured_.azimuths);
      keep(measured_.elevations, measured_.elevations);
    }
    return shots_;
  }

  float tolerance_of(size_t entry) const { return precisions_[groups_[entry] - kFirstShotGroup].tolerance; }

  void round_ranges() {
    steps_.resize(groups_.size());
    const float per_step = 1 / smoothing_.step();
    const bool is_even = precisions_.size() == 1;
    for (size_t i = 0; is_even && i < steps_.size(); ++i) steps_[i] = int32_t(measured_.ranges[i] * per_step + 0.5f);
    for (size_t i = 0; !is_even && i < steps_.size(); ++i)
      steps_[i] = int32_t(measured_.ranges[i] * per_step / tolerance_of(i) + 0.5f);
  }

  // Makes the fields' plane of ranges, where no one plane was coded.
  void spread_ranges(const Tracks& shots) {
    Plane rows(scan_.raster.size(), -1);
    scan_.ranges.assign(rows.size(), 0);
    for (size_t i = 0; i < steps_.size(); ++i) {
      const int32_t cell = scan_.raster.cells[shots.rows[i]];
      rows[cell] = shots.rows[i];
      scan_.ranges[cell] = int32_t(std::min(float(steps_[i]) * tolerance_of(i), float(kLongestRange)));
    }
    std::swap(rows, scan_.raster.rows);
    fill_holes(scan_.ranges, scan_.raster);
    std::swap(rows, scan_.raster.rows);
  }

  void expect_shots(const Tracks& shots, int ring, RingShots& expected) const {
    const size_t first = shots.starts[ring];
    const size_t count = expected.count = shots.length(ring);
    expected.shots.resize(count);
    expected.tolerances.assign(count, 1);
    for (size_t i = 0; precisions_.size() > 1 && i < count; ++i) expected.tolerances[i] = tolerance_of(first + i);
    float* ranges = expected.shots.ranges.data();
    SGPC_DISPATCH(smooth_ranges)(smoothing_, steps_.data() + first, count, ranges);
    const float step = smoothing_.step();
    for (size_t i = 0; i < count; ++i) ranges[i] *= step * expected.tolerances[i];
    const Laser laser = calibration_.lasers[ring];
    for (size_t i = 0; i < count; ++i) {
      expected.shots.azimuths[i] = turned(laser.azimuth, calibration_.rotor[shots.firings[first + i]]);
    }
    std::fill_n(expected.shots.elevations.begin(), count, laser.elevation);
  }

  template <class Coder>
  void code_directions(Coder& coder, const Tracks& shots) {
    CorrectionCoder models;
    RingShots expected;
    Array<float> times;
    const auto find = SGPC_DISPATCH(find_corrections);
    const auto apply = SGPC_DISPATCH(apply_corrections);
    const auto place = SGPC_DISPATCH(place_shots);
    for (int ring = 0; ring < shots.ring_count(); ++ring) {
      expect_shots(shots, ring, expected);
      Corrections corrections = source_ ? find(expected, measured_, shots.starts[ring]) : Corrections();
      models.code(coder, corrections, expected.count);
      apply(corrections, expected);
      place(sweep_of(shots, ring, times), expected.shots, scan_.points);
    }
  }

  void code_exact_groups(const Tracks& shots) {
    const auto is_exact = [](const Precision& precision) { return precision.is_exact; };
    if (std::none_of(precisions_.begin(), precisions_.end(), is_exact)) return;
    Array<int32_t> rows;
    for (size_t i = 0; i < shots.rows.size(); ++i) {
      if (precisions_[groups_[i] - kFirstShotGroup].is_exact) rows.push_back(shots.rows[i]);
    }
    if (rows.empty()) return;
    Cloud coordinates;
    coordinates.count = cloud_.count;
    coordinates.points = cloud_.points;
    const OwnedCloud exact = source_ ? take_rows(coordinates, rows) : allocate_like(coordinates, rows.size());
    const Raster raster = Raster::of_runs(rows.size());
    for (int axis = 0; axis < 3; ++axis) {
      Array<double> estimates(rows.size());
      for (size_t i = 0; i < rows.size(); ++i) estimates[i] = scan_.points.axes[axis][rows[i]];
      FieldContext context;
      context.estimates = estimates.data();
      code_field(stream_, {exact.points[axis]}, raster, context, networks_);
      estimates = load_reals(exact.points[axis], rows.size());
      for (size_t i = 0; i < rows.size(); ++i) scan_.points.axes[axis][rows[i]] = estimates[i];
    }
  }

  Stream& order_;
  Stream& stream_;
  const Cloud& cloud_;
  const ScanSource* source_;
  const Networks& networks_;
  Tracks read_, shots_;
  std::vector<Precision> precisions_;
  Calibration calibration_;
  Array<float> firing_times_;  // Empty if the sensor stands still.
  Smoothing smoothing_;
  // Of each entry, and later of each shot.
  Array<uint8_t> groups_;
  Shots measured_;
  Array<int32_t> steps_;
  Scan scan_;
};

}  // namespace

Scan code_scan(Stream& order, Stream& points, const Cloud& cloud, const ScanSource* source, const Networks& networks) {
  return ScanCoder(order, points, cloud, source, networks).run();
}

}  // namespace sgpc
