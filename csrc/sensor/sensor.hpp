// A spinning sensor as the encoder finds it in a cloud's rows.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "sensor/geometry.hpp"

namespace sgpc {

constexpr int kMostRings = 1024;
constexpr int kMostReturns = 4;
constexpr Angle kAstray = degrees(6);  // A row that is this far from its beam is a driver's stand-in for a missed shot.

// Whether an image of rings by firings is full enough for its rows to be worth the time and memory.
inline bool is_dense_enough(int64_t rings, int64_t firings, size_t rows) {
  constexpr int64_t kMostCellsOfRow = 12;
  constexpr int64_t kSpareCells = 1 << 14;
  constexpr int64_t kMostCells = 1 << 21;
  const int64_t cells = std::max<int64_t>(rings, 4) * firings;
  return cells <= std::min(kMostCellsOfRow * int64_t(rows) + kSpareCells, kMostCells);
}

// The rings' numbers, in the order that `is_before` gives two of them.
template <class IsBefore>
std::vector<int32_t> sorted_rings(int count, IsBefore is_before) {
  std::vector<int32_t> rings(count);
  std::iota(rings.begin(), rings.end(), 0);
  std::stable_sort(rings.begin(), rings.end(), is_before);
  return rings;
}

// A ring's *track* is its rows in the order of time, missed shots included. These are all of them, one after the other,
// and an *entry* is a place in that list.
struct Tracks {
  int ring_count() const { return int(starts.size()) - 1; }
  size_t length(int ring) const { return starts[ring + 1] - starts[ring]; }
  bool is_later_return(int ring, int32_t entry) const {
    return entry > starts[ring] && firings[entry] == firings[entry - 1];
  }

  std::vector<int32_t> starts;  // Each ring's first entry, and then the number of entries.
  Array<int32_t> rows;
  Array<int32_t> firings;  // They rise along a ring. Entries with the firing of the one before are its later returns.
  int firing_count = 0;
};

// The order in which drivers write rows.
enum class RowOrder {
  by_ring,
  by_firing,         // Each firing's first returns, then its second.
  by_firing_paired,  // Each shot's returns one after the other.
};

struct Calibration {
  Mount mount;
  Motion motion;
  std::vector<Laser> lasers;   // Of each ring.
  std::vector<int64_t> rotor;  // The azimuth at each firing, 2^32 to the turn and not wrapped.
  Angle step = 0;              // The usual azimuth between firings.
  // Time runs from -0.5 to 0.5 over the firings. But a scan that was compensated without times goes by each shot's own
  // azimuth, in turns from `midway`.
  bool is_timed_by_azimuth = false;
  int64_t midway = 0;

  // A shot's time is that of its firing plus its ring's delay.
  float time_of(int32_t firing, int firing_count) const {
    return is_timed_by_azimuth ? float(rotor[firing] - midway) * kTurnsPerAngle
                               : float(firing) / float(firing_count) - 0.5f;
  }
  float delay_of(int ring) const { return is_timed_by_azimuth ? float(lasers[ring].azimuth) * kTurnsPerAngle : 0; }

  // The time of an azimuth that was passed at about `time`.
  float time_near(float time, Angle azimuth) const {
    const float off = float(between(Angle(midway), azimuth)) * kTurnsPerAngle - time;
    return time + off - nearest(off);
  }
};

struct Sensor {
  Tracks tracks;  // Rings are numbered from the top down.
  RowOrder order = RowOrder::by_ring;
  std::vector<int32_t> sequence;       // The rings in the order of the rows.
  Calibration calibration;             // Its lengths are about metres.
  std::vector<float> farthest_ranges;  // The range of each firing's farthest shot.
  float usual_range = 0;               // The median of all shots.
};

// How closely a sensor is fitted.
struct Effort {
  bool is_fast = false;
  double tolerance = 0;  // The tightest that its points will be coded at, in the cloud's unit.
};

// Nothing unless the rows are the shots of lasers that sweep cones. `points` and `valid` are the cloud's.
std::optional<Sensor> find_sensor(const Cloud& cloud, const Points& points, const Array<uint8_t>& valid, Effort effort);

}  // namespace sgpc
