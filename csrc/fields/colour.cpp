#include "fields/colour.hpp"

#include "fields/form.hpp"
#include "fields/planes.hpp"
#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kColourSample = 512;
constexpr size_t kRowsPerColour = 16;  // At least.
constexpr double kBitsOfEntry = 18;    // What a palette costs for each colour.

// A colour is one number, with 16 bits for each channel from the lowest up.
int64_t level_of(int64_t colour, size_t channel) { return colour >> 16 * channel & 0xFFFF; }
int64_t brightness(int64_t colour) { return 5 * level_of(colour, 0) + 2 * level_of(colour, 1) + level_of(colour, 2); }

// `row_of` gives the row of each of `count` colours.
template <class Rows>
Column load_colours(const std::vector<Channel>& channels, size_t count, Rows row_of) {
  Column colours(count);
  for (size_t channel = 0; channel < channels.size(); ++channel) {
    const Channel own = channels[channel];
    for (size_t index = 0; index < count; ++index) {
      const std::byte* place = own.data + ptrdiff_t(row_of(index)) * own.stride;
      const uint64_t level = own.type == NumberType::u8 ? uint8_t(*place) : load_unaligned<uint16_t>(place);
      colours[index] |= int64_t(level << 16 * channel);
    }
  }
  return colours;
}

Column levels_of(Column colours, size_t channel) {
  for (int64_t& colour : colours) colour = level_of(colour, channel);
  return colours;
}

// The bits a row that the channels would take one by one.
double estimate_channels(const Plane& indices, const Column& palette, size_t channel_count,
                         const NumberContext& context) {
  std::vector<Plane> planes(channel_count);
  AmountContext around = context.amounts;
  double bits = 0;
  for (size_t channel = 0; channel < channel_count; ++channel) {
    Column levels = levels_of(palette, channel);
    if (rank_values(levels, summarise(levels), levels.size()).size() == 1) continue;
    Plane& plane = planes[channel];
    plane = indices;
    for (int32_t& value : plane) value = int32_t(levels[value]);
    fill_holes(plane, *context.raster);
    bits += estimate_amounts(plane, *context.raster, around, context.networks);
    around.guides[1] = around.guides[0];
    around.guides[0] = &plane;
  }
  return bits;
}

// The distinct colours by brightness, so that those that are alike have near indices, and the plane of those indices.
// There are none if the channels are cheaper one by one.
Column find_palette(const std::vector<Channel>& channels, size_t most, const NumberContext& context, Plane& indices) {
  const size_t count = context.raster->row_count();
  const Array<int32_t> rows = spread_rows(count, kColourSample);
  const Column sample = load_colours(channels, rows.size(), [&](size_t index) { return rows[index]; });
  // Among `most` colours that are equally likely, so many of the sample would be repeats.
  const size_t repeats = std::min(sample.size() * sample.size() / most / 2, sample.size() / 2);
  if (distinct(std::vector(sample.begin(), sample.end())).size() + 2 * repeats > sample.size()) return {};
  Column ranks = load_colours(channels, count, [](size_t row) { return row; });
  const Column table = rank_values(ranks, summarise(ranks), std::min(most, count / kRowsPerColour));
  if (table.size() <= kTableSymbols) return {};  // Few levels in each channel are cheap too.

  Column palette = table;
  std::stable_sort(palette.begin(), palette.end(), [](int64_t a, int64_t b) { return brightness(a) < brightness(b); });
  Array<int32_t> index_of(table.size());
  for (size_t index = 0; index < palette.size(); ++index) {
    index_of[std::lower_bound(table.begin(), table.end(), palette[index]) - table.begin()] = int32_t(index);
  }
  indices = scatter_numbers(ranks, *context.raster);
  for (int32_t& value : indices) value = index_of[value];
  const double bits = estimate_amounts(indices, *context.raster, context.amounts, context.networks) +
                      kBitsOfEntry * double(palette.size()) / double(count);
  return bits < estimate_channels(indices, palette, channels.size(), context) ? palette : Column();
}

}  // namespace

std::vector<Channel> unpack_colour(const Channel& packed) {
  std::vector<Channel> channels;
  for (const int byte : {1, 2, 0, 3}) {
    channels.push_back({NumberType::u8, packed.data ? packed.data + byte : nullptr, packed.stride});
  }
  return channels;
}

bool code_by_palette(Stream& stream, const std::vector<Channel>& channels, size_t most, const NumberContext& context) {
  const Raster& raster = *context.raster;
  Plane indices;
  const Column palette = stream.is_writing() && most ? find_palette(channels, most, context, indices) : Column();
  const size_t size = stream.uint(palette.size(), std::min(kLargestTable, raster.row_count()), "the size of a palette");
  if (size == 0) return false;
  std::vector<Column> levels;
  for (size_t channel = 0; channel < channels.size(); ++channel) {
    code_column(stream, levels.emplace_back(levels_of(palette, channel)), size);
  }
  code_amounts(stream, indices, raster, context.amounts, context.networks);
  for (size_t channel = 0; channel < channels.size() && !stream.is_writing(); ++channel) {
    Column numbers(raster.row_count());
    gather_numbers(indices, raster, numbers);
    look_up_ranks(numbers, levels[channel]);
    store_integers(numbers, channels[channel]);
  }
  return true;
}

}  // namespace sgpc
