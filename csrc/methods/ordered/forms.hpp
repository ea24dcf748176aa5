// The forms of an `ordered` chunk beside paths. Each encoder writes the whole chunk and returns its points as they
// decode. If the form does not suit the cloud it returns nothing, and what it wrote is thrown away.
#pragma once

#include <optional>

#include "methods/paths/groups.hpp"

namespace sgpc {

// The shots of a spinning sensor.
std::optional<Points> encode_as_scan(Parts& parts, const Cloud& cloud, const ChunkSource& source,
                                     const ChunkOptions& options);
void decode_as_scan(Parts& parts, const Cloud& cloud, const ChunkOptions& options);

// The pixels of a depth camera.
std::optional<Points> encode_as_image(Parts& parts, const Cloud& cloud, const ChunkSource& source,
                                      const ChunkOptions& options);
void decode_as_image(Parts& parts, const Cloud& cloud, const ChunkOptions& options);

// Rows in no useful order, as a tree and a permutation.
std::optional<Points> encode_as_tree(Parts& parts, const Cloud& cloud, const ChunkSource& source,
                                     const ChunkOptions& options);
void decode_as_tree(Parts& parts, const Cloud& cloud, const ChunkOptions& options);

// How far a row usually is from the nearest of the `recent` before it, as a share of the same for rows from elsewhere.
double stride_share(const Points& points, size_t recent);

}  // namespace sgpc
