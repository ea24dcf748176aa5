// Between points and shots. A shot is a range, an azimuth and an elevation, from a laser on a sensor that may move.
#pragma once

#include "sensor/algebra.hpp"
#include "sensor/angles.hpp"
#include "util/target.hpp"

namespace sgpc {

// Where a sensor stands at time 0. In its own frame it spins about z, toward rising azimuth.
struct Mount {
  Vector origin;
  double tilt[2] = {};  // x and y of the quaternion (1, x, y, 0) that turns the cloud's z into the spin axis.
  bool is_clockwise = false;
  double scale = 1;  // The cloud's units in one of the sensor's.

  // The sensor's x, y and z in the cloud's frame. y is mirrored if it spins clockwise.
  std::array<Vector, 3> axes() const {
    const auto [x, y] = tilt;
    const double shrink = 1 / (1 + x * x + y * y);
    return {Vector{1 + x * x - y * y, 2 * x * y, -2 * y} * shrink,
            Vector{2 * x * y, 1 - x * x + y * y, 2 * x} * (is_clockwise ? -shrink : shrink),
            Vector{2 * y, -2 * x, 1 - x * x - y * y} * shrink};
  }

  void spin_about(const Vector& axis) {
    const Vector up = axis.unit() * (axis.z < 0 ? -1 : 1);
    tilt[0] = -up.y / (1 + up.z);
    tilt[1] = up.x / (1 + up.z);
  }
};

// A scan that was compensated for motion has each point where the sensor saw it from at the time. The sensor leaves its
// mount at a steady speed, in its own frame. Time is in sweeps, and yaw is part of the azimuth.
struct Motion {
  Triple<float> shift;        // In one sweep.
  float roll = 0, pitch = 0;  // Likewise, in radians.

  bool is_still() const { return shift.dot(shift) == 0 && roll == 0 && pitch == 0; }

  // How far the sensor has come.
  SGPC_INLINE Motion at(float time) const { return {shift * time, roll * time, pitch * time}; }

  // Small turns as three shears, which `to_sensor` undoes exactly.
  SGPC_INLINE Triple<float> from_sensor(Triple<float> point, float time) const {
    const Motion pose = at(time);
    point.x += pose.pitch * point.z;
    point.y -= pose.roll * point.z;
    point.z += pose.roll * point.y - pose.pitch * point.x;
    return point + pose.shift;
  }

  SGPC_INLINE Triple<float> to_sensor(Triple<float> point, float time) const {
    const Motion pose = at(time);
    point = point - pose.shift;
    point.z -= pose.roll * point.y - pose.pitch * point.x;
    point.y += pose.roll * point.z;
    point.x -= pose.pitch * point.z;
    return point;
  }
};

struct Laser {
  float height = 0, aside = 0;  // Where it sits: above the sensor's origin, and to the left of its own beam.
  Angle azimuth = 0;            // From the rotor's.
  Angle elevation = 0;
};

struct Shots {
  void resize(size_t count) {
    ranges.resize(count);
    azimuths.resize(count);
    elevations.resize(count);
  }

  Array<float> ranges;
  Array<Angle> azimuths, elevations;
};

// Some rows of a cloud that one laser shot.
struct Sweep {
  Mount mount;
  Motion motion;
  Laser laser;
  size_t count = 0;
  const int32_t* rows = nullptr;  // Null for the first `count`.
  const float* times = nullptr;   // Null if the sensor stands still.
};

// Fills `shots` from `first` on. A point that is not finite, or absurdly far, is taken to be at the mount.
template <Target>
void measure_shots(const Sweep& sweep, const Points& points, Shots& shots, size_t first);

// Fills the sweep's rows from the first of `shots`.
template <Target>
void place_shots(const Sweep& sweep, const Shots& shots, Points& points);

}  // namespace sgpc
