// The logistic function in integers, and the binary model that is built on it.
#pragma once

#include <array>

#include "entropy/integers.hpp"
#include "entropy/range_coder.hpp"

namespace sgpc {

// Logits are in base 2, in units of 1/4096.
constexpr int kLogitBits = 12;
constexpr int32_t kLargestLogit = (24 << kLogitBits) - 1;

// 2^(step / 16), from one constant by multiplication, which every compiler rounds alike.
constexpr double power_of_two(int step) {
  double power = 1;
  for (int i = 0; i < (step & 15); ++i) power *= 1.0442737824274138;
  for (int i = 0; i < (step >> 4); ++i) power *= 2;
  for (int i = 0; i > (step >> 4); --i) power /= 2;
  return power;
}

inline constexpr std::array<int32_t, 769> kLogistic = [] {
  std::array<int32_t, 769> table{};
  for (int i = 0; i < 769; ++i) table[i] = static_cast<int32_t>((1 << 26) / (1 + power_of_two(384 - i)));
  return table;
}();

// 2^26 / (1 + 2^-logit), never decreasing, for |logit| <= kLargestLogit.
SGPC_INLINE int32_t logistic(int32_t logit) {
  const int32_t shifted = logit + (24 << kLogitBits);
  const int32_t low = kLogistic[shifted >> 8];
  return low + ((kLogistic[(shifted >> 8) + 1] - low) * (shifted & 255) >> 8);
}

// The probability of a 1 in units of 2^-16, never 0 and never 1.
SGPC_INLINE int32_t probability_of(int32_t logit) {
  return clamped(logistic(within(logit, kLargestLogit)) >> 10, 1, 65535);
}

// Codes a bit whose logit is `prior` plus the weights of its contexts, then moves each weight toward the outcome:
// online logistic regression. Contexts share what they learn, so many can be used on little data. `Slowness` halves the
// step.
template <int Slowness = 8, class Coder, class... Weights>
SGPC_INLINE bool code_mixed_bit(Coder& coder, bool value, int32_t prior, Weights&... weights) {
  const int32_t one = probability_of((prior + ... + weights));
  value = coder.bit(value, one);
  const int32_t step = ((int32_t{value} << 16) - one + (1 << (Slowness - 1))) >> Slowness;
  ((weights = within(weights + step, 1 << 24)), ...);
  return value;
}

}  // namespace sgpc
