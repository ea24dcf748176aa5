// A point's timing, which a walk knows beforehand: which return it is, and how long ago its beam last fired.
#pragma once

#include "methods/paths/beams.hpp"
#include "methods/paths/paths.hpp"

namespace sgpc {

// The pulses of the points, which may be some of the chunk's rows.
class PointPulses {
 public:
  PointPulses(const PathContext& context, bool wants_fine_times) : rows_(context.rows) {
    if (!context.has_pulses()) return;
    is_fine_ = wants_fine_times && !context.pulses->ticks.empty();
    times_ = is_fine_ ? context.pulses->ticks.data() : context.pulses->counts.data();
    context_ids_ = context.pulses->context_ids.data();
  }

  bool has_times() const { return times_ != nullptr; }
  int32_t ticks_per_pulse() const { return is_fine_ ? kFineTicks : 1; }
  int32_t kind(size_t point) const { return context_ids_ ? context_ids_[row(point)] : kSingleReturn; }
  int32_t ticks(size_t point, size_t before) const {
    return int32_t(uint32_t(times_[row(point)]) - uint32_t(times_[row(before)]));
  }

 private:
  static constexpr int32_t kFineTicks = 64;  // In a pulse.
  static constexpr int32_t kSingleReturn = timing::kIsLast + timing::kAfterLast + (1 << timing::kReturnShift);

  size_t row(size_t point) const { return rows_ ? (*rows_)[point] : point; }

  const Array<int32_t>* rows_;
  const int32_t* times_ = nullptr;
  const uint8_t* context_ids_ = nullptr;
  bool is_fine_ = false;
};

// Times that stray from whole pulses may be true, or only rounded. The points along `axis` tell which.
bool are_fine_times_better(const PathContext& context, const Predecessors& before, const Array<int32_t>& axis);

int32_t usual_ticks(const PointPulses& pulses, const Predecessors& before, size_t count);

// Fills one timing a point, and returns the longest lag among them.
int make_timings(const Raster& raster, const PointPulses& pulses, const Predecessors& before, int32_t usual_ticks,
                 Array<int32_t>& timings);

}  // namespace sgpc
