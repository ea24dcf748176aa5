// The C++ types behind `NumberType`, and access to one number of a channel.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cloud/cloud.hpp"
#include "util/portable.hpp"

namespace sgpc {

template <class T>
SGPC_INLINE T load_unaligned(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
SGPC_INLINE void store_unaligned(void* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

// IEEE 754's float of 16 bits.
struct Half {
  uint16_t bits;

  Half() = default;
  explicit Half(double value);  // The nearest, with ties to even.
  explicit operator double() const;
};

// Returns body(T()) for the type T of these numbers. Booleans are uint8_t.
template <class Body>
auto with_number_type(NumberType type, Body body) {
  switch (type) {
    case NumberType::u16:
      return body(uint16_t());
    case NumberType::u32:
      return body(uint32_t());
    case NumberType::u64:
      return body(uint64_t());
    case NumberType::i8:
      return body(int8_t());
    case NumberType::i16:
      return body(int16_t());
    case NumberType::i32:
      return body(int32_t());
    case NumberType::i64:
      return body(int64_t());
    case NumberType::f16:
      return body(Half());
    case NumberType::f32:
      return body(float());
    case NumberType::f64:
      return body(double());
    default:
      return body(uint8_t());
  }
}

// The integers that have the same bits.
inline NumberType as_integers(NumberType type) {
  if (type == NumberType::f16) return NumberType::i16;
  if (type == NumberType::f32) return NumberType::i32;
  return type == NumberType::f64 ? NumberType::i64 : type;
}

}  // namespace sgpc
