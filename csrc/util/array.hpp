// The array that holds one value a row or cell.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace sgpc {

// Starts each array on a cache line, so that no vector load crosses two.
template <class T>
struct CacheAligned {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};

  CacheAligned() = default;
  template <class Other>
  CacheAligned(const CacheAligned<Other>&) {}

  T* allocate(size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), kAlignment)); }
  void deallocate(T* values, size_t) { ::operator delete(values, kAlignment); }
  bool operator==(const CacheAligned&) const { return true; }
  bool operator!=(const CacheAligned&) const { return false; }
};

template <class T>
using Array = std::vector<T, CacheAligned<T>>;

}  // namespace sgpc
