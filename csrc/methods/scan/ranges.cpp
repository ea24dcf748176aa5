#include "methods/scan/ranges.hpp"

#include <utility>

#include "entropy/amounts.hpp"
#include "fields/column.hpp"
#include "methods/scan/precision.hpp"

namespace sgpc {
namespace {

constexpr size_t kShortRing = 64;  // Shots.
constexpr size_t kFewShots = 200;

int32_t as_range(int64_t steps) { return int32_t(clamped<int64_t>(steps, 0, kLongestRange)); }

void code_plane(Stream& stream, Plane& plane, const Raster& raster, const Networks& networks) {
  AmountContext context;
  context.is_range = true;
  code_amounts(stream, plane, raster, context, networks);
}

}  // namespace

bool has_short_rings(const Tracks& shots) {
  return shots.rows.size() < std::max(kShortRing * shots.ring_count(), kFewShots);
}

void code_short_rings(Stream& stream, const Tracks& shots, Array<int32_t>& steps) {
  steps.resize(shots.rows.size());
  Column changes(steps.size());
  Array<uint8_t> is_first(steps.size());
  // A ring starts from where the one above started.
  const auto for_each_shot = [&](auto visit) {
    int32_t start = 0;
    for (int ring = 0; ring < shots.ring_count(); ++ring) {
      const int32_t first = shots.starts[ring];
      for (int32_t i = first; i < shots.starts[ring + 1]; ++i) visit(i, i == first ? start : steps[i - 1], i == first);
      if (shots.length(ring)) start = steps[first];
    }
  };
  for_each_shot([&](int32_t i, int32_t before, bool starts) {
    changes[i] = steps[i] - before;
    is_first[i] = starts;
  });
  code_column(stream, changes, steps.size(), is_first.data());
  for_each_shot([&](int32_t i, int32_t before, bool) { steps[i] = as_range(plus(before, changes[i])); });
}

Plane code_range_plane(Stream& stream, Raster& raster, const Tracks& shots, const Array<uint8_t>& groups,
                       Array<int32_t>& steps, const Networks& networks) {
  const size_t count = shots.rows.size();
  Array<int32_t> cells(count);
  for (size_t i = 0; i < count; ++i) cells[i] = raster.cells[shots.rows[i]];
  // The other rows are holes for now. They are listed without a branch, which needs one spare place.
  Array<int32_t> others(raster.row_count() - count + 1);
  for (size_t row = 0, found = 0; found + 1 < others.size(); ++row) {
    others[found] = int32_t(row);
    found += groups[row] < kFirstShotGroup;
  }
  others.pop_back();
  for (const int32_t row : others) raster.rows[raster.cells[row]] = -1;
  std::swap(cells, raster.cells);

  Plane plane(stream.is_writing() ? raster.size() : 0);
  for (size_t i = 0; i < steps.size(); ++i) plane[raster.cells[i]] = steps[i];
  code_plane(stream, plane, raster, networks);
  steps.resize(count);
  for (size_t i = 0; !stream.is_writing() && i < count; ++i) steps[i] = as_range(plane[raster.cells[i]]);

  std::swap(cells, raster.cells);
  for (const int32_t row : others) raster.rows[raster.cells[row]] = row;
  return plane;
}

void code_range_planes(Stream& stream, const Image& image, const Tracks& shots, const Array<uint8_t>& groups,
                       Array<int32_t>& steps, const Networks& networks) {
  const bool is_writing = stream.is_writing();
  const size_t count = shots.rows.size();
  steps.resize(count);
  Plane plane;
  uint64_t used = 0;
  for (const uint8_t group : groups) used |= uint64_t{1} << group;
  // A cell's later shots of a group are coded from its first.
  struct LaterShot {
    int32_t entry, first;
  };
  Array<LaterShot> later;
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
          later.push_back({entry, entries[taken - 1]});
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
    for (int32_t i = 0; !is_writing && i < taken; ++i) steps[entries[i]] = as_range(plane[raster.cells[i]]);
  }
  Column changes;
  for (size_t i = 0; is_writing && i < later.size(); ++i) {
    changes.push_back(steps[later[i].entry] - steps[later[i].first]);
  }
  code_column(stream, changes, later.size());
  for (size_t i = 0; !is_writing && i < later.size(); ++i) {
    steps[later[i].entry] = as_range(plus(steps[later[i].first], changes[i]));
  }
}

}  // namespace sgpc
