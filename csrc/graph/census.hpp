// The classes in a cloud.
#pragma once

#include "graph/scene.hpp"

namespace sgpc::graph {

struct Census {
  Classes common;  // The classes that get nodes, in rising order.
  Classes rare;
};

template <Target>
Census take_census(const Scene& scene);

}  // namespace sgpc::graph
