// Which beam shot each row, for the encoder.

#include <algorithm>
#include <limits>

#include "fields/sample.hpp"
#include "methods/paths/aims.hpp"

namespace sgpc {
namespace {

constexpr size_t kSpeedSample = 32;
constexpr size_t kRowsPerNewBeam = 3;  // With more new beams than this, there are none to follow.
constexpr double kLeastSaving = 0.05;  // Bits a row.

// Where depth moves points across, jumps among leaves look like turns.
constexpr double kLeastSavingFromAfar = 2;

// Gives each row to the beam that was expected nearest to it, or to a new one.
class Tracker {
 public:
  explicit Tracker(const Aims& aims) : lags(aims.size()), aims_(aims.size()) {
    for (size_t row = 0; row < aims_.size(); ++row) aims_[row] = aims[row];
    std::vector<float> speeds;
    for (const uint32_t row : Sample(aims_.size(), kSpeedSample)) speeds.push_back(look_ahead(row).length());
    usual_speed_ = median(speeds);
  }

  Array<int32_t> lags;
  double bits = 0;        // About what the rows so far take.
  double plain_bits = 0;  // And what they would as one beam's.

  // `missed` rows lie just before this one.
  int follow(size_t row, int missed) {
    const RoughAim& aim = aims_[row];
    const Choice choice = row ? choose(aim, missed) : Choice();
    const int32_t rounds = choice.turn == kNewBeam ? 0 : queue_.rounds_of(choice.turn);
    if (rounds) lags[row] = int32_t(row) - queue_.beam_of(choice.turn).row;
    Motion& beam = queue_.take(choice.turn, int32_t(row)).note;
    if (choice.turn == kNewBeam) beam.speed = look_ahead(row);
    if (rounds) learn(beam, aim, rounds, choice.error);
    beam.aim = aim;
    bits += choice.bits + bits_of_error(choice.turn == kNewBeam ? plain_error(row) : choice.error + aim.noise);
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
  static constexpr float kSurpriseBits = 3;  // Of any turn but the next.
  static constexpr float kBitsPerPass = 0.125f;
  static constexpr float kNewBeamBits = 10;

  struct Motion {
    RoughAim aim, speed;
  };
  struct Choice {
    int turn = kNewBeam;
    float error = 0;
    float bits = kNewBeamBits;  // Of the turn itself.
  };

  float plain_error(size_t row) const {
    if (row < 2) return 1;
    const RoughAim move = aims_[row] - aims_[row - 1];
    return std::min(move.length(), (move - aims_[row - 1] + aims_[row - 2]).length()) + aims_[row].noise;
  }
  SGPC_INLINE float error_at(const RoughAim& aim, int turn) {
    const Motion& beam = queue_.beam_of(turn).note;
    return (aim - beam.aim - beam.speed * float(queue_.rounds_of(turn))).length();
  }
  SGPC_INLINE float slack(const RoughAim& aim) const { return usual_error_ + 0.5f * aim.noise; }

  Choice choose(const RoughAim& aim, int missed) {
    const int expected = missed < queue_.most_turn() ? 1 + missed : 1;
    const float good = kGoodError * slack(aim);
    if (const float error = error_at(aim, expected); error < good) return {expected, error, 0};

    Choice best;
    float least = std::numeric_limits<float>::max();
    // Returns whether the turn is so good that no other need be tried.
    const auto consider = [&](int turn, float turn_bits) {
      const float error = error_at(aim, turn);
      const float patience = 0.75f + 0.25f * float(queue_.rounds_of(turn));
      const float speed = std::min(queue_.beam_of(turn).note.speed.length(), kMostSpeed * usual_speed_);
      if (error > (kTolerableError * slack(aim) + kTolerableShare * speed) * patience) return false;
      if (const float total = bits_of_error(error + slack(aim)) + turn_bits; total < least) {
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
  RoughAim look_ahead(size_t row) const {
    const size_t end = std::min(row + 1 + kMostBeams, aims_.size());
    RoughAim best = {};
    float least = std::numeric_limits<float>::max();
    for (size_t second = row + 1; second < end; ++second) {
      const RoughAim move = aims_[second] - aims_[row];
      const float cost = move.length();
      if (cost >= least || cost == 0) continue;
      const RoughAim ahead = aims_[second] + move;
      const size_t lag = second - row;
      for (size_t third = second + (lag + 1) / 2; third < std::min(second + 2 * lag + 2, aims_.size()); ++third) {
        const float total = cost + (aims_[third] - ahead).length();
        best = total < least ? move : best;
        least = std::min(least, total);
      }
    }
    return best;
  }

  SGPC_INLINE void learn(Motion& beam, const RoughAim& aim, int32_t rounds, float error) {
    const RoughAim speed = (aim - beam.aim) * (1 / float(rounds));
    beam.speed = error < 2 * (aim.noise + beam.aim.noise) ? beam.speed * 0.75f + speed * 0.25f : speed;
    // This settles at the median.
    usual_error_ = std::max(
        std::min(usual_error_ * (error > usual_error_ ? kErrorRate : 1 / kErrorRate), kMostUsualShare * usual_speed_),
        0.125f);
  }

  Array<RoughAim> aims_;
  float usual_speed_;
  BeamQueue<Motion> queue_;
  float usual_error_ = 1;
};

}  // namespace

BeamTracks track_beams(const Aims& aims, const Array<int32_t>* rows) {
  Turns turns(aims.size());
  Tracker tracker(aims);
  size_t new_beams = 0;
  for (size_t row = 0; row < turns.size(); ++row) {
    turns[row] = int16_t(tracker.follow(row, rows_between(rows, row)));
    new_beams += turns[row] == kNewBeam;
    if (new_beams > row / kRowsPerNewBeam + 4 * kMostBeams) return {};
  }
  const double saving = (tracker.plain_bits - tracker.bits) / double(turns.size());
  if (saving < (aims.usual_range > 0 ? kLeastSaving : kLeastSavingFromAfar)) return {{}, {}, tracker.plain_bits};
  return {std::move(turns), std::move(tracker.lags), tracker.bits, saving};
}

}  // namespace sgpc
