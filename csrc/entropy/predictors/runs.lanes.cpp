// Any field on a raster of runs, from the rows before, the rows that are linked, and how its guides change.
#include "entropy/predictors/walk.hpp"

namespace sgpc {
namespace {

template <bool kLarge>
class RunPredictor {
 public:
  static constexpr int kComponents = kLarge ? 4 : 2;
  static constexpr NetworkShape kShape = kLarge ? NetworkShape{"columns", "mixture", 36, {32, 24}, 12}
                                                : NetworkShape{"columns_small", "mixture", 20, {24}, 8};

  void start(Ints first_value, Ints log_unit) {
    record_.start(log_unit);
    of_parity_[0] = of_parity_[1] = first_value;
  }

  template <class Mixture>
  SGPC_INLINE void predict(const Site& site, int lane, LaneNetwork& network, Mixture& mixture, Ints value,
                           Ints is_active) {
    const Window near = site.values();
    const auto measure = [&](Floats difference) { return record_.measure(difference); };
    const Floats second = near.before(2);
    const Floats third = near.before(3);
    const Floats fourth = near.before(4);
    const Ints context_ids = site.context_ids();
    const Floats alike = near.relative((context_ids & 1) != 0 ? of_parity_[1] : of_parity_[0]);

    // Without links, the lowest and the highest of the last few stand in. Under trees, the lowest is the ground.
    const bool is_linked = !site.raster.up.empty();
    const Ints up_cell = is_linked ? load(&site.raster.up[site.cell]) : Ints{};
    const Ints side_cell = is_linked ? load(&site.raster.side[site.cell]) : Ints{};
    Floats up, side;
    if (is_linked) {
      up = near.relative(gather(site.plane, up_cell));
      side = near.relative(gather(site.plane, side_cell));
    } else {
      up = min(min(second, third), min(fourth, near.before(5)));
      side = max(max(second, third), max(fourth, near.before(5)));
    }

    // The regression works on what is left of each plane once its nearest two neighbours have had their say.
    const bool has_shares = !site.raster.shares.empty() && !site.context.is_centred;
    const Ints shares =
        has_shares ? load(&site.raster.shares[site.cell]) : ints(is_linked && !site.context.is_centred ? 64 : 0);
    const Floats share_of_up = to_floats(shares & 255) * (1.f / 128);
    const Floats share_of_side = to_floats(shares >> 8) * (1.f / 128);
    anchor_ = up * share_of_up + side * share_of_side;
    Floats guided = has_shares ? anchor_ : is_linked ? (up + side + level_) * 0.25f : -second;
    Floats from_left{}, from_up{};
    if (site.has_guide(0)) {
      const auto linked = [&](int number, Ints cell) {
        return is_linked ? site.guide(number).relative(gather(site.context.guides[number]->data(), cell)) : Floats{};
      };
      const auto surprise = [&](int number, Floats guide_up) {
        const Floats rest = site.guide(number).before(0) - guide_up * share_of_up;
        return has_shares ? rest - linked(number, side_cell) * share_of_side : rest;
      };
      const Floats guide_up = linked(0, up_cell);
      from_left = site.guide(0).before(0);
      from_up = from_left - guide_up;
      const Floats other =
          site.has_guide(1) ? surprise(1, linked(1, up_cell)) : (has_shares ? level_ : guided) - anchor_;
      guided = anchor_ + regression_.predict(surprise(0, guide_up), other);
      follow<5>(guide_unit_, log_error(from_left), is_active);
    }
    const Floats per_guide_unit = from_log(-guide_unit_);

    record_.predictions[0] = Floats{};
    record_.predictions[1] = level_;
    record_.predictions[2] = guided;
    record_.predictions[3] = up;
    record_.predictions[4] = alike;
    const Ints left_context_ids = site.context_ids(site.to_left());
    const Ints common[] = {
        measure(second),
        measure(third),
        measure(level_),
        measure(guided),
        measure(up),
        measure(side),
        measure(alike),
        log_input(record_.log_unit) - 24,
        record_.excess(record_.errors[0]),
        record_.excess(record_.errors[1]),
        record_.excess(record_.errors[2]),
        record_.excess(record_.errors[3]),
        record_.excess(record_.errors[4]),
        record_.excess(record_.quick),
        companded(from_left * per_guide_unit),
        is_linked ? log_input(log_error(from_up) - guide_unit_) : ints(-64),
        flag((context_ids & 1) != 0),
        flag((context_ids & 2) != 0),
        (context_ids & 12) * 3,
        record_.excess((context_ids & 1) != 0 ? error_of_parity_[1] : error_of_parity_[0]),
    };
    network.set_inputs(lane, common);
    if constexpr (kLarge) {
      const Floats ahead = site.has_guide(0) ? site.guide(0).before(-1) - from_left : Floats{};
      const Floats earlier = site.has_guide(0) ? site.guide(0).before(2) - from_left : Floats{};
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
          record_.excess(record_.last),
          record_.excess(slow_error_),
          companded(ahead * per_guide_unit),
          companded(earlier * per_guide_unit),
          flag(context_ids != left_context_ids),
          flag((site.context_ids(-site.to_left()) & 1) != 0),
          ints(24 * site.has_guide(0) + 24 * site.has_guide(1) - 48 * site.context.is_centred),
      };
      network.set_inputs(lane, more, std::size(common));
      mixture.predict(lane, {Floats{}, guided, up, alike}, record_.unit(), value, is_active);
    } else {
      mixture.predict(lane, {guided, alike}, record_.unit(), value, is_active);
    }
  }

  SGPC_INLINE void learn(const Site& site, Ints coded, Ints is_active) {
    const Floats change = to_floats(coded);
    if (site.has_guide(0)) regression_.learn(change - anchor_, record_.unit(), is_active);
    record_.learn(change, is_active);
    const Ints is_odd = (site.context_ids() & 1) != 0;
    const Ints value = plus(site.values().origin, coded);
    for (int parity = 0; parity < 2; ++parity) {
      const Ints is_own = (parity ? is_odd : ~is_odd) & is_active;
      of_parity_[parity] = is_own ? value : of_parity_[parity];
      follow<4>(error_of_parity_[parity], record_.last, is_own);
    }
    // The levels are running means, relative to the origin, which moves.
    const Floats moved = site.context.is_centred ? Floats{} : change;
    level_ = is_active ? level_ + (change - level_) * 0.375f - moved + kTiny : level_;
    if constexpr (kLarge) {
      slow_level_ = is_active ? slow_level_ + (change - slow_level_) * 0.0625f - moved + kTiny : slow_level_;
      follow<7>(slow_error_, record_.last, is_active);
    }
  }

 private:
  static constexpr float kTiny = 1e-6f;  // Keeps what decays from going subnormal.

  ErrorHistory<5> record_;
  Regression regression_;
  Floats anchor_, level_, slow_level_;
  Ints guide_unit_, slow_error_;
  // By the kind's lowest bit, which in a survey marks last returns: the last value, and the usual error.
  Ints of_parity_[2], error_of_parity_[2];
};

}  // namespace

template <>
void walk_runs<kTarget>(Stream& stream, const AmountWalk& job) {
  walk<RunPredictor>(stream, job);
}

}  // namespace sgpc
