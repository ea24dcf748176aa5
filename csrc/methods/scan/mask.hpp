// An image of bits, such as which shots came back.
#pragma once

#include <cstdint>
#include <cstring>

#include "util/array.hpp"
#include "util/stream.hpp"

namespace sgpc {

class Mask {
 public:
  static constexpr int kBlock = 16;  // Columns that are stored, and where possible coded, together.

  Mask(int rings, int columns)
      : rings(rings),
        blocks((columns + kBlock - 1) / kBlock),
        bits_(size_t(rings + kMargin) * (blocks + kMargin) + kMargin) {}

  // The lowest bit is the first column. There are two rings of zeros above, and a block of zeros on either side.
  uint16_t* ring(int number) { return &bits_[size_t(number + kMargin) * (blocks + kMargin) + 1]; }
  const uint16_t* ring(int number) const { return &bits_[size_t(number + kMargin) * (blocks + kMargin) + 1]; }

  bool at(int number, uint32_t column) const { return ring(number)[column / kBlock] >> column % kBlock & 1; }

  // Sets the bits of a ring in rising order of their columns.
  class Writer {
   public:
    explicit Writer(uint16_t* ring) : ring_(ring) {}

    void set(uint32_t column, bool bit = true) {
      bits_ = (column / kBlock == block_ ? bits_ : 0) | uint32_t{bit} << column % kBlock;
      block_ = column / kBlock;
      ring_[block_] = uint16_t(bits_);
    }

   private:
    uint16_t* ring_;
    uint32_t block_ = 0, bits_ = 0;
  };

  int rings, blocks;

 private:
  static constexpr int kMargin = 2;

  Array<uint16_t> bits_;
};

// Writes `mask`, or reads it into one of zeros. Only the bits that are set in `where` may be set, and are coded.
void code_mask(Stream& stream, Mask& mask, const Mask& where);

}  // namespace sgpc
