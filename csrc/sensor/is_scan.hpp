// Whether a cloud is a range sensor's scan, which decides whether it is lossy by default.
#pragma once

#include "cloud/cloud.hpp"

namespace sgpc {

// True for binary floats whose rows are shots from one origin: rings, a rosette, or an organised image. False for
// maps, objects, voxels and whatever is doubtful. It reads a sample of the rows.
bool is_scan(const Cloud& cloud);

// The same, but also true for several frames that were taken close together.
bool has_beams(const Cloud& cloud);

}  // namespace sgpc
