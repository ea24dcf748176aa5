#include "container/summary.hpp"

#include "container/limits.hpp"
#include "container/records.hpp"
#include "container/values.hpp"

namespace sgpc {
namespace {

void code_summary(Stream& stream, ChunkSummary& summary) {
  const uint64_t count_and_last = stream.uint(summary.count << 1 | summary.is_last);
  summary.count = count_and_last >> 1;
  summary.is_last = count_and_last & 1;
  check_limit(summary.count, kMostChunkPoints, "points in a chunk");
  if (!stream.unread().empty()) summary.bounds.emplace();
  if (!summary.bounds) return;
  for (double& value : *summary.bounds) value = stream.fixed(value);
  for (const WideInteger id : summary.classes) code_wide_sint(stream, id);
  while (!stream.unread().empty()) summary.classes.push_back(code_wide_sint(stream, 0));
}

}  // namespace

std::string write_summary(ChunkSummary summary) {
  Stream stream;
  code_summary(stream, summary);
  if (stream.written().size() <= kLongestSummary) return stream.written();
  summary.classes.clear();
  return write_summary(summary);
}

ChunkSummary read_summary(std::string_view bytes) {
  Stream stream(bytes);
  ChunkSummary summary;
  reading("chunk summary", [&] { code_summary(stream, summary); });
  return summary;
}

std::string write_stamp(std::optional<WideInteger> stamp) {
  Stream stream;
  if (stamp) code_wide_sint(stream, *stamp);
  return stream.written();
}

std::optional<WideInteger> read_stamp(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  Stream stream(bytes);
  return reading("stamp", [&] {
    const WideInteger stamp = code_wide_sint(stream, 0);
    expect(stream.unread().empty(), "it has bytes after its number");
    return stamp;
  });
}

}  // namespace sgpc
