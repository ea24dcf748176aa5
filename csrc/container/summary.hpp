// The summaries of chunk and frame records: what lets a reader skip them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cloud/tolerance.hpp"

namespace sgpc {

struct ChunkSummary {
  uint64_t count = 0;
  bool is_last = false;                         // Of its frame, which is whole once this chunk is written.
  std::optional<std::array<double, 6>> bounds;  // The least x, y and z of the valid decoded points, then the greatest.
  std::vector<WideInteger> classes;             // Rising. Empty if they are not known.
};

// Leaves the classes out if they do not fit, or if there are no bounds.
std::string write_summary(ChunkSummary summary);
ChunkSummary read_summary(std::string_view bytes);

// In nanoseconds.
std::string write_stamp(std::optional<WideInteger> stamp);
std::optional<WideInteger> read_stamp(std::string_view bytes);

}  // namespace sgpc
