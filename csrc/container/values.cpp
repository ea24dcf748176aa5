#include "container/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace sgpc {
namespace {

constexpr int kMostBits = 70;

// Surrogates are allowed, since a name may come from a file system.
bool is_utf8(std::string_view text) {
  constexpr uint32_t kLeastOfLength[] = {0, 0x80, 0x800, 0x10000};
  for (size_t i = 0; i < text.size();) {
    const auto first = uint8_t(text[i++]);
    if (first < 0x80) continue;
    const int following = first >= 0xF0 ? 3 : first >= 0xE0 ? 2 : 1;
    if (first < 0xC0 || first > 0xF7 || i + following > text.size()) return false;
    uint32_t code_point = first & 0x3F >> following;
    for (const char next : text.substr(i, following)) {
      if ((next & 0xC0) != 0x80) return false;
      code_point = code_point << 6 | (next & 0x3F);
    }
    if (code_point < kLeastOfLength[following] || code_point > 0x10FFFF) return false;
    i += following;
  }
  return true;
}

}  // namespace

WideInteger code_wide_uint(Stream& stream, WideInteger value) {
  if (value < 0 || value >> kMostBits) throw Error(Fault::argument, "a number is too large to store");
  WideInteger coded = 0;
  for (int shift = 0; shift < kMostBits; shift += 7) {
    const bool has_more = value >> (shift + 7);
    const auto byte = stream.fixed(uint8_t((value >> shift & 127) | has_more << 7));
    coded |= WideInteger(byte & 127) << shift;
    if (byte < 128) return coded;
  }
  refuse("a field runs past its end");
}

WideInteger code_wide_sint(Stream& stream, WideInteger value) {
  const WideInteger folded = code_wide_uint(stream, value >= 0 ? 2 * value : -2 * value - 1);
  return folded & 1 ? -(folded >> 1) - 1 : folded >> 1;
}

// The shortest decimal that gives the float64 back: two bytes for a round number.
double code_decimal(Stream& stream, double value) {
  char text[32] = {};
  std::to_chars(text, text + sizeof text - 1, std::abs(value), std::chars_format::scientific);
  uint64_t digits = 0;
  int64_t exponent = 1;
  const char* letter = text;
  for (; *letter && *letter != 'e'; ++letter) {
    if (*letter == '.') continue;
    digits = 10 * digits + (*letter - '0');
    --exponent;
  }
  digits = stream.uint(digits);
  exponent = stream.sint(exponent + std::atoi(letter + 1));
  // Without a decimal point, the locale has no say.
  value = std::strtod((std::to_string(digits) + 'e' + std::to_string(exponent)).c_str(), nullptr);
  expect(std::isfinite(value), "a tolerance is not finite");
  return value;
}

void code_text(Stream& stream, std::string& text) {
  text = std::string(stream.block(text));
  if (!is_utf8(text)) throw Error(stream.is_writing() ? Fault::argument : Fault::corrupt, "a name is not UTF-8");
}

void code_packed(Stream& stream, Packed& packed) {
  packed.is_compressed = stream.flag(packed.is_compressed, "whether it is packed");
  packed.bytes = std::string(stream.block(packed.bytes));
}

}  // namespace sgpc
