#include "methods/paths/walk.hpp"

#include <cmath>

#include "methods/paths/path_lanes.hpp"

namespace sgpc {
namespace {

// Pools the lanes' evidence, and changes the drifts every few steps.
class DriftLearner {
 public:
  static constexpr int kEverySteps = 4;

  template <class Lanes>
  void learn(Array<Lanes>& vectors, int lanes, Drifts& drifts) {
    int32_t signs[Drifts::kCount] = {};
    double pull = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      const DriftEvidence& evidence = vectors[lane / kWidth].evidence;
      for (int k = 0; k < Drifts::kCount; ++k) signs[k] += evidence.signs[k][lane % kWidth];
      // The last lane may have run out of points, so its sums are left out.
      if (lane + 1 == lanes && lane > 0) break;
      pull += evidence.pull[lane % kWidth];
      turned_ += evidence.turned[lane % kWidth];
      wavered_ += evidence.wavered[lane % kWidth];
      time_ += evidence.time[lane % kWidth];
      certainty_ += evidence.weight[lane % kWidth];
    }
    for (Lanes& vector : vectors) vector.evidence = DriftEvidence();
    time_ = time_ * kMemory + kLeastTime;
    turned_ = turned_ * kMemory + kTiny;
    wavered_ = wavered_ * kMemory + kTiny;
    const double turn = within(turned_ / time_, kMostTurn);
    const bool is_conical = std::abs(turn) > kLeastTurn && std::abs(turned_) > wavered_ / 2;
    drifts.turn_rate = is_conical ? float(turn) : 0;
    certainty_ = certainty_ * kMemory + kLeastWeight;
    drifts.spread = float(within(drifts.spread + pull / certainty_, kMostSpread) + kTiny);
    // A rate is too low if the corrections to its term keep their sign.
    const float per_sign = kSignGain / std::sqrt(float(lanes));
    for (int k = 0; k < Drifts::kCount; ++k) {
      const float factor = 1 + per_sign * float(std::abs(signs[k]));
      const float rate = signs[k] > 0 ? drifts.rates[k] * factor : drifts.rates[k] / factor;
      drifts.rates[k] = clamped(rate, kLeastRates[k], kMostRates[k]);
    }
    if (Lanes::kRadial) drifts.rates[2] = std::max(drifts.rates[2], kLeastJerk * drifts.rates[1]);
  }

 private:
  static constexpr float kSignGain = 0.04f;
  static constexpr float kLeastRates[] = {1e-3f, 1e-5f, 1e-9f};
  static constexpr float kMostRates[] = {10, 1e6f, 1e2f};
  // The acceleration's least drift over the speed's, which would otherwise take all the blame for a bend.
  static constexpr float kLeastJerk = 0.25f;

  static constexpr double kMemory = 0.99;  // Of the sums below, from one change to the next.
  static constexpr double kLeastWeight = 1e4;
  static constexpr double kMostSpread = 1e-3;
  static constexpr double kLeastTime = 10;
  static constexpr double kLeastTurn = 0.003;  // A smaller one is more likely noise, and the speed's drift follows it.
  static constexpr double kMostTurn = 0.5;

  double certainty_ = 1e6;  // Of the spread.
  double turned_ = 0;
  double wavered_ = 0;
  double time_ = 0;
};

// The beams as they were after each of the last steps.
template <class Beam>
class BeamHistory {
 public:
  BeamHistory(int longest_lag, int vectors)
      : steps_(longest_lag > 1 ? 1 << bit_length(longest_lag - 1) : 0), words_(steps_ * vectors * kWords) {}

  // Keeps `beam` as that of the step before `step`, and then gives each lane the one from its lag.
  SGPC_INLINE void follow_lags(Beam& beam, int step, int vector, Ints timings) {
    if (steps_ == 0) return;
    int32_t* own = &words_[vector * steps_ * kWords];
    std::memcpy(own + ((step - 1) & (steps_ - 1)) * kWords, &beam, sizeof beam);
    const Ints lag = max(timings >> timing::kLagShift & timing::kMostLag, ints(1));
    if (!any(lag != lag[0])) {
      std::memcpy(&beam, own + ((step - lag[0]) & (steps_ - 1)) * kWords, sizeof beam);
      return;
    }
    const Ints first = ((step - lag) & (steps_ - 1)) * kWords + lane_numbers();
    for (int word = 0; word < kWords; word += kWidth) {
      const Ints member = gather(own + word, first);
      std::memcpy(reinterpret_cast<char*>(&beam) + word * sizeof(int32_t), &member, sizeof member);
    }
  }

 private:
  static constexpr int kWords = sizeof(Beam) / sizeof(int32_t);

  int steps_;
  Array<int32_t> words_;
};

template <bool kLarge, class Projection, class Coder>
void walk(Stream& stream, const PathWalk& job) {
  using Lanes = PathLanes<kLarge, Projection>;
  const Raster& raster = job.raster;
  const int lanes = raster.lanes;
  const int32_t first_cell = raster.cell(0, 0);
  const float per_place = float(4 << kPlaceBits) / float(job.settings.cell_size);
  const Scales scales = {float(job.settings.range), per_place, {job.axes[1][first_cell], job.axes[2][first_cell]}};
  const Drifts first_drifts = {{0.3f, 1e-2f, Projection::kRadial ? 1e-4f : 1e-8f}};
  WalkState state = {job,
                     scales,
                     first_drifts,
                     NearbyTable(kLarge ? raster.row_count() : 0),
                     LaneNetwork(DepthModel<kLarge>::kShape, job.networks),
                     LaneNetwork(AcrossModel<kLarge>::kShape, job.networks)};
  const size_t cells = size_t(raster.steps) * raster.pitch;
  Mixture<DepthModel<kLarge>::kComponents, Coder> depths(stream, lanes, job.settings.depth_reach, cells);
  Mixture<AcrossModel<kLarge>::kComponents, Coder> across(stream, lanes, job.settings.across_reach, 2 * cells);
  Array<Lanes> vectors((lanes + kWidth - 1) / kWidth);
  BeamHistory<BeamState<Projection::kRadial>> history(job.longest_lag, int(vectors.size()));
  DriftLearner learner;

  const auto each_vector = [&](auto body) {
    for (int lane = 0; lane < lanes; lane += kWidth) body(vectors[lane / kWidth], lane);
  };
  const auto code = [&](auto& mixture, auto request_of, LaneNetwork& network) {
    each_vector([&](Lanes& own, int lane) {
      const auto& request = own.*request_of;
      mixture.predict(lane, request.centres, request.unit, request.error, own.is_active);
    });
    network.run(lanes);
    mixture.code(network, lanes);
  };
  each_vector([&](Lanes& own, int lane) { own.start(state, first_cell + lane); });
  for (int step = 1; step < raster.steps; ++step) {
    const int32_t cell = raster.cell(step, 0);
    each_vector([&](Lanes& own, int lane) {
      history.follow_lags(own.beam, step, lane / kWidth, load(&job.timings[cell + lane]));
      own.predict_depth(state, cell + lane, lane);
    });
    code(depths, &Lanes::depth_request, state.depth_network);
    each_vector([&](Lanes& own, int lane) { own.predict_first(state, depths.value(lane), lane); });
    code(across, &Lanes::across_request, state.across_network);
    each_vector([&](Lanes& own, int lane) { own.predict_second(state, across.value(lane), lane); });
    code(across, &Lanes::across_request, state.across_network);
    each_vector([&](Lanes& own, int lane) { own.learn(state, across.value(lane), cell + lane, step); });
    if constexpr (kLarge) {
      each_vector([&](Lanes& own, int lane) {
        state.nearby.add(own.arrivals[(step + 1) % NearbyTable::kDelay], std::min(kWidth, lanes - lane));
      });
    }
    if (step % DriftLearner::kEverySteps == 0) learner.learn(vectors, lanes, state.drifts);
  }
  depths.finish();
  across.finish();
}

template <bool kLarge, class Projection>
void walk(Stream& stream, const PathWalk& job) {
  stream.is_writing() ? walk<kLarge, Projection, LaneEncoder>(stream, job)
                      : walk<kLarge, Projection, LaneDecoder>(stream, job);
}

}  // namespace

template <>
void walk_paths<kTarget>(Stream& stream, const PathWalk& job) {
  if (job.settings.is_radial) {
    job.settings.is_small ? walk<false, FromOrigin>(stream, job) : walk<true, FromOrigin>(stream, job);
  } else {
    job.settings.is_small ? walk<false, FromAfar>(stream, job) : walk<true, FromAfar>(stream, job);
  }
}

}  // namespace sgpc
