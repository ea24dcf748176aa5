#include "fields/predictor.hpp"

#include "fields/sample.hpp"
#include "fields/summary.hpp"

namespace sgpc {
namespace {

constexpr size_t kPredictorSample = 96;
constexpr size_t kLagSample = 16;
constexpr double kPriceOfLag = 0.25;  // Bits a value. Among so many lags, one looks good by chance.

// The lag from 2 on at which a few values, or their steps, are most alike. There are 6 values at least.
size_t find_lag(const Column& values, bool of_steps) {
  const size_t longest = std::min(ColumnPredictor::kLongestLag, values.size() * 2 / 5);
  int64_t lengths[ColumnPredictor::kLongestLag] = {};  // From the longest lag down.
  const auto add_lengths = SGPC_DISPATCH(add_lag_lengths);
  for (const size_t place : spread_rows(values.size() - longest - 1, kLagSample)) {
    add_lengths(&values[place + 1], longest, of_steps, lengths);
  }
  // A multiple of the true lag is about as good on the sample, and starts later.
  const int64_t least = *std::min_element(lengths, lengths + longest - 1);
  size_t lag = 2;
  while (lengths[longest - lag] > least + least / 8) ++lag;
  return lag;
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
  const auto consider = [&](ColumnPredictor::Type type, size_t lag) {
    const ColumnPredictor other = tried({type, values[0], lag});
    if (other.bits < best.bits) best = other;
  };
  consider(ColumnPredictor::previous, 1);
  consider(ColumnPredictor::stepped, 1);
  if (values.size() < kFewestForLags || best.bits < 2 * kPriceOfLag) return best;
  consider(ColumnPredictor::lagged, find_lag(values, false));
  consider(ColumnPredictor::stepped, find_lag(values, true));
  return best;
}

}  // namespace sgpc
