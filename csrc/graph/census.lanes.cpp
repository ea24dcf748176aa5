#include "graph/census.hpp"

#include <numeric>

#include "graph/batches.hpp"
#include "graph/index_map.hpp"

namespace sgpc::graph {

template <>
Census take_census<kTarget>(const Scene& scene) {
  if (!scene.labels) return {};
  IndexMap seen;
  std::vector<size_t> counts;
  Block block;
  for (size_t first = 0; first < scene.count; first += kBlockRows) {
    load_labels<kTarget>(scene, first, false, block);
    for (size_t at = 0; at < block.count; at += kBatchRows) {
      const Lanes rows = (1 << std::min<size_t>(block.count - at, kBatchRows)) - 1;
      for_each_value(block.class_ids + at, rows, [&](int64_t class_id, Lanes lanes) {
        const auto index = size_t(seen.insert(uint64_t(class_id)));
        if (index == counts.size()) counts.push_back(0);
        counts[index] += __builtin_popcount(lanes);
      });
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

}  // namespace sgpc::graph
