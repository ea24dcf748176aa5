// How far each decoded value of a frame may be from its original.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cloud/bound.hpp"

namespace sgpc {

// Class ids and stamps run from -2^63 to 2^64 - 1.
using WideInteger = __int128;

// The class id whose low 64 bits these are, among labels of this type.
inline WideInteger widened(int64_t id, NumberType label_type) {
  return label_type == NumberType::u64 ? WideInteger(uint64_t(id)) : WideInteger(id);
}

template <class Key>
using ToleranceTable = std::vector<std::pair<Key, double>>;

// In the cloud's unit, and 0 is exact. A point's Euclidean bound is its class's, else its layer's, else `distance`.
struct Tolerance {
  std::optional<double> distance;
  ToleranceTable<WideInteger> classes;
  ToleranceTable<WideInteger> layers;
  std::optional<std::array<double, 3>> axes;  // They hold as well, and may stand alone.
  ToleranceTable<std::string> attributes;     // Each in its own unit. The others are exact.

  bool goes_by_label() const { return !classes.empty() || !layers.empty(); }
};

template <class Key>
std::optional<double> look_up(const ToleranceTable<Key>& table, const Key& key) {
  const auto found = std::find_if(table.begin(), table.end(), [&](const auto& row) { return row.first == key; });
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace sgpc
