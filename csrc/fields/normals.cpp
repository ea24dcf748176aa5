#include "fields/normals.hpp"

#include "entropy/integers.hpp"
#include "fields/field.hpp"

namespace sgpc {
namespace {

constexpr size_t kNormalSample = 64;
constexpr double kMostLengthError = 3e-4;  // Of the squared length. Normals with four decimals keep it.

// Where the third component is 0, or values repeat as on flat faces, it is cheaper on its own.
bool are_normals(const std::vector<Channel>& channels, size_t count) {
  size_t fitting = 0;
  double last = 0;
  for (const ptrdiff_t row : spread_rows(count, kNormalSample)) {
    double square = 0;
    double value = 0;
    for (const Channel& channel : channels) {
      const std::byte* place = channel.data + row * channel.stride;
      value = tamed(channel.type == NumberType::f32 ? load_unaligned<float>(place) : load_unaligned<double>(place));
      square += value * value;
    }
    fitting += std::abs(square - 1) < kMostLengthError && value != 0 && std::abs(value) != last;
    last = std::abs(value);
  }
  return 2 * fitting > kNormalSample;
}

// The smaller the third component, the less well the other two give it. This is 0, 4, 8 or 12, one for each factor
// of 4.
uint8_t size_class(double size) {
  const auto inverse = uint64_t(1 / std::max(size, 1e-3));
  return uint8_t(4 * std::min(bit_length(inverse) / 2, 3));
}

}  // namespace

bool code_as_normals(Stream& stream, const std::vector<Channel>& channels, bool may_look,
                     const NumberContext& context) {
  const Raster& raster = *context.raster;
  const size_t count = raster.row_count();
  const bool is_writing = stream.is_writing();
  if (!stream.flag(is_writing && may_look && are_normals(channels, count), "whether fields are normals")) return false;

  // Each component's bits, also where a decoder does not want them. A float32 is the low half of its row.
  Column bits[3];
  for (int axis = 0; axis < 3; ++axis) bits[axis] = is_writing ? load_integers(channels[axis], count) : Column(count);
  const NumberType type = channels[0].type;
  FieldContext known{context.amounts};
  const Plane first = code_field(stream, {channel_of(bits[0], type)}, raster, known, context.networks);
  if (!first.empty()) known.amounts.guides[known.amounts.guides[0] != nullptr] = &first;
  code_field(stream, {channel_of(bits[1], type)}, raster, known, context.networks);

  Array<double> sizes = load_reals(channel_of(bits[0], type), count);
  const Array<double> seconds = load_reals(channel_of(bits[1], type), count);
  Array<uint8_t> context_ids(count);
  Column signs(count);
  const int sign_bit = 8 * int(size_of(type)) - 1;
  for (size_t row = 0; row < count; ++row) {
    const double a = tamed(sizes[row]);
    const double b = tamed(seconds[row]);
    sizes[row] = std::sqrt(std::max(1 - a * a - b * b, 0.));
    context_ids[row] = size_class(sizes[row]);
    signs[row] = bits[2][row] >> sign_bit & 1;
    bits[2][row] ^= int64_t(uint64_t(signs[row]) << sign_bit);
  }
  NumberContext of_signs{&raster, context.amounts, context.networks};
  of_signs.is_categorical = true;
  Column coded_signs = signs;
  code_numbers(stream, coded_signs, of_signs);
  const Plane context_plane = raster.scatter(context_ids);
  code_field(stream, {channel_of(bits[2], type)}, raster, {{{}, &context_plane}, sizes.data()}, context.networks);
  if (is_writing) return true;
  for (size_t row = 0; row < count; ++row) bits[2][row] ^= int64_t(uint64_t(coded_signs[row] & 1) << sign_bit);
  for (int axis = 0; axis < 3; ++axis) store_integers(bits[axis], channels[axis]);
  return true;
}

}  // namespace sgpc
