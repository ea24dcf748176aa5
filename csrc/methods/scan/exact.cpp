#include "methods/scan/exact.hpp"

#include <memory>

#include "cloud/numbers.hpp"
#include "entropy/adaptive.hpp"
#include "fields/field.hpp"
#include "fields/scalar.hpp"

namespace sgpc {
namespace {

constexpr double kSmallest = 1e-30;  // Predictions and parameters below this are 0, so that none is subnormal.
constexpr double kLargest = 1e6;     // Of a beam's parameters.
constexpr int32_t kLargestFloat = 0x7F7FFFFF;
constexpr int kScales = 12;  // By how many powers of two a coordinate is smaller than its point's range.
constexpr int kMostUnitTenths = 1000;
constexpr int kMostTicks = 1 << 20;
constexpr int kPhaseShift =
    27;                     // Below it are the bits of a float64 that are finer than a quarter of a float32's step.
constexpr int kPhases = 4;  // Where between two floats a prediction lies.

// Floats as integers in the same order, with -0 before 0.
int32_t rank_of(float value) {
  const auto bits = load_unaligned<int32_t>(&value);
  return bits ^ (bits >> 31 & INT32_MAX);
}

float with_rank(int32_t rank) {
  const int32_t bits = rank ^ (rank >> 31 & INT32_MAX);
  return load_unaligned<float>(&bits);
}

int exponent_of(double value) { return int(load_unaligned<int64_t>(&value) >> 52 & 0x7FF); }

// A number that is mostly within 7 of zero.
class SmallNumber {
 public:
  template <class Coder, class Large>
  SGPC_INLINE int64_t code(Coder& coder, int64_t value, Large code_large) {
    const int symbol = symbols_.code(coder, magnitude(value) <= 7 ? int(value) + 7 : 15);
    return symbol < 15 ? symbol - 7 : code_large();
  }

 private:
  SymbolModel symbols_;
};

// A float32, as how many floats it lies from a prediction.
class CoordinateCoder {
 public:
  template <class Coder>
  SGPC_INLINE double code(Coder& coder, double value, double predicted, double range) {
    predicted = std::abs(predicted) < kSmallest ? 0 : predicted;
    const int32_t nearest_rank = rank_of(float(predicted));
    // Misses are counted away from zero, as the bits that a float32 drops are.
    const int sign = predicted < 0 ? -1 : 1;
    const int phase = load_unaligned<int64_t>(&predicted) >> kPhaseShift & (kPhases - 1);
    const int scale = clamped(exponent_of(range) - exponent_of(predicted), 0, kScales - 1);
    const int64_t wanted = (int64_t{rank_of(float(value))} - nearest_rank) * sign;
    const int64_t miss = near_[scale][phase].code(coder, wanted, [&] { return far_.code(coder, wanted, scale); });
    const int64_t rank = nearest_rank + within<int64_t>(miss, int64_t{1} << 33) * sign;
    return with_rank(int32_t(clamped<int64_t>(rank, ~kLargestFloat, kLargestFloat)));
  }

 private:
  SmallNumber near_[kScales][kPhases];
  IntegerModel<kScales> far_;
};

// A float32, and with `has_tail` eight more bits.
double code_parameter(Stream& stream, double value, bool has_tail) {
  constexpr double kTailUnit = 1. / (int64_t{1} << 31);
  if (stream.flag(std::abs(value) < kSmallest, "whether a beam's parameter is 0")) return 0;
  const double head = stream.fixed(float(value));
  expect(std::abs(head) > kSmallest / 2 && std::abs(head) < kLargest, "a beam's parameter has no size");
  if (!has_tail) return head;
  return head * (1 + kTailUnit * stream.fixed(int8_t(within(nearest((value / head - 1) / kTailUnit), 127.0))));
}

void code_parameters(Stream& stream, Arithmetic& arithmetic, const Tracks& shots) {
  arithmetic.unit_tenths = stream.uint(arithmetic.unit_tenths, kMostUnitTenths, "a sensor's unit of range");
  arithmetic.ticks_in_turn = stream.uint(arithmetic.ticks_in_turn - 1, kMostTicks, "a sensor's ticks") + 1;
  arithmetic.rounding = stream.uint(arithmetic.rounding, 2, "a driver's rounding");
  arithmetic.has_rough_azimuths = stream.flag(arithmetic.has_rough_azimuths, "a driver's azimuths");
  arithmetic.beams.resize(shots.ring_count());
  for (auto& [start, direction, ticks] : arithmetic.beams) {
    for (double* value : {&start.x, &start.y, &start.z}) *value = code_parameter(stream, *value, false);
    direction = {code_parameter(stream, direction.x, true), code_parameter(stream, direction.y, false),
                 code_parameter(stream, direction.z, true)};
    ticks = within<int64_t>(stream.sint(ticks), arithmetic.ticks_in_turn);
  }
  std::vector<int64_t>& rotor = arithmetic.rotor;
  Column advances;
  for (size_t i = 0; i < rotor.size(); ++i) advances.push_back(arithmetic.wrapped(rotor[i] - (i ? rotor[i - 1] : 0)));
  code_column(stream, advances, shots.firing_count);
  rotor.resize(shots.firing_count);
  for (size_t i = 0; i < rotor.size(); ++i) {
    rotor[i] = arithmetic.wrapped((i ? rotor[i - 1] : 0) + within<int64_t>(advances[i], arithmetic.ticks_in_turn));
  }
}

struct Models {
  CoordinateCoder height, smaller, larger;  // z, and then x and y by their sizes.
  IntegerModel<> far_ticks;
  BitModel repeats;  // Whether a later return at the range of the one before is its copy.
};

template <class Coder>
void code_ring(Coder& coder, Models& models, const Arithmetic& arithmetic, const Tracks& shots, int ring,
               const Points& original, Points& points) {
  const Arithmetic::Beam& beam = arithmetic.beams[ring];
  SmallNumber near_ticks;
  for (int32_t entry = shots.starts[ring]; entry < shots.starts[ring + 1]; ++entry) {
    const int32_t row = shots.rows[entry];
    const Vector wanted = point_at(original, row);
    if (shots.is_later_return(ring, entry) && arithmetic.units[entry] == arithmetic.units[entry - 1]) {
      const Vector before = point_at(points, shots.rows[entry - 1]);
      if (models.repeats.code(coder, std::memcmp(&before, &wanted, sizeof before) == 0)) {
        for (Array<double>& axis : points.axes) axis[row] = axis[shots.rows[entry - 1]];
        continue;
      }
    }
    const int64_t expected = arithmetic.rotor[shots.firings[entry]] + beam.ticks;
    const int64_t off = Coder::kEncoding ? arithmetic.wrapped(arithmetic.ticks[entry] - expected) : 0;
    const int64_t coded = near_ticks.code(coder, off, [&] { return models.far_ticks.code(coder, off); });
    const auto [sine, cosine] = arithmetic.heading_of(expected + within<int64_t>(coded, arithmetic.ticks_in_turn));

    const double range = arithmetic.metres(arithmetic.units[entry]);
    const auto [ahead, left, up] = beam.start + beam.direction * range;
    points.axes[2][row] = models.height.code(coder, wanted.z, up, range);
    const double level[2] = {ahead * cosine - left * sine, ahead * sine + left * cosine};
    const int small = std::abs(level[1]) < std::abs(level[0]);
    const double smaller = models.smaller.code(coder, original.axes[small][row], level[small], range);
    double larger = level[!small];
    if (arithmetic.has_rough_azimuths) {
      const double square = ahead * ahead + left * left - (std::abs(smaller) < kSmallest ? 0 : smaller * smaller);
      larger = (larger < 0 ? -1 : 1) * std::sqrt(std::max(square, 0.0));
    }
    points.axes[!small][row] = models.larger.code(coder, original.axes[!small][row], larger, range);
    points.axes[small][row] = smaller;
  }
}

}  // namespace

void code_by_arithmetic(Stream& stream, Arithmetic& arithmetic, const Tracks& shots, const Points* original,
                        Points& points) {
  code_parameters(stream, arithmetic, shots);
  const auto models = std::make_unique<Models>();
  code_block(stream, [&](auto& coder) {
    for (int ring = 0; ring < shots.ring_count(); ++ring) {
      code_ring(coder, *models, arithmetic, shots, ring, original ? *original : points, points);
    }
  });
}

void code_what_is_missed(Stream& stream, const Cloud& cloud, const Array<int32_t>& rows, Points& points,
                         const Networks& networks) {
  if (rows.empty()) return;
  Cloud coordinates;
  coordinates.count = cloud.count;
  coordinates.points = cloud.points;
  const OwnedCloud exact = stream.is_writing() ? take_rows(coordinates, rows) : allocate_like(coordinates, rows.size());
  const Raster raster = Raster::of_runs(rows.size());
  for (int axis = 0; axis < 3; ++axis) {
    Array<double> estimates(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) estimates[i] = points.axes[axis][rows[i]];
    FieldContext context;
    context.estimates = estimates.data();
    code_field(stream, {exact.points[axis]}, raster, context, networks);
    estimates = load_reals(exact.points[axis], rows.size());
    for (size_t i = 0; i < rows.size(); ++i) points.axes[axis][rows[i]] = estimates[i];
  }
}

}  // namespace sgpc
