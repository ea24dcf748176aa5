#include "cloud/cloud.hpp"

#include <algorithm>

#include "cloud/numbers.hpp"

namespace sgpc {
namespace {

constexpr int64_t kClassBits = 0xFFFF;  // Of a label that also holds an instance id.

template <class CloudType>
auto list_channels(CloudType& cloud) {
  std::vector<decltype(&cloud.points[0])> channels = {&cloud.points[0], &cloud.points[1], &cloud.points[2]};
  if (cloud.labels) channels.push_back(&*cloud.labels);
  for (auto& attribute : cloud.attributes) {
    for (auto& channel : attribute.channels) channels.push_back(&channel);
  }
  return channels;
}

// Calls copy(zero) with an unsigned integer as wide as the channel's numbers.
template <class Copy>
void with_width(const Channel& channel, Copy copy) {
  switch (size_of(channel.type)) {
    case 1:
      return copy(uint8_t());
    case 2:
      return copy(uint16_t());
    case 4:
      return copy(uint32_t());
    default:
      return copy(uint64_t());
  }
}

// For each i below `count`, copies row from_row(i) to row to_row(i), in each channel that both clouds have memory for.
template <class FromRow, class ToRow>
void copy_mapped(const Cloud& from, const Cloud& to, size_t count, FromRow from_row, ToRow to_row) {
  const auto sources = channels_of(from);
  const auto targets = channels_of(to);
  for (size_t number = 0; number < sources.size(); ++number) {
    const Channel source = *sources[number];
    const Channel target = *targets[number];
    if (!source.data || !target.data) continue;
    with_width(source, [=](auto zero) {
      for (size_t i = 0; i < count; ++i) {
        const auto value = load_unaligned<decltype(zero)>(source.data + from_row(i) * source.stride);
        store_unaligned(target.data + to_row(i) * target.stride, value);
      }
    });
  }
}

const auto same_row = [](size_t i) { return ptrdiff_t(i); };

auto listed(const Array<int32_t>& rows) {
  return [data = rows.data()](size_t i) { return ptrdiff_t(data[i]); };
}

}  // namespace

std::vector<Channel*> channels_of(Cloud& cloud) { return list_channels(cloud); }

std::vector<const Channel*> channels_of(const Cloud& cloud) { return list_channels(cloud); }

size_t row_size(const Cloud& cloud) {
  size_t size = 0;
  for (const Channel* channel : channels_of(cloud)) size += size_of(channel->type);
  return size;
}

OwnedCloud allocate_like(const Cloud& like, size_t count) {
  OwnedCloud cloud;
  static_cast<Cloud&>(cloud) = like;
  cloud.count = count;
  cloud.width = 0;
  for (Channel* channel : channels_of(cloud)) {
    const size_t size = size_of(channel->type);
    const bool is_wanted = channel->data || like.count == 0;
    channel->data = is_wanted ? cloud.storage.emplace_back(std::max<size_t>(count, 1) * size).data() : nullptr;
    channel->stride = ptrdiff_t(size);
  }
  return cloud;
}

OwnedCloud take_rows(const Cloud& cloud, const Array<int32_t>& rows) {
  OwnedCloud taken = allocate_like(cloud, rows.size());
  gather_rows(cloud, rows, taken);
  return taken;
}

void gather_rows(const Cloud& from, const Array<int32_t>& rows, const Cloud& to) {
  copy_mapped(from, to, rows.size(), listed(rows), same_row);
}

void scatter_rows(const Cloud& from, const Array<int32_t>& rows, const Cloud& to) {
  copy_mapped(from, to, rows.size(), same_row, listed(rows));
}

void copy_rows(const Cloud& from, const Cloud& to) { copy_mapped(from, to, from.count, same_row, same_row); }

Cloud slice(const Cloud& cloud, size_t begin, size_t end) {
  Cloud part = cloud;
  part.count = end - begin;
  if (cloud.width && (begin % cloud.width || end % cloud.width)) part.width = 0;
  for (Channel* channel : channels_of(part)) {
    if (channel->data) channel->data += ptrdiff_t(begin) * channel->stride;
  }
  return part;
}

Array<int64_t> class_ids(const Cloud& cloud) {
  if (!cloud.labels) return {};
  Array<int64_t> ids = load_integers(*cloud.labels, cloud.count);
  if (cloud.schema.packs_instances && size_of(cloud.labels->type) > 2) {
    for (int64_t& id : ids) id &= kClassBits;
  }
  return ids;
}

}  // namespace sgpc
