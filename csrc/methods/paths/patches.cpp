#include "methods/paths/patches.hpp"

#include <algorithm>

#include "cloud/numbers.hpp"
#include "fields/column.hpp"
#include "methods/paths/loops.hpp"
#include "methods/paths/paths.hpp"

namespace sgpc {
namespace {

// Codes one axis of `rows` as a column of their bits.
template <class T>
void code_bits(Stream& stream, const Channel& channel, const Array<int32_t>& rows, Array<double>& decoded) {
  const auto address = [&](size_t i) { return channel.data + ptrdiff_t(rows[i]) * channel.stride; };
  // Turning the sign into the lowest bit makes 0 and -0 neighbours.
  constexpr int kSignPlace = 8 * sizeof(T) - 1;
  constexpr uint64_t kBelowSign = (uint64_t{1} << kSignPlace) - 1;
  Column column;
  if (stream.is_writing()) {
    column.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      uint64_t bits = 0;
      std::memcpy(&bits, address(i), sizeof(T));
      column[i] = int64_t((bits & kBelowSign) << 1 | bits >> kSignPlace);
    }
  }
  code_column(stream, column, rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint64_t bits = (uint64_t(column[i]) >> 1 & kBelowSign) | uint64_t(column[i] & 1) << kSignPlace;
    if (!stream.is_writing()) std::memcpy(address(i), &bits, sizeof(T));
    decoded[rows[i]] = double(load_unaligned<T>(&bits));
  }
}

}  // namespace

Array<int32_t> rows_in_group(const Array<uint8_t>& groups, uint8_t group) {
  const size_t count = SGPC_DISPATCH(count_equal)(groups.data(), groups.size(), group);
  Array<int32_t> rows(count);
  for (size_t row = 0, found = 0; found < count; ++row) {
    rows[found] = int32_t(row);
    found += groups[row] == group;
  }
  return rows;
}

double radius_of(const Bound& bound) {
  return std::min({bound.distance, bound.axes[0], bound.axes[1], bound.axes[2]}) * kSafety;
}

Array<int32_t> rows_beyond(const Points& original, const Points& decoded, const Array<uint8_t>& groups,
                           const std::vector<double>& radii) {
  Array<uint8_t> is_beyond(groups.size());
  for (size_t group = 0; group < radii.size(); ++group) {
    if (radii[group] == kUnbounded) continue;
    SGPC_DISPATCH(mark_beyond)(original, decoded, groups.data(), uint8_t(group), radii[group], is_beyond.data());
  }
  return rows_in_group(is_beyond, 1);
}

void code_patches(Stream& stream, const Cloud& cloud, Array<int32_t> rows, const Networks& networks, Points& points) {
  const size_t count = stream.uint(rows.size(), cloud.count, "the number of patches");
  if (count == 0) return;
  Column gaps(count);
  for (size_t i = 0; i < rows.size(); ++i) gaps[i] = rows[i] - (i ? rows[i - 1] + 1 : 0);
  code_counts(stream, gaps, count, cloud.count - count);
  rows.resize(count);
  for (size_t i = 0; i < count; ++i) rows[i] = int32_t(gaps[i]) + (i ? rows[i - 1] + 1 : 0);
  code_rows(stream, cloud, rows, {}, {}, networks, points);
}

void code_missed(Stream& stream, const Cloud& cloud, const Array<int32_t>& rows, Points& points) {
  if (rows.empty()) return;
  with_number_type(cloud.point_type(), [&](auto zero) {
    for (int axis = 0; axis < 3; ++axis) code_bits<decltype(zero)>(stream, cloud.points[axis], rows, points.axes[axis]);
  });
}

}  // namespace sgpc
