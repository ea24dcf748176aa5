#include "version1/ordered/group.hpp"

#include "version1/attributes.hpp"
#include "version1/scan/parameters.hpp"

namespace sgpc::version1 {
namespace {

enum class GroupForm {
  exact,
  cartesian,
  scan,
  exact_scan,  // A scan, and then what it misses of every coordinate.
};

Points read_scan(Stream& stream, const Tracks& tracks, const Network* network, bool has_fields, Group& group) {
  expect(!tracks.starts.empty(), "strays are no scan");
  const size_t count = tracks.count();
  Rows advances;
  const Scan scan = read_parameters(stream, tracks, advances);
  const std::string_view directions = stream.block();
  const std::string_view ranges = stream.block();
  if (has_fields) {
    group.ranges.resize(count);
    group.up.resize(count);
    group.context_ids.resize(count);
  }
  Points points;
  auto& [x, y, z] = points.axes;
  x = y = z = Array<double>(count);
  int32_t* up = has_fields ? group.up.data() : nullptr;
  const ScanOutput output{{x.data(), y.data(), z.data()}, group.ranges.data(), up, group.context_ids.data()};
  SGPC_DISPATCH(decode_scan)(directions, ranges, scan, network, output);
  return points;
}

// A row of zeros means a missed shot, so a float point that lands there moves to the least normal x.
void move_off_the_origin(Coordinates& points, NumberType type) {
  if (!is_float(type)) return;
  const double least = type == NumberType::f16 ? 0x1p-14 : type == NumberType::f32 ? 0x1p-126 : 0x1p-1022;
  auto& [x, y, z] = points;
  for (size_t row = 0; row < x.size(); ++row) {
    if (to_real(x[row] | y[row] | z[row], type) == 0) x[row] = from_real(least, type);
  }
}

// Rows that the bound did not hold for are stored exactly.
void read_patches(Stream& stream, const Cloud& cloud, Coordinates& points) {
  const size_t count = points[0].size();
  const auto patches = stream.uint(size_t(), count, "the number of patches");
  if (patches == 0) return;
  const Numbers rows = accumulated(read_counts(stream, patches, count - 1));
  const Coordinates exact = read_cartesian(stream, patches, cloud).points;
  for (int axis = 0; axis < 3; ++axis) {
    for (size_t i = 0; i < patches; ++i) points[axis][size_t(rows[i])] = exact[axis][i];
  }
}

}  // namespace

Group read_group(Stream& stream, const Cloud& cloud, const Tracks& tracks, const Timing& timing,
                 const OrderedNetworks& networks) {
  const auto form = stream.uint(GroupForm(), uint64_t(GroupForm::exact_scan), "a group's form");
  Group group;
  if (form == GroupForm::exact || form == GroupForm::cartesian) {
    static_cast<Cartesian&>(group) = read_cartesian(stream, tracks.count(), cloud, networks.columns, timing);
  } else {
    Points shots = read_scan(stream, tracks, networks.ranges, has_fields(cloud), group);
    group.points = form == GroupForm::scan ? nearest_storable(std::move(shots), cloud)
                                           : read_differences(stream, std::move(shots), cloud, networks.columns);
  }
  if (form == GroupForm::cartesian || form == GroupForm::scan) {
    move_off_the_origin(group.points, cloud.point_type());
    read_patches(stream, cloud, group.points);
  }
  return group;
}

}  // namespace sgpc::version1
