// A chunk as a coarse base that decodes alone, and the refinement that completes it.
#pragma once

#include <memory>
#include <optional>

#include "methods/chunk.hpp"

namespace sgpc {

struct Base {
  Parts parts;  // Written. It has no attributes.
  Outcome outcome;
  double distance = 0;        // The farthest that it is from the chunk's decoded points, either way.
  std::optional<int> levels;  // Of the tree that it leaves out. None if the refinement does not build on it.
};

// Holds one chunk that has rows, decoded. Threads may share it.
class Splitter {
 public:
  // `parts` are unread, and their bytes must outlive this, as must the model. `like` has the chunk's count and the
  // frame's types. Its channels are not touched.
  Splitter(const Parts& parts, const ChunkOptions& options, const Cloud& like);
  ~Splitter();

  const Cloud& cloud() const;  // As it decodes, without attributes.
  double finest() const;       // Half the diagonal of its cells.

  // With the widest cells whose half diagonal is within `distance`, and at least the chunk's own.
  Base base(double distance) const;
  // Written. It has the chunk's own count and summary.
  Parts refinement(const Base& base) const;

 private:
  struct Decoded;
  std::unique_ptr<Decoded> decoded_;
};

}  // namespace sgpc
