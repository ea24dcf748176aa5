// The module sgpc._codecs, and the range coder for tables that Python supplies.
#include "bindings/codecs.hpp"

#include "entropy/range_coder.hpp"
#include "version1/permutation.hpp"

namespace sgpc::bindings {
namespace {

// Calls visit(i, bounds, count) with the table of each value.
template <class Visit>
void for_tables(const Array<int32_t>& tables, const Array<int32_t>& choices, Visit visit) {
  require(tables.ndim() == 2 && tables.shape(1) >= 2, "tables must have shape (T, symbols + 1)");
  const auto count = static_cast<int>(tables.shape(1) - 1);
  for (py::ssize_t table = 0; table < tables.shape(0); ++table) {
    const int32_t* bounds = tables.data(table);
    const bool rises = std::adjacent_find(bounds, bounds + count + 1, std::greater_equal<>()) == bounds + count + 1;
    require(rises && bounds[0] == 0 && bounds[count] == 65536, "a table must rise strictly from 0 to 65536");
  }
  for (py::ssize_t i = 0; i < choices.size(); ++i) visit(i, tables.data(choices.data()[i]), count);
}

py::bytes encode_by_tables(const Array<int32_t>& symbols, const Array<int32_t>& tables, const Array<int32_t>& choices) {
  const int32_t* values = data_of(symbols, choices.size());
  Encoder coder;
  for_tables(tables, choices, [&](size_t i, const int32_t* bounds, int count) {
    require(0 <= values[i] && values[i] < count, "a symbol is outside its table");
    code_by_table(coder, values[i], bounds, count);
  });
  return coder.finish();
}

Array<int32_t> decode_by_tables(const py::buffer& stream, const Array<int32_t>& tables, const Array<int32_t>& choices) {
  Array<int32_t> symbols(choices.size());
  Decoder coder(view_of(stream));
  for_tables(tables, choices, [&, values = symbols.mutable_data()](size_t i, const int32_t* bounds, int count) {
    values[i] = code_by_table(coder, 0, bounds, count);
  });
  return symbols;
}

py::bytes encode_permutation(const Array<int32_t>& rows) {
  const auto is_row = [&](int32_t row) { return 0 <= row && row < rows.size(); };
  require(rows.size() <= 1 << 22 && std::all_of(rows.data(), rows.data() + rows.size(), is_row), "bad rows");
  Encoder coder;
  code_permutation(coder, rows.data(), static_cast<uint32_t>(rows.size()));
  return coder.finish();
}

Array<int32_t> decode_permutation(const py::buffer& stream, uint32_t count) {
  require(count <= 1 << 22, "too many rows");
  Array<int32_t> rows(count);
  Decoder coder(view_of(stream));
  code_permutation(coder, rows.mutable_data(), count);
  return rows;
}

}  // namespace

PYBIND11_MODULE(_codecs, module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const std::string message = std::string("damaged chunk: ") + error.what();
      py::set_error(py::module_::import("sgpc.errors").attr("CorruptError"), message.c_str());
    }
  });
  module.def("encode_by_tables", &encode_by_tables);
  module.def("decode_by_tables", &decode_by_tables);
  module.def("encode_permutation", &encode_permutation);
  module.def("decode_permutation", &decode_permutation);
  bind_network(module);
  bind_columns(module);
  bind_scan(module);
  bind_octree(module);
}

}  // namespace sgpc::bindings
