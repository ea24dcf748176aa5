// A chunk's points group by group: its missed shots, and the rows of each bound.
#pragma once

#include "methods/chunk.hpp"
#include "methods/paths/paths.hpp"

namespace sgpc {

// Groups are numbered as in a scan, which keeps 1 for its strays.
constexpr uint8_t kMissed = 0;
constexpr uint8_t kFirstBound = 2;
constexpr int kMostBounds = 62;  // Rows with a looser bound get the last of these.

// What an encoder works out once for a chunk.
struct ChunkSource {
  Points points;
  Array<uint8_t> valid;
  Array<uint8_t> groups;  // Of each row: kMissed, or kFirstBound plus the number of its bound.

  // Whether no row is a missed shot, and all have one bound.
  bool is_one_group() const;
};

ChunkSource prepare_source(const Cloud& cloud, const ChunkOptions& options);

struct Groups {
  Points points;  // As they decode. Empty if all rows were one group of exact points, or a decoder had only one.
  Paths paths;    // For fields, with every row.
};

// Writes the points of `source`, or reads them into `cloud` if that is null.
Groups code_groups(Stream& stream, const Cloud& cloud, const ChunkSource* source, const std::vector<Bound>& bounds,
                   const Pulses& pulses, const Networks& networks);

}  // namespace sgpc
