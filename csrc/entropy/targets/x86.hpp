// The primitives of entropy/targets/baseline.hpp under SSE4.1, AVX2 and AVX-512.
#pragma once

// GCC 12 takes the undefined vectors in its own AVX-512 header for mistakes.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#if SGPC_TARGET == 1
#include <smmintrin.h>
#else
#include <immintrin.h>
#endif
#pragma GCC diagnostic pop

#include "entropy/targets/plain.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

#if SGPC_TARGET == 3
#define SGPC_X86(name) _mm512_##name
using Register = __m512i;
#elif SGPC_TARGET == 2
#define SGPC_X86(name) _mm256_##name
using Register = __m256i;
#else
#define SGPC_X86(name) _mm_##name
using Register = __m128i;
#endif

SGPC_INLINE Floats min(Floats a, Floats b) { return SGPC_X86(min_ps)(a, b); }
SGPC_INLINE Floats max(Floats a, Floats b) { return SGPC_X86(max_ps)(a, b); }
SGPC_INLINE Floats sqrt(Floats values) { return SGPC_X86(sqrt_ps)(values); }

SGPC_INLINE Ints pack_inputs(Ints a, Ints b, Ints c, Ints d) {
  Register bytes = SGPC_X86(packs_epi16)(SGPC_X86(packs_epi32)(Register(a), Register(b)),
                                         SGPC_X86(packs_epi32)(Register(c), Register(d)));
  const Register offset = SGPC_X86(set1_epi8)(64);
  bytes = SGPC_X86(adds_epi8)(SGPC_X86(max_epi8)(bytes, SGPC_X86(set1_epi8)(-64)), offset);
  // Each 16 bytes hold four lanes of a, then of b, c and d. This takes one of each in turn.
  const Ints transposed = 0x0C080400 + (lane_numbers() & 3) * 0x01010101;
  return Ints(SGPC_X86(shuffle_epi8)(bytes, Register(transposed)));
}

#if SGPC_TARGET == 3

SGPC_INLINE __mmask16 mask_bits(Ints mask) { return _mm512_movepi32_mask(Register(mask)); }
SGPC_INLINE bool any(Ints mask) { return mask_bits(mask) != 0; }

SGPC_INLINE Ints gather(const int32_t* values, Ints indices) {
  return Ints(_mm512_mask_i32gather_epi32(_mm512_setzero_si512(), 0xFFFF, Register(indices), values, 4));
}

SGPC_INLINE Uints read_words(const uint16_t*& words, Ints mask) {
  const Register next = _mm512_cvtepu16_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(words)));
  words += __builtin_popcount(mask_bits(mask));
  return Uints(_mm512_maskz_expand_epi32(mask_bits(mask), next));
}

SGPC_INLINE void prepend_words(uint16_t*& words, Uints values, Ints mask) {
  const int count = __builtin_popcount(mask_bits(mask));
  const __m256i chosen = _mm512_cvtepi32_epi16(_mm512_maskz_compress_epi32(mask_bits(mask), Register(values)));
  words -= count;
  _mm256_mask_storeu_epi16(words, static_cast<__mmask16>((1u << count) - 1), chosen);
}

// A quicker `dot` and its `total`, for processors with VNNI. Skylake has AVX-512 without it.
struct VnniProducts {
  static bool are_supported() { return __builtin_cpu_supports("avx512vnni"); }

  static SGPC_INLINE Ints dot(Ints sums, Ints inputs, int32_t weights) {
    // The intrinsic needs VNNI for the whole file, and with it GCC 12 copies every sum to another register and back.
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(ints(weights)));
    return sums;
  }

  static SGPC_INLINE Shorts total(Ints first, Ints second) { return plain::total_whole(first, second); }
};

#else

SGPC_INLINE bool any(Ints mask) { return SGPC_X86(movemask_epi8)(Register(mask)) != 0; }

using plain::gather;
using plain::prepend_words;
using plain::read_words;

#endif

// The pairs of products cannot saturate, since inputs have 7 bits.
SGPC_INLINE Ints dot(Ints sums, Ints inputs, int32_t weights) {
  const Register products = SGPC_X86(maddubs_epi16)(Register(inputs), Register(ints(weights)));
  return Ints(Ushorts(sums) + Ushorts(products));
}

SGPC_INLINE Shorts total(Ints first, Ints second) { return plain::total_halves(first, second); }

#undef SGPC_X86

}  // namespace SGPC_LANES
}  // namespace sgpc
