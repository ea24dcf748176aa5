// From clouds to records, under `ordered` and `octree`.
#pragma once

#include <vector>

#include "container/header.hpp"
#include "container/limits.hpp"
#include "entropy/networks.hpp"

namespace sgpc {

// A frame is its header's record, and then the records of one batch of rows or more. Each batch has its own graph.
struct BatchOptions {
  const Model* model = nullptr;  // The one that the header names.
  bool has_graph = true;
  bool is_first = true, is_last = true;  // Of its frame.
  size_t most_chunk_points = kMostChunkPoints;
  int threads = 1;             // They change no byte.
  Samples* samples = nullptr;  // For training. It takes one thread.
};

// The header's `fields` for a frame that starts with this batch.
Cloud fields_of(const Cloud& first, bool has_more_batches);

// `cloud` has the header's fields.
std::vector<Record> encode_batch(const FrameHeader& header, Cloud cloud, const BatchOptions& options);

}  // namespace sgpc
