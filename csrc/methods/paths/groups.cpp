#include "methods/paths/groups.hpp"

#include <algorithm>

#include "fields/field.hpp"
#include "methods/paths/loops.hpp"
#include "methods/paths/patches.hpp"

namespace sgpc {
namespace {

constexpr int kGroups = kFirstBound + kMostBounds;
constexpr int32_t kMissedContext = 15;  // The context of a missed shot's fields.

// Joins the groups' depths, contexts and links, from which the whole chunk's fields are predicted.
class Merger {
 public:
  explicit Merger(size_t count) : up_(count, -1), side_(count, -1) {
    whole_.raster = Raster::of_runs(count);
    whole_.depths.resize(whole_.raster.size());
    whole_.context_ids.assign(whole_.raster.size(), kMissedContext);
  }

  void add(const Paths& part, const Array<int32_t>& rows) {
    const Raster& raster = part.raster;
    const auto row_at = [&](int32_t cell) { return raster.rows[cell] < 0 ? -1 : rows[raster.rows[cell]]; };
    for (size_t i = 0; i < rows.size(); ++i) {
      const int32_t cell = raster.cells[i];
      whole_.depths[whole_.raster.cells[rows[i]]] = part.depths[cell];
      whole_.context_ids[whole_.raster.cells[rows[i]]] = part.context_ids[cell];
      if (raster.up.empty()) continue;
      up_[rows[i]] = row_at(raster.up[cell]);
      side_[rows[i]] = row_at(raster.side[cell]);
    }
    is_linked_ |= !raster.up.empty();
  }

  Paths finish() {
    if (is_linked_) whole_.raster.link(up_, side_);
    fill_holes(whole_.depths, whole_.raster);
    return std::move(whole_);
  }

 private:
  Paths whole_;
  Array<int32_t> up_, side_;
  bool is_linked_ = false;
};

Groups code_several(Stream& stream, const Cloud& cloud, const ChunkSource* source, const std::vector<Bound>& bounds,
                    const Pulses& pulses, const Networks& networks) {
  Array<uint8_t> groups = source ? source->groups : Array<uint8_t>(cloud.count);
  FieldContext names;
  names.is_categorical = true;
  code_field(stream, {channel_of(groups, NumberType::u8)}, Raster::of_runs(cloud.count), names, networks);
  const int last_group = *std::max_element(groups.begin(), groups.end());
  expect(last_group < kGroups, "a row has no group");

  Groups coded;
  for (Array<double>& axis : coded.points.axes) axis.resize(cloud.count);
  code_missed(stream, cloud, rows_in_group(groups, kMissed), coded.points);
  Merger merger(has_fields(cloud) ? cloud.count : 0);
  for (int group = kMissed + 1; group <= last_group; ++group) {
    const Array<int32_t> rows = rows_in_group(groups, uint8_t(group));
    if (rows.empty()) continue;
    const Bound bound = source ? bounds[group - kFirstBound] : Bound{};
    const Paths part =
        code_rows(stream, cloud, rows, bound, {&pulses, &rows, has_fields(cloud)}, networks, coded.points);
    if (has_fields(cloud)) merger.add(part, rows);
  }
  coded.paths = merger.finish();
  return coded;
}

}  // namespace

bool ChunkSource::is_one_group() const {
  return groups[0] != kMissed && SGPC_DISPATCH(count_equal)(groups.data(), groups.size(), groups[0]) == groups.size();
}

ChunkSource prepare_source(const Cloud& cloud, const ChunkOptions& options) {
  ChunkSource source;
  source.points = load_points(cloud);
  source.valid = valid_rows(source.points, options.zeros_are_missed);
  source.groups.resize(cloud.count);
  const size_t count = cloud.count;
  const uint8_t* __restrict valid = source.valid.data();
  uint8_t* __restrict groups = source.groups.data();
  for (size_t row = 0; row < count; ++row) groups[row] = valid[row] ? kFirstBound : kMissed;
  for (size_t row = 0; row < options.bound_of_row.size(); ++row) {
    if (valid[row]) groups[row] += std::min<uint8_t>(options.bound_of_row[row], kMostBounds - 1);
  }
  return source;
}

Groups code_groups(Stream& stream, const Cloud& cloud, const ChunkSource* source, const std::vector<Bound>& bounds,
                   const Pulses& pulses, const Networks& networks) {
  if (!stream.flag(source && source->is_one_group(), "whether all rows are one group")) {
    return code_several(stream, cloud, source, bounds, pulses, networks);
  }
  const Bound bound = source ? bounds[source->groups[0] - kFirstBound] : Bound{};
  Groups coded;
  coded.paths = code_paths(stream, cloud, bound, {&pulses, nullptr, has_fields(cloud)}, networks);
  coded.points = load_points(coded.paths.decoded);
  return coded;
}

}  // namespace sgpc
