#include "sensor/geometry.hpp"

#include <algorithm>

namespace sgpc {
namespace {

constexpr size_t kBatch = 256;     // Rows, which are gathered in one loop and computed in another that fills vectors.
constexpr double kFarthest = 1e9;  // Of the sensor's units. Its square is far inside a float's range.
constexpr double kNearest = 1e-9;  // And so is this one's.
constexpr float kNoTimes[kBatch] = {};

struct Frame {
  explicit Frame(const Mount& mount) {
    const std::array<Vector, 3> axes = mount.axes();
    x = axes[0].as<float>();
    y = axes[1].as<float>();
    z = axes[2].as<float>();
  }

  Triple<float> x, y, z;
};

void measure_batch(const Sweep& sweep, const Frame frame, const float (&offsets)[3][kBatch], size_t count,
                   const float* times, float* ranges, Angle* azimuths, Angle* elevations) {
  const Motion motion = sweep.motion;
  const Laser laser = sweep.laser;
  SGPC_INDEPENDENT for (size_t i = 0; i < count; ++i) {
    const Triple<float> offset{offsets[0][i], offsets[1][i], offsets[2][i]};
    const auto [x, y, z] = motion.to_sensor({frame.x.dot(offset), frame.y.dot(offset), frame.z.dot(offset)}, times[i]);
    const float rise = z - laser.height;
    const float square = x * x + y * y - laser.aside * laser.aside;
    const float run = std::sqrt(square > 1e-12f ? square : 1e-12f);
    ranges[i] = std::sqrt(run * run + rise * rise);
    azimuths[i] = arctangent(y * run - x * laser.aside, x * run + y * laser.aside);
    elevations[i] = arctangent(rise, run);
  }
}

}  // namespace

template <>
void measure_shots<kTarget>(const Sweep& sweep, const Points& points, Shots& shots, size_t first) {
  const Frame frame(sweep.mount);
  const double origin[3] = {sweep.mount.origin.x, sweep.mount.origin.y, sweep.mount.origin.z};
  const double inverse_scale = 1 / sweep.mount.scale;
  for (size_t done = 0; done < sweep.count; done += kBatch) {
    const size_t count = std::min(kBatch, sweep.count - done);
    alignas(64) float offsets[3][kBatch];
    for (int axis = 0; axis < 3; ++axis) {
      alignas(64) double gathered[kBatch];
      const double* values = points.axes[axis].data();
      for (size_t i = 0; sweep.rows && i < count; ++i) gathered[i] = values[sweep.rows[done + i]];
      values = sweep.rows ? gathered : values + done;
      for (size_t i = 0; i < count; ++i) {
        const double offset = (values[i] - origin[axis]) * inverse_scale;
        offsets[axis][i] = float((std::abs(offset) < kFarthest) & (std::abs(offset) > kNearest) ? offset : 0);
      }
    }
    measure_batch(sweep, frame, offsets, count, sweep.times ? sweep.times + done : kNoTimes,
                  &shots.ranges[first + done], &shots.azimuths[first + done], &shots.elevations[first + done]);
  }
}

template <>
void place_shots<kTarget>(const Sweep& sweep, const Shots& shots, Points& points) {
  const Frame frame(sweep.mount);
  const Motion motion = sweep.motion;
  const Laser laser = sweep.laser;
  const Vector origin = sweep.mount.origin;
  const double scale = sweep.mount.scale;
  for (size_t done = 0; done < sweep.count; done += kBatch) {
    const size_t count = std::min(kBatch, sweep.count - done);
    const float* times = sweep.times ? sweep.times + done : kNoTimes;
    const float* ranges = &shots.ranges[done];
    const Angle* azimuths = &shots.azimuths[done];
    const Angle* elevations = &shots.elevations[done];
    alignas(64) double placed[3][kBatch];
    SGPC_INDEPENDENT for (size_t i = 0; i < count; ++i) {
      const auto [left, ahead] = heading(azimuths[i]);
      const auto [rise, run] = heading(elevations[i]);
      const float level = ranges[i] * run;
      const auto [x, y, z] = motion.from_sensor(
          {level * ahead - laser.aside * left, level * left + laser.aside * ahead, ranges[i] * rise + laser.height},
          times[i]);
      const Vector point = (frame.x * x + frame.y * y + frame.z * z).as<double>() * scale + origin;
      placed[0][i] = point.x;
      placed[1][i] = point.y;
      placed[2][i] = point.z;
    }
    for (int axis = 0; axis < 3; ++axis) {
      double* values = points.axes[axis].data();
      for (size_t i = 0; i < count; ++i) values[sweep.rows[done + i]] = placed[axis][i];
    }
  }
}

}  // namespace sgpc
