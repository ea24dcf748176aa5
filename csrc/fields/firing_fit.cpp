// Fits a `FiringModel`. Each laser is first aligned with those before it, from a sample. Every row then narrows the
// interval in which its firing's term must lie to round to it, and the cheapest terms within those are chosen.
#include <limits>
#include <numeric>

#include "fields/sample.hpp"
#include "fields/shot_models.hpp"

namespace sgpc {
namespace {

constexpr size_t kTrendSample = 128;
constexpr size_t kFewestSteps = 12;
constexpr size_t kMostPlacesPerRow = 32;
constexpr size_t kShiftSample = 24;         // Firings that test a laser's shift.
constexpr double kInlierReach = 2.5;        // Spacings.
constexpr double kBitsOfMiss = 7;           // What a row costs that rounds the wrong way.
constexpr double kMostRelativeCost = 0.7;   // Of a plain column's. A clock may do that well too.
constexpr double kFinestSpacing = 1. / 16;  // Of the widest. Below it, a driver's own rounding shows.
constexpr double kBitsOfShift = 1.5;        // Among several shifts, one may look good by chance.
constexpr double kMostSpacings = 0x1p38;    // In a term, so that its fine units fit the integers of a float64.
constexpr double kUnknown = std::numeric_limits<double>::infinity();

// The usual step from a firing to the next, or 0 if the numbers do not keep rising or falling along the rings.
double find_trend(const Column& numbers, const NumberLine& line, const ShotFacts& shots) {
  const Raster& raster = *shots.geometry.raster;
  const Array<int32_t>& firings = *shots.geometry.firings;
  std::vector<double> steps;
  for (const int32_t cell : sample_cells({&raster}, kTrendSample)) {
    const int32_t row = raster.rows[cell];
    const int32_t left = raster.rows[cell - raster.pitch];
    if (numbers[row] == numbers[left] || firings[row] == firings[left]) continue;
    steps.push_back((line.real(numbers[row]) - line.real(numbers[left])) / (firings[row] - firings[left]));
  }
  if (steps.size() < kFewestSteps) return 0;
  const bool has_one_sign = quantile(steps, 10) * quantile(steps, 90) > 0;
  return has_one_sign ? median(steps) : 0;
}

// What the rows of a firing say about its term.
struct Evidence {
  double centre = kUnknown;
  int margin = 0;  // Of the centre, in Boyer and Moore's majority search.
  int count = 0;   // The rest is of the rows near the centre.
  double weight = 0;
  double sum = 0;  // Of their weighted terms.
  double low = -kUnknown;
  double high = kUnknown;

  double mean() const { return sum / weight; }
};

class FiringFit {
 public:
  FiringFit(const Column& numbers, const NumberLine& line, const ShotFacts& shots, double trend)
      : line_(line),
        rings_(*shots.geometry.rings),
        firings_(*shots.geometry.firings),
        length_(shots.firing_count),
        trend_(trend),
        reals_(line.reals(numbers)),
        shifts_(shots.ring_count),
        ring_terms_(shots.ring_count) {
    for (const size_t row : spread_rows(numbers.size(), kTrendSample)) {
      spacing_ = std::max(spacing_, line.spacing(reals_[row]));
    }
    while (spacing_ * kMostSpacings < std::abs(trend) * length_ || spacing_ < 1e-40) {
      spacing_ = std::max(2 * spacing_, 0x1p-130);
    }
    weights_.assign(reals_.size(), 1);
    for (size_t row = 0; row < reals_.size() && !line.is_even(); ++row) {
      const auto share = float(clamped(line.spacing(reals_[row]) / spacing_, kFinestSpacing, 1.));
      weights_[row] = 1 / (share * share);
    }
  }

  // Returns the cost in bits of the terms.
  double fill(FiringModel& model) {
    model.exponent = int(bits_of(spacing_) >> 52) - 1023 - FiringModel::kFineBits;
    align_rings();
    find_centres();
    gather_evidence();
    if (refine_ring_terms(model)) gather_evidence();
    model.shifts = shifts_;
    const double period = find_period();
    FiringModel best;
    double least = kUnknown;
    for (const int quantum_bits : {line_.is_even() ? 0 : 2, 5}) {
      // With whole quanta, terms that are whole numbers stay so.
      const double unit = quantum_bits ? model.fine_unit() : spacing_;
      model.quantum_bits = quantum_bits;
      model.period = nearest_integer(double(nearest_integer(period / unit)) * (unit / model.fine_unit()));
      const double bits = choose_terms(model);
      if (bits >= least) continue;
      least = bits;
      best = model;
    }
    model = std::move(best);
    return least;
  }

 private:
  Evidence& evidence_of(size_t row) { return evidence_[firings_[row] + shifts_[rings_[row]]]; }
  double term_of(size_t row) const { return reals_[row] - ring_terms_[rings_[row]]; }

  // Finds each laser's shift and a first term, from the fullest laser on.
  void align_rings() {
    const size_t ring_count = shifts_.size();
    Array<int32_t> rows(ring_count * length_, -1);
    std::vector<int> counts(ring_count);
    for (size_t row = 0; row < reals_.size(); ++row) {
      rows[size_t(rings_[row]) * length_ + firings_[row]] = int32_t(row);
      ++counts[rings_[row]];
    }
    std::vector<int> order(ring_count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return counts[a] > counts[b]; });

    Array<double> terms(3 * size_t(length_), kUnknown);  // With room for shifts either way.
    for (const int ring : order) {
      const int32_t* own = &rows[size_t(ring) * length_];
      align_ring(ring, own, &terms[length_], counts[ring]);
      for (int firing = 0; firing < length_; ++firing) {
        double& term = terms[length_ + firing + shifts_[ring]];
        if (own[firing] >= 0 && term == kUnknown) term = term_of(own[firing]);
      }
    }
    const int64_t least = *std::min_element(shifts_.begin(), shifts_.end());
    for (int64_t& shift : shifts_) shift -= least;
    evidence_.resize(length_ + *std::max_element(shifts_.begin(), shifts_.end()));
  }

  // Takes the shift under which the laser differs most evenly from the `terms` of those before it.
  void align_ring(int ring, const int32_t* rows, const double* terms, int count) {
    const Array<int32_t> firings = spread_rows(length_, kShiftSample * length_ / std::max(count, 1));
    double least = kUnknown;
    std::vector<double> differences;
    const auto consider = [&](int64_t shift) {
      differences.clear();
      for (const int32_t firing : firings) {
        if (rows[firing] < 0 || std::abs(shift) > length_ || terms[firing + shift] == kUnknown) continue;
        differences.push_back(reals_[rows[firing]] - terms[firing + shift]);
      }
      if (differences.size() < (shift ? kShiftSample / 3 : 1)) return;
      const double usual = median(differences);
      double bits = shift ? kBitsOfShift : 0;
      for (const double difference : differences) {
        bits += rough_log2(1 + std::max(std::abs(difference - usual) / spacing_ - 1, 0.));
      }
      bits /= double(differences.size());
      if (bits >= least) return;
      least = bits;
      shifts_[ring] = shift;
      ring_terms_[ring] = usual;
    };
    consider(0);
    if (least == 0) return;
    const int64_t guess = nearest_integer(ring_terms_[ring] / trend_);
    for (const int64_t shift : {guess, guess - 1, guess + 1}) consider(shift);
  }

  bool is_near(double a, double b) const { return std::abs(a - b) < kInlierReach * spacing_; }

  // The term that most rows of each firing agree on.
  void find_centres() {
    for (size_t row = 0; row < reals_.size(); ++row) {
      Evidence& own = evidence_of(row);
      if (own.margin == 0) own.centre = term_of(row);
      own.margin += is_near(term_of(row), own.centre) ? 1 : -1;
    }
  }

  void gather_evidence() {
    for (Evidence& own : evidence_) own = {own.centre};
    for (size_t row = 0; row < reals_.size(); ++row) {
      Evidence& own = evidence_of(row);
      const double term = term_of(row);
      if (!is_near(term, own.centre)) continue;
      const double half = line_.spacing(reals_[row]) / 2;
      ++own.count;
      own.weight += weights_[row];
      own.sum += term * weights_[row];
      own.low = std::max(own.low, term - half);
      own.high = std::min(own.high, term + half);
    }
  }

  // Rounding errors average out. The fullest laser keeps its term, so whole numbers stay whole.
  // Returns whether a term has changed.
  bool refine_ring_terms(FiringModel& model) {
    const Array<double> before = ring_terms_;
    std::vector<double> sums(ring_terms_.size());
    std::vector<double> weights(ring_terms_.size(), 1e-9);
    for (size_t row = 0; row < reals_.size(); ++row) {
      const Evidence& own = evidence_of(row);
      if (own.count < 2 || !is_near(term_of(row), own.centre)) continue;
      sums[rings_[row]] += (term_of(row) - own.mean()) * weights_[row];
      weights[rings_[row]] += weights_[row];
    }
    const size_t fullest = std::max_element(weights.begin(), weights.end()) - weights.begin();
    const double common = sums[fullest] / weights[fullest];
    const double unit = model.fine_unit() * (1 << FiringModel::kRingBits);
    for (size_t ring = 0; ring < sums.size(); ++ring) {
      model.ring_terms.push_back(nearest_integer((ring_terms_[ring] + sums[ring] / weights[ring] - common) / unit));
      ring_terms_[ring] = double(model.ring_terms.back()) * unit;
    }
    return ring_terms_ != before;
  }

  // The mean of the steps that are near the usual one.
  double find_period() const {
    std::vector<double> steps;
    for (size_t firing = 1; firing < evidence_.size(); ++firing) {
      const Evidence& own = evidence_[firing];
      const Evidence& last = evidence_[firing - 1];
      if (own.count && last.count && !is_near(own.centre, last.centre)) steps.push_back(own.mean() - last.mean());
    }
    if (steps.empty()) return trend_;
    std::vector<double> sample;
    for (const size_t index : spread_rows(steps.size(), kTrendSample)) sample.push_back(steps[index]);
    const double usual = median(sample);
    const auto end =
        std::remove_if(steps.begin(), steps.end(), [&](double step) { return std::abs(step - usual) > spacing_; });
    return std::accumulate(steps.begin(), end, 0.) / double(end - steps.begin());
  }

  // Returns the cost in bits, with that of the rows that will round the wrong way.
  double choose_terms(FiringModel& model) const {
    const double per_unit = 1 / model.fine_unit();
    model.periods.assign(evidence_.size(), 1);
    model.corrections.assign(evidence_.size(), 0);
    ErrorCost cost;
    double miss_bits = 0;
    double term = 0;
    for (size_t firing = 0; firing < evidence_.size(); ++firing) {
      const Evidence& own = evidence_[firing];
      const bool is_consistent = own.low <= own.high;
      const double target = own.count ? (is_consistent ? (own.low + own.high) / 2 : own.mean()) * per_unit : 0;
      if (own.count && model.period) model.periods[firing] = nearest_integer((target - term) / double(model.period));
      term += double(model.periods[firing]) * double(model.period);
      if (!own.count) continue;
      const double slack = is_consistent ? (own.high - own.low) / 2 * per_unit : 0;
      const double bits_per_unit = kBitsOfMiss * own.count / std::max(line_.spacing(own.centre) * per_unit, 1.);
      const auto bits_at = [&](double place) { return std::max(std::abs(place - target) - slack, 0.) * bits_per_unit; };
      if (bits_at(term) > kBitsOfMiss / 2) {
        const auto quantum = double(model.quantum(line_, nearest_integer(term)));
        model.corrections[firing] = nearest_integer((target - term) / quantum);
        term += double(model.corrections[firing]) * quantum;
      }
      cost.add(model.corrections[firing]);
      miss_bits += bits_at(term);
    }
    return miss_bits + cost.bits() * double(evidence_.size());
  }

  const NumberLine line_;
  const Array<int32_t>& rings_;
  const Array<int32_t>& firings_;
  const int length_;  // The number of firings.
  const double trend_;
  double spacing_ = 0;  // The numbers' widest.
  Array<double> reals_;
  Array<float> weights_;  // Floats near zero are finer, and say more.
  Column shifts_;
  Array<double> ring_terms_;
  std::vector<Evidence> evidence_;
};

}  // namespace

bool FiringModel::fit(const Column& numbers, const NumberLine& line, const ShotFacts& shots) {
  if (!shots.firing_count || size_t(shots.ring_count) * shots.firing_count > kMostPlacesPerRow * numbers.size()) {
    return false;
  }
  const double trend = find_trend(numbers, line, shots);
  if (trend == 0) return false;
  const double term_bits = FiringFit(numbers, line, shots, trend).fill(*this);
  predictions = predict(line, shots);
  ErrorCost cost;
  for (const size_t row : spread_rows(numbers.size(), 8 * kTrendSample)) {
    cost.add(minus(numbers[row], predictions[row]));
  }
  return term_bits + cost.bits() * double(numbers.size()) < kMostRelativeCost * estimate_column(numbers);
}

}  // namespace sgpc
