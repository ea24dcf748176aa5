#include "fields/planes.hpp"

#include "fields/sample.hpp"
#include "fields/scalar.hpp"

namespace sgpc {
namespace {

constexpr size_t kWidthSample = 256;
constexpr int kKeptChangeBits = 10;  // Of a small change of wide numbers. Those below are noise.
constexpr size_t kSmallChangePercentile = 5;
constexpr int kMostNoiseBits = 54;
constexpr int kMostPercentWithBase = 75;  // Of the bits without one.

// Wide numbers lose their low bits first, which are stored as they are.
int choose_noise_bits(const Column& numbers, bool is_centred) {
  std::vector<int> lengths;
  for (const size_t row : spread_rows(numbers.size() - 1, kWidthSample)) {
    lengths.push_back(bit_length(magnitude(minus(numbers[row + 1], is_centred ? 0 : numbers[row]))));
  }
  return std::max(quantile(lengths, kSmallChangePercentile) - kKeptChangeBits, 0);
}

// A wide number, less its noise bits and then less `offset`. The plane gets the low 32 bits of that, and `overflow` the
// rest, which is 0 in all but outliers.
struct WideParts {
  Column noise, overflow;
  int64_t offset = 0;
  int noise_bits = 0;

  Column split(Column numbers, bool is_centred) {
    noise_bits = choose_noise_bits(numbers, is_centred);
    offset = is_centred ? 0 : usual_value(numbers) >> noise_bits;
    if (noise_bits) noise = numbers;
    overflow.resize(numbers.size());
    for (size_t row = 0; row < numbers.size(); ++row) {
      numbers[row] = minus(numbers[row] >> noise_bits, offset);
      overflow[row] = minus(numbers[row], int32_t(numbers[row])) >> 32;
    }
    return numbers;
  }

  void code(Stream& stream, size_t count) {
    offset = stream.sint(offset);
    noise_bits = stream.uint(noise_bits, kMostNoiseBits, "the noise of wide numbers");
    code_column(stream, overflow, count);
    if (!noise_bits) return;
    noise.resize(count);
    code_block(stream, [&](auto& coder) {
      for (int64_t& bits : noise) bits = int64_t(code_raw(coder, bits, noise_bits));
    });
  }

  void join(Column& numbers) const {
    for (size_t row = 0; row < numbers.size(); ++row) {
      const uint64_t high = uint64_t(numbers[row]) + (uint64_t(overflow[row]) << 32) + uint64_t(offset);
      numbers[row] = int64_t(high << noise_bits | (noise_bits ? noise[row] : 0));
    }
  }
};

// The earlier plane that changes so much like this one that their difference is better coded, as with a colour's
// channels, or null. The large network for runs does as well without.
const Plane* find_base(const Plane& values, const NumberContext& context) {
  const Raster& raster = *context.raster;
  if (context.guides->earlier().empty() || (!raster.rings && !context.networks.is_fast)) return nullptr;
  const Array<int32_t> cells = sample_cells({&raster}, kWidthSample);
  const auto bits_from = [&](const Plane* base) {
    int bits = 0;
    for (const int32_t cell : cells) {
      const int32_t left = cell - raster.pitch;
      const int64_t base_change = base ? int64_t{(*base)[cell]} - (*base)[left] : 0;
      bits += bit_length(magnitude(int64_t{values[cell]} - values[left] - base_change));
    }
    return bits;
  };
  const Plane* best = nullptr;
  int least = bits_from(nullptr) * kMostPercentWithBase / 100;
  for (const Guides::Earlier& other : context.guides->earlier()) {
    const int bits = bits_from(&other.plane);
    if (bits < least) best = &other.plane;
    least = std::min(least, bits);
  }
  return best;
}

// Modulo 2^32. The difference is kept around the middle of 8-bit levels, which the networks know best.
void add_base(Plane& values, const Plane& base, int sign) {
  constexpr int64_t kMiddle = 128;
  for (size_t cell = 0; cell < values.size(); ++cell) {
    values[cell] = int32_t(values[cell] + sign * (base[cell] - kMiddle));
  }
}

// Calls `visit(row, cell)` for every row. On runs it goes through a few steps of all lanes at a time, which stay in the
// cache.
template <class Visit>
void for_each_cell(const Raster& raster, Visit visit) {
  constexpr size_t kStepsAtOnce = 64;
  const size_t count = raster.row_count();
  const int32_t* const cells = raster.cells.data();
  const size_t length = raster.rings ? count : raster.steps;
  for (size_t start = 0; start < length; start += kStepsAtOnce) {
    for (size_t first = 0; first < count; first += length) {
      const size_t end = std::min(first + std::min(start + kStepsAtOnce, length), count);
      for (size_t row = first + start; row < end; ++row) visit(row, cells[row]);
    }
  }
}

}  // namespace

Plane scatter_numbers(const Column& numbers, const Raster& raster) {
  Plane plane(raster.size());
  for_each_cell(
      raster, [to = plane.data(), from = numbers.data()](size_t row, int32_t cell) { to[cell] = int32_t(from[row]); });
  return plane;
}

void gather_numbers(const Plane& plane, const Raster& raster, Column& numbers) {
  for_each_cell(raster, [to = numbers.data(), from = plane.data()](size_t row, int32_t cell) { to[row] = from[cell]; });
}

Plane code_as_amounts(Stream& stream, Column& numbers, const ColumnSummary& summary, const NumberContext& context) {
  const Raster& raster = *context.raster;
  const bool is_wide = stream.flag(summary.low < INT32_MIN || summary.high > INT32_MAX, "whether numbers are wide");
  WideParts parts;
  const Column narrow = is_wide && stream.is_writing() ? parts.split(numbers, context.amounts.is_centred) : Column();
  if (is_wide) parts.code(stream, numbers.size());

  Plane plane = stream.is_writing() ? scatter_numbers(is_wide ? narrow : numbers, raster) : Plane();
  const Plane* base = nullptr;
  if (context.guides && numbers.size() >= kFewestForGuides) {
    base = context.guides->code_guide(stream, stream.is_writing() ? find_base(plane, context) : nullptr);
  }
  if (base && stream.is_writing()) add_base(plane, *base, -1);
  AmountContext around = context.amounts;
  if (context.guides) context.guides->code_choice(stream, plane, around);
  Plane of_shots;
  if (context.missed) {
    of_shots = context.missed->code_amounts(stream, plane, around, context.networks);
  } else {
    code_amounts(stream, plane, raster, around, context.networks);
  }
  if (!stream.is_writing()) {
    Plane whole = base ? plane : Plane();
    if (base) add_base(whole, *base, 1);
    gather_numbers(base ? whole : plane, raster, numbers);
    if (is_wide) parts.join(numbers);
  }
  return std::move(of_shots.empty() ? plane : of_shots);
}

}  // namespace sgpc
