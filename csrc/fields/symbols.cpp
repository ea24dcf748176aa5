#include "fields/symbols.hpp"

#include <numeric>

#include "fields/sample.hpp"
#include "fields/summary.hpp"

namespace sgpc {
namespace {

constexpr size_t kSymbolSample = 1024;
constexpr double kBitsToLearn = 12;     // Of each symbol that a table meets.
constexpr size_t kFewestErrors = 1024;  // Fewer do not repay the tables' learning.
constexpr size_t kRareOneIn = 10;       // Errors that are this rare are cheaper to list.
constexpr double kWorthOfSpeed = 1.03;  // Only `two_previous` hurries through streaks.
constexpr int kMostRawBits = 48;

double estimate_symbols(const Column& values, const Array<int32_t>& rows, SymbolContext context, const uint8_t* kinds) {
  const auto symbol_at = [&](int32_t row) {
    return row < 0 ? 0 : int(std::min<uint64_t>(values[row], kTableSymbols - 1));
  };
  uint16_t totals[kTableSymbols * kTableSymbols] = {};
  uint16_t counts[kTableSymbols * kTableSymbols][kTableSymbols] = {};
  std::vector<std::pair<uint8_t, uint8_t>> seen;
  for (const int32_t row : rows) {
    const int other = context == SymbolContext::two_previous ? symbol_at(row - 2) : kinds ? kinds[row] & 15 : 0;
    const int table = other + (context == SymbolContext::kind ? 0 : kTableSymbols * symbol_at(row - 1));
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

SymbolContext choose_symbol_context(const Column& symbols, const uint8_t* kinds) {
  const Array<int32_t> rows = spread_rows(symbols.size(), kSymbolSample);
  SymbolContext best = SymbolContext::two_previous;
  double least = estimate_symbols(symbols, rows, best, kinds) / kWorthOfSpeed;
  for (const SymbolContext context : {SymbolContext::kind, SymbolContext::previous_and_kind}) {
    const double bits = estimate_symbols(symbols, rows, context, kinds);
    if (bits < least) best = context;
    least = std::min(least, bits);
  }
  return best;
}

void code_symbols(Stream& stream, Column& symbols, size_t alphabet, SymbolContext context, const uint8_t* kinds) {
  expect(alphabet > 0 && alphabet <= kMostSymbols, "symbols have no table, or one that is too large");
  context = stream.uint(context, int(SymbolContext::two_previous), "a column's context");
  SGPC_DISPATCH(walk_symbols)(stream, {symbols, int(alphabet), context, kinds});
}

void order_by_frequency(Column& ranks, Column& table) {
  std::vector<int> counts(table.size());
  for (const size_t row : spread_rows(ranks.size(), 4 * kSymbolSample)) ++counts[ranks[row]];
  std::vector<int> order(table.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return counts[a] > counts[b]; });
  const Column before = table;
  Column new_ranks(table.size());
  for (size_t rank = 0; rank < order.size(); ++rank) {
    table[rank] = before[order[rank]];
    new_ranks[order[rank]] = int64_t(rank);
  }
  look_up_ranks(ranks, new_ranks);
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
    scale = is_rare ? 0 : 1 + std::min(bit_length(reach / (kTableSymbols / 2)), kMostRawBits);
  }
  scale = stream.uint(scale, kMostRawBits + 1, "the scale of errors");
  if (scale == 0) return code_column(stream, errors, errors.size());
  SGPC_DISPATCH(walk_errors)(stream, errors, kinds, scale - 1);
}

}  // namespace sgpc
