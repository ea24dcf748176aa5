// Where a spinning sensor stands and how it moves, from pairs of points that one laser shot.
#pragma once

#include <optional>
#include <vector>

#include "sensor/geometry.hpp"

namespace sgpc {

// Closer than this share of the usual range, directions are not to be trusted: a laser's offsets turn them, and
// drivers put stand-ins for missed shots there.
constexpr float kNearShare = 0.2f;

struct Pair {
  Vector earlier, later;
  int ring = 0;
  float times[2] = {};  // Of the two.
};

using Pairs = std::vector<Pair>;

// The share of pairs of consecutive shots that have two azimuths and one elevation, up to their lasers' parallax.
double steadiness(const Mount& mount, const Pairs& pairs);

// The place that the beams come from. Two consecutive shots across an object's edge lie on nearly one ray from it.
std::optional<Vector> crossing_of_beams(const Pairs& pairs);

// The share of the pairs that turn toward falling azimuth, less the share that turn the other way.
double clockwise_majority(const Mount& mount, const Pairs& pairs);

// The cloud's own frame, unless another explains the pairs better. `metre` is in the cloud's unit.
Mount locate(const Pairs& pairs, double metre, bool is_in_own_frame = false);

}  // namespace sgpc
