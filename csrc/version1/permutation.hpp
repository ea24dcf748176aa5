// A permutation in log2(count!) bits: the swaps that build it, each as likely as any other.
#pragma once

#include <numeric>

#include "entropy/range_coder.hpp"
#include "version1/numbers.hpp"

namespace sgpc::version1 {

// `count` is at most 2^22.
inline Rows decode_permutation(std::string_view stream, uint32_t count) {
  constexpr int kPrecision = 26;
  Decoder coder(stream);
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t share = (1 << kPrecision) / (count - i);
    const uint32_t place = std::min(i + coder.peek(kPrecision) / share, count - 1);
    coder.narrow((place - i) * share, share, kPrecision);
    std::swap(rows[i], rows[place]);
  }
  return rows;
}

}  // namespace sgpc::version1
