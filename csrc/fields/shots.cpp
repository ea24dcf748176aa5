#include "fields/shots.hpp"

#include "fields/sample.hpp"
#include "fields/shot_models.hpp"
#include "fields/summary.hpp"
#include "fields/symbols.hpp"

namespace sgpc {
namespace {

enum class ShotModel { none, ring, firing, range, gain };

constexpr size_t kLongRun = 32;  // Rows. Runs of this mean length are cheap as they are.
constexpr size_t kRingSample = 128;

// One more than the largest, or 0 if one is not from 0 to `most`.
int count_of(const Array<int32_t>& indices, size_t most) {
  uint32_t largest = 0;
  for (const int32_t index : indices) largest = std::max(largest, uint32_t(index));
  return largest <= most ? int(largest) + 1 : 0;
}

// Calls `code_misses` while the numbers are less their predictions.
template <class Code>
void code_against(Stream& stream, Column& numbers, const Column& predictions, Code code_misses) {
  if (stream.is_writing()) {
    for (size_t row = 0; row < numbers.size(); ++row) numbers[row] = minus(numbers[row], predictions[row]);
  }
  code_misses();
  if (stream.is_writing()) return;
  for (size_t row = 0; row < numbers.size(); ++row) numbers[row] = plus(numbers[row], predictions[row]);
}

// Missed shots have no range, so their numbers are a column of their own.
void code_by_range(Stream& stream, Column& numbers, const RangeModel& model, const NumberLine& line,
                   const ShotFacts& shots) {
  const size_t count = numbers.size();
  const Column predictions = model.predict(line, shots);
  const double* const distances = shots.distances().data();
  // Each has a spare place, so that the loops need no branch.
  const size_t missed_count = std::count(distances, distances + count, 0.);
  Column errors(count - missed_count + 1);
  Column missed(missed_count + 1);
  const auto for_each_row = [=](auto visit) {
    size_t shot = 0;
    for (size_t row = 0; row < count; ++row) {
      visit(row, shot);
      shot += distances[row] != 0;
    }
  };
  if (stream.is_writing()) {
    for_each_row([&](size_t row, size_t shot) {
      errors[shot] = minus(numbers[row], predictions[row]);
      missed[row - shot] = numbers[row];
    });
  }
  errors.pop_back();
  missed.pop_back();
  code_errors(stream, errors);
  code_numbers(stream, missed, {});
  if (stream.is_writing()) return;
  errors.push_back(0);
  missed.push_back(0);
  for_each_row([&](size_t row, size_t shot) {
    const int64_t choices[] = {missed[row - shot], plus(predictions[row], errors[shot])};
    numbers[row] = choices[distances[row] != 0];
  });
}

}  // namespace

Array<double> NumberLine::reals(const Column& numbers) const {
  Array<double> reals(numbers.size());
  SGPC_DISPATCH(numbers_to_reals)(*this, numbers.data(), reals.data(), reals.size());
  return reals;
}

Column NumberLine::numbers(const Array<double>& reals) const {
  Column numbers(reals.size());
  SGPC_DISPATCH(reals_to_numbers)(*this, reals.data(), numbers.data(), reals.size());
  return numbers;
}

ShotFacts::ShotFacts(const Geometry& geometry) : geometry(geometry) {
  if (!geometry.rings || !geometry.firings) return;
  const int rings = count_of(*geometry.rings, kMostLanes);
  const int firings = count_of(*geometry.firings, geometry.raster->size());
  if (!rings || !firings) return;
  ring_count = rings;
  firing_count = firings;
}

const Array<double>& ShotFacts::distances() const {
  if (distances_.empty()) distances_ = SGPC_DISPATCH(measure_distances)(*geometry.points);
  return distances_;
}

double neighbour_bits(const Column& numbers, const Raster& raster, const Array<int32_t>& cells) {
  ErrorCost cost;
  for (const int32_t cell : cells) {
    cost.add(minus(numbers[raster.rows[cell]], numbers[raster.rows[cell - raster.pitch]]));
  }
  return cost.bits();
}

bool RingModel::fit(const Column& values, const ShotFacts& shots) {
  constexpr size_t kChangesPerMiss = 8;
  if (shots.ring_count < 2) return false;
  // Each laser's commonest number, if it has a majority, by Boyer and Moore's majority search.
  numbers.assign(shots.ring_count, 0);
  Array<int32_t> margins(shots.ring_count);
  const auto count_misses = [&](size_t sampled) {
    size_t misses = 0;
    for (const size_t row : spread_rows(values.size(), sampled)) {
      const int ring = shots.ring(row);
      if (margins[ring] == 0) numbers[ring] = values[row];
      margins[ring] += values[row] == numbers[ring] ? 1 : -1;
      misses += values[row] != numbers[ring];
    }
    return misses;
  };
  const size_t first_rows = kRingSample + 4 * shots.ring_count;
  if (count_misses(first_rows) * kChangesPerMiss > first_rows) return false;
  count_misses(16 * first_rows);
  size_t misses = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    const int ring = shots.ring(row);
    if (margins[ring] == 0) numbers[ring] = values[row];
    margins[ring] = 1;
    misses += values[row] != numbers[ring];
  }
  return misses * kChangesPerMiss < summarise(values).changes;
}

void RingModel::code(Stream& stream, const ShotFacts& shots) { code_column(stream, numbers, shots.ring_count); }

Column RingModel::predict(const ShotFacts& shots) const {
  Column predictions(shots.count());
  for (size_t row = 0; row < predictions.size(); ++row) predictions[row] = numbers[shots.ring(row)];
  return predictions;
}

Plane code_shot_numbers(Stream& stream, Column& numbers, size_t ordinal_bytes, const ShotFacts& shots,
                        const NumberContext& context) {
  if (numbers.size() < kFewestForForms || !shots.geometry.points) return code_numbers(stream, numbers, context);
  RingModel by_ring;
  FiringModel by_firing;
  RangeModel by_range;
  GainModel by_gain;
  ShotModel model = ShotModel::none;
  int64_t origin = 0;
  if (stream.is_writing() && summarise(numbers).changes * kLongRun > numbers.size()) {
    origin = usual_value(numbers);
    const NumberLine line(ordinal_bytes, origin);
    if (by_ring.fit(numbers, shots)) {
      model = ShotModel::ring;
    } else if (by_firing.fit(numbers, line, shots)) {
      model = ShotModel::firing;
    } else if (by_range.fit(numbers, line, shots)) {
      model = ShotModel::range;
    } else if (line.is_even() && by_gain.fit(numbers, shots, *context.guides)) {
      model = ShotModel::gain;
    }
  }

  model = stream.uint(model, int(ShotModel::gain), "a field's model");
  if (model == ShotModel::firing || model == ShotModel::range) origin = stream.sint(origin);
  const NumberLine line(ordinal_bytes, origin);
  const auto code_plain_errors = [&] { code_errors(stream, numbers); };
  switch (model) {
    case ShotModel::none:
      return code_numbers(stream, numbers, context);
    case ShotModel::ring:
      by_ring.code(stream, shots);
      code_against(stream, numbers, by_ring.predict(shots), code_plain_errors);
      break;
    case ShotModel::firing:
      by_firing.code(stream, shots);
      if (!stream.is_writing()) by_firing.predictions = by_firing.predict(line, shots);
      code_against(stream, numbers, by_firing.predictions, code_plain_errors);
      break;
    case ShotModel::range:
      by_range.code(stream, shots);
      code_by_range(stream, numbers, by_range, line, shots);
      break;
    case ShotModel::gain:
      by_gain.code(stream, *context.guides);
      NumberContext centred{context.raster, {{}, context.amounts.context_ids, true}, context.networks};
      centred.missed = context.missed;
      code_against(stream, numbers, by_gain.predict(shots), [&] { code_numbers(stream, numbers, centred); });
  }
  return {};
}

}  // namespace sgpc
