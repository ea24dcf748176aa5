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

py::list as_bytes(const std::vector<std::string_view>& texts) {
  py::list list;
  for (std::string_view text : texts) list.append(py::bytes(text.data(), text.size()));
  return list;
}

py::tuple parse_rows(const py::bytes& data, const std::vector<bool>& is_word, char separator, char decimal_mark) {
  const size_t width = is_word.size();
  if (width < 2) throw py::value_error("a row must have 2 columns or more");
  const std::string_view text = data;
  sgpc::ParsedRows parsed;
  {
    py::gil_scoped_release release;
    parsed = sgpc::parse_rows(text, is_word, separator, decimal_mark);
  }
  py::list words;
  for (const auto& column : parsed.words) words.append(as_bytes(column));
  const std::vector<size_t> shape{parsed.numbers.size() / width, width};
  return py::make_tuple(py::array_t<double>(shape, parsed.numbers.data()), words, as_bytes(parsed.other_lines));
}

}  // namespace

PYBIND11_MODULE(_formats, module) {
  module.def("format_rows", &format_rows);
  module.def("parse_rows", &parse_rows);
}
