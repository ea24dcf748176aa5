// The firings of rows that come in the order of time, or nearly so.
#include <algorithm>

#include "fields/sample.hpp"
#include "sensor/firings.hpp"
#include "sensor/lasers.hpp"

namespace sgpc {
namespace {

constexpr size_t kLinksOfLaser = 24;
constexpr float kSameFiring = 0.65f;   // Steps. Rows that are farther apart were not fired together.
constexpr float kSameShot = 0.25f;     // Steps. Blocks that are closer hold two returns of one firing.
constexpr float kSameAzimuth = 0.05f;  // Steps. Noise does not bring two firings this close.
constexpr double kClearJitter = 1.5;   // How many times more of it a place needs than the first, to start firings.
constexpr int kLongestGap = 64;        // Firings without rows. More would only take time.
constexpr int kLongestJumble = 32;     // Firings by which a row may come late.

// A shot, and the one in the row before it.
struct Link {
  int earlier, later;  // Places in the sequence.
  Angle turn;
};

struct Rows {
  Array<Angle> azimuths;
  Array<float> ranges;  // 0 where the direction is not to be trusted.
};

// Rows in which no laser fires twice, and that point alike.
struct Block {
  int32_t first_row;
  Angle rotor;  // By its farthest shot.
  float range;
};

Rows in_row_order(const Measurements& measured, const Tracks& tracks) {
  Rows rows{Array<Angle>(tracks.rows.size()), Array<float>(tracks.rows.size())};
  for (size_t entry = 0; entry < tracks.rows.size(); ++entry) {
    const float range = measured.shots.ranges[entry];
    rows.azimuths[tracks.rows[entry]] = measured.shots.azimuths[entry];
    const float elevation = radians(measured.shots.elevations[entry]);
    const float level = range * (1 - 0.41f * elevation * elevation);  // About the distance from the axis.
    rows.ranges[tracks.rows[entry]] = level > measured.near / 2 ? level : 0;
  }
  return rows;
}

// Each place's azimuth from the first's, by way of the lasers that fire just before it.
std::vector<Angle> chained_offsets(const std::vector<Link>& links, int count, Angle step) {
  std::vector<Angle> offsets(count);
  std::vector<bool> is_known(count);
  std::vector<std::vector<Link>> touching(count);
  for (const Link& link : links) {
    touching[link.later].push_back(link);
    if (link.earlier > link.later) touching[link.earlier].push_back(link);
  }
  const auto has_more = [](const auto& a, const auto& b) { return a.size() < b.size(); };
  const int first = int(std::max_element(touching.begin(), touching.end(), has_more) - touching.begin());
  is_known[first] = true;
  std::vector<Angle> guesses;
  for (int turn = 1; turn < 2 * count; ++turn) {
    const int place = (first + turn) % count;
    if (is_known[place]) continue;
    guesses.clear();
    for (const Link& link : touching[place]) {
      if (link.later != place || !is_known[link.earlier]) continue;
      guesses.push_back(turned(offsets[link.earlier], int64_t{link.turn} - (link.earlier > place ? step : 0)));
    }
    is_known[place] = !guesses.empty();
    if (is_known[place]) offsets[place] = median(guesses);
  }
  return offsets;
}

// The place at which firings start. The rotor's jitter shows between firings, and not within one.
int first_place(const std::vector<Link>& links, const std::vector<Angle>& offsets, Angle step) {
  const int count = int(offsets.size());
  std::vector<double> jitters(count), weights(count, 4);
  for (const Link& link : links) {
    const Angle expected =
        turned(between(offsets[link.earlier], offsets[link.later]), link.earlier > link.later ? step : 0);
    const double miss = double(magnitude(between(expected, link.turn)));
    const int passed = (link.later - link.earlier + count) % count;
    for (int back = 0; back < passed && miss < step / 2; ++back) {
      jitters[(link.later - back + count) % count] += miss / passed;
      weights[(link.later - back + count) % count] += 1.0 / passed;
    }
  }
  int best = 0;
  double most = kClearJitter * jitters[0] / weights[0] + step / 200;
  for (int place = 1; place < count; ++place) {
    if (jitters[place] / weights[place] > most) best = place;
    most = std::max(most, jitters[place] / weights[place]);
  }
  return best;
}

// Of each laser. Also starts the sequence where firings start.
std::vector<Angle> find_offsets(const Rows& rows, const Lasers& lasers, Angle step, Sensor& sensor) {
  const Tracks& tracks = sensor.tracks;
  const std::vector<int> places = places_of(sensor.sequence);
  const int count = tracks.ring_count();
  std::vector<Link> links;
  for (int ring = 0; ring < count; ++ring) {
    const int32_t end = tracks.starts[ring + 1];
    int32_t entry = tracks.starts[ring];
    for (const int32_t stride = (end - entry) / kLinksOfLaser + 1; entry < end; ++entry) {
      const int32_t row = tracks.rows[entry];
      if (row == 0 || rows.ranges[row] == 0) continue;
      int32_t before = row - 1;
      while (before > 0 && before > row - count / 2 && rows.ranges[before] == 0) --before;
      if (rows.ranges[before] == 0 || lasers[before] == ring) continue;
      links.push_back({places[lasers[before]], places[ring], between(rows.azimuths[before], rows.azimuths[row])});
      entry += stride - 1;
    }
  }
  const std::vector<Angle> by_place = chained_offsets(links, count, step);
  const int first = first_place(links, by_place, step);
  std::vector<Angle> offsets(count);
  for (int ring = 0; ring < count; ++ring) {
    offsets[ring] = turned(by_place[places[ring]], places[ring] < first ? step : 0);
  }
  std::rotate(sensor.sequence.begin(), sensor.sequence.begin() + first, sensor.sequence.end());
  return offsets;
}

std::vector<Block> split_into_blocks(const Measurements& measured, const Rows& rows, const Lasers& lasers,
                                     const std::vector<Angle>& offsets, Sensor& sensor) {
  const std::vector<int> places = places_of(sensor.sequence);
  const float same_firing = kSameFiring * radians(measured.step);
  std::vector<Block> blocks;
  Block block{0, 0, 0};
  int last_place = -1;
  size_t repeats = 0;
  for (size_t row = 0; row < lasers.size(); ++row) {
    const int place = places[lasers[row]];
    const Angle rotor = between(offsets[lasers[row]], rows.azimuths[row]);
    const float range = rows.ranges[row];
    const float apart = (std::abs(radians(between(block.rotor, rotor))) - same_firing) * std::min(range, block.range);
    if (place < last_place || apart > measured.most_error) {
      blocks.push_back(block);
      block = {int32_t(row), 0, 0};
    }
    repeats += place == last_place;
    last_place = place;
    block.rotor = range > block.range ? rotor : block.rotor;
    block.range = std::max(range, block.range);
  }
  blocks.push_back(block);
  sensor.order = 4 * repeats > blocks.size() ? RowOrder::by_firing_paired : RowOrder::by_firing;
  return blocks;
}

// Whether a block points far from the one before, and the next few go on from that one.
bool is_astray(const std::vector<Block>& blocks, size_t known, size_t own, Angle step) {
  constexpr size_t kWitnesses = 3;
  const auto distance = [&](size_t from, size_t to) {
    return magnitude(between(blocks[from].rotor, blocks[to].rotor));
  };
  if (blocks[known].range == 0 || distance(known, own) < uint64_t{kLongestJumble} / 2 * step) return false;
  for (size_t next = own + 1; next < std::min(own + 1 + kWitnesses, blocks.size()); ++next) {
    if (blocks[next].range > 0 && distance(known, next) < distance(own, next)) return true;
  }
  return false;
}

std::vector<int32_t> firings_of(const std::vector<Block>& blocks, const Measurements& measured) {
  std::vector<int32_t> firings(blocks.size());
  const float step = radians(measured.step);
  size_t known = 0;  // The last block with a direction.
  for (size_t i = 1; i < blocks.size(); ++i) {
    // Without a direction, a block follows as the one two before did: a sensor with two returns alternates.
    const bool is_second = i > 2 && firings[i - 2] == firings[i - 3] && firings[i - 1] != firings[i - 2];
    firings[i] = firings[i - 1] + !is_second;
    if (is_astray(blocks, known, i, measured.step)) continue;
    const float range = std::min(blocks[i].range, blocks[known].range);
    if (range > 0) {
      const float steps = radians(between(blocks[known].rotor, blocks[i].rotor)) / step;
      const auto expected = float(firings[i] - firings[known]);
      const float uncertainty = measured.most_error / (range * step);
      int passed = steps > kSameShot && steps < 1 ? 1 : int(nearest(steps));
      passed = passed < -kLongestJumble ? kLongestGap : std::min(passed, int(expected) + kLongestGap);
      const bool is_sure =
          uncertainty < 0.5f || std::abs(steps) < kSameAzimuth || std::abs(steps - expected) > uncertainty;
      if (is_sure) firings[i] = firings[known] + passed;
    }
    if (blocks[i].range > 0) known = i;
  }
  return firings;
}

}  // namespace

void find_firings_by_order(const Measurements& measured, const Lasers& lasers, Sensor& sensor) {
  Tracks& tracks = sensor.tracks;
  Rows rows = in_row_order(measured, tracks);
  const std::vector<Angle> offsets = find_offsets(rows, lasers, measured.step, sensor);
  const std::vector<Block> blocks = split_into_blocks(measured, rows, lasers, offsets, sensor);
  const std::vector<int32_t> firings = firings_of(blocks, measured);
  Array<int32_t> firing_of_row = std::move(rows.azimuths);  // Its memory is of no other use now.
  for (size_t i = 0; i < blocks.size(); ++i) {
    const auto end = i + 1 < blocks.size() ? firing_of_row.begin() + blocks[i + 1].first_row : firing_of_row.end();
    std::fill(firing_of_row.begin() + blocks[i].first_row, end, firings[i]);
  }
  for (size_t entry = 0; entry < tracks.rows.size(); ++entry) tracks.firings[entry] = firing_of_row[tracks.rows[entry]];
}

}  // namespace sgpc
