// Which of a survey's two lasers shot each row, for the encoder.

#include <algorithm>

#include "fields/sample.hpp"
#include "methods/paths/directions.hpp"

namespace sgpc {
namespace {

// As turns in a queue of two beams.
constexpr int kSameLaser = -1;
constexpr int kOtherLaser = 1;

constexpr size_t kRecentRows = 5;  // A row's stride is its distance from the nearest of these.
constexpr float kFarStrides = 4;   // A row this far from both lasers' last is the other laser's, on a new line.
constexpr float kStrideRate = 1.03f;
constexpr float kBitsPerChange = 3;
constexpr double kLeastSaving = 0.75;  // Bits a row. With two lasers, the starts of lines are not foreseen.
constexpr size_t kTrialRows = 512;
constexpr size_t kTrials = 8;

// Fills the turns of `count` rows from `first` on, and returns about the bits that they save.
double assign_lasers(const BeamDirections& directions, size_t first, size_t count, int16_t* turns) {
  BeamDirection recent[kRecentRows];
  std::fill_n(recent, kRecentRows, directions[first]);
  BeamDirection other = recent[0];
  bool has_other = false;
  float usual_stride = 0;
  double saving = 0;
  for (size_t i = 1; i < count; ++i) {
    const BeamDirection direction = directions[first + i];
    const BeamDirection& last = recent[(i - 1) % kRecentRows];
    const float from_last = (direction - last).length() + 1;
    const float from_other = (direction - other).length() + 1;
    const bool changes = std::min(from_last, from_other) > kFarStrides * usual_stride || 2 * from_other < from_last;
    turns[i] = kSameLaser;
    if (changes) {
      turns[i] = has_other ? kOtherLaser : kNewBeam;
      has_other = true;
      saving += bits_of_error(from_last) - bits_of_error(from_other) - kBitsPerChange;
      other = last;
    }
    float stride = from_last;
    for (const BeamDirection& earlier : recent) stride = std::min(stride, (direction - earlier).length() + 1);
    recent[i % kRecentRows] = direction;
    // This settles at the upper quartile.
    const float factor = stride > usual_stride ? kStrideRate * kStrideRate * kStrideRate : 1 / kStrideRate;
    usual_stride = i <= kRecentRows ? stride : usual_stride * factor;
  }
  return saving;
}

}  // namespace

Turns track_two_lasers(const BeamDirections& directions) {
  const Array<int32_t> trials = spread_rows(directions.size() / kTrialRows, kTrials);
  Turns turns(kTrialRows);
  double saving = 0;
  for (const size_t trial : trials) saving += assign_lasers(directions, trial * kTrialRows, kTrialRows, turns.data());
  if (2 * saving < kLeastSaving * double(trials.size() * kTrialRows)) return {};
  turns.resize(directions.size());
  return assign_lasers(directions, 0, directions.size(), turns.data()) > kLeastSaving * double(directions.size())
             ? turns
             : Turns();
}

}  // namespace sgpc
