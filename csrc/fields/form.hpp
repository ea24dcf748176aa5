// The encoder's choice of a form for a field's integers, from samples and without a trial.
#pragma once

#include "fields/clock.hpp"
#include "fields/numbers.hpp"
#include "fields/summary.hpp"
#include "fields/symbols.hpp"

namespace sgpc {

constexpr size_t kMostShort = 4096;  // Rows. Up to here, a plain column is taken for any saving.
constexpr size_t kLargestTable = 1 << 14;

enum class FieldForm { column, clock, symbols, lanes, categories, amounts, sweep };

struct FieldPlan {
  FieldForm form = FieldForm::column;
  ColumnSummary summary;
  Column table;  // If there is one, the numbers have become ranks in it.
  Periods periods;
};

// If the plan has a table, the numbers are replaced by their ranks in it.
FieldPlan plan_form(Column& numbers, const NumberContext& context);

}  // namespace sgpc
