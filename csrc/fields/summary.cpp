#include "fields/summary.hpp"

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kUsualSample = 63;

// For values that lie close together: one slot for each that might occur.
Column rank_directly(Column& values, const ColumnSummary& summary, size_t most) {
  Array<int32_t> ranks(summary.span() + 1);
  for (const int64_t value : values) ranks[value - summary.low] = 1;
  Column table;
  for (size_t slot = 0; slot < ranks.size(); ++slot) {
    if (!ranks[slot]) continue;
    if (table.size() == most) return {};
    ranks[slot] = int32_t(table.size());
    table.push_back(summary.low + int64_t(slot));
  }
  for (int64_t& value : values) value = ranks[value - summary.low];
  return table;
}

Column rank_by_hashing(Column& values, size_t most) {
  constexpr size_t kProbesPerValue = 8;  // Values that collide more than this on average get no table.
  const int bits = bit_length(most) + 2;
  Array<int32_t> slots(size_t{1} << bits, -1);  // Places in the table, and in the end ranks.
  Column table;
  size_t probes = 0;
  const auto slot_of = [&](int64_t value) -> int32_t& {
    size_t slot = uint64_t(value) * 0x9E3779B97F4A7C15u >> (64 - bits);
    for (; slots[slot] >= 0 && table[slots[slot]] != value; ++probes) slot = (slot + 1) & (slots.size() - 1);
    return slots[slot];
  };
  Array<int32_t> places(values.size());
  for (size_t row = 0; row < values.size(); ++row) {
    int32_t& place = slot_of(values[row]);
    if (probes > kProbesPerValue * values.size()) return {};
    if (place < 0) {
      if (table.size() == most) return {};
      place = int32_t(table.size());
      table.push_back(values[row]);
    }
    places[row] = place;
  }
  Column sorted = table;
  std::sort(sorted.begin(), sorted.end());
  Array<int32_t> ranks(table.size());
  for (size_t rank = 0; rank < sorted.size(); ++rank) ranks[slot_of(sorted[rank])] = int32_t(rank);
  for (size_t row = 0; row < values.size(); ++row) values[row] = ranks[places[row]];
  return sorted;
}

}  // namespace

ColumnSummary summarise(const Column& values) { return SGPC_DISPATCH(summarise_values)(values.data(), values.size()); }

int64_t usual_value(const Column& values) {
  std::vector<int64_t> sample;
  for (const size_t row : spread_rows(values.size(), kUsualSample)) sample.push_back(values[row]);
  return median(sample);
}

Column rank_values(Column& values, const ColumnSummary& summary, size_t most) {
  return summary.span() <= values.size() ? rank_directly(values, summary, most) : rank_by_hashing(values, most);
}

void look_up_ranks(Column& ranks, const Column& table) {
  for (int64_t& rank : ranks) {
    expect(uint64_t(rank) < table.size(), "a rank is outside its table");
    rank = table[rank];
  }
}

}  // namespace sgpc
