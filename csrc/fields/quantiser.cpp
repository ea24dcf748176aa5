#include "fields/quantiser.hpp"

#include <numeric>

#include "cloud/bound.hpp"
#include "cloud/loops.hpp"
#include "fields/numbers.hpp"
#include "fields/sample.hpp"
#include "fields/summary.hpp"

namespace sgpc {
namespace {

// The flags of a field's head.
constexpr int kHasStep = 1;
constexpr int kHasCorrections = 2;
constexpr int kConstant = 4;

constexpr uint64_t kWidestQuickSpan = uint64_t{1} << 48;
constexpr size_t kStepSample = 64;
constexpr size_t kFewestForStep = 16;  // Rows. A step takes several bytes.

// Of the differences of a sample.
uint64_t guess_common_step(const Column& numbers) {
  uint64_t common = 0;
  for (const size_t row : spread_rows(numbers.size(), kStepSample)) {
    common = std::gcd(common, magnitude(minus(numbers[row], numbers[0])));
    if (common == 1) break;
  }
  return std::max<uint64_t>(common, 1);
}

}  // namespace

bool is_constant(const Channel& values, size_t count) {
  const size_t size = size_of(values.type);
  if (values.stride == ptrdiff_t(size)) return std::memcmp(values.data, values.data + size, (count - 1) * size) == 0;
  return with_number_type(as_integers(values.type), [&](auto zero) {
    for (size_t row = 1; row < count; ++row) {
      if (std::memcmp(values.data, values.data + ptrdiff_t(row) * values.stride, sizeof zero) != 0) return false;
    }
    return true;
  });
}

void fill_channel(const Channel& values, size_t count, int64_t value) {
  if (!values.data) return;
  if (values.type == NumberType::boolean) value = value != 0;
  with_number_type(values.type, [=](auto zero) {
    const auto fill = [=](auto stride) {
      for (size_t row = 0; row < count; ++row) std::memcpy(values.data + ptrdiff_t(row) * stride, &value, sizeof zero);
    };
    if (values.stride != sizeof zero) return fill(values.stride);
    fill(std::integral_constant<ptrdiff_t, sizeof zero>());  // A constant lets the compiler use vectors.
  });
}

Quantiser::Quantiser(Stream& stream, const Field& field, size_t count, Column& numbers, bool skips_constant)
    : target_{field.values.type}, count_(count), is_done_(count == 0 && skips_constant) {
  if (is_done_) return;
  const bool is_writing = stream.is_writing();
  if (!is_writing) target_ = field.values;
  is_done_ = is_writing && skips_constant && is_constant(field.values, count);
  if (is_writing && !is_done_) quantise(field, numbers);

  const int flags = is_done_ ? kConstant : kHasStep * (step_ > 1) + kHasCorrections * !corrections_.empty();
  const int head = stream.uint(flags, skips_constant ? kConstant : kConstant - 1, "a field's head");
  if (head == kConstant) {
    const int64_t value = stream.sint(is_writing ? load_integers(field.values, 1)[0] : 0);
    fill_channel(is_writing ? field.decoded : field.values, count, value);
    is_done_ = true;
    return;
  }
  grid_ = code_grid(stream, grid_, target_.type);
  if (head & kHasStep) {
    step_ = stream.uint(step_);
    low_ = stream.sint(low_);
    span_ = stream.uint(span_);
    expect(step_ > 1, "a field's step is under 2");
  }
  if (is_writing && field.decoded.data) {
    Column copy = numbers;
    store(copy, field.decoded);
  }
  if (head & kHasCorrections) {
    expect(is_float(target_.type), "integers have corrections");
    corrections_.resize(count);
    code_numbers(stream, corrections_, {});
  }
  numbers.resize(count);
}

void Quantiser::quantise(const Field& field, Column& numbers) {
  const NumberType type = target_.type;
  numbers.resize(count_);
  SGPC_DISPATCH(load_integers_into)(field.values, count_, numbers.data());
  if (is_float(type)) {
    const double tolerance = field.tolerance * kSafety;
    grid_ = choose_grid(field.values, count_, field.tolerance);
    if (SGPC_DISPATCH(bits_to_numbers)(grid_, type, tolerance, numbers.data(), count_)) {
      corrections_ = load_integers(field.values, count_);
      SGPC_DISPATCH(bits_to_corrections)(grid_, type, tolerance, corrections_.data(), count_);
    }
  }
  if (type != NumberType::boolean && count_) divide_by_step(numbers, is_float(type) ? 0 : field.tolerance);
}

// By the step that the tolerance allows, or by a larger one that every difference is a multiple of.
void Quantiser::divide_by_step(Column& numbers, double tolerance) {
  const uint64_t allowed = 2 * uint64_t(std::min(tolerance, 0x1p61)) + 1;
  uint64_t common = count_ < kFewestForStep ? 1 : guess_common_step(numbers);
  if (std::max(common, allowed) == 1) return;

  // Flipping the top bit puts unsigned numbers in the order of signed ones.
  const int64_t top_bit = target_.type == NumberType::u64 ? INT64_MIN : 0;
  if (top_bit) std::for_each(numbers.begin(), numbers.end(), [=](int64_t& number) { number ^= top_bit; });
  const ColumnSummary summary = summarise(numbers);
  if (top_bit) std::for_each(numbers.begin(), numbers.end(), [=](int64_t& number) { number ^= top_bit; });
  low_ = summary.low ^ top_bit;
  span_ = summary.span();
  if (common > allowed && span_ < kWidestQuickSpan &&
      SGPC_DISPATCH(divide_exactly)(numbers.data(), count_, low_, int64_t(common))) {
    step_ = common;
    return;
  }
  for (size_t row = 0; row < count_ && common > allowed; ++row) {
    const uint64_t rest = uint64_t(minus(numbers[row], low_)) % common;
    if (rest) common = std::gcd(common, rest);
  }
  step_ = std::max(common, allowed);
  if (step_ == 1) return;
  // Both extremes stay exact, since no-data markers are usually one of them.
  for (int64_t& number : numbers) {
    const auto offset = uint64_t(minus(number, low_));
    const uint64_t rest = offset % step_;
    const bool rounds_up = (rest > step_ / 2) | ((offset == span_) & (rest > 0));
    number = int64_t(offset / step_ + rounds_up);
  }
}

void Quantiser::finish(Column& numbers) const {
  if (!is_done_ && target_.data) store(numbers, target_);
}

void Quantiser::store(Column& numbers, const Channel& target) const {
  if (step_ > 1) {
    const uint64_t most = span_ / step_;
    for (int64_t& number : numbers) number = plus(low_, int64_t(uint64_t(number) > most ? span_ : number * step_));
  }
  if (is_float(target.type)) SGPC_DISPATCH(numbers_to_bits)(grid_, target.type, numbers.data(), count_);
  const size_t bytes = size_of(target.type);
  for (size_t row = 0; row < corrections_.size(); ++row) {
    numbers[row] = flip_negative(plus(flip_negative(numbers[row], bytes), corrections_[row]), bytes);
  }
  store_integers(numbers, target);
}

Column Quantiser::numbers_near(const double* estimates) const {
  Column numbers(count_);
  SGPC_DISPATCH(nearest_numbers)(grid_, target_.type, estimates, numbers.data(), count_);
  if (step_ == 1) return numbers;
  for (int64_t& number : numbers) number = nearest_integer(double(minus(number, low_)) / double(step_));
  return numbers;
}

size_t Quantiser::ordinal_bytes() const {
  if (step_ > 1 || !is_float(target_.type) || target_.type == NumberType::f16) return 0;
  if (grid_.kind == GridKind::singles) return 4;
  return grid_.kind == GridKind::ordinals ? size_of(target_.type) : 0;
}

}  // namespace sgpc
