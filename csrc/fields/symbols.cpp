#include "fields/symbols.hpp"

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kSymbolSample = 1024;
constexpr double kBitsToLearn = 12;     // Of each symbol that a table meets.
constexpr size_t kFewestErrors = 1024;  // Fewer do not repay the tables' learning.
constexpr size_t kRareOneIn = 10;       // Errors that are this rare are cheaper to list.
constexpr double kWorthOfSpeed = 1.03;  // Only `two_previous` hurries through streaks.
constexpr int kMostRawBits = 48;

double estimate_symbols(const Column& values, const Array<int32_t>& rows, SymbolContext context, const uint8_t* kinds) {
  const auto symbol_at = [&](int32_t row) { return row < 0 ? 0 : int(std::min<uint64_t>(values[row], kSymbols - 1)); };
  uint16_t totals[kSymbols * kSymbols] = {};
  uint16_t counts[kSymbols * kSymbols][kSymbols] = {};
  std::vector<std::pair<uint8_t, uint8_t>> seen;
  for (const int32_t row : rows) {
    const int other = context == SymbolContext::two_previous ? symbol_at(row - 2) : kinds ? kinds[row] & 15 : 0;
    const int table = other + (context == SymbolContext::kind ? 0 : kSymbols * symbol_at(row - 1));
    ++totals[table];
    if (counts[table][symbol_at(row)]++ == 0) seen.emplace_back(table, symbol_at(row));
  }
  // A sample's entropy is too low by about a bit for each pair that it holds.
  double bits = double(seen.size());
  for (const auto& [table, symbol] : seen) {
    bits += counts[table][symbol] * rough_log2(double(totals[table]) / counts[table][symbol]);
  }
  return bits / double(rows.size()) + kBitsToLearn * double(seen.size()) / double(values.size());
}

}  // namespace

SymbolPlan plan_symbols(const Column& values, const uint8_t* kinds) {
  const Array<int32_t> rows = spread_rows(values.size(), kSymbolSample);
  SymbolPlan best{SymbolContext::kind, estimate_symbols(values, rows, SymbolContext::kind, kinds)};
  for (const SymbolContext context : {SymbolContext::previous_and_kind, SymbolContext::two_previous}) {
    const double bits = estimate_symbols(values, rows, context, kinds);
    if (bits < best.bits * (context == SymbolContext::two_previous ? kWorthOfSpeed : 1)) best = {context, bits};
  }
  return best;
}

void code_symbols(Stream& stream, Column& values, SymbolContext context, const uint8_t* kinds) {
  context = stream.uint(context, int(SymbolContext::two_previous), "a column's context");
  SGPC_DISPATCH(walk_symbols)(stream, {values, context, kinds, 0, 0});
}

void code_errors(Stream& stream, Column& errors, const uint8_t* kinds) {
  int scale = 0;  // 0 for a plain column, or else 1 more than the number of raw bits.
  if (stream.is_writing() && errors.size() >= kFewestErrors) {
    std::vector<uint64_t> sizes;
    for (const size_t row : spread_rows(errors.size(), kSymbolSample / 2)) sizes.push_back(magnitude(errors[row]));
    const bool is_rare = quantile(sizes, 100 - 100 / kRareOneIn) == 0;
    const uint64_t bulk = quantile(sizes, 75);
    // Outliers get no say: they are escaped.
    const uint64_t reach = std::min(quantile(sizes, 97), 4 * std::min(bulk + 1, UINT64_MAX / 8));
    scale = is_rare ? 0 : 1 + std::min(bit_length(reach / (kSymbols / 2)), kMostRawBits);
  }
  scale = stream.uint(scale, kMostRawBits + 1, "the scale of errors");
  if (scale == 0) return code_column(stream, errors, errors.size());
  const int64_t offset = -(int64_t{kSymbols - 1} << (scale - 1)) / 2;
  SGPC_DISPATCH(walk_symbols)(stream, {errors, SymbolContext::kind, kinds, offset, scale - 1});
}

}  // namespace sgpc
