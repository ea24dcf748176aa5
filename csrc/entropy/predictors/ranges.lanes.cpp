// A shot's range, from the shots before it and the two rings above.
#include "entropy/predictors/walk.hpp"

namespace sgpc {
namespace {

template <bool kLarge>
class RangePredictor {
 public:
  static constexpr int kComponents = kLarge ? 4 : 3;
  static constexpr NetworkShape kShape = kLarge ? NetworkShape{"ranges", "mixture", 40, {32, 24}, 12}
                                                : NetworkShape{"ranges_small", "mixture", 20, {16}, 12};

  void start(Ints first_value, Ints log_unit) {
    history_.start(log_unit);
    behind_[0] = behind_[1] = first_value;
  }

  template <class Mixture>
  SGPC_INLINE void predict(const Site& site, int lane, LaneNetwork& network, Mixture& mixture, Ints value,
                           Ints is_active) {
    const Window near = site.values();
    const auto measure = [&](Floats difference) { return history_.measure(difference); };
    const Floats range = abs(to_floats(near.origin));
    const Floats up = near.above(1);
    const Floats up_left = near.above(1, -1);
    const Floats rise = -near.before(2);
    const Floats behind = near.relative(behind_[0]);
    // The ring above tells the slope, unless it crosses an edge here.
    const Floats slope = abs(up - up_left) < range * (1.f / 16) + 6.f ? up - up_left : Floats{};
    edge_ = range * (1.f / 64) + 3.f;

    history_.predictions[kLeft] = Floats{};
    history_.predictions[kSlope] = slope;
    history_.predictions[kRise] = rise;
    history_.predictions[kTrend] = trend_;
    const Ints common[] = {
        measure(rise),
        measure(near.before(3)),
        measure(near.before(4)),
        measure(trend_),
        measure(up),
        measure(up_left),
        measure(up - up_left),
        measure(near.above(1, 1) - up),
        measure(near.above(1, -2) - up_left),
        measure(behind),
        log_input(history_.log_unit) - 16,
        log_input(log_error(range)) - 80,
        history_.excess(history_.errors[kLeft]),
        history_.excess(history_.errors[kSlope]),
        history_.excess(history_.errors[kRise]),
        history_.excess(history_.errors[kTrend]),
        history_.excess(history_.quick),
        flag(site.is_hole(site.to_left())) + flag(site.is_hole(2 * site.to_left())),
        flag(site.is_hole(site.to_up())) + flag(site.is_hole(site.to_up() + site.to_left())),
        measure(rise + near.before(3) - near.before(2)),  // The bend of the lane's last three.
    };
    network.set_inputs(lane, common);
    if constexpr (kLarge) {
      const Floats far = near.above(2);
      const Ints more[] = {
          measure(near.before(5)),
          measure(near.before(6)),
          measure(near.before(7)),
          measure(near.before(9)),
          measure(near.above(1, 2) - up),
          measure(near.above(1, 3) - up),
          measure(near.above(1, -3) - up_left),
          measure(near.above(1, 1)),
          measure(far - up),
          measure(far - near.above(2, -1)),
          measure(near.above(2, 1) - far),
          measure(up + up - far),  // Where the two rings above point to.
          measure(rise - (up_left - near.above(1, -2))),
          measure(near.relative(behind_[1])),
          measure(behind - up),
          history_.excess(history_.last),
          history_.excess(noise_),
          log_input(log_error(to_floats(since_edge_))) - 24,
          flag(site.is_hole(-site.to_left())),  // The next cell.
          companded(gradient_ * history_.per_unit * 4.f),
      };
      network.set_inputs(lane, more, std::size(common));
      mixture.predict(lane, {Floats{}, slope, up, behind}, history_.unit(), value, is_active);
    } else {
      mixture.predict(lane, {Floats{}, slope, up}, history_.unit(), value, is_active);
    }
  }

  SGPC_INLINE void learn(const Site& site, Ints coded, Ints is_active) {
    const Floats change = to_floats(coded);
    const Ints is_edge = abs(change) > edge_;
    history_.learn(change, is_active);
    if constexpr (kLarge) {
      behind_[1] = is_edge ? behind_[0] : behind_[1];
      follow<7>(noise_, history_.last, is_active & ~is_edge);
      since_edge_ = is_edge ? Ints{} : since_edge_ + 1;
    }
    behind_[0] = is_edge ? site.values().origin : behind_[0];

    // An alpha-beta filter, which follows the surface through the noise.
    const Floats error = change - trend_;
    const Floats gradient = is_edge ? Floats{} : gradient_ + error * (1.f / 16) + kTinyLevel;
    const Floats trend = is_edge ? Floats{} : gradient - error * 0.625f;
    gradient_ = is_active ? gradient : gradient_;
    trend_ = is_active ? trend : trend_;
  }

 private:
  enum Prediction { kLeft, kSlope, kRise, kTrend, kPredictions };

  ErrorHistory<kPredictions> history_;
  Ints behind_[2];  // The ranges before the last two edges.
  Ints noise_;      // The usual error away from edges.
  Ints since_edge_;
  Floats edge_;      // A change beyond this is the edge of an object.
  Floats trend_;     // The filter's prediction of the next change.
  Floats gradient_;  // Its change for each step.
};

}  // namespace

template <>
void walk_ranges<kTarget>(Stream& stream, const AmountWalk& job) {
  walk<RangePredictor>(stream, job);
}

}  // namespace sgpc
