// Boxes around groups of points, and the points inside boxes. Points are cut into slices that each have their own
// partial result, so there are no atomic operations, and the CPU and CUDA give the same bits.
#pragma once

#include "geometry/box.hpp"
#include "geometry/tree.hpp"

namespace sgpc::geometry {

struct BoxArrays {
  double *centers, *extents, *rotations;  // (count, 3), (count, 3) and (count, 3, 3) with the axes as columns.
  int64_t count;

  SGPC_BODY Box load(int64_t i) const {
    const double* r = rotations + 9 * i;
    const Axes rows{Vec3::from(r), Vec3::from(r + 3), Vec3::from(r + 6)};
    return {Vec3::from(centers + 3 * i), Vec3::from(extents + 3 * i), rows.transposed()};
  }

  SGPC_BODY void store(int64_t i, const Box& box) const {
    const Axes rows = box.axes.transposed();
    box.center.store(centers + 3 * i);
    box.extent.store(extents + 3 * i);
    rows.u.store(rotations + 9 * i);
    rows.v.store(rotations + 9 * i + 3);
    rows.w.store(rotations + 9 * i + 6);
  }
};

template <class T>
struct FitJob {
  const T* points;        // (point_count, 3)
  const int64_t* groups;  // (point_count,). A row outside [0, boxes.count), or not finite, is in no group.
  int64_t point_count;
  bool upright;
  BoxArrays boxes;
};

// Adds every point to its group's entry of `totals`, which are Moments or Spans.
template <class T, class Total, class Launcher>
void add_by_group(const FitJob<T>& job, Total* totals, Launcher& launcher) {
  const int64_t groups = job.boxes.count;
  const int64_t slice_size = greater(4 * groups, int64_t(std::sqrt(double(job.point_count))));
  const int64_t slices = blocks(job.point_count, slice_size);
  Total* partial = launcher.template allocate<Total>(slices * groups);
  launcher.each(
      slices * groups, [=] SGPC_HOST_DEVICE(int64_t i) { partial[i] = totals[i % groups]; }, 65536);
  const auto add_slice = [=] SGPC_HOST_DEVICE(int64_t slice) {
    Total* own = partial + slice * groups;
    int64_t held = 0;  // Neighbouring rows mostly share a group, whose total then stays in registers.
    Total total = own[held];
    for (int64_t row = slice * slice_size; row < lesser((slice + 1) * slice_size, job.point_count); ++row) {
      const Vec3 point = Vec3::from(job.points + 3 * row);
      const int64_t group = job.groups[row];
      const bool is_finite = dot(point, {}) == 0;  // Infinity times 0 is NaN.
      if (group < 0 || group >= groups || !is_finite) continue;
      if (group != held) {
        own[held] = total;
        held = group;
        total = own[held];
      }
      total.add(point);
    }
    own[held] = total;
  };
  launcher.each(slices, add_slice, blocks(16384, slice_size));
  launcher.each(groups, [=] SGPC_HOST_DEVICE(int64_t group) {
    Total total = totals[group];
    for (int64_t slice = 0; slice < slices; ++slice) total.merge(partial[slice * groups + group]);
    totals[group] = total;
  });
}

template <class T, class Launcher>
void run(const FitJob<T>& job, Launcher& launcher) {
  const int64_t groups = job.boxes.count;
  if (groups == 0) return;
  Moments* moments = launcher.template allocate<Moments>(groups);
  Span* spans = launcher.template allocate<Span>(groups);
  launcher.each(groups, [=] SGPC_HOST_DEVICE(int64_t i) { moments[i] = Moments(); });
  add_by_group(job, moments, launcher);
  launcher.each(groups, [=] SGPC_HOST_DEVICE(int64_t i) {
    spans[i] = Span(moments[i].mean(), job.upright ? upright_axes(moments[i]) : principal_axes(moments[i]));
  });
  add_by_group(job, spans, launcher);
  launcher.each(groups, [=] SGPC_HOST_DEVICE(int64_t i) { job.boxes.store(i, spans[i].box()); });
}

template <class T>
struct PatchJob {
  const T* points;                     // (point_count, 3)
  const int64_t *labels, *box_labels;  // (point_count,) and (boxes.count,), or both null.
  int64_t point_count;
  BoxArrays boxes;
  int64_t size;      // Of a patch; 0 only counts.
  int64_t* counts;   // (boxes.count,): the points in each box, before thinning.
  int64_t* indices;  // (boxes.count, size), -1 on entry.
  T* patches;        // (boxes.count, size, 3) in the box's frame, 0 on entry.
};

// Counts the points of [begin, end) that belong to a box. If `rank` of its points come before them, stores them too.
template <class T>
SGPC_BODY int64_t visit_slice(const PatchJob<T>& job, int64_t patch, int64_t begin, int64_t end, int64_t rank = -1) {
  const Box box = job.boxes.load(patch);
  const int64_t label = job.labels ? job.box_labels[patch] : 0;
  int64_t found = 0;
  for (int64_t row = begin; row < lesser(end, job.point_count); ++row) {
    if (job.labels && job.labels[row] != label) continue;
    const Vec3 point = Vec3::from(job.points + 3 * row);
    if (!box.contains(point)) continue;
    const int64_t own_rank = rank + found++;
    if (rank < 0) continue;
    const int64_t total = greater(job.counts[patch], job.size);
    if (own_rank * job.size % total >= job.size) continue;  // Thins evenly: the first point of each place stays.
    const int64_t place = patch * job.size + own_rank * job.size / total;
    job.indices[place] = row;
    box.to_local(point).store(job.patches + 3 * place);
  }
  return found;
}

template <class T>
SGPC_BODY bool may_overlap(const Box& box, const Bounds<T>& bounds) {
  const Vec3 reach = box.reach();
  const Vec3 gap = highest(Vec3::from(bounds.low) - box.center, box.center - Vec3::from(bounds.high));
  const double slack = 0.01 * dot(reach, {1, 1, 1});  // Allows for a rotation that was rounded.
  return gap.x <= reach.x + slack && gap.y <= reach.y + slack && gap.z <= reach.z + slack;
}

template <class T, class Launcher>
void run(const PatchJob<T>& job, Launcher& launcher) {
  const int64_t slice_size = greater<int64_t>(64, blocks(job.point_count, 2048));
  const int64_t slices = blocks(job.point_count, slice_size);
  const int64_t pairs = job.boxes.count * slices;
  Bounds<T>* bounds = launcher.template allocate<Bounds<T>>(slices);
  int64_t* ranks = launcher.template allocate<int64_t>(pairs);
  launcher.each(slices, [=] SGPC_HOST_DEVICE(int64_t slice) {
    auto around = Bounds<T>::none();
    for (int64_t row = slice * slice_size; row < lesser((slice + 1) * slice_size, job.point_count); ++row) {
      around.add(Point<T>::load(job.points, nullptr, row, 0));
    }
    bounds[slice] = around;
  });
  launcher.each(pairs, [=] SGPC_HOST_DEVICE(int64_t i) {
    const int64_t patch = i / slices;
    const int64_t begin = i % slices * slice_size;
    const bool is_near = may_overlap(job.boxes.load(patch), bounds[i % slices]);
    ranks[i] = is_near ? visit_slice(job, patch, begin, begin + slice_size) : 0;
  });
  launcher.each(job.boxes.count, [=] SGPC_HOST_DEVICE(int64_t patch) {
    int64_t total = 0;
    for (int64_t i = patch * slices; i < (patch + 1) * slices; ++i) {
      const int64_t found = ranks[i];
      ranks[i] = found ? total : -1;
      total += found;
    }
    job.counts[patch] = total;
  });
  if (job.size == 0) return;
  launcher.each(pairs, [=] SGPC_HOST_DEVICE(int64_t i) {
    if (ranks[i] < 0) return;
    const int64_t begin = i % slices * slice_size;
    visit_slice(job, i / slices, begin, begin + slice_size, ranks[i]);
  });
}

}  // namespace sgpc::geometry
