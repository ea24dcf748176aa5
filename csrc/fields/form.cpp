#include "fields/form.hpp"

#include "fields/categories.hpp"
#include "fields/sample.hpp"
#include "fields/sweep.hpp"

namespace sgpc {
namespace {

constexpr size_t kFormSample = 512;

// Mean lengths of runs, in rows.
constexpr size_t kLongRun = 200;  // Such runs are stored as runs, unless they are categories with many changes.
constexpr size_t kShortRun = 8;   // So are these, unless the neighbours predict where they end.
constexpr size_t kFewChanges = 64;
constexpr double kOftenAlike = 0.3;  // The neighbours do if this share of the changes are to the value above.

// The share of cells that repeat the one before, from which a field is categorical: with few values, and with many.
constexpr double kRepeatsOfFew = 0.8;
constexpr double kRepeatsOfMany = 0.92;

constexpr size_t kRowsPerEntry = 8;  // Of a table, at least.
constexpr size_t kRowsPerCategory = 2;
constexpr int64_t kLeastTableGap = 2;  // The usual distance between values, from which their ranks are coded.

constexpr size_t kFewestFastLanes = 4;
constexpr size_t kMostSymbolsOfImage = 4;  // With more values than this, a network gains from the neighbours.

bool has_neighbours(const NumberContext& context) {
  return context.raster && (context.raster->rings || !context.raster->up.empty());
}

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
    const Geometry geometry = context.missed ? context.missed->geometry() : Geometry{&raster};
    for (const int32_t cell : sample_cells(geometry, kFormSample)) {
      const int64_t value = numbers[raster.rows[cell]];
      traits.values.push_back(value);
      if (value == numbers[raster.rows[cell - raster.pitch]]) continue;
      const int32_t up_row = raster.rows[cell_above(raster, cell)];
      ++changes;
      alike_above += up_row >= 0 && numbers[up_row] == value;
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
  const bool has_repeats = traits.values.size() <= traits.sampled * 31 / 32;
  if (traits.values.size() < 2 || !has_repeats) return false;
  std::vector<uint64_t> gaps;
  for (size_t i = 1; i < traits.values.size(); ++i) {
    gaps.push_back(uint64_t(minus(traits.values[i], traits.values[i - 1])));
  }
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
  // In a short stretch, the first cycle is a large part, and it has no hits.
  return hits > length / 2 || (length < kSlots && hits > length / 3);
}

// The choices follow each other: a clock, then a table, then the form of what is left.
class Planner {
 public:
  Planner(Column& numbers, const NumberContext& context, const ColumnSummary& summary)
      : numbers_(numbers),
        context_(context),
        traits_(sample_traits(numbers, context)),
        plan_{FieldForm::column, summary, {}, {}},
        has_neighbours_(has_neighbours(context)),
        has_runs_(summary.changes * kShortRun <= numbers.size()),
        has_few_values_(traits_.values.size() < kTableSymbols),
        is_cyclic_(!has_few_values_ && context.raster && !has_neighbours_ && is_cycle(numbers)) {}

  FieldPlan plan() {
    if (find_clock()) return plan_;
    const bool is_categorical = looks_categorical();
    if (has_few_values_ || is_categorical || context_.is_categorical || is_sparse(traits_)) make_table();
    plan_.form = choose_form(is_categorical);
    if (plan_.form == FieldForm::symbols && plan_.table.size() >= kTableSymbols) {
      order_by_frequency(numbers_, plan_.table);
    }
    return plan_;
  }

 private:
  bool find_clock() {
    const bool is_known_time = context_.readings;
    const bool is_varied = is_known_time || 2 * traits_.values.size() > traits_.sampled;
    if (has_few_values_ || has_runs_ || !is_varied || context_.is_categorical || context_.amounts.is_centred) {
      return false;
    }
    plan_.periods = find_periods(numbers_, is_known_time);
    plan_.form = FieldForm::clock;
    return plan_.periods.pulse > 0;
  }

  bool runs_suffice() const {
    return has_runs_ && !has_few_values_ && !context_.is_categorical &&
           (!has_neighbours_ || traits_.alike_above < kOftenAlike);
  }

  bool looks_categorical() const {
    // If the shots all have one value and the rows still change, the field tells which shots are missed.
    const bool marks_missed = traits_.values.size() <= 1 && !has_runs_;
    if (!context_.raster || runs_suffice() || marks_missed) return false;
    if (is_cyclic_ || (context_.is_categorical && (has_neighbours_ || !has_few_values_))) return true;
    return traits_.repeats > (has_few_values_ ? kRepeatsOfFew : kRepeatsOfMany);
  }

  void make_table() {
    const size_t rows_per_entry =
        is_cyclic_ || has_few_values_ || context_.is_categorical ? kRowsPerCategory : kRowsPerEntry;
    plan_.table = rank_values(numbers_, plan_.summary, std::min(kLargestTable, numbers_.size() / rows_per_entry));
    if (!plan_.table.empty()) plan_.summary = {0, int64_t(plan_.table.size() - 1), plan_.summary.changes};
  }

  FieldForm choose_form(bool is_categorical) const {
    const auto has_table_of = [&](size_t most) { return !plan_.table.empty() && plan_.table.size() <= most; };
    if (context_.ticks && !context_.is_categorical && follows_sweep(numbers_, context_.ticks)) return FieldForm::sweep;
    if (is_categorical && has_table_of(kMostCategories)) return FieldForm::categories;
    if ((has_few_values_ || context_.is_categorical) &&
        has_table_of(has_neighbours_ ? kMostSymbolsOfImage : kMostSymbols)) {
      return FieldForm::symbols;
    }
    if (runs_suffice() || !context_.raster) return FieldForm::column;
    // A network takes as long for a few lanes as for a whole vector.
    const bool is_narrow = numbers_.size() < kFewestFastLanes * context_.raster->steps && numbers_.size() <= kMostShort;
    if (is_narrow && context_.networks.is_fast) return context_.raster->rings ? FieldForm::lanes : FieldForm::column;
    return FieldForm::amounts;
  }

  Column& numbers_;
  const NumberContext& context_;
  const Traits traits_;
  FieldPlan plan_;
  const bool has_neighbours_;
  const bool has_runs_;
  const bool has_few_values_;  // The sample's values fit one table of symbols.
  const bool is_cyclic_;
};

}  // namespace

FieldPlan plan_form(Column& numbers, const NumberContext& context) {
  const ColumnSummary summary = summarise(numbers);
  const bool gains_from_neighbours = context.is_categorical && has_neighbours(context) && summary.changes > kFewChanges;
  if (summary.changes * kLongRun <= numbers.size() && !gains_from_neighbours) return {};
  return Planner(numbers, context, summary).plan();
}

}  // namespace sgpc
