// The logarithm and the power of two in integers, as format 1 computes them.
#pragma once

#include <cstring>

#include "entropy/logistic.hpp"

namespace sgpc::version1 {

// About 128 log2(1 + value) for 0 <= value < 2^31 - 1, linear between powers of two: the top bits of an IEEE float.
SGPC_INLINE int32_t log_128(int32_t value) {
  const auto real = static_cast<float>(value + 1);
  int32_t bits;
  std::memcpy(&bits, &real, sizeof bits);
  return (bits >> 16) - (127 << 7);
}

// 2^(30 - logit) within 0.3%, for logits from 0 to 30.
SGPC_INLINE int32_t decay(int32_t logit) {
  const int32_t part = logit & 4095;
  return (32768 - (part * (22011 - (part * 5627 >> 12)) >> 12)) << 15 >> (logit >> kLogitBits);
}

}  // namespace sgpc::version1
