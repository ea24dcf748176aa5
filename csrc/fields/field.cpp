#include "fields/field.hpp"

#include "entropy/integers.hpp"
#include "fields/numbers.hpp"

namespace sgpc {

void code_field_with(Stream& stream, const Field& field, size_t count,
                     const std::function<void(Column& numbers)>& code_numbers) {
  Column numbers;
  const Quantiser quantiser(stream, field, count, numbers, false);
  code_numbers(numbers);
  quantiser.finish(numbers);
}

Plane code_field(Stream& stream, const Field& field, const Raster& raster, const FieldContext& context,
                 const Networks& networks) {
  Column numbers;
  const Field wanted{field.values, context.estimates ? 0 : field.tolerance, field.decoded};
  const Quantiser quantiser(stream, wanted, raster.row_count(), numbers);
  if (quantiser.is_done()) return {};

  NumberContext known{&raster, context.amounts, networks};
  known.is_categorical = context.is_categorical;
  known.amounts.is_centred |= context.estimates != nullptr;
  const Column estimates = context.estimates ? quantiser.numbers_near(context.estimates) : Column();
  if (stream.is_writing()) {
    for (size_t row = 0; row < estimates.size(); ++row) numbers[row] = minus(numbers[row], estimates[row]);
  }
  Plane plane = code_numbers(stream, numbers, known);
  if (!stream.is_writing()) {
    for (size_t row = 0; row < estimates.size(); ++row) numbers[row] = plus(numbers[row], estimates[row]);
  }
  quantiser.finish(numbers);
  return plane;
}

double own_step(const Channel& values, size_t count) {
  const FloatGrid grid = choose_grid(values, count, 0);
  return grid.kind >= GridKind::quotient ? 1 / grid.divisor : 0;
}

}  // namespace sgpc
