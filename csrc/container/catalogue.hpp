// Which records make up each frame of a file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "container/records.hpp"
#include "container/summary.hpp"

namespace sgpc {

struct ChunkEntry {
  Entry entry;
  ChunkSummary summary;
  std::optional<size_t> graph;  // Its position among the frame's graphs.
  std::optional<Entry> base;    // Of the chunk that this one refines.
};

struct FrameEntries {
  Entry header;
  std::vector<Entry> graphs;
  std::vector<ChunkEntry> chunks;  // At least one.
};

// The whole frames of a file. It keeps their records' heads as bytes: some 60 a frame, however many there are.
class Catalogue {
 public:
  // Takes a file's records in order. Those of one frame must be adjacent. The frames before an error stay.
  void add(const Entry& entry);
  void finish() const;
  void forget_open_frame() { open_frame_.reset(); }  // To go on after damage.

  size_t size() const { return frames_.size(); }
  uint64_t end() const { return end_; }                                   // Of the last record that was added.
  const std::map<std::string, Entry>& models() const { return models_; }  // By id.

  std::vector<Entry> records(size_t index) const;
  FrameEntries frame(size_t index) const;

 private:
  struct Place {
    uint64_t offset;    // In the file.
    size_t begin, end;  // In `heads_`.
  };

  std::string heads_;
  std::vector<Place> frames_;
  std::optional<Place> open_frame_;
  std::optional<FrameEntries> base_;
  std::map<std::string, Entry> models_;
  uint64_t end_ = kFileHeader.size();
};

}  // namespace sgpc
