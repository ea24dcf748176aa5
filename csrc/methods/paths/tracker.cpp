// Which beam shot each row, for the encoder.

#include <algorithm>
#include <limits>

#include "fields/sample.hpp"
#include "methods/paths/directions.hpp"

namespace sgpc {
namespace {

constexpr size_t kSpeedSample = 32;
constexpr size_t kRowsPerNewBeam = 3;  // With more new beams than this, there are none to follow.

// Tracking is slow, so a large cloud is first tried on a few pieces of consecutive rows.
constexpr size_t kFewestRowsForTrials = 12'000;
constexpr size_t kTrials = 6;
constexpr size_t kTrialRows = 640;
constexpr size_t kWarmUpRows = 256;        // Of each piece. The beams are still being found in these.
constexpr double kLeastTrialSaving = 0.2;  // Bits a row. A trial may be off by as much.
constexpr double kSureSaving = 6;          // One piece that saves so much settles it.

// Gives each row to the beam that was expected nearest to it, or to a new one.
class Tracker {
 public:
  // For `count` rows from `first` on, which it numbers from 0.
  Tracker(const BeamDirections& directions, size_t first, size_t count) : lags(count), directions_(count) {
    for (size_t row = 0; row < count; ++row) directions_[row] = directions[first + row];
    std::vector<float> speeds;
    for (const uint32_t row : spread_rows(directions_.size(), kSpeedSample)) speeds.push_back(look_ahead(row).length());
    usual_speed_ = median(speeds);
  }

  Array<int32_t> lags;
  double bits = 0;        // About what the rows so far take.
  double plain_bits = 0;  // And what they would as one beam's.

  // `missed` rows lie just before this one.
  int follow(size_t row, int missed) {
    const BeamDirection& direction = directions_[row];
    const Choice choice = row ? choose(direction, missed) : Choice();
    const int32_t rounds = choice.turn == kNewBeam ? 0 : queue_.rounds_of(choice.turn);
    if (rounds) lags[row] = int32_t(row) - queue_.beam_of(choice.turn).row;
    Motion& beam = queue_.take(choice.turn, int32_t(row)).note;
    if (choice.turn == kNewBeam) beam.speed = look_ahead(row);
    if (rounds) learn(beam, direction, rounds, choice.error);
    beam.direction = direction;
    bits += choice.bits + bits_of_error(choice.turn == kNewBeam ? plain_error(row) : choice.error + direction.noise);
    plain_bits += bits_of_error(plain_error(row));
    return choice.turn;
  }

 private:
  // Errors are measured in slacks: the usual error, plus the lattice's noise.
  static constexpr float kGoodError = 2.5f;  // No other beam is tried.
  static constexpr float kTolerableError = 4;
  static constexpr float kTolerableShare = 0.25f;  // Of a beam's speed, on top of that.
  static constexpr float kMostUsualShare = 0.2f;   // Of the usual speed. A usual error beyond it comes of wrong turns.
  static constexpr float kMostSpeed = 3;           // Usual speeds. A beam that seems faster has jumped.
  static constexpr float kErrorRate = 1.03f;
  static constexpr float kLeastUsualError = 0.125f;
  static constexpr float kSurpriseBits = 3;  // Of any turn but the next.
  static constexpr float kBitsPerPass = 0.125f;
  static constexpr float kNewBeamBits = 10;

  struct Motion {
    BeamDirection direction, speed;
  };
  struct Choice {
    int turn = kNewBeam;
    float error = 0;
    float bits = kNewBeamBits;  // Of the turn itself.
  };

  float plain_error(size_t row) const {
    if (row < 2) return 1;
    const BeamDirection move = directions_[row] - directions_[row - 1];
    return std::min(move.length(), (move - directions_[row - 1] + directions_[row - 2]).length()) +
           directions_[row].noise;
  }
  SGPC_INLINE float error_at(const BeamDirection& direction, int turn) {
    const Motion& beam = queue_.beam_of(turn).note;
    return (direction - beam.direction - beam.speed * float(queue_.rounds_of(turn))).length();
  }
  SGPC_INLINE float slack(const BeamDirection& direction) const { return usual_error_ + 0.5f * direction.noise; }

  Choice choose(const BeamDirection& direction, int missed) {
    const int expected = missed < queue_.most_turn() ? 1 + missed : 1;
    const float good = kGoodError * slack(direction);
    const float expected_error = error_at(direction, expected);
    if (expected_error < good) return {expected, expected_error, 0};

    Choice best;
    float least = std::numeric_limits<float>::max();
    // Returns whether the turn is so good that no other need be tried.
    const auto consider = [&](int turn, float turn_bits) {
      const float error = error_at(direction, turn);
      const float patience = 0.75f + 0.25f * float(queue_.rounds_of(turn));
      const float speed = std::min(queue_.beam_of(turn).note.speed.length(), kMostSpeed * usual_speed_);
      if (error > (kTolerableError * slack(direction) + kTolerableShare * speed) * patience) return false;
      if (const float total = bits_of_error(error + slack(direction)) + turn_bits; total < least) {
        least = total;
        best = {turn, error, turn_bits};
      }
      return error < good;
    };
    consider(expected, 0);
    for (int far = 1; far <= queue_.most_turn(); ++far) {
      const float turn_bits = kSurpriseBits + kBitsPerPass * float(far);
      if (consider(far, turn_bits) || (far <= queue_.size() && consider(-far, turn_bits))) break;
    }
    return best;
  }

  // A new beam's speed: the short move to a later row that a third one continues best.
  BeamDirection look_ahead(size_t row) const {
    const size_t end = std::min(row + 1 + kMostBeams, directions_.size());
    BeamDirection best = {};
    float least = std::numeric_limits<float>::max();
    for (size_t second = row + 1; second < end; ++second) {
      const BeamDirection move = directions_[second] - directions_[row];
      const float cost = move.length();
      if (cost >= least || cost == 0) continue;
      const BeamDirection ahead = directions_[second] + move;
      const size_t lag = second - row;
      for (size_t third = second + (lag + 1) / 2; third < std::min(second + 2 * lag + 2, directions_.size()); ++third) {
        const float total = cost + (directions_[third] - ahead).length();
        best = total < least ? move : best;
        least = std::min(least, total);
      }
    }
    return best;
  }

  SGPC_INLINE void learn(Motion& beam, const BeamDirection& direction, int32_t rounds, float error) {
    const BeamDirection speed = (direction - beam.direction) * (1 / float(rounds));
    const bool is_only_noise = error < 2 * (direction.noise + beam.direction.noise);
    beam.speed = is_only_noise ? beam.speed * 0.75f + speed * 0.25f : speed;
    // This settles at the median.
    const float factor = error > usual_error_ ? kErrorRate : 1 / kErrorRate;
    usual_error_ = std::max(std::min(usual_error_ * factor, kMostUsualShare * usual_speed_), kLeastUsualError);
  }

  Array<BeamDirection> directions_;
  float usual_speed_;
  BeamQueue<Motion> queue_;
  float usual_error_ = 1;
};

// In bits a row.
struct Trial {
  double plain_bits = 0;
  double saving = 0;
};

Trial try_tracking(const BeamDirections& directions, const Array<int32_t>* rows) {
  constexpr double kCountedRows = kTrialRows - kWarmUpRows;
  Trial mean;
  for (const size_t piece : spread_rows(directions.size() / kTrialRows, kTrials)) {
    const size_t first = piece * kTrialRows;
    Tracker tracker(directions, first, kTrialRows);
    for (size_t row = 0; row < kTrialRows; ++row) {
      if (row == kWarmUpRows) tracker.bits = tracker.plain_bits = 0;
      tracker.follow(row, rows_between(rows, first + row));
    }
    const Trial own = {tracker.plain_bits / kCountedRows, (tracker.plain_bits - tracker.bits) / kCountedRows};
    if (own.saving > kSureSaving) return own;
    mean.plain_bits += own.plain_bits / kTrials;
    mean.saving += own.saving / kTrials;
  }
  return mean;
}

}  // namespace

BeamTracks track_beams(const BeamDirections& directions, const Array<int32_t>* rows, double least_saving) {
  if (directions.size() >= kFewestRowsForTrials) {
    const Trial trial = try_tracking(directions, rows);
    const bool is_promising = trial.saving >= std::max(least_saving, kLeastTrialSaving);
    if (!is_promising) return {{}, {}, trial.plain_bits * double(directions.size())};
  }
  Turns turns(directions.size());
  Tracker tracker(directions, 0, directions.size());
  size_t new_beams = 0;
  for (size_t row = 0; row < turns.size(); ++row) {
    turns[row] = int16_t(tracker.follow(row, rows_between(rows, row)));
    new_beams += turns[row] == kNewBeam;
    if (new_beams > row / kRowsPerNewBeam + 4 * kMostBeams) return {};
  }
  const double saving = (tracker.plain_bits - tracker.bits) / double(turns.size());
  if (saving < least_saving) return {{}, {}, tracker.plain_bits};
  return {std::move(turns), std::move(tracker.lags), tracker.bits};
}

}  // namespace sgpc
