#include "frames/decoder.hpp"

#include "frames/chunks.hpp"
#include "methods/octree/octree.hpp"
#include "methods/ordered/ordered.hpp"

namespace sgpc {

const char* model_kind(const FrameHeader& header) {
  constexpr const char* kKindsOfVersion1[] = {"ordered", "octree", "latent"};
  return header.version == 1 ? kKindsOfVersion1[int(header.method)] : "codec";
}

void decode_chunk(const FrameHeader& header, const ChunkBodies& bodies, const Models& models, const Cloud& cloud) {
  if (header.method == Method::latent) throw Error(Fault::format, "only the Python package decodes the latent method");
  Parts parts = parts_to_read(header, bodies.own);
  std::optional<Parts> base;
  if (bodies.base) base = parts_to_read(header, *bodies.base, true);
  if (cloud.count == 0) return;

  ChunkOptions options;
  options.networks.model = models.of_frame;
  options.zeros_are_missed = zeros_are_missed(header.fields);
  const bool is_ordered = header.method == Method::ordered;
  reading("chunk", [&] {
    if (header.version == 1 && is_ordered) return version1::decode_ordered(parts, models, cloud);
    if (header.version == 1) return version1::decode_octree(parts, base ? &*base : nullptr, models, cloud);
    if (is_ordered) {
      decode_ordered(parts, options, cloud);
    } else {
      decode_octree(parts, options, cloud, base ? &base->points : nullptr);
    }
    expect(parts.points.unread().empty() && parts.layout.unread().empty(), "bytes follow its points");
  });
}

void assign_nodes(const FrameHeader& header, const graph::Graph& graph, const Cloud& cloud, int32_t* node_ids) {
  // The graphs of format 1 gave no node to any row of zeros.
  const bool zeros_missed = header.version == 1 || zeros_are_missed(header.fields);
  graph::assign(graph, cloud, zeros_missed, node_ids);
}

OwnedCloud allocate_points_and_labels(const FrameHeader& header, size_t count) {
  Cloud like = header.fields;
  like.attributes.clear();
  OwnedCloud cloud = allocate_like(like, count);
  cloud.attributes = header.fields.attributes;
  return cloud;
}

}  // namespace sgpc
