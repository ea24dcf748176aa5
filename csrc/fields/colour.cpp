#include "fields/colour.hpp"

#include "cloud/numbers.hpp"
#include "fields/form.hpp"
#include "fields/planes.hpp"
#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr int kColourBytes[] = {1, 2, 0, 3};
constexpr size_t kColourSample = 512;
constexpr size_t kRowsPerColour = 16;  // At least.
constexpr double kBitsOfEntry = 14;

int brightness(int64_t colour) { return int((colour & 255) + 5 * (colour >> 8 & 255) + 2 * (colour >> 16 & 255)); }

// In this order, colours that are alike have near indices.
Column by_brightness(Column palette) {
  std::stable_sort(palette.begin(), palette.end(), [](int64_t a, int64_t b) { return brightness(a) < brightness(b); });
  return palette;
}

double estimate_channels(const Column& ranks, const Column& palette, const NumberContext& context) {
  const Plane indices = context.raster->scatter(ranks);
  Plane planes[std::size(kColourBytes)];
  AmountContext around = context.amounts;
  double bits = 0;
  for (size_t channel = 0; channel < std::size(kColourBytes); ++channel) {
    Column levels = palette;
    for (int64_t& level : levels) level = level >> 8 * kColourBytes[channel] & 255;
    if (rank_values(levels, summarise(levels), 256).size() == 1) continue;
    Plane& plane = planes[channel] = indices;
    for (int32_t& value : plane) value = int32_t(levels[value]);
    fill_holes(plane, *context.raster);
    bits += estimate_amounts(plane, *context.raster, around, context.networks);
    around.guides[1] = around.guides[0];
    around.guides[0] = &plane;
  }
  return bits;
}

// The distinct colours in rising order, and a plane of their indices by brightness; or nothing if bytes are cheaper.
Column find_palette(const Channel& packed, const NumberContext& context, Plane& indices) {
  const size_t count = context.raster->row_count();
  std::vector<uint32_t> sample;
  for (const ptrdiff_t row : spread_rows(count, kColourSample)) {
    sample.push_back(load_unaligned<uint32_t>(packed.data + row * packed.stride));
  }
  if (distinct(sample).size() > sample.size() * 15 / 16) return {};
  Column ranks = load_integers(packed, count);
  const Column palette = rank_values(ranks, summarise(ranks), std::min(kLargestTable, count / kRowsPerColour));
  if (palette.size() <= kSymbols) return {};  // Few levels in each byte are cheap too.

  const Column ordered = by_brightness(palette);
  Array<int32_t> index_of(palette.size());
  for (size_t index = 0; index < ordered.size(); ++index) {
    index_of[std::lower_bound(palette.begin(), palette.end(), ordered[index]) - palette.begin()] = int32_t(index);
  }
  indices = context.raster->scatter(ranks);
  for (int32_t& value : indices) value = index_of[value];
  const double bits = estimate_amounts(indices, *context.raster, context.amounts, context.networks) +
                      kBitsOfEntry * double(palette.size()) / double(count);
  return bits < estimate_channels(ranks, palette, context) ? palette : Column();
}

}  // namespace

std::vector<Channel> unpack_colour(const Channel& packed) {
  std::vector<Channel> channels;
  for (const int byte : kColourBytes)
    channels.push_back({NumberType::u8, packed.data ? packed.data + byte : nullptr, packed.stride});
  return channels;
}

bool code_by_palette(Stream& stream, const Channel& packed, const NumberContext& context) {
  const Raster& raster = *context.raster;
  if (raster.row_count() < kFewestForGuides) return false;
  const Channel colours{NumberType::u32, packed.data, packed.stride};
  Plane indices;
  Column palette = stream.is_writing() ? find_palette(colours, context, indices) : Column();
  const size_t most = std::min(kLargestTable, raster.row_count());
  code_column(stream, palette, stream.uint(palette.size(), most, "the size of a palette"));
  if (palette.empty()) return false;
  code_amounts(stream, indices, raster, context.amounts, context.networks);
  if (stream.is_writing()) return true;
  Column numbers(raster.row_count());
  gather_numbers(indices, raster, numbers);
  look_up_ranks(numbers, by_brightness(palette));
  store_integers(numbers, colours);
  return true;
}

}  // namespace sgpc
