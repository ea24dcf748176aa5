#include "fields/sample.hpp"
#include "fields/shot_models.hpp"

namespace sgpc {
namespace {

constexpr int kKnotShift = 23 - GainModel::kKnotBits;  // Within a float32.
constexpr int kGainShift = 23 - GainModel::kGainFraction;
constexpr size_t kFirstSample = 128;  // Cells that tell whether a fit is worth making.
constexpr size_t kFitSample = 2048;
constexpr size_t kFewestCells = 24;
constexpr double kLeastSaving = 1;    // Bits a row, over the neighbours. A network that is guided gets that much too.
constexpr double kMostSpread = 0.25;  // Of the gain from a cell to the next, in doublings, on average.
constexpr double kMostRelativeSpread = 0.7;  // Of the numbers' own.

// A positive float32's bits are nearly its logarithm.
int32_t log_of(double value) { return int32_t(bits_of(float(value))); }

// Where a distance lies among the knots, and the gain there.
class GainCurve {
 public:
  explicit GainCurve(const GainModel& model) : first_(model.first_knot << kKnotShift) {
    for (const int64_t gain : model.gains) {
      gains_.push_back(tamed(from_bits<float>(int64_t(uint64_t(gain) << kGainShift))));
    }
    gains_.push_back(gains_.back());
  }

  SGPC_INLINE int64_t predict(int32_t guide, double distance) const {
    const int32_t place = clamped(log_of(distance) - first_, 0, int32_t(gains_.size() - 2) << kKnotShift);
    const double share = (place & ((1 << kKnotShift) - 1)) * (1. / (1 << kKnotShift));
    const double* gain = &gains_[place >> kKnotShift];
    return nearest_integer(guide * distance * distance * (gain[0] + (gain[1] - gain[0]) * share));
  }

 private:
  int32_t first_;
  Array<double> gains_;
};

// 0 where there is none.
double gain_at(int32_t cell, const Column& numbers, const Plane& guide, const ShotFacts& shots) {
  const int32_t row = shots.geometry.raster->rows[cell];
  const double basis = guide[cell] * shots.geometry.distance(row) * shots.geometry.distance(row);
  return basis > 0 && numbers[row] > 0 ? tamed(double(numbers[row]) / basis) : 0;
}

// Whether the gain changes less from a cell to the next than the numbers do.
bool is_steady(const Column& numbers, const Plane& guide, const ShotFacts& shots, const Array<int32_t>& cells) {
  const Raster& raster = *shots.geometry.raster;
  double gain_spread = 0;
  double own_spread = 0;
  size_t count = 0;
  for (const int32_t cell : cells) {
    const double gain = gain_at(cell, numbers, guide, shots);
    const double left_gain = gain_at(cell - raster.pitch, numbers, guide, shots);
    if (gain == 0 || left_gain == 0) continue;
    gain_spread += std::abs(rough_log2(gain / left_gain));
    const int64_t number = numbers[raster.rows[cell]];
    const int64_t left_number = numbers[raster.rows[cell - raster.pitch]];
    own_spread += std::abs(rough_log2(double(number) / double(left_number)));
    ++count;
  }
  return count >= kFewestCells && gain_spread < std::min(kMostRelativeSpread * own_spread, kMostSpread * double(count));
}

// The median gain around each knot. A knot with no cells takes the gain of the one before.
void fit_knots(GainModel& model, const Column& numbers, const ShotFacts& shots, const Array<int32_t>& cells) {
  std::vector<std::pair<int32_t, double>> gains;
  for (const int32_t cell : cells) {
    const double gain = gain_at(cell, numbers, *model.guide, shots);
    const int32_t log = log_of(shots.geometry.distance(shots.geometry.raster->rows[cell]));
    if (gain > 0) gains.emplace_back((log + (1 << (kKnotShift - 1))) >> kKnotShift, gain);
  }
  if (gains.empty()) return;
  std::sort(gains.begin(), gains.end());
  model.first_knot = gains[0].first;
  for (size_t begin = 0, end = 0; begin < gains.size() && model.gains.size() < GainModel::kMostKnots; begin = end) {
    while (end < gains.size() && gains[end].first == model.first_knot + int(model.gains.size())) ++end;
    const int32_t log = log_of(gains[(begin + end) / 2].second) + (1 << (kGainShift - 1));
    model.gains.push_back(end == begin ? model.gains.back() : log >> kGainShift);
  }
}

}  // namespace

bool GainModel::fit(const Column& numbers, const ShotFacts& shots, const Guides& guides) {
  if (guides.earlier().empty()) return false;
  const Raster& raster = *shots.geometry.raster;
  const Array<int32_t> first_cells = sample_cells(shots.geometry, kFirstSample);
  for (const Guides::Earlier& other : guides.earlier()) {
    if (!is_steady(numbers, other.plane, shots, first_cells)) continue;
    const Array<int32_t> cells = sample_cells(shots.geometry, kFitSample);
    *this = {&other.plane, 0, {}};
    fit_knots(*this, numbers, shots, cells);
    if (gains.empty()) continue;
    const GainCurve curve(*this);
    ErrorCost cost;
    for (const int32_t cell : cells) {
      const int32_t row = raster.rows[cell];
      cost.add(minus(numbers[row], curve.predict(other.plane[cell], shots.geometry.distance(row))));
    }
    if (cost.bits() + kLeastSaving < neighbour_bits(numbers, raster, cells)) return true;
  }
  return false;
}

void GainModel::code(Stream& stream, Guides& guides) {
  guide = guides.code_guide(stream, guide);
  expect(guide, "a gain has no field to scale");
  first_knot = stream.uint(first_knot, INT32_MAX >> kKnotShift, "the first knot of a gain");
  const size_t knots = stream.uint(gains.size() - 1, kMostKnots - 1, "the knots of a gain") + 1;
  code_column(stream, gains, knots);
}

Column GainModel::predict(const ShotFacts& shots) const {
  const GainCurve curve(*this);
  const Array<int32_t>& cells = shots.geometry.raster->cells;
  const Array<double>& distances = shots.distances();
  Column predictions(cells.size());
  for (size_t row = 0; row < cells.size(); ++row) {
    predictions[row] = curve.predict((*guide)[cells[row]], distances[row]);
  }
  return predictions;
}

}  // namespace sgpc
