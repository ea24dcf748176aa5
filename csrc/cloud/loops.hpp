// The per-row loops behind cloud.hpp, for each vector target.
#pragma once

#include "cloud/cloud.hpp"
#include "util/target.hpp"

namespace sgpc {

using Axes = std::array<double*, 3>;
using ConstAxes = std::array<const double*, 3>;

template <Target>
void load_integers_into(const Channel& channel, size_t count, int64_t* values);
template <Target>
void store_integers_from(const int64_t* values, size_t count, const Channel& channel);
template <Target>
void load_reals_into(const Channel& channel, size_t count, double* values);
template <Target>
void load_points_into(const Cloud& cloud, const Axes& axes);
template <Target>
void store_points_from(const ConstAxes& axes, size_t count, const Cloud& cloud);
template <Target>
void round_axis(double* values, size_t count, const Cloud& cloud, int axis);
template <Target>
void mark_valid_rows(const ConstAxes& axes, size_t count, bool zeros_are_missed, uint8_t* valid);
// The least and the greatest of the valid values, or infinity and its negative.
template <Target>
std::array<double, 2> span_of_valid(const double* values, const uint8_t* valid, size_t count);

}  // namespace sgpc
