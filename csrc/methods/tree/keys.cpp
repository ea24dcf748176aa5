#include "methods/tree/keys.hpp"

#include "entropy/integers.hpp"

namespace sgpc {

int depth_of(const Keys& keys) { return (bit_length(keys.back()) + 2) / 3; }

Occupancy ascend(Keys& keys) {
  Occupancy occupancy(keys.size());
  size_t count = 0;
  Key previous = ~Key{0};
  unsigned children = 0;
  // Without branches: where one parent ends cannot be foreseen.
  for (const Key key : keys) {
    const unsigned is_new = key >> 3 != previous;
    previous = key >> 3;
    children = (children & (is_new - 1)) | 1u << (key & 7);
    count += is_new;
    keys[count - 1] = previous;
    occupancy[count - 1] = uint8_t(children);
  }
  keys.resize(count);
  occupancy.resize(count);
  return occupancy;
}

size_t count_children(const Occupancy& occupancy) {
  size_t count = 0;
  for (const uint8_t children : occupancy) count += kChildCounts[children];
  return count;
}

Keys children_of(const Keys& keys, const Occupancy& occupancy) {
  Keys children(count_children(occupancy) + 1);
  Key* next = children.data();
  for (size_t cell = 0; cell < keys.size(); ++cell) {
    const Key first = keys[cell] << 3;
    const unsigned present = occupancy[cell];
    SGPC_UNROLLED for (int child = 0; child < 8; ++child) {
      *next = first | child;
      next += present >> child & 1;
    }
  }
  children.pop_back();
  return children;
}

}  // namespace sgpc
