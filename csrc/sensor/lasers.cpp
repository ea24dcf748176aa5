#include "sensor/lasers.hpp"

#include <algorithm>
#include <numeric>

#include "cloud/numbers.hpp"
#include "fields/sample.hpp"
#include "sensor/sensor.hpp"

namespace sgpc {
namespace {

constexpr const char* kRingNames[] = {"ring", "channel", "laser_id", "laser_number", "laser", "line", "beam"};
constexpr double kLeastDip = 1;     // Of the mean log2 of squared distances.
constexpr double kOffLevel = 0.02;  // Radians. A row that is farther from a laser's elevation is a stand-in.
constexpr int kSequenceSweeps = 3;  // In each, every laser may move to a better place.

// Numbers them from 0 without gaps. Empty if there is only one.
Lasers renumbered(Lasers lasers) {
  std::vector<int16_t> numbers(kMostRings + 1);
  for (const int16_t laser : lasers) numbers[laser + 1] = 1;
  const int count = std::accumulate(numbers.begin() + 1, numbers.end(), 0);
  if (count < 2) return {};
  if (std::all_of(&numbers[1], &numbers[1] + count, [](int16_t is_used) { return is_used; })) return lasers;
  numbers[0] = kUnknownLaser;
  std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
  for (int16_t& laser : lasers) laser = numbers[laser + 1];
  return lasers;
}

}  // namespace

Lasers lasers_by_attribute(const Cloud& cloud, const Array<uint8_t>& valid) {
  const auto attribute = std::find_if(cloud.attributes.begin(), cloud.attributes.end(), [](const Attribute& each) {
    return each.channels.size() == 1 && std::count(std::begin(kRingNames), std::end(kRingNames), each.name);
  });
  if (attribute == cloud.attributes.end() || !attribute->channels[0].data) return {};
  const Channel channel = attribute->channels[0];
  Lasers lasers(cloud.count);
  with_number_type(channel.type, [&](auto zero) {
    for (size_t row = 0; row < cloud.count; ++row) {
      const auto value = double(load_unaligned<decltype(zero)>(channel.data + ptrdiff_t(row) * channel.stride));
      lasers[row] = value >= 0 && value < kMostRings ? int16_t(value) : kUnknownLaser;
    }
  });
  // Some drivers give all missed shots one ring.
  const size_t first_missed = std::find(valid.begin(), valid.end(), 0) - valid.begin();
  size_t row = first_missed;
  while (row < cloud.count && (valid[row] || lasers[row] == lasers[first_missed])) ++row;
  const bool are_alike = row == cloud.count;
  for (row = first_missed; are_alike && row < cloud.count; ++row) {
    lasers[row] = valid[row] ? lasers[row] : kUnknownLaser;
  }
  return renumbered(std::move(lasers));
}

int firing_length(const Points& points, const Array<uint8_t>& valid, const std::vector<int32_t>& rows) {
  std::vector<double> sums(kLongestFiring);
  std::vector<int> counts(kLongestFiring, 4);  // A lag that was seldom seen should not win by chance.
  for (const int32_t row : rows) {
    const Vector point = point_at(points, row);
    const double least = 1e-13 * point.dot(point) + 1e-300;
    double logs[kLongestFiring];
    double mean = 0;
    int count = 0;
    const int longest = std::min(row, kLongestFiring);
    for (int lag = 1; lag <= longest; ++lag) {
      const Vector stride = point_at(points, row - lag) - point;
      logs[lag - 1] = valid[row - lag] ? rough_log2(stride.dot(stride) + least) : 0;
      mean += logs[lag - 1];
      count += valid[row - lag];
    }
    mean /= std::max(count, 1);
    for (int lag = 1; lag <= longest; ++lag) {
      sums[lag - 1] += valid[row - lag] ? logs[lag - 1] - mean : 0;
      counts[lag - 1] += valid[row - lag];
    }
  }
  // Against the farthest of the shorter lags: along a ring, or in a measured, distance only grows with the lag.
  int best = 1;
  double least = sums[0] / counts[0];
  double farthest = least;
  for (int lag = 2; lag <= kLongestFiring; ++lag) {
    const double distance = sums[lag - 1] / counts[lag - 1];
    farthest = std::max(farthest, distance);
    if (distance < farthest - kLeastDip && distance < least) {
      best = lag;
      least = distance;
    }
  }
  return best;
}

std::vector<int32_t> firing_sequence(const Lasers& lasers, int laser_count) {
  // How often one follows another. The first row and column are for unknown lasers.
  const size_t pitch = laser_count + 1;
  std::vector<int32_t> counts(pitch * pitch);
  for (size_t row = 1; row < lasers.size(); ++row) ++counts[(lasers[row - 1] + 1) * pitch + lasers[row] + 1];
  const auto follows = [&](int later, int earlier) { return counts[(earlier + 1) * pitch + later + 1]; };

  // First the commonest follower of each, which skips a laser that mostly misses.
  std::vector<int32_t> sequence(laser_count);
  std::iota(sequence.begin(), sequence.end(), 0);
  std::swap(sequence[0], sequence[std::max<int>(lasers[0], 0)]);
  for (auto last = sequence.begin(); last + 1 != sequence.end(); ++last) {
    const auto is_rarer = [&](int a, int b) { return follows(a, *last) < follows(b, *last); };
    std::iter_swap(last + 1, std::max_element(last + 1, sequence.end(), is_rarer));
  }
  // Then each moves to where the fewest rows step back in the sequence.
  bool has_moved = true;
  for (int sweep = 0; sweep < kSequenceSweeps && has_moved; ++sweep) {
    has_moved = false;
    for (const int laser : std::vector<int32_t>(sequence)) {
      const int old_place = int(std::find(sequence.begin(), sequence.end(), laser) - sequence.begin());
      sequence.erase(sequence.begin() + old_place);
      std::vector<int64_t> steps_back(laser_count);
      for (int place = 1; place < laser_count; ++place) {
        const int passed = sequence[place - 1];
        steps_back[place] = steps_back[place - 1] + follows(passed, laser) - follows(laser, passed);
      }
      const auto fewest = std::min_element(steps_back.begin(), steps_back.end());
      const bool moves = *fewest < steps_back[old_place];
      sequence.insert(sequence.begin() + (moves ? fewest - steps_back.begin() : old_place), laser);
      has_moved |= moves;
    }
  }
  return sequence;
}

std::vector<int> places_of(const std::vector<int32_t>& sequence) {
  std::vector<int> places(sequence.size());
  for (size_t place = 0; place < sequence.size(); ++place) places[sequence[place]] = int(place);
  return places;
}

void complete_by_sequence(const View& view, const std::vector<int32_t>& sequence, Lasers& lasers) {
  const int count = int(sequence.size());
  auto unknown = std::find(lasers.begin(), lasers.end(), kUnknownLaser);
  if (unknown == lasers.end()) return;
  const std::vector<int> places = places_of(sequence);
  const auto level_of = [&, up = view.mount.axes()[2]](size_t row) {
    return (point_at(view.points, row) - view.mount.origin).unit().dot(up);
  };
  std::vector<double> levels(count);  // Sines of elevations.
  for (const uint32_t row : spread_rows(lasers.size(), 16 * count)) {
    if (lasers[row] != kUnknownLaser && view.is_far(row)) levels[lasers[row]] = level_of(row);
  }
  while (unknown != lasers.end()) {
    const auto known = std::find_if(unknown, lasers.end(), [](int16_t laser) { return laser != kUnknownLaser; });
    const int length = int(known - unknown);
    const int next = known == lasers.end() ? 0 : places[*known];
    int place = unknown == lasers.begin() ? next + count - 1 - length % count : places[unknown[-1]];
    // The places that these rows leave empty.
    int spare = known == lasers.end() ? 0 : (next - place - 1 - length % count + 3 * count) % count;
    for (; unknown != known; ++unknown) {
      const size_t row = unknown - lasers.begin();
      const double level = spare && view.valid[row] ? level_of(row) : 0;
      const auto distance = [&](int skip) { return std::abs(levels[sequence[(place + 1 + skip) % count]] - level); };
      int best = 0;
      for (int skip = 1; skip <= spare && view.valid[row]; ++skip) best = distance(skip) < distance(best) ? skip : best;
      if (best > 0 && distance(best) > kOffLevel) best = 0;
      spare -= best;
      place += 1 + best;
      while (place >= count) place -= count;
      *unknown = int16_t(sequence[place]);
    }
    unknown = std::find(known, lasers.end(), kUnknownLaser);
  }
}

}  // namespace sgpc
