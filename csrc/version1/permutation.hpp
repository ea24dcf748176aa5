// A permutation in log2(count!) bits: the swaps that build it, each as likely as any other.
#pragma once

#include <numeric>
#include <vector>

#include "entropy/range_coder.hpp"

namespace sgpc::version1 {

// The encoder reads `rows`, and the decoder fills it. `count` is at most 2^22.
template <class Coder, class Row>
void code_permutation(Coder& coder, Row* rows, uint32_t count) {
  constexpr int kPrecision = 26;
  std::vector<uint32_t> pool(count), places(count);
  std::iota(pool.begin(), pool.end(), 0), std::iota(places.begin(), places.end(), 0);
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t share = (1 << kPrecision) / (count - i);
    uint32_t place;
    if constexpr (Coder::kEncoding) {
      place = places[rows[i]];
      expect(place >= i, "rows repeat");
    } else {
      place = std::min(i + coder.peek(kPrecision) / share, count - 1);
      rows[i] = static_cast<Row>(pool[place]);
    }
    coder.narrow((place - i) * share, share, kPrecision);
    std::swap(pool[i], pool[place]), std::swap(places[pool[i]], places[pool[place]]);
  }
}

}  // namespace sgpc::version1
