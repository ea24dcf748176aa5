// The one threading utility of the kernels. Not OpenMP, which hangs after fork().
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace sgpc {

// Calls body(begin, end) on consecutive blocks of at most `grain` of [0, count), on up to `threads` threads, the
// caller's among them. Blocks do not depend on the thread count. The first exception is rethrown. Do not nest.
template <class Body>
void parallel_for(size_t count, size_t grain, int threads, Body body) {
  std::atomic<size_t> next{0};
  std::exception_ptr failure;
  std::once_flag failed;
  const auto work = [&] {
    try {
      for (size_t begin; (begin = next.fetch_add(grain)) < count;) body(begin, std::min(begin + grain, count));
    } catch (...) {
      std::call_once(failed, [&] { failure = std::current_exception(); });
      next = count;
    }
  };
  const size_t workers = std::min<size_t>(std::max(threads, 1), (count + grain - 1) / grain);
  std::vector<std::thread> helpers;
  try {
    for (size_t i = 1; i < workers; ++i) helpers.emplace_back(work);
  } catch (const std::exception&) {  // The system has no more threads to give, so those that started do the work.
  }
  work();
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace sgpc
