// An integer in each lane, under a mixture of bell curves that a network places around given predictions.
// sgpc/training/mixture.py has the same distribution as a loss.
#pragma once

#include "entropy/lane_network.hpp"

namespace sgpc {
inline namespace SGPC_LANES {

constexpr int kMostReachBits = 21;

// Its network has three outputs for each component: all the weights' logits, then all log scales, then all shifts.
// For each block: `predict` in every vector, run the network, `code`, and read `value`. After the last, `finish`.
template <int kComponents, class Coder>
class Mixture {
 public:
  // Values within 2^(`reach_bits` - 1) of 0 are coded under the mixture, and any other takes about 6 bytes. Each bit
  // of reach, from 2 to kMostReachBits, costs the decoder about 0.3 ns a value.
  Mixture(Stream& stream, int lanes, int reach_bits, size_t cells = 0)
      : stream_(stream),
        coder_(stream, lanes, cells * count_digits(reach_bits)),
        reach_bits_(reach_bits),
        escapes_(Coder::kEncoding ? Stream() : Stream(stream.block())) {}

  // `centres` are the predictions, and `unit` is about how far off the best is: from 2^-8 to 2^32. A decoder ignores
  // `values`.
  SGPC_INLINE void predict(int lane, const Floats (&centres)[kComponents], Floats unit, Ints values, Ints is_active) {
    Lanes& own = lanes_[lane / kWidth];
    SGPC_UNROLLED for (int k = 0; k < kComponents; ++k) own.means[k] = centres[k];
    own.unit = unit;
    own.value = values;
    own.is_active = is_active;
  }

  void code(LaneNetwork& network, int lanes) {
    const int vectors = (lanes + kWidth - 1) / kWidth;
    if (Coder::kEncoding && network.is_recording()) record(network, vectors);
    for (int v = 0; v < vectors; ++v) place(lanes_[v], network, v * kWidth);
    // One symbol cannot tell thousands of values apart at this precision, so a value is coded a few bits at a time.
    for (int digits = count_digits(reach_bits_), rest = reach_bits_; digits > 0; --digits) {
      const int bits = rest / digits;
      rest -= bits;
      code_digit(vectors, bits, rest);
    }
    for (int v = 0; v < vectors; ++v) code_escapes(lanes_[v]);
  }

  // 0 in lanes that are not active.
  SGPC_INLINE Ints value(int lane) const { return lanes_[lane / kWidth].value; }

  // For other symbols in the same stream.
  Coder& coder() { return coder_; }

  void finish() {
    coder_.finish();
    if (Coder::kEncoding) stream_.block(escapes_.written());
    expect(escapes_.unread().empty(), "a stream has escapes left over");
  }

 private:
  static constexpr int kMostDigitBits = 7;
  static constexpr int32_t kOne = 1 << kOutputBits;
  static constexpr float kScalesInSupport = 8;  // A component ends 0.76 times this many scales from its mean.
  static constexpr float kLeastMass = 1e-6f;    // Under this, floats cannot tell an interval's parts apart.

  struct Lanes {
    Floats means[kComponents], slopes[kComponents], weights[kComponents], unit;
    Ints value, is_active;
    Ints low;                    // The least value that the digits so far allow.
    Floats mass_low, mass_high;  // `mass_below` at both ends of those values.
  };

  static int count_digits(int bits) { return (bits + kMostDigitBits - 1) / kMostDigitBits; }
  int32_t lowest() const { return -(1 << (reach_bits_ - 1)); }
  int32_t highest() const { return (1 << (reach_bits_ - 1)) - 1; }

  SGPC_INLINE void place(Lanes& own, const LaneNetwork& network, int lane) const {
    constexpr int32_t kToLog = 1 << (kLogBits - kOutputBits);
    Floats total{};
    SGPC_UNROLLED for (int k = 0; k < kComponents; ++k) {
      own.weights[k] = from_log(max(network.output(k, lane), ints(-24 * kOne)) * kToLog);
      total += own.weights[k];
      const Ints log_scale = clamp(network.output(kComponents + k, lane), -12 * kOne, 16 * kOne);
      const Floats scale = own.unit * from_log(log_scale * kToLog);
      // Masses are taken half a step below a value.
      own.means[k] += scale * (to_floats(network.output(2 * kComponents + k, lane)) * (1.f / kOne)) + 0.5f;
      own.slopes[k] = (1 / kScalesInSupport) / scale;
    }
    const Floats share = 1.f / total;
    SGPC_UNROLLED for (int k = 0; k < kComponents; ++k) own.weights[k] *= share;
    own.low = ints(lowest());
    // A little past -1 and 1, which a sum of rounded weights may pass.
    own.mass_low = floats(-1.00001f);
    own.mass_high = floats(1.00001f);
  }

  // The probability of anything under `value`, mapped to -1..1. A component's tail is (1 - 2 b z - z^2)^8, which is
  // close to a logistic one's. Every operation is monotonic, so rounding cannot make the sum fall as the value rises.
  SGPC_INLINE static Floats mass_below(const Lanes& own, Ints value) {
    constexpr float kBend = 0.28125f;  // b
    const Floats edge = to_floats(value);
    Floats mass{};
    SGPC_UNROLLED for (int k = 0; k < kComponents; ++k) {
      const Floats z = (edge - own.means[k]) * own.slopes[k];
      const Floats moved = min(abs(z), floats(0.75f)) + kBend;
      Floats tail = (1 + kBend * kBend) - moved * moved;
      SGPC_UNROLLED for (int squaring = 0; squaring < 3; ++squaring) tail *= tail;
      const Floats part = with_sign((1.f - tail) * own.weights[k], z);
      mass = k ? mass + part : part;
    }
    return mass;
  }

  // How a digit's values share kCertain: each has `floor`, and the rest goes by mass.
  struct Shares {
    Floats per_mass;
    Ints floor;
  };

  SGPC_INLINE static Shares share_out(const Lanes& own, int bits) {
    const Floats mass = own.mass_high - own.mass_low;
    const Floats per_mass = float(kCertain - (1 << bits)) / max(mass, floats(kLeastMass));
    return {mass > kLeastMass ? per_mass : Floats{}, mass > kLeastMass ? ints(1) : ints(kCertain >> bits)};
  }

  // Codes the `bits` bits above the lowest `rest`.
  SGPC_INLINE void code_digit(int vectors, int bits, int rest) {
    if constexpr (Coder::kEncoding) {
      for (int v = 0; v < vectors; ++v) encode_digit(lanes_[v], v * kWidth, bits, rest);
    } else {
      decode_digit(vectors, bits, rest);
    }
  }

  SGPC_INLINE void encode_digit(Lanes& own, int lane, int bits, int rest) {
    const Shares shares = share_out(own, bits);
    const Ints digit = (clamp(own.value, lowest(), highest()) - own.low) >> rest;
    const Ints is_last = digit == (1 << bits) - 1;
    own.low += digit << rest;
    const Floats below = digit == 0 ? own.mass_low : mass_below(own, own.low);
    const Floats above = is_last ? own.mass_high : mass_below(own, own.low + (1 << rest));
    const Ints floors = digit * shares.floor;
    const Ints start = truncated((below - own.mass_low) * shares.per_mass) + floors;
    const Ints end = truncated((above - own.mass_low) * shares.per_mass) + floors + shares.floor;
    coder_.narrow(lane, start, is_last ? ints(kCertain) : end, own.is_active);
    own.mass_low = below;
    own.mass_high = above;
  }

  // A bisection. All vectors take each step together, so that the processor has independent work.
  SGPC_INLINE void decode_digit(int vectors, int bits, int rest) {
    struct Search {
      Shares shares;
      Floats origin;
      Ints floors, start, end;
    } searches[kBlockVectors];
    for (int v = 0; v < vectors; ++v) {
      searches[v] = {share_out(lanes_[v], bits), lanes_[v].mass_low, Ints{}, Ints{}, ints(kCertain)};
    }
    for (int bit = bits - 1; bit >= 0; --bit) {
      for (int v = 0; v < vectors; ++v) {
        Lanes& own = lanes_[v];
        Search& search = searches[v];
        const Ints probe = own.low + (1 << (bit + rest));
        const Ints floors = search.floors + (search.shares.floor << bit);
        const Floats mass = mass_below(own, probe);
        const Ints edge = truncated((mass - search.origin) * search.shares.per_mass) + floors;
        const Ints is_above = edge <= coder_.peek(v * kWidth);
        own.low = is_above ? probe : own.low;
        own.mass_low = is_above ? mass : own.mass_low;
        own.mass_high = is_above ? own.mass_high : mass;
        search.floors = is_above ? floors : search.floors;
        search.start = is_above ? edge : search.start;
        search.end = is_above ? search.end : edge;
      }
    }
    for (int v = 0; v < vectors; ++v) {
      coder_.narrow(v * kWidth, searches[v].start, searches[v].end, lanes_[v].is_active);
    }
  }

  // The lowest and the highest value stand for all beyond them too. How far beyond is in a stream of its own.
  SGPC_INLINE void code_escapes(Lanes& own) {
    const Ints is_escape = ((own.low == lowest()) | (own.low == highest())) & own.is_active;
    if (any(is_escape)) {
      const Ints beyond = minus(own.value, own.low);
      Ints coded{};
      for (int lane = 0; lane < kWidth; ++lane) {
        if (is_escape[lane]) coded[lane] = static_cast<int32_t>(escapes_.sint(beyond[lane]));
      }
      own.low = plus(own.low, coded);
    }
    own.value = own.low & own.is_active;
  }

  // Targets: the value less each centre, then the unit.
  SGPC_NOINLINE void record(LaneNetwork& network, int vectors) const {
    for (int v = 0; v < vectors; ++v) {
      const Lanes& own = lanes_[v];
      Floats targets[kComponents + 1];
      for (int k = 0; k < kComponents; ++k) targets[k] = to_floats(own.value) - own.means[k];
      targets[kComponents] = own.unit;
      const Ints is_within_reach = (own.value > lowest()) & (own.value < highest());
      network.record(v * kWidth, targets, kComponents + 1, own.is_active & is_within_reach);
    }
  }

  Stream& stream_;
  Coder coder_;
  int reach_bits_;
  Stream escapes_;
  Lanes lanes_[kBlockVectors] = {};
};

}  // namespace SGPC_LANES
}  // namespace sgpc
