#include "bindings/codecs.hpp"
#include "version1/columns.hpp"
#include "version1/nearby.hpp"
#include "version1/network.hpp"

namespace sgpc::bindings {
namespace {

// (up, side, kinds, guides, is_centred): the fields of sgpc.codecs.columns.Surroundings.
using Arrays = std::tuple<Optional<int32_t>, Optional<int32_t>, Optional<uint8_t>, std::vector<Array<int64_t>>, bool>;

// The network of the learned model, which brings along that of the levels.
struct ColumnNetwork : Network {
  Network levels;
};

Column column_of(size_t count, const Arrays& arrays, int model, int64_t size, const Network* network) {
  const auto& [up, side, kinds, guides, is_centred] = arrays;
  Column column{{count, data_of(up, count), data_of(side, count), data_of(kinds, count), {}, is_centred}};
  require(guides.size() <= kMostGuides, "a column has too many guides");
  for (size_t i = 0; i < guides.size(); ++i) column.guides[i] = data_of(guides[i], count);
  require(0 <= model && model <= int(Form::clock), "bad model");
  column.form = Form(model), column.size = size, column.network = network;
  require(size >= (column.form == Form::voted || column.form == Form::clock), "bad size");
  require(size <= (column.form == Form::clock ? int64_t{1} << 42 : kLargestAlphabet), "bad size");
  return column;
}

}  // namespace

void bind_columns(py::module_& module) {
  py::class_<ColumnNetwork, Network>(module, "ColumnNetwork")
      .def(py::init([](const Network& learned, const Network& levels) {
        return ColumnNetwork{learned, levels};
      }))
      .def_readonly("levels", &ColumnNetwork::levels);
  module.attr("LARGEST_ALPHABET") = kLargestAlphabet;
  module.def("encode_column", [](const Array<int64_t>& values, const Arrays& arrays, int model, int64_t size,
                                 const Network* network, size_t trial_rows) {
    Column column = column_of(values.size(), arrays, model, size, network);
    column.trial_rows = trial_rows;
    const auto [coded, raw] = without_gil([&] { return encode_column(values.data(), column); });
    return std::pair(py::bytes(coded), py::bytes(raw));
  });
  module.def("decode_column", [](const py::buffer& coded, const py::buffer& raw, size_t count, const Arrays& arrays,
                                 int model, int64_t size, const Network* network) {
    const Column column = column_of(count, arrays, model, size, network);
    Array<int64_t> values(count);
    without_gil([&, first = view_of(coded), second = view_of(raw), out = values.mutable_data()] {
      decode_column(first, second, column, out);
    });
    return values;
  });
  module.def("find_nearby", [](const std::array<Array<int64_t>, 3>& axes, int shift) {
    require(0 <= shift && shift <= 30, "bad cell size");
    const size_t count = axes[0].size();
    const int64_t* columns[3] = {axes[0].data(), data_of(axes[1], count), data_of(axes[2], count)};
    Array<int32_t> found({size_t{3}, count});
    without_gil(
        [&, out = found.mutable_data()] { find_nearby(columns, count, shift, out, out + count, out + 2 * count); });
    return found;
  });
  module.def("rank_values", [](const Array<int64_t>& values, size_t most) {
    Array<int64_t> ranks(values.size());
    const auto table =
        without_gil([&, out = ranks.mutable_data()] { return rank_values(values.data(), values.size(), most, out); });
    return std::pair(to_array(table), ranks);
  });
}

}  // namespace sgpc::bindings
