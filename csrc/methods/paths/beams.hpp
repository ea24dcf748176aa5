// Rows that take turns among several beams, each of which is smooth alone. The beams fire in a cycle. A driver may
// leave out those that missed, or give a second return a row of its own, and beams come and go as mirrors turn.
#pragma once

#include <algorithm>
#include <vector>

#include "methods/paths/walk.hpp"
#include "util/array.hpp"
#include "util/stream.hpp"

namespace sgpc {

// Beams wait in a queue, and go to its back once they have had their turn. A row's turn is one of:
// - n > 0: it is the nth beam's, and those before it are passed over, since they missed;
// - -n < 0: it is the nth beam's from the back, which fired out of order or had a further return;
// - kNewBeam.
constexpr int kNewBeam = 0;

using Turns = Array<int16_t>;  // Empty if all rows are taken as one beam's shots.

// Each beam carries a `Note` for the queue's user.
template <class Note>
class BeamQueue {
 public:
  struct Beam {
    int32_t row;     // Of its last shot.
    int32_t misses;  // Since then.
    Note note;
  };

  int size() const { return size_; }
  // A few beams may all miss, and more than once.
  int most_turn() const { return std::max(size_, kLeastMostTurn); }

  Beam& beam_of(int turn) { return at(turn < 0 ? size_ + turn : place_of(turn)); }
  // How often the beam has fired since its last shot, if it takes this turn.
  int32_t rounds_of(int turn) { return beam_of(turn).misses + (turn < 0 ? 0 : laps_of(turn) + 1); }

  // Gives `row` to the beam of this turn, and returns that beam. Those that have been silent too long are dropped.
  SGPC_INLINE Beam& take(int turn, int32_t row) {
    Beam taken = turn == kNewBeam ? Beam{} : beam_of(turn);
    if (turn < 0) {
      for (int place = size_ + turn; place + 1 < size_; ++place) at(place) = at(place + 1);
      --size_;
    } else if (turn > 0) {
      const int place = place_of(turn);
      const int laps = laps_of(turn);
      for (int other = 0; other < size_ && laps; ++other) at(other).misses += laps;
      for (int passed = 0; passed < place; ++passed) {
        Beam beam = pop();
        if (++beam.misses <= kMostMisses && row - beam.row < timing::kMostLag) at(size_++) = beam;
      }
      pop();
    } else if (size_ == kCapacity) {
      pop();
    }
    taken.row = row;
    taken.misses = 0;
    return at(size_++) = taken;
  }

 private:
  static constexpr int kCapacity = 256;
  static constexpr int kLeastMostTurn = 8;
  static constexpr int kMostMisses = 12;

  // A turn from the front may go round a short queue several times. Most do not, and need no division.
  int place_of(int turn) const { return turn <= size_ ? turn - 1 : (turn - 1) % size_; }
  int laps_of(int turn) const { return turn <= size_ ? 0 : (turn - 1) / size_; }

  Beam& at(int place) { return beams_[uint32_t(front_ + place) % kCapacity]; }
  const Beam& pop() {
    const Beam& beam = at(0);
    front_ = (front_ + 1) % kCapacity;
    --size_;
    return beam;
  }

  Array<Beam> beams_ = Array<Beam>(kCapacity);
  int front_ = 0;
  int size_ = 0;
};

// Rows that are not among the points, such as missed shots, had their turn too. `rows` may be null.
inline int rows_between(const Array<int32_t>* rows, size_t point) {
  return rows && point > 0 ? (*rows)[point] - (*rows)[point - 1] - 1 : 0;
}

// What each row follows on its own beam.
struct Predecessors {
  Array<int32_t> lags;    // Rows back, or 0 on a new beam.
  Array<int32_t> rounds;  // How often the beam has fired since.
};

// Writes or reads the turns of `count` points. Both arrays come back empty if there are no turns.
Predecessors code_turns(Stream& stream, Turns& turns, size_t count, const Array<int32_t>* rows);

}  // namespace sgpc
