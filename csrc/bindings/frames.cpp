// Coding batches and chunks, for sgpc/frames. All the work is done without the GIL.

#include <pybind11/functional.h>

#include "bindings/records.hpp"
#include "entropy/samples.hpp"
#include "frames/bounds.hpp"
#include "frames/chunks.hpp"
#include "frames/encoder.hpp"
#include "frames/split.hpp"
#include "methods/octree/octree.hpp"
#include "sensor/seams.hpp"

namespace sgpc::bindings {
namespace {

using namespace py::literals;

// `find_bundled(id, kind)` returns a Model that outlives the call.
Models to_models(const Model* of_frame, py::handle find_bundled) {
  return {of_frame, [find_bundled](const ModelId& id, const char* kind) -> const Model& {
            const py::gil_scoped_acquire held;
            return find_bundled(from_model_id(id), kind).cast<const Model&>();
          }};
}

// The header's fields, with the memory of those that `given` has.
Cloud over_memory(const FrameHeader& header, const Cloud& given, bool needs_all) {
  const auto require = [](bool condition) {
    if (!condition) throw py::value_error("the cloud does not have the fields of its frame");
  };
  Cloud cloud = header.fields;
  require(cloud.point_type() == given.point_type() && bool(cloud.labels) == bool(given.labels));
  require(!cloud.labels || cloud.labels->type == given.labels->type);
  cloud.count = given.count;
  cloud.points = given.points;
  cloud.labels = given.labels;
  auto next = given.attributes.begin();
  for (Attribute& attribute : cloud.attributes) {
    const bool is_given = next != given.attributes.end() && next->name == attribute.name;
    require(is_given ? next->type == attribute.type && next->channels.size() == attribute.channels.size() : !needs_all);
    if (is_given) attribute = *next++;
  }
  require(next == given.attributes.end());
  return cloud;
}

py::list encode_records(const py::tuple& header_record, py::handle source, const Model& model, bool has_graph,
                        bool is_first, bool is_last, size_t most_chunk_points, int threads, Samples* samples) {
  const FrameHeader header = header_in(header_record);
  const CloudView view(source);
  Cloud cloud = over_memory(header, view, true);
  cloud.width = header.shape ? (*header.shape)[1] : 0;
  const BatchOptions options = {&model, has_graph, is_first, is_last, most_chunk_points, threads, samples};
  py::list records;
  for (const Record& record : without_gil([&] { return encode_batch(header, cloud, options); })) {
    records.append(from_record(record));
  }
  return records;
}

void decode_into(const py::tuple& header_record, py::handle body, py::handle base_body, py::handle graph_body,
                 const Model* model, py::handle find_bundled, py::handle target) {
  const FrameHeader header = header_in(header_record);
  const CloudView view(target);
  const Cloud cloud = over_memory(header, view, false);
  ChunkBodies bodies = {to_bytes(body), {}};
  if (!base_body.is_none()) bodies.base = to_bytes(base_body);
  const std::string_view graph = graph_body.is_none() ? "" : to_bytes(graph_body);
  int32_t* node_ids = nullptr;
  if (!graph_body.is_none()) {
    using NodeIds = py::array_t<int32_t, py::array::c_style>;
    const py::object given = target.attr("node_ids");
    if (!NodeIds::check_(given) || py::len(given) != cloud.count) throw py::value_error("node_ids must be (N,) int32");
    node_ids = NodeIds(given).mutable_data();
  }
  const Models models = to_models(model, find_bundled);
  without_gil([&] {
    decode_chunk(header, bodies, models, cloud);
    if (node_ids) assign_nodes(header, sgpc::graph::load(graph), cloud, node_ids);
  });
}

// By network: the loss, the widths, the inputs and the targets.
py::dict from_samples(const Samples& samples) {
  py::dict sets;
  for (const auto& [name, set] : samples.sets) {
    const py::ssize_t rows = set.inputs.size() / set.widths[0];
    sets[py::str(name)] =
        py::make_tuple(set.loss, set.widths, py::array_t<int8_t>({rows, py::ssize_t(set.widths[0])}, set.inputs.data()),
                       py::array_t<float>({rows, py::ssize_t(set.target_count)}, set.targets.data()));
  }
  return sets;
}

// Binds a function of a cloud and of further numbers.
template <class Result, class... Numbers>
auto of_cloud(Result (*function)(const Cloud&, Numbers...)) {
  return [function](py::handle source, Numbers... numbers) {
    const CloudView cloud(source);
    return without_gil([&] { return function(cloud, numbers...); });
  };
}

bool frame_misses_zeros(const Cloud& first, bool has_more_batches) {
  return zeros_are_missed(fields_of(first, has_more_batches));
}

void bind_chunks(py::module_& module) {
  module.def("encode_batch", &encode_records, "header"_a, "cloud"_a, "model"_a, py::kw_only(), "has_graph"_a,
             "is_first"_a, "is_last"_a, "most_chunk_points"_a, "threads"_a, "samples"_a);
  module.def("decode_chunk", &decode_into);
  module.def("chunk_parts", [](const py::tuple& header_record, py::handle body, bool is_base) {
    const FrameHeader header = header_in(header_record);
    const std::vector<std::string> names = part_names(header);
    const std::vector<std::string_view> blocks = split_body(header, to_bytes(body), is_base);
    py::dict parts;
    for (size_t i = 0; i < blocks.size(); ++i) parts[from_text(names[i])] = py::bytes(blocks[i]);
    return parts;
  });
  module.def("chunk_body", [](const std::vector<std::string_view>& parts) { return py::bytes(join_body(parts)); });
  py::class_<Samples>(module, "Samples").def(py::init<uint32_t>()).def("arrays", &from_samples);
}

void bind_splitter(py::module_& module) {
  py::class_<Base>(module, "Base").def_readonly("distance", &Base::distance);
  py::class_<ChunkSplitter>(module, "ChunkSplitter")
      .def(py::init([](const py::tuple& header_record, const py::tuple& chunk, const Model* model,
                       py::handle find_bundled, const Model& base_model) {
             const FrameHeader header = header_in(header_record);
             const Record record = to_record(chunk);
             const Models models = to_models(model, find_bundled);
             return without_gil([&] { return std::make_unique<ChunkSplitter>(header, record, models, base_model); });
           }),
           py::keep_alive<1, 4>(), py::keep_alive<1, 6>())
      .def("finest", &ChunkSplitter::finest)
      .def("guess_distance", &ChunkSplitter::guess_distance, py::call_guard<py::gil_scoped_release>())
      .def("base", &ChunkSplitter::base, py::call_guard<py::gil_scoped_release>())
      .def("base_record",
           [](const ChunkSplitter& splitter, const Base& base) { return from_record(splitter.base_record(base)); })
      .def("refinement_record", [](const ChunkSplitter& splitter, const Base& base) {
        return from_record(without_gil([&] { return splitter.refinement_record(base); }));
      });
}

}  // namespace

void bind_frames(py::module_& module) {
  py::class_<Model>(module, "Model")
      .def(py::init([](const py::bytes& file) { return parse_model(to_bytes(file)); }), py::keep_alive<1, 2>());
  module.def("count_zero_rows", [](const py::array& points) { return count_zero_rows(cloud_of_points(points)); });
  module.def("zeros_are_missed", of_cloud(frame_misses_zeros), "cloud"_a, "has_more_batches"_a = false);
  module.def("default_tolerance", of_cloud(default_tolerance));
  module.def("find_seams", of_cloud(find_seams));
  module.def("errors_per_axis", [](double distance, std::array<double, 3> axes) {
    return Bound{distance, axes}.per_axis();
  });
  module.def("guess_octree_tolerance", of_cloud(estimate_octree_tolerance));
  bind_chunks(module);
  bind_splitter(module);
}

}  // namespace sgpc::bindings
