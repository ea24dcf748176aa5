// A range coder. Encoder and Decoder have the same methods, so that one traversal serves both: each method takes the
// value to write, which the decoder ignores, and returns the value that was coded.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "util/error.hpp"

namespace sgpc {

constexpr uint64_t kMinRange = uint64_t{1} << 32;

class Encoder {
 public:
  static constexpr bool kEncoding = true;

  // Codes [start, start + size) of 2^precision. The precision is at most 26.
  SGPC_INLINE void narrow(uint32_t start, uint32_t size, int precision) {
    const uint64_t unit = range_ >> precision;
    add(unit * start);
    range_ = unit * size;
    if (range_ < kMinRange) {
      emit(4);
      range_ <<= 32;
    }
  }

  // A bit that is 1 with probability `one` / 2^16.
  SGPC_INLINE bool bit(bool value, uint32_t one) {
    narrow(value ? 0 : one, value ? one : 65536 - one, 16);
    return value;
  }

  // The low `count` bits of `value`, at most 16.
  SGPC_INLINE uint32_t bits(uint32_t value, int count) {
    value &= (1u << count) - 1;
    narrow(value, 1, count);
    return value;
  }

  // A short stream that decodes right, given that a decoder reads up to 8 zeros past the end.
  std::string finish() {
    int spare = 56;
    while (range_ >> spare == 0) spare -= 8;
    add((uint64_t{1} << spare) - 1);
    const size_t settled = bytes_.size();
    emit((64 - spare) / 8);
    bytes_.erase(std::max(bytes_.find_last_not_of('\0') + 1, settled));
    return std::move(bytes_);
  }

 private:
  SGPC_INLINE void add(uint64_t amount) {
    low_ += amount;
    carry_ += low_ < amount;
  }

  SGPC_NOINLINE void emit(int count) {
    for (size_t i = bytes_.size(); carry_ && i > 0; --i) {
      bytes_[i - 1] = static_cast<char>(static_cast<uint8_t>(bytes_[i - 1]) + 1);
      carry_ = bytes_[i - 1] == 0;
    }
    for (int i = 0; i < count; ++i, low_ <<= 8) bytes_.push_back(static_cast<char>(low_ >> 56));
  }

  uint64_t low_ = 0;
  uint64_t range_ = ~uint64_t{0};
  uint32_t carry_ = 0;  // At most one between two emits, since low + range never grows.
  std::string bytes_;
};

class Decoder {
 public:
  static constexpr bool kEncoding = false;

  explicit Decoder(std::string_view bytes) : bytes_(bytes) {
    refill();
    refill();
  }

  // Where the next value lies among 2^precision. Follow with narrow().
  SGPC_INLINE uint32_t peek(int precision) const {
    return static_cast<uint32_t>(std::min(offset_ / (range_ >> precision), (uint64_t{1} << precision) - 1));
  }

  SGPC_INLINE void narrow(uint32_t start, uint32_t size, int precision) {
    const uint64_t unit = range_ >> precision;
    offset_ -= unit * start;
    range_ = unit * size;
    if (range_ < kMinRange) {
      refill();
      range_ <<= 32;
    }
  }

  SGPC_INLINE bool bit(bool, uint32_t one) {
    const bool value = offset_ < (range_ >> 16) * one;
    narrow(value ? 0 : one, value ? one : 65536 - one, 16);
    return value;
  }

  // The same without a branch, for bits that are hard to foresee.
  SGPC_INLINE bool branchless_bit(uint32_t one) {
    const uint64_t split = (range_ >> 16) * one;
    const bool value = offset_ < split;
    const uint64_t if_zero = uint64_t{value} - 1;
    offset_ -= split & if_zero;
    range_ = split + (((range_ & ~uint64_t{0xFFFF}) - 2 * split) & if_zero);
    if (range_ < kMinRange) {
      refill();
      range_ <<= 32;
    }
    return value;
  }

  SGPC_INLINE uint32_t bits(uint32_t, int count) {
    const uint32_t value = peek(count);
    narrow(value, 1, count);
    return value;
  }

 private:
  // Stopping at the end of the stream keeps a few bytes from buying a long decode.
  SGPC_INLINE void refill() {
    expect(position_ <= bytes_.size() + 4, "a stream ends early");
    for (int i = 0; i < 4; ++i, ++position_) {
      offset_ = offset_ << 8 | (position_ < bytes_.size() ? static_cast<uint8_t>(bytes_[position_]) : 0);
    }
  }

  std::string_view bytes_;
  size_t position_ = 0;
  uint64_t offset_ = 0;
  uint64_t range_ = ~uint64_t{0};
};

// The low `count` bits of `value`, up to 64, each as likely 0 as 1.
template <class Coder>
SGPC_INLINE uint64_t code_raw(Coder& coder, uint64_t value, int count) {
  uint64_t coded = 0;
  for (int done = 0; done < count; done += 16) {
    coded |= uint64_t{coder.bits(static_cast<uint32_t>(value >> done), std::min(16, count - done))} << done;
  }
  return coded;
}

// Codes one of `count` symbols, where symbol s has [bounds[s], bounds[s + 1]) of 2^16.
template <class Coder>
int code_by_table(Coder& coder, int symbol, const int32_t* bounds, int count) {
  if constexpr (!Coder::kEncoding) {
    const auto position = static_cast<int32_t>(coder.peek(16));
    symbol = static_cast<int>(std::upper_bound(bounds + 1, bounds + count, position) - bounds) - 1;
  }
  coder.narrow(bounds[symbol], bounds[symbol + 1] - bounds[symbol], 16);
  return symbol;
}

}  // namespace sgpc
