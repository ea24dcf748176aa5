#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "formats/text.hpp"

namespace py = pybind11;

namespace {

template <class T>
bool add_column(const py::array& values, std::vector<sgpc::TextColumn>& columns) {
  if (!py::isinstance<py::array_t<T, py::array::c_style>>(values)) return false;
  columns.emplace_back(static_cast<const T*>(values.data()));
  return true;
}

py::bytes format_rows(const std::vector<py::array>& arrays, char separator, char decimal_mark) {
  const py::ssize_t rows = arrays.empty() ? 0 : arrays[0].size();
  std::vector<sgpc::TextColumn> columns;
  for (const py::array& values : arrays) {
    if (values.size() != rows) throw py::value_error("columns must have the same length");
    if (!add_column<float>(values, columns) && !add_column<double>(values, columns) &&
        !add_column<int64_t>(values, columns) && !add_column<uint64_t>(values, columns)) {
      throw py::type_error("a column must be contiguous float32, float64, int64 or uint64");
    }
  }
  std::string text;
  {
    py::gil_scoped_release release;
    text = sgpc::format_rows(columns, static_cast<size_t>(rows), separator, decimal_mark);
  }
  return py::bytes(text);
}

}  // namespace

PYBIND11_MODULE(_formats, module) { module.def("format_rows", &format_rows); }
