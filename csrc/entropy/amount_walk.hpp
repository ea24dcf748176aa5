// What `code_amounts` hands to the code of a vector target.
#pragma once

#include "entropy/amounts.hpp"
#include "util/target.hpp"

namespace sgpc {

struct AmountWalk {
  const Raster& raster;
  const AmountContext& context;
  const Networks& networks;
  int32_t* values;  // A plane. All cells before `first_step` are filled, and in an encoder all the others too.
  int first_step, end_step;
  int reach_bits;
  int first_log_unit;  // log2 of the error to expect at first.
  bool is_small;
};

// They are in predictors/.
template <Target>
void walk_ranges(Stream& stream, const AmountWalk& job);
template <Target>
void walk_image(Stream& stream, const AmountWalk& job);
template <Target>
void walk_runs(Stream& stream, const AmountWalk& job);

}  // namespace sgpc
