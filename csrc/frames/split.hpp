// An octree chunk's record as that of a coarse base, and that of the refinement which completes it.
#pragma once

#include <memory>

#include "container/summary.hpp"
#include "frames/decoder.hpp"
#include "methods/octree/split.hpp"

namespace sgpc {

// Threads may share it. The models must outlive it. Bases are always in format 2.
class ChunkSplitter {
 public:
  // `base_model` codes the base of a chunk in format 1. That of a newer chunk shares its frame's model.
  ChunkSplitter(FrameHeader header, Record chunk, const Models& models, const Model& base_model);

  double finest() const;  // The least distance that is worth asking for.
  double guess_distance(double max_bytes) const;

  Base base(double distance) const;
  Record base_record(const Base& base) const;
  Record refinement_record(const Base& base) const;

 private:
  const Cloud& cloud() const { return splitter_ ? splitter_->cloud() : decoded_; }

  FrameHeader header_;
  Record chunk_;
  ChunkSummary summary_;
  ChunkOptions options_;
  std::unique_ptr<Splitter> splitter_;  // If the chunk has rows and is in format 2.
  OwnedCloud decoded_;                  // Otherwise. Its base is coded anew, and its refinement is the chunk itself.
};

}  // namespace sgpc
