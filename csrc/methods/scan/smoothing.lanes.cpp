#include "methods/scan/precision.hpp"

namespace sgpc {

template <>
void smooth_ranges<kTarget>(const Smoothing& smoothing, const int32_t* steps, size_t count, float* ranges) {
  constexpr int32_t kWeights[] = {25, 14, 8, 8, 6, 6, 6, 6};  // Of 256, by distance.
  constexpr size_t kReach = std::size(kWeights);
  constexpr int32_t kSharpestBend = 2;  // Steps. Neighbours that bend more are on another surface.
  for (size_t i = 0; i < count; ++i) ranges[i] = float(steps[i]);
  if (smoothing.slack == 0) return;
  const float pull = smoothing.pull / 256;
  const float slack = smoothing.slack;
  SGPC_INDEPENDENT for (size_t i = kReach; i + kReach < count; ++i) {
    int32_t sum = 0;
    SGPC_UNROLLED for (size_t apart = 1; apart <= kReach; ++apart) {
      const int32_t bend = steps[i + apart] + steps[i - apart] - 2 * steps[i];
      sum += std::abs(bend) <= kSharpestBend ? kWeights[apart - 1] * bend : 0;
    }
    ranges[i] += within(pull * float(sum), slack);
  }
}

}  // namespace sgpc
