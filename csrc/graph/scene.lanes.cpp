#include "graph/scene.hpp"

#include "cloud/loops.hpp"
#include "graph/batches.hpp"

namespace sgpc::graph {
namespace {

constexpr int kClassBits = 16;  // Of a label that has an instance id too.
constexpr int64_t kInfinityBits = int64_t{0x7FF} << 52;

Channel from_row(Channel channel, size_t row) {
  channel.data += ptrdiff_t(row) * channel.stride;
  return channel;
}

}  // namespace

template <>
void load_positions<kTarget>(const Scene& scene, size_t first, Block& block) {
  Cloud rows;
  block.count = std::min(kBlockRows, scene.count - first);
  rows.count = block.count;
  for (size_t a = 0; a < 3; ++a) rows.points[a] = from_row(scene.points[a], first);
  auto& [x, y, z] = block.positions;
  load_points_into<kTarget>(rows, {x, y, z});

  for (auto& axis : block.positions) std::fill(axis + rows.count, axis + kBlockRows, INFINITY);

  const Vec3 origin = scene.origin;
  const Vec3 scale = scene.steps_per_unit;
  const Doubles limit = Doubles{} + kMaxSteps;
  const Longs zeros_count = Longs{} + !scene.zeros_are_missed;
  for (size_t row = 0; row < kBlockRows; row += kDoubleWidth) {
    Doubles* vectors[3];
    Longs largest = zeros_count;  // Without their signs, floats rise with their bits, and NaN is above infinity.
    SGPC_UNROLLED for (size_t a = 0; a < 3; ++a) {
      vectors[a] = reinterpret_cast<Doubles*>(block.positions[a] + row);
      const Longs size = Longs(*vectors[a]) & INT64_MAX;
      largest = size > largest ? size : largest;
    }
    // Neither all zeros nor infinite.
    const Longs is_valid = ((largest - 1) & INT64_MAX) < kInfinityBits - 1;
    SGPC_UNROLLED for (size_t a = 0; a < 3; ++a) {
      const Doubles steps = lower(higher((*vectors[a] - origin[a]) * scale[a], -limit), limit);
      *vectors[a] = is_valid ? steps : Doubles{} + kNowhere;
    }
  }
}

template <>
void load_labels<kTarget>(const Scene& scene, size_t first, bool with_instances, Block& block) {
  const size_t count = std::min(kBlockRows, scene.count - first);
  block.count = count;
  if (scene.labels) load_integers_into<kTarget>(from_row(*scene.labels, first), count, block.class_ids);
  std::fill(block.class_ids + (scene.labels ? count : 0), block.class_ids + kBlockRows, 0);
  if (with_instances && scene.instances) {
    load_integers_into<kTarget>(from_row(*scene.instances, first), count, block.instances);
  } else if (with_instances) {
    const int64_t mask = scene.packs_instances ? -1 : 0;
    for (size_t row = 0; row < count; ++row) block.instances[row] = block.class_ids[row] >> kClassBits & mask;
  }
  if (with_instances) std::fill(block.instances + count, block.instances + kBlockRows, 0);
  if (!scene.packs_instances) return;
  for (int64_t& id : block.class_ids) id &= (1 << kClassBits) - 1;
}

}  // namespace sgpc::graph
