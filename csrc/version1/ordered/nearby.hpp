// Neighbours for the columns of a survey, whose nearest points lie on the scan line before.
#pragma once

#include <cstddef>
#include <cstdint>

#include "util/target.hpp"

namespace sgpc::version1 {

// For each row, two near rows from before the previous one, or -1. It looks at the last two rows in each of the four
// nearest cells of side 2^`shift` in x and y. `levels` is log_128 of the distance to the nearer.
template <Target>
void find_nearby(const int64_t* const axes[3], size_t count, int shift, int32_t* up, int32_t* side, int32_t* levels);

}  // namespace sgpc::version1
