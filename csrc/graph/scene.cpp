#include "graph/scene.hpp"

namespace sgpc::graph {

Scene::Scene(const Cloud& cloud, bool zeros_are_missed, const Lattice& lattice)
    : count(cloud.count),
      points(cloud.points),
      labels(cloud.labels),
      packs_instances(labels && cloud.schema.packs_instances && size_of(labels->type) > 2),
      zeros_are_missed(zeros_are_missed),
      origin(lattice.origin) {
  for (size_t a = 0; a < 3; ++a) steps_per_unit[a] = 1 / lattice.step[a];
  for (const Attribute& attribute : cloud.attributes) {
    const bool is_integer = !is_float(attribute.type) && attribute.type != NumberType::boolean;
    if (attribute.name == "instance" && is_integer && !attribute.is_matrix) instances = attribute.channels[0];
  }
}

}  // namespace sgpc::graph
