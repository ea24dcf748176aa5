#include "graph/scene.hpp"

#include <limits>

#include "cloud/loops.hpp"
#include "util/portable.hpp"

namespace sgpc::graph {
namespace {

constexpr int kClassBits = 16;  // Of a label that has an instance id too.

Channel from_row(Channel channel, size_t row) {
  channel.data += ptrdiff_t(row) * channel.stride;
  return channel;
}

}  // namespace

template <>
void load_positions<kTarget>(const Scene& scene, size_t first, Block& block) {
  Cloud rows;
  rows.count = block.count = std::min(kBlockRows, scene.count - first);
  for (size_t a = 0; a < 3; ++a) rows.points[a] = from_row(scene.points[a], first);
  auto& [x, y, z] = block.positions;
  load_points_into<kTarget>(rows, {x, y, z});

  const Vec3 origin = scene.origin;
  const Vec3 scale = scene.steps_per_unit;
  const int keeps_zeros = !scene.zeros_are_missed;
  for (size_t row = 0; row < rows.count; ++row) {
    const int is_finite = x[row] * 0 + y[row] * 0 + z[row] * 0 == 0;
    const int is_valid = is_finite & (keeps_zeros | int(x[row] != 0) | int(y[row] != 0) | int(z[row] != 0));
    SGPC_UNROLLED for (size_t a = 0; a < 3; ++a) {
      double steps = (block.positions[a][row] - origin[a]) * scale[a];
      steps = steps > -kMaxSteps ? steps : -kMaxSteps;
      steps = steps < kMaxSteps ? steps : kMaxSteps;
      block.positions[a][row] = is_valid ? steps : kNowhere;
    }
  }
  for (auto& axis : block.positions) std::fill(axis + rows.count, axis + kBlockRows, kNowhere);
}

template <>
void load_labels<kTarget>(const Scene& scene, size_t first, bool with_instances, Block& block) {
  const size_t count = block.count = std::min(kBlockRows, scene.count - first);
  if (scene.labels) load_integers_into<kTarget>(from_row(*scene.labels, first), count, block.class_ids);
  std::fill(block.class_ids + (scene.labels ? count : 0), block.class_ids + kBlockRows, 0);
  if (with_instances && scene.instances) {
    load_integers_into<kTarget>(from_row(*scene.instances, first), count, block.instances);
  } else if (with_instances) {
    const int64_t mask = scene.packs_instances ? -1 : 0;
    for (size_t row = 0; row < count; ++row) block.instances[row] = block.class_ids[row] >> kClassBits & mask;
  }
  if (!scene.packs_instances) return;
  for (int64_t& id : block.class_ids) id &= (1 << kClassBits) - 1;
}

}  // namespace sgpc::graph
