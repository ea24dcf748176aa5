// Rows that take turns among several beams, each of which is smooth alone. The beams fire in a cycle, and a driver may
// leave out those that missed, or give a second return a row of its own.
#pragma once

#include <array>
#include <vector>

#include "util/array.hpp"
#include "util/stream.hpp"

namespace sgpc {

constexpr size_t kBeamBlock = 1024;  // Rows that have the same number of beams.
constexpr int kMostBeams = 128;

// Which beam shot each row.
struct Turns {
  std::vector<int32_t> beam_counts;  // Of each block. Empty if all rows are one beam's shots, with none left out.
  // For each row: 0 if it is a further return of the row before, and else 1 plus the beams that were passed over.
  Array<int16_t> advances;
};

constexpr int most_advance(int beams) { return 2 * beams + 6; }

// The state of the cycle.
class Cycle {
 public:
  struct Shot {
    int32_t row;  // Negative before the first row.
    int32_t cycle;
  };

  // Takes the rows before `row` as the last shots of so many beams.
  void restart(int beams, int32_t row) {
    shots_.resize(beams);
    for (int beam = 0; beam < beams; ++beam) shots_[beam] = {row - beams + beam, 0};
    beam_ = beams - 1;
    cycle_ = 0;
  }

  int beams() const { return int(shots_.size()); }
  int beam() const { return beam_; }
  const Shot& last_shot() const { return shots_[beam_]; }
  int32_t cycles_since_shot() const { return cycle_ - shots_[beam_].cycle; }

  void advance() {
    const bool wraps = ++beam_ == beams();
    beam_ = wraps ? 0 : beam_;
    cycle_ += wraps;
  }
  void advance(int turns) {
    for (int turn = turns < kMostPassed ? turns : kMostPassed + (turns - kMostPassed) % beams(); turn > 0; --turn)
      advance();
  }
  void shoot(int32_t row) { shots_[beam_] = {row, cycle_}; }

  // To try turns and take them back.
  std::array<int32_t, 2> position() const { return {beam_, cycle_}; }
  void go_to(std::array<int32_t, 2> position) {
    beam_ = position[0];
    cycle_ = position[1];
  }

 private:
  static constexpr int kMostPassed = 1024;

  std::vector<Shot> shots_;
  int32_t beam_ = 0, cycle_ = 0;
};

// Rows that are not among the points, such as missed shots, had their turn too. `rows` may be null.
inline int rows_between(const Array<int32_t>* rows, size_t point) {
  return rows && point > 0 ? (*rows)[point] - (*rows)[point - 1] - 1 : 0;
}

// What each row follows on its own beam.
struct Predecessors {
  Array<int32_t> lags;    // Rows back, which may reach before the first.
  Array<int32_t> cycles;  // Since then.
};

// Writes or reads the turns of `count` points. Both arrays come back empty if there are no turns.
Predecessors code_turns(Stream& stream, Turns& turns, size_t count, const Array<int32_t>* rows);

}  // namespace sgpc
