#include "methods/paths/settings.hpp"

#include <bitset>

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kSampleRows = 256;
constexpr size_t kReachSampleRows = 2048;
constexpr int kMostReach = 21;
constexpr int kLeastReach = 7;
constexpr int kMostSurveyBeams = 8;
constexpr size_t kRowsPerEscape = 400;  // An escape wastes about 20 bits.

constexpr double kCellsPerSpacing = 1.5;  // The side of a cell of the search, over the distance between points.

uint64_t distance(const Array<int32_t>& axis, size_t a, size_t b) { return magnitude(int64_t{axis[a]} - axis[b]); }

// The axes from the one that changes most from row to row to the one that changes least. With `order` 2, it is their
// change of speed that counts.
std::array<int, 3> rank_axes(const Lattice& lattice, int order) {
  std::array<double, 3> sizes = {};
  for (const uint32_t row : Sample(lattice[0].size() - 2, kSampleRows)) {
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

// Also finds the axis that beams from the origin are farthest from.
int32_t usual_range(const Lattice& lattice, int& pole) {
  const Aims directions = {lattice, 1, 0};
  std::vector<float> ranges;
  std::array<float, 3> shares = {};
  for (const uint32_t row : Sample(directions.size(), kSampleRows)) {
    const RoughAim aim = directions[row];
    ranges.push_back(1 / aim.noise);
    shares = {shares[0] + std::abs(aim.x), shares[1] + std::abs(aim.y), shares[2] + std::abs(aim.z)};
  }
  pole = int(std::min_element(shares.begin(), shares.end()) - shares.begin());
  return int32_t(clamped<float>(median(ranges), 1, kLargestSetting));
}

// The fewest bits that hold nearly all of these lengths, and a sign.
int reach_of(const std::array<size_t, 65>& lengths, size_t count) {
  int length = 64;
  for (size_t escapes = 0; length > 0 && (escapes += lengths[length]) * kRowsPerEscape <= count;) --length;
  return std::clamp(length + 1, kLeastReach, kMostReach);
}

// The distance between points as the beams see them. It counts the boxes that a sample of the aims occupies, at the
// size where each holds a few.
double point_spacing(const Aims& aims) {
  constexpr int kHashBits = 14;
  constexpr size_t kAimsPerBox = 3;
  std::vector<std::array<int64_t, 3>> sample;
  for (const uint32_t row : Sample(aims.size(), std::clamp<size_t>(aims.size() / 32, 64, 1024))) {
    const RoughAim aim = aims[row];
    sample.push_back({int64_t(aim.x), int64_t(aim.y), int64_t(aim.z)});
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
    if (count_boxes(shift + stride - 1) * kAimsPerBox > sample.size()) shift += stride;
  }
  return double(int64_t{1} << shift) * std::sqrt(double(count_boxes(shift)) / double(aims.size()));
}

Aims aims_of(const Lattice& lattice, const PathSettings& settings) {
  return {lattice, settings.is_radial ? float(settings.range) : 0, settings.axes[0]};
}

}  // namespace

PathPlan plan_paths(const Lattice& lattice, const PathContext& context, bool is_fast) {
  const bool has_pulses = context.pulses && !context.pulses->counts.empty();
  PathPlan plan;
  PathSettings& settings = plan.settings;
  settings.is_small = is_fast;
  int pole;
  settings.range = usual_range(lattice, pole);

  const int depth = has_pulses ? 2 : rank_axes(lattice, 2)[0];
  const int most_beams = has_pulses ? kMostSurveyBeams : kMostBeams;
  const LagFit from_afar = fit_lag({lattice, 0, depth}, most_beams);
  const LagFit from_origin = fit_lag({lattice, float(settings.range), 0}, most_beams);
  settings.is_radial = from_origin.bits + (has_pulses ? 2 : -0.5) < from_afar.bits;
  if (settings.is_radial) {
    settings.axes = {(pole + 1) % 3, (pole + 2) % 3, pole};
  } else {
    settings.axes = rank_axes(lattice, 1);
    std::stable_partition(settings.axes.begin(), settings.axes.end(), [&](int axis) { return axis == depth; });
    settings.range = 1;
  }
  const Aims aims = aims_of(lattice, settings);
  if (has_pulses && !settings.is_radial) {
    if (!context.pulses->ticks.empty() && seem_interleaved(aims)) plan.turns = track_two_lasers(aims);
  } else if (settings.is_radial || from_afar.lag > 1 || seem_interleaved(aims)) {
    plan.turns = track_beams(aims, context.rows);
  }
  return plan;
}

void measure_paths(const Lattice& lattice, const Array<int32_t>& lags, PathSettings& settings) {
  const Sample sample(lattice[0].size(), std::min(kReachSampleRows, lattice[0].size() / 8 + 64));
  std::array<size_t, 65> depth_lengths = {}, across_lengths = {};
  size_t total_length = 0;
  const Aims aims = aims_of(lattice, settings);
  for (const uint32_t row : sample) {
    const size_t before = row - std::min<size_t>(lags.empty() ? 1 : std::max(lags[row], 1), row);
    uint64_t depth = distance(lattice[settings.axes[0]], row, before);
    if (settings.is_radial) {
      for (const Array<int32_t>& axis : lattice) depth = std::max(depth, distance(axis, row, before));
    }
    const RoughAim aim = aims[row];
    const RoughAim move = (aim - aims[before]) * (1 / aim.noise);
    ++depth_lengths[bit_length(depth)];
    ++across_lengths[bit_length(uint64_t(std::max({std::abs(move.x), std::abs(move.y), std::abs(move.z)})))];
    total_length += bit_length(depth);
  }
  settings.depth_reach = reach_of(depth_lengths, sample.size());
  settings.across_reach = reach_of(across_lengths, sample.size());
  settings.depth_bits = std::min(int(total_length / sample.size()), kMostReach);
  if (settings.is_small) return;
  settings.cell_size = int32_t(clamped<double>(4 * kCellsPerSpacing * point_spacing(aims), 1, kLargestSetting));
}

void code_settings(Stream& stream, PathSettings& settings) {
  const int flags =
      stream.uint(settings.is_radial + 2 * settings.is_small + 4 * settings.has_fine_times, 7, "the kind of a path");
  settings.is_radial = flags & 1;
  settings.is_small = flags & 2;
  settings.has_fine_times = flags & 4;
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
