// What the predictors of any field, on rings and on runs, remember of a lane and learn from each value.
#pragma once

#include "entropy/predictors/site.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

class FieldPredictor {
 protected:
  // The predictions whose errors are followed, in the order of `history_.errors`.
  enum Prediction { kLeft, kLevel, kGuided, kUp, kAlternative, kPredictions };

  SGPC_INLINE void set_predictions(Floats guided, Floats up, Floats alternative) {
    history_.predictions[kLeft] = Floats{};
    history_.predictions[kLevel] = level_;
    history_.predictions[kGuided] = guided;
    history_.predictions[kUp] = up;
    history_.predictions[kAlternative] = alternative;
  }

  // As an input: how much worse a prediction has lately been than the best.
  SGPC_INLINE Ints excess_of(Prediction which) const { return history_.excess(history_.errors[which]); }

  // As an input: the first guide so many steps earlier, less `here`, in the guide's usual change. 0 with no guide.
  SGPC_INLINE Ints guide_input(const Site& site, int steps, Floats here) const {
    const Floats change = site.has_guide(0) ? site.guide(0).before(steps) - here : Floats{};
    return companded(change * from_log(-guide_unit_));
  }

  template <bool kLarge>
  SGPC_INLINE void learn_change(const Site& site, Ints coded, Ints is_active) {
    const Floats change = to_floats(coded);
    if (site.has_guide(0)) regression_.learn(change - unguided_, history_.unit(), is_active);
    history_.learn(change, is_active);
    // The levels are relative to the origin, which moves.
    const Floats moved = site.context.is_centred ? Floats{} : change;
    const auto update = [&](Floats& level, float rate) {
      level = is_active ? level + (change - level) * rate - moved + kTinyLevel : level;
    };
    update(level_, 0.375f);
    if constexpr (kLarge) {
      update(slow_level_, 0.0625f);
      follow<7>(slow_error_, history_.last, is_active);
    }
  }

  ErrorHistory<kPredictions> history_;
  Regression regression_;
  Floats unguided_;  // The prediction from the nearest neighbours, which the regression corrects.
  Floats level_;     // Running means of the values, over about 3 and 16.
  Floats slow_level_;
  Ints guide_unit_;  // The log of the first guide's usual change.
  Ints slow_error_;  // The log of the best prediction's error, over about 128 values.
};

}  // namespace SGPC_LANES
}  // namespace sgpc
