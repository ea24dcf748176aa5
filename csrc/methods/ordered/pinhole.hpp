// A depth camera, as the encoder finds it in a cloud's rows.
#pragma once

#include <optional>

#include "methods/paths/groups.hpp"

namespace sgpc {

constexpr int kMostImageSide = kMostLanes;
constexpr size_t kMostPixelsPerRow = 8;  // Where a driver leaves out the pixels without depth.

// Across the image or down it: a point's coordinate is `(pixel - centre) * depth * slope`.
struct Lens {
  double centre = 0;
  double slope = 0;
};

struct Pinhole {
  std::array<int, 3> axes = {};  // The cloud's axes for the depth, across the image, and down it.
  int width = 0;
  int height = 0;
  Lens lenses[2];
  bool keeps_missed = false;  // Every pixel from `first_pixel` on has a row. Otherwise only points have.
  int first_pixel = 0;
};

struct Picture {
  Pinhole camera;
  Array<uint8_t> has_point;  // Of each pixel, line by line.
  double misfit = 0;         // About the farthest that a point is from its pixel's ray.
};

// Nothing unless the points are an image's pixels, line by line.
std::optional<Picture> find_picture(const ChunkSource& source);

}  // namespace sgpc
