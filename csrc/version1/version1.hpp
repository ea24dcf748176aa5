// The chunk decoders of format 1, which release 0.1 wrote. Their results are frozen, bit for bit.
#pragma once

#include <functional>

#include "methods/chunk.hpp"

namespace sgpc::version1 {

struct Models {
  const Model* of_frame = nullptr;  // The one that the frame's header names, if it names one.
  // A chunk may borrow the other method's coding, and then names that method's bundled model. `kind` is "ordered" or
  // "octree". Throws if the model is not at hand.
  std::function<const Model&(const ModelId& id, const char* kind)> find_bundled;
};

// `cloud` has the chunk's count, from 1 to 2^21, and the frame's types, grid, unit and schema. It lists every attribute
// of the frame, and those of its channels that have data are filled. In this format, rows of zeros are always missed
// shots.

// The file has the parts in the order layout, points, labels, attributes.
void decode_ordered(Parts& parts, const Models& models, const Cloud& cloud);

// The file has the parts in the order points, layout, labels, attributes. `base` is null, or the parts of the chunk
// that this one refines, of which only the points are read.
void decode_octree(Parts& parts, Parts* base, const Models& models, const Cloud& cloud);

}  // namespace sgpc::version1
