// The C API's decoder.

#include <algorithm>

#include "api/file.hpp"
#include "util/parallel.hpp"

struct sgpc_decoder {
  sgpc::api::Message message;
  sgpc::MemoryPool pool;
  sgpc::api::File file;
  std::optional<sgpc::api::Description> description;
  std::vector<sgpc_node> nodes;
};

namespace sgpc::api {
namespace {

std::vector<Channel> matching_channels(const sgpc_field& field, size_t count, const std::string& name, NumberType type,
                                       size_t width) {
  std::vector<Channel> channels = to_channels(field, count, name);
  require(channels[0].type == type && channels.size() == width,
          name + " must have the type and width that it has in the file");
  return channels;
}

// The frame's fields, with the caller's memory for those that it asks for.
Cloud over_memory(const Cloud& fields, const sgpc_cloud& given, size_t count) {
  require(given.count >= count,
          "the cloud has room for " + std::to_string(given.count) + " of the " + std::to_string(count) + " rows");
  Cloud cloud = fields;
  cloud.count = count;
  const sgpc_field* axes[] = {&given.x, &given.y, &given.z};
  for (int axis = 0; axis < 3; ++axis) {
    cloud.points[axis] = matching_channels(*axes[axis], count, {char('x' + axis)}, fields.point_type(), 1)[0];
  }
  if (given.labels.data) {
    require(fields.labels.has_value(), "the frame has no labels");
    cloud.labels = matching_channels(given.labels, count, "the labels", fields.labels->type, 1)[0];
  }
  require(given.attributes || given.attribute_count == 0, "the attributes are null");
  for (size_t i = 0; i < given.attribute_count; ++i) {
    const sgpc_field& field = given.attributes[i];
    require(field.name, "an attribute has no name");
    const auto found = std::find_if(cloud.attributes.begin(), cloud.attributes.end(),
                                    [&](const Attribute& own) { return own.name == field.name; });
    require(found != cloud.attributes.end(), std::string("the frame has no attribute ") + field.name);
    if (!found->channels.empty()) {
      found->channels = matching_channels(field, count, field.name, found->type, found->channels.size());
    }
  }
  return cloud;
}

void decode_rows(const File& file, const Frame& frame, const ChunkEntry& chunk, const Models& models, Cloud rows,
                 int32_t* node_ids) {
  Array<std::byte> labels;  // Other fields and the nodes go by them, whether or not the caller wants them.
  if (rows.labels && !rows.labels->data) {
    const size_t size = size_of(rows.labels->type);
    labels.resize(rows.count * size);
    rows.labels = {rows.labels->type, labels.data(), ptrdiff_t(size)};
  }
  ChunkBodies bodies = {file.body(chunk.entry), {}};
  if (chunk.base) bodies.base = file.body(*chunk.base);
  decode_chunk(frame.header, bodies, models, rows);
  if (!node_ids || rows.count == 0) return;
  if (!chunk.graph) return std::fill(node_ids, node_ids + rows.count, -1);

  assign_nodes(frame.header, frame.graphs[*chunk.graph], rows, node_ids);
  int32_t before = 0;
  for (size_t i = 0; i < *chunk.graph; ++i) before += int32_t(frame.graphs[i].nodes.size());
  for (size_t row = 0; before && row < rows.count; ++row) node_ids[row] += node_ids[row] > 0 ? before : 0;
}

void decode_chunks(File& file, size_t index, size_t chunk, const sgpc_cloud& given, int32_t* node_ids, int threads) {
  const Frame& frame = file.frame(index);
  const std::vector<ChunkEntry>& chunks = frame.entries.chunks;
  const bool wants_all = chunk == SGPC_ALL_CHUNKS;
  require(wants_all || chunk < chunks.size(),
          "no chunk " + std::to_string(chunk) + ": the frame has " + std::to_string(chunks.size()));
  const size_t first = wants_all ? 0 : chunk;
  const size_t count = wants_all ? chunks.size() : 1;
  std::vector<size_t> starts = {0};
  for (size_t i = 0; i < count; ++i) starts.push_back(starts.back() + chunks[first + i].summary.count);

  const Cloud cloud = over_memory(frame.header.fields, given, starts.back());
  const Models models = file.models(frame.header);
  if (node_ids) file.graphs(index);
  MemoryPool* const pool = MemoryPool::in_use();
  parallel_for(count, 1, threads, [&](size_t i, size_t) {
    const MemoryPool::Use use(pool);
    int32_t* own_ids = node_ids ? node_ids + starts[i] : nullptr;
    decode_rows(file, frame, chunks[first + i], models, slice(cloud, starts[i], starts[i + 1]), own_ids);
  });
}

}  // namespace
}  // namespace sgpc::api

using namespace sgpc::api;

sgpc_decoder* sgpc_decoder_create() { return create<sgpc_decoder>(); }

void sgpc_decoder_destroy(sgpc_decoder* decoder) { delete decoder; }

const char* sgpc_decoder_message(const sgpc_decoder* decoder) {
  return decoder ? decoder->message.text : "the decoder is null";
}

sgpc_status sgpc_decoder_add_model(sgpc_decoder* decoder, const void* weights, size_t size) {
  return guarded(decoder, [&] { decoder->file.add_model(to_bytes(weights, size)); });
}

void sgpc_decoder_set_zstd(sgpc_decoder* decoder, sgpc_decompress decompress) {
  if (decoder) decoder->file.set_zstd(decompress);
}

sgpc_status sgpc_open(sgpc_decoder* decoder, const void* file, size_t size, size_t* frame_count) {
  const sgpc_status status = guarded(decoder, [&] { decoder->file.open(to_bytes(file, size)); });
  if (frame_count) *frame_count = status == SGPC_OK || status == SGPC_ERROR_CUT_OFF ? decoder->file.frame_count() : 0;
  return status;
}

sgpc_status sgpc_inspect(sgpc_decoder* decoder, size_t frame, const sgpc_frame** info) {
  return guarded(decoder, [&] {
    require(info, "the place for the result is null");
    *info = &decoder->description.emplace(decoder->file.frame(frame)).frame();
  });
}

sgpc_status sgpc_read_graph(sgpc_decoder* decoder, size_t frame, const sgpc_node** nodes, size_t* count) {
  return guarded(decoder, [&] {
    require(nodes && count, "the place for the result is null");
    decoder->nodes = describe_nodes(decoder->file.graphs(frame));
    *nodes = decoder->nodes.data();
    *count = decoder->nodes.size();
  });
}

sgpc_status sgpc_decode(sgpc_decoder* decoder, size_t frame, size_t chunk, const sgpc_cloud* cloud, int32_t* node_ids,
                        int threads) {
  return guarded(decoder, [&] {
    require(cloud, "the cloud is null");
    require(threads >= 1, "threads must be at least 1");
    decode_chunks(decoder->file, frame, chunk, *cloud, node_ids, threads);
  });
}
