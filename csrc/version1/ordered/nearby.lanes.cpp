#include "version1/ordered/nearby.hpp"

#include <algorithm>
#include <vector>

#include "entropy/integers.hpp"
#include "version1/logarithms.hpp"

namespace sgpc::version1 {
namespace {

constexpr int kCellBits = 13;

// The newest rows of a cell, or of four. Coordinates wrap: a rare wrong neighbour costs only bits.
template <int Count>
struct alignas(32) Entries {
  uint32_t x[Count] = {}, y[Count] = {}, z[Count] = {}, after[Count] = {};  // `after` is the row plus 1, or 0.
};

SGPC_INLINE uint32_t apart(uint32_t a, uint32_t b) { return std::min(std::min(a - b, b - a), uint32_t{1} << 26); }

}  // namespace

template <>
void find_nearby<kTarget>(const int64_t* const axes[3], size_t count, int shift, int32_t* up, int32_t* side,
                          int32_t* levels) {
  std::vector<Entries<2>> cells(1 << kCellBits);
  const auto cell = [&](uint32_t x, uint32_t y) -> auto& {
    return cells[(x + (y * 0x9E3779B1u >> 16)) & ((1 << kCellBits) - 1)];
  };
  for (size_t row = 0; row < count; ++row) {
    const auto x = uint32_t(axes[0][row]);
    const auto y = uint32_t(axes[1][row]);
    const auto z = uint32_t(axes[2][row]);
    const uint32_t half = 1u << shift >> 1;
    const uint32_t first_x = (x - half) >> shift;
    const uint32_t first_y = (y - half) >> shift;
    Entries<8> near;
    SGPC_UNROLLED for (int corner = 0; corner < 4; ++corner) {
      const Entries<2>& found = cell(first_x + (corner & 1), first_y + (corner >> 1));
      std::memcpy(near.x + 2 * corner, found.x, 8);
      std::memcpy(near.y + 2 * corner, found.y, 8);
      std::memcpy(near.z + 2 * corner, found.z, 8);
      std::memcpy(near.after + 2 * corner, found.after, 8);
    }
    uint32_t keys[8], best = UINT32_MAX, second = UINT32_MAX;  // Distance, then place.
    SGPC_VECTOR_LOOP for (uint32_t i = 0; i < 8; ++i) {
      const uint32_t dx = apart(x, near.x[i]);
      const uint32_t dy = apart(y, near.y[i]);
      keys[i] = (std::max(dx, dy) + (std::min(dx, dy) + apart(z, near.z[i])) / 2) << 3 | i;
      best = std::min(best, keys[i]);
    }
    SGPC_VECTOR_LOOP for (int i = 0; i < 8; ++i) second = std::min(second, keys[i] - best - 1);
    up[row] = int32_t(near.after[best & 7] - 1);
    side[row] = int32_t(near.after[(second + best + 1) & 7] - 1);
    levels[row] = log_128(int32_t(best >> 3));
    if (row == 0) continue;
    const auto last_x = uint32_t(axes[0][row - 1]);
    const auto last_y = uint32_t(axes[1][row - 1]);
    Entries<2>& own = cell(last_x >> shift, last_y >> shift);
    own = {
        {last_x, own.x[0]}, {last_y, own.y[0]}, {uint32_t(axes[2][row - 1]), own.z[0]}, {uint32_t(row), own.after[0]}};
  }
}

}  // namespace sgpc::version1
