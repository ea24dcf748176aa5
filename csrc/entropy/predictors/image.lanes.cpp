// Any field on a raster of rings, such as intensity or colour, from its neighbours and from how its guides change.
#include "entropy/predictors/walk.hpp"

namespace sgpc {
namespace {

template <bool kLarge>
class ImagePredictor {
 public:
  static constexpr int kComponents = kLarge ? 4 : 2;
  static constexpr NetworkShape kShape = kLarge ? NetworkShape{"levels", "mixture", 40, {32, 24}, 12}
                                                : NetworkShape{"levels_small", "mixture", 20, {24}, 8};

  void start(Ints, Ints log_unit) { record_.start(log_unit); }

  template <class Mixture>
  SGPC_INLINE void predict(const Site& site, int lane, LaneNetwork& network, Mixture& mixture, Ints value,
                           Ints is_active) {
    const Window near = site.values();
    const auto measure = [&](Floats difference) { return record_.measure(difference); };
    const Floats up = near.above(1);
    const Floats up_left = near.above(1, -1);
    const Floats second = near.before(2);
    const Floats zero = near.relative(Ints{});

    // The regression works on what is left of each plane once its nearest two neighbours have had their say.
    const float share_of_up = site.context.is_centred ? 0 : 0.25f;
    anchor_ = up * share_of_up;
    Floats guided = (up - up_left) * 0.5f + level_ * 0.25f;
    Floats from_left{}, from_up{}, guide_level{};
    if (site.has_guide(0)) {
      const auto surprise = [&](const Window& guide) { return guide.before(0) - guide.above(1) * share_of_up; };
      const Window guide = site.guide(0);
      guided = anchor_ + regression_.predict(surprise(guide), site.has_guide(1) ? surprise(site.guide(1)) : level_);
      from_left = guide.before(0);
      from_up = from_left - guide.above(1);
      guide_level = to_floats(load(guide.here));
      follow<5>(guide_unit_, log_error(from_left), is_active);
    }
    const Floats per_guide_unit = from_log(-guide_unit_);

    record_.predictions[0] = Floats{};
    record_.predictions[1] = level_;
    record_.predictions[2] = guided;
    record_.predictions[3] = up;
    record_.predictions[4] = second;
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
        log_input(record_.log_unit) - 16,
        record_.excess(record_.errors[0]),
        record_.excess(record_.errors[1]),
        record_.excess(record_.errors[2]),
        record_.excess(record_.errors[3]),
        record_.excess(record_.errors[4]),
        record_.excess(record_.quick),
        companded(from_left * per_guide_unit),
        log_input(log_error(from_up) - guide_unit_),
        flag((context_ids & 1) != 0),
        flag(context_ids != site.context_ids(site.to_left())),
        flag(site.is_hole(site.to_left())),
    };
    network.set_inputs(lane, common);
    if constexpr (kLarge) {
      const Floats far = near.above(2);
      const Floats ahead = site.has_guide(0) ? site.guide(0).before(-1) - from_left : Floats{};
      const Floats earlier = site.has_guide(0) ? site.guide(0).before(2) - from_left : Floats{};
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
          measure(near.relative(of_other_kind_)),
          record_.excess(record_.last),
          record_.excess(slow_error_),
          companded(ahead * per_guide_unit),
          companded(earlier * per_guide_unit),
          log_input(log_error(guide_level) - guide_unit_) - 32,
          (context_ids & 6) * 4 + (context_ids & 8) * 3,
          flag(context_ids != site.context_ids(site.to_up())),
          flag(site.is_hole(site.to_up())) - flag(site.is_hole(-site.to_left())),
          flag(zero == 0) - flag(zero == up),
      };
      network.set_inputs(lane, more, std::size(common));
      const Floats alternative = record_.errors[4] < record_.errors[3] ? second : up;
      mixture.predict(lane, {Floats{}, guided, alternative, zero}, record_.unit(), value, is_active);
    } else {
      mixture.predict(lane, {guided, Floats{}}, record_.unit(), value, is_active);
    }
  }

  SGPC_INLINE void learn(const Site& site, Ints coded, Ints is_active) {
    const Floats change = to_floats(coded);
    if (site.has_guide(0)) regression_.learn(change - anchor_, record_.unit(), is_active);
    record_.learn(change, is_active);
    // The levels are running means, relative to the origin, which moves.
    const Floats moved = site.context.is_centred ? Floats{} : change;
    level_ = is_active ? level_ + (change - level_) * 0.375f - moved + kTiny : level_;
    if constexpr (kLarge) {
      slow_level_ = is_active ? slow_level_ + (change - slow_level_) * 0.0625f - moved + kTiny : slow_level_;
      follow<7>(slow_error_, record_.last, is_active);
      of_other_kind_ = site.context_ids() != site.context_ids(site.to_left()) ? site.values().origin : of_other_kind_;
    }
  }

 private:
  static constexpr float kTiny = 1e-6f;  // Keeps what decays from going subnormal.

  ErrorHistory<5> record_;
  Regression regression_;
  Floats anchor_, level_, slow_level_;
  Ints guide_unit_, slow_error_;
  Ints of_other_kind_;  // The value before the kind last changed.
};

}  // namespace

template <>
void walk_image<kTarget>(Stream& stream, const AmountWalk& job) {
  walk<ImagePredictor>(stream, job);
}

}  // namespace sgpc
