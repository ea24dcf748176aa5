#include "fields/field.hpp"

namespace sgpc {

void code_field_with(Stream& stream, const Field& field, size_t count,
                     const std::function<void(Column& numbers)>& code_numbers) {
  Column numbers = stream.is_writing() ? load_integers(field.values, count) : Column(count);
  code_numbers(numbers);
  const Channel& target = stream.is_writing() ? field.decoded : field.values;
  if (target.data) store_integers(numbers, target);
}

Plane code_field(Stream& stream, const Field& field, const Raster& raster, const FieldContext&, const Networks&) {
  Plane plane;
  code_field_with(stream, field, raster.row_count(), [&](Column& numbers) {
    code_column(stream, numbers, numbers.size());
    plane = raster.scatter(numbers);
  });
  return plane;
}

}  // namespace sgpc
