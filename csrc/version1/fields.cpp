#include "version1/fields.hpp"

#include <algorithm>
#include <cmath>

namespace sgpc::version1 {
namespace {

// Floats are whole numbers over one of these, or over a divisor of their own. The first stands for no grid.
constexpr double kDivisors[] = {0, 1, 10, 100, 255, 1e3, 1e4, 65535, 65536, 1e5, 1e6, 1e7, 1e8, 1e9};
constexpr size_t kOwnDivisor = std::size(kDivisors);
constexpr double kLargestMultiple = 0x1p52;

constexpr int64_t kPeriodUnit = 1 << 12;  // A clock's period is in fixed point.
constexpr int64_t kLongestPeriod = kPeriodUnit << 30;
constexpr double kMostPulses = 1 << 20;  // From one row to the next.

Decoded read_clock(Stream& stream, size_t count, const FieldHints& hints) {
  const auto period = stream.uint(int64_t(), kLongestPeriod, "a clock's period");
  if (period == 0) return read_coded_column(stream, count, hints.choices, hints.networks);
  Choices choices = hints.choices;
  choices.push_back(Choice().with_context_ids(choices[0].context_ids).only_for(Form::clock));
  choices.back().period = period;
  Numbers times = read_coded_column(stream, count, choices, hints.networks).values;
  const double rate = double(kPeriodUnit) / double(period);
  Numbers pulses(count);
  for (size_t row = 1; row < count; ++row) {
    const double passed = double(minus(times[row], times[row - 1])) * rate;
    pulses[row] = pulses[row - 1] + int64_t(nearest(within(passed, kMostPulses)));
  }
  return {std::move(times), std::move(pulses)};
}

// The estimates as the integers that are coded. With no divisor, those are a float's sortable bits.
Numbers whole_estimates(const FieldHints& hints, double divisor, NumberType type) {
  Numbers numbers;
  if (!hints.estimates) return numbers;
  for (const double estimate : *hints.estimates) {
    numbers.push_back(divisor == 0 ? flip_negative(from_real(estimate, type), type)
                                   : int64_t(std::nearbyint(within(estimate * divisor, kLargestMultiple))));
  }
  return numbers;
}

// Values that are `low` plus a multiple of `step`, but at most `low + span`. All three are unsigned.
struct Steps {
  uint64_t step = 1;
  uint64_t low = 0;
  uint64_t span = 0;

  int64_t nearest_multiple(int64_t estimate) const {
    constexpr uint64_t kLimit = uint64_t{1} << 62;
    const auto divisor = int64_t(std::min(step, kLimit));
    const auto shifted = int64_t(uint64_t(estimate) - low + step / 2 % kLimit);
    return shifted / divisor - (shifted % divisor < 0);
  }
  int64_t value(uint64_t multiple) const { return int64_t(low + (multiple > span / step ? span : multiple * step)); }
};

Decoded read_integers(Stream& stream, size_t count, NumberType type, const FieldHints& hints,
                      const Numbers& estimates) {
  const uint64_t most = UINT64_MAX >> (64 - 8 * size_of(type));
  Steps steps;
  steps.step += stream.uint(uint64_t(), type == NumberType::boolean ? 0 : most - 1, "a field's step");
  const bool has_steps = steps.step > 1;
  if (has_steps) {
    steps.low = stream.uint(uint64_t(), most, "a field's lowest value");
    steps.span = stream.uint(uint64_t(), most, "a field's span");
  }
  Decoded field = hints.is_clock ? read_clock(stream, count, hints)
                                 : read_coded_column(stream, count, hints.choices, hints.networks);
  for (size_t row = 0; row < count; ++row) {
    int64_t number = field.values[row];
    if (!estimates.empty()) number = plus(number, steps.nearest_multiple(estimates[row]));
    field.values[row] = narrowed(has_steps ? steps.value(uint64_t(number) & most) : number, type);
  }
  return field;
}

// As a driver computes it: the multiple, the step and their product are each rounded to the type.
int64_t product(int64_t multiple, double step, NumberType type) {
  const double rounded = type == NumberType::f64 ? double(multiple) : double(float(multiple));
  return from_real(to_real(from_real(rounded, type), type) * to_real(from_real(step, type), type), type);
}

Decoded read_floats(Stream& stream, size_t count, NumberType type, const FieldHints& hints) {
  const auto head = stream.uint(size_t(), 2 * kOwnDivisor + 1, "a field's grid");
  const size_t grid = head / 2;
  const bool is_product = head % 2;
  const double divisor = grid == kOwnDivisor ? stream.fixed(0.0) : kDivisors[grid];
  expect(grid == 0 || (divisor > 0 && std::isfinite(divisor)), "a field's grid has no size");
  Decoded field = read_integers(stream, count, NumberType::i64, hints, whole_estimates(hints, divisor, type));
  for (int64_t& value : field.values) {
    if (grid == 0) {
      value = flip_negative(value, type);
    } else {
      value = is_product ? product(value, 1 / divisor, type) : from_real(double(value) / divisor, type);
    }
  }
  if (grid == 0 || !stream.flag(false, "whether a field is corrected")) return field;
  const Numbers corrections =
      read_column(stream, count, Choice().with_context_ids(hints.choices[0].context_ids).centred());
  for (size_t row = 0; row < count; ++row) {
    field.values[row] = flip_negative(plus(flip_negative(field.values[row], type), corrections[row]), type);
  }
  return field;
}

}  // namespace

Decoded read_field(Stream& stream, size_t count, NumberType type, const FieldHints& hints) {
  if (is_float(type)) return read_floats(stream, count, type, hints);
  return read_integers(stream, count, type, hints, whole_estimates(hints, 1, type));
}

}  // namespace sgpc::version1
