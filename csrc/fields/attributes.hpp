// All of a chunk's labels and attributes, each predicted from the geometry and from those before it.
#pragma once

#include <vector>

#include "cloud/cloud.hpp"
#include "entropy/networks.hpp"
#include "fields/column.hpp"
#include "fields/geometry.hpp"
#include "fields/pulses.hpp"

namespace sgpc {

class ShotFacts;
struct NumberContext;

class AttributeCoder {
 public:
  // The streams all write or all read, and everything given must outlive the coder. An encoder reads the cloud's
  // channels. A decoder fills those that have data, and skips each attribute that none of those needs. `tolerances`
  // has one for each attribute, or none.
  AttributeCoder(const Cloud& cloud, Stream& labels, std::vector<Stream>& attributes,
                 const std::vector<double>& tolerances, const Networks& networks);

  // Optional, and before the points: codes the return numbers and the time of a cloud that has returns or a grid.
  Pulses code_pulses();

  // Codes the labels and every attribute that is left. Call it once, after the points.
  void code_rest(Geometry geometry);

 private:
  Plane code_labels(const NumberContext& context);
  std::vector<bool> find_needed(const std::vector<uint64_t>& masks) const;
  // Codes three or four channels as one, if they are a palette's colours or normals.
  bool code_jointly(Stream& stream, size_t index, const NumberContext& context);
  void code_attribute(Stream& stream, size_t index, const ShotFacts& shots, NumberContext context);

  const Cloud& cloud_;
  Stream& labels_;
  std::vector<Stream>& attributes_;
  std::vector<double> tolerances_;
  Networks networks_;
  std::vector<bool> is_done_;  // Of each attribute.
  Array<int32_t> ticks_;       // Those of `ClockReadings`, if the times were coded as a clock.
  Column numbers_;             // Every field uses this room in turn.
};

}  // namespace sgpc
