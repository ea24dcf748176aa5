#include "methods/paths/aims.hpp"

#include <algorithm>

#include "cloud/numbers.hpp"
#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kRowsPerSpot = 8;
constexpr size_t kMostSpots = 16;
constexpr size_t kRowsPerSampledSpot = 256;
constexpr double kBitsPerLongerLag = 0.3;  // What a doubling of the lag must save.
constexpr size_t kTrialRows = 128;         // Beyond four cycles.
constexpr double kLeastSaving = 0.25;      // Bits a row.

// Two axes of about this error, in bits.
SGPC_INLINE float bits_of_error(float error) {
  return float(load_unaligned<int32_t>(&error) - (127 << 23)) * (2.f / (1 << 23));
}

// Gives each row to the beam that was expected nearest to it.
class Tracker {
 public:
  Tracker(const Aims& aims, const Array<int32_t>* rows) : aims_(aims), rows_(rows) {}

  int beams() const { return cycle_.beams(); }

  void restart(int beams, int32_t row) {
    cycle_.restart(beams, row);
    for (int beam = 0; beam < beams; ++beam) {
      const int32_t last = row - beams + beam;
      beams_[beam].aim = aims_[std::max(last, 0)];
      beams_[beam].speed = last < beams ? RoughAim{} : beams_[beam].aim - aims_[last - beams];
    }
  }

  // Returns about the bits that the rows take. `advances` may be null.
  double follow(size_t begin, size_t end, int16_t* advances) {
    double bits = 0;
    for (size_t row = begin; row < end; ++row) {
      const RoughAim aim = aims_[row];
      cycle_.advance(rows_between(rows_, row));
      const auto start = cycle_.position();
      cycle_.advance();
      Choice best = {1, error_at(aim), 0};
      if (best.error > kGoodError * usual_error_) best = search(aim, start, best);
      bits += bits_of_error(best.error) + best.bits;
      if (advances) advances[row] = int16_t(best.advance);
      learn(aim, best.error);
      cycle_.shoot(int32_t(row));
    }
    return bits;
  }

 private:
  static constexpr float kGoodError = 2;       // In usual errors. No other beam is tried.
  static constexpr float kTolerableError = 6;  // A beam that is farther is no match, unless it has long been silent.
  static constexpr float kSurpriseBits = 5;    // Of any turn but the next.
  static constexpr float kBitsPerPass = 0.25f;

  struct Beam {
    RoughAim aim, speed;
  };
  struct Choice {
    int advance;
    float error;
    float bits;  // Of the turn itself.
  };

  SGPC_INLINE float error_at(const RoughAim& aim) const {
    const Beam& beam = beams_[cycle_.beam()];
    const float noise = aim.noise + beam.aim.noise;
    return (aim - beam.aim - beam.speed * float(cycle_.cycles_since_shot())).length() + noise;
  }

  // Leaves the cycle at the best choice.
  Choice search(const RoughAim& aim, std::array<int32_t, 2> start, Choice best) {
    auto best_position = cycle_.position();
    cycle_.go_to(start);
    for (int advance = 0; advance <= most_advance(beams()); cycle_.advance(), ++advance) {
      const float error = error_at(aim);
      if (error * 4 > best.error) continue;
      const float bits = kSurpriseBits + kBitsPerPass * float(advance);
      const float silence = float(std::max(cycle_.cycles_since_shot() - 1, 0));
      const float tolerable = kTolerableError * usual_error_ + 0.25f * silence * beams_[cycle_.beam()].speed.length();
      if (error < tolerable && bits_of_error(error) + bits < bits_of_error(best.error) + best.bits) {
        best = {advance, error, bits};
        best_position = cycle_.position();
        if (error < kGoodError * usual_error_) break;
      }
    }
    cycle_.go_to(best_position);
    return best;
  }

  SGPC_INLINE void learn(const RoughAim& aim, float error) {
    Beam& beam = beams_[cycle_.beam()];
    if (const int32_t cycles = cycle_.cycles_since_shot()) {
      const RoughAim speed = (aim - beam.aim) * (1 / float(cycles));
      beam.speed = error < kGoodError * (aim.noise + beam.aim.noise) ? (beam.speed + speed) * 0.5f : speed;
    }
    beam.aim = aim;
    // This settles at the median.
    usual_error_ = usual_error_ == 0 ? error : usual_error_ * (error > usual_error_ ? 1.0625f : 1 / 1.125f);
  }

  const Aims& aims_;
  const Array<int32_t>* rows_;
  Cycle cycle_;
  Beam beams_[kMostBeams];
  float usual_error_ = 0;
};

// The lag that fits best counts the beams that hit something, so a few more are tried too.
int count_beams(const Aims& aims, const Array<int32_t>* rows, size_t begin, size_t end, int most, int present) {
  const int lag = fit_lag(aims, begin, end, most).lag;
  const size_t warm = std::min(begin + 2 * lag, end);
  const size_t trial_end = std::min(warm + kTrialRows + 2 * lag, end);
  const auto try_beams = [&](int beams) {
    Tracker tracker(aims, rows);
    tracker.restart(beams, int32_t(begin));
    tracker.follow(begin, warm, nullptr);
    return tracker.follow(warm, trial_end, nullptr);
  };
  int best = present ? present : 1;
  double least = try_beams(best) - (present ? kLeastSaving * double(trial_end - warm) : 0);
  int failures = 0;
  for (int beams = lag; beams <= most && failures < 2; ++beams) {
    if (beams == present) break;
    const double bits = try_beams(beams);
    failures += bits >= least;
    if (bits < least) {
      best = beams;
      least = bits;
    }
  }
  return best;
}

}  // namespace

LagFit fit_lag(const Aims& aims, size_t begin, size_t end, int most_lag) {
  const size_t count = end - begin;
  most_lag = int(std::clamp<size_t>(count / 4, 1, most_lag));
  const size_t span = 2 * most_lag + kRowsPerSpot;
  if (count < span) return {1, 0};
  const Sample spots(count - span + 1, std::clamp<size_t>(count / kRowsPerSampledSpot, 4, kMostSpots));
  std::vector<float> bits(most_lag + 1);
  std::vector<RoughAim> window(span);
  for (const uint32_t spot : spots) {
    for (size_t i = 0; i < span; ++i) window[i] = aims[begin + spot + i];
    for (int lag = 1; lag <= most_lag; ++lag) {
      for (size_t i = span - kRowsPerSpot; i < span; ++i) {
        const RoughAim bend = window[i] - window[i - lag] * 2 + window[i - 2 * lag];
        bits[lag] += bits_of_error(bend.length() / window[i].noise + 2);
      }
    }
  }
  const auto cost = [&](int lag) {
    return bits[lag] / double(spots.size() * kRowsPerSpot) + kBitsPerLongerLag * rough_log2(lag);
  };
  int best = 1;
  for (int lag = 2; lag <= most_lag; ++lag) best = cost(lag) < cost(best) ? lag : best;
  return {best, cost(best)};
}

Turns find_turns(const Aims& aims, const Array<int32_t>* rows) {
  const size_t count = aims.size();
  const int most = std::min(std::max(4 * fit_lag(aims, 0, count, kMostBeams).lag, 16), kMostBeams);
  Turns turns;
  turns.advances.resize(count);
  Tracker tracker(aims, rows);
  for (size_t begin = 0; begin < count; begin += kBeamBlock) {
    const size_t end = std::min(begin + kBeamBlock, count);
    const int beams = count_beams(aims, rows, begin, end, most, tracker.beams());
    if (beams != tracker.beams()) tracker.restart(beams, int32_t(begin));
    turns.beam_counts.push_back(beams);
    tracker.follow(begin, end, turns.advances.data());
  }
  return turns;
}

}  // namespace sgpc
