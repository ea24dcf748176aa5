#include "methods/scan/mask.hpp"

#include <array>

#include "fields/scalar.hpp"

namespace sgpc {
namespace {

// How many of eight bits are set: none, few, about half, most, or all.
constexpr std::array<uint8_t, 256> kFullness = [] {
  std::array<uint8_t, 256> levels{};
  for (int byte = 0; byte < 256; ++byte) {
    int count = 0;
    for (int bit = 0; bit < 8; ++bit) count += byte >> bit & 1;
    levels[byte] = uint8_t((count > 0) + (count > 2) + (count > 5) + (count > 7));
  }
  return levels;
}();

// A block with the ones before and after it. Its first column is bit 16.
uint64_t with_neighbours(const uint16_t* block) {
  return block[-1] | uint64_t{block[0]} << 16 | uint64_t{block[1]} << 32;
}

// A bit's probability, which starts from that of a coarser context. So a small image does not pay to learn each anew.
class InheritedBit {
 public:
  explicit InheritedBit(uint16_t one = 1 << 15) : one_(one) {}

  template <class Coder>
  SGPC_INLINE bool code(Coder& coder, bool bit, InheritedBit& coarser) {
    if (seen_ == 0) one_ = coarser.one_;
    bit = coder.bit(bit, one_ | 1);
    if (seen_ < kYoung) coarser.learn(bit);
    learn(bit);
    return bit;
  }

 private:
  static constexpr int kYoung = 16;  // Bits that a context also teaches its coarser one.
  static constexpr int kMemory = 100;

  SGPC_INLINE void learn(bool bit) {
    one_ = uint16_t(one_ + (((bit ? 65535 : 127) - one_) >> bit_length(seen_ + 5)));
    seen_ = uint16_t(seen_ + (seen_ < kMemory));
  }

  uint16_t one_;  // Of 2^16.
  uint16_t seen_ = 0;
};

class MaskCoder {
 public:
  MaskCoder() {
    for (int last = 0; last < 4; ++last) {
      for (InheritedBit& model : coarse_[last]) model = InheritedBit(kFirstProbabilities[last]);
    }
  }

  void start_ring() { history_ = 0; }

  // Codes the `bits` that are set in `where`. After ten equal bits, one flag may stand for the whole block. Returns the
  // block, in which a bit that is not coded repeats the one before.
  template <class Coder>
  SGPC_INLINE uint32_t code_block(Coder& coder, uint32_t bits, uint32_t where, uint64_t above, uint32_t far_above) {
    constexpr uint64_t kRecent = 0x3FF;                       // Of the history.
    constexpr uint64_t kOverBlock = uint64_t{0x3FFFF} << 15;  // Of the ring above.
    const uint64_t same = 0 - (history_ & 1);
    bool is_uniform = where == 0;
    if (!is_uniform && ((history_ ^ same) & kRecent) == 0) {
      const int run = (uint32_t(history_ ^ same) == 0) + (history_ == same);
      const bool is_same_above = ((above ^ same) & kOverBlock) == 0;
      const bool is_opposite_above = ((above ^ ~same) & kOverBlock) == 0;
      BitModel& model = uniform_[same & 1][run][is_same_above + 2 * is_opposite_above][uint16_t(far_above ^ same) == 0];
      is_uniform = model.code(coder, ((bits ^ same) & where) == 0);
    }
    if (is_uniform) {
      history_ = history_ << Mask::kBlock | uint16_t(same);
      return uint16_t(same);
    }
    uint32_t coded = 0;
    for (int column = 0; column < Mask::kBlock; ++column) {
      bool bit = history_ & 1;
      if (where >> column & 1) {
        const uint32_t window = uint32_t(above >> (column + 11));  // From 5 columns before.
        // The nearest six bits count one by one. Of eight more above and eight more before, only how many are set.
        const int nearest = (window >> 4 & 7) << 3 | (history_ & 3) << 1 | (far_above >> column & 1);
        const int fullness_above = (kFullness[(window & 15) | (window >> 3 & 0xF0)] + 2) / 3;
        const int fullness_before = kFullness[history_ >> 2 & 255];
        InheritedBit& coarse = coarse_[history_ & 3][window >> 5 & 1];
        bit = bits_[fullness_above][fullness_before][nearest].code(coder, bits >> column & 1, coarse);
      }
      history_ = history_ << 1 | bit;
      coded |= uint32_t{bit} << column;
    }
    return coded;
  }

 private:
  static constexpr uint16_t kFirstProbabilities[4] = {12000, 44000, 26000, 56000};  // By the last two bits.

  uint64_t history_ = 0;  // The ring so far, with its last bit lowest.
  BitModel uniform_[2][3][3][2];
  InheritedBit bits_[3][5][64], coarse_[4][2];
};

}  // namespace

void code_mask(Stream& stream, Mask& mask, const Mask& where) {
  // The context of later bits, with those that are not coded filled in.
  Mask filled(mask.rings, mask.blocks * Mask::kBlock);
  code_block(stream, [&](auto& coder) {
    MaskCoder models;
    for (int ring = 0; ring < mask.rings; ++ring) {
      models.start_ring();
      uint16_t* bits = mask.ring(ring);
      for (int block = 0; block < mask.blocks; ++block) {
        const uint16_t coded = where.ring(ring)[block];
        const uint64_t above = with_neighbours(filled.ring(ring - 1) + block);
        filled.ring(ring)[block] =
            uint16_t(models.code_block(coder, bits[block], coded, above, filled.ring(ring - 2)[block]));
        bits[block] = filled.ring(ring)[block] & coded;
      }
    }
  });
}

}  // namespace sgpc
