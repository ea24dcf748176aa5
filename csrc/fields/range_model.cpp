#include "fields/sample.hpp"
#include "fields/shot_models.hpp"

namespace sgpc {
namespace {

constexpr size_t kGlance = 96;  // Cells that tell whether a fit is worth making.
constexpr size_t kFitSample = 4096;
constexpr size_t kFewestCells = 24;
constexpr double kLeastSaving = 0.3;  // Bits a row, over the neighbours. A network gets that much more from those.

struct Pair {
  double range;
  double real;
  int ring;
};

// The median slope between pairs that lie far apart, or 0.
double guess_slope(std::vector<Pair> pairs) {
  std::stable_sort(pairs.begin(), pairs.end(), [](const Pair& a, const Pair& b) { return a.range < b.range; });
  std::vector<double> slopes;
  for (size_t near = 0, far = pairs.size() / 2; far < pairs.size(); ++near, ++far) {
    const double run = pairs[far].range - pairs[near].range;
    if (run > 0) slopes.push_back((pairs[far].real - pairs[near].real) / run);
  }
  // The field is no range unless the slopes agree.
  return slopes.empty() || quantile(slopes, 20) <= 0.8 * quantile(slopes, 80) ? 0 : median(slopes);
}

// Least squares with an offset for each laser, on the pairs that are near the line so far. Returns the offsets.
std::vector<double> refine_line(const std::vector<Pair>& pairs, int ring_count, double& slope) {
  std::vector<double> errors;
  for (const Pair& pair : pairs) errors.push_back(pair.real - slope * pair.range);
  std::vector<double> offsets(ring_count, median(errors));
  for (int round = 0; round < 3; ++round) {
    const auto error_of = [&](const Pair& pair) { return pair.real - slope * pair.range - offsets[pair.ring]; };
    for (size_t i = 0; i < pairs.size(); ++i) errors[i] = std::abs(error_of(pairs[i]));
    const double reach = 4 * quantile(errors, 80);
    std::vector<Pair> means(ring_count);  // Of ranges and errors. `ring` counts the pairs.
    double range_squares = 0;
    double products = 0;
    for (const Pair& pair : pairs) {
      const double error = error_of(pair);
      if (std::abs(error) > reach) continue;
      Pair& mean = means[pair.ring];
      const double from_mean = pair.range - mean.range;
      mean.range += from_mean / ++mean.ring;
      mean.real += (error - mean.real) / mean.ring;
      range_squares += from_mean * (pair.range - mean.range);
      products += from_mean * (error - mean.real);
    }
    const double change = range_squares > 0 ? products / range_squares : 0;
    slope += change;
    for (int ring = 0; ring < ring_count; ++ring) offsets[ring] += means[ring].real - change * means[ring].range;
  }
  return offsets;
}

}  // namespace

bool RangeModel::fit(const Column& numbers, const NumberLine& line, const ShotFacts& shots) {
  const Raster& raster = *shots.geometry.raster;
  const auto pairs_at = [&](const RangeModel& model, const Array<int32_t>& cells) {
    std::vector<Pair> pairs;
    for (const int32_t cell : cells) {
      const int32_t row = raster.rows[cell];
      if (shots.distance(row) > 0) pairs.push_back({model.range(shots, row), line.real(numbers[row]), shots.ring(row)});
    }
    return pairs;
  };
  const Array<int32_t> glance = sample_cells(shots.geometry, kGlance);
  Array<int32_t> cells;
  double least = 0;
  for (const bool along_beam : {false, true}) {
    if (glance.size() < kFewestCells || (along_beam && !(shots.geometry.depths && raster.rings))) break;
    RangeModel model;
    model.is_along_beam = along_beam;
    model.slope = guess_slope(pairs_at(model, glance));
    if (model.slope <= 0) continue;
    if (cells.empty()) {
      cells = sample_cells(shots.geometry, kFitSample);
      least = neighbour_bits(numbers, raster, cells) - kLeastSaving;
    }
    const std::vector<Pair> pairs = pairs_at(model, cells);
    if (pairs.size() < kFewestCells) continue;
    const std::vector<double> offsets = refine_line(pairs, shots.ring_count, model.slope);
    model.unit = float(std::max(line.spacing(0) * kOffsetUnit, 1e-20));
    for (const double offset : offsets) model.offsets.push_back(nearest_integer(tamed(offset / model.unit)));

    // Bit lengths alone are too coarse to tell two close fits apart.
    ErrorCost cost;
    double spread = 0;
    for (const Pair& pair : pairs) {
      const double real = model.slope * pair.range + offsets[pair.ring];
      cost.add(minus(line.number(pair.real), line.number(real)));
      spread += rough_log2(0.25 + std::abs(pair.real - real) / line.spacing(0));
    }
    const double bits = std::min(cost.bits(), spread / double(pairs.size()) + 2.2);
    if (!(bits < least) || tamed(model.slope) == 0) continue;
    least = bits;
    *this = std::move(model);
  }
  return slope != 0;
}

void RangeModel::code(Stream& stream, const ShotFacts& shots) {
  is_along_beam = stream.flag(is_along_beam, "whether a field follows the depth");
  expect(!is_along_beam || shots.geometry.depths, "a field follows depths that the points do not have");
  slope = tamed(stream.fixed(slope));
  unit = float(tamed(stream.fixed(unit)));
  code_column(stream, offsets, shots.ring_count);
}

Column RangeModel::predict(const NumberLine& line, const ShotFacts& shots, Array<uint8_t>& fractions) const {
  Column predictions(shots.count());
  fractions.resize(shots.count());
  for (size_t row = 0; row < predictions.size(); ++row) {
    const double real = slope * range(shots, row) + double(offsets[shots.ring(row)]) * unit;
    predictions[row] = line.number(real);
    fractions[row] = line.is_even() ? nearest_integer(8 * real + 3.5) & 7 : 0;
  }
  return predictions;
}

}  // namespace sgpc
