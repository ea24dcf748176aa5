// Frame headers, for sgpc/frames/header.py.

#include "bindings/records.hpp"
#include "container/schemas.hpp"
#include "frames/decoder.hpp"

namespace sgpc::bindings {
namespace {

using namespace py::literals;

constexpr std::string_view kMethodNames[] = {"ordered", "octree", "latent"};

// Returns convert(value), or nothing for None.
template <class Convert>
auto to_optional(py::handle value, Convert convert) -> std::optional<decltype(convert(value))> {
  if (value.is_none()) return std::nullopt;
  return convert(value);
}

template <class T, class Convert>
py::object from_optional(const std::optional<T>& value, Convert convert) {
  return value ? py::object(convert(*value)) : py::none();
}

Tolerance to_tolerance(py::handle source) {
  Tolerance tolerance;
  tolerance.distance = source.attr("default").cast<std::optional<double>>();
  tolerance.axes = source.attr("axes").cast<std::optional<std::array<double, 3>>>();
  for (const auto& [key, value] : py::dict(source.attr("classes"))) {
    tolerance.classes.emplace_back(key.cast<WideInteger>(), value.cast<double>());
  }
  for (const auto& [key, value] : py::dict(source.attr("layers"))) {
    tolerance.layers.emplace_back(key.cast<WideInteger>(), value.cast<double>());
  }
  for (const auto& [key, value] : py::dict(source.attr("attributes"))) {
    tolerance.attributes.emplace_back(to_text(key), value.cast<double>());
  }
  return tolerance;
}

py::dict from_tolerance(const Tolerance& tolerance) {
  py::dict attributes;
  for (const auto& [name, value] : tolerance.attributes) attributes[from_text(name)] = value;
  return py::dict("default"_a = tolerance.distance, "classes"_a = py::dict(py::cast(tolerance.classes)),
                  "layers"_a = py::dict(py::cast(tolerance.layers)), "axes"_a = tolerance.axes,
                  "attributes"_a = attributes);
}

Packed to_packed(py::handle packed) {
  return {packed[py::int_(0)].cast<bool>(), std::string(to_bytes(packed[py::int_(1)]))};
}

py::tuple from_packed(const Packed& packed) { return py::make_tuple(packed.is_compressed, py::bytes(packed.bytes)); }

Packet to_packet(py::handle source) {
  const auto [sender, scan, place, total, checksum] =
      source.cast<std::tuple<py::object, WideInteger, uint64_t, uint64_t, uint32_t>>();
  if (py::isinstance<py::str>(sender)) return {to_text(sender), scan, place, total, checksum};
  return {sender.cast<WideInteger>(), scan, place, total, checksum};
}

py::tuple from_packet(const Packet& packet) {
  const auto* name = std::get_if<std::string>(&packet.sender);
  const py::object sender = name ? py::object(from_text(*name)) : py::cast(std::get<WideInteger>(packet.sender));
  return py::make_tuple(sender, packet.scan, packet.place, packet.total, packet.checksum);
}

// Rows of (id, name, layer).
py::list from_classes(const Schema& schema) {
  py::list rows;
  for (const SemanticClass& known : schema.classes) {
    const WideInteger id = id_of(known);
    rows.append(py::make_tuple(id, from_text(known.name), known.layer));
  }
  return rows;
}

// The arguments of a PointCloud with no rows, but for its source, which may be packed.
py::dict from_fields(const FrameHeader& header) {
  using Shape = std::vector<size_t>;
  const Cloud& fields = header.fields;
  py::dict attributes;
  for (const Attribute& attribute : fields.attributes) {
    const Shape shape = attribute.is_matrix ? Shape{0, attribute.channels.size()} : Shape{0};
    attributes[from_text(attribute.name)] = py::array(to_dtype(attribute.type), shape);
  }
  py::dict cloud("points"_a = py::array(to_dtype(fields.point_type()), Shape{0, 3}), "attributes"_a = attributes,
                 "stamp"_a = header.stamp);
  if (fields.labels) cloud["labels"] = py::array(to_dtype(fields.labels->type), Shape{0});
  if (header.has_schema) {
    cloud["schema"] =
        fields.schema.name.empty() ? py::object(from_classes(fields.schema)) : py::str(fields.schema.name);
  }
  if (fields.grid) {
    cloud["grid"] = py::make_tuple(py::tuple(py::cast(fields.grid->scale)), py::tuple(py::cast(fields.grid->offset)));
  }
  if (header.has_unit) cloud["unit"] = kUnitNames[int(fields.unit)];
  if (header.pose) cloud["pose"] = py::array_t<double>(Shape{4, 4}, header.pose->data());
  return cloud;
}

// `source` is a FrameHeader of Python's. Its source's header and its notes come packed.
py::tuple header_record(py::handle source, py::handle packed_source, py::handle packed_notes) {
  const py::object blank = source.attr("blank");
  FrameHeader header;
  header.method =
      Method(std::find(kMethodNames, kMethodNames + 2, source.attr("method").cast<std::string>()) - kMethodNames);
  header.version = header.method == Method::latent ? 1 : source.attr("version").cast<int>();
  header.is_fast = source.attr("is_fast").cast<bool>() && header.version > 1;
  header.merges = !source.attr("is_unmerged").cast<bool>();
  header.tolerance = to_optional(source.attr("tolerance"), to_tolerance);
  header.model =
      to_optional(source.attr("model_id"), [](py::handle id) { return Stream(to_bytes(id)).fixed(ModelId()); });
  header.fields = CloudView(blank);
  header.fields.known_zeros_are_missed = source.attr("zeros_are_missed").cast<bool>();
  header.has_schema = !blank.attr("schema").is_none();
  header.has_unit = !blank.attr("unit").is_none();
  header.shape = source.attr("shape").cast<decltype(header.shape)>();
  header.stamp = blank.attr("stamp").cast<decltype(header.stamp)>();
  header.pose = to_optional(blank.attr("pose"),
                            [](py::handle pose) { return pose.attr("ravel")().cast<std::array<double, 16>>(); });
  header.source = to_optional(packed_source, [&](py::handle packed) {
    return Source{to_text(blank.attr("source").attr("format")), to_packed(packed)};
  });
  header.notes = to_optional(packed_notes, to_packed);
  header.packet = to_optional(source.attr("packet"), to_packet);
  return from_record(write_header(std::move(header)));
}

py::dict header_values(const py::tuple& record) {
  const FrameHeader header = header_in(record);
  py::dict values;
  values["method"] = kMethodNames[int(header.method)];
  values["version"] = header.version;
  values["is_fast"] = header.is_fast || !header.model;
  values["is_unmerged"] = !header.merges;
  values["zeros_are_missed"] = zeros_are_missed(header.fields);
  values["tolerance"] = from_optional(header.tolerance, from_tolerance);
  values["model_id"] = from_optional(header.model, from_model_id);
  values["blank"] = from_fields(header);
  values["shape"] = from_optional(header.shape, [](const auto& shape) { return py::tuple(py::cast(shape)); });
  values["source"] = from_optional(header.source, [](const Source& source) {
    return py::make_tuple(from_text(source.format), from_packed(source.header));
  });
  values["notes"] = from_optional(header.notes, from_packed);
  values["packet"] = from_optional(header.packet, from_packet);
  return values;
}

}  // namespace

void bind_header(py::module_& module) {
  module.def("header_record", &header_record);
  module.def("header_values", &header_values);
  module.def("check_frame", [](const py::tuple& record, const std::vector<uint64_t>& counts, bool is_refined) {
    check_frame(header_in(record), counts, is_refined);
  });
  module.def("model_record", [](py::handle file) { return from_record(model_record(to_bytes(file))); });
  module.def("read_model_record", [](py::handle body) { return from_packed(read_model_record(to_bytes(body))); });
  module.def("packet_bytes", [](py::handle source) {
    Stream stream;
    Packet packet = to_packet(source);
    code_packet(stream, packet);
    return py::bytes(stream.written());
  });
  module.def("built_in_schemas", [] {
    py::dict schemas;
    for (const Schema& schema : built_in_schemas()) schemas[py::str(schema.name)] = from_classes(schema);
    return schemas;
  });
}

}  // namespace sgpc::bindings
