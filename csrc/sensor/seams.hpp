// Where one scan ends and the next begins, in a map that has whole scans one after the other, each ring by ring.
#pragma once

#include <vector>

#include "cloud/cloud.hpp"

namespace sgpc {

// The rows that begin a scan, in rising order and without row 0. There are none in other clouds, nor between scans that
// come firing by firing. A seam that is missed or false costs only bytes.
std::vector<size_t> find_seams(const Cloud& cloud);

}  // namespace sgpc
