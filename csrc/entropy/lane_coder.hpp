// rANS in up to 64 lanes, which share one stream of 16-bit words. LaneEncoder and LaneDecoder have the same methods,
// so that one template serves both.
//
// Words are read in the order of the calls, and within a call by lane. So that the vector's width does not change that
// order, code one thing in all lanes of a block, from the lowest up, before the next thing in any of them.
#pragma once

#include <algorithm>
#include <memory>

#include "entropy/vector.hpp"
#include "util/array.hpp"
#include "util/stream.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

constexpr int kBlockLanes = 64;  // Lanes that have a state. More than these are coded one block after another.
constexpr int kBlockVectors = kBlockLanes / kWidth;
constexpr int kPrecision = 15;  // Bits of a probability.
constexpr int32_t kCertain = 1 << kPrecision;
constexpr uint32_t kLeastState = 1 << 16;

class LaneEncoder {
 public:
  static constexpr bool kEncoding = true;

  // Only the first `lanes` lanes may ever be active. Each takes about 3 bytes. `symbols` is a guess, for memory.
  LaneEncoder(Stream& stream, int lanes, size_t symbols = 0) : stream_(stream), lanes_(std::min(lanes, kBlockLanes)) {
    intervals_.reserve(symbols / kWidth);
    vectors_.reserve(symbols / kWidth);
  }

  // Codes [start, end) of kCertain in the active lanes of the vector that begins at `lane` of the block.
  SGPC_INLINE void narrow(int lane, Ints start, Ints end, Ints is_active) {
    intervals_.push_back(is_active ? start << 16 | (end - start) : ints(kCertain));
    vectors_.push_back(static_cast<uint8_t>(lane / kWidth));
  }

  // rANS is a stack, so all the work is done here, from the last symbol to the first.
  void finish() {
    Uints states[kBlockVectors];
    std::fill_n(states, kBlockVectors, Uints{} + kLeastState);
    // A symbol gives at most one word. The pages that no word reaches are never touched.
    const size_t room = kWidth * (intervals_.size() + 1);
    const std::unique_ptr<uint16_t[]> buffer(new uint16_t[room]);
    uint16_t* const end = buffer.get() + room;
    uint16_t* words = end;
    for (size_t i = intervals_.size(); i-- > 0;) {
      push(states[vectors_[i]], intervals_[i] >> 16, intervals_[i] & 0xFFFF, words);
    }
    stream_.raw({reinterpret_cast<const char*>(states), 4 * size_t(lanes_)}, 0);
    stream_.block({reinterpret_cast<const char*>(words), 2 * size_t(end - words)});
  }

 private:
  SGPC_INLINE static void push(Uints& state, Ints start, Ints size, uint16_t*& words) {
    const Ints is_full = Ints(state >> (32 - kPrecision)) >= size;
    prepend_words(words, state, is_full);
    state = is_full ? state >> 16 : state;
    // The quotient has 17 bits, so from floats it comes out right or 1 too low.
    const Floats whole = to_floats(Ints(state >> 1)) * 2.f + to_floats(Ints(state & 1));
    Ints quotient = truncated(whole * (0.999999f / to_floats(size)));
    Ints rest = Ints(state - Uints(quotient) * Uints(size));
    const Ints is_low = rest >= size;
    quotient -= is_low;
    rest -= is_low & size;
    state = (Uints(quotient) << kPrecision) + Uints(rest + start);
  }

  Stream& stream_;
  int lanes_;
  Array<Ints> intervals_;  // The start in the high half, and the size in the low one.
  Array<uint8_t> vectors_;
};

class LaneDecoder {
 public:
  static constexpr bool kEncoding = false;

  LaneDecoder(Stream& stream, int lanes, size_t = 0) {
    std::fill_n(states_, kBlockVectors, Uints{} + kLeastState);
    const std::string_view states = stream.raw({}, 4 * size_t(std::min(lanes, kBlockLanes)));
    std::copy(states.begin(), states.end(), reinterpret_cast<char*>(states_));
    const std::string_view bytes = stream.block();
    expect(bytes.size() % 2 == 0, "a stream of words has an odd length");
    words_.resize(bytes.size() / 2 + kBlockLanes);
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(words_.data()));
    next_ = words_.data();
    end_ = next_ + bytes.size() / 2;
  }

  // Where each lane's next symbol lies in kCertain. Follow with `narrow`.
  SGPC_INLINE Ints peek(int lane) const { return Ints(states_[lane / kWidth] & (kCertain - 1)); }

  SGPC_INLINE void narrow(int lane, Ints start, Ints end, Ints is_active) {
    Uints& state = states_[lane / kWidth];
    const Uints popped = Uints(end - start) * (state >> kPrecision) + Uints(peek(lane) - start);
    const Ints is_low = (popped >> 16 == 0) & is_active;
    const Uints refilled = popped << 16 | read_words(next_, is_low);
    state = is_low ? refilled : is_active ? popped : state;
    expect(next_ <= end_, "a stream ends early");
  }

  void finish() const { expect(next_ == end_, "a stream has words left over"); }

 private:
  Uints states_[kBlockVectors];
  Array<uint16_t> words_;
  const uint16_t* next_;
  const uint16_t* end_;
};

// Codes a mask whose lanes are set with the probability `one` / kCertain, from 1 to kCertain - 1. Lanes that are not
// active give 0.
template <class Coder>
SGPC_INLINE Ints code_bit(Coder& coder, int lane, Ints is_set, Ints one, Ints is_active) {
  if constexpr (!Coder::kEncoding) is_set = coder.peek(lane) < one;
  coder.narrow(lane, is_set ? Ints{} : one, is_set ? one : ints(kCertain), is_active);
  return is_set & is_active;
}

// For `code_bit`: 1 / (1 + 2^-logit), from a network's output. The power is that of `from_log`.
SGPC_INLINE Ints probability_of(Ints logit) {
  const Floats odds_against = from_log(clamp(-logit, -(16 << 10), 16 << 10) * (1 << (kLogBits - 10)));
  return clamp(truncated(float(kCertain) / (1.f + odds_against) + 0.5f), 1, kCertain - 1);
}

}  // namespace SGPC_LANES
}  // namespace sgpc
