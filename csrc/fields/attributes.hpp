// All of a chunk's labels and attributes, each predicted from the geometry and from those before it.
#pragma once

#include <memory>
#include <vector>

#include "cloud/cloud.hpp"
#include "entropy/networks.hpp"
#include "entropy/raster.hpp"
#include "fields/column.hpp"

namespace sgpc {

// What the points tell about the other fields. Both sides must give the same. All but the raster may be null.
struct Geometry {
  const Raster* raster = nullptr;  // With every row of the chunk, missed shots too. Rings, or runs that may be linked.
  const Plane* depths = nullptr;   // Ranges or heights in steps, with holes filled.
  const Plane* kinds = nullptr;    // 0 to 15. On rings, bit 0 marks a missed shot.
  const Points* points = nullptr;  // As they decode, row by row. Ranges and angles are worked out from them if needed.
};

// What a survey's returns and times tell about its points. Each has one value a row, or none if they tell nothing.
struct Pulses {
  // 1 for a last return, plus 2 if the row before is one, plus 4 times the class of the pulses since that row: none,
  // one, up to 8, other.
  Array<uint8_t> kinds;
  // The pulse that each row is a return of. It rises by one a pulse, and by at most 2^20 either way at a gap. Without
  // a regular clock it rises by one at each new time, or else at each first return.
  Array<int32_t> counts;
};

class AttributeCoder {
 public:
  // The streams all write or all read, and everything given must outlive the coder. An encoder reads the cloud's
  // channels. A decoder fills those that have data, and skips each attribute that none of those needs. `tolerances`
  // has one for each attribute, or none.
  AttributeCoder(const Cloud& cloud, Stream& labels, std::vector<Stream>& attributes,
                 const std::vector<double>& tolerances, const Networks& networks);
  ~AttributeCoder();

  // Optional, and before the points: codes the return numbers and the time, if the cloud has them.
  Pulses code_pulses();

  // Codes the labels and every attribute that is left. Call it once, after the points.
  void code_rest(const Geometry& geometry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sgpc
