// The mount, the motion and the lasers' heights under which each laser keeps one elevation.
#pragma once

#include "sensor/mount.hpp"
#include "sensor/sensor.hpp"

namespace sgpc {

constexpr size_t kFewestPairs = 20;
constexpr int kMostRounds = 8;

// Which terms a fit may change, beside the heights. Each has those before it.
enum class Freedom { heights, mount, speed };

// Improves `calibration` from pairs that may be many shots apart. Returns how far off its laser's cone a point then
// usually is, in the sensor's unit.
double fit_cones(Pairs pairs, Freedom freedom, int most_rounds, Calibration& calibration);

}  // namespace sgpc
