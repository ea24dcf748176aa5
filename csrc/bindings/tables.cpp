// The range coder for tables that Python supplies, which is all that the latent method needs.

#include "bindings/clouds.hpp"
#include "entropy/range_coder.hpp"

namespace sgpc::bindings {
namespace {

using Integers = py::array_t<int32_t, py::array::c_style | py::array::forcecast>;

void require(bool condition, const char* what_is_wrong) {
  if (!condition) throw py::value_error(what_is_wrong);
}

// Calls visit(i, bounds, count) with the table of each value.
template <class Visit>
void for_tables(const Integers& tables, const Integers& choices, Visit visit) {
  require(tables.ndim() == 2 && tables.shape(1) >= 2, "tables must have shape (T, symbols + 1)");
  const auto count = static_cast<int>(tables.shape(1) - 1);
  for (py::ssize_t table = 0; table < tables.shape(0); ++table) {
    const int32_t* bounds = tables.data(table);
    const bool rises = std::adjacent_find(bounds, bounds + count + 1, std::greater_equal<>()) == bounds + count + 1;
    require(rises && bounds[0] == 0 && bounds[count] == 65536, "a table must rise strictly from 0 to 65536");
  }
  for (py::ssize_t i = 0; i < choices.size(); ++i) visit(i, tables.data(choices.data()[i]), count);
}

py::bytes encode_by_tables(const Integers& symbols, const Integers& tables, const Integers& choices) {
  require(symbols.size() == choices.size(), "each symbol needs a table");
  const int32_t* values = symbols.data();
  Encoder coder;
  for_tables(tables, choices, [&](size_t i, const int32_t* bounds, int count) {
    require(0 <= values[i] && values[i] < count, "a symbol is outside its table");
    code_by_table(coder, values[i], bounds, count);
  });
  return coder.finish();
}

Integers decode_by_tables(py::handle stream, const Integers& tables, const Integers& choices) {
  Integers symbols(choices.size());
  Decoder coder(to_bytes(stream));
  for_tables(tables, choices, [&, values = symbols.mutable_data()](size_t i, const int32_t* bounds, int count) {
    values[i] = code_by_table(coder, 0, bounds, count);
  });
  return symbols;
}

}  // namespace

void bind_tables(py::module_& module) {
  module.def("encode_by_tables", &encode_by_tables);
  module.def("decode_by_tables", &decode_by_tables);
}

}  // namespace sgpc::bindings
