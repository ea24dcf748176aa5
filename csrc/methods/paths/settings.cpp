#include "methods/paths/settings.hpp"

#include <bitset>

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kSampleRows = 256;
constexpr size_t kReachSampleRows = 2048;
constexpr int kMostReach = 21;
constexpr int kLeastReach = 7;
constexpr size_t kRowsPerEscape = 400;    // An escape wastes about 20 bits.
constexpr double kCellsPerSpacing = 1.5;  // The side of a cell of the search, over the distance between points.
constexpr int kMostSurveyBeams = 8;
constexpr int kMostMoves = 2;  // Of the origin.

// In bits a row: what turns must save. From afar, depth moves points across, so jumps among leaves look like turns.
constexpr double kLeastSaving = 0.05;
constexpr double kLeastSavingFromAfar = 2;

enum Flag { kIsRadial = 1, kIsSmall = 2, kHasFineTimes = 4, kHasOrigin = 8, kAllFlags = 15 };

// In bits a row: what makes beams radial.
constexpr double kBitsToLeaveSurvey = 2;  // A fit that is so much better, in a cloud with pulses.
constexpr double kRadialBonus = 0.5;      // Or no worse than this in another: only a radial filter follows a bend.
constexpr double kClearSaving = 1.5;      // Or turns that save so much.

uint64_t distance(const Array<int32_t>& axis, size_t a, size_t b) { return magnitude(int64_t{axis[a]} - axis[b]); }

// The axes from the one that changes most from row to row to the one that changes least. With `order` 2, it is their
// change of speed that counts.
std::array<int, 3> rank_axes(const LatticePoints& lattice, int order) {
  std::array<double, 3> sizes = {};
  for (const uint32_t row : spread_rows(lattice[0].size() - 2, kSampleRows)) {
    for (int axis = 0; axis < 3; ++axis) {
      const int32_t* values = &lattice[axis][row];
      const int64_t change = int64_t{values[2]} - values[1] - (order == 2 ? int64_t{values[1]} - values[0] : 0);
      sizes[axis] += rough_log2(double(magnitude(change) + 1));
    }
  }
  std::array<int, 3> axes = {2, 0, 1};
  std::stable_sort(axes.begin(), axes.end(), [&](int a, int b) { return sizes[a] > sizes[b]; });
  return axes;
}

// The points as beams from the origin.
struct RadialFit {
  int32_t range;  // The usual one.
  int pole;       // The axis that the beams are farthest from.
  LagFit beams;
};

RadialFit fit_radial(const LatticePoints& lattice, int most_beams) {
  const BeamDirections directions = {lattice, 1, 0};
  std::vector<float> ranges;
  std::array<float, 3> shares = {};
  for (const uint32_t row : spread_rows(directions.size(), kSampleRows)) {
    const BeamDirection direction = directions[row];
    ranges.push_back(1 / direction.noise);
    shares = {shares[0] + std::abs(direction.x), shares[1] + std::abs(direction.y), shares[2] + std::abs(direction.z)};
  }
  const auto pole = int(std::min_element(shares.begin(), shares.end()) - shares.begin());
  const auto range = int32_t(clamped<float>(median(ranges), 1, kLargestSetting));
  return {range, pole, fit_lag({lattice, float(range), 0}, most_beams)};
}

// The fewest bits that hold nearly all of these lengths, and a sign.
int reach_of(const std::array<size_t, 65>& lengths, size_t count) {
  int length = 64;
  for (size_t escapes = 0; length > 0; --length) {
    escapes += lengths[length];
    if (escapes * kRowsPerEscape > count) break;
  }
  return std::clamp(length + 1, kLeastReach, kMostReach);
}

// The distance between points as the beams see them. It counts the boxes that a sample of the directions occupies, at
// the size where each holds a few.
double point_spacing(const BeamDirections& directions) {
  constexpr int kHashBits = 14;
  constexpr size_t kDirectionsPerBox = 3;
  std::vector<std::array<int64_t, 3>> sample;
  for (const uint32_t row : spread_rows(directions.size(), std::clamp<size_t>(directions.size() / 32, 64, 1024))) {
    const BeamDirection direction = directions[row];
    sample.push_back({int64_t(direction.x), int64_t(direction.y), int64_t(direction.z)});
  }
  const auto count_boxes = [&](int shift) {
    std::bitset<1 << kHashBits> boxes;
    for (const auto& [x, y, z] : sample) {
      const uint64_t key = uint64_t(x >> shift) + (uint64_t(y >> shift) << 21) + (uint64_t(z >> shift) << 42);
      boxes[(key ^ key >> 29) * 0x9E3779B97F4A7C15u >> (64 - kHashBits)] = true;
    }
    return boxes.count();
  };
  int shift = 0;
  for (int stride = 16; stride > 0; stride /= 2) {
    if (count_boxes(shift + stride - 1) * kDirectionsPerBox > sample.size()) shift += stride;
  }
  return double(int64_t{1} << shift) * std::sqrt(double(count_boxes(shift)) / double(directions.size()));
}

BeamDirections directions_of(const LatticePoints& lattice, const PathSettings& settings) {
  return {lattice, settings.is_radial ? float(settings.range) : 0, settings.axes[0]};
}

// For beams from 0 or from afar.
PathPlan choose_beams(const LatticePoints& lattice, const PathContext& context) {
  const bool has_pulses = context.has_pulses();
  const int depth = has_pulses ? 2 : rank_axes(lattice, 2)[0];
  const int most_beams = has_pulses ? kMostSurveyBeams : kMostBeams;
  const LagFit from_afar = fit_lag({lattice, 0, depth}, most_beams);
  const RadialFit from_origin = fit_radial(lattice, most_beams);
  PathPlan plan;
  PathSettings& settings = plan.settings;
  const double radial_penalty = has_pulses ? kBitsToLeaveSurvey : -kRadialBonus;
  settings.is_radial = from_origin.beams.bits + radial_penalty < from_afar.bits;
  // Where a driver leaves out missed shots no lag fits, and only tracking shows the beams.
  const BeamDirections radial = {lattice, float(from_origin.range), 0};
  if (settings.is_radial || (!has_pulses && seem_interleaved(radial))) {
    BeamTracks tracks = track_beams(radial, context.rows, settings.is_radial ? kLeastSaving : kClearSaving);
    settings.is_radial |= !tracks.turns.empty();
    if (settings.is_radial) plan.tracks = std::move(tracks);
  }
  if (settings.is_radial) {
    settings.axes = {(from_origin.pole + 1) % 3, (from_origin.pole + 2) % 3, from_origin.pole};
    settings.range = from_origin.range;
    return plan;
  }
  settings.axes = rank_axes(lattice, 1);
  std::stable_partition(settings.axes.begin(), settings.axes.end(), [&](int axis) { return axis == depth; });
  const BeamDirections directions = directions_of(lattice, settings);
  if (has_pulses) {
    if (!context.pulses->ticks.empty() && seem_interleaved(directions)) {
      plan.tracks.turns = track_two_lasers(directions);
    }
  } else if (from_afar.lag > 1 || seem_interleaved(directions)) {
    plan.tracks = track_beams(directions, context.rows, kLeastSavingFromAfar);
  }
  return plan;
}

}  // namespace

PathPlan plan_paths(LatticePoints& lattice, const PathContext& context, bool is_fast) {
  PathPlan plan = choose_beams(lattice, context);
  const bool is_survey = context.has_pulses() && !plan.settings.is_radial;
  // Beams are tracked better from a better origin, and then tell it better.
  for (int move = 0; move < kMostMoves && !is_survey; ++move) {
    const Origin found = find_origin(lattice, plan.tracks.lags);
    if (found == Origin{}) break;
    move_lattice(lattice, found, {});
    PathPlan moved = choose_beams(lattice, context);
    if (!moved.settings.is_radial || (plan.settings.is_radial && moved.tracks.bits >= plan.tracks.bits)) {
      move_lattice(lattice, {}, found);
      break;
    }
    for (int axis = 0; axis < 3; ++axis) moved.origin[axis] = plan.origin[axis] + found[axis];
    plan = std::move(moved);
  }
  plan.settings.is_small = is_fast;
  return plan;
}

void measure_paths(const LatticePoints& lattice, const Array<int32_t>& lags, PathSettings& settings) {
  const Array<int32_t> sample = spread_rows(lattice[0].size(), std::min(kReachSampleRows, lattice[0].size() / 8 + 64));
  std::array<size_t, 65> depth_lengths = {};  // How many changes have each bit length.
  std::array<size_t, 65> across_lengths = {};
  size_t total_length = 0;
  const BeamDirections directions = directions_of(lattice, settings);
  for (const uint32_t row : sample) {
    const size_t before = row - std::min<size_t>(lags.empty() ? 1 : std::max(lags[row], 1), row);
    uint64_t depth = distance(lattice[settings.axes[0]], row, before);
    if (settings.is_radial) {
      for (const Array<int32_t>& axis : lattice) depth = std::max(depth, distance(axis, row, before));
    }
    const BeamDirection direction = directions[row];
    const BeamDirection move = (direction - directions[before]) * (1 / direction.noise);
    ++depth_lengths[bit_length(depth)];
    ++across_lengths[bit_length(uint64_t(std::max({std::abs(move.x), std::abs(move.y), std::abs(move.z)})))];
    total_length += bit_length(depth);
  }
  settings.depth_reach = reach_of(depth_lengths, sample.size());
  settings.across_reach = reach_of(across_lengths, sample.size());
  settings.depth_bits = std::min(int(total_length / sample.size()), kMostReach);
  if (settings.is_small) return;
  settings.cell_size = int32_t(clamped<double>(4 * kCellsPerSpacing * point_spacing(directions), 1, kLargestSetting));
}

void code_plan(Stream& stream, PathPlan& plan) {
  PathSettings& settings = plan.settings;
  int flags = kIsRadial * settings.is_radial + kIsSmall * settings.is_small + kHasFineTimes * settings.has_fine_times;
  if (plan.origin != Origin{}) flags += kHasOrigin;
  flags = stream.uint(flags, kAllFlags, "the kind of a path");
  for (int axis = 0; axis < 3 && flags & kHasOrigin; ++axis) {
    const int64_t place = stream.sint(plan.origin[axis]);
    expect(INT32_MIN <= place && place <= INT32_MAX, "its beams come from outside its lattice");
    plan.origin[axis] = int32_t(place);
  }
  settings.is_radial = flags & kIsRadial;
  settings.is_small = flags & kIsSmall;
  settings.has_fine_times = flags & kHasFineTimes;
  settings.axes = code_axis_order(stream, settings.axes);
  for (int* reach : {&settings.depth_reach, &settings.across_reach}) {
    *reach = kLeastReach + stream.uint(*reach - kLeastReach, kMostReach - kLeastReach, "a path's reach");
  }
  settings.depth_bits = stream.uint(settings.depth_bits, kMostReach, "a path's first scale");
  for (int32_t* size : {&settings.range, &settings.ticks, &settings.cell_size}) {
    *size = 1 + stream.uint(*size - 1, kLargestSetting - 1, "a path's scale");
  }
}

}  // namespace sgpc
