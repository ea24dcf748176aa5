#include "methods/paths/paths.hpp"

#include <utility>

#include "entropy/amounts.hpp"
#include "fields/column.hpp"
#include "fields/sample.hpp"
#include "methods/paths/settings.hpp"
#include "methods/paths/timing.hpp"

namespace sgpc {
namespace {

constexpr size_t kFewestRows = 24;  // Of a walk. Fewer are three columns.
constexpr size_t kSampleRows = 512;
// In bits a point.
constexpr double kMostAxesGain = 1;    // Over plain differences. If a walk gains more, no other mode is tried.
constexpr double kWorthOfLinks = 0.5;  // What the fields save by the neighbours that a walk finds.

enum class Mode { walk, axes, columns };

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
      paths.context_ids[cell] = 0;
      if (!raster.up.empty()) raster.up[cell] = raster.side[cell] = cell - raster.pitch;
    }
  }
  fill_holes(paths.depths, raster);
}

void code_walk(Stream& stream, LatticePoints& lattice, size_t count, const PathContext& context,
               const Networks& networks, Paths& paths) {
  PathPlan plan = stream.is_writing() ? plan_paths(lattice, context, networks.is_fast) : PathPlan();
  PathSettings& settings = plan.settings;
  const Predecessors before = code_turns(stream, plan.tracks.turns, count, context.rows);
  if (stream.is_writing()) {
    settings.has_fine_times = are_fine_times_better(context, before, lattice[settings.axes[1]]);
    settings.ticks = usual_ticks(PointPulses(context, settings.has_fine_times), before, count);
    measure_paths(lattice, before.lags, settings);
  }
  code_plan(stream, plan);

  Raster& raster = paths.raster;
  Array<int32_t> timings(count);
  const PointPulses pulses(context, settings.has_fine_times);
  const int longest_lag = make_timings(raster, pulses, before, settings.ticks, timings);
  paths.context_ids = raster.scatter(timings);
  const bool has_lines = context.has_pulses() && before.lags.empty() && !settings.is_radial;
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
  const PathWalk job = {settings, networks, raster, axes, paths.context_ids, paths.depths, longest_lag, has_lines};
  SGPC_DISPATCH(walk_paths)(stream, job);
  for (int i = 0; i < 3 && !stream.is_writing(); ++i) lattice[settings.axes[i]] = raster.gather<int32_t>(axes[i]);
  move_lattice(lattice, {}, plan.origin);
  if (!settings.is_radial) paths.depths = std::move(axes[0]);
  if (context.has_fields) clear_holes(paths);
}

// Each axis from the rows before and from the axes before it, with no beam.
void code_axes(Stream& stream, LatticePoints& lattice, const Networks& networks, Paths& paths) {
  const Raster& raster = paths.raster;
  std::array<Plane, 3> planes;
  AmountContext context;
  for (const int axis : {2, 0, 1}) {
    planes[axis] = stream.is_writing() ? raster.scatter(lattice[axis]) : Plane(raster.size());
    code_amounts(stream, planes[axis], raster, context, networks);
    if (!stream.is_writing()) lattice[axis] = raster.gather<int32_t>(planes[axis]);
    context.guides[1] = std::exchange(context.guides[0], &planes[axis]);
  }
  paths.depths = std::move(planes[2]);
  paths.context_ids.resize(raster.size());
}

void code_in_mode(Stream& stream, Mode mode, LatticePoints& lattice, size_t count, const PathContext& context,
                  const Networks& networks, Paths& paths) {
  paths.raster = Raster::of_runs(count);
  switch (stream.uint(mode, int(Mode::columns), "how a path is coded")) {
    case Mode::walk:
      return code_walk(stream, lattice, count, context, networks, paths);
    case Mode::axes:
      return code_axes(stream, lattice, networks, paths);
    case Mode::columns:
      for (Array<int32_t>& axis : lattice) code_column_of(stream, axis, count);
      paths.depths = paths.context_ids = Plane(paths.raster.size());
  }
}

// About the bits a point that its differences from the point before take.
double estimate_differences(const LatticePoints& lattice) {
  double bits = 0;
  for (const Array<int32_t>& axis : lattice) {
    ErrorCost cost;
    for (const uint32_t row : spread_rows(axis.size() - 1, kSampleRows)) cost.add(int64_t{axis[row + 1]} - axis[row]);
    bits += cost.bits();
  }
  return bits;
}

// A walk, unless it finds so little of a beam that a plainer mode does better.
void write_lattice(Stream& stream, LatticePoints& lattice, const PathContext& context, const Networks& networks,
                   Paths& paths) {
  const size_t count = lattice[0].size();
  if (count < kFewestRows) return code_in_mode(stream, Mode::columns, lattice, count, context, networks, paths);
  Stream best;
  code_in_mode(best, Mode::walk, lattice, count, context, networks, paths);
  const double plain_bits = estimate_differences(lattice);
  const auto bits_of = [&](const Stream& part) { return 8 * double(part.written().size()) / double(count); };
  double least = bits_of(best) - (paths.raster.up.empty() ? 0 : kWorthOfLinks);
  for (const Mode mode : {Mode::axes, Mode::columns}) {
    if (least + (mode == Mode::axes ? kMostAxesGain : 0) < plain_bits) break;
    Stream other;
    Paths unlinked;
    code_in_mode(other, mode, lattice, count, context, networks, unlinked);
    if (bits_of(other) >= least) continue;
    least = bits_of(other);
    best = std::move(other);
    paths = std::move(unlinked);
  }
  stream.append(best);
}

}  // namespace

Paths code_paths(Stream& stream, const Cloud& cloud, const Bound& bound, const PathContext& context,
                 const Networks& networks) {
  Paths paths;
  if (cloud.count == 0) return paths;
  OwnedCloud decoded = code_on_lattice(stream, points_only(cloud), bound, networks, [&](LatticePoints& lattice) {
    if (stream.is_writing()) return write_lattice(stream, lattice, context, networks, paths);
    code_in_mode(stream, {}, lattice, cloud.count, context, networks, paths);
  });
  paths.decoded = std::move(decoded);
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
