// The walk over a raster that codes a plane under one predictor, in either direction.
#pragma once

#include "entropy/amount_walk.hpp"
#include "entropy/predictors/site.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

template <class Predictor, class Coder>
void walk(Stream& stream, const AmountWalk& job) {
  const Raster& raster = job.raster;
  LaneNetwork network(Predictor::kShape, job.networks);
  const size_t cells = size_t(job.end_step - job.first_step) * raster.pitch;
  Mixture<Predictor::kComponents, Coder> mixture(stream, raster.lanes, job.reach_bits, cells);

  Array<Predictor> predictors(raster.pitch / kWidth);
  for (int lane = 0; lane < raster.lanes; lane += kWidth) {
    const Ints first_values = load(job.values + raster.cell(job.first_step - 1, lane));
    predictors[lane / kWidth].start(first_values, ints(job.first_log_unit << kLogBits));
  }

  for (int step = job.first_step; step < job.end_step; ++step) {
    for (int block = 0; block < raster.lanes; block += kBlockLanes) {
      const int lanes = std::min(kBlockLanes, raster.lanes - block);
      Predictor* const own = &predictors[block / kWidth];
      const int32_t first = raster.cell(step, block);
      for (int lane = 0; lane < lanes; lane += kWidth) {
        const Site site{raster, job.context, job.values, first + lane};
        const Window near = site.values();
        own[lane / kWidth].predict(site, lane, network, mixture, minus(load(near.here), near.origin), ~site.is_hole(0));
      }
      network.run(lanes);
      mixture.code(network, lanes);
      for (int lane = 0; lane < lanes; lane += kWidth) {
        const Site site{raster, job.context, job.values, first + lane};
        const Ints is_hole = site.is_hole(0);
        if constexpr (!Coder::kEncoding) {
          const Ints left = load(job.values + site.cell - raster.pitch);
          store(job.values + site.cell, is_hole ? left : plus(site.values().origin, mixture.value(lane)));
        }
        own[lane / kWidth].learn(site, mixture.value(lane), ~is_hole);
      }
    }
  }
  mixture.finish();
}

template <template <bool> class Predictor>
void walk(Stream& stream, const AmountWalk& job) {
  if (stream.is_writing() && job.is_small) return walk<Predictor<false>, LaneEncoder>(stream, job);
  if (stream.is_writing()) return walk<Predictor<true>, LaneEncoder>(stream, job);
  if (job.is_small) return walk<Predictor<false>, LaneDecoder>(stream, job);
  walk<Predictor<true>, LaneDecoder>(stream, job);
}

}  // namespace SGPC_LANES
}  // namespace sgpc
