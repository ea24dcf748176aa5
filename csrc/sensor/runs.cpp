// The lasers of rows that come ring by ring.
#include <algorithm>
#include <utility>

#include "fields/sample.hpp"
#include "sensor/lasers.hpp"
#include "sensor/sensor.hpp"

namespace sgpc {
namespace {

constexpr float kLeastStep = 7e-4f;      // Radians of elevation between two rings.
constexpr float kUsualHeight = 0.25f;    // Metres by which a laser may sit above the origin.
constexpr float kUsualTravel = 1.5f;     // Metres that a sensor may move in a turn.
constexpr Angle kStagger = degrees(14);  // How far from the others a ring may start.
constexpr size_t kShortestRun = 3;
constexpr int kSectorBits = 8;  // Where rings start is looked for among 2^8 sectors.
constexpr int64_t kEighthTurn = 1 << 29;

// A step of elevation before a row, and how many times larger it is than one laser could explain.
struct Step {
  int32_t before, row;
  float size;
};

std::vector<Step> steps_of_elevation(const View& view) {
  const float* ranges = view.shots().ranges.data();
  const Angle* azimuths = view.shots().azimuths.data();
  const Angle* elevations = view.shots().elevations.data();
  std::vector<Step> steps;
  int32_t last = -1;
  for (int32_t row = 0, end = int32_t(view.size()); row < end; ++row) {
    if (ranges[row] == 0) continue;
    const int32_t before = std::exchange(last, row);
    if (before < 0) continue;
    // All times the two ranges, which spares a division.
    const float both = ranges[row] * ranges[before];
    const float rise = std::abs(radians(between(elevations[before], elevations[row]))) * both;
    const float explained = kLeastStep * both + kUsualHeight * std::abs(ranges[row] - ranges[before]);
    if (rise <= explained) continue;
    const float turns = std::abs(float(between(azimuths[before], azimuths[row]))) * kTurnsPerAngle;
    const float size = rise / (explained + kUsualTravel * turns * ranges[before]);
    if (size > 1) steps.push_back({before, row, size});
  }
  return steps;
}

// The azimuth that most steps pass. KITTI's is straight ahead, and is preferred.
Angle start_of_rings(const View& view, const std::vector<Step>& steps) {
  constexpr int kSectors = 1 << kSectorBits;
  int passes[kSectors] = {};
  for (const Step& step : steps) {
    const int first = (uint32_t(view.shots().azimuths[step.before]) >> (32 - kSectorBits)) + kSectors;
    const int64_t advance = advance_between(view.shots().azimuths[step.before], view.shots().azimuths[step.row]);
    const int sectors = std::min(int(std::max<int64_t>(advance, 0) >> (32 - kSectorBits)) + 3, kSectors);
    for (int i = 0; i < sectors; ++i) ++passes[(first + i) % kSectors];
  }
  const int* most = std::max_element(passes, passes + kSectors);
  return 5 * passes[0] >= 4 * *most ? 0 : Angle(uint32_t(most - passes) << (32 - kSectorBits));
}

// The rows at which the azimuth passes `start`, each moved to the largest step near it.
std::vector<int32_t> first_rows(const View& view, const std::vector<Step>& steps, Angle start) {
  const Angle* azimuths = view.shots().azimuths.data();
  const float* ranges = view.shots().ranges.data();
  const auto is_at_start = [&](int32_t row) { return magnitude(between(start, azimuths[row])) < kStagger; };
  std::vector<int32_t> firsts{0};
  int64_t last = 0;
  auto step = steps.begin();
  for (int32_t row = 0, end = int32_t(view.size()); row < end; ++row) {
    if (ranges[row] == 0) continue;
    const int64_t past = uint32_t(between(start, azimuths[row]));
    const int64_t advance = past - std::exchange(last, past);
    if (magnitude(advance) < kEighthTurn) continue;
    // A step back over the start is no new turn.
    if (advance > (int64_t{1} << 32) - kStagger && row - firsts.back() < int32_t(kShortestRun)) last -= advance;
    if (advance > 0) continue;
    int32_t from = row;
    int32_t to = row;
    while (from > firsts.back() && (!view.valid[from - 1] || is_at_start(from - 1))) --from;
    while (to < int32_t(view.size()) && (!view.valid[to] || is_at_start(to))) ++to;
    Step best{0, row, 0};
    for (; step != steps.end() && step->row <= to; ++step) {
      const float size = step->row == row ? 4 * step->size : step->size;
      if (step->row >= from && size > best.size) best = {step->before, step->row, size};
    }
    const bool is_same_start = best.size == 0 && from <= firsts.back() + 1;
    if (best.row >= firsts.back() + int32_t(kShortestRun) && !is_same_start) firsts.push_back(best.row);
  }
  return firsts;
}

// Sparse rings may follow each other without passing the start. Then their step is large, and it lasts.
void add_lasting_steps(const View& view, const std::vector<Step>& steps, Angle start, std::vector<int32_t>& firsts) {
  constexpr float kSureSize = 3;
  const size_t known = firsts.size();
  const auto is_apart = [](int32_t a, int32_t b) { return b - a >= int32_t(kShortestRun); };
  for (size_t i = 0; i < steps.size(); ++i) {
    const int32_t row = steps[i].row;
    const auto next = std::upper_bound(firsts.begin(), firsts.begin() + known, row);
    const bool is_alone = (i == 0 || is_apart(steps[i - 1].row, row)) &&
                          (i + 1 == steps.size() || is_apart(row, steps[i + 1].row)) && is_apart(next[-1], row) &&
                          (next == firsts.begin() + known || is_apart(row, *next));
    // Halfway round a KITTI scan is where the sweep ends, and the sensor's whole travel shows.
    const Angle from = view.shots().azimuths[steps[i].before];
    const Angle to = view.shots().azimuths[row];
    const bool is_at_seam =
        start == 0 && advance_between(from, turned(kHalfTurn, kStagger)) < advance_between(from, to) + 2 * kStagger &&
        advance_between(from, turned(kHalfTurn, kStagger)) > 0;
    if (steps[i].size > kSureSize && is_alone && !is_at_seam) firsts.push_back(row);
  }
  std::sort(firsts.begin(), firsts.end());
}

// The width of an organised cloud that has lost its shape, or 0: nearly every step lies at the end of one of its rows.
size_t width_by_steps(const View& view, const std::vector<Step>& steps) {
  for (size_t height = 2; height <= kLongestFiring; ++height) {
    const size_t width = view.size() / height;
    if (view.size() % height) continue;
    const auto is_at_end = [&](const Step& step) { return step.before / width != step.row / width; };
    const size_t at_ends = std::count_if(steps.begin(), steps.end(), is_at_end);
    if (10 * at_ends >= 9 * steps.size() && 4 * at_ends >= height) return width;
  }
  return 0;
}

}  // namespace

Lasers lasers_by_runs(const View& view, size_t width) {
  std::vector<int32_t> firsts;
  if (width == 0 || view.size() / width < 2 || view.size() / width > kMostRings) {
    const std::vector<Step> steps = steps_of_elevation(view);
    if (steps.size() > view.size() / 8) return {};
    width = width_by_steps(view, steps);
    if (width == 0) {
      const Angle start = start_of_rings(view, steps);
      firsts = first_rows(view, steps, start);
      add_lasting_steps(view, steps, start, firsts);
    }
  }
  for (size_t row = 0; width && row < view.size(); row += width) firsts.push_back(int32_t(row));
  if (firsts.size() > kMostRings) return {};
  firsts.push_back(int32_t(view.size()));
  Lasers lasers(view.size());
  for (size_t run = 0; run + 1 < firsts.size(); ++run) {
    std::fill(lasers.begin() + firsts[run], lasers.begin() + firsts[run + 1], int16_t(run));
  }
  return lasers;
}

}  // namespace sgpc
