#include "fields/predictor.hpp"

#include "fields/sample.hpp"
#include "fields/summary.hpp"

namespace sgpc {
namespace {

constexpr size_t kPredictorSample = 128;
constexpr size_t kLagSample = 16;
constexpr double kPriceOfLag = 0.25;  // Bits a value. Among so many lags, one looks good by chance.

// The lag from 2 on at which a few values, or their steps, are most alike. There are 6 values at least.
size_t find_lag(const Column& values, bool of_steps) {
  const size_t longest = std::min(ColumnPredictor::kLongestLag, values.size() * 2 / 5);
  int lengths[ColumnPredictor::kLongestLag + 1] = {};
  for (const size_t place : spread_rows(values.size() - longest - 1, kLagSample)) {
    const int64_t* own = &values[place + longest + 1];
    const auto at = [&](ptrdiff_t back) { return of_steps ? minus(own[-back], own[-back - 1]) : own[-back]; };
    for (size_t lag = 2; lag <= longest; ++lag) lengths[lag] += bit_length(magnitude(minus(at(0), at(lag))));
  }
  // A multiple of the true lag is about as good on the sample, and starts later.
  const int least = *std::min_element(lengths + 2, lengths + longest + 1);
  return std::find_if(lengths + 2, lengths + longest, [&](int sum) { return sum <= least + least / 8; }) - lengths;
}

}  // namespace

ColumnPredictor choose_predictor(const Column& values) {
  constexpr size_t kFewestForLags = 24;
  const Array<int32_t> rows = spread_rows(values.size(), kPredictorSample);
  const auto tried = [&](ColumnPredictor predictor) {
    ErrorCost cost;
    for (const size_t row : rows) cost.add(minus(values[row], predictor.predict(values.data(), row)));
    predictor.bits = cost.bits() + (predictor.lag > 1 ? kPriceOfLag : 0);
    predictor.usual_length = cost.usual_length();
    return predictor;
  };
  ColumnPredictor best = tried({ColumnPredictor::usual, usual_value(values)});
  const auto consider = [&](ColumnPredictor::Kind kind, size_t lag) {
    const ColumnPredictor other = tried({kind, values[0], lag});
    if (other.bits < best.bits) best = other;
  };
  for (const auto kind : {ColumnPredictor::previous, ColumnPredictor::mean, ColumnPredictor::stepped})
    consider(kind, 1);
  if (values.size() < kFewestForLags || best.bits < 2 * kPriceOfLag) return best;
  consider(ColumnPredictor::lagged, find_lag(values, false));
  consider(ColumnPredictor::stepped, find_lag(values, true));
  return best;
}

}  // namespace sgpc
