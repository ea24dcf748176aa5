#include "fields/symbols.hpp"

#include <numeric>

#include "fields/sample.hpp"
#include "fields/summary.hpp"

namespace sgpc {
namespace {

constexpr size_t kSymbolSample = 4096;
constexpr size_t kErrorSample = 512;
constexpr size_t kFewestErrors = 1024;  // Fewer do not repay the tables' learning.
constexpr size_t kRareOneIn = 10;       // Errors that are this rare are cheaper to list.
constexpr int kMostRawBits = 48;

// 0 for a plain column, or else 1 more than the number of raw bits.
int choose_scale(const Column& errors) {
  if (errors.size() < kFewestErrors) return 0;
  std::vector<uint64_t> sizes;
  for (const size_t row : spread_rows(errors.size(), kErrorSample)) sizes.push_back(magnitude(errors[row]));
  if (quantile(sizes, 100 - 100 / kRareOneIn) == 0) return 0;
  // The symbols reach nearly all errors, but not those far beyond the bulk, which are escaped.
  const uint64_t bulk = quantile(sizes, 75);
  const uint64_t reach = std::min(quantile(sizes, 97), 4 * std::min(bulk + 1, UINT64_MAX / 8));
  return 1 + std::min(bit_length(reach / (kTableSymbols / 2)), kMostRawBits);
}

}  // namespace

void code_symbols(Stream& stream, Column& symbols, size_t alphabet, const uint8_t* context_ids) {
  expect(alphabet > 0 && alphabet <= kMostSymbols, "symbols have no table, or one that is too large");
  SGPC_DISPATCH(walk_symbols)(stream, symbols, int(alphabet), context_ids);
}

void order_by_frequency(Column& ranks, Column& table) {
  std::vector<int> counts(table.size());
  for (const size_t row : spread_rows(ranks.size(), kSymbolSample)) ++counts[ranks[row]];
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

void code_errors(Stream& stream, Column& errors) {
  int scale = stream.is_writing() ? choose_scale(errors) : 0;
  scale = stream.uint(scale, kMostRawBits + 1, "the scale of errors");
  if (scale == 0) return code_column(stream, errors, errors.size());
  SGPC_DISPATCH(walk_errors)(stream, errors, scale - 1);
}

}  // namespace sgpc
