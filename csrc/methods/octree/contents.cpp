#include "methods/octree/contents.hpp"

#include <algorithm>

#include "methods/octree/folding.hpp"
#include "methods/paths/paths.hpp"
#include "methods/tree/links.hpp"
#include "methods/tree/tree.hpp"

namespace sgpc {
namespace {

// Folding has nothing to go by where most points have a cell to themselves, and most cells a parent.
constexpr double kLonelyPoints = 0.9;
constexpr double kLonelyCells = 0.85;

bool is_worth_folding(const Tree& tree, const Cloud& cloud) {
  // In float16, two points near the origin could round to zero, and so become missed shots.
  if (tree.lattice.shape != CellShape::cubes || cloud.point_type() == NumberType::f16) return false;
  const Keys& keys = tree.cells.keys;
  size_t parents = 1;
  for (size_t cell = 1; cell < keys.size(); ++cell) parents += keys[cell] >> 3 != keys[cell - 1] >> 3;
  return keys.size() < kLonelyPoints * cloud.count || parents < kLonelyCells * keys.size();
}

// For each cell, its first row of its most common class.
Array<int32_t> typical_rows(const Cells& cells, const Array<int64_t>& classes) {
  Array<int32_t> rows(cells.size());
  std::vector<std::pair<int64_t, int32_t>> by_class;
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    const Member* first = &cells.members[cells.starts[cell]];
    const Member* last = first + cells.count_in(cell);
    rows[cell] = first->row;
    const auto is_like_first = [&](const Member& member) { return classes[member.row] == classes[first->row]; };
    if (classes.empty() || 2 * std::count_if(first, last, is_like_first) >= last - first) continue;

    by_class.clear();
    for (const Member* member = first; member < last; ++member) {
      by_class.emplace_back(classes[member->row], member->row);
    }
    std::sort(by_class.begin(), by_class.end());
    for (size_t begin = 0, end = 0, most = 0; begin < by_class.size(); begin = end) {
      while (end < by_class.size() && by_class[end].first == by_class[begin].first) ++end;
      if (end - begin <= most) continue;
      most = end - begin;
      rows[cell] = by_class[begin].second;
    }
  }
  return rows;
}

// Each row of `fields` lies at the centre of a cell.
Filling code_centres(Parts& parts, const Tree& tree, const Cloud& fields, const ChunkOptions& options) {
  const Cells& cells = tree.cells;
  Filling filling{tree.lattice.centres(cells.keys, fields),
                  code_cell_of_points(parts.layout, cells.starts, cells.size(), fields.count)};
  if (fields.count > cells.size()) filling.points = take_points(filling.points, filling.cell_of);
  code_fields_along_curve(parts, fields, filling.points, options);
  return filling;
}

// `fields` has a row for each cell.
Filling code_folded(Parts& parts, const Tree& tree, const Cloud& fields, size_t most, const ChunkOptions& options) {
  if (has_fields(fields)) {
    code_fields_along_curve(parts, fields, tree.lattice.centres(tree.cells.keys, fields), options);
  }
  return code_folding(parts.layout, tree, fields, most, options.networks);
}

// Points are the tree's to give, so they are not copied with the fields.
Cloud without_points(Cloud cloud) {
  for (Channel& channel : cloud.points) channel.data = nullptr;
  return cloud;
}

}  // namespace

Outcome encode_contents(const Tree& tree, const Cloud& cloud, const ChunkOptions& options, Parts& parts) {
  const Array<int32_t> rows = options.merges ? typical_rows(tree.cells, class_ids(cloud)) : tree.cells.rows();
  const OwnedCloud fields = take_rows(without_points(cloud), rows);
  if (!parts.layout.flag(options.merges && is_worth_folding(tree, cloud), "whether it is folded")) {
    return {code_centres(parts, tree, fields, options).points, class_ids(fields)};
  }
  Filling filling = code_folded(parts, tree, fields, cloud.count, options);
  Outcome outcome{std::move(filling.points), {}};
  if (cloud.labels) {
    const Array<int64_t> classes = class_ids(fields);
    outcome.classes.resize(filling.cell_of.size());
    for (size_t row = 0; row < outcome.classes.size(); ++row) outcome.classes[row] = classes[filling.cell_of[row]];
  }
  return outcome;
}

Array<int32_t> decode_contents(const Tree& tree, Parts& parts, const ChunkOptions& options, const Cloud& cloud) {
  Filling filling;
  if (parts.layout.flag(false, "whether it is folded")) {
    const OwnedCloud fields = allocate_like(without_points(cloud), tree.cells.size());
    filling = code_folded(parts, tree, fields, cloud.count, options);
    expect(filling.points.size() == cloud.count, "its cells do not give its number of points");
    gather_rows(fields, filling.cell_of, cloud);
  } else {
    filling = code_centres(parts, tree, cloud, options);
  }
  store_points(filling.points, cloud);
  return std::move(filling.cell_of);
}

}  // namespace sgpc
