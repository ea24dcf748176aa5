// The model of one name: it is one of a few candidates that stand near it, or else is spelled out.
#pragma once

#include "entropy/logistic.hpp"
#include "fields/scalar.hpp"

namespace sgpc {

// 0 to 7, about one class for each doubling from 3 steps on.
SGPC_INLINE int jump_class(int32_t depth, int32_t other) {
  return clamped(bit_length(magnitude(int64_t{depth} - other) + 1) - 2, 0, 7);
}

// What is known around a cell.
struct NameSite {
  int left, up, side;
  int pattern;  // 8 bits: which neighbours are alike.
  int jumps;    // 6 bits: how far the depth is from the left one's, and from the upper one's.
  int kind;     // 6 bits: the cell's kind, and whether the peer differs from the left and from the upper one's.
  int run;      // 4 bits: the log of the steps since the lane's name changed.
  int rise;     // 1 if the depth is above the left one's.
  int32_t depth;
  const int32_t* last_depths;  // Where the lane last left each name, by its low four bits.
  int before;                  // The lane's name before that.
};

class NameModel {
 public:
  NameModel(int alphabet, bool is_fast)
      : alphabet_(alphabet),
        is_fast_(is_fast),
        successors_(alphabet),
        weights_(kCandidates),
        spellings_(2 << bit_length(alphabet)) {}

  // With `has_changed`, both sides know that the name is not the left one.
  template <class Coder>
  SGPC_INLINE int code(Coder& coder, int wanted, const NameSite& site, bool has_changed) {
    if (!has_changed && code_candidate(coder, 0, wanted, site.left, site)) return site.left;
    const int name = alphabet_ == 2 ? 1 - site.left : code_other(coder, wanted, site);
    Successors& next = successors_[site.left];
    const int outcome = name == next.last ? 0 : name == next.earlier ? 1 : 2;
    next = {name, outcome ? next.last : next.earlier, (next.outcomes << 2 | outcome) & 15};
    return name;
  }

 private:
  static constexpr int kCandidates = 7;

  // Logits that add up. Each context has its own, so that many can be used on little data.
  struct Weights {
    int32_t by_pattern[256];
    int32_t by_jumps[64][4];
    int32_t by_kind[64][4];
    int32_t by_run[16][4];
    int32_t by_name_and_kind[32][16];
    int32_t by_name_and_jump[32][8][2];
    int32_t by_name_and_return[32][8];
    int32_t by_return[8][8];
    int32_t by_pair[1024];
    int32_t by_outcomes[16];
  };

  // The last two names to follow a run of one name, and which of them came the last two times.
  struct Successors {
    int last = 0;
    int earlier = 0;
    int outcomes = 0;
  };

  template <class Coder>
  SGPC_INLINE bool code_candidate(Coder& coder, int index, int wanted, int candidate, const NameSite& site) {
    Weights& weights = weights_[index];
    const int support = (candidate == site.up) | (candidate == (index ? site.before : site.side)) << 1;
    const int32_t prior = (index ? 1 : 2) << kLogitBits;
    if (is_fast_) {
      return code_mixed_bit<6>(coder, wanted == candidate, prior, weights.by_pattern[site.pattern],
                               weights.by_jumps[site.jumps][support],
                               weights.by_name_and_kind[candidate & 31][site.kind & 15],
                               weights.by_name_and_jump[candidate & 31][site.jumps & 7][site.rise]);
    }
    const int pair = (candidate * 37 + (index ? site.left : site.up)) & 1023;
    // How far the depth is from where the candidate, or else its chief rival, was last seen.
    const int from_last = jump_class(site.depth, site.last_depths[(index ? candidate : site.before) & 15]);
    return code_mixed_bit<7>(
        coder, wanted == candidate, prior, weights.by_pattern[site.pattern], weights.by_jumps[site.jumps][support],
        weights.by_kind[site.kind][support], weights.by_run[site.run][support],
        weights.by_name_and_kind[candidate & 31][site.kind & 15],
        weights.by_name_and_jump[candidate & 31][site.jumps & 7][site.rise],
        weights.by_name_and_return[candidate & 31][from_last], weights.by_return[site.jumps & 7][from_last],
        weights.by_pair[pair], weights.by_outcomes[successors_[site.left].outcomes]);
  }

  template <class Coder>
  SGPC_NOINLINE int code_other(Coder& coder, int wanted, const NameSite& site) {
    const Successors& next = successors_[site.left];
    const int candidates[kCandidates] = {
        site.left, site.up, site.side, site.before, next.last, next.earlier, successors_[next.last].last};
    for (int index = 1; index < kCandidates; ++index) {
      const int candidate = candidates[index];
      if (std::find(candidates, candidates + index, candidate) != candidates + index) continue;
      if (code_candidate(coder, index, wanted, candidate, site)) return candidate;
    }
    const int digits = bit_length(alphabet_ - 1);
    int node = 1;
    for (int digit = digits - 1; digit >= 0; --digit)
      node = node << 1 | spellings_[node].code(coder, wanted >> digit & 1);
    const int name = node - (1 << digits);
    expect(name < alphabet_, "a name is outside its alphabet");
    return name;
  }

  const int alphabet_;
  const bool is_fast_;
  std::vector<Successors> successors_;
  std::vector<Weights> weights_;
  std::vector<BitModel> spellings_;
};

}  // namespace sgpc
