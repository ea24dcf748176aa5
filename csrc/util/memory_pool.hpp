// Memory for arrays. The system takes a large block back as soon as it is freed, and touching it anew costs a page
// fault for every 4 kB, over a thousand of them for one scan. A pool keeps such blocks from one call to the next.
#pragma once

#include <atomic>
#include <cstddef>
#include <vector>

namespace sgpc {

// Blocks start on a cache line. Any thread may free one, with or without a pool.
void* allocate_block(size_t size);
void free_block(void* block, size_t size) noexcept;

// Threads may share it.
class MemoryPool {
 public:
  // While this exists, the thread's blocks come from `pool` and go back to it. It may be null.
  class Use {
   public:
    explicit Use(MemoryPool* pool);
    Use(const Use&) = delete;
    ~Use();

   private:
    MemoryPool* before_;
  };

  static MemoryPool* in_use();  // By this thread.

  MemoryPool();
  ~MemoryPool();

 private:
  friend void* allocate_block(size_t size);
  friend void free_block(void* block, size_t size) noexcept;

  void* take(size_t size);
  bool keep(void* block);

  // Nobody waits for it: a thread that finds it set does without the pool. So fork() cannot leave a child stuck.
  std::atomic_flag is_busy_ = ATOMIC_FLAG_INIT;
  std::vector<void*> blocks_;  // The oldest first.
  size_t kept_bytes_ = 0;
};

}  // namespace sgpc
