// Any field on a raster of runs, from the rows before, the rows that are linked, and how its guides change.
#include "entropy/predictors/field.hpp"
#include "entropy/predictors/walk.hpp"

namespace sgpc {
namespace {

template <bool kLarge>
class RunPredictor : FieldPredictor {
 public:
  static constexpr int kComponents = kLarge ? 4 : 2;
  static constexpr NetworkShape kShape = kLarge ? NetworkShape{"columns", "mixture", 36, {32, 24}, 12}
                                                : NetworkShape{"columns_small", "mixture", 20, {24}, 8};

  void start(Ints first_value, Ints log_unit) {
    history_.start(log_unit);
    of_parity_[0] = of_parity_[1] = first_value;
  }

  template <class Mixture>
  SGPC_INLINE void predict(const Site& site, int lane, LaneNetwork& network, Mixture& mixture, Ints value,
                           Ints is_active) {
    const Window near = site.values();
    const auto measure = [&](Floats difference) { return history_.measure(difference); };
    const Floats second = near.before(2);
    const Floats third = near.before(3);
    const Floats fourth = near.before(4);
    const Ints context_ids = site.context_ids();
    const Floats alike = near.relative((context_ids & 1) != 0 ? of_parity_[1] : of_parity_[0]);

    // Without links, the lowest and the highest of the last few stand in. Under trees, the lowest is the ground.
    const bool is_linked = !site.raster.up.empty();
    const Ints up_cell = is_linked ? load(&site.raster.up[site.cell]) : Ints{};
    const Ints side_cell = is_linked ? load(&site.raster.side[site.cell]) : Ints{};
    Floats up;
    Floats side;
    if (is_linked) {
      up = near.relative(gather(site.plane, up_cell));
      side = near.relative(gather(site.plane, side_cell));
    } else {
      up = min(min(second, third), min(fourth, near.before(5)));
      side = max(max(second, third), max(fourth, near.before(5)));
    }

    // The regression works on each plane's error after a prediction from its two nearest neighbours.
    const bool has_shares = !site.raster.shares.empty() && !site.context.is_centred;
    const int32_t usual_shares = is_linked && !site.context.is_centred ? 64 : 0;  // Half for `up`, and none for `side`.
    const Ints shares = has_shares ? load(&site.raster.shares[site.cell]) : ints(usual_shares);
    const Floats share_of_up = to_floats(shares & 255) * (1.f / 128);
    const Floats share_of_side = to_floats(shares >> 8) * (1.f / 128);
    unguided_ = up * share_of_up + side * share_of_side;
    Floats guided = is_linked ? (up + side + level_) * 0.25f : -second;
    if (has_shares) guided = unguided_;
    Floats from_left{};  // How the first guide changes from the cell before, and from the linked one.
    Floats from_up{};
    if (site.has_guide(0)) {
      const auto linked = [&](int number, Ints cell) {
        return is_linked ? site.guide(number).relative(gather(site.context.guides[number]->data(), cell)) : Floats{};
      };
      const auto error_of = [&](int number, Floats guide_up) {
        const Floats rest = site.guide(number).before(0) - guide_up * share_of_up;
        return has_shares ? rest - linked(number, side_cell) * share_of_side : rest;
      };
      const Floats guide_up = linked(0, up_cell);
      from_left = site.guide(0).before(0);
      from_up = from_left - guide_up;
      const Floats other =
          site.has_guide(1) ? error_of(1, linked(1, up_cell)) : (has_shares ? level_ : guided) - unguided_;
      guided = unguided_ + regression_.predict(error_of(0, guide_up), other);
      follow<5>(guide_unit_, log_error(from_left), is_active);
    }

    set_predictions(guided, up, alike);
    const Ints left_context_ids = site.context_ids(site.to_left());
    const Ints common[] = {
        measure(second),
        measure(third),
        measure(level_),
        measure(guided),
        measure(up),
        measure(side),
        measure(alike),
        log_input(history_.log_unit) - 24,
        excess_of(kLeft),
        excess_of(kLevel),
        excess_of(kGuided),
        excess_of(kUp),
        excess_of(kAlternative),
        history_.excess(history_.quick),
        companded(from_left * from_log(-guide_unit_)),
        is_linked ? log_input(log_error(from_up) - guide_unit_) : ints(-64),
        flag((context_ids & 1) != 0),
        flag((context_ids & 2) != 0),
        (context_ids & 12) * 3,
        history_.excess((context_ids & 1) != 0 ? error_of_parity_[1] : error_of_parity_[0]),
    };
    network.set_inputs(lane, common);
    if constexpr (kLarge) {
      const Ints more[] = {
          measure(fourth),
          measure(near.before(5)),
          measure(near.before(6)),
          measure(near.before(8)),
          measure(near.before(1)),  // 0 unless the values are centred.
          measure(slow_level_),
          measure(near.relative(Ints{})),
          measure(side - up),
          measure(third - second - second),  // The bend of the last three.
          history_.excess(history_.last),
          history_.excess(slow_error_),
          guide_input(site, -1, from_left),
          guide_input(site, 2, from_left),
          flag(context_ids != left_context_ids),
          flag((site.context_ids(-site.to_left()) & 1) != 0),
          ints(24 * site.has_guide(0) + 24 * site.has_guide(1) - 48 * site.context.is_centred),
      };
      network.set_inputs(lane, more, std::size(common));
      mixture.predict(lane, {Floats{}, guided, up, alike}, history_.unit(), value, is_active);
    } else {
      mixture.predict(lane, {guided, alike}, history_.unit(), value, is_active);
    }
  }

  SGPC_INLINE void learn(const Site& site, Ints coded, Ints is_active) {
    learn_change<kLarge>(site, coded, is_active);
    const Ints is_odd = (site.context_ids() & 1) != 0;
    const Ints value = plus(site.values().origin, coded);
    for (int parity = 0; parity < 2; ++parity) {
      const Ints is_own = (parity ? is_odd : ~is_odd) & is_active;
      of_parity_[parity] = is_own ? value : of_parity_[parity];
      follow<4>(error_of_parity_[parity], history_.last, is_own);
    }
  }

 private:
  // By the context id's lowest bit, which in a survey marks last returns: the last value, and the usual error.
  Ints of_parity_[2], error_of_parity_[2];
};

}  // namespace

template <>
void walk_runs<kTarget>(Stream& stream, const AmountWalk& job) {
  walk<RunPredictor>(stream, job);
}

}  // namespace sgpc
