// The classes in a cloud.
#pragma once

#include "graph/scene.hpp"

namespace sgpc::graph {

struct Census {
  Classes common;  // The classes that get nodes, in rising order.
  Classes rare;
};

Census take_census(const Scene& scene);

// Each class's layer by the schema, or `otherwise`.
std::vector<int64_t> listed_layers(const Classes& classes, const Schema& schema, Layer otherwise);

}  // namespace sgpc::graph
