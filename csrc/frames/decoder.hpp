// From a chunk's record to its rows, under `ordered` and `octree`, in either version of the format.
#pragma once

#include <optional>
#include <string_view>

#include "container/header.hpp"
#include "graph/scene_graph.hpp"
#include "version1/version1.hpp"

namespace sgpc {

using Models = version1::Models;

// The kind of model that a frame needs.
const char* model_kind(const FrameHeader& header);

struct ChunkBodies {
  std::string_view own;
  std::optional<std::string_view> base;  // Of the chunk that this one refines.
};

// `cloud` is the header's `fields` with the chunk's count, and with memory for the channels that are wanted. Points and
// labels are always wanted.
void decode_chunk(const FrameHeader& header, const ChunkBodies& bodies, const Models& models, const Cloud& cloud);

// Writes each decoded row's node in the chunk's own graph, or -1 for a missed shot.
void assign_nodes(const FrameHeader& header, const graph::Graph& graph, const Cloud& cloud, int32_t* node_ids);

// The header's `fields` for `count` rows, with memory for the points and labels alone.
OwnedCloud allocate_points_and_labels(const FrameHeader& header, size_t count);

}  // namespace sgpc
