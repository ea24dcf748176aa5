#include "entropy/amounts.hpp"

#include <algorithm>

#include "entropy/amount_walk.hpp"
#include "entropy/integers.hpp"

namespace sgpc {
namespace {

constexpr int kWidestReach = 21;   // Bits.
constexpr int kLongestUsual = 11;  // Bits of the usual change. Any below them are noise, and are stored as they are.
constexpr size_t kSampledCells = 4096;
constexpr size_t kEscapesOneIn = 2000;  // An escape takes about 30 bits more than a value within reach.
constexpr int kTrialCells = 4096;
constexpr int kFewestTrialSteps = 32;
constexpr int kMostNoiseBits = 24;
constexpr int kLargestLogUnit = 15;

struct Header {
  int reach_bits = 2;
  int first_log_unit = 0;
  int noise_bits = 0;
  bool is_small = false;
};

int32_t difference(int32_t value, int32_t from) { return static_cast<int32_t>(uint32_t(value) - uint32_t(from)); }

// From the sizes of a sample of changes. Holes are filled.
Header choose_header(const Plane& values, const Raster& raster, const AmountContext& context, bool is_small) {
  size_t counts[34] = {};  // By the bits that a change needs, with its sign.
  size_t total = 0;
  const size_t stride = raster.row_count() / kSampledCells | 1;
  for (size_t row = 0; row < raster.row_count(); row += stride) {
    ++total;
    const int32_t cell = raster.cells[row];
    const int32_t change = difference(values[cell], context.is_centred ? 0 : values[cell - raster.pitch]);
    ++counts[bit_length(magnitude(change) + 1) + 1];
  }
  // The bits that hold every sampled change but the largest `spared`.
  const auto bits_of_all_but = [&](size_t spared) {
    int bits = 33;
    for (size_t beyond = counts[bits]; bits > 2 && beyond <= spared; beyond += counts[bits]) --bits;
    return bits;
  };
  const int widest = bits_of_all_but(total / kEscapesOneIn);
  const int noise_bits = std::max(bits_of_all_but(total * 9 / 10) - kLongestUsual, 0);
  const int usual = std::max(bits_of_all_but(total / 2) - noise_bits - 2, 0);
  return {std::clamp(widest - noise_bits, 2, kWidestReach), std::min(usual, kLargestLogUnit), noise_bits, is_small};
}

Header code_header(Stream& stream, Header header) {
  header.reach_bits = stream.uint(header.reach_bits - 2, kWidestReach - 2, "a plane's reach") + 2;
  header.noise_bits = stream.uint(header.noise_bits, kMostNoiseBits, "a plane's noise");
  const int mode = stream.uint(2 * header.first_log_unit + header.is_small, 2 * kLargestLogUnit + 1, "a plane's mode");
  header.first_log_unit = mode / 2;
  header.is_small = mode % 2;
  return header;
}

void walk(Stream& stream, const AmountWalk& job) {
  if (!job.raster.rings) return SGPC_DISPATCH(walk_runs)(stream, job);
  if (job.context.is_range) return SGPC_DISPATCH(walk_ranges)(stream, job);
  SGPC_DISPATCH(walk_image)(stream, job);
}

// The cell of a lane's first row, or -1.
int32_t first_cell(const Raster& raster, int lane) {
  for (int step = 0; step < raster.steps; ++step) {
    if (raster.rows[raster.cell(step, lane)] >= 0) return raster.cell(step, lane);
  }
  return -1;
}

// Copies the step before the first over the rest of that margin, and the last step over the other.
void fill_margins(Plane& values, const Raster& raster) {
  for (int step = 1; step <= kMarginSteps; ++step) {
    if (step > 1) std::copy_n(&values[raster.cell(-1, 0)], raster.pitch, &values[raster.cell(-step, 0)]);
    const int32_t* last = &values[raster.cell(raster.steps - 1, 0)];
    std::copy_n(last, raster.pitch, &values[raster.cell(raster.steps - 1 + step, 0)]);
  }
}

// Each lane's first value goes before it, so that its predictor starts from there and not from 0.
void code_first_values(Stream& stream, Plane& values, const Raster& raster) {
  int32_t last = 0;
  for (int lane = 0; lane < raster.lanes; ++lane) {
    if (first_cell(raster, lane) < 0) continue;
    int32_t& value = values[raster.cell(-1, lane)];
    value = static_cast<int32_t>(plus(last, stream.sint(difference(value, last))));
    last = value;
  }
  fill_margins(values, raster);
}

// The low bits of each row, lowest bit first. A decoder's `values` have the bits above them, and get these too.
void code_noise(Stream& stream, Plane& values, const Raster& raster, int bits) {
  const size_t size = (raster.row_count() * bits + 7) / 8;
  std::string bytes(stream.is_writing() ? std::string_view() : stream.raw({}, size));
  bytes.resize(size + 4);
  const uint32_t mask = (1u << bits) - 1;
  for (size_t row = 0; row < raster.row_count(); ++row) {
    int32_t& value = values[raster.cells[row]];
    char* place = &bytes[row * bits / 8];
    const int shift = row * bits % 8;
    uint32_t word;
    std::memcpy(&word, place, 4);
    if (stream.is_writing()) {
      word |= (uint32_t(value) & mask) << shift;
      std::memcpy(place, &word, 4);
    } else {
      value = static_cast<int32_t>(uint32_t(value) << bits | (word >> shift & mask));
    }
  }
  if (stream.is_writing()) stream.raw({bytes.data(), size}, size);
}

Plane without_noise(Plane values, int bits) {
  for (int32_t& value : values) value >>= bits;
  return values;
}

}  // namespace

void fill_holes(Plane& values, const Raster& raster) {
  for (int lane = 0; lane < raster.pitch; ++lane) {
    const int32_t first = lane < raster.lanes ? first_cell(raster, lane) : -1;
    values[raster.cell(-1, lane)] = first < 0 ? 0 : values[first];
  }
  for (int step = 0; step < raster.steps; ++step) {
    int32_t* own = &values[raster.cell(step, 0)];
    const int32_t* left = own - raster.pitch;
    const int32_t* rows = &raster.rows[raster.cell(step, 0)];
    const int pitch = raster.pitch;
    SGPC_INDEPENDENT for (int lane = 0; lane < pitch; ++lane) {
      const int32_t is_hole = rows[lane] >> 31;
      own[lane] = (left[lane] & is_hole) | (own[lane] & ~is_hole);
    }
  }
  fill_margins(values, raster);
}

void code_amounts(Stream& stream, Plane& values, const Raster& raster, const AmountContext& context,
                  const Networks& networks) {
  Header header;
  if (stream.is_writing()) {
    fill_holes(values, raster);
    header = choose_header(values, raster, context, networks.is_fast);
  } else {
    values.assign(raster.size(), 0);
  }
  header = code_header(stream, header);

  const bool needs_copy = header.noise_bits && stream.is_writing();
  Plane copy = needs_copy ? without_noise(values, header.noise_bits) : Plane();
  Plane& coded = needs_copy ? copy : values;
  code_first_values(stream, coded, raster);
  walk(stream, {raster, context, networks, coded.data(), 0, raster.steps, header.reach_bits, header.first_log_unit,
                header.is_small});
  if (header.noise_bits) code_noise(stream, values, raster, header.noise_bits);
  if (stream.is_writing()) return;
  // The walk has filled the holes, but without their noise bits.
  if (header.noise_bits) return fill_holes(values, raster);
  fill_margins(values, raster);
}

double estimate_amounts(const Plane& values, const Raster& raster, const AmountContext& context,
                        const Networks& networks) {
  Plane filled = values;
  fill_holes(filled, raster);
  const Header header = choose_header(filled, raster, context, networks.is_fast);
  if (header.noise_bits) filled = without_noise(std::move(filled), header.noise_bits);

  const int steps = std::min(std::max(kTrialCells / raster.lanes, kFewestTrialSteps), raster.steps);
  const int first = (raster.steps - steps) / 2;
  const auto rows = raster.rows.begin();
  const auto count = std::count_if(rows + raster.cell(first, 0), rows + raster.cell(first + steps, 0),
                                   [](int32_t row) { return row >= 0; });
  Stream trial;
  const Networks unrecorded{networks.model, networks.is_fast};
  walk(trial, {raster, context, unrecorded, filled.data(), first, first + steps, header.reach_bits,
               header.first_log_unit, header.is_small});
  const double flush = 3.0 * std::min(raster.lanes, 64);  // Bytes that the lane coder's last states waste.
  return header.noise_bits + 8 * std::max(double(trial.written().size()) - flush, 0.0) / std::max<double>(count, 1);
}

}  // namespace sgpc
