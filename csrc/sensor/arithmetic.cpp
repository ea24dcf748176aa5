#include "sensor/arithmetic.hpp"

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr int kHundredths = 36000;  // Of a degree, in a turn.
constexpr size_t kShotsOfRing = 160;
constexpr double kAzimuthNoise = 1e-6;  // Radians.
// For each round, how far off a laser's offset may still be, in metres.
constexpr double kUncertainties[] = {2e-2, 3e-3, 4e-4, 5e-5};
constexpr int kLineRounds = 3;
constexpr double kWorthAStart = 1.15;  // How many times smaller a line off the origin must make its miss.
constexpr float kMostUnits = 2e6f;
constexpr double kFloatNoise = 3e-8;    // Of a range.
constexpr double kWorstMiss = 1e-6;     // Of a range. Past this, coding a scan and then what it misses is as good.
constexpr double kRoughAzimuth = 3e-8;  // Radians, in the median.

struct Bearing {
  Angle azimuth;
  float nearness;  // One over the distance from the axis.
};

Bearing bearing_of(const Points& points, int32_t row) {
  const auto x = float(points.axes[0][row]);
  const auto y = float(points.axes[1][row]);
  return {arctangent(y, x), 1 / (std::sqrt(x * x + y * y) + 1e-6f)};
}

struct Turn {
  double angle, slope;  // From a shot to the next: in radians, and the change of nearness.
};

double off_tick(double angle, double tick) { return angle - tick * nearest(angle / tick); }

class Fitter {
 public:
  Fitter(const Points& points, const Tracks& shots, Arithmetic& fitted)
      : points_(points), shots_(shots), fitted_(fitted) {}

  std::vector<Turn> turns_of(int ring) const {
    std::vector<Turn> turns;
    for (const uint32_t i : spread_rows(std::max<size_t>(shots_.length(ring), 1) - 1, kShotsOfRing)) {
      const Bearing before = bearing_of(points_, shots_.rows[shots_.starts[ring] + i]);
      const Bearing after = bearing_of(points_, shots_.rows[shots_.starts[ring] + i + 1]);
      turns.push_back({radians(between(before.azimuth, after.azimuth)), after.nearness - before.nearness});
    }
    return turns;
  }

  // A tick is a firing if there is a power of two of those at even angles, and otherwise a hundredth of a degree.
  void choose_ticks(int ring, Angle step) {
    const int firings = 1 << clamped(bit_length(uint64_t(1.5 * kAnglesPerTurn / step)) - 1, 2, 15);
    std::vector<double> misses{1};
    for (const Turn& turn : turns_of(ring)) misses.push_back(std::abs(off_tick(turn.angle, kRadiansPerTurn / firings)));
    const bool is_even = quantile(misses, 60) < kRadiansPerTurn / kHundredths / 16;
    fitted_.ticks_in_turn = is_even ? firings : kHundredths;
  }

  // A laser to the side of the axis turns near points, so its offset is found first.
  void count_ticks(int ring) {
    const double tick = kRadiansPerTurn / fitted_.ticks_in_turn;
    const std::vector<Turn> turns = turns_of(ring);
    double aside = 0;
    for (const double uncertainty : kUncertainties) {
      LeastSquares<1> fit;
      fit.add({1}, 0, 1 / (uncertainty * uncertainty));
      for (const auto [angle, slope] : turns) {
        const double variance = kAzimuthNoise * kAzimuthNoise + uncertainty * uncertainty * slope * slope;
        const double miss = off_tick(angle - aside * slope, tick);
        if (variance < tick * tick / 4) {
          fit.add({slope}, miss, robust_weight(miss / (3 * std::sqrt(variance))) / variance);
        }
      }
      aside = within(aside + fit.solve()[0], 1.0);
    }
    const auto ticks_of = [&, per_tick = 1 / tick](int32_t entry) {
      const auto [azimuth, nearness] = bearing_of(points_, shots_.rows[entry]);
      const double sine = within(aside * nearness, 0.5);
      return (azimuth * (kRadiansPerTurn / kAnglesPerTurn) - sine - sine * sine * sine * (1. / 6)) * per_tick;
    };
    MeanPhase mean;
    for (const uint32_t i : spread_rows(shots_.length(ring), kShotsOfRing / 4))
      mean.add(ticks_of(shots_.starts[ring] + i));
    const double phase = mean.angle() / kAnglesPerTurn;
    for (int32_t entry = shots_.starts[ring]; entry < shots_.starts[ring + 1]; ++entry) {
      fitted_.ticks[entry] = int32_t(nearest(ticks_of(entry) - phase));
    }
  }

  // Returns the usual miss along each axis, as a share of the range.
  Vector fit_beam(int ring) {
    std::vector<double> ranges, axes[3];
    for (const uint32_t i : spread_rows(shots_.length(ring), kShotsOfRing)) {
      const int32_t entry = shots_.starts[ring] + i;
      const auto [sine, cosine] = fitted_.heading_of(fitted_.ticks[entry]);
      const auto [x, y, z] = point_at(points_, shots_.rows[entry]);
      ranges.push_back(fitted_.metres(std::max(fitted_.units[entry], 1)));
      axes[0].push_back(x * cosine + y * sine);
      axes[1].push_back(y * cosine - x * sine);
      axes[2].push_back(z);
    }
    if (ranges.empty()) return {};
    auto& [start, direction, ticks] = fitted_.beams[ring];
    return {fit_line(ranges, axes[0], start.x, direction.x), fit_line(ranges, axes[1], start.y, direction.y),
            fit_line(ranges, axes[2], start.z, direction.z)};
  }

  // Each firing's ticks are those of the first ring that has it. `rings` has the fullest first.
  void find_rotor(const std::vector<int>& rings) {
    std::vector<bool> is_known(shots_.firing_count);
    std::vector<int64_t>& rotor = fitted_.rotor;
    rotor.assign(shots_.firing_count, 0);
    for (const int ring : rings) {
      std::vector<int64_t> offsets;
      for (const uint32_t i : spread_rows(shots_.length(ring), kShotsOfRing)) {
        const int32_t entry = shots_.starts[ring] + i;
        const int32_t firing = shots_.firings[entry];
        if (is_known[firing]) offsets.push_back(fitted_.wrapped(fitted_.ticks[entry] - rotor[firing]));
      }
      fitted_.beams[ring].ticks = offsets.empty() ? 0 : median(offsets);
      for (int32_t entry = shots_.starts[ring]; entry < shots_.starts[ring + 1]; ++entry) {
        if (is_known[shots_.firings[entry]]) continue;
        is_known[shots_.firings[entry]] = true;
        rotor[shots_.firings[entry]] = fitted_.ticks[entry] - fitted_.beams[ring].ticks;
      }
    }
    for (size_t firing = 2; firing < rotor.size(); ++firing) {
      if (!is_known[firing]) rotor[firing] = fitted_.wrapped(2 * rotor[firing - 1] - rotor[firing - 2]);
    }
  }

 private:
  // Through the origin, if that is about as good.
  static double fit_line(const std::vector<double>& ranges, const std::vector<double>& values, double& start,
                         double& slope) {
    std::vector<double> misses(ranges.size());
    const auto usual_miss = [&](double at_zero, double rise) {
      for (size_t i = 0; i < ranges.size(); ++i) {
        misses[i] = std::abs(values[i] - at_zero - rise * ranges[i]) / ranges[i];
      }
      return median(misses);
    };
    LeastSquares<2> fit;
    double usual = 1e9;
    for (int round = 0; round < kLineRounds && usual > 4 * kFloatNoise; ++round) {
      fit = {};
      for (size_t i = 0; i < ranges.size(); ++i) {
        const double share = values[i] / ranges[i];
        const double miss = share - start / ranges[i] - slope;
        fit.add({1, 1 / ranges[i]}, share, robust_weight(miss / (3 * usual)));
      }
      const auto [rise, at_zero] = fit.solve();
      slope = within(rise, 2.0);
      start = within(at_zero, 1e3);
      usual = usual_miss(start, slope);
    }
    const double plain_slope = within(fit.right[0] / (fit.normal[0][0] + 1e-300), 2.0);
    const double plain = usual_miss(0, plain_slope);
    if (plain > kWorthAStart * usual) return usual;
    start = 0;
    slope = plain_slope;
    return plain;
  }

  const Points& points_;
  const Tracks& shots_;
  Arithmetic& fitted_;
};

}  // namespace

std::optional<Arithmetic> fit_arithmetic(const Points& points, const Tracks& shots, const Array<float>& ranges,
                                         const RangeUnit& unit, Angle step) {
  if (unit.tenths == 0) return std::nullopt;
  Arithmetic fitted;
  fitted.unit_tenths = unit.tenths;
  fitted.beams.resize(shots.ring_count());
  fitted.units.resize(ranges.size());
  fitted.ticks.resize(ranges.size());
  const auto rings = sorted_rings(shots.ring_count(), [&](int a, int b) { return shots.length(a) > shots.length(b); });
  Fitter fitter(points, shots, fitted);
  fitter.choose_ticks(rings[0], step);
  for (const int ring : rings) {
    for (int32_t entry = shots.starts[ring]; entry < shots.starts[ring + 1]; ++entry) {
      fitted.units[entry] = int32_t(nearest(clamped((ranges[entry] - unit.phases[ring]) / unit.size, 0.f, kMostUnits)));
    }
    fitter.count_ticks(ring);
  }

  // A few of the fuller rings tell how the driver rounds.
  constexpr size_t kTrialRings = 4;
  using Rounding = Arithmetic::Rounding;
  Rounding best = Rounding::none;
  double least = 1e300;
  for (const Rounding rounding : {Rounding::none, Rounding::after_product, Rounding::before_product}) {
    fitted.rounding = rounding;
    std::vector<double> sideways, others;
    double cost = 0;
    for (const uint32_t i : spread_rows((rings.size() + 1) / 2, kTrialRings)) {
      const Vector miss = fitter.fit_beam(rings[i]);
      cost += rough_log2(miss.x + kFloatNoise / 8) + rough_log2(miss.z + kFloatNoise / 1000);
      sideways.push_back(miss.y);
      others.push_back(std::max(miss.x, miss.z));
    }
    if (median(others) > kWorstMiss) return std::nullopt;
    if (cost >= least) continue;
    least = cost;
    best = rounding;
    fitted.has_rough_azimuths = median(sideways) > kRoughAzimuth;
  }
  fitted.rounding = best;
  for (const int ring : rings) fitter.fit_beam(ring);
  fitter.find_rotor(rings);
  return fitted;
}

}  // namespace sgpc
