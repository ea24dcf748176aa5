// A kernel is a function run(job, launcher) that makes a series of launcher.each(count, body) calls, where the items
// of one call are independent, and takes its scratch memory from launcher.allocate<Item>(count). HostLauncher runs it
// on threads, and the launcher in cuda.cu on a stream.
#pragma once

#include <memory>
#include <vector>

#include "geometry/tree.hpp"
#include "util/parallel.hpp"

namespace sgpc::geometry {

class HostLauncher {
 public:
  explicit HostLauncher(int threads) : threads_(threads) {}

  // Each aligned run of `grain` items stays on one thread.
  template <class Body>
  void each(int64_t count, Body body, int64_t grain = 4096) const {
    parallel_for(count, grain, threads_, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) body(int64_t(i));
    });
  }

  template <class Item>
  Item* allocate(int64_t count) {
    const std::shared_ptr<Item[]> items(new Item[count]);
    held_.push_back(items);
    return items.get();
  }

 private:
  int threads_;
  std::vector<std::shared_ptr<void>> held_;
};

}  // namespace sgpc::geometry
