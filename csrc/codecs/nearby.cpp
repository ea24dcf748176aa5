#include "codecs/nearby.hpp"

#include <algorithm>
#include <vector>

#include "entropy/integers.hpp"

namespace sgpc {

void find_nearby(const int64_t* const axes[3], size_t count, int shift, int32_t* up, int32_t* side, int32_t* levels) {
  // Coordinates wrap: a rare wrong neighbour costs only bits.
  struct Entry {
    uint32_t x = 0, y = 0, z = 0;
    int32_t row = -1;
  };
  constexpr int kBits = 14;
  std::vector<Entry> cells(2 << kBits);
  const auto cell = [&](uint32_t x, uint32_t y) {
    return &cells[2 * ((x + (y * 0x9E3779B1u >> 16)) & ((1 << kBits) - 1))];
  };
  const auto apart = [](uint32_t a, uint32_t b) { return std::min(std::min(a - b, b - a), uint32_t{1} << 28); };
  Entry last;
  for (size_t row = 0; row < count; ++row) {
    const Entry here{uint32_t(axes[0][row]), uint32_t(axes[1][row]), uint32_t(axes[2][row]), int32_t(row)};
    const uint32_t half = 1u << shift >> 1, x = (here.x - half) >> shift, y = (here.y - half) >> shift;
    uint64_t best = ~uint64_t{0}, second = best;  // Distance, then row.
    for (int corner = 0; corner < 4; ++corner) {
      const Entry* entries = cell(x + (corner & 1), y + (corner >> 1));
      for (const Entry& other : {entries[0], entries[1]}) {
        const uint32_t dx = apart(here.x, other.x), dy = apart(here.y, other.y);
        const uint32_t distance = std::max(dx, dy) + (std::min(dx, dy) + apart(here.z, other.z)) / 2;
        const uint64_t key = uint64_t{distance} << 32 | uint32_t(other.row);
        second = std::min(second, std::max(best, key)), best = std::min(best, key);
      }
    }
    up[row] = int32_t(best), side[row] = int32_t(second), levels[row] = log_128(int32_t(best >> 32));
    Entry* entries = cell(last.x >> shift, last.y >> shift);
    entries[1] = entries[0], entries[0] = last, last = here;
  }
}

}  // namespace sgpc
