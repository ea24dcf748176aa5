#include "methods/scan/ranges.hpp"

#include <utility>

#include "entropy/amounts.hpp"
#include "fields/column.hpp"
#include "methods/scan/precision.hpp"

namespace sgpc {
namespace {

void code_plane(Stream& stream, Plane& plane, const Raster& raster, const Networks& networks) {
  AmountContext context;
  context.is_range = true;
  code_amounts(stream, plane, raster, context, networks);
}

}  // namespace

Plane code_ranges(Stream& stream, const Image& image, const Tracks& shots, const Array<uint8_t>& groups,
                  const Raster* whole, Array<int32_t>& steps, const Networks& networks) {
  const bool is_writing = stream.is_writing();
  const size_t count = shots.rows.size();
  steps.resize(count);
  Plane plane;
  if (whole) {
    plane.resize(is_writing ? whole->size() : 0);
    for (size_t i = 0; is_writing && i < count; ++i) plane[whole->cells[shots.rows[i]]] = steps[i];
    code_plane(stream, plane, *whole, networks);
    for (size_t i = 0; !is_writing && i < count; ++i)
      steps[i] = clamped(plane[whole->cells[shots.rows[i]]], 0, kLongestRange);
    return plane;
  }

  // A later return is coded from the one before it, if that is of its group.
  uint64_t used = 0;
  for (const uint8_t group : groups) used |= uint64_t{1} << group;
  Array<int32_t> later;
  for (; used; used &= used - 1) {
    const int group = __builtin_ctzll(used);
    Raster raster = image.blank_raster();
    Array<int32_t> entries(count);
    raster.cells.resize(count);
    int32_t taken = 0;
    for (int ring = 0; ring < shots.ring_count(); ++ring) {
      const RingCells cells(raster, ring);
      const int32_t shift = image.column_of(ring, 0);
      int32_t last_firing = -1;
      for (int32_t entry = shots.starts[ring], end = shots.starts[ring + 1]; entry < end; ++entry) {
        if (groups[entry] != group) continue;
        if (std::exchange(last_firing, shots.firings[entry]) == shots.firings[entry]) {
          later.insert(later.end(), {entry, entries[taken - 1]});
          continue;
        }
        raster.cells[taken] = cells.at(last_firing + shift);
        raster.rows[raster.cells[taken]] = taken;
        entries[taken++] = entry;
      }
    }
    raster.cells.resize(taken);
    plane.assign(is_writing ? raster.size() : 0, 0);
    for (int32_t i = 0; is_writing && i < taken; ++i) plane[raster.cells[i]] = steps[entries[i]];
    code_plane(stream, plane, raster, networks);
    for (int32_t i = 0; !is_writing && i < taken; ++i)
      steps[entries[i]] = clamped(plane[raster.cells[i]], 0, kLongestRange);
  }
  Column changes;
  for (size_t i = 0; is_writing && i < later.size(); i += 2) changes.push_back(steps[later[i]] - steps[later[i + 1]]);
  code_column(stream, changes, later.size() / 2);
  for (size_t i = 0; !is_writing && i < later.size(); i += 2) {
    steps[later[i]] = int32_t(clamped<int64_t>(plus(steps[later[i + 1]], changes[i / 2]), 0, kLongestRange));
  }
  return plane;
}

}  // namespace sgpc
