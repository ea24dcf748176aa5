#include "sensor/tracks.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "fields/sample.hpp"
#include "sensor/lasers.hpp"

namespace sgpc {
namespace {

constexpr size_t kSampledRows = 200;
constexpr double kSameBeam = 1e-5;    // Radians.
constexpr float kLongestRing = 2;     // Turns.
constexpr float kSameSurface = 0.3f;  // The share by which two ranges on it may differ.
constexpr Angle kNearSeam = degrees(5);
constexpr Angle kStagger = degrees(20);  // How far before the others a ring may start.

// The first and the last shot of each ring that has any.
std::vector<std::pair<int32_t, int32_t>> ends_of_rings(const View& view, const Tracks& tracks) {
  std::vector<std::pair<int32_t, int32_t>> ends;
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    int32_t first = tracks.starts[ring];
    int32_t last = tracks.starts[ring + 1] - 1;
    while (first < last && !view.is_far(tracks.rows[first])) ++first;
    while (first < last && !view.is_far(tracks.rows[last])) --last;
    if (first < last) ends.emplace_back(tracks.rows[first], tracks.rows[last]);
  }
  return ends;
}

// The azimuth at which rings begin: that of the earliest among those that begin about where the fullest does.
Angle start_of_rings(const View& view, const std::vector<std::pair<int32_t, int32_t>>& ends) {
  const auto is_shorter = [&](const auto& a, const auto& b) {
    const Array<Angle>& azimuths = view.shots().azimuths;
    return uint32_t(between(azimuths[a.first], azimuths[a.second])) - uint32_t(kStagger) <
           uint32_t(between(azimuths[b.first], azimuths[b.second])) - uint32_t(kStagger);
  };
  if (ends.empty()) return 0;
  const Angle fullest = view.shots().azimuths[std::max_element(ends.begin(), ends.end(), is_shorter)->first];
  std::vector<Angle> offsets;
  for (const auto& [first, last] : ends) offsets.push_back(between(fullest, view.shots().azimuths[first]));
  return turned(fullest, quantile(offsets, 25));
}

// The first entry of the ring that is past half a turn. Where the sweep's ends overlap, the azimuth steps back there.
int32_t entry_past_seam(const View& view, const Tracks& tracks, const Array<float>& times, int ring) {
  const int32_t first = tracks.starts[ring];
  const int32_t end = tracks.starts[ring + 1];
  const float reach = float(kNearSeam) * kTurnsPerAngle;
  const auto past =
      int32_t(std::find_if(&times[0] + first, &times[0] + end, [](float time) { return time > 0.5f; }) - &times[0]);
  for (int32_t entry = std::max(past, first + 1); entry < end && times[entry - 1] < 0.5f + reach; ++entry) {
    const float step = times[entry] - times[entry - 1];
    const float stretch = view.shots().ranges[tracks.rows[entry]] / view.shots().ranges[tracks.rows[entry - 1]];
    if (step < 0 && std::abs(stretch - 1) < kSameSurface) return entry;
  }
  return past;
}

// KITTI lists each ring anticlockwise from straight ahead, half a turn from where the sweep began. Where it really
// began, a moving sensor's elevations step.
bool is_cut_ahead(const View& view, const Tracks& tracks, const std::vector<int32_t>& seams,
                  const std::vector<std::pair<int32_t, int32_t>>& ends) {
  const auto step = [&](int32_t before, int32_t after) {
    return magnitude(between(view.shots().elevations[before], view.shots().elevations[after]));
  };
  std::vector<uint64_t> ahead{0}, behind{0};
  for (const auto& [first, last] : ends) ahead.push_back(step(last, first));
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    const bool is_inside = seams[ring] > tracks.starts[ring] && seams[ring] < tracks.starts[ring + 1];
    if (is_inside) behind.push_back(step(tracks.rows[seams[ring] - 1], tracks.rows[seams[ring]]));
  }
  return median(ahead) < 3 * median(behind) + degrees(0.05);
}

}  // namespace

bool comes_by_ring(const Lasers& lasers) {
  int same = 0;
  int count = 0;
  for (const uint32_t row : spread_rows(lasers.size() - 1, kSampledRows)) {
    if (lasers[row] == kUnknownLaser || lasers[row + 1] == kUnknownLaser) continue;
    same += lasers[row] == lasers[row + 1];
    ++count;
  }
  return 5 * same > 4 * count;
}

void list_tracks(const View& view, Lasers& lasers, Sensor& sensor) {
  const int count = *std::max_element(lasers.begin(), lasers.end()) + 1;
  Tracks& tracks = sensor.tracks;
  const bool is_by_ring = comes_by_ring(lasers);
  sensor.order = is_by_ring ? RowOrder::by_ring : RowOrder::by_firing;
  if (is_by_ring) {
    int16_t last = 0;
    for (int16_t& laser : lasers) {
      laser = laser == kUnknownLaser ? last : laser;
      last = laser;
    }
  } else {
    sensor.sequence = firing_sequence(lasers, count);
    complete_by_sequence(view, sensor.sequence, lasers);
  }

  // Rows of one laser are taken together, since counting them one by one would wait on the same counter.
  const auto for_each_run = [&](auto take) {
    for (size_t row = 0, end = 0; row < lasers.size(); row = end) {
      for (end = row + 1; is_by_ring && end < lasers.size() && lasers[end] == lasers[row];) ++end;
      take(lasers[row], int32_t(row), int32_t(end - row));
    }
  };
  tracks.starts.assign(count + 1, 0);
  for_each_run([&](int laser, int32_t, int32_t length) { tracks.starts[laser + 1] += length; });
  std::partial_sum(tracks.starts.begin(), tracks.starts.end(), tracks.starts.begin());
  std::vector<int32_t> next = tracks.starts;
  tracks.rows.resize(lasers.size());
  tracks.firings.resize(lasers.size());
  for_each_run([&](int laser, int32_t row, int32_t length) {
    int32_t* rows = &tracks.rows[std::exchange(next[laser], next[laser] + length)];
    rows[0] = row;
    for (int32_t i = 1; i < length; ++i) rows[i] = row + i;
  });
  if (!is_by_ring) return;
  const auto first_row = [&](int ring) {
    return tracks.rows[std::min<size_t>(tracks.starts[ring], lasers.size() - 1)];
  };
  sensor.sequence = sorted_rings(count, [&](int a, int b) { return first_row(a) < first_row(b); });
}

bool number_columns(const Points& points, Tracks& tracks) {
  const int32_t width = tracks.starts[1];
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    if (tracks.starts[ring + 1] - tracks.starts[ring] != width) return false;
  }
  int later_returns = 0;
  for (const uint32_t entry : spread_rows(tracks.rows.size() - 1, kSampledRows)) {
    const Vector point = point_at(points, tracks.rows[entry]);
    const Vector next = point_at(points, tracks.rows[entry + 1]);
    later_returns += point.dot(point) > 0 && (point.unit() - next.unit()).length() < kSameBeam;
  }
  if (8 * later_returns > int(kSampledRows)) return false;
  tracks.firing_count = width;
  for (auto first = tracks.firings.begin(); first != tracks.firings.end(); first += width) {
    std::iota(first, first + width, 0);
  }
  return true;
}

Array<float> time_by_azimuth(const View& view, Tracks& tracks, Calibration& calibration) {
  const auto ends = ends_of_rings(view, tracks);
  Angle start = start_of_rings(view, ends);
  const bool may_rotate = !view.mount.is_clockwise && magnitude(start) < kNearSeam;
  if (may_rotate) start = 0;

  const Shots& shots = view.shots();
  Array<float> times(view.size());
  std::vector<int32_t> seams;
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    // Whole turns are counted from the last far shot, whose direction can be trusted.
    int64_t last = 0;
    const float near = view.near;
    for (int32_t entry = tracks.starts[ring], end = tracks.starts[ring + 1]; entry < end; ++entry) {
      const int32_t row = tracks.rows[entry];
      const int64_t past = last + advance_between(turned(start, last), shots.azimuths[row]);
      times[entry] = within(float(shots.ranges[row] > 0 ? past : last) * kTurnsPerAngle, kLongestRing);
      if (shots.ranges[row] > near) last = past;
    }
    if (may_rotate) seams.push_back(entry_past_seam(view, tracks, times, ring));
  }

  calibration.is_timed_by_azimuth = true;
  if (!may_rotate || !is_cut_ahead(view, tracks, seams, ends)) {
    calibration.midway = turned(start, kHalfTurn);
    for (float& time : times) time -= 0.5f;
    return times;
  }
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    const int32_t first = tracks.starts[ring];
    const int32_t end = tracks.starts[ring + 1];
    for (int32_t entry = seams[ring]; entry < end; ++entry) times[entry] -= 1;
    std::rotate(times.begin() + first, times.begin() + seams[ring], times.begin() + end);
    std::rotate(tracks.rows.begin() + first, tracks.rows.begin() + seams[ring], tracks.rows.begin() + end);
  }
  return times;
}

void number_from_top(Sensor& sensor) {
  const std::vector<Laser> lasers = sensor.calibration.lasers;
  const auto is_higher = [&](int a, int b) { return lasers[a].elevation > lasers[b].elevation; };
  const std::vector<int32_t> from_top = sorted_rings(int(lasers.size()), is_higher);
  if (std::is_sorted(from_top.begin(), from_top.end())) return;

  const Tracks& old = sensor.tracks;
  Tracks tracks{{0}, {}, {}, old.firing_count};
  tracks.rows.reserve(old.rows.size());
  tracks.firings.reserve(old.rows.size());
  std::vector<int32_t> numbers(lasers.size());
  for (const int32_t ring : from_top) {
    numbers[ring] = tracks.ring_count();
    sensor.calibration.lasers[numbers[ring]] = lasers[ring];
    const auto append = [&](Array<int32_t>& to, const Array<int32_t>& from) {
      to.insert(to.end(), from.begin() + old.starts[ring], from.begin() + old.starts[ring + 1]);
    };
    append(tracks.rows, old.rows);
    append(tracks.firings, old.firings);
    tracks.starts.push_back(int32_t(tracks.rows.size()));
  }
  for (int32_t& ring : sensor.sequence) ring = numbers[ring];
  sensor.tracks = std::move(tracks);
}

}  // namespace sgpc
