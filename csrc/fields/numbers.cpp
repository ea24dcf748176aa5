#include "fields/numbers.hpp"

#include "fields/categories.hpp"
#include "fields/form.hpp"
#include "fields/planes.hpp"
#include "fields/sweep.hpp"

namespace sgpc {
namespace {

// A long field keeps its form up to this many times the size of a plain column, which is slow and leaves no guide.
constexpr double kMostOverColumn = 1.15;

void code_as_symbols(Stream& stream, Column& ranks, size_t alphabet, const NumberContext& context) {
  if (!context.amounts.context_ids) return code_symbols(stream, ranks, alphabet, context.row_context_ids);
  code_symbols(stream, ranks, alphabet, context.raster->gather<uint8_t>(*context.amounts.context_ids).data());
}

Plane code_as_categories(Stream& stream, Column& ranks, size_t alphabet, const NumberContext& context) {
  expect(alphabet >= 2 && alphabet <= kMostCategories, "categories have no table, or one that is too large");
  const Raster& raster = *context.raster;
  Plane plane = stream.is_writing() ? scatter_numbers(ranks, raster) : Plane();
  const bool is_fast = stream.flag(context.networks.is_fast, "whether categories are coded fast");
  const CategoryContext around{context.amounts.guides[0], context.peers, context.amounts.context_ids, is_fast};
  SGPC_DISPATCH(walk_categories)(stream, plane, int(alphabet), raster, around);
  if (!stream.is_writing()) gather_numbers(plane, raster, ranks);
  return plane;
}

// The rows of one lane after the other. On short rings, a plain column in this order spares what each lane costs a
// plane.
Array<int32_t> rows_by_lane(const Raster& raster) {
  Array<int32_t> rows;
  for (int lane = 0; lane < raster.lanes; ++lane) {
    for (int step = 0; step < raster.steps; ++step) {
      if (raster.rows[raster.cell(step, lane)] >= 0) rows.push_back(raster.rows[raster.cell(step, lane)]);
    }
  }
  return rows;
}

Column in_order(const Column& numbers, const Array<int32_t>& rows) {
  Column column(rows.size());
  for (size_t index = 0; index < rows.size(); ++index) column[index] = numbers[rows[index]];
  return column;
}

void code_by_lanes(Stream& stream, Column& numbers, const Raster& raster) {
  const Array<int32_t> rows = rows_by_lane(raster);
  Column column = in_order(numbers, rows);
  code_column(stream, column, rows.size());
  for (size_t index = 0; index < rows.size(); ++index) numbers[rows[index]] = column[index];
}

Plane code_in_form(Stream& stream, Column& numbers, FieldPlan plan, const NumberContext& context) {
  const size_t count = numbers.size();
  const int most = 2 * int(context.raster ? FieldForm::sweep : FieldForm::symbols) + 1;
  const int head = stream.uint(2 * int(plan.form) + !plan.table.empty(), most, "a field's form");
  plan.form = FieldForm(head / 2);
  size_t table_size = 0;
  if (head % 2) {
    table_size = stream.uint(plan.table.size(), std::min(kLargestTable, count), "the size of a table");
    expect(table_size > 0, "a table is empty");
  }
  code_column(stream, plan.table, table_size);

  Plane plane;
  switch (plan.form) {
    case FieldForm::column:
      code_column(stream, numbers, count);
      break;
    case FieldForm::lanes:
      code_by_lanes(stream, numbers, *context.raster);
      break;
    case FieldForm::clock:
      code_clock(stream, numbers, plan.periods, context.row_context_ids, context.readings);
      break;
    case FieldForm::symbols:
      code_as_symbols(stream, numbers, table_size, context);
      break;
    case FieldForm::sweep:
      expect(context.ticks, "a field follows a clock that the chunk does not have");
      code_sweep(stream, numbers, context.ticks);
      break;
    case FieldForm::categories:
      plane = code_as_categories(stream, numbers, table_size, context);
      break;
    case FieldForm::amounts:
      plane = code_as_amounts(stream, numbers, plan.summary, context);
  }
  if (table_size && !stream.is_writing()) look_up_ranks(numbers, plan.table);
  return plane;
}

}  // namespace

Plane code_numbers(Stream& stream, Column& numbers, const NumberContext& context) {
  if (numbers.size() < kFewestForForms) {
    code_column(stream, numbers, numbers.size());
    return {};
  }
  if (!stream.is_writing()) return code_in_form(stream, numbers, {}, context);
  FieldPlan plan = plan_form(numbers, context);
  if (plan.form == FieldForm::column || context.readings) return code_in_form(stream, numbers, plan, context);

  // Few rows may not repay what a form costs at first. And a form that was chosen from a sample, or a network, may be
  // far off on a field that is like none before it.
  Stream best;
  Plane plane = code_in_form(best, numbers, plan, context);
  const bool is_short = numbers.size() <= kMostShort;
  const double bits_to_beat = 8 * double(best.written().size()) / (is_short ? 1 : kMostOverColumn);
  const bool tries_lanes = is_short && context.raster && context.raster->rings;
  const double plain_bits = estimate_column(numbers);
  const double lane_bits = tries_lanes ? estimate_column(in_order(numbers, rows_by_lane(*context.raster))) : plain_bits;
  if (std::min(plain_bits, lane_bits) < bits_to_beat) {
    Stream other;
    plan.form = lane_bits < plain_bits ? FieldForm::lanes : FieldForm::column;
    code_in_form(other, numbers, plan, context);
    if (8 * double(other.written().size()) < bits_to_beat) {
      stream.append(other);
      return {};
    }
  }
  stream.append(best);
  return plane;
}

}  // namespace sgpc
