// Any bytes give points or a refusal.

#include "frames.hpp"

constexpr size_t kMostValues = 300'000;  // More reach no other code, and take seconds under the sanitizers.

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* file, size_t size) {
  for_each_frame(file, size, kMostValues, [](const Decoded&) {});
  return 0;
}
