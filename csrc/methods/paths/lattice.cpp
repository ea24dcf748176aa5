#include "methods/paths/lattice.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "cloud/numbers.hpp"
#include "fields/field.hpp"
#include "fields/sample.hpp"
#include "methods/paths/loops.hpp"
#include "methods/paths/narrowing.hpp"

namespace sgpc {
namespace {

using CodeSteps = std::function<void(LatticePoints&)>;
using Fields = std::array<Field, 3>;

constexpr int kNoAxis = 3;
constexpr size_t kSampleRows = 128;
constexpr double kLargestBase = 0x1p51;   // With a 32-bit number added, float64 still holds it exactly.
constexpr double kStepsPerStride = 4096;  // Of the lattice on which exact floats are first placed.
constexpr double kLeastLastPlaces = 8;    // And the least size of its step, in the floats' last places.

enum class Form {
  fields,             // Each axis is a field of the cloud's type.
  grid,               // The grid's own numbers.
  grid_fields,        // Each axis is a field of the grid's numbers, which takes a coarser step.
  fields_then_exact,  // Fields within a tolerance, and then each exact float from that estimate.
};

template <class T>
bool are_zeros(const std::array<T, 3>& values) {
  return values == std::array<T, 3>{};
}

// Each field makes its integers around the next, so that the innermost has all three.
void code_fields(Stream& stream, const Fields& fields, size_t count, const CodeSteps& code_steps) {
  code_field_with(stream, fields[0], count, [&](Column& x) {
    code_field_with(stream, fields[1], count, [&](Column& y) {
      code_field_with(stream, fields[2], count, [&](Column& z) {
        code_narrowed(stream, {&x, &y, &z}, count, code_steps);
      });
    });
  });
}

GridAxis grid_axis(const Cloud& cloud, int axis, int64_t base) {
  return {double(base), cloud.grid->scale[axis], cloud.grid->offset[axis]};
}

// Returns false if a point is off the grid, or too far from the others.
bool find_grid_numbers(const Cloud& cloud, LatticePoints& numbers, std::array<int64_t, 3>& bases) {
  for (int axis = 0; axis < 3; ++axis) {
    const Channel& channel = cloud.points[axis];
    const double first = (load_unaligned<double>(channel.data) - cloud.grid->offset[axis]) / cloud.grid->scale[axis];
    if (!(std::abs(first) < kLargestBase)) return false;
    bases[axis] = std::abs(first) > 0x1p31 ? int64_t(first) : 0;
    numbers[axis].resize(cloud.count);
    if (!SGPC_DISPATCH(to_grid)(channel, cloud.count, grid_axis(cloud, axis, bases[axis]), numbers[axis].data())) {
      return false;
    }
  }
  return true;
}

// Whether an axis seems to use only every second step of its grid, or fewer.
bool skips_steps(const LatticePoints& numbers) {
  return std::any_of(numbers.begin(), numbers.end(), [](const Array<int32_t>& axis) {
    int64_t factor = 0;
    for (const uint32_t row : spread_rows(axis.size(), kSampleRows))
      factor = std::gcd(factor, int64_t{axis[row]} - axis[0]);
    return factor > 1;
  });
}

// `target` is a decoder's cloud, or an encoder's points as they decode.
void code_grid(Stream& stream, Form form, LatticePoints& numbers, std::array<int64_t, 3> bases,
               const std::array<int64_t, 3>& steps, size_t count, const Cloud& target, const CodeSteps& code_steps) {
  for (int64_t& base : bases) base = stream.sint(base);
  if (form == Form::grid) {
    code_steps(numbers);
  } else {
    LatticePoints decoded;
    Fields fields;
    for (int axis = 0; axis < 3; ++axis) {
      numbers[axis].resize(count);
      decoded[axis].resize(stream.is_writing() ? count : 0);
      fields[axis] = {channel_of(numbers[axis], NumberType::i32), double(steps[axis]),
                      channel_of(decoded[axis], NumberType::i32)};
    }
    code_fields(stream, fields, count, code_steps);
    if (stream.is_writing()) numbers.swap(decoded);
  }
  for (int axis = 0; axis < 3 && target.count; ++axis) {
    SGPC_DISPATCH(from_grid)(numbers[axis].data(), count, grid_axis(target, axis, bases[axis]), target.points[axis]);
  }
}

// The tolerance of a first pass over floats that `errors` would leave exact, or 0 if their own bits make a good
// lattice. Far from the origin they do, but nearer its steps change too much from one point to the next.
double first_pass_tolerance(const Cloud& cloud, const std::array<double, 3>& errors) {
  if (!is_float(cloud.point_type()) || cloud.count < kSampleRows) return 0;
  Array<int32_t> rows;
  for (const int32_t row : spread_rows(cloud.count - 1, kSampleRows)) rows.insert(rows.end(), {row, row + 1});
  const Points pairs = load_points(take_rows(cloud, rows));
  std::vector<double> strides;
  for (size_t i = 0; i < pairs.size(); i += 2) {
    double stride = 0;
    for (const Array<double>& axis : pairs.axes) stride += std::abs(axis[i + 1] - axis[i]);
    if (stride > 0 && stride < kUnbounded) strides.push_back(stride);
  }
  Cloud floats = cloud;
  floats.grid.reset();
  const double last_place = resolution(pairs, floats);
  if (strides.empty() || *std::max_element(errors.begin(), errors.end()) > kLeastLastPlaces / 2 * last_place) return 0;
  const auto has_own_step = [&](const Channel& channel) { return own_step(channel, cloud.count) > 0; };
  if (std::all_of(cloud.points.begin(), cloud.points.end(), has_own_step)) return 0;
  const double stride = median(strides);
  const double step = std::max(stride / kStepsPerStride, kLeastLastPlaces * last_place);
  return step * kLeastLastPlaces < stride ? step / 2 : 0;
}

// The cloud's exact floats, with `near` as their estimates.
void code_exact(Stream& stream, const Cloud& cloud, const Cloud& near, const Networks& networks) {
  const Raster raster = Raster::of_runs(cloud.count);
  for (int axis = 0; axis < 3; ++axis) {
    Array<double> estimates = load_reals(near.points[axis], cloud.count);
    // The larger a float, the fewer of its last places it is from its estimate. So its exponent is the context.
    Plane exponents(raster.size());
    for (size_t row = 0; row < cloud.count; ++row) {
      if (!std::isfinite(estimates[row])) estimates[row] = 0;
      exponents[raster.cells[row]] = int32_t(load_unaligned<uint64_t>(&estimates[row]) >> 52 & 15);
    }
    FieldContext context;
    context.amounts.context_ids = &exponents;
    context.estimates = estimates.data();
    code_field(stream, {cloud.points[axis]}, raster, context, networks);
  }
}

// The least that a float of this type can be moved from 0. Only float16 has it among its subnormal numbers.
double least_move(NumberType type) {
  if (type == NumberType::f16) return 0x1p-24;
  return type == NumberType::f32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
}

// A row of zeros would pass for a missed shot, so a point that lands there moves along `axis` by the least it can.
void move_off_origin(const Cloud& cloud, int axis) {
  with_number_type(cloud.point_type(), [&](auto zero) {
    using T = decltype(zero);
    for (ptrdiff_t row = 0; row < ptrdiff_t(cloud.count); ++row) {
      const auto address = [&](int own) { return cloud.points[own].data + row * cloud.points[own].stride; };
      const auto is_zero = [&](int own) { return double(load_unaligned<T>(address(own))) == 0; };
      if (is_zero(0) && is_zero(1) && is_zero(2)) store_unaligned(address(axis), T(least_move(cloud.point_type())));
    }
  });
}

void code_own_type(Stream& stream, const Cloud& cloud, const std::array<double, 3>& errors, const Cloud& decoded,
                   const CodeSteps& code_steps) {
  Fields fields;
  for (int axis = 0; axis < 3; ++axis) fields[axis] = {cloud.points[axis], errors[axis], decoded.points[axis]};
  code_fields(stream, fields, cloud.count, code_steps);
}

// How far each axis may be off, in the cloud's unit.
std::array<double, 3> allowed_errors(const Cloud& cloud, const Bound& bound) {
  std::array<double, 3> errors = bound.per_axis();
  const std::array<int64_t, 3> steps = whole_steps(bound, {}, {});
  for (int axis = 0; axis < 3; ++axis) {
    const double room = errors[axis] - least_move(cloud.point_type());
    errors[axis] = is_float(cloud.point_type()) ? std::max(room, 0.) : double(steps[axis]);
  }
  return errors;
}

}  // namespace

OwnedCloud code_on_lattice(Stream& stream, const Cloud& cloud, const Bound& bound, const Networks& networks,
                           const CodeSteps& code_steps) {
  const bool has_grid = cloud.grid && cloud.point_type() == NumberType::f64;
  LatticePoints numbers;
  std::array<int64_t, 3> bases = {};
  std::array<int64_t, 3> steps = {};  // How far each axis may be off, on a grid.
  std::array<double, 3> errors = {};  // And without one.
  double first_pass = 0;
  Form form = Form::fields;
  if (stream.is_writing() && has_grid && find_grid_numbers(cloud, numbers, bases)) {
    if (!are_zeros(bound.per_axis())) steps = whole_steps(bound, load_points(cloud), cloud.grid);
    form = !are_zeros(steps) || skips_steps(numbers) ? Form::grid_fields : Form::grid;
  } else if (stream.is_writing()) {
    errors = allowed_errors(cloud, bound);
    first_pass = first_pass_tolerance(cloud, errors);
    form = first_pass > 0 ? Form::fields_then_exact : Form::fields;
  }
  form = stream.uint(form, int(Form::fields_then_exact), "the kind of a lattice");

  if (form == Form::fields_then_exact) {
    expect(is_float(cloud.point_type()), "its integers are coded as floats");
    const OwnedCloud near = allocate_like(cloud, cloud.count);
    code_own_type(stream, stream.is_writing() ? cloud : near, {first_pass, first_pass, first_pass}, near, code_steps);
    code_exact(stream, cloud, near, networks);
    return {};
  }
  const bool is_lossy = !are_zeros(steps) || !are_zeros(errors);
  OwnedCloud decoded = is_lossy ? allocate_like(cloud, cloud.count) : OwnedCloud();
  const Cloud& target = stream.is_writing() ? decoded : cloud;
  if (form != Form::fields) {
    expect(has_grid, "a lattice is on a grid that the cloud lacks");
    code_grid(stream, form, numbers, bases, steps, cloud.count, target, code_steps);
    return decoded;
  }
  code_own_type(stream, cloud, errors, decoded, code_steps);
  if (is_float(cloud.point_type())) {
    const auto loosest = int(std::max_element(errors.begin(), errors.end()) - errors.begin());
    const int axis = stream.uint(is_lossy ? loosest : kNoAxis, kNoAxis, "the axis that moves a point off the origin");
    if (axis != kNoAxis) move_off_origin(target, axis);
  }
  return decoded;
}

}  // namespace sgpc
