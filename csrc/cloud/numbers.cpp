#include "cloud/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cloud/loops.hpp"

namespace sgpc {
namespace {

constexpr int kHalfFractionBits = 10;
constexpr int kLeastHalfExponent = -14;  // Of the normal numbers.
constexpr uint16_t kHalfSign = 0x8000;
constexpr uint16_t kHalfInfinity = 0x7C00;
constexpr uint16_t kHalfNan = 0x7E00;

}  // namespace

Half::Half(double value) {
  const double size = std::abs(value);
  if (size != size) {
    bits = kHalfNan;
  } else if (size >= 0x1p16) {
    bits = kHalfInfinity;
  } else {
    // A fraction that rounds up to 2 carries into the exponent, as it should.
    const int exponent = size < 0x1p-14 ? kLeastHalfExponent : std::ilogb(size);
    const int fraction = int(std::nearbyint(std::ldexp(size, kHalfFractionBits - exponent)));
    bits = uint16_t(((exponent - kLeastHalfExponent) << kHalfFractionBits) + fraction);
  }
  if (std::signbit(value)) bits |= kHalfSign;
}

Half::operator double() const {
  const int magnitude = bits & ~kHalfSign;
  const int above_least = std::max((magnitude >> kHalfFractionBits) - 1, 0);
  const int fraction = magnitude - (above_least << kHalfFractionBits);
  double size = std::ldexp(double(fraction), above_least + kLeastHalfExponent - kHalfFractionBits);
  if (magnitude == kHalfInfinity) size = std::numeric_limits<double>::infinity();
  if (magnitude > kHalfInfinity) size = std::numeric_limits<double>::quiet_NaN();
  return bits & kHalfSign ? -size : size;
}

size_t size_of(NumberType type) {
  return with_number_type(type, [](auto zero) { return sizeof zero; });
}

bool is_float(NumberType type) { return type >= NumberType::f16 && type <= NumberType::f64; }

bool is_signed(NumberType type) { return type >= NumberType::i8 && type <= NumberType::i64; }

Array<int64_t> load_integers(const Channel& channel, size_t count) {
  Array<int64_t> values(count);
  SGPC_DISPATCH(load_integers_into)(channel, count, values.data());
  return values;
}

void store_integers(const Array<int64_t>& values, const Channel& channel) {
  if (channel.data) SGPC_DISPATCH(store_integers_from)(values.data(), values.size(), channel);
}

Array<double> load_reals(const Channel& channel, size_t count) {
  Array<double> values(count);
  SGPC_DISPATCH(load_reals_into)(channel, count, values.data());
  return values;
}

}  // namespace sgpc
