// Models for the scalar range coder that learn from few values.
#pragma once

#include <algorithm>

#include "entropy/integers.hpp"
#include "entropy/range_coder.hpp"
#include "util/stream.hpp"

namespace sgpc {

// Calls `code(coder)` with a range encoder or decoder, whose bytes are one block of the stream.
template <class Code>
void code_block(Stream& stream, Code code) {
  if (stream.is_writing()) {
    Encoder encoder;
    code(encoder);
    stream.block(encoder.finish());
  } else {
    Decoder decoder(stream.block());
    code(decoder);
  }
}

// A bit whose probability is the share of ones so far, and in the end among about the last 256.
class BitModel {
 public:
  template <class Coder>
  SGPC_INLINE bool code(Coder& coder, bool value) {
    value = coder.bit(value, clamped(state_ >> 15, 1, 65535));
    const int32_t seen = state_ & kSeenMask;
    const int32_t target = value ? INT32_MAX : 0;
    state_ += (((target - state_) >> bit_length(seen + 2 + (seen >> 1))) & ~kSeenMask) + (seen < kMemory);
    state_ = std::max(state_, kSeenMask + 1 + seen);
    return value;
  }

 private:
  static constexpr int32_t kSeenMask = 255;
  static constexpr int32_t kMemory = 100;

  int32_t state_ = 1 << 30;  // The probability of a 1 in units of 2^-31. Its low byte counts the bits seen.
};

// The same for a bit that is nearly always 1: it starts from there, and remembers about 2,000.
class UsualBitModel {
 public:
  template <class Coder>
  SGPC_INLINE bool code(Coder& coder, bool value) {
    value = coder.bit(value, 65535 - (zero_ >> 14));
    zero_ += ((value ? 0 : kLargest) - zero_) >> bit_length(seen_);
    seen_ += seen_ < 1024;
    return value;
  }

 private:
  static constexpr int32_t kLargest = 65534 << 14;

  int32_t zero_ = 1 << 24;  // The probability of a 0, in units of 2^-30.
  int32_t seen_ = 32;
};

// Any 64-bit integer near zero: whether it is zero, its bit length from the usual one, its sign, and its top bits.
class NumberModel {
 public:
  explicit NumberModel(int usual_length = 1) : usual_length_(usual_length << kFractionBits) {}

  template <class Coder>
  int64_t code(Coder& coder, int64_t value) {
    const bool is_zero = zeros_[zero_history_].code(coder, value == 0);
    zero_history_ = (zero_history_ << 1 | is_zero) & 3;
    return is_zero ? 0 : code_nonzero(coder, value);
  }

  template <class Coder>
  int64_t code_nonzero(Coder& coder, int64_t value) {
    const uint64_t size = magnitude(value);
    const int length = code_length(coder, bit_length(size));
    was_negative_ = signs_[was_negative_].code(coder, value < 0);

    // Short numbers are modelled whole. Of the others, only the bit after the first is far from even.
    const int modelled = length <= kModelledLength ? length - 1 : 1;
    const int raw = length - 1 - modelled;
    BitModel* tree = length <= kModelledLength ? &short_digits_[1 << modelled] : long_digits_;
    uint64_t top = 1;
    for (int bit = length - 2; bit >= raw; --bit) top = top << 1 | tree[top].code(coder, size >> bit & 1);
    const uint64_t coded = top << raw | code_raw(coder, size, raw);
    return static_cast<int64_t>(was_negative_ ? 0 - coded : coded);
  }

 private:
  static constexpr int kFractionBits = 6;
  static constexpr int kModelledLength = 4;
  static constexpr int kScales = 4;     // Usual lengths from here on share their models.
  static constexpr int kDistances = 8;  // And so do distances from the usual length.

  // In unary, outward from the usual length.
  template <class Coder>
  int code_length(Coder& coder, int wanted) {
    const int usual = clamped((usual_length_ + (1 << (kFractionBits - 1))) >> kFractionBits, 1, 64);
    const int scale = std::min(usual, kScales) - 1;
    int length = usual;
    for (int far = 0; length < 64 && longer_[scale][far].code(coder, wanted > length); ++length) {
      far = std::min(far + 1, kDistances - 1);
    }
    if (length == usual) {
      for (int far = 0; length > 1 && shorter_[scale][far].code(coder, wanted < length); --length) {
        far = std::min(far + 1, kDistances - 1);
      }
    }
    usual_length_ += ((length << kFractionBits) - usual_length_) >> 3;
    return length;
  }

  int usual_length_;
  int zero_history_ = 0;
  bool was_negative_ = false;
  BitModel zeros_[4];
  BitModel signs_[2];
  BitModel longer_[kScales][kDistances];
  BitModel shorter_[kScales][kDistances];
  BitModel short_digits_[1 << kModelledLength];
  BitModel long_digits_[2];
};

}  // namespace sgpc
