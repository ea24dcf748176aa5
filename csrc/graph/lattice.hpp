// The choice of a graph's lattice. Its step sets the scale of everything: a room, a street or a survey.
#pragma once

#include "cloud/cloud.hpp"
#include "graph/node.hpp"

namespace sgpc::graph {

// In metres. Points of a class this close are one thing, in any scene large enough to be outdoors.
constexpr double kStreetReach = 0.5;

// Some valid points, and about how many the cloud has.
struct Sample {
  Points points;
  size_t valid_count;
};

Sample sample_points(const Cloud& cloud, bool zeros_are_missed);

Lattice choose_lattice(const Cloud& cloud, bool zeros_are_missed);

}  // namespace sgpc::graph
