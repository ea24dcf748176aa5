#include "fields/sample.hpp"
#include "fields/shot_models.hpp"

namespace sgpc {
namespace {

constexpr size_t kFirstSample = 96;  // Cells that tell whether a fit is worth making.
constexpr size_t kFitSample = 512;
constexpr size_t kFitSampleOfRing = 40;  // More, for each laser.
constexpr size_t kFewestCells = 24;
constexpr double kLeastSaving = 0.3;       // Bits a row, over the neighbours. A network gets that much more from those.
constexpr double kLeastSlopeRatio = 0.8;   // Of a low slope in the sample to a high one.
constexpr double kBitsOverLogError = 2.2;  // What an error costs beyond the log of its size.

struct Pair {
  double range;
  double real;
  int ring;
};

// The median slope between pairs that lie far apart, or 0.
double guess_slope(std::vector<Pair> pairs) {
  std::stable_sort(pairs.begin(), pairs.end(), [](const Pair& a, const Pair& b) { return a.range < b.range; });
  std::vector<double> slopes;
  for (size_t far = pairs.size() / 2; far < pairs.size(); ++far) {
    const size_t near = far - pairs.size() / 2;
    const double run = pairs[far].range - pairs[near].range;
    if (run > 0) slopes.push_back((pairs[far].real - pairs[near].real) / run);
  }
  // The field is no range unless the slopes agree.
  if (slopes.empty() || quantile(slopes, 20) <= kLeastSlopeRatio * quantile(slopes, 80)) return 0;
  return median(slopes);
}

// Running means of one laser's pairs.
struct Means {
  double range = 0;
  double error = 0;
  int count = 0;
};

// A laser keeps an offset of its own only if a sample's noise does not explain it.
void pool_offsets(std::vector<double>& offsets, const std::vector<Means>& means, double variance) {
  constexpr double kMostSquaredErrors = 6;
  double sum = 0;
  double count = 1e-9;
  for (size_t ring = 0; ring < offsets.size(); ++ring) {
    sum += offsets[ring] * means[ring].count;
    count += means[ring].count;
  }
  for (size_t ring = 0; ring < offsets.size(); ++ring) {
    const double difference = offsets[ring] - sum / count;
    if (difference * difference * means[ring].count <= kMostSquaredErrors * variance) offsets[ring] = sum / count;
  }
}

// Least squares with an offset for each laser, on the pairs that are near the line so far. Returns the offsets.
std::vector<double> refine_line(const std::vector<Pair>& pairs, int ring_count, double& slope) {
  std::vector<double> offsets(ring_count);
  const auto error_of = [&](const Pair& pair) { return pair.real - slope * pair.range - offsets[pair.ring]; };
  const auto sample_errors = [&](auto measure) {
    std::vector<double> errors;
    for (const size_t index : spread_rows(pairs.size(), kFirstSample)) {
      errors.push_back(measure(error_of(pairs[index])));
    }
    return errors;
  };
  std::vector<double> errors = sample_errors([](double error) { return error; });
  offsets.assign(ring_count, median(errors));
  for (const bool is_last : {false, true}) {
    errors = sample_errors([](double error) { return std::abs(error); });
    // Pairs beyond this are outliers.
    const double reach = (is_last ? 3 : 8) * quantile(errors, 80);
    std::vector<Means> means(ring_count);
    double range_squares = 0;
    double error_squares = 0;
    double products = 0;
    for (const Pair& pair : pairs) {
      const double error = error_of(pair);
      if (std::abs(error) > reach) continue;
      Means& own = means[pair.ring];
      const double from_mean = pair.range - own.range;
      const double share = 1. / ++own.count;
      own.range += from_mean * share;
      own.error += (error - own.error) * share;
      range_squares += from_mean * (pair.range - own.range);
      error_squares += error * error;
      products += from_mean * (error - own.error);
    }
    const double change = range_squares > 0 ? products / range_squares : 0;
    slope += change;
    for (int ring = 0; ring < ring_count; ++ring) offsets[ring] += means[ring].error - change * means[ring].range;
    if (is_last) pool_offsets(offsets, means, error_squares / double(pairs.size()));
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
      if (shots.geometry.distance(row) > 0) {
        pairs.push_back({model.range(shots, row), line.real(numbers[row]), shots.ring(row)});
      }
    }
    return pairs;
  };
  const Array<int32_t> first_cells = sample_cells(shots.geometry, kFirstSample);
  Array<int32_t> cells;
  double least = 0;
  for (const bool along_beam : {false, true}) {
    if (first_cells.size() < kFewestCells || (along_beam && !(shots.geometry.depths && raster.rings))) break;
    RangeModel model;
    model.is_along_beam = along_beam;
    model.slope = guess_slope(pairs_at(model, first_cells));
    if (model.slope <= 0) continue;
    if (cells.empty()) {
      cells = sample_cells(shots.geometry, kFitSample + kFitSampleOfRing * shots.ring_count);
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
    const double bits = std::min(cost.bits(), spread / double(pairs.size()) + kBitsOverLogError);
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

Column RangeModel::predict(const NumberLine& line, const ShotFacts& shots) const {
  Array<double> reals = shots.distances();
  for (size_t row = 0; row < reals.size() && is_along_beam; ++row) reals[row] = range(shots, row);
  Array<double> ring_reals;
  for (const int64_t offset : offsets) ring_reals.push_back(double(offset) * unit);
  for (size_t row = 0; row < reals.size(); ++row) reals[row] = slope * reals[row] + ring_reals[shots.ring(row)];
  return line.numbers(reals);
}

}  // namespace sgpc
