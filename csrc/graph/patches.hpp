// Subdivision of terrain, and of every other node, into patches: small where a patch would be drawn badly.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace sgpc::graph {

using Point = std::array<float, 3>;

struct CutOptions {
  std::vector<double> vector_bytes;  // For each group.
  std::vector<size_t> caps;          // For each group: the most points in a patch, whatever the budget.
  bool is_polar;                     // Points are azimuth, asinh(range) and elevation; otherwise metres.
  size_t bare_points;                // A patch of this many points or fewer has no vector.
  double box_bytes, bare_bytes;      // The box of a patch with a vector, and of one without.
  double budget;                     // Bytes.
  int threads;                       // They change no result.
};

struct Patch {
  double group, count;
  double difficulty;  // In proportion to the sum of its points' errors, in metres.
  double mean[3], covariance[3][3];
};

// Writes the points to `sorted`, patch after patch. Those whose group is not one of the options' are left out.
std::vector<Patch> cut_patches(const Point* points, const int32_t* groups, size_t count, const CutOptions& options,
                               Point* sorted);

}  // namespace sgpc::graph
