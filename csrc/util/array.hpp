// The array that holds one value a row or cell.
#pragma once

#include <cstddef>
#include <vector>

#include "util/memory_pool.hpp"

namespace sgpc {

// Starts each array on a cache line, so that no vector load crosses two.
template <class T>
struct CacheAligned {
  using value_type = T;

  CacheAligned() = default;
  template <class Other>
  CacheAligned(const CacheAligned<Other>&) {}

  T* allocate(size_t count) { return static_cast<T*>(allocate_block(count * sizeof(T))); }
  void deallocate(T* values, size_t count) { free_block(values, count * sizeof(T)); }
  bool operator==(const CacheAligned&) const { return true; }
  bool operator!=(const CacheAligned&) const { return false; }
};

template <class T>
using Array = std::vector<T, CacheAligned<T>>;

}  // namespace sgpc
