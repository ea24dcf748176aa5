// A whole chunk as paths: returns and times, then the points, then the other fields.
#pragma once

#include "methods/paths/groups.hpp"

namespace sgpc {

// Whether the cloud has a LAS file's times and lies far from its origin, so that it is no one sensor's scan.
bool is_survey(const Cloud& cloud);

// Writes the chunk and returns its points as they decode, which may use up `source`. Reads it if that is null.
Points code_path_chunk(Parts& parts, const Cloud& cloud, ChunkSource* source, const ChunkOptions& options);

}  // namespace sgpc
