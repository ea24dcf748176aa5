#include "fields/form.hpp"

#include "fields/names.hpp"
#include "fields/sample.hpp"
#include "fields/sweep.hpp"

namespace sgpc {
namespace {

constexpr size_t kFormSample = 512;
constexpr size_t kLongRun = 200;           // Rows. Runs of this mean length are stored as runs, whatever they hold.
constexpr size_t kFewChanges = 64;         // Names with more changes than this gain from their neighbours even so.
constexpr size_t kShortRun = 8;            // And from this length, unless they are names that neighbours give away.
constexpr double kNameRepeats = 0.8;       // The share of cells like a neighbour, from which a few values are names.
constexpr double kManyNameRepeats = 0.92;  // The same for many values.
constexpr size_t kRowsPerEntry = 8;        // Of a table, at least.
constexpr int64_t kLeastTableGap = 2;      // The usual distance between values, from which their ranks are coded.

// What a sample says.
struct Traits {
  std::vector<int64_t> values;  // Distinct, in rising order.
  size_t sampled = 0;
  double repeats = 0;      // The share of cells that are like the one before in their lane.
  double alike_above = 0;  // Of the cells that are not, the share that are like the one above or linked.
};

Traits sample_traits(const Column& numbers, const NumberContext& context) {
  Traits traits;
  if (!context.raster) {
    for (const size_t row : spread_rows(numbers.size(), kFormSample)) traits.values.push_back(numbers[row]);
  } else {
    const Raster& raster = *context.raster;
    size_t changes = 0;
    size_t alike_above = 0;
    for (const int32_t cell :
         sample_cells(context.missed ? context.missed->geometry() : Geometry{&raster}, kFormSample)) {
      const int64_t value = numbers[raster.rows[cell]];
      traits.values.push_back(value);
      if (value == numbers[raster.rows[cell - raster.pitch]]) continue;
      const int32_t up = raster.rings ? cell - kRingLag * raster.pitch - 1 : raster.up.empty() ? 0 : raster.up[cell];
      ++changes;
      alike_above += raster.rows[up] >= 0 && numbers[raster.rows[up]] == value;
    }
    traits.repeats = 1 - double(changes + 1) / double(traits.values.size() + 1);
    traits.alike_above = double(alike_above) / double(changes + 1);
  }
  traits.sampled = traits.values.size();
  traits.values = distinct(std::move(traits.values));
  return traits;
}

// Whether values repeat and leave gaps between them, as scaled colours and floats on no grid do.
bool is_sparse(const Traits& traits) {
  if (traits.values.size() < 2 || traits.values.size() > traits.sampled * 31 / 32) return false;
  std::vector<uint64_t> gaps;
  for (size_t i = 1; i < traits.values.size(); ++i)
    gaps.push_back(uint64_t(minus(traits.values[i], traits.values[i - 1])));
  return quantile(gaps, 10) >= kLeastTableGap;
}

// Whether each value tells the next, as the rings of a firing do.
bool is_cycle(const Column& numbers) {
  constexpr size_t kSlots = 256;
  int64_t successors[kSlots] = {};
  const size_t length = std::min(2 * kFormSample, numbers.size() - 1);
  const int64_t* stretch = numbers.data() + (numbers.size() - 1 - length) / 2;
  size_t hits = 0;
  for (size_t i = 0; i < length; ++i) {
    int64_t& successor = successors[uint64_t(stretch[i]) % kSlots];
    hits += successor == stretch[i + 1] && successor != stretch[i];
    successor = stretch[i + 1];
  }
  return hits > length / 2 || (length < kSlots && hits > length / 3);
}

}  // namespace

const uint8_t* kinds_by_row(const NumberContext& context, Array<uint8_t>& room) {
  if (context.row_kinds || !context.raster || !context.amounts.kinds) return context.row_kinds;
  room = context.raster->gather<uint8_t>(*context.amounts.kinds);
  return room.data();
}

FieldPlan plan_form(Column& numbers, const NumberContext& context) {
  const size_t count = numbers.size();
  FieldPlan plan{FieldForm::column, summarise(numbers), {}, {}};
  const size_t changes = plan.summary.changes;
  const bool has_neighbours = context.raster && (context.raster->rings || !context.raster->up.empty());
  if (changes * kLongRun <= count && !(context.are_names && has_neighbours && changes > kFewChanges)) return plan;

  const Traits traits = sample_traits(numbers, context);
  const bool has_runs = changes * kShortRun <= count;
  const bool is_few = traits.values.size() < kSymbols;
  if (!is_few && !has_runs && !context.are_names && !context.amounts.is_centred) {
    plan.periods = find_periods(numbers, context.readings);
    plan.form = FieldForm::clock;
    if (plan.periods.pulse && (context.readings || 2 * traits.values.size() > traits.sampled)) return plan;
  }

  const bool runs_suffice = has_runs && !is_few && !context.are_names && (!has_neighbours || traits.alike_above < 0.3);
  const bool is_cyclic = !is_few && context.raster && !has_neighbours && is_cycle(numbers);
  const bool are_names = context.raster && !runs_suffice && traits.values.size() + has_runs > 1 &&
                         (traits.repeats > (is_few ? kNameRepeats : kManyNameRepeats) ||
                          (context.are_names && (has_neighbours || !is_few)) || is_cyclic);
  if (is_few || are_names || is_sparse(traits)) {
    plan.table =
        rank_values(numbers, plan.summary, std::min(kLargestTable, count / (is_cyclic || is_few ? 2 : kRowsPerEntry)));
  }
  const size_t size = plan.table.size();
  if (size) plan.summary = {0, int64_t(size - 1), changes};

  if (context.pulse_counts && !context.are_names && follows_sweep(numbers, context.pulse_counts)) {
    plan.form = FieldForm::sweep;
  } else if (are_names && size && size <= kMostNames) {
    plan.form = FieldForm::names;
  } else if (is_few && size && size <= 2 * kSymbols && (size <= 4 || !has_neighbours)) {
    Array<uint8_t> room;
    plan.form = FieldForm::symbols;
    plan.symbol_context = plan_symbols(numbers, kinds_by_row(context, room)).context;
  } else {
    plan.form = runs_suffice || !context.raster ? FieldForm::column : FieldForm::amounts;
  }
  return plan;
}

}  // namespace sgpc
