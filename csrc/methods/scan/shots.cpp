#include "methods/scan/shots.hpp"

#include "sensor/mount.hpp"

namespace sgpc {
namespace {

constexpr float kLongestTime = 64;  // Turns.

// `to` may be `from`.
template <class T>
void keep(const Array<T>& from, const Array<int32_t>& entries, Array<T>& to) {
  if (to.empty()) to.resize(entries.size());
  T* kept = to.data();
  const T* all = from.data();
  for (const int32_t entry : entries) *kept++ = all[entry];
  to.resize(entries.size());
}

}  // namespace

Sweeps::Sweeps(const Calibration& calibration) : calibration(calibration) {
  firing_times_.resize(calibration.motion.is_still() ? 0 : calibration.rotor.size());
  for (size_t i = 0; i < firing_times_.size(); ++i) {
    firing_times_[i] = within(calibration.time_of(int32_t(i), int(firing_times_.size())), kLongestTime);
  }
}

Sweep Sweeps::of(const Tracks& tracks, int ring) {
  const int32_t first = tracks.starts[ring];
  const bool moves = !firing_times_.empty();
  times_.resize(moves ? tracks.length(ring) : 0);
  const float delay = calibration.delay_of(ring);
  for (size_t i = 0; i < times_.size(); ++i) times_[i] = firing_times_[tracks.firings[first + i]] + delay;
  return {calibration.mount,   calibration.motion,         calibration.lasers[ring],
          tracks.length(ring), tracks.rows.data() + first, moves ? times_.data() : nullptr};
}

void ShotList::measure(const ScanSource& source, Sweeps& sweeps) {
  const Calibration& calibration = sweeps.calibration;
  const Tracks& all = source.sensor.tracks;
  // Stand-ins that follow a moving sensor have any direction, and some have their beam's elevation by chance.
  const double usual_range =
      source.sensor.usual_range * source.sensor.calibration.mount.scale / calibration.mount.scale;
  const auto near = float(calibration.motion.is_still() ? 0 : kNearShare * usual_range);
  measured.resize(all.rows.size());
  groups.resize(all.rows.size());
  const uint8_t* group_of_row = source.groups.data();
  const int32_t* rows = all.rows.data();
  const float* ranges = measured.ranges.data();
  const Angle* elevations = measured.elevations.data();
  uint8_t* own = groups.data();
  const auto measure_ring = SGPC_DISPATCH(measure_shots);
  for (int ring = 0; ring < all.ring_count(); ++ring) {
    const int32_t first = all.starts[ring];
    const int32_t end = all.starts[ring + 1];
    const Laser laser = calibration.lasers[ring];
    measure_ring(sweeps.of(all, ring), source.points, measured, first);
    for (int32_t entry = first; entry < end; ++entry) own[entry] = group_of_row[rows[entry]];
    int32_t near_count = 0;
    SGPC_INDEPENDENT for (int32_t entry = first; entry < end; ++entry) {
      const bool is_on_beam = uint32_t(turned(between(laser.elevation, elevations[entry]), kAstray)) < 2u * kAstray;
      const bool is_shot = is_on_beam & (ranges[entry] > 1) & (ranges[entry] < kLongestRange);
      own[entry] = (is_shot | (own[entry] == kMissedGroup)) ? own[entry] : kStrayGroup;
      near_count += ranges[entry] < near;
    }
    for (int32_t entry = first; entry < end && near_count; ++entry) {
      if (ranges[entry] >= near || own[entry] == kMissedGroup) continue;
      const Angle azimuth = turned(laser.azimuth, calibration.rotor[all.firings[entry]]);
      if (magnitude(between(azimuth, measured.azimuths[entry])) > 2 * kAstray) own[entry] = kStrayGroup;
    }
  }
}

Array<uint8_t> ShotList::keep_shots(const Tracks& all, const Precision& precision) {
  uint8_t least = UINT8_MAX;
  uint8_t most = 0;
  for (const uint8_t group : groups) {
    least = std::min(least, group);
    most = std::max(most, group);
  }
  expect(most < kFirstShotGroup + precision.groups.size(), "a scan's row has no tolerance");
  Array<uint8_t> of_rows(groups.size(), least);
  tracks = &all;
  if (least == most && least >= kFirstShotGroup) return of_rows;

  Array<int32_t> entries(groups.size());
  const uint8_t* own = groups.data();
  const int32_t* rows = all.rows.data();
  uint8_t* group_of_row = of_rows.data();
  int32_t* shots = entries.data();
  int32_t count = 0;
  kept_ = {{0}, {}, {}, all.firing_count};
  for (int ring = 0; ring < all.ring_count(); ++ring) {
    for (int32_t entry = all.starts[ring], end = all.starts[ring + 1]; entry < end; ++entry) {
      const uint8_t group = own[entry];
      group_of_row[rows[entry]] = group;
      shots[count] = entry;
      count += group >= kFirstShotGroup;
    }
    kept_.starts.push_back(count);
  }
  if (least >= kFirstShotGroup) return of_rows;
  entries.resize(count);
  keep(all.rows, entries, kept_.rows);
  keep(all.firings, entries, kept_.firings);
  keep(groups, entries, groups);
  tracks = &kept_;
  if (!measured.ranges.empty()) {
    keep(measured.ranges, entries, measured.ranges);
    keep(measured.azimuths, entries, measured.azimuths);
    keep(measured.elevations, entries, measured.elevations);
  }
  return of_rows;
}

}  // namespace sgpc
