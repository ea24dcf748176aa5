// Runs the kernels on a CUDA stream. Nothing here allocates or waits, so a CUDA graph can capture it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace sgpc::geometry {

struct Stream {
  int device;
  uintptr_t handle;
  std::function<uintptr_t(size_t bytes)> allocate;  // Scratch memory on the device, in the stream's order.
};

// False with no driver or no GPU.
bool cuda_available();

// For each kernel's job, of float and double. A launch that fails throws std::runtime_error.
template <class Job>
void run_on_gpu(const Job& job, const Stream& stream);

}  // namespace sgpc::geometry
