// Frames and graphs in the structs of the C API.

#include <algorithm>

#include "api/file.hpp"
#include "cloud/numbers.hpp"
#include "frames/bounds.hpp"

namespace sgpc::api {
namespace {

sgpc_field field_of(const char* name, NumberType type, size_t width = 1) {
  return {name, sgpc_type(int(type) + SGPC_UINT8), nullptr, 0, width, 0};
}

}  // namespace

Description::Description(const Frame& frame) : header_(frame.header), entries_(frame.entries) {
  for (const ChunkEntry& chunk : entries_.chunks) {
    chunks_.push_back({size_t(chunk.summary.count), chunk.summary.bounds ? chunk.summary.bounds->data() : nullptr});
    described_.cloud.count += chunks_.back().count;
  }
  described_.chunks = chunks_.data();
  described_.chunk_count = chunks_.size();
  described_.method = sgpc_method(header_.method);
  described_.version = header_.version;
  described_.tolerance = header_.tolerance ? reach_of(*header_.tolerance) : kUnbounded;
  described_.zeros_are_missed = zeros_are_missed(header_.fields);
  if (header_.model) to_hex(*header_.model).copy(described_.model, sizeof described_.model - 1);
  if (const std::optional<Source>& source = header_.source) {
    described_.source_format = source->format.c_str();
    described_.source_header = source->header.bytes.data();
    described_.source_header_size = source->header.bytes.size();
    described_.source_header_is_zstd = source->header.is_compressed;
  }
  describe_fields();
}

void Description::describe_fields() {
  const Cloud& fields = header_.fields;
  sgpc_cloud& cloud = described_.cloud;
  cloud.x = field_of("x", fields.point_type());
  cloud.y = field_of("y", fields.point_type());
  cloud.z = field_of("z", fields.point_type());
  if (fields.labels) cloud.labels = field_of("labels", fields.labels->type);
  for (const Attribute& attribute : fields.attributes) {
    if (attribute.name.find('\0') != std::string::npos) {  // As a C string, it could be taken for another's.
      throw Error(Fault::format, "an attribute has a zero byte in its name, so only the Python package can read it");
    }
    attributes_.push_back(field_of(attribute.name.c_str(), attribute.type, attribute.channels.size()));
    if (header_.tolerance) {
      attributes_.back().tolerance = look_up(header_.tolerance->attributes, attribute.name).value_or(0);
    }
  }
  cloud.attributes = attributes_.data();
  cloud.attribute_count = attributes_.size();

  for (const SemanticClass& known : fields.schema.classes) {
    classes_.push_back({known.id, known.name.c_str(), known.layer});
  }
  if (!fields.schema.name.empty()) cloud.schema = fields.schema.name.c_str();
  cloud.classes = classes_.data();
  cloud.class_count = classes_.size();

  if (header_.shape) cloud.columns = (*header_.shape)[1];
  if (fields.grid) {
    grid_ = load_unaligned<std::array<double, 6>>(&*fields.grid);
    cloud.grid = grid_.data();
  }
  if (header_.has_unit) cloud.unit = sgpc_unit(int(fields.unit) + SGPC_METRES);
  if (header_.stamp) {
    stamp_ = int64_t(*header_.stamp);
    cloud.stamp = &stamp_;
  }
  if (header_.pose) cloud.pose = header_.pose->data();
}

std::vector<sgpc_node> describe_nodes(const std::vector<graph::Graph>& graphs) {
  std::vector<sgpc_node> nodes;
  for (const graph::Graph& graph : graphs) {
    const auto before = int32_t(nodes.size());
    for (size_t row = 0; row < graph.nodes.size(); ++row) {
      const graph::Node& stored = graph.nodes[row];
      const graph::NodeBox box = graph::box_of(graph, row);
      const int32_t parent = graph::parent_of(graph, row);
      sgpc_node node = {};
      node.id = int32_t(nodes.size() + 1);
      node.parent = parent ? before + parent : 0;
      node.layer = graph::layer_of(graph, row);
      node.has_label = stored.class_index >= 0;
      node.label = node.has_label ? graph.classes[stored.class_index] : 0;
      node.is_remainder = stored.is_remainder;
      node.point_count = stored.point_count;
      for (int i = 0; i < 3; ++i) {
        node.centre[i] = box.centre[i];
        node.extent[i] = box.extent[i];
        for (int j = 0; j < 3; ++j) node.axes[i][j] = box.axes[i][j];
      }
      nodes.push_back(node);
    }
  }
  return nodes;
}

}  // namespace sgpc::api
