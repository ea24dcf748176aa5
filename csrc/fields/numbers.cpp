#include "fields/numbers.hpp"

#include "fields/form.hpp"
#include "fields/names.hpp"
#include "fields/planes.hpp"
#include "fields/sweep.hpp"

namespace sgpc {
namespace {

constexpr double kMostOverColumn = 1.15;  // A plain column is slow, and gives later fields no guide.

Plane code_as_names(Stream& stream, Column& ranks, size_t alphabet, const NumberContext& context) {
  expect(alphabet >= 2 && alphabet <= kMostNames, "names have no table, or one that is too large");
  const Raster& raster = *context.raster;
  Plane plane = stream.is_writing() ? scatter_numbers(ranks, raster) : Plane();
  const NameContext around{context.amounts.guides[0], context.peers, context.amounts.kinds};
  SGPC_DISPATCH(walk_names)(stream, plane, int(alphabet), raster, around);
  if (!stream.is_writing()) gather_numbers(plane, raster, ranks);
  return plane;
}

Plane code_in_form(Stream& stream, Column& numbers, FieldPlan plan, const NumberContext& context) {
  const size_t count = numbers.size();
  plan.form = stream.uint(plan.form, int(context.raster ? FieldForm::sweep : FieldForm::symbols), "a field's form");
  const size_t table_size = stream.uint(plan.table.size(), std::min(kLargestTable, count), "the size of a table");
  code_column(stream, plan.table, table_size);

  Plane plane;
  Array<uint8_t> room;
  switch (plan.form) {
    case FieldForm::column:
      code_column(stream, numbers, count);
      break;
    case FieldForm::clock:
      code_clock(stream, numbers, plan.periods, context.row_kinds, context.readings);
      break;
    case FieldForm::symbols:
      code_symbols(stream, numbers, plan.symbol_context, kinds_by_row(context, room));
      break;
    case FieldForm::sweep:
      expect(context.pulse_counts, "a field follows pulses that the chunk does not have");
      code_sweep(stream, numbers, context.pulse_counts);
      break;
    case FieldForm::names:
      plane = code_as_names(stream, numbers, table_size, context);
      break;
    case FieldForm::amounts:
      plane = code_as_amounts(stream, numbers, plan.summary, context);
  }
  if (table_size && !stream.is_writing()) look_up_ranks(numbers, plan.table);
  return plane;
}

}  // namespace

Plane code_numbers(Stream& stream, Column& numbers, const NumberContext& context) {
  if (numbers.size() < kFewestForPlanes) {
    code_column(stream, numbers, numbers.size());
    return {};
  }
  if (!stream.is_writing()) return code_in_form(stream, numbers, {}, context);
  FieldPlan plan = plan_form(numbers, context);
  if (plan.form == FieldForm::column || context.readings) return code_in_form(stream, numbers, plan, context);

  // A form that was chosen from a sample, or a network, may be far off on a field that is like none before it.
  Stream planned;
  Plane plane = code_in_form(planned, numbers, plan, context);
  const double bits = 8 * double(planned.written().size());
  if (bits > kMostOverColumn * estimate_column(numbers)) {
    Stream plain;
    plan.form = FieldForm::column;
    code_in_form(plain, numbers, plan, context);
    if (kMostOverColumn * 8 * double(plain.written().size()) < bits) {
      stream.append(plain);
      return {};
    }
  }
  stream.append(planned);
  return plane;
}

}  // namespace sgpc
