#include "bindings/codecs.hpp"
#include "codecs/columns.hpp"
#include "codecs/nearby.hpp"
#include "entropy/network.hpp"

namespace sgpc::bindings {
namespace {

// (up, side, kinds, guides, is_centred): the fields of sgpc.codecs.columns.Surroundings.
using Arrays = std::tuple<Optional<int32_t>, Optional<int32_t>, Optional<uint8_t>, std::vector<Array<int64_t>>, bool>;

Surroundings surroundings(const Arrays& arrays, size_t count) {
  const auto& [up, side, kinds, guides, is_centred] = arrays;
  Surroundings around{count, data_of(up, count), data_of(side, count), data_of(kinds, count), {}, is_centred};
  require(guides.size() <= 2, "a column has at most two guides");
  for (size_t i = 0; i < guides.size(); ++i) around.guides[i] = data_of(guides[i], count);
  return around;
}

void check_alphabet(int alphabet) { require(1 <= alphabet && alphabet <= kLargestAlphabet, "bad alphabet"); }

}  // namespace

void bind_columns(py::module_& module) {
  module.attr("LARGEST_ALPHABET") = kLargestAlphabet;
  module.def("encode_symbols", [](const Array<int64_t>& values, int alphabet, const Arrays& arrays, size_t sample) {
    const Surroundings around = surroundings(arrays, values.size());
    check_alphabet(alphabet);
    return py::bytes(without_gil([&] { return encode_symbols(values.data(), alphabet, around, sample); }));
  });
  module.def("decode_symbols", [](const py::buffer& stream, size_t count, int alphabet, const Arrays& arrays) {
    const Surroundings around = surroundings(arrays, count);
    check_alphabet(alphabet);
    Array<int64_t> values(count);
    without_gil(
        [&, bytes = view_of(stream), out = values.mutable_data()] { decode_symbols(bytes, alphabet, around, out); });
    return values;
  });
  module.def("encode_numbers",
             [](const Array<int64_t>& values, const Arrays& arrays, const Network* network, size_t sample) {
               const Surroundings around = surroundings(arrays, values.size());
               return py::bytes(without_gil([&] { return encode_numbers(values.data(), around, network, sample); }));
             });
  module.def(
      "decode_numbers", [](const py::buffer& stream, size_t count, const Arrays& arrays, const Network* network) {
        const Surroundings around = surroundings(arrays, count);
        Array<int64_t> values(count);
        without_gil(
            [&, bytes = view_of(stream), out = values.mutable_data()] { decode_numbers(bytes, around, network, out); });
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
