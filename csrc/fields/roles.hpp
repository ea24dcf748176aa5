// The few attributes that are known by their name or shape. All else about a field is found from its values.
#pragma once

#include <optional>

#include "cloud/cloud.hpp"

namespace sgpc {

// The attribute that holds each row's time: the first of one column with a name such as `gps_time` or `t`.
std::optional<size_t> find_time(const Cloud& cloud);

// `return_number` and `number_of_returns`, if both are single bytes.
std::optional<std::pair<size_t, size_t>> find_returns(const Cloud& cloud);

// Whether its values are known to be ids, whose order means nothing.
bool holds_categories(const Attribute& attribute);

// Whether the attribute at `index` and the two after it are `red`, `green` and `blue`, of 8 or 16 unsigned bits.
bool starts_colour(const Cloud& cloud, size_t index);

// The channels of the attribute at `index`, or of it and the two after it, if they are three of float32 or float64.
std::vector<Channel> find_vector(const Cloud& cloud, size_t index);

// Whether it is four 8-bit channels in one 32-bit number, as PCL stores colour.
bool is_packed_colour(const Attribute& attribute);

}  // namespace sgpc
