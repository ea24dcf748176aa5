// One field of any number type, from columns of integers.
#pragma once

#include "version1/columns.hpp"

namespace sgpc::version1 {

// What the encoder knew of a field.
struct FieldHints {
  Choices choices = {Choice()};
  const ColumnNetworks* networks = nullptr;
  const Array<double>* estimates = nullptr;  // Finite and near the values. Then only the differences are coded.
  bool is_clock = false;
};

// Of a clock with a period, `coded` is the number of pulses up to each row.
Decoded read_field(Stream& stream, size_t count, NumberType type, const FieldHints& hints = {});

}  // namespace sgpc::version1
