// Rows go through in batches. Those of a batch that share a class and a grid cell are tested against each box at once.
#include "graph/membership.hpp"

#include "graph/batches.hpp"

namespace sgpc::graph {
namespace {

struct Batch {
  Doubles axes[3][kVectors];

  SGPC_INLINE Batch along(const Axes& rotated) const {
    Batch result;
    SGPC_UNROLLED for (int i = 0; i < 3; ++i) {
      const Vec3& axis = rotated.axis[i];
      SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) {
        result.axes[i][v] = axis[0] * axes[0][v] + axis[1] * axes[1][v] + axis[2] * axes[2][v];
      }
    }
    return result;
  }
};

SGPC_INLINE Lanes lanes_inside(const Batch& batch, const Bounds<double>& box) {
  const Doubles* x = batch.axes[0];
  const Doubles* y = batch.axes[1];
  const Doubles* z = batch.axes[2];
  return lanes_where([&](int v) {
    // The sign of a difference is exact.
    const Doubles low = lower(lower(x[v] - box.low[0], y[v] - box.low[1]), z[v] - box.low[2]);
    const Doubles high = lower(lower(box.high[0] - x[v], box.high[1] - y[v]), box.high[2] - z[v]);
    return lower(low, high) >= 0;
  });
}

// Gives `found(row, lanes, batch along the row's axes)` the lanes of one class that its boxes hold. Returns the others.
template <class Found>
SGPC_INLINE Lanes search_boxes(const Membership& membership, const BoxGrid& grid, const Batch& batch, Lanes lanes,
                               Found& found) {
  using Cells = int32_t __attribute__((vector_size(4 * kDoubleWidth)));
  const auto last = Doubles{} + double(grid.side - 1);
  alignas(64) int64_t cells[kBatchRows];
  SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) {
    const auto along = [&](int a) {
      const Doubles place = (batch.axes[a][v] - grid.corner[a]) * grid.cells_per_step[a];
      return __builtin_convertvector(lower(higher(place, Doubles{}), last), Cells);
    };
    reinterpret_cast<Longs*>(cells)[v] = __builtin_convertvector(along(0) * int32_t(grid.side) + along(1), Longs);
  }
  Lanes outside = 0;
  for_each_value(cells, lanes, [&](int64_t cell, Lanes left) {
    for (int32_t at = grid.starts[size_t(cell)]; left && at < grid.starts[size_t(cell) + 1]; ++at) {
      const Box& box = membership.boxes[grid.rows[at]];
      const Batch rotated = batch.along(box.axes);
      const Lanes inside = left & lanes_inside(rotated, box.own);
      found(grid.rows[at], inside, rotated);
      left &= ~inside;
    }
    outside |= left;
  });
  return outside;
}

// Calls `found` as above for all valid rows of a batch, and then `done(first row, number of rows)`.
template <class Found, class Done>
SGPC_INLINE void walk(const Membership& membership, const Scene& scene, size_t begin, size_t end, Found found,
                      Done done) {
  Block block;
  for (size_t first = begin; first < end; first += kBlockRows) {
    load_positions<kTarget>(scene, first, block);
    load_labels<kTarget>(scene, first, false, block);
    for (size_t at = 0; at < block.count; at += kBatchRows) {
      Batch batch;
      SGPC_UNROLLED for (int a = 0; a < 3; ++a) {
        SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) {
          batch.axes[a][v] = reinterpret_cast<const Doubles*>(block.positions[a] + at)[v];
        }
      }
      const Lanes valid = lanes_where([&](int v) { return batch.axes[0][v] < kNowhere; });
      for_each_value(block.class_ids + at, valid, [&](int64_t class_id, Lanes lanes) {
        const BoxGrid& grid = scene.labels ? membership.grid_of(class_id) : membership.grids[0];
        if (grid.side) lanes = search_boxes(membership, grid, batch, lanes, found);
        if (lanes) found(grid.remainder, lanes, batch.along(membership.boxes[grid.remainder].axes));
      });
      done(first + at, std::min<size_t>(kBatchRows, block.count - at));
    }
  }
}

// A tally, lane by lane.
struct WideTally {
  Doubles low[3] = {Doubles{} + INFINITY, Doubles{} + INFINITY, Doubles{} + INFINITY};
  Doubles high[3] = {Doubles{} - INFINITY, Doubles{} - INFINITY, Doubles{} - INFINITY};
  int64_t count = 0;

  SGPC_INLINE void add(Lanes lanes, const Batch& batch) {
    count += __builtin_popcount(lanes);
    SGPC_UNROLLED for (int v = 0; v < kVectors; ++v) {
      const Longs mask = mask_of(lanes >> v * kDoubleWidth);
      SGPC_UNROLLED for (int a = 0; a < 3; ++a) {
        low[a] = mask ? lower(low[a], batch.axes[a][v]) : low[a];
        high[a] = mask ? higher(high[a], batch.axes[a][v]) : high[a];
      }
    }
  }

  Tally total() const {
    Tally tally{{}, count};
    for (int lane = 0; lane < kDoubleWidth; ++lane) {
      tally.bounds.add({low[0][lane], low[1][lane], low[2][lane]}, {high[0][lane], high[1][lane], high[2][lane]});
    }
    return tally;
  }
};

}  // namespace

template <>
void assign_rows<kTarget>(const Membership& membership, const Scene& scene, size_t begin, size_t end,
                          int32_t* node_ids) {
  Ints ids = ints(-1);
  const auto found = [&](int32_t row, Lanes lanes, const Batch&) { ids = blend(lanes, row + 1, ids); };
  walk(membership, scene, begin, end, found, [&](size_t first, size_t count) {
    if (count == kBatchRows) {
      store(node_ids + first, ids);
    } else {
      for (size_t lane = 0; lane < count; ++lane) node_ids[first + lane] = ids[lane];
    }
    ids = ints(-1);
  });
}

template <>
Tallies tally_rows<kTarget>(const Membership& membership, const Scene& scene, size_t begin, size_t end) {
  Array<WideTally> wide(membership.boxes.size());
  const auto found = [&](int32_t row, Lanes lanes, const Batch& batch) { wide[row].add(lanes, batch); };
  walk(membership, scene, begin, end, found, [](size_t, size_t) {});
  Tallies tallies;
  for (const WideTally& each : wide) tallies.push_back(each.total());
  return tallies;
}

}  // namespace sgpc::graph
