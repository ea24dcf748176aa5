#include "sensor/geometry.hpp"

#include <algorithm>

namespace sgpc {
namespace {

constexpr size_t kBatch = 256;     // Rows, which are gathered in one loop and computed in another that fills vectors.
constexpr double kFarthest = 1e9;  // Of the sensor's units. Its square is far inside a float's range.
constexpr double kNearest = 1e-9;  // And so is this one's.

struct Frame {
  explicit Frame(const Mount& mount) {
    const std::array<Vector, 3> axes = mount.axes();
    x = axes[0].as<float>();
    y = axes[1].as<float>();
    z = axes[2].as<float>();
  }

  Triple<float> x, y, z;
};

// Short loops, since the processor can overlap only a few turns of a long one.
void measure_batch(const Sweep& sweep, const Frame frame, float (&axes)[3][kBatch], size_t count, const float* times,
                   float* ranges, Angle* azimuths, Angle* elevations) {
  auto& [xs, ys, zs] = axes;
  const auto put = [&](size_t i, const Triple<float>& point) {
    axes[0][i] = point.x;
    axes[1][i] = point.y;
    axes[2][i] = point.z;
  };
  const Motion motion = sweep.motion;
  const Laser laser = sweep.laser;
  for (size_t i = 0; i < count; ++i) {
    const Triple<float> offset{xs[i], ys[i], zs[i]};
    put(i, {frame.x.dot(offset), frame.y.dot(offset), frame.z.dot(offset)});
  }
  if (times) {
    SGPC_INDEPENDENT for (size_t i = 0; i < count; ++i) put(i, motion.to_sensor({xs[i], ys[i], zs[i]}, times[i]));
  }
  alignas(64) float runs[kBatch];
  SGPC_INDEPENDENT for (size_t i = 0; i < count; ++i) {
    const float square = std::max(xs[i] * xs[i] + ys[i] * ys[i] - laser.aside * laser.aside, 1e-12f);
    zs[i] -= laser.height;
    runs[i] = std::sqrt(square);
    ranges[i] = std::sqrt(square + zs[i] * zs[i]);
  }
  SGPC_INDEPENDENT for (size_t i = 0; i < count; ++i) {
    azimuths[i] = arctangent(ys[i] * runs[i] - xs[i] * laser.aside, xs[i] * runs[i] + ys[i] * laser.aside);
  }
  SGPC_INDEPENDENT for (size_t i = 0; i < count; ++i) elevations[i] = arctangent(zs[i], runs[i]);
}

bool are_consecutive(const int32_t* rows, size_t count) {
  int32_t differences = 0;
  for (size_t i = 0; i < count; ++i) differences |= rows[i] ^ (rows[0] + int32_t(i));
  return differences == 0;
}

}  // namespace

template <>
void measure_shots<kTarget>(const Sweep& sweep, const Points& points, Shots& shots, size_t first) {
  const Frame frame(sweep.mount);
  const double origin[3] = {sweep.mount.origin.x, sweep.mount.origin.y, sweep.mount.origin.z};
  const double inverse_scale = 1 / sweep.mount.scale;
  for (size_t done = 0; done < sweep.count; done += kBatch) {
    const size_t count = std::min(kBatch, sweep.count - done);
    const int32_t* rows = sweep.rows ? sweep.rows + done : nullptr;
    const bool is_scattered = rows && !are_consecutive(rows, count);
    alignas(64) float offsets[3][kBatch];
    for (int axis = 0; axis < 3; ++axis) {
      alignas(64) double gathered[kBatch];
      const double* values = points.axes[axis].data();
      for (size_t i = 0; is_scattered && i < count; ++i) gathered[i] = values[rows[i]];
      values = is_scattered ? gathered : values + (rows ? rows[0] : done);
      for (size_t i = 0; i < count; ++i) {
        const double offset = (values[i] - origin[axis]) * inverse_scale;
        const double size = std::abs(offset);
        offsets[axis][i] = float((int{size < kFarthest} & int{size > kNearest}) ? offset : 0);
      }
    }
    measure_batch(sweep, frame, offsets, count, sweep.times ? sweep.times + done : nullptr, &shots.ranges[first + done],
                  &shots.azimuths[first + done], &shots.elevations[first + done]);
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
    const float* ranges = &shots.ranges[done];
    const Angle* azimuths = &shots.azimuths[done];
    const Angle* elevations = &shots.elevations[done];
    alignas(64) float xs[kBatch], ys[kBatch], zs[kBatch];
    for (size_t i = 0; i < count; ++i) {
      const auto [rise, run] = heading(elevations[i]);
      xs[i] = ranges[i] * run;
      zs[i] = ranges[i] * rise + laser.height;
    }
    for (size_t i = 0; i < count; ++i) {
      const auto [left, ahead] = heading(azimuths[i]);
      ys[i] = xs[i] * left + laser.aside * ahead;
      xs[i] = xs[i] * ahead - laser.aside * left;
    }
    for (size_t i = 0; sweep.times && i < count; ++i) {
      const Triple<float> moved = motion.from_sensor({xs[i], ys[i], zs[i]}, sweep.times[done + i]);
      xs[i] = moved.x;
      ys[i] = moved.y;
      zs[i] = moved.z;
    }
    const int32_t* rows = sweep.rows + done;
    const bool is_scattered = !are_consecutive(rows, count);
    const auto fill = [&](Array<double>& axis, Triple<float> along, double start) {
      alignas(64) double placed[kBatch];
      double* values = is_scattered ? placed : &axis[rows[0]];
      for (size_t i = 0; i < count; ++i) values[i] = double{along.dot({xs[i], ys[i], zs[i]})} * scale + start;
      for (size_t i = 0; is_scattered && i < count; ++i) axis[rows[i]] = placed[i];
    };
    fill(points.axes[0], {frame.x.x, frame.y.x, frame.z.x}, origin.x);
    fill(points.axes[1], {frame.x.y, frame.y.y, frame.z.y}, origin.y);
    fill(points.axes[2], {frame.x.z, frame.y.z, frame.z.z}, origin.z);
  }
}

}  // namespace sgpc
