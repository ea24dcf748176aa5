// What a method is given to code one chunk, in either direction.
#pragma once

#include <vector>

#include "cloud/bound.hpp"
#include "cloud/cloud.hpp"
#include "entropy/networks.hpp"
#include "util/stream.hpp"

namespace sgpc {

// A chunk's byte streams. They all write, or all read.
struct Parts {
  Stream points;
  Stream layout;  // "order" under `ordered`, and "folding" under `octree`.
  Stream labels;
  std::vector<Stream> attributes;

  size_t written_size() const {
    size_t size = points.written().size() + layout.written().size() + labels.written().size();
    for (const Stream& part : attributes) size += part.written().size();
    return size;
  }
};

struct ChunkOptions {
  Networks networks;
  bool zeros_are_missed = true;  // The frame's header says so.

  // Only an encoder has the rest.
  std::vector<Bound> bounds;                 // From the tightest. There are several if they go by class.
  Array<uint8_t> bound_of_row;               // Empty if there is one.
  std::vector<double> attribute_tolerances;  // For each attribute. 0 is exact.
  bool merges = true;                        // Under `octree`.
};

// A chunk as it will decode, on which the graph is settled and the summary made.
struct Outcome {
  Points points;
  Array<int64_t> classes;  // Class ids. Empty without labels.
};

// Each method has these two, for chunks that have rows. A decoder's `cloud` has the chunk's count and the frame's
// types, and its channels are to be filled. It always wants points, and labels if there are any.
//
//   Outcome encode_METHOD(const Cloud& cloud, const ChunkOptions& options, Parts& parts);
//   void decode_METHOD(Parts& parts, const ChunkOptions& options, const Cloud& cloud);

}  // namespace sgpc
