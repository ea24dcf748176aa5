// Passes over a scan's rows that NumPy has no operation for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sgpc::version1 {

// 1 for each row that begins a firing: its laser has turned by more steps than firings have passed since its last
// shot. Rows are in the order they were shot, and lasers are at most `count`. An azimuth may be NaN.
std::vector<uint8_t> firing_starts(const int32_t* lasers, const float* azimuths, size_t count);

// For each row, which of `beams` last pointed nearest to it; or the longest idle, if none within `reach` radians.
std::vector<int32_t> follow_beams(const float* azimuths, const float* elevations, size_t count, int beams, float reach);

// For each row the last one before it with the same slot, or -1. Slots are at most `count`.
std::vector<int32_t> last_with_same(const int32_t* slots, size_t count);

// The rows of (count, 3) points that decode too far away, or to zero, which would pass for a missed shot.
std::vector<int64_t> rows_beyond(const double* original, const double* decoded, size_t count, double distance);

}  // namespace sgpc::version1
