#include "version1/octree/folding.hpp"

#include "util/parallel.hpp"

namespace sgpc::version1 {
namespace {

constexpr int kFirstView = Window::kSlots + 3, kFirstHint = kFirstView + kViewInputs;
constexpr int kInputs = kFirstHint + kHints, kWidth = 128, kOutputs = 96;
constexpr int kRecorded = 16;

// Targets: the number of members, then evenly chosen ones with x, y and z in a byte each.
void record(const SparseInputs<kInputs>& inputs, const Members& members, size_t cell, Samples& samples) {
  const int32_t first = members.starts[cell], count = members.starts[cell + 1] - first;
  int32_t targets[1 + kRecorded] = {count};
  for (int i = 0; i < kRecorded; ++i) {
    const float* place = members.places + 3 * (first + int64_t{2 * i + 1} * count / (2 * kRecorded));
    for (int axis = 0; axis < 3; ++axis) targets[1 + i] |= std::min(int32_t(place[axis] * 256), 255) << 8 * axis;
  }
  samples.add(inputs.dense().data(), kInputs, targets, 1 + kRecorded);
}

// A cell's points, in cell widths from its corner.
struct Points {
  int count;
  float x[16], y[16], z[16];

  SGPC_INLINE Points(const Proposal& proposal, int size) : count(std::max(size, 1)) {
    for (int i = 0; i < count; ++i) {
      const auto place = [&](int axis) {
        return size ? (float(proposal.places[3 * (size - 1 + i) + axis]) + 0.5f) / 256 : 0.5f;
      };
      x[i] = place(0), y[i] = place(1), z[i] = place(2);
    }
  }

  SGPC_INLINE bool is_near(int i, const float* place, float squared_reach) const {
    const float dx = x[i] - place[0], dy = y[i] - place[1], dz = z[i] - place[2];
    return dx * dx + dy * dy + dz * dz <= squared_reach;
  }
};

class ReachCheck {
 public:
  ReachCheck(const Key* keys, size_t count, const Proposal* proposals, const Members& members, float reach,
             uint8_t* sizes)
      : keys_(keys), count_(count), proposals_(proposals), members_(members), squared_(reach * reach), sizes_(sizes) {}

  enum Verdict { kHolds, kLeansOnOthers, kFails };

  Verdict judge(size_t cell) const {
    const Points points(proposals_[cell], sizes_[cell]);
    for (int i = 0; i < points.count; ++i) {
      const auto has_member = [&](size_t other, const float* shift) {
        for (int32_t row = members_.starts[other]; row < members_.starts[other + 1]; ++row) {
          const float* p = members_.places + 3 * row;
          const float place[3] = {p[0] + shift[0], p[1] + shift[1], p[2] + shift[2]};
          if (points.is_near(i, place, squared_)) return true;
        }
        return false;
      };
      if (!has_member(cell, kNoShift) && !any_adjacent(cell, has_member)) return kFails;
    }
    Verdict verdict = kHolds;
    for (int32_t row = members_.starts[cell]; row < members_.starts[cell + 1]; ++row) {
      const float* p = members_.places + 3 * row;
      if (has_point(points, p)) continue;
      verdict = kLeansOnOthers;
      const bool is_covered = any_adjacent(cell, [&](size_t other, const float* shift) {
        const float place[3] = {p[0] - shift[0], p[1] - shift[1], p[2] - shift[2]};
        return has_point(Points(proposals_[other], sizes_[other]), place);
      });
      if (!is_covered) return kFails;
    }
    return verdict;
  }

 private:
  static constexpr float kNoShift[3] = {};

  SGPC_INLINE bool has_point(const Points& points, const float* place) const {
    for (int i = 0; i < points.count; ++i) {
      if (points.is_near(i, place, squared_)) return true;
    }
    return false;
  }

  template <class Test>
  bool any_adjacent(size_t cell, Test test) const {
    for (int row = 0; row < 9; ++row) {
      const Key low = keys_[cell] + key_of(-1, row % 3 - 1, row / 3 - 1);
      for (const Key* key = std::lower_bound(keys_, keys_ + count_, low); key < keys_ + count_ && *key < low + 3;
           ++key) {
        const float shift[3] = {float(*key - low - 1), float(row % 3 - 1), float(row / 3 - 1)};
        if (test(size_t(key - keys_), shift)) return true;
      }
    }
    return false;
  }

  const Key* keys_;
  size_t count_;
  const Proposal* proposals_;
  Members members_;
  float squared_;
  const uint8_t* sizes_;
};

}  // namespace

void propose_points(const Key* keys, size_t count, const int8_t* hints, const Viewpoint& view, const Network& network,
                    const Members* members, int threads, Proposal* proposals) {
  network.expect_shape({kInputs, kWidth, kWidth, kOutputs});
  const size_t grain = std::max<size_t>(count / threads + 1, 2048);
  parallel_for(count, grain, network.samples ? 1 : threads, [&](size_t begin, size_t end) {
    on_vector_path([&](auto path) {
      Window window(keys, count, begin);
      SparseInputs<kInputs> inputs;
      for (size_t cell = begin; cell < end; ++cell) {
        inputs.clear();
        window.around(cell, [&](int slot) { inputs.set(slot, kOne); });
        set_view(inputs, kFirstView, Sight(keys[cell], view), view);
        for (int i = 0; i < kHints; ++i) {
          if (const int hint = hints[cell * kHints + i]) inputs.set(kFirstHint + i, 4 * hint);
        }
        alignas(64) int16_t first[kWidth], second[kWidth];
        alignas(64) int32_t sums[kOutputs];
        apply_rectified<kInputs, kWidth>(path, network.layers[0], inputs, first);
        apply_rectified<kWidth, kWidth>(path, network.layers[1], first, second);
        apply_linear<kWidth, kOutputs>(path, network.layers[2], second, sums);
        // An output of 1 is a quarter of the cell from its centre, or twice the points.
        uint8_t* places = proposals[cell].places;
        for (int i = 0; i < 3 * kProposed; ++i) places[i] = uint8_t(clamped(128 + (sums[i] >> (kSumBits - 6)), 0, 255));
        proposals[cell].density = uint8_t(clamped(sums[3 * kProposed] >> (kSumBits - 4), 0, 255));
        if (network.samples && members) record(inputs, *members, cell, *network.samples);
      }
    });
  });
}

void enforce_reach(const Key* keys, size_t count, const Proposal* proposals, const Members& members, float reach,
                   uint8_t* sizes) {
  const ReachCheck check(keys, count, proposals, members, reach, sizes);
  std::vector<int32_t> doubtful(count), leaning;
  for (size_t cell = 0; cell < count; ++cell) doubtful[cell] = int32_t(cell);
  // A cell that falls back to its centre takes away points that its neighbours may have leaned on.
  for (bool changed = true; changed; doubtful.swap(leaning), leaning.clear()) {
    changed = false;
    for (const int32_t cell : doubtful) {
      const auto verdict = sizes[cell] ? check.judge(cell) : ReachCheck::kHolds;
      if (verdict == ReachCheck::kFails) sizes[cell] = 0, changed = true;
      if (verdict == ReachCheck::kLeansOnOthers) leaning.push_back(cell);
    }
  }
}

void place_points(const Key* keys, size_t count, const Proposal* proposals, const uint8_t* sizes, const double* corner,
                  const double* widths, double* points) {
  for (size_t cell = 0; cell < count; ++cell) {
    const Points own(proposals[cell], sizes[cell]);
    for (int i = 0; i < own.count; ++i) {
      const float place[3] = {own.x[i], own.y[i], own.z[i]};
      for (int axis = 0; axis < 3; ++axis) {
        *points++ = corner[axis] + (coordinate(keys[cell], axis) + double{place[axis]}) * widths[axis];
      }
    }
  }
}

}  // namespace sgpc::version1
