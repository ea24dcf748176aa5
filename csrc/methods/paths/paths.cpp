#include "methods/paths/paths.hpp"

#include "entropy/amounts.hpp"
#include "fields/column.hpp"
#include "fields/sample.hpp"
#include "methods/paths/settings.hpp"

namespace sgpc {
namespace {

constexpr size_t kFewestRows = 24;  // Of a walk. Fewer are three columns.
constexpr size_t kSampleRows = 512;
// A beam that was silent for longer than both is likely to be on a new scan line.
constexpr int64_t kLongestGap = 50;  // Ticks.
constexpr int64_t kLongestUsualGaps = 12;

// The pulses of the points, which may be some of the chunk's rows.
class PointPulses {
 public:
  explicit PointPulses(const PathContext& context) : rows_(context.rows) {
    if (context.pulses && !context.pulses->counts.empty()) counts_ = context.pulses->counts.data();
    if (context.pulses && !context.pulses->kinds.empty()) kinds_ = context.pulses->kinds.data();
  }

  bool has_times() const { return counts_ != nullptr; }
  int32_t kind(size_t point) const { return kinds_ ? kinds_[row(point)] : kSingleReturn; }
  int32_t ticks(size_t point, size_t before) const {
    return int32_t(uint32_t(counts_[row(point)]) - uint32_t(counts_[row(before)]));
  }

 private:
  static constexpr int32_t kSingleReturn = cue::kIsLast + cue::kAfterLast + 4;

  size_t row(size_t point) const { return rows_ ? (*rows_)[point] : point; }

  const Array<int32_t>* rows_;
  const int32_t* counts_ = nullptr;
  const uint8_t* kinds_ = nullptr;
};

int32_t usual_ticks(const PointPulses& pulses, const Predecessors& before, size_t count) {
  std::vector<int32_t> sample = {1};
  for (const uint32_t point : Sample(pulses.has_times() ? count : 0, kSampleRows)) {
    const uint32_t lag = before.lags.empty() ? 1 : before.lags[point];
    const int32_t ticks = lag <= point ? pulses.ticks(point, point - lag) : 0;
    if (ticks > 0) sample.push_back(std::min(ticks, cue::kMostTicks));
  }
  return median(sample);
}

// Returns the longest lag.
int make_cues(const Raster& raster, const PointPulses& pulses, const Predecessors& before, int32_t usual_ticks,
              Array<int32_t>& cues) {
  const auto longest_gap =
      int32_t(std::min<int64_t>(std::max(kLongestGap, kLongestUsualGaps * usual_ticks), cue::kMostTicks));
  const auto cue_of = [&](size_t point, int32_t lag, int32_t ticks) {
    const bool is_jump = ticks < -longest_gap || ticks > longest_gap;
    return pulses.kind(point) | lag << cue::kLagShift | (is_jump ? cue::kIsJump : ticks * (1 << cue::kTicksShift));
  };
  int longest_lag = 1;
  for (size_t first = 0; first < cues.size(); first += raster.steps) {
    const size_t end = std::min(first + raster.steps, cues.size());
    cues[first] = pulses.kind(first);
    if (before.lags.empty()) {
      for (size_t point = first + 1; point < end; ++point) {
        cues[point] = cue_of(point, 1, pulses.has_times() ? pulses.ticks(point, point - 1) : 1);
      }
      continue;
    }
    for (size_t point = first + 1; point < end; ++point) {
      const int32_t lag = before.lags[point];
      // A beam that has no point in this lane yet, or none lately, takes over from the row before.
      if (lag == 0 || lag > cue::kMostLag || size_t(lag) > point - first) {
        cues[point] = cue_of(point, 1, INT32_MAX);
      } else {
        cues[point] = cue_of(point, lag, pulses.has_times() ? pulses.ticks(point, point - lag) : before.rounds[point]);
        longest_lag = std::max(longest_lag, lag);
      }
    }
  }
  return longest_lag;
}

void code_first_points(Stream& stream, const Raster& raster, Plane& axis) {
  const auto first = axis.begin() + raster.cell(0, 0);
  Array<int32_t> values(first, first + raster.lanes);
  code_column_of(stream, values, raster.lanes);
  std::copy(values.begin(), values.end(), first);
}

// What the walk leaves in holes depends on the width of its vectors.
void clear_holes(Paths& paths) {
  Raster& raster = paths.raster;
  const auto full_steps = int(raster.row_count() - size_t(raster.lanes - 1) * raster.steps);
  for (int step = 0; step < raster.steps; ++step) {
    const int32_t end = raster.cell(step, raster.pitch);
    for (int32_t cell = raster.cell(step, raster.lanes - (step >= full_steps)); cell < end; ++cell) {
      paths.kinds[cell] = 0;
      if (!raster.up.empty()) raster.up[cell] = raster.side[cell] = cell - raster.pitch;
    }
  }
  fill_holes(paths.depths, raster);
}

void code_walk(Stream& stream, Lattice& lattice, size_t count, const PathContext& context, const Networks& networks,
               Paths& paths) {
  const PointPulses pulses(context);
  PathPlan plan = stream.is_writing() ? plan_paths(lattice, pulses.has_times(), context, networks.is_fast) : PathPlan();
  PathSettings& settings = plan.settings;
  const Predecessors before = code_turns(stream, plan.turns, count, context.rows);
  if (stream.is_writing()) {
    settings.ticks = usual_ticks(pulses, before, count);
    measure_paths(lattice, before.lags, settings);
  }
  code_settings(stream, settings);

  Raster& raster = paths.raster;
  Array<int32_t> cues(count);
  const int longest_lag = make_cues(raster, pulses, before, settings.ticks, cues);
  paths.kinds = raster.scatter(cues);
  std::array<Plane, 3> axes;
  for (int i = 0; i < 3; ++i) {
    axes[i] = stream.is_writing() ? raster.scatter(lattice[settings.axes[i]]) : Plane(raster.size());
    code_first_points(stream, raster, axes[i]);
  }
  if (settings.is_radial) paths.depths.resize(raster.size());
  if (context.has_fields && (!settings.is_small || longest_lag > 1)) {
    raster.up.resize(raster.size());
    raster.side.resize(raster.size());
  }
  SGPC_DISPATCH(walk_paths)(stream, {settings, networks, raster, axes, paths.kinds, paths.depths, longest_lag});
  for (int i = 0; i < 3 && !stream.is_writing(); ++i) lattice[settings.axes[i]] = raster.gather<int32_t>(axes[i]);
  if (!settings.is_radial) paths.depths = std::move(axes[0]);
  if (context.has_fields) clear_holes(paths);
}

}  // namespace

Paths code_paths(Stream& stream, const Cloud& cloud, const Bound& bound, const PathContext& context,
                 const Networks& networks) {
  Paths paths;
  if (cloud.count == 0) return paths;
  paths.raster = Raster::of_runs(cloud.count);
  paths.decoded = code_lattice(stream, points_only(cloud), bound, networks, [&](Lattice& lattice) {
    if (cloud.count >= kFewestRows) return code_walk(stream, lattice, cloud.count, context, networks, paths);
    for (Array<int32_t>& axis : lattice) code_column_of(stream, axis, cloud.count);
    paths.depths = paths.kinds = Plane(paths.raster.size());
  });
  return paths;
}

Paths code_rows(Stream& stream, const Cloud& cloud, const Array<int32_t>& rows, const Bound& bound,
                const PathContext& context, const Networks& networks, Points& points) {
  if (rows.empty()) return {};
  const Cloud all = points_only(cloud);
  const OwnedCloud part = stream.is_writing() ? take_rows(all, rows) : allocate_like(all, rows.size());
  Paths paths = code_paths(stream, part, bound, context, networks);
  if (!stream.is_writing()) scatter_rows(part, rows, all);
  put_points(load_points(paths.decoded.count ? paths.decoded : part), rows, points);
  return paths;
}

void put_points(const Points& from, const Array<int32_t>& rows, Points& to) {
  for (int axis = 0; axis < 3; ++axis) {
    for (size_t i = 0; i < rows.size(); ++i) to.axes[axis][rows[i]] = from.axes[axis][i];
  }
}

std::array<int, 3> code_axis_order(Stream& stream, const std::array<int, 3>& axes) {
  const int order = stream.uint(2 * axes[0] + (axes[2] == (axes[0] + 1) % 3), 5, "an order of axes");
  const int first = order / 2;
  return {first, (first + 1 + order % 2) % 3, (first + 2 - order % 2) % 3};
}

Cloud points_only(const Cloud& cloud) {
  Cloud points;
  points.count = cloud.count;
  points.points = cloud.points;
  points.grid = cloud.grid;
  points.unit = cloud.unit;
  return points;
}

}  // namespace sgpc
