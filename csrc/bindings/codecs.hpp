// What the binding files of sgpc._codecs share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <string_view>
#include <vector>

namespace sgpc::version1 {}

namespace sgpc::bindings {

namespace py = pybind11;
using namespace version1;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

template <class T>
using Optional = std::optional<Array<T>>;

inline void require(bool condition, const char* fault) {
  if (!condition) throw py::value_error(fault);
}

template <class T>
const T* data_of(const Array<T>& array, size_t size) {
  require(size_t(array.size()) == size, "an array has the wrong size");
  return array.data();
}

template <class T>
const T* data_of(const Optional<T>& array, size_t size) {
  return array ? data_of(*array, size) : nullptr;
}

template <class T>
Array<T> to_array(const std::vector<T>& values) {
  return Array<T>(values.size(), values.data());
}

inline std::string_view view_of(const py::buffer& stream) {
  const py::buffer_info info = stream.request();
  require(info.ndim == 1 && info.strides[0] == 1, "a stream must be bytes");
  return {static_cast<const char*>(info.ptr), size_t(info.size)};
}

template <class T>
T field(const py::object& from, const char* name) {
  return from.attr(name).cast<T>();
}

template <class Work>
auto without_gil(Work work) {
  py::gil_scoped_release released;
  return work();
}

void bind_network(py::module_& module);
void bind_columns(py::module_& module);
void bind_scan(py::module_& module);
void bind_octree(py::module_& module);

}  // namespace sgpc::bindings
