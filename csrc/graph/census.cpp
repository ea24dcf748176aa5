#include "graph/census.hpp"

#include <numeric>

#include "graph/index_map.hpp"

namespace sgpc::graph {

Census take_census(const Scene& scene) {
  if (!scene.labels) return {};
  IndexMap seen;
  std::vector<size_t> counts;
  Block block;
  for (size_t first = 0; first < scene.count; first += kBlockRows) {
    SGPC_DISPATCH(load_labels)(scene, first, false, block);
    for (size_t row = 0; row < block.count; ++row) {
      const auto index = size_t(seen.insert(uint64_t(block.class_ids[row])));
      if (index == counts.size()) counts.push_back(0);
      ++counts[index];
    }
  }
  std::vector<size_t> ranked(counts.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::stable_sort(ranked.begin(), ranked.end(), [&](size_t a, size_t b) { return counts[a] > counts[b]; });
  Census census;
  for (const size_t index : ranked) {
    Classes& list = census.common.size() < kMaxClasses ? census.common : census.rare;
    list.push_back(widened(int64_t(seen.keys()[index]), scene.labels->type));
  }
  std::sort(census.common.begin(), census.common.end());
  return census;
}

std::vector<int64_t> listed_layers(const Classes& classes, const Schema& schema, Layer otherwise) {
  const IndexMap indices(classes);
  std::vector<int64_t> layers(classes.size(), otherwise);
  for (const SemanticClass& known : schema.classes) {
    if (const int32_t index = indices.find(uint64_t(known.id)); index != IndexMap::kMissing)
      layers[index] = known.layer;
  }
  return layers;
}

}  // namespace sgpc::graph
