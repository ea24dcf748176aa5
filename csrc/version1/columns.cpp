#include "version1/columns.hpp"

#include "version1/columns/streams.hpp"

namespace sgpc::version1 {
namespace {

template <class Coder>
void code_column(Coder& coder, Values<Coder> values, const Column& column) {
  switch (column.form) {
    case Form::voted:
      return code_voted(coder, values, column);
    case Form::counted:
      return code_counted(coder, values, column);
    case Form::quick:
      return code_quick(coder, values, column);
    case Form::learned:
      return code_learned(coder, values, column);
    case Form::swept:
    case Form::radial:
      return code_swept(coder, values, column);
    case Form::levels:
      return code_levels(coder, values, column);
    default:
      return code_clock(coder, values, column);
  }
}

}  // namespace

std::pair<std::string, std::string> encode_column(const int64_t* values, const Column& column) {
  ColumnEncoder coder(column.trial_rows < kTrialBlock ? column.count : column.trial_rows);
  code_column(coder, values, column);
  return {coder.finish(), coder.finish_raw()};
}

void decode_column(std::string_view coded, std::string_view raw, const Column& column, int64_t* values) {
  ColumnDecoder coder(coded, raw);
  code_column(coder, values, column);
}

std::vector<int64_t> rank_values(const int64_t* values, size_t count, size_t most, int64_t* ranks) {
  const int bits = bit_length(most) + 1;
  std::vector<int32_t> slots(size_t{1} << bits, -1);
  std::vector<int64_t> seen;
  for (size_t row = 0; row < count; ++row) {
    size_t slot = uint64_t(values[row]) * 0x9E3779B97F4A7C15u >> (64 - bits);
    while (slots[slot] >= 0 && seen[slots[slot]] != values[row]) slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] < 0) {
      if (seen.size() == most) return {};
      slots[slot] = static_cast<int32_t>(seen.size());
      seen.push_back(values[row]);
    }
    ranks[row] = slots[slot];
  }
  std::vector<int64_t> sorted = seen;
  std::sort(sorted.begin(), sorted.end());
  for (int64_t& value : seen) value = std::lower_bound(sorted.begin(), sorted.end(), value) - sorted.begin();
  for (size_t row = 0; row < count; ++row) ranks[row] = seen[ranks[row]];
  return sorted;
}

}  // namespace sgpc::version1
