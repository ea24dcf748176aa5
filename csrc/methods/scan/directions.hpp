// A shot points where its laser and the rotor say, plus the corrections that its ring has had so far.
#pragma once

#include "fields/scalar.hpp"
#include "sensor/geometry.hpp"

namespace sgpc {

struct Correction {
  int32_t shot = 0;                // Along its ring.
  int64_t across = 0, upward = 0;  // In lateral steps at that shot's range.
  bool lasts = true;               // Otherwise it is for this shot alone.
};

using Corrections = std::vector<Correction>;

// One ring's shots as they decode so far.
struct RingShots {
  size_t count = 0;
  Shots shots;              // With the expected directions.
  Array<float> tolerances;  // Of each shot, in the sensor's unit.
};

// The corrections that keep each shot within its tolerance of the measured one, from `first` on, and close to it where
// that is worth their bits.
template <Target>
Corrections find_corrections(const RingShots& ring, const Shots& measured, size_t first);

template <Target>
void apply_corrections(const Corrections& corrections, RingShots& ring);

class CorrectionCoder {
 public:
  // Writes or reads those of a ring of `count` shots.
  template <class Coder>
  void code(Coder& coder, Corrections& corrections, size_t count) {
    const uint64_t total = totals_.code(coder, corrections.size());
    expect(total <= count, "a ring has too many corrections");
    corrections.resize(size_t(total));
    int64_t next = 0;
    for (Correction& correction : corrections) {
      const int64_t gap = gaps_.code(coder, correction.shot - next);
      expect(gap >= 0 && gap < int64_t(count) - next, "a correction lies past its ring");
      correction.shot = int32_t(next + gap);
      next += gap + 1;
      const bool is_close = gap < 2;
      const bool turns = turns_[last_axes_].code(coder, correction.across != 0);
      const bool rises = !turns || rises_[last_axes_].code(coder, correction.upward != 0);
      last_axes_ = turns + 2 * rises - 1;
      correction.across = turns ? across_.code_nonzero(coder, correction.across) : 0;
      correction.upward = rises ? upward_[turns].code_nonzero(coder, correction.upward) : 0;
      correction.lasts = lasts_[lasted_][is_close].code(coder, correction.lasts);
      lasted_ = correction.lasts;
    }
  }

 private:
  NumberModel totals_, gaps_{5}, across_, upward_[2];
  BitModel turns_[3], rises_[3], lasts_[2][2];
  int last_axes_ = 0;  // That the last correction turned: 0 across, 1 upward, 2 both.
  bool lasted_ = true;
};

}  // namespace sgpc
