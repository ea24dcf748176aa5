#include "version1/octree/cells.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "entropy/integers.hpp"

namespace sgpc::version1 {

Grouping group_cells(const Key* keys, size_t count, int levels) {
  struct Item {
    Key key;
    int32_t row;
  };
  const Key kept = (Key{1} << (kAxisBits - levels)) - 1;
  std::vector<Item> items(count), moved(count);
  Key used = 0;
  for (size_t row = 0; row < count; ++row) {
    items[row] = {keys[row] >> levels & key_of(kept, kept, kept), int32_t(row)};
    used |= items[row].key;
  }
  // A radix sort on the bits that are used.
  constexpr int kDigit = 11;
  for (int shift = 0; shift < 63; ++shift) {
    if (!(used >> shift & 1)) continue;
    std::vector<int32_t> places((1 << kDigit) + 1);
    const auto digit = [&](const Item& item) { return item.key >> shift & ((1 << kDigit) - 1); };
    for (const Item& item : items) ++places[digit(item) + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    for (const Item& item : items) moved[places[digit(item)]++] = item;
    items.swap(moved);
    shift += kDigit - 1;
  }

  Grouping grouping{std::vector<Key>(count + 1), std::vector<int32_t>(count), std::vector<int32_t>(count + 1)};
  size_t cells = 0;
  for (size_t i = 0; i < count; ++i) {
    grouping.rows[i] = items[i].row;
    grouping.keys[cells] = items[i].key;
    grouping.starts[cells] = int32_t(i);
    cells += i == 0 || items[i].key != items[i - 1].key;
  }
  grouping.starts[cells] = int32_t(count);
  grouping.keys.resize(cells);
  grouping.starts.resize(cells + 1);
  return grouping;
}

void earlier_neighbours(const Key* keys, size_t count, int32_t* up, int32_t* side, uint8_t* context_ids) {
  // Squared, with height counting double: classes lie in layers.
  static constexpr std::array<uint8_t, Window::kSlots> kDistances = [] {
    std::array<uint8_t, Window::kSlots> distances{};
    for (int slot = 0; slot < Window::kSlots; ++slot) {
      const int x = slot % 5 - 2;
      const int y = slot / 5 % 5 - 2;
      const int z = slot / 25 - 2;
      distances[slot] = uint8_t(x * x + y * y + 2 * z * z);
    }
    return distances;
  }();
  Window window(keys, count);
  for (size_t cell = 0; cell < count; ++cell) {
    uint64_t best = ~uint64_t{0};
    uint64_t second = best;
    uint64_t previous = 255;
    window.around<13>(cell, [&](int slot) {
      const int32_t other = window.cell_in(slot);
      const uint64_t key = size_t(other) + 1 < cell ? uint64_t{kDistances[slot]} << 32 | uint32_t(other) : ~uint64_t{0};
      second = std::min(second, std::max(best, key));
      best = std::min(best, key);
      previous = size_t(other) + 1 == cell ? kDistances[slot] : previous;
    });
    const auto level = [](uint64_t distance) { return (distance > 1) + (distance > 3) + (distance > 16); };
    up[cell] = int32_t(best);
    side[cell] = int32_t(second);
    context_ids[cell] = uint8_t(4 * level(previous) + level(best >> 32));
  }
}

}  // namespace sgpc::version1
