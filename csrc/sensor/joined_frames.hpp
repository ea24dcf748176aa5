// Telling one scan from a map of frames that were taken close together.
#pragma once

#include "sensor/excerpt.hpp"

namespace sgpc {

// Whether rows that are far apart in a cloud look the same way from `origin`. In one sweep of a spinning sensor or a
// camera they do not. In a rosette they do, and in several frames of any sensor.
bool repeats_its_view(const Excerpt& sample, const Vector& origin);

// Whether parts of a cloud were clearly shot from different places near `origin`. In a cloud that is short enough to be
// one frame, places along a line at a steady speed count as one: it may have been compensated for motion.
bool has_several_origins(const Cloud& cloud, const Vector& origin);

}  // namespace sgpc
