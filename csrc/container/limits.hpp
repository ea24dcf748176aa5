// Limits that are checked before memory is taken, when writing and when reading. docs/format.md lists them.
#pragma once

#include <cstdint>
#include <string>

#include "util/error.hpp"

namespace sgpc {

constexpr uint64_t kMostChunkPoints = 1 << 21;
constexpr uint64_t kMostBatchPoints = INT32_MAX;  // That are encoded at once.
constexpr uint64_t kMostChunkBytes = 1 << 27;     // Of a chunk's decoded points, labels and attributes.
constexpr uint64_t kMostAttributeColumns = 4096;  // An (N, k) attribute counts k.
constexpr uint64_t kMostModelBytes = 1 << 19;     // Of a model inside a file. A larger one is passed to the decoder.
constexpr uint64_t kMostPackets = (1 << 21) - 1;  // Of one scan.

inline std::string with_commas(uint64_t number) {
  std::string text = std::to_string(number);
  for (int place = int(text.size()) - 3; place > 0; place -= 3) text.insert(place, 1, ',');
  return text;
}

inline void check_limit(uint64_t amount, uint64_t limit, const std::string& what) {
  if (amount > limit) {
    throw Error(Fault::limit, what + ": " + with_commas(amount) + " is over the limit of " + with_commas(limit));
  }
}

}  // namespace sgpc
