#include "version1/octree/folding.hpp"

#include "version1/layers.hpp"

namespace sgpc::version1 {
namespace {

constexpr int kFirstView = Window::kSlots + 3;
constexpr int kFirstHint = kFirstView + kViewInputs;
constexpr int kInputs = kFirstHint + kHints;
constexpr int kHidden = 128;
constexpr int kOutputs = 96;

}  // namespace

template <>
std::vector<Proposal> propose_points<kTarget>(const std::vector<Key>& keys, const int8_t* hints, const Viewpoint& view,
                                              const Network& network) {
  network.expect_shape({kInputs, kHidden, kHidden, kOutputs});
  std::vector<Proposal> proposals(keys.size());
  Window window(keys.data(), keys.size());
  SparseInputs<kInputs> inputs;
  for (size_t cell = 0; cell < keys.size(); ++cell) {
    inputs.clear();
    window.around(cell, [&](int slot) { inputs.set(slot, kOne); });
    set_view(inputs, kFirstView, Sight(keys[cell], view), view);
    for (int i = 0; i < kHints; ++i) {
      if (const int hint = hints[cell * kHints + i]) inputs.set(kFirstHint + i, 4 * hint);
    }
    alignas(64) int16_t first[kHidden], second[kHidden];
    alignas(64) int32_t sums[kOutputs];
    apply_rectified<kInputs, kHidden>(network.layers[0], inputs, first);
    apply_rectified<kHidden, kHidden>(network.layers[1], first, second);
    apply_linear<kHidden, kOutputs>(network.layers[2], second, sums);
    // An output of 1 is a quarter of the cell from its centre, or twice the points.
    uint8_t* places = proposals[cell].places;
    for (int i = 0; i < 3 * kProposed; ++i) places[i] = uint8_t(clamped(128 + (sums[i] >> (kSumBits - 6)), 0, 255));
    proposals[cell].density = uint8_t(clamped(sums[3 * kProposed] >> (kSumBits - 4), 0, 255));
  }
  return proposals;
}

}  // namespace sgpc::version1
