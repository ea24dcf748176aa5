#include "version1/ordered/cartesian.hpp"

#include <numeric>

namespace sgpc::version1 {
namespace {

// Whether the fields are the integers of the cloud's grid.
bool read_is_on_grid(Stream& stream, const Cloud& cloud) {
  return stream.uint(false, cloud.grid && cloud.point_type() == NumberType::f64, "whether points lie on a grid");
}

void place_on_grid(Coordinates& numbers, const Grid& grid) {
  for (int axis = 0; axis < 3; ++axis) {
    for (int64_t& number : numbers[axis]) {
      number = from_real(double(number) * grid.scale[axis] + grid.offset[axis], NumberType::f64);
    }
  }
}

// `before` has the axes that were coded before this one, less any that hardly change.
Choices choices_for_axis(const std::vector<const int64_t*>& before, const Timing& timing, bool has_networks) {
  const int64_t* pulses = data_or_null(timing.pulses);
  const Choice plain = Choice().with_context_ids(data_or_null(timing.context_ids));
  if (before.empty()) return {has_networks ? plain.with_guides(pulses) : plain};
  Choices choices;
  for (const int64_t* guide : before) choices.push_back(plain.with_guides(guide, pulses));
  if (before.size() == 2) choices.push_back(plain.with_guides(before[1], before[0]));
  return choices;
}

}  // namespace

// The depth along the beams comes first, since it tells where on its beam a point lies. Seen from above that is z, and
// seen from the origin it is the larger of x and y.
Cartesian read_cartesian(Stream& stream, size_t count, const Cloud& cloud, const ColumnNetworks* networks,
                         const Timing& timing) {
  const bool is_on_grid = read_is_on_grid(stream, cloud);
  const bool is_radial = stream.flag(false, "whether points are seen from the origin");
  const Numbers is_swapped = is_radial ? read_field(stream, count, NumberType::boolean).values : Numbers();
  Numbers row_numbers(timing.pulses.empty() ? count : 0);
  std::iota(row_numbers.begin(), row_numbers.end(), 0);
  const Numbers& pulses = timing.pulses.empty() ? row_numbers : timing.pulses;

  Cartesian result;
  std::vector<const int64_t*> before;
  for (int turn = 0; turn < 3; ++turn) {
    FieldHints hints{choices_for_axis(before, timing, networks), networks};
    if (!before.empty() && (networks || is_radial)) {
      const Choice beam = Choice().with_guides(before[0], pulses.data(), before.size() == 2 ? before[1] : nullptr);
      hints.choices.push_back(
          beam.with_context_ids(data_or_null(timing.context_ids)).only_for(is_radial ? Form::radial : Form::swept));
    }
    Decoded field = read_field(stream, count, is_on_grid ? NumberType::i64 : cloud.point_type(), hints);
    const int axis = is_radial ? turn : (turn + 2) % 3;
    result.points[axis] = std::move(field.values);
    result.coded[axis] = std::move(field.coded);
    if (!result.coded[axis].empty()) before.push_back(result.coded[axis].data());
  }
  for (size_t row = 0; row < is_swapped.size(); ++row) {
    if (is_swapped[row]) std::swap(result.points[0][row], result.points[1][row]);
  }
  if (is_on_grid) place_on_grid(result.points, *cloud.grid);
  return result;
}

Coordinates read_differences(Stream& stream, Points estimates, const Cloud& cloud, const ColumnNetworks* networks) {
  const bool is_on_grid = read_is_on_grid(stream, cloud);
  const size_t count = estimates.size();
  Coordinates points;
  Coordinates coded;
  Choice choice = Choice().centred();
  for (int axis = 0; axis < 3; ++axis) {
    ContextIds sizes;  // A float's last place grows with its size, and with it the difference.
    for (double& estimate : estimates.axes[axis]) {
      estimate = made_finite(estimate);
      if (is_on_grid) estimate = made_finite((estimate - cloud.grid->offset[axis]) / cloud.grid->scale[axis]);
      sizes.push_back(uint8_t(binary_exponent(estimate) & 15));
    }
    const FieldHints hints{{choice, choice.with_context_ids(sizes.data())}, networks, &estimates.axes[axis]};
    Decoded field = read_field(stream, count, is_on_grid ? NumberType::i64 : cloud.point_type(), hints);
    points[axis] = std::move(field.values);
    coded[axis] = std::move(field.coded);
    if (!coded[axis].empty()) choice = choice.with_guides(coded[axis].data(), choice.guides[0]);
  }
  if (is_on_grid) place_on_grid(points, *cloud.grid);
  return points;
}

}  // namespace sgpc::version1
