#include "fields/roles.hpp"

#include <algorithm>

namespace sgpc {
namespace {

// Letter case and underscores do not count.
bool is_called(const Attribute& attribute, std::initializer_list<std::string_view> names) {
  std::string plain;
  for (const char letter : attribute.name) {
    if (letter != '_') plain.push_back(letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter);
  }
  return attribute.channels.size() == 1 && std::find(names.begin(), names.end(), plain) != names.end();
}

std::optional<size_t> find_called(const Cloud& cloud, std::initializer_list<std::string_view> names) {
  for (size_t index = 0; index < cloud.attributes.size(); ++index) {
    if (is_called(cloud.attributes[index], names)) return index;
  }
  return {};
}

}  // namespace

std::optional<size_t> find_time(const Cloud& cloud) {
  return find_called(cloud, {"gpstime", "time", "timestamp", "t", "timensec", "offsettime", "timeoffset"});
}

std::optional<std::pair<size_t, size_t>> find_returns(const Cloud& cloud) {
  const auto number = find_called(cloud, {"returnnumber"});
  const auto total = find_called(cloud, {"numberofreturns"});
  const auto is_byte = [&](std::optional<size_t> index) {
    return index && cloud.attributes[*index].type == NumberType::u8;
  };
  if (!is_byte(number) || !is_byte(total)) return {};
  return std::pair{*number, *total};
}

bool holds_categories(const Attribute& attribute) { return is_called(attribute, {"instance", "pointsourceid"}); }

bool starts_colour(const Cloud& cloud, size_t index) {
  if (index + 3 > cloud.attributes.size()) return false;
  const Attribute* three = &cloud.attributes[index];
  const NumberType type = three[0].type;
  return (type == NumberType::u8 || type == NumberType::u16) && three[1].type == type && three[2].type == type &&
         is_called(three[0], {"red"}) && is_called(three[1], {"green"}) && is_called(three[2], {"blue"});
}

std::vector<Channel> find_vector(const Cloud& cloud, size_t index) {
  const Attribute& first = cloud.attributes[index];
  if (first.type != NumberType::f32 && first.type != NumberType::f64) return {};
  if (first.channels.size() == 3) return first.channels;
  std::vector<Channel> channels;
  for (size_t next = index; next < std::min(index + 3, cloud.attributes.size()); ++next) {
    const Attribute& own = cloud.attributes[next];
    if (own.type == first.type && own.channels.size() == 1) channels.push_back(own.channels[0]);
  }
  return channels.size() == 3 ? channels : std::vector<Channel>();
}

bool is_packed_colour(const Attribute& attribute) {
  return size_of(attribute.type) == 4 && is_called(attribute, {"rgb", "rgba"});
}

}  // namespace sgpc
