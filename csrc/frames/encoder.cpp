#include "frames/encoder.hpp"

#include <future>

#include "frames/bounds.hpp"
#include "frames/chunks.hpp"
#include "graph/scene_graph.hpp"
#include "methods/octree/octree.hpp"
#include "methods/ordered/ordered.hpp"
#include "sensor/seams.hpp"
#include "util/parallel.hpp"

namespace sgpc {
namespace {

// Points in a chunk under `ordered`. Cutting a scan costs bytes and time, and cutting a survey lets threads share it.
constexpr size_t kUsualScanChunk = 1 << 19;
constexpr size_t kUsualSurveyChunk = 1 << 18;

constexpr size_t kSummariesFrom = 3;     // Chunks in a frame.
constexpr size_t kTileFrom = 10'000;     // Points. A file with a grid or a source may be one tile of a map.
constexpr size_t kThreadsFrom = 20'000;  // Points. Fewer take less time than starting a thread saves.

// The rows of a chunk: those that are listed, or else from `begin` to `end`.
struct Rows {
  size_t begin = 0, end = 0;
  Array<int32_t> listed = {};
};

struct CodedChunk {
  Parts parts;
  ChunkSummary summary;
  graph::Tallies tallies;
};

// Scans that were joined are cut apart, since each has an origin of its own. Longer runs are cut evenly.
std::vector<Rows> divide_in_order(const Cloud& cloud, size_t most) {
  most = std::min(most, cloud.grid ? kUsualSurveyChunk : kUsualScanChunk);
  const size_t unit = cloud.width && cloud.width <= most ? cloud.width : 1;  // An image is cut between its rows.
  std::vector<size_t> ends = find_seams(cloud);
  ends.push_back(cloud.count);
  std::vector<Rows> chunks;
  size_t begin = 0;
  for (const size_t end : ends) {
    const uint64_t units = (end - begin) / unit;
    const uint64_t count = (units + most / unit - 1) / (most / unit);
    const auto row = [&](uint64_t chunk) { return begin + size_t(units * chunk / count * unit); };
    for (uint64_t i = 0; i < count; ++i) chunks.push_back({row(i), row(i + 1)});
    begin = end;
  }
  return chunks;
}

// There is always a first chunk, which may have no rows.
std::vector<Rows> divide(Method method, const Cloud& cloud, const ChunkOptions& options, size_t most) {
  std::vector<Rows> chunks;
  if (method == Method::ordered) {
    chunks = divide_in_order(cloud, most);
  } else if (cloud.count > 0) {
    for (Array<int32_t>& rows : divide_for_octree(cloud, options, most)) {
      chunks.push_back(rows.size() == cloud.count ? Rows{0, cloud.count} : Rows{0, 0, std::move(rows)});
    }
  }
  if (chunks.empty()) chunks.emplace_back();
  return chunks;
}

Array<uint8_t> values_of_rows(const Array<uint8_t>& values, const Rows& rows) {
  if (values.empty()) return {};
  Array<uint8_t> chosen(values.begin() + rows.begin, values.begin() + rows.end);
  for (const int32_t row : rows.listed) chosen.push_back(values[row]);
  return chosen;
}

Outcome encode_rows(Method method, const Cloud& cloud, const Rows& rows, const ChunkOptions& options, Parts& parts) {
  if (!rows.listed.empty()) return encode_octree(take_rows(cloud, rows.listed), options, parts);
  if (rows.begin == rows.end) return {};
  const Cloud chunk = slice(cloud, rows.begin, rows.end);
  return method == Method::ordered ? encode_ordered(chunk, options, parts) : encode_octree(chunk, options, parts);
}

}  // namespace

Cloud fields_of(const Cloud& first, bool has_more_batches) {
  Cloud fields = slice(first, 0, 0);
  // A later batch may have the frame's only row of zeros, which must not be lost.
  const bool is_doubtful = has_more_batches && !first.known_zeros_are_missed && count_zero_rows(first) == 0;
  fields.known_zeros_are_missed = zeros_are_missed(first) && !is_doubtful;
  return fields;
}

std::vector<Record> encode_batch(const FrameHeader& header, Cloud cloud, const BatchOptions& batch) {
  check_limit(cloud.count, kMostBatchPoints, "points in a batch");
  const bool zeros_missed = zeros_are_missed(header.fields);
  cloud.known_zeros_are_missed = zeros_missed;
  if (cloud.width && cloud.count % cloud.width) cloud.width = 0;

  ChunkOptions options;
  options.networks = {batch.model, header.is_fast, batch.samples};
  options.zeros_are_missed = zeros_missed;
  options.merges = header.merges;
  set_bounds(options, *header.tolerance, cloud);
  const uint64_t most =
      std::min<uint64_t>({batch.most_chunk_points, kMostChunkPoints, kMostChunkBytes / row_size(cloud)});
  const std::vector<Rows> chunks = divide(header.method, cloud, options, std::max<size_t>(most, 1));
  const Array<uint8_t> bound_of_row = std::exchange(options.bound_of_row, {});
  const bool may_be_tile = (cloud.grid || header.source) && cloud.count >= kTileFrom;
  const bool is_map = may_be_tile || !batch.is_first || !batch.is_last || chunks.size() >= kSummariesFrom;

  // The first task fits the graph, and each of the others codes a chunk and then waits for it.
  const auto fit = [&] { return graph::fit(cloud, zeros_missed, reach_of(*header.tolerance)); };
  const std::shared_future<graph::Graph> fitted = std::async(std::launch::deferred, fit);
  std::vector<CodedChunk> coded(chunks.size());
  const auto code = [&](const Rows& rows, CodedChunk& chunk) {
    ChunkOptions own = options;
    own.bound_of_row = values_of_rows(bound_of_row, rows);
    chunk.parts = parts_to_write(cloud);
    const Outcome outcome = encode_rows(header.method, cloud, rows, own, chunk.parts);
    chunk.summary.count = outcome.points.size();
    if (is_map) chunk.summary = summarise(outcome, header.fields);
    if (batch.has_graph) chunk.tallies = graph::tally(fitted.get(), outcome.points, outcome.classes, zeros_missed);
  };
  const size_t first_chunk = batch.has_graph;
  const int threads = cloud.count < kThreadsFrom || batch.samples ? 1 : batch.threads;
  MemoryPool* const pool = MemoryPool::in_use();
  parallel_for(first_chunk + chunks.size(), 1, threads, [&](size_t task, size_t) {
    const MemoryPool::Use use(pool);
    if (task < first_chunk) return fitted.wait();
    code(chunks[task - first_chunk], coded[task - first_chunk]);
  });

  std::vector<Record> records;
  if (batch.has_graph) {
    std::vector<graph::Tallies> tallies;
    for (CodedChunk& chunk : coded) tallies.push_back(std::move(chunk.tallies));
    records.push_back({kGraphRecord, {}, graph::dump(graph::settle(fitted.get(), tallies))});
  }
  coded.back().summary.is_last = batch.is_last;
  for (const CodedChunk& chunk : coded) records.push_back(chunk_record(header, chunk.summary, chunk.parts));
  return records;
}

}  // namespace sgpc
