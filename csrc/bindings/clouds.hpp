// Between Python's objects and the core's.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string>
#include <string_view>
#include <vector>

#include "cloud/cloud.hpp"
#include "cloud/tolerance.hpp"

namespace sgpc::bindings {

namespace py = pybind11;

constexpr std::string_view kUnitNames[] = {"m", "ft", "us-ft", "deg"};  // In the order of `Unit`.

// A PointCloud's own memory, which it keeps alive. It needs the GIL to be made and to be destroyed, but not to be used.
struct CloudView : Cloud {
  explicit CloudView(py::handle point_cloud);
  std::vector<py::array> arrays;
};

// An (N, 3) array as a cloud of points alone. The array must outlive it.
Cloud cloud_of_points(const py::array& points);
// From None, a built-in schema's name, or a Schema.
Schema to_schema(py::handle schema);
py::dtype to_dtype(NumberType type);

// Of any contiguous buffer, which must outlive the view and keep its size.
std::string_view to_bytes(py::handle buffer);
// UTF-8 in which lone surrogates are allowed.
std::string to_text(py::handle text);
py::str from_text(std::string_view text);

MemoryPool& module_pool();

template <class Work>
auto without_gil(Work work) {
  const py::gil_scoped_release released;
  const MemoryPool::Use use(&module_pool());
  return work();
}

// The parts of the module sgpc._core.
void bind_container(py::module_& module);
void bind_header(py::module_& module);
void bind_frames(py::module_& module);
void bind_tables(py::module_& module);
void bind_graph(py::module_& module);

}  // namespace sgpc::bindings

template <>
struct pybind11::detail::type_caster<sgpc::WideInteger> {
  PYBIND11_TYPE_CASTER(sgpc::WideInteger, const_name("int"));

  bool load(handle source, bool) {
    if (!PyIndex_Check(source.ptr())) return false;
    const int_ number = reinterpret_steal<object>(PyNumber_Index(source.ptr()));
    if (number.attr("bit_length")().cast<int>() > 100) throw value_error("a number is too large to store");
    const auto high = (number >> int_(64)).cast<int64_t>();
    value = high * (sgpc::WideInteger(1) << 64) + PyLong_AsUnsignedLongLongMask(number.ptr());
    return true;
  }

  static handle cast(sgpc::WideInteger number, return_value_policy, handle) {
    if (number == int64_t(number)) return int_(int64_t(number)).release();
    return ((int_(int64_t(number >> 64)) << int_(64)) + int_(uint64_t(number))).release();
  }
};
