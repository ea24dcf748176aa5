#include "frames/chunks.hpp"

#include <set>

namespace sgpc {
namespace {

constexpr size_t kOwnParts = 2;
constexpr const char* kOwnNames[][kOwnParts] = {{"order", "points"}, {"points", "folding"}, {"patches", "latents"}};

template <class PartsType>
auto in_file_order(const FrameHeader& header, PartsType& parts) {
  std::vector<decltype(&parts.points)> streams = {&parts.points, &parts.layout};
  if (header.method == Method::ordered) std::swap(streams[0], streams[1]);
  if (header.fields.labels) streams.push_back(&parts.labels);
  for (auto& stream : parts.attributes) streams.push_back(&stream);
  return streams;
}

}  // namespace

std::vector<std::string> part_names(const FrameHeader& header) {
  const auto& own = kOwnNames[int(header.method)];
  std::vector<std::string> names(std::begin(own), std::end(own));
  if (header.fields.labels) names.emplace_back("labels");
  for (const Attribute& attribute : header.fields.attributes) names.push_back("attribute " + attribute.name);
  return names;
}

std::vector<std::string_view> split_body(const FrameHeader& header, std::string_view body, bool is_base) {
  const Cloud& fields = header.fields;
  std::vector<std::string_view> parts(kOwnParts + bool(fields.labels) + (is_base ? 0 : fields.attributes.size()));
  reading("chunk", [&] {
    Stream stream(body);
    for (std::string_view& part : parts) part = stream.block();
    expect(stream.unread().empty(), "it has bytes after its last part");
  });
  return parts;
}

std::string join_body(const std::vector<std::string_view>& parts) {
  Stream body;
  for (const std::string_view part : parts) body.block(part);
  return body.written();
}

Parts parts_to_read(const FrameHeader& header, std::string_view body, bool is_base) {
  Parts parts;
  parts.labels = Stream(std::string_view());
  parts.attributes.resize(is_base ? 0 : header.fields.attributes.size());
  const std::vector<std::string_view> blocks = split_body(header, body, is_base);
  const std::vector<Stream*> streams = in_file_order(header, parts);
  for (size_t i = 0; i < streams.size(); ++i) *streams[i] = Stream(blocks[i]);
  return parts;
}

Parts parts_to_write(const Cloud& cloud) {
  Parts parts;
  parts.attributes.resize(cloud.attributes.size());
  return parts;
}

Record chunk_record(const FrameHeader& header, const ChunkSummary& summary, const Parts& parts) {
  std::vector<std::string_view> blocks;
  for (const Stream* stream : in_file_order(header, parts)) blocks.push_back(stream->written());
  return {kChunkRecord, write_summary(summary), join_body(blocks)};
}

ChunkSummary summarise(const Outcome& outcome, const Cloud& fields) {
  ChunkSummary summary;
  summary.count = outcome.points.size();
  summary.bounds = valid_bounds(outcome.points, valid_rows(outcome.points, zeros_are_missed(fields)));
  if (!summary.bounds) return summary;

  std::set<WideInteger> classes;
  std::array<std::optional<int64_t>, 256> seen;  // The last id with each low byte, which spares nearly all insertions.
  for (const int64_t id : outcome.classes) {
    if (seen[id & 255] == id) continue;
    seen[id & 255] = id;
    classes.insert(widened(id, fields.labels->type));
    if (classes.size() > kLongestSummary) break;
  }
  summary.classes.assign(classes.begin(), classes.end());
  return summary;
}

}  // namespace sgpc
