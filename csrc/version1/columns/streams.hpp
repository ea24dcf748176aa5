// What the models of a column share: two streams, the walk over the rows, and a table coder for errors.
#pragma once

#include <memory>
#include <type_traits>

#include "entropy/adaptive.hpp"
#include "version1/columns.hpp"

namespace sgpc::version1 {

// Bits that no model can predict bypass the range coder, lowest bit first. `raw` takes up to 56, at most 64 a row.
class ColumnEncoder : public Encoder {
 public:
  explicit ColumnEncoder(size_t rows) : raw_(new char[8 * rows + 16]) {}

  SGPC_INLINE uint64_t raw(uint64_t value, int count) {
    value &= (uint64_t{1} << count) - 1;
    const uint64_t pending = pending_ | value << (bits_ & 7);
    std::memcpy(&raw_[bits_ >> 3], &pending, 8);
    pending_ = pending >> (((bits_ & 7) + count) & ~size_t{7});
    bits_ += count;
    return value;
  }

  std::string finish_raw() const { return {raw_.get(), (bits_ + 7) / 8}; }
  void forget() { static_cast<Encoder&>(*this) = {}, bits_ = pending_ = 0; }

 private:
  std::unique_ptr<char[]> raw_;
  size_t bits_ = 0;
  uint64_t pending_ = 0;
};

class ColumnDecoder : public Decoder {
 public:
  ColumnDecoder(std::string_view coded, std::string_view raw) : Decoder(coded), raw_(raw), bit_count_(8 * raw.size()) {
    raw_.append(8, '\0');
  }

  SGPC_INLINE uint64_t raw(uint64_t, int count) {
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

template <class Coder>
using Values = std::conditional_t<Coder::kEncoding, const int64_t*, int64_t*>;

constexpr size_t kTrialBlock = 128;

// Codes each row as `code(row, value)`, which returns the value. A decoder passes 0.
template <class Coder, class Code>
SGPC_INLINE void code_rows(Coder& coder, Values<Coder> values, const Column& column, Code code) {
  const size_t count = column.count;
  if constexpr (Coder::kEncoding) {
    // A trial goes over the column twice, in different blocks, and drops what it wrote the first time.
    const size_t blocks = column.trial_rows / kTrialBlock;
    const size_t length = blocks ? kTrialBlock : count, stride = blocks ? count / blocks : 0;
    for (size_t block = 0; block < std::max<size_t>(2 * blocks, 1); ++block) {
      if (block == blocks) coder.forget();
      const size_t begin = block < blocks ? block * stride : (block - blocks) * stride + stride / 2;
      for (size_t row = begin, end = std::min(begin + length, count); row < end; ++row) code(row, values[row]);
    }
  } else {
    for (size_t row = 0; row < count; ++row) values[row] = code(row, 0);
  }
}

// 0, 1, -1, 2, -2 ... as 0, 1, 2, 3, 4 ...
SGPC_INLINE uint64_t fold(int64_t error) { return (0 - uint64_t(error)) << 1 ^ uint64_t(minus(0, error) >> 63); }
SGPC_INLINE int64_t unfold(uint64_t folded) { return static_cast<int64_t>(0 - (folded >> 1 ^ (0 - (folded & 1)))); }

// A folded error as one symbol, which names a bucket that is sized by the expected error, and its place there raw.
template <int Contexts>
class ErrorModel {
 public:
  // `expected` is its likely bit length, in 1/128 and from 0.
  template <class Coder>
  SGPC_INLINE uint64_t code(Coder& coder, uint64_t folded, int32_t expected, int context) {
    const int halves = expected >> 6, shift = clamped((halves >> 1) - 3, 0, 48);
    int bucket = 0;
    if constexpr (Coder::kEncoding) bucket = folded ? kBuckets[std::min<uint64_t>((folded - 1) >> shift, 256)] : 0;
    bucket = buckets_[context][std::min(halves, 6 + (halves & 1))].code(coder, bucket);
    if (bucket == 15) return code_outlier(coder, folded);
    const uint64_t start = (uint64_t{kStarts[bucket]} << shift) + (bucket > 0);
    return start + coder.raw(folded - start, (kWidths[bucket] + shift) & -int{bucket > 0});
  }

 private:
  template <class Coder>
  SGPC_NOINLINE uint64_t code_outlier(Coder& coder, uint64_t folded) {
    return fold(outliers_.code(coder, unfold(folded)));
  }

  static constexpr uint16_t kStarts[16] = {0, 0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256};
  static constexpr uint8_t kWidths[16] = {0, 0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 6, 7, 0};
  static constexpr std::array<uint8_t, 257> kBuckets = [] {
    std::array<uint8_t, 257> buckets{};
    for (int bucket = 1; bucket < 16; ++bucket) {
      for (int i = kStarts[bucket]; i <= 256; ++i) buckets[i] = static_cast<uint8_t>(bucket);
    }
    return buckets;
  }();

  SymbolModel buckets_[Contexts][8];
  IntegerModel<> outliers_;
};

// A bit that is nearly always 1. Its probability is the share of ones among about the last 1,000.
class UsualBit {
 public:
  template <class Coder>
  SGPC_INLINE bool code(Coder& coder, bool value) {
    value = coder.bit(value, clamped(one_ >> 14, 1, 65535));
    one_ += ((int32_t{value} << 30) - one_) >> bit_length(seen_);
    seen_ += seen_ < 1000;
    return value;
  }

 private:
  int32_t one_ = 31 << 25, seen_ = 16;
};

template <class Coder>
void code_voted(Coder& coder, Values<Coder> values, const Column& column);
template <class Coder>
void code_counted(Coder& coder, Values<Coder> values, const Column& column);
template <class Coder>
void code_quick(Coder& coder, Values<Coder> values, const Column& column);
template <class Coder>
void code_learned(Coder& coder, Values<Coder> values, const Column& column);
template <class Coder>
void code_swept(Coder& coder, Values<Coder> values, const Column& column);
template <class Coder>
void code_levels(Coder& coder, Values<Coder> values, const Column& column);
template <class Coder>
void code_clock(Coder& coder, Values<Coder> values, const Column& column);

#define SGPC_BOTH_WAYS(code)                                         \
  template void code(ColumnEncoder&, const int64_t*, const Column&); \
  template void code(ColumnDecoder&, int64_t*, const Column&)

}  // namespace sgpc::version1
