#include "util/memory_pool.hpp"

#include <new>

#ifndef __has_feature
#define __has_feature(name) 0
#endif

namespace sgpc {
namespace {

constexpr size_t kCacheLine = 64;
constexpr std::align_val_t kAlignment{kCacheLine};

constexpr size_t kMostKeptBytes = 48 << 20;
constexpr size_t kMostKeptBlocks = 256;

// A sanitizer or Valgrind must see every block as it is.
bool suits_pool(size_t size) {
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer) || defined(SGPC_NO_MEMORY_POOL)
  constexpr size_t kLargest = 0;
#else
  constexpr size_t kLargest = kMostKeptBytes / 4;
#endif
  constexpr size_t kSmallest = 32 << 10;
  return size >= kSmallest && size <= kLargest;
}

// A block that suits a pool has its capacity in the cache line before it.
void* start_of(void* block) { return static_cast<char*>(block) - kCacheLine; }
size_t& capacity_of(void* block) { return *static_cast<size_t*>(start_of(block)); }

thread_local MemoryPool* pool_in_use = nullptr;

}  // namespace

void* allocate_block(size_t size) {
  if (!suits_pool(size)) return ::operator new(size, kAlignment);
  if (void* kept = pool_in_use ? pool_in_use->take(size) : nullptr) return kept;
  const size_t capacity = size + size / 16;  // The next scan may have a few more points.
  void* block = static_cast<char*>(::operator new(kCacheLine + capacity, kAlignment)) + kCacheLine;
  capacity_of(block) = capacity;
  return block;
}

void free_block(void* block, size_t size) noexcept {
  if (!suits_pool(size)) return ::operator delete(block, kAlignment);
  if (!pool_in_use || !pool_in_use->keep(block)) ::operator delete(start_of(block), kAlignment);
}

MemoryPool::Use::Use(MemoryPool* pool) : before_(pool_in_use) { pool_in_use = pool; }

MemoryPool::Use::~Use() { pool_in_use = before_; }

MemoryPool* MemoryPool::in_use() { return pool_in_use; }

MemoryPool::MemoryPool() { blocks_.reserve(kMostKeptBlocks + 1); }

MemoryPool::~MemoryPool() {
  for (void* block : blocks_) ::operator delete(start_of(block), kAlignment);
}

// The newest block that fits without much waste, since that is the likeliest to be in the cache.
void* MemoryPool::take(size_t size) {
  if (is_busy_.test_and_set(std::memory_order_acquire)) return nullptr;
  void* found = nullptr;
  for (size_t i = blocks_.size(); i-- > 0 && !found;) {
    const size_t capacity = capacity_of(blocks_[i]);
    if (capacity < size || capacity > size + size / 2) continue;
    found = blocks_[i];
    kept_bytes_ -= capacity;
    blocks_.erase(blocks_.begin() + ptrdiff_t(i));
  }
  is_busy_.clear(std::memory_order_release);
  return found;
}

bool MemoryPool::keep(void* block) {
  if (is_busy_.test_and_set(std::memory_order_acquire)) return false;
  blocks_.push_back(block);
  kept_bytes_ += capacity_of(block);
  while (kept_bytes_ > kMostKeptBytes || blocks_.size() > kMostKeptBlocks) {
    kept_bytes_ -= capacity_of(blocks_[0]);
    ::operator delete(start_of(blocks_[0]), kAlignment);
    blocks_.erase(blocks_.begin());
  }
  is_busy_.clear(std::memory_order_release);
  return true;
}

}  // namespace sgpc
