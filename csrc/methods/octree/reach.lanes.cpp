// The encoder's check that folded points keep the bound, both ways. Lengths are in 2048ths of a cell, in which the
// middles of places and of packed points are whole numbers, so that floats are exact.

#include "methods/octree/set_points.hpp"

namespace sgpc {
namespace {

constexpr int kCellWidth = 2 << kPlaceBits;
// Half a diagonal is 1773.6, and a member is up to 1.8 from the middle of its place.
constexpr float kSquaredReach = 1771.f * 1771.f;
constexpr int kMostVectors = kLargestSet / kWidth;

// The points of one cell, a lane each.
class PointSet {
 public:
  SGPC_INLINE PointSet(const Proposals& proposals, size_t cell, int size)
      : vectors_(size > kWidth ? size / kWidth : 1) {
    for (int v = 0; v < vectors(); ++v) {
      const SetPoints packed(proposals, cell, size, v * kWidth);
      // Spare lanes are out of every member's reach, and need none.
      const Ints is_spare = v * kWidth + lane_numbers() >= size + (size == 0);
      SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) {
        axes_[v][axis] = to_floats(is_spare ? ints(4 * kCellWidth) : packed.along(axis) * (kCellWidth / kPointSteps));
      }
      is_reached_[v] = is_spare;
    }
  }

  // Whether a point is within reach of a member of the cell that lies `shift` away. Marks those that are.
  SGPC_INLINE bool meets(const Member& member, const std::array<int, 3>& shift = {}) {
    Ints is_near{};
    for (int v = 0; v < vectors(); ++v) {
      Floats squared{};
      SGPC_UNROLLED for (int axis = 0; axis < 3; ++axis) {
        const Floats gap = axes_[v][axis] - float(2 * place_along(member.place, axis) + 1 + shift[axis] * kCellWidth);
        squared += gap * gap;
      }
      is_reached_[v] |= squared <= kSquaredReach;
      is_near |= squared <= kSquaredReach;
    }
    return any(is_near);
  }

  SGPC_INLINE bool are_all_reached() const {
    Ints is_lost{};
    for (int v = 0; v < vectors(); ++v) is_lost |= ~is_reached_[v];
    return !any(is_lost);
  }

 private:
  SGPC_INLINE int vectors() const { return kMostVectors == 1 ? 1 : vectors_; }

  int vectors_;
  Floats axes_[kMostVectors][3];
  Ints is_reached_[kMostVectors];
};

enum class Verdict { holds, needs_neighbours, fails };

class ReachCheck {
 public:
  ReachCheck(const Level& level, const Proposals& proposals, const Cells& cells, const Array<uint8_t>& sizes)
      : level_(level), proposals_(proposals), cells_(cells), sizes_(sizes) {}

  SGPC_INLINE Verdict judge(size_t cell) const {
    PointSet points(proposals_, cell, sizes_[cell]);
    Verdict verdict = Verdict::holds;
    for (int32_t member = cells_.starts[cell]; member < cells_.starts[cell + 1]; ++member) {
      if (points.meets(cells_.members[member])) continue;
      if (!neighbours_reach(cell, cells_.members[member])) return Verdict::fails;
      verdict = Verdict::needs_neighbours;
    }
    return points.are_all_reached() || reaches_neighbours(cell, points) ? verdict : Verdict::fails;
  }

 private:
  SGPC_NOINLINE bool neighbours_reach(size_t cell, const Member& member) const {
    for (int neighbour = 0; neighbour < kAdjacent; ++neighbour) {
      const int32_t other = level_.neighbour(cell, neighbour);
      if (other < 0) continue;
      if (PointSet(proposals_, other, sizes_[other]).meets(member, steps_to(kAdjacent - 1 - neighbour))) return true;
    }
    return false;
  }

  SGPC_NOINLINE bool reaches_neighbours(size_t cell, PointSet points) const {
    for (int neighbour = 0; neighbour < kAdjacent; ++neighbour) {
      const int32_t other = level_.neighbour(cell, neighbour);
      if (other < 0) continue;
      for (int32_t member = cells_.starts[other]; member < cells_.starts[other + 1]; ++member) {
        points.meets(cells_.members[member], steps_to(neighbour));
      }
      if (points.are_all_reached()) return true;
    }
    return false;
  }

  const Level& level_;
  const Proposals& proposals_;
  const Cells& cells_;
  const Array<uint8_t>& sizes_;
};

}  // namespace

template <>
void enforce_reach<kTarget>(const Level& level, const Proposals& proposals, const Cells& cells, Array<uint8_t>& sizes) {
  const ReachCheck check(level, proposals, cells, sizes);
  Array<uint8_t> needs_neighbours(cells.size());
  Array<int32_t> doubtful;
  const auto judge = [&](size_t cell) {
    const Verdict verdict = check.judge(cell);
    needs_neighbours[cell] = verdict == Verdict::needs_neighbours;
    if (verdict != Verdict::fails) return;
    // A cell that falls back to its centre takes away points that its neighbours may have needed.
    sizes[cell] = 0;
    for (int neighbour = 0; neighbour < kAdjacent; ++neighbour) {
      const int32_t other = level.neighbour(cell, neighbour);
      if (other >= 0 && needs_neighbours[other]) doubtful.push_back(other);
    }
  };
  for (size_t cell = 0; cell < cells.size(); ++cell) judge(cell);
  while (!doubtful.empty()) {
    const int32_t cell = doubtful.back();
    doubtful.pop_back();
    if (needs_neighbours[cell]) judge(cell);
  }
}

}  // namespace sgpc
