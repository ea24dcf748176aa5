// This folder's plain loops over all points, which are compiled for each vector target.
#pragma once

#include "cloud/cloud.hpp"
#include "util/target.hpp"

namespace sgpc {

template <Target>
size_t count_equal(const uint8_t* values, size_t count, uint8_t value);

// Sets `is_beyond` in the rows of `group` that `rows_beyond` describes.
template <Target>
void mark_beyond(const Points& original, const Points& decoded, const uint8_t* groups, uint8_t group, double radius,
                 uint8_t* is_beyond);

// One axis of a grid. A float64 coordinate is `(number + base) * scale + offset`.
struct GridAxis {
  double base, scale, offset;
};

// Returns whether the numbers give every coordinate back, bit for bit.
template <Target>
bool to_grid(const Channel& coordinates, size_t count, GridAxis grid, int32_t* numbers);
template <Target>
void from_grid(const int32_t* numbers, size_t count, GridAxis grid, const Channel& coordinates);

}  // namespace sgpc
