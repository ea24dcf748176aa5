// Any field on a raster of rings, such as intensity or colour, from its neighbours and from how its guides change.
#include "entropy/predictors/field.hpp"
#include "entropy/predictors/walk.hpp"

namespace sgpc {
namespace {

template <bool kLarge>
class ImagePredictor : FieldPredictor {
 public:
  static constexpr int kComponents = kLarge ? 4 : 2;
  static constexpr NetworkShape kShape = kLarge ? NetworkShape{"levels", "mixture", 40, {32, 24}, 12}
                                                : NetworkShape{"levels_small", "mixture", 20, {24}, 8};

  void start(Ints, Ints log_unit) { history_.start(log_unit); }

  template <class Mixture>
  SGPC_INLINE void predict(const Site& site, int lane, LaneNetwork& network, Mixture& mixture, Ints value,
                           Ints is_active) {
    const Window near = site.values();
    const auto measure = [&](Floats difference) { return history_.measure(difference); };
    const Floats up = near.above(1);
    const Floats up_left = near.above(1, -1);
    const Floats second = near.before(2);
    const Floats zero = near.relative(Ints{});

    // The regression works on each plane's error after a prediction from its two nearest neighbours.
    const float share_of_up = site.context.is_centred ? 0 : 0.25f;
    unguided_ = up * share_of_up;
    Floats guided = (up - up_left) * 0.5f + level_ * 0.25f;
    Floats from_left{};  // How the first guide changes from the cell before, and from the one above.
    Floats from_up{};
    Floats guide_level{};
    if (site.has_guide(0)) {
      const auto error_of = [&](const Window& guide) { return guide.before(0) - guide.above(1) * share_of_up; };
      const Window guide = site.guide(0);
      guided = unguided_ + regression_.predict(error_of(guide), site.has_guide(1) ? error_of(site.guide(1)) : level_);
      from_left = guide.before(0);
      from_up = from_left - guide.above(1);
      guide_level = to_floats(load(guide.here));
      follow<5>(guide_unit_, log_error(from_left), is_active);
    }

    set_predictions(guided, up, second);
    const Ints context_ids = site.context_ids();
    const Ints common[] = {
        measure(second),
        measure(near.before(3)),
        measure(level_),
        measure(guided),
        measure(up),
        measure(up - up_left),
        measure(near.above(1, 1) - up),
        measure(zero),
        log_input(history_.log_unit) - 16,
        excess_of(kLeft),
        excess_of(kLevel),
        excess_of(kGuided),
        excess_of(kUp),
        excess_of(kAlternative),
        history_.excess(history_.quick),
        companded(from_left * from_log(-guide_unit_)),
        log_input(log_error(from_up) - guide_unit_),
        flag((context_ids & 1) != 0),
        flag(context_ids != site.context_ids(site.to_left())),
        flag(site.is_hole(site.to_left())),
    };
    network.set_inputs(lane, common);
    if constexpr (kLarge) {
      const Floats far = near.above(2);
      const Ints more[] = {
          measure(near.before(4)),
          measure(near.before(5)),
          log_input(log_error(zero)) * 2 - 64,  // Noise often grows with the level.
          measure(near.before(1)),              // 0 unless the values are centred.
          measure(up_left),
          measure(near.above(1, 2) - up),
          measure(near.above(1, -2) - up_left),
          measure(far),
          measure(far - near.above(2, -1)),
          measure(slow_level_),
          measure(near.relative(of_other_context_)),
          history_.excess(history_.last),
          history_.excess(slow_error_),
          guide_input(site, -1, from_left),
          guide_input(site, 2, from_left),
          log_input(log_error(guide_level) - guide_unit_) - 32,
          (context_ids & 6) * 4 + (context_ids & 8) * 3,
          flag(context_ids != site.context_ids(site.to_up())),
          flag(site.is_hole(site.to_up())) - flag(site.is_hole(-site.to_left())),
          flag(zero == 0) - flag(zero == up),
      };
      network.set_inputs(lane, more, std::size(common));
      const Floats alternative = history_.errors[kAlternative] < history_.errors[kUp] ? second : up;
      mixture.predict(lane, {Floats{}, guided, alternative, zero}, history_.unit(), value, is_active);
    } else {
      mixture.predict(lane, {guided, Floats{}}, history_.unit(), value, is_active);
    }
  }

  SGPC_INLINE void learn(const Site& site, Ints coded, Ints is_active) {
    learn_change<kLarge>(site, coded, is_active);
    if constexpr (kLarge) {
      of_other_context_ =
          site.context_ids() != site.context_ids(site.to_left()) ? site.values().origin : of_other_context_;
    }
  }

 private:
  Ints of_other_context_;  // The value before the context id last changed.
};

}  // namespace

template <>
void walk_image<kTarget>(Stream& stream, const AmountWalk& job) {
  walk<ImagePredictor>(stream, job);
}

}  // namespace sgpc
