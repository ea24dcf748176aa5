#include <array>
#include <numeric>

#include "bindings/codecs.hpp"
#include "version1/octree/folding.hpp"
#include "version1/octree/occupancy.hpp"

namespace sgpc::bindings {
namespace {

using Triple = std::array<double, 3>;

// `from` is a sgpc.codecs.octree.lattice.Viewpoint.
Viewpoint to_view(const py::object& from) {
  const auto sensor = field<std::optional<Triple>>(from, "sensor");
  Viewpoint view{sensor.has_value(), {}, static_cast<float>(clamped(field<double>(from, "metres"), 0x1p-20, 0x1p20))};
  for (int axis = 0; sensor && axis < 3; ++axis)
    view.sensor[axis] = static_cast<float>(within((*sensor)[axis], 0x1p22));
  require(std::isfinite(view.metres + view.sensor[0] + view.sensor[1] + view.sensor[2]), "the view is not finite");
  return view;
}

// Keys that rise, and stay on the grid when they are refined by `levels` more.
const Key* sorted_keys(const Array<Key>& keys, int levels = 0) {
  require(0 <= levels && levels <= kMostLevels, "bad number of levels");
  const Key most = (Key{1} << (kMostLevels - levels)) - 1, *begin = keys.data(), *end = begin + keys.size();
  const bool fits = std::all_of(begin, end, [&](Key key) { return (key & ~key_of(most, most, most)) == 0; });
  expect(fits && std::adjacent_find(begin, end, std::greater_equal<>()) == end, "its cells are off the grid");
  return begin;
}

const int32_t* checked_starts(const Array<int32_t>& starts, size_t cells, size_t rows) {
  const int32_t *begin = data_of(starts, cells + 1), *end = begin + cells + 1;
  const bool rises = std::adjacent_find(begin, end, std::greater_equal<>()) == end;
  require(rises && begin[0] == 0 && size_t(begin[cells]) == rows, "cells must cover the rows");
  return begin;
}

Members to_members(const Array<float>& places, const Array<int32_t>& starts, size_t cells) {
  return {places.data(), checked_starts(starts, cells, places.size() / 3)};
}

const Proposal* to_proposals(const Array<uint8_t>& proposals, size_t cells) {
  return reinterpret_cast<const Proposal*>(data_of(proposals, cells * sizeof(Proposal)));
}

size_t point_count(const Array<uint8_t>& sizes) {
  size_t count = 0;
  for (py::ssize_t i = 0; i < sizes.size(); ++i) {
    const int size = sizes.data()[i];
    require(size <= 16 && (size & (size - 1)) == 0, "a set has 1, 2, 4, 8 or 16 points");
    count += std::max(size, 1);
  }
  return count;
}

void bind_cells(py::module_& module) {
  module.def("locate_points",
             [](const Array<double>& points, const Triple& corner, const Triple& widths) -> py::object {
               const size_t count = points.size() / 3;
               Array<Key> keys(count);
               Array<float> places({count, size_t{3}});
               const bool fits = without_gil([&, out = keys.mutable_data(), inside = places.mutable_data()] {
                 return locate_points(points.data(), count, corner.data(), widths.data(), out, inside);
               });
               return fits ? py::object(py::make_tuple(keys, places)) : py::none();
             });
  module.def("group_cells", [](const Array<Key>& keys, int levels) {
    require(0 <= levels && levels <= kMostLevels, "bad number of levels");
    const Grouping grouping = without_gil([&] { return group_cells(keys.data(), keys.size(), levels); });
    return py::make_tuple(to_array(grouping.keys), to_array(grouping.rows), to_array(grouping.starts));
  });
  module.def("typical_rows", [](const Array<int32_t>& rows, const Array<int32_t>& starts,
                                const Array<int64_t>& labels) {
    const auto is_row = [&](int32_t row) { return 0 <= row && row < labels.size(); };
    require(starts.size() > 0 && std::all_of(rows.data(), rows.data() + rows.size(), is_row), "a row is out of range");
    const size_t cells = starts.size() - 1;
    return to_array(typical_rows(rows.data(), checked_starts(starts, cells, rows.size()), cells, labels.data()));
  });
  module.def("earlier_neighbours", [](const Array<Key>& keys) {
    Array<int32_t> up(keys.size()), side(keys.size());
    Array<uint8_t> kinds(keys.size());
    without_gil([&, cells = sorted_keys(keys), a = up.mutable_data(), b = side.mutable_data(),
                 c = kinds.mutable_data()] { earlier_neighbours(cells, keys.size(), a, b, c); });
    return py::make_tuple(up, side, kinds);
  });
}

void bind_occupancy(py::module_& module) {
  module.def("encode_levels", [](const Array<Key>& keys, int levels, const py::object& view, const Network& network) {
    require(0 <= levels && levels <= kMostLevels, "bad number of levels");
    return py::bytes(without_gil([&, cells = sorted_keys(keys), from = to_view(view)] {
      return encode_levels(cells, keys.size(), levels, from, network);
    }));
  });
  module.def("decode_levels", [](const py::buffer& stream, const Array<Key>& keys, int levels, size_t most,
                                 const py::object& view, const Network& network) {
    return to_array(without_gil([&, bytes = view_of(stream), cells = sorted_keys(keys, levels), from = to_view(view)] {
      return decode_levels(bytes, {cells, cells + keys.size()}, levels, most, from, network);
    }));
  });
}

void bind_folding(py::module_& module) {
  using OptionalMembers = std::optional<std::pair<Array<float>, Array<int32_t>>>;
  module.def("propose_points", [](const Array<Key>& keys, const Array<int8_t>& hints, const py::object& view,
                                  const Network& network, const OptionalMembers& given, int threads) {
    const size_t count = keys.size();
    const auto members = given ? std::optional(to_members(given->first, given->second, count)) : std::nullopt;
    Array<uint8_t> proposals({count, sizeof(Proposal)});
    without_gil([&, cells = sorted_keys(keys), known = data_of(hints, count * kHints), from = to_view(view),
                 out = reinterpret_cast<Proposal*>(proposals.mutable_data())] {
      propose_points(cells, count, known, from, network, members ? &*members : nullptr, std::max(threads, 1), out);
    });
    return proposals;
  });
  module.def("enforce_reach", [](const Array<Key>& keys, const Array<uint8_t>& proposals, const Array<uint8_t>& sizes,
                                 const Array<float>& places, const Array<int32_t>& starts, float reach) {
    const size_t count = keys.size();
    point_count(sizes);
    Array<uint8_t> kept(count, data_of(sizes, count));
    without_gil([&, cells = sorted_keys(keys), sets = to_proposals(proposals, count),
                 members = to_members(places, starts, count),
                 out = kept.mutable_data()] { enforce_reach(cells, count, sets, members, reach, out); });
    return kept;
  });
  module.def("place_points", [](const Array<Key>& keys, const Array<uint8_t>& proposals, const Array<uint8_t>& sizes,
                                const Triple& corner, const Triple& widths) {
    const size_t count = keys.size();
    Array<double> points({point_count(sizes), size_t{3}});
    without_gil([&, sets = to_proposals(proposals, count), each = data_of(sizes, count), out = points.mutable_data()] {
      place_points(keys.data(), count, sets, each, corner.data(), widths.data(), out);
    });
    return points;
  });
}

}  // namespace

void bind_octree(py::module_& module) {
  bind_cells(module);
  bind_occupancy(module);
  bind_folding(module);
}

}  // namespace sgpc::bindings
