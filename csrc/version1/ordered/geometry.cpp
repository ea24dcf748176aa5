#include "version1/ordered/geometry.hpp"

#include <algorithm>

#include "version1/ordered/survey.hpp"

namespace sgpc::version1 {
namespace {

constexpr int64_t kMissed = 0;
constexpr int64_t kStray = 1;
constexpr int64_t kMostGroups = 64;
constexpr uint8_t kAfterAnotherGroup = 14, kWithoutSurface = 15;  // Context ids, for later fields.

// Each row's group. Empty if they all have the same.
Numbers read_groups(Stream& stream, const Layout& layout) {
  if (stream.uint(0, kMostGroups, "its group")) return {};
  Numbers groups = read_column(stream, layout.tracks.count(), neighbours(data_or_null(layout.peers)));
  const auto [least, most] = std::minmax_element(groups.begin(), groups.end());
  expect(*least >= 0 && *most < kMostGroups, "a row has no group");
  return *least == *most ? Numbers() : groups;
}

void set_ups(FieldChain& chain, Rows up, const Rows& peers) {
  if (!peers.empty()) chain.ups = {peers};
  if (up.empty()) return;
  if (peers.empty()) chain.ups.clear();
  chain.ups.insert(chain.ups.begin(), std::move(up));
}

Coordinates read_only_group(Stream& stream, const Layout& layout, const Timing& timing, const OrderedNetworks& networks,
                            FieldChain& chain) {
  Group group = read_group(stream, chain.output.cloud, layout.tracks, timing, networks);
  chain.surface = group.surface();
  if (!group.context_ids.empty()) chain.context_ids = std::move(group.context_ids);
  const bool has_all_axes =
      std::none_of(group.coded.begin(), group.coded.end(), [](auto& axis) { return axis.empty(); });
  if (has_fields(chain.output.cloud) && networks.columns && layout.kind == Layout::Kind::none && has_all_axes) {
    read_neighbours(stream, group.coded, chain);
  } else {
    set_ups(chain, std::move(group.up), layout.peers);
  }
  return std::move(group.points);
}

// Also puts `rows` in the order in which they are coded.
Tracks tracks_of_group(const Layout& layout, int64_t number, Rows& rows) {
  const Rows& slots = layout.tracks.slots;
  Tracks tracks;
  if (number == kStray && layout.has_firings()) {  // Stand-ins follow the sensor's path, whatever their laser.
    std::stable_sort(rows.begin(), rows.end(), [&](int32_t a, int32_t b) { return slots[a] < slots[b]; });
  } else {
    for (const int32_t start : layout.tracks.starts) {
      tracks.starts.push_back(int32_t(std::lower_bound(rows.begin(), rows.end(), start) - rows.begin()));
    }
  }
  tracks.slots = taken(slots, rows);
  return tracks;
}

template <class Values>
void put_rows(Values& target, const Rows& rows, const Values& values) {
  for (size_t i = 0; i < values.size(); ++i) target[rows[i]] = values[i];
}

}  // namespace

Coordinates read_geometry(Stream& stream, const Layout& layout, const OrderedNetworks& networks, FieldChain& chain) {
  const Numbers groups = read_groups(stream, layout);
  const Timing timing = layout.kind == Layout::Kind::none ? read_timing(chain) : Timing();
  if (groups.empty()) return read_only_group(stream, layout, timing, networks, chain);

  const size_t count = chain.count;
  std::vector<Rows> members(kMostGroups);
  for (size_t row = 0; row < count; ++row) members[size_t(groups[row])].push_back(int32_t(row));
  Coordinates points = {Numbers(count), Numbers(count), Numbers(count)};
  Rows up;
  chain.surface.assign(count, 0);
  chain.context_ids.assign(count, kWithoutSurface);
  for (int64_t number = 0; number < kMostGroups; ++number) {
    Rows& rows = members[size_t(number)];
    if (rows.empty()) continue;
    const Tracks tracks = tracks_of_group(layout, number, rows);
    const Timing own =
        timing.pulses.empty() ? Timing() : Timing{taken(timing.context_ids, rows), taken(timing.pulses, rows)};
    Group group = read_group(stream, chain.output.cloud, tracks, own, networks);
    for (int axis = 0; axis < 3; ++axis) put_rows(points[axis], rows, group.points[axis]);
    put_rows(chain.surface, rows, group.surface());
    put_rows(chain.context_ids, rows, ContextIds(group.surface().size(), 0));
    if (group.up.empty() || layout.peers.empty()) continue;
    if (up.empty()) up = layout.peers;
    for (int32_t& other : group.up) other = other < 0 ? -1 : rows[other];
    put_rows(up, rows, group.up);
    put_rows(chain.context_ids, rows, group.context_ids);
  }
  for (size_t row = 1; row < count; ++row) {
    if (groups[row] != groups[row - 1] && groups[row] != kMissed) chain.context_ids[row] = kAfterAnotherGroup;
  }
  set_ups(chain, std::move(up), layout.peers);
  return points;
}

}  // namespace sgpc::version1
