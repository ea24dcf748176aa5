#include <cuda_runtime.h>

#include <algorithm>
#include <stdexcept>
#include <string>

#include "geometry/cuda.hpp"
#include "geometry/gradient.hpp"
#include "geometry/knn_steps.hpp"
#include "geometry/normals.hpp"
#include "geometry/patches.hpp"

namespace sgpc::geometry {

constexpr int kBlockSize = 4 * kWarpSize;
constexpr int64_t kScratchBlock = 8 << 20, kScratchAlignment = 256;  // Bytes.

static void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

template <class Body>
__global__ void __launch_bounds__(kBlockSize) each_kernel(int64_t count, Body body) {
  const int64_t i = int64_t(blockIdx.x) * kBlockSize + threadIdx.x;
  if (i < count) body(i);
}

struct CudaLauncher {
  const Stream& stream;
  uintptr_t scratch = 0;
  int64_t scratch_left = 0;

  template <class Body>
  void each(int64_t count, Body body, int64_t /*grain*/ = 0) const {
    if (count == 0) return;
    const auto handle = reinterpret_cast<cudaStream_t>(stream.handle);
    each_kernel<<<unsigned(blocks(count, kBlockSize)), kBlockSize, 0, handle>>>(count, body);
    check(cudaGetLastError());
  }

  // Asking the caller takes longer than a small kernel runs, so arrays share blocks.
  template <class Item>
  Item* allocate(int64_t count) {
    const int64_t bytes = blocks(count * sizeof(Item), kScratchAlignment) * kScratchAlignment;
    if (bytes > scratch_left) {
      scratch_left = std::max(bytes, kScratchBlock);
      scratch = stream.allocate(scratch_left);
    }
    scratch_left -= bytes;
    return reinterpret_cast<Item*>(scratch + scratch_left);
  }
};

bool cuda_available() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}

template <class Job>
void run_on_gpu(const Job& job, const Stream& stream) {
  check(cudaSetDevice(stream.device));
  CudaLauncher launcher{stream};
  run(job, launcher);
}

template void run_on_gpu(const KnnJob<float>&, const Stream&);
template void run_on_gpu(const KnnJob<double>&, const Stream&);
template void run_on_gpu(const GradientJob<float>&, const Stream&);
template void run_on_gpu(const GradientJob<double>&, const Stream&);
template void run_on_gpu(const NormalJob<float>&, const Stream&);
template void run_on_gpu(const NormalJob<double>&, const Stream&);
template void run_on_gpu(const FitJob<float>&, const Stream&);
template void run_on_gpu(const FitJob<double>&, const Stream&);
template void run_on_gpu(const PatchJob<float>&, const Stream&);
template void run_on_gpu(const PatchJob<double>&, const Stream&);

}  // namespace sgpc::geometry
