#include <array>
#include <cmath>

#include "bindings/codecs.hpp"
#include "version1/network.hpp"
#include "version1/scan/rows.hpp"
#include "version1/scan/scan.hpp"

namespace sgpc::bindings {
namespace {

Mount to_mount(const py::object& from) {
  Mount mount;
  std::copy_n(data_of(field<Array<double>>(from, "origin"), 3), 3, mount.origin);
  std::memcpy(mount.axes, data_of(field<Array<double>>(from, "axes"), 9), sizeof mount.axes);
  mount.scale = field<double>(from, "scale");
  return mount;
}

// `from` is a sgpc.codecs.ordered.scan.Scan, which must outlive the result.
Scan to_scan(const py::object& from) {
  Scan scan;
  scan.mount = to_mount(from.attr("mount"));
  std::copy_n(field<std::array<float, 3>>(from, "travel").data(), 3, scan.travel);
  std::copy_n(field<std::array<float, 2>>(from, "sway").data(), 2, scan.sway);
  scan.start = field<int64_t>(from, "start");
  scan.step = field<int32_t>(from, "step"), scan.tick = field<int32_t>(from, "tick");
  require(0 < scan.tick && scan.tick <= scan.step && scan.step < 1 << 30, "bad azimuth steps");
  scan.lateral_step = field<float>(from, "lateral_step");
  scan.pull = field<float>(from, "pull"), scan.slack = field<float>(from, "slack");
  require(0 < scan.lateral_step && scan.lateral_step < 1e3, "bad lateral step");

  require(Array<int32_t>::check_(from.attr("advances")), "advances must be contiguous int32");
  const auto advances = field<Array<int32_t>>(from, "advances");
  scan.count = advances.size(), scan.advances = advances.data();
  const auto starts = field<std::vector<int32_t>>(from, "starts"), seams = field<std::vector<int32_t>>(from, "seams");
  const auto heights = field<std::vector<float>>(from, "heights"), asides = field<std::vector<float>>(from, "asides");
  const size_t count = seams.size();
  require(starts.size() == count + 1 && heights.size() == count && asides.size() == count, "bad number of tracks");
  require(starts[0] == 0 && std::is_sorted(starts.begin(), starts.end()) && size_t(starts[count]) == scan.count,
          "tracks must cover the rows");
  for (size_t i = 0; i < count; ++i) {
    const int32_t seam = starts[i] + std::clamp(seams[i], 0, starts[i + 1] - starts[i]);
    scan.tracks.push_back({starts[i], starts[i + 1], seam, heights[i], asides[i]});
  }
  return scan;
}

void check_indices(const Array<int32_t>& values) {
  const auto fits = [&](int32_t value) { return 0 <= value && value <= values.size(); };
  require(std::all_of(values.data(), values.data() + values.size(), fits), "an index is out of range");
}

// With no later fields to code, only the points.
struct Output {
  Output(size_t count, bool has_fields)
      : points({count, size_t{3}}), ranges(count * has_fields), up(count * has_fields), kinds(count * has_fields) {}
  ScanOutput pointers() {
    return {points.mutable_data(), ranges.mutable_data(), up.size() ? up.mutable_data() : nullptr,
            kinds.mutable_data()};
  }
  py::tuple arrays() const {
    return up.size() ? py::tuple(py::make_tuple(points, ranges, up, kinds)) : py::tuple(py::make_tuple(points));
  }

  Array<double> points;
  Array<int64_t> ranges;
  Array<int32_t> up;
  Array<uint8_t> kinds;
};

}  // namespace

void bind_scan(py::module_& module) {
  module.def("polar_coordinates", [](const Array<double>& points, const py::object& from) {
    const size_t count = points.size() / 3;
    Array<float> polar({size_t{3}, count});
    without_gil([&, mount = to_mount(from), out = polar.mutable_data()] {
      polar_coordinates(points.data(), count, mount, out);
    });
    return polar;
  });
  module.def("firing_starts", [](const Array<int32_t>& lasers, const Array<float>& azimuths) {
    check_indices(lasers);
    return to_array(firing_starts(lasers.data(), data_of(azimuths, lasers.size()), lasers.size()));
  });
  module.def("follow_beams", [](const Array<float>& azimuths, const Array<float>& elevations, int beams, float reach) {
    require(beams > 0, "there must be a beam");
    return to_array(follow_beams(azimuths.data(), data_of(elevations, azimuths.size()), azimuths.size(), beams, reach));
  });
  module.def("last_with_same", [](const Array<int32_t>& slots) {
    check_indices(slots);
    return to_array(last_with_same(slots.data(), slots.size()));
  });
  module.def("rows_beyond", [](const Array<double>& original, const Array<double>& decoded, double distance) {
    return to_array(rows_beyond(original.data(), data_of(decoded, original.size()), original.size() / 3, distance));
  });
  module.def("neighbour_pull", [](const Array<int32_t>& ranges) {
    Array<float> pulls(ranges.size());
    neighbour_pull(ranges.data(), ranges.size(), pulls.mutable_data());
    return pulls;
  });
  module.def("encode_scan", [](const Array<double>& points, const Optional<float>& times, const py::object& from,
                               float tolerance, float lateral_tolerance, const Network* network, bool has_fields) {
    const Scan scan = to_scan(from);
    Output output(scan.count, has_fields);
    const ScanStreams streams = without_gil(
        [&, source = data_of(points, 3 * scan.count), when = data_of(times, scan.count), out = output.pointers()] {
          return encode_scan(source, when, scan, tolerance, lateral_tolerance, network, out);
        });
    return py::make_tuple(py::bytes(streams.directions), py::bytes(streams.ranges), output.arrays());
  });
  module.def("decode_scan", [](const py::buffer& directions, const py::buffer& ranges, const py::object& from,
                               const Network* network, bool has_fields) {
    const Scan scan = to_scan(from);
    Output output(scan.count, has_fields);
    without_gil([&, first = view_of(directions), second = view_of(ranges), out = output.pointers()] {
      decode_scan(first, second, scan, network, out);
    });
    return output.arrays();
  });
}

}  // namespace sgpc::bindings
