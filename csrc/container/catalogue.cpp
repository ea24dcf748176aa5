#include "container/catalogue.hpp"

#include "container/limits.hpp"

namespace sgpc {

void Catalogue::add(const Entry& entry) {
  const uint8_t type = entry.type;
  const size_t begin = heads_.size();
  heads_ += head(type, entry.summary, entry.body_size);
  const bool is_inside = open_frame_.has_value();
  if (type == kChunkRecord && is_inside && !entry.summary.empty()) {
    const bool is_last = entry.summary[0] & 1;
    if (is_last) {
      frames_.push_back({open_frame_->offset, open_frame_->begin, heads_.size()});
      open_frame_.reset();
    }
  } else if (type == kFrameRecord && !is_inside && !(base_ && size())) {
    open_frame_ = {entry.offset, begin, begin};
  } else if (type == kModelRecord && !is_inside && !base_) {
    models_[entry.summary] = entry;
  } else if (type == kRefinementRecord && !is_inside && !base_ && size() == 1) {
    base_ = frame(0);
    frames_.clear();
  } else if (!(type & kOptionalBit) && type != (is_inside ? kGraphRecord : kEndRecord)) {
    if (type < kFrameRecord || type > kEndRecord) {
      throw Error(Fault::format,
                  "the file has a record of type " + std::to_string(type) + ", which needs a newer sgpc");
    }
    throw Error(Fault::corrupt,
                "the file is damaged: the record at byte " + with_commas(entry.offset) + " is out of place");
  }
  end_ = entry.offset + entry.size;
}

void Catalogue::finish() const {
  expect(!open_frame_ && !(base_ && !size()), "the file is damaged: its last frame has no last chunk");
}

std::vector<Entry> Catalogue::records(size_t index) const {
  const Place& place = frames_.at(index);
  Stream heads(std::string_view(heads_).substr(place.begin, place.end - place.begin));
  std::vector<Entry> entries;
  for (uint64_t offset = place.offset; !heads.unread().empty(); offset += entries.back().size) {
    entries.push_back(read_head(heads, offset));
  }
  return entries;
}

FrameEntries Catalogue::frame(size_t index) const {
  FrameEntries frame;
  for (const Entry& entry : records(index)) {
    if (entry.type == kFrameRecord) frame.header = entry;
    if (entry.type == kGraphRecord) frame.graphs.push_back(entry);
    if (entry.type == kChunkRecord) {
      frame.chunks.push_back({entry, read_summary(entry.summary), {}, {}});
      if (!frame.graphs.empty()) frame.chunks.back().graph = frame.graphs.size() - 1;
    }
  }
  expect(frame.graphs.empty() || frame.chunks[0].graph, "the file is damaged: a chunk comes before its graph");
  if (!base_) return frame;

  expect(base_->chunks.size() == frame.chunks.size(),
         "the file is damaged: its refinement and its base differ in their number of chunks");
  frame.graphs = base_->graphs;
  for (size_t i = 0; i < frame.chunks.size(); ++i) {
    frame.chunks[i].base = base_->chunks[i].entry;
    frame.chunks[i].graph = base_->chunks[i].graph;
  }
  return frame;
}

}  // namespace sgpc
