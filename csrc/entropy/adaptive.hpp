// Distributions that learn from the values they code.
#pragma once

#include <array>

#include "entropy/integers.hpp"
#include "entropy/range_coder.hpp"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace sgpc {

// One of 16 symbols. It learns quickly at first, and in the end from about the last 256.
class alignas(64) SymbolModel {
 public:
  SymbolModel() {
    for (int i = 0; i < 16; ++i) upper_[i] = (i + 1) * (kTotal / 16);
  }

  template <class Coder>
  SGPC_INLINE int code(Coder& coder, int symbol) {
    if constexpr (!Coder::kEncoding) {
      symbol = find(static_cast<int32_t>(coder.peek(kPrecision)));
    }
    const int32_t start = upper_[(symbol - 1) & 15] & -int32_t{symbol > 0};
    coder.narrow(start, std::min(upper_[symbol], kTotal) - start, kPrecision);

    const int32_t seen = upper_[15] - kTotal;
    const int rate = bit_length(seen + 1);
    const int32_t* target = kTargets[symbol].data();
    SGPC_VECTOR_LOOP for (int i = 0; i < 16; ++i) upper_[i] += (target[i] - upper_[i]) >> rate;
    if (seen < kMemory) upper_[15] = kTotal + seen + 1;
    return symbol;
  }

 private:
  // The number of bounds up to `position`.
  SGPC_INLINE int find(int32_t position) const {
#ifdef __x86_64__
    const auto above = [&](int quarter) {
      return _mm_cmpgt_epi32(reinterpret_cast<const __m128i*>(upper_)[quarter], _mm_set1_epi32(position));
    };
    const __m128i all = _mm_packs_epi16(_mm_packs_epi32(above(0), above(1)), _mm_packs_epi32(above(2), above(3)));
    return __builtin_ctz(_mm_movemask_epi8(all));
#else
    int count = 0;
    SGPC_VECTOR_LOOP for (int i = 0; i < 16; ++i) count += upper_[i] <= position;
    return count;
#endif
  }

  static constexpr int kPrecision = 22;
  static constexpr int32_t kTotal = 1 << kPrecision;
  static constexpr int32_t kMemory = 200;  // Symbols, after which it learns no more slowly.

  // Bounds move toward these, which leave every other symbol one count.
  alignas(64) static constexpr std::array<std::array<int32_t, 16>, 16> kTargets = [] {
    std::array<std::array<int32_t, 16>, 16> targets{};
    for (int symbol = 0; symbol < 16; ++symbol) {
      for (int i = 0; i < 15; ++i) targets[symbol][i] = i < symbol ? i + 1 : kTotal - 15 + i;
      targets[symbol][15] = kTotal + kMemory;
    }
    return targets;
  }();

  int32_t upper_[16];  // The last is kTotal plus the number of symbols seen, so that a model is one cache line.
};

// Any 64-bit integer: its bit length under one of `Contexts`, then its sign and next three bits, then the rest raw.
template <int Contexts = 1>
class IntegerModel {
 public:
  template <class Coder>
  SGPC_INLINE int64_t code(Coder& coder, int64_t value, int context = 0) {
    uint64_t size = magnitude(value);
    const int wanted = bit_length(size);
    int length = lengths_[context].code(coder, std::min(wanted, 15));
    if (length == 0) return 0;
    for (int more = 1; length == 15 * more && more < 5; ++more) {
      length += longer_[more - 1].code(coder, clamped(wanted - length, 0, 15));
    }
    length = std::min(length, 64);
    const int raw = std::max(length - 4, 0);
    const int modelled = length - 1 - raw;
    const int mask = (1 << modelled) - 1;
    const int head = heads_[length].code(coder, (static_cast<int>(size >> raw) & mask) << 1 | (value < 0));
    size = uint64_t((1 << modelled) | (head >> 1 & mask)) << raw | code_raw(coder, size, raw);
    return static_cast<int64_t>(head & 1 ? 0 - size : size);
  }

 private:
  SymbolModel lengths_[Contexts];
  SymbolModel longer_[4];  // Each goes on where the one before ends, 15 bits later.
  SymbolModel heads_[65];  // By the length.
};

}  // namespace sgpc
