// The rows of a scan that are shots, and their ranges and directions as an encoder measures them.
#pragma once

#include "methods/scan/precision.hpp"

namespace sgpc {

// A calibration's sweeps, ring by ring.
class Sweeps {
 public:
  explicit Sweeps(const Calibration& calibration);

  // Valid until the next call.
  Sweep of(const Tracks& tracks, int ring);

  const Calibration& calibration;

 private:
  Array<float> firing_times_;  // Empty if the sensor stands still.
  Array<float> times_;
};

// Entries with their groups. Only an encoder has them measured.
struct ShotList {
  // Each entry's shot, and its group. The rows that cannot be shots become strays.
  void measure(const ScanSource& source, Sweeps& sweeps);

  // Leaves only the shots of `all`. Returns each row's group.
  Array<uint8_t> keep_shots(const Tracks& all, const Precision& precision);

  const Tracks* tracks = nullptr;
  Array<uint8_t> groups;
  Shots measured;

 private:
  Tracks kept_;
};

}  // namespace sgpc
