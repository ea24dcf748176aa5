// What the models of a column share: two streams, and a table coder for errors.
#pragma once

#include <memory>

#include "entropy/adaptive.hpp"
#include "version1/columns/column.hpp"

namespace sgpc::version1 {

// Bits that no model can predict bypass the range coder, lowest bit first. `raw` gives up to 56.
class ColumnDecoder : public Decoder {
 public:
  ColumnDecoder(std::string_view coded, std::string_view raw) : Decoder(coded), raw_(raw), bit_count_(8 * raw.size()) {
    raw_.append(8, '\0');
  }

  SGPC_INLINE uint64_t raw(int count) {
    uint64_t word;
    std::memcpy(&word, &raw_[bits_ >> 3], 8);
    word >>= bits_ & 7;
    bits_ += count;
    expect(bits_ <= bit_count_, "a stream ends early");
    return word & ((uint64_t{1} << count) - 1);
  }

 private:
  std::string raw_;
  size_t bit_count_, bits_ = 0;
};

// 0, 1, -1, 2, -2 ... as 0, 1, 2, 3, 4 ...
SGPC_INLINE uint64_t fold(int64_t error) { return (0 - uint64_t(error)) << 1 ^ uint64_t(minus(0, error) >> 63); }
SGPC_INLINE int64_t unfold(uint64_t folded) { return static_cast<int64_t>(0 - (folded >> 1 ^ (0 - (folded & 1)))); }

// A folded error as one symbol, which names a bucket that is sized by the expected error, and its place there raw.
template <int Contexts>
class ErrorModel {
 public:
  // `expected` is its likely bit length, in 1/128 and from 0.
  SGPC_INLINE uint64_t read(ColumnDecoder& coder, int32_t expected, int context) {
    const int halves = expected >> 6;
    const int shift = clamped((halves >> 1) - 3, 0, 48);
    const int bucket = buckets_[context][std::min(halves, 6 + (halves & 1))].code(coder, 0);
    if (bucket == 15) return read_outlier(coder);
    const uint64_t start = (uint64_t{kStarts[bucket]} << shift) + (bucket > 0);
    return start + coder.raw((kWidths[bucket] + shift) & -int{bucket > 0});
  }

 private:
  SGPC_NOINLINE uint64_t read_outlier(ColumnDecoder& coder) { return fold(outliers_.code(coder, 0)); }

  static constexpr uint16_t kStarts[16] = {0, 0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256};
  static constexpr uint8_t kWidths[16] = {0, 0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 6, 7, 0};

  SymbolModel buckets_[Contexts][8];
  IntegerModel<> outliers_;
};

// A bit that is nearly always 1. Its probability is the share of ones among about the last 1,000.
class UsualBit {
 public:
  SGPC_INLINE bool read(ColumnDecoder& coder) {
    const bool value = coder.bit(false, clamped(one_ >> 14, 1, 65535));
    one_ += ((int32_t{value} << 30) - one_) >> bit_length(seen_);
    seen_ += seen_ < 1000;
    return value;
  }

 private:
  int32_t one_ = 31 << 25, seen_ = 16;
};

}  // namespace sgpc::version1
