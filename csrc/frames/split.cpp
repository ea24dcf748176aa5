#include "frames/split.hpp"

#include "frames/bounds.hpp"
#include "frames/chunks.hpp"
#include "methods/octree/octree.hpp"

namespace sgpc {

ChunkSplitter::ChunkSplitter(FrameHeader header, Record chunk, const Models& models, const Model& base_model)
    : header_(std::move(header)), chunk_(std::move(chunk)), summary_(read_summary(chunk_.summary)) {
  options_.networks.model = header_.version == 1 ? &base_model : models.of_frame;
  options_.zeros_are_missed = zeros_are_missed(header_.fields);
  if (header_.version == 1 || summary_.count == 0) {
    decoded_ = allocate_points_and_labels(header_, summary_.count);
    decode_chunk(header_, {chunk_.body, {}}, models, decoded_);
    decoded_.attributes.clear();
    const Array<uint8_t> valid = valid_rows(load_points(decoded_), options_.zeros_are_missed);
    expect(std::count(valid.begin(), valid.end(), 0) == 0, "damaged chunk: an octree has a missed shot");
    return;
  }
  Cloud like = header_.fields;
  like.count = summary_.count;
  const Parts parts = parts_to_read(header_, chunk_.body);
  reading("chunk", [&] { splitter_ = std::make_unique<Splitter>(parts, options_, like); });
}

double ChunkSplitter::finest() const {
  if (splitter_) return splitter_->finest();
  constexpr double kFinestShare = 0x1p-16;  // Of the middle side, for a frame that is exact.
  const double finest = std::max(reach_of(*header_.tolerance), middle_side(decoded_) * kFinestShare);
  if (decoded_.count == 0) return kUnbounded;
  return finest > 0 ? finest : 1;
}

double ChunkSplitter::guess_distance(double max_bytes) const {
  return cloud().count ? estimate_octree_tolerance(cloud(), max_bytes) : 1;
}

Base ChunkSplitter::base(double distance) const {
  if (splitter_) return splitter_->base(distance);
  Base base;
  if (decoded_.count == 0) return base;
  ChunkOptions options = options_;
  options.bounds = {Bound{distance}};
  base.outcome = encode_octree(decoded_, options, base.parts);
  base.distance = distance;
  return base;
}

Record ChunkSplitter::base_record(const Base& base) const {
  ChunkSummary summary;
  if (summary_.bounds) summary = summarise(base.outcome, header_.fields);
  summary.count = base.outcome.points.size();
  summary.is_last = summary_.is_last;
  return chunk_record(header_, summary, base.parts);
}

Record ChunkSplitter::refinement_record(const Base& base) const {
  return splitter_ ? chunk_record(header_, summary_, splitter_->refinement(base)) : chunk_;
}

}  // namespace sgpc
