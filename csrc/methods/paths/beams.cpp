#include "methods/paths/beams.hpp"

#include "fields/scalar.hpp"

namespace sgpc {
namespace {

// A beam that missed or had two returns in the last round is likely to do so again, and so is the one beside it.
class TurnModel {
 public:
  struct History {
    uint8_t passes;  // A bit a round, the latest lowest.
    uint8_t next;    // The kind of turn that followed its last one.
  };

  // `missed` rows lie just before this one.
  template <class Coder>
  SGPC_INLINE int code(Coder& coder, int turn, int missed, BeamQueue<History>& queue) {
    uint8_t& next = queue.beam_of(-1).note.next;
    const bool is_unusual = unusual_[last_kind_][next][missed > 0].code(coder, turn <= kNewBeam);
    int kind = kForward;
    if (is_unusual) kind = new_[last_kind_][next].code(coder, turn == kNewBeam) ? kNew : kBackward;
    if (last_kind_ != kBackward) next = uint8_t(kind);
    last_kind_ = kind;
    if (kind == kNew) return kNewBeam;
    if (kind == kBackward) {
      const int64_t back = plus(last_back_, backs_.code(coder, -turn - last_back_));
      expect(back > 0 && back <= queue.size(), "a row has no beam");
      last_back_ = int(back);
      return -last_back_;
    }
    for (int tried = 1; tried <= queue.most_turn(); ++tried) {
      const int misses = std::min(queue.rounds_of(tried) - 1, kMissClasses - 1);
      uint8_t& passes = queue.beam_of(tried).note.passes;
      const bool is_passed =
          passes_[tried <= missed][misses][passes >> 1 & 1][recent_passes_ & 3].code(coder, tried < turn);
      recent_passes_ = recent_passes_ << 1 | is_passed;
      passes = uint8_t(passes << 1 | is_passed);
      if (!is_passed) return tried;
    }
    refuse("a row has no beam");
  }

 private:
  enum Kind { kForward, kBackward, kNew, kKinds };
  static constexpr int kMissClasses = 5;

  BitModel unusual_[kKinds][kKinds][2];
  BitModel new_[kKinds][kKinds];
  BitModel passes_[2][kMissClasses][2][4];
  NumberModel backs_;
  int last_kind_ = kNew;
  int last_back_ = 1;
  uint32_t recent_passes_ = 0;
};

}  // namespace

Predecessors code_turns(Stream& stream, Turns& turns, size_t count, const Array<int32_t>* rows) {
  if (!stream.flag(!turns.empty(), "whether beams take turns")) return {};
  turns.resize(count);
  Predecessors found = {Array<int32_t>(count), Array<int32_t>(count)};
  code_block(stream, [&](auto& coder) {
    TurnModel model;
    BeamQueue<TurnModel::History> queue;
    for (size_t row = 0; row < count; ++row) {
      const int turn = row ? model.code(coder, turns[row], rows_between(rows, row), queue) : kNewBeam;
      if (turn != kNewBeam) {
        found.lags[row] = int32_t(row) - queue.beam_of(turn).row;
        found.rounds[row] = queue.rounds_of(turn);
      }
      queue.take(turn, int32_t(row));
    }
  });
  return found;
}

}  // namespace sgpc
