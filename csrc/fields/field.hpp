// One number a row, of any type, exact or within a tolerance.
#pragma once

#include <functional>

#include "cloud/cloud.hpp"
#include "entropy/amounts.hpp"
#include "fields/column.hpp"
#include "fields/quantiser.hpp"

namespace sgpc {

// What both sides know before they code a field.
struct FieldContext {
  AmountContext amounts;  // Guides and context ids, as planes of the raster.
  // Null, or one number a row that is near the value. Then only the difference is coded, exactly, and it is the plane.
  const double* estimates = nullptr;
  bool is_categorical = false;  // The values are ids whose order means nothing, as labels and flags are.
};

// Writes or reads a field of the raster's rows. Returns the plane as it was coded, with its holes filled, for later
// fields to take as a guide. That is empty if the field is constant or nearly so, so use `guide_or_null`.
Plane code_field(Stream& stream, const Field& field, const Raster& raster, const FieldContext& context,
                 const Networks& networks);

inline const Plane* guide_or_null(const Plane& plane) { return plane.empty() ? nullptr : &plane; }

// The same around a coder of the caller's own, for a field with a better predictor than its neighbours.
// `code_numbers` writes or reads `count` integers that rise with the values. They are multiples of the field's step.
void code_field_with(Stream& stream, const Field& field, size_t count,
                     const std::function<void(Column& numbers)>& code_numbers);

// The step of the decimal or other grid that floats lie on, or 0. It looks at a sample.
double own_step(const Channel& values, size_t count);

// A channel over an array of the caller's.
template <class T>
Channel channel_of(Array<T>& values, NumberType type) {
  return {type, reinterpret_cast<std::byte*>(values.data()), sizeof(T)};
}

}  // namespace sgpc
