// Arrays and tensors cross as addresses. sgpc.kernels checks their shapes and types, and allocates the outputs.
#include <pybind11/functional.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <array>
#include <optional>

#include "geometry/cuda.hpp"
#include "geometry/gradient.hpp"
#include "geometry/knn.hpp"
#include "geometry/knn_steps.hpp"
#include "geometry/launch.hpp"
#include "geometry/normals.hpp"
#include "geometry/patches.hpp"
#include "util/error.hpp"

namespace py = pybind11;
using namespace sgpc;
using namespace sgpc::geometry;

namespace {

// Becomes whichever pointer a job's field is.
struct Address {
  uintptr_t value;

  template <class Item>
  operator Item*() const {
    return reinterpret_cast<Item*>(value);
  }
};

struct Target {
  bool is_double;
  int threads;
  std::optional<Stream> stream;
  bool gpu_steps;  // The host searches as a GPU does, which lets a machine without one test those steps.
};

template <class Job>
void run_on_host(const Job& job, const Target& target) {
  HostLauncher launcher(target.threads);
  run(job, launcher);
}

template <class T>
void run_on_host(const KnnJob<T>& job, const Target& target) {
  target.gpu_steps ? run_on_host<KnnJob<T>>(job, target) : knn(job, target.threads);
}

template <class Job>
void run_job(const Job& job, const Target& target) {
  if (!target.stream) return run_on_host(job, target);
#ifdef SGPC_CUDA
  run_on_gpu(job, *target.stream);
#else
  throw std::runtime_error("sgpc was built without CUDA: reinstall it with nvcc on the PATH, or pass CPU tensors");
#endif
}

template <template <class> class Job, class... Fields>
void dispatch(const Target& target, Fields... fields) {
  py::gil_scoped_release released;
  target.is_double ? run_job(Job<double>{fields...}, target) : run_job(Job<float>{fields...}, target);
}

BoxArrays box_arrays(const std::array<uintptr_t, 3>& boxes, int64_t count) {
  return {Address{boxes[0]}, Address{boxes[1]}, Address{boxes[2]}, count};
}

}  // namespace

PYBIND11_MODULE(_kernels, module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const Error& error) {  // Only SGPC_VECTOR can be wrong.
      py::set_error(PyExc_ValueError, error.what());
    }
  });
  py::class_<Stream>(module, "Stream").def(py::init<int, uintptr_t, std::function<uintptr_t(size_t)>>());
  py::class_<Target>(module, "Target").def(py::init<bool, int, std::optional<Stream>, bool>());

#ifdef SGPC_CUDA
  module.def("cuda_available", cuda_available);
#else
  module.def("cuda_available", [] { return false; });
#endif

  module.def("knn", [](const Target& target, uintptr_t points, uintptr_t queries, uintptr_t point_mask,
                       uintptr_t query_mask, int64_t batches, int32_t point_count, int32_t query_count, int32_t k,
                       bool indexed, bool squared, uintptr_t distances, uintptr_t indices) {
    dispatch<KnnJob>(target, Address{points}, Address{queries}, Address{point_mask}, Address{query_mask}, batches,
                     point_count, query_count, k, indexed, squared, Address{distances}, Address{indices});
  });

  module.def("gradient", [](const Target& target, uintptr_t points, uintptr_t queries, uintptr_t indices,
                            uintptr_t upstream, int64_t batches, int32_t point_count, int32_t query_count, bool squared,
                            bool is_sum, double weight, uintptr_t point_gradient, uintptr_t query_gradient) {
    dispatch<GradientJob>(target, Address{points}, Address{queries}, Address{indices}, Address{upstream}, batches,
                          point_count, query_count, squared, is_sum, weight, Address{point_gradient},
                          Address{query_gradient});
  });

  module.def("normals", [](const Target& target, uintptr_t points, uintptr_t distances, uintptr_t indices,
                           int64_t count, int32_t k, double radius, uintptr_t normals) {
    dispatch<NormalJob>(target, Address{points}, Address{distances}, Address{indices}, count, k, radius,
                        Address{normals});
  });

  module.def("fit_boxes", [](const Target& target, uintptr_t points, uintptr_t groups, int64_t point_count,
                             bool upright, const std::array<uintptr_t, 3>& boxes, int64_t box_count) {
    dispatch<FitJob>(target, Address{points}, Address{groups}, point_count, upright, box_arrays(boxes, box_count));
  });

  module.def("extract_patches", [](const Target& target, uintptr_t points, uintptr_t labels, uintptr_t box_labels,
                                   int64_t point_count, const std::array<uintptr_t, 3>& boxes, int64_t box_count,
                                   int64_t size, uintptr_t counts, uintptr_t indices, uintptr_t patches) {
    dispatch<PatchJob>(target, Address{points}, Address{labels}, Address{box_labels}, point_count,
                       box_arrays(boxes, box_count), size, Address{counts}, Address{indices}, Address{patches});
  });
}
