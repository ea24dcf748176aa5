#include "methods/paths/beams.hpp"

#include "fields/column.hpp"
#include "fields/scalar.hpp"

namespace sgpc {
namespace {

// A beam that missed or had two returns in the last cycle is likely to do so again, and so is the one beside it.
class TurnModel {
 public:
  // Moves the cycle on to the row's beam.
  template <class Coder>
  SGPC_INLINE void code(Coder& coder, int advance, Cycle& cycle) {
    bool& beam_repeated = repeated_[cycle.beam()];
    const bool repeats = repeats_[is_repeat_][beam_repeated].code(coder, advance == 0);
    beam_repeated = is_repeat_ ? beam_repeated : repeats;
    is_repeat_ = repeats;
    if (repeats) return;
    for (int turn = 1; turn <= most_advance(cycle.beams()); ++turn) {
      cycle.advance();
      const int absence = std::min(cycle.cycles_since_shot() - 1, kAbsences - 1);
      uint8_t& history = passes_of_beam_[cycle.beam()];
      const bool is_passed = passes_[absence][history >> 1 & 1][recent_passes_ & 3].code(coder, turn < advance);
      recent_passes_ = recent_passes_ << 1 | is_passed;
      history = uint8_t(history << 1 | is_passed);
      if (!is_passed) return;
    }
    refuse("a row has no beam");
  }

 private:
  static constexpr int kAbsences = 5;

  BitModel repeats_[2][2];
  BitModel passes_[kAbsences][2][4];
  bool is_repeat_ = false;
  bool repeated_[kMostBeams] = {};
  uint8_t passes_of_beam_[kMostBeams] = {};
  uint32_t recent_passes_ = 0;
};

}  // namespace

Predecessors code_turns(Stream& stream, Turns& turns, size_t count, const Array<int32_t>* rows) {
  if (!stream.flag(!turns.beam_counts.empty(), "whether beams take turns")) return {};
  code_column_of(stream, turns.beam_counts, (count + kBeamBlock - 1) / kBeamBlock);
  turns.advances.resize(count);
  Predecessors found = {Array<int32_t>(count), Array<int32_t>(count)};
  code_block(stream, [&](auto& coder) {
    TurnModel model;
    Cycle cycle;
    for (size_t row = 0; row < count; ++row) {
      const int32_t beams = turns.beam_counts[row / kBeamBlock];
      expect(beams > 0 && beams <= kMostBeams, "a block has no beams, or too many");
      if (beams != cycle.beams()) cycle.restart(beams, int32_t(row));
      cycle.advance(rows_between(rows, row));
      model.code(coder, turns.advances[row], cycle);
      found.lags[row] = int32_t(row) - cycle.last_shot().row;
      found.cycles[row] = cycle.cycles_since_shot();
      cycle.shoot(int32_t(row));
    }
  });
  return found;
}

}  // namespace sgpc
