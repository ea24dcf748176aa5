// The model of one category: it is one of a few candidates that stand near it, or else its bits follow.
#pragma once

#include "entropy/logistic.hpp"
#include "fields/scalar.hpp"

namespace sgpc {

// 0 to 7, about one class for each doubling from 3 steps on.
SGPC_INLINE int jump_class(int32_t depth, int32_t other) {
  return clamped(bit_length(magnitude(int64_t{depth} - other) + 1) - 2, 0, 7);
}

// What is known around a cell.
struct Neighbourhood {
  int left, up, side;  // The categories of the cell before, and of the two above or linked.
  int pattern;         // 8 bits: which neighbours are alike.
  int jumps;           // 6 bits: how far the depth is from the left one's, and from the upper one's.
  int context;  // 6 bits: the cell's context id, and whether the peer differs from the left and from the upper one's.
  int run;      // 4 bits: the log of the steps since the lane's category changed.
  int rise;     // 1 if the depth is above the left one's.
  int32_t depth;
  const int32_t* last_depths;  // Where the lane last left each category, by its low four bits.
  int before;                  // The lane's category before that.
};

class CategoryModel {
 public:
  CategoryModel(int alphabet, bool is_fast)
      : alphabet_(alphabet),
        is_fast_(is_fast),
        successors_(alphabet),
        weights_(kCandidates),
        digits_(2 << bit_length(alphabet)) {}

  // With `has_changed`, both sides know that the category is not the left one.
  template <class Coder>
  SGPC_INLINE int code(Coder& coder, int wanted, const Neighbourhood& around, bool has_changed) {
    if (!has_changed && code_candidate(coder, 0, wanted, around.left, around)) return around.left;
    const int category = alphabet_ == 2 ? 1 - around.left : code_other(coder, wanted, around);
    Successors& next = successors_[around.left];
    int outcome = 0;
    if (category != next.last) outcome = category == next.earlier ? 1 : 2;
    next = {category, outcome ? next.last : next.earlier, (next.outcomes << 2 | outcome) & 15};
    return category;
  }

 private:
  static constexpr int kCandidates = 7;

  // Logits that add up. Each context has its own, so that many can be used on little data.
  struct Weights {
    int32_t by_pattern[256];
    int32_t by_jumps[64][4];
    int32_t by_context[64][4];
    int32_t by_run[16][4];
    int32_t by_category_and_id[32][16];
    int32_t by_category_and_jump[32][8][2];
    int32_t by_category_and_depth[32][8];
    int32_t by_jump_and_depth[8][8];
    int32_t by_pair[1024];
    int32_t by_outcomes[16];
  };

  // The last two categories to follow a run of one category, and which of them came the last two times.
  struct Successors {
    int last = 0;
    int earlier = 0;
    int outcomes = 0;
  };

  template <class Coder>
  SGPC_INLINE bool code_candidate(Coder& coder, int index, int wanted, int candidate, const Neighbourhood& around) {
    Weights& weights = weights_[index];
    // Which other neighbours are the candidate too.
    const int support = (candidate == around.up) | (candidate == (index ? around.before : around.side)) << 1;
    const int32_t prior = (index ? 1 : 2) << kLogitBits;
    if (is_fast_) {
      return code_mixed_bit<6>(coder, wanted == candidate, prior, weights.by_pattern[around.pattern],
                               weights.by_jumps[around.jumps][support],
                               weights.by_category_and_id[candidate & 31][around.context & 15],
                               weights.by_category_and_jump[candidate & 31][around.jumps & 7][around.rise]);
    }
    const int pair = (candidate * 37 + (index ? around.left : around.up)) & 1023;
    // How far the depth is from where the candidate, or else the lane's previous category, was last seen.
    const int from_last = jump_class(around.depth, around.last_depths[(index ? candidate : around.before) & 15]);
    return code_mixed_bit<7>(coder, wanted == candidate, prior, weights.by_pattern[around.pattern],
                             weights.by_jumps[around.jumps][support], weights.by_context[around.context][support],
                             weights.by_run[around.run][support],
                             weights.by_category_and_id[candidate & 31][around.context & 15],
                             weights.by_category_and_jump[candidate & 31][around.jumps & 7][around.rise],
                             weights.by_category_and_depth[candidate & 31][from_last],
                             weights.by_jump_and_depth[around.jumps & 7][from_last], weights.by_pair[pair],
                             weights.by_outcomes[successors_[around.left].outcomes]);
  }

  template <class Coder>
  SGPC_NOINLINE int code_other(Coder& coder, int wanted, const Neighbourhood& around) {
    const Successors& next = successors_[around.left];
    const int candidates[kCandidates] = {
        around.left, around.up, around.side, around.before, next.last, next.earlier, successors_[next.last].last};
    for (int index = 1; index < kCandidates; ++index) {
      const int candidate = candidates[index];
      if (std::find(candidates, candidates + index, candidate) != candidates + index) continue;
      if (code_candidate(coder, index, wanted, candidate, around)) return candidate;
    }
    const int digits = bit_length(alphabet_ - 1);
    int node = 1;
    for (int digit = digits - 1; digit >= 0; --digit) node = node << 1 | digits_[node].code(coder, wanted >> digit & 1);
    const int category = node - (1 << digits);
    expect(category < alphabet_, "a category is outside its alphabet");
    return category;
  }

  const int alphabet_;
  const bool is_fast_;
  std::vector<Successors> successors_;
  std::vector<Weights> weights_;
  std::vector<BitModel> digits_;
};

}  // namespace sgpc
