#include "fields/pulses.hpp"

#include "fields/field.hpp"
#include "fields/numbers.hpp"

namespace sgpc {
namespace {

constexpr uint8_t kIsLast = 1;
constexpr uint8_t kFollowsLast = 2;
constexpr uint8_t kIsFirst = 4;

// Byte `index` of each pair.
Channel bytes_of(Array<uint16_t>& pairs, int index) {
  return {NumberType::u8, reinterpret_cast<std::byte*>(pairs.data()) + index, sizeof(uint16_t)};
}

void copy_bytes(const Channel from, const Channel to, size_t count) {
  for (ptrdiff_t row = 0; row < ptrdiff_t(count) && to.data; ++row) {
    to.data[row * to.stride] = from.data[row * from.stride];
  }
}

// Rises by one at each row for which `starts_pulse(row)` holds.
template <class Test>
Array<int32_t> count_pulses(size_t count, Test starts_pulse) {
  Array<int32_t> counts(count);
  int32_t total = 0;
  for (size_t row = 1; row < count; ++row) {
    total += starts_pulse(row);
    counts[row] = total;
  }
  return counts;
}

}  // namespace

Array<uint8_t> code_returns(Stream& stream, const Channel& numbers, const Channel& totals, size_t count) {
  Array<uint16_t> pairs(count);
  if (stream.is_writing()) {
    copy_bytes(numbers, bytes_of(pairs, 0), count);
    copy_bytes(totals, bytes_of(pairs, 1), count);
  }
  Column column;
  const Quantiser quantiser(stream, {channel_of(pairs, NumberType::u16)}, count, column);
  NumberContext context;
  context.is_categorical = true;
  if (!quantiser.is_done()) code_numbers(stream, column, context);
  quantiser.finish(column);
  if (!stream.is_writing()) {
    copy_bytes(bytes_of(pairs, 0), numbers, count);
    copy_bytes(bytes_of(pairs, 1), totals, count);
  }
  if (quantiser.is_done()) return {};

  Array<uint8_t> context_ids(count);
  const uint16_t* own = pairs.data();
  uint8_t* ids = context_ids.data();
  const auto is_last = [](uint16_t pair) { return (pair & 255) >= pair >> 8; };
  const auto own_flags = [&](uint16_t pair) { return kIsLast * is_last(pair) + kIsFirst * ((pair & 255) <= 1); };
  ids[0] = uint8_t(own_flags(own[0]) + kFollowsLast);
  for (size_t row = 1; row < count; ++row) {
    ids[row] = uint8_t(own_flags(own[row]) + kFollowsLast * is_last(own[row - 1]));
  }
  return context_ids;
}

ClockReadings code_times(Stream& stream, const Field& times, size_t count, const Array<uint8_t>& returns) {
  Column numbers;
  const Quantiser quantiser(stream, times, count, numbers);
  if (quantiser.is_done()) return {};
  ClockReadings readings;
  NumberContext context;
  context.row_context_ids = returns.empty() ? nullptr : returns.data();
  context.readings = &readings;
  code_numbers(stream, numbers, context);
  // An encoder's numbers may be ranks by now, which change where they did.
  const auto is_new = [&](size_t row) { return numbers[row] != numbers[row - 1]; };
  if (readings.pulses.empty()) readings.pulses = count_pulses(count, is_new);
  quantiser.finish(numbers);
  return readings;
}

Pulses describe_pulses(Array<uint8_t> returns, ClockReadings readings) {
  constexpr uint32_t kFewPulses = 8;
  Array<int32_t>& counts = readings.pulses;
  if (returns.empty() && counts.empty()) return {};
  if (counts.empty()) counts = count_pulses(returns.size(), [&](size_t row) { return (returns[row] & kIsFirst) != 0; });
  returns.resize(counts.size(), kIsLast | kFollowsLast);
  uint8_t* context_ids = returns.data();
  const int32_t* own = counts.data();
  context_ids[0] &= kIsLast | kFollowsLast;
  for (size_t row = 1, count = counts.size(); row < count; ++row) {
    const uint32_t passed = uint32_t(own[row]) - uint32_t(own[row - 1]);
    const int pulse_class = (passed > 0) + (passed > 1) + (passed > kFewPulses);
    context_ids[row] = uint8_t((context_ids[row] & (kIsLast | kFollowsLast)) + 4 * pulse_class);
  }
  return {std::move(returns), std::move(counts), std::move(readings.ticks)};
}

}  // namespace sgpc
