// A level is cut into runs of cells, one a lane, and the network sees one cell of each at a time. The children's bits
// go through one range coder: a tree may have only a few hundred bytes, and a state for each lane would add dozens.

#include "methods/tree/occupancy.hpp"

#include "fields/scalar.hpp"
#include "methods/tree/surface_fit.hpp"

namespace sgpc {
namespace {

// The neighbours across a face or an edge that may come earlier in a run. Their occupancy is 0 until it is coded.
constexpr int kEarlier[] = {
    adjacent(-1, 0, 0),  adjacent(0, -1, 0),  adjacent(0, 0, -1), adjacent(-1, -1, 0),
    adjacent(-1, 0, -1), adjacent(0, -1, -1), adjacent(1, -1, 0), adjacent(-1, 1, 0),
    adjacent(1, 0, -1),  adjacent(-1, 0, 1),  adjacent(0, 1, -1), adjacent(0, -1, 1),
};
constexpr int kEarlierWords = 3;
constexpr int kGrowthInputs = 4;
constexpr int kFirstGrowth = kCellInputs + 32 * kEarlierWords;
constexpr int kFirstFit = kFirstGrowth + kGrowthInputs;

// A child's logit is the sum of its own output, one for each earlier sibling that is there, one if there is none, and
// one if there are several. These are where each kind of output begins.
constexpr int kAfterSibling = 8;
constexpr int kAfterNone = kAfterSibling + 28;  // For children 1 to 6. The last child is certain then.
constexpr int kAfterSeveral = kAfterNone + 6;   // For children 2 to 7.
constexpr NetworkShape kShape = {"occupancy", "occupancy", kFirstFit + kFitInputs, {80, 64, 48}, kAfterSeveral + 6};

// A cell at the edge of a run has fewer coded neighbours, so short runs cost bits. Few lanes cost time.
constexpr size_t kShortestRun = 32;
constexpr size_t kShortestRunOfMany = 128;

int count_lanes(size_t cells) {
  if (cells >= kMostTreeLanes * kShortestRunOfMany) return kMostTreeLanes;
  return int(clamped<size_t>(cells / kShortestRun, 1, kMostTreeLanes / 2));
}

// An encoder stops where nearly every cell has one child and one leaf, and the network saves next to nothing on the 3
// bits that the child takes without it.
constexpr double kLonely = 0.98;
constexpr double kWorthwhileBits = 2.9;

constexpr int kGrowthBits = 16;  // Below the point, in a mean number of children.

constexpr int32_t kWhole = 1 << 16;                         // The range coder's probability of 1.
constexpr int32_t kChanceOfAnother = kWhole - kWhole / 16;  // Level under the network.

// Each lane's bit is 1 with the probability in `ones`. They are hard to foresee, so there is no branch on them.
SGPC_INLINE void code_bits(Encoder& coder, LaneValues& bits, LaneValues& ones, int lanes) {
  for (int lane = 0; lane < lanes; ++lane) {
    const int32_t if_zero = bits[lane] - 1;
    coder.narrow(ones[lane] & if_zero, ones[lane] + ((kWhole - 2 * ones[lane]) & if_zero), 16);
  }
}

SGPC_INLINE void code_bits(Decoder& coder, LaneValues& bits, LaneValues& ones, int lanes) {
  for (int lane = 0; lane < lanes; ++lane) bits[lane] = coder.branchless_bit(ones[lane]);
}

class LevelCoder {
 public:
  explicit LevelCoder(const Networks& networks) : network_(kShape, networks) {}

  // Returns about how many bits a child took.
  template <class Coder>
  double code(Coder& coder, Level& level, Occupancy& occupancy, const Viewpoint& view) {
    const size_t count = level.size();
    const size_t steps = (count - 1) / count_lanes(count) + 1;
    const Neighbours* neighbours = level.all_neighbours();
    known_.assign(count + 1, 0);
    occupancy.resize(count);
    spent_ = 0;
    for (size_t lane = 0; lane * steps < count; ++lane) {
      for (int step = -kFitReach; step < kFitReach; ++step) fit_.put(step, int(lane), level, lane * steps + step);
    }
    size_t children = 0;
    for (int step = 0; step < int(steps); ++step) {
      const auto lanes = int((count - step - 1) / steps + 1);
      for (int lane = 0; lane < lanes; ++lane) {
        const size_t cell = lane * steps + step;
        level.prefetch(cell);
        cells_.put(lane, level, cell);
        fit_.put(step + kFitReach, lane, level, cell + kFitReach);
        put_earlier(lane, neighbours[cell]);
        wanted_[lane] = occupancy[cell];
      }
      for (int lane = 0; lane < lanes; lane += kWidth) set_inputs(step, lane, view);
      network_.run(lanes);
      code_children(coder, lanes);
      for (int lane = 0; lane < lanes; lane += kWidth) {
        fit_.refine(step, lane, coded_.vector(lane), siblings_.vector(lane));
      }
      for (int lane = 0; lane < lanes; ++lane) {
        expect(coded_[lane] != 0, "a cell of its tree has no child");
        known_[lane * steps + step + 1] = uint8_t(coded_[lane]);
        children += siblings_[lane];
        spent_ += costs_[lane];
      }
      if (network_.is_recording()) record(lanes);
    }
    std::copy(known_.begin() + 1, known_.end(), occupancy.begin());
    growth_above_ = level_growth_;
    level_growth_ = int32_t((uint64_t(children) << kGrowthBits) / count);
    return double(spent_) / (1 << kLogBits) / double(children);
  }

 private:
  SGPC_INLINE void put_earlier(int lane, const Neighbours& neighbours) {
    const uint8_t* known = known_.data();
    SGPC_UNROLLED for (int word = 0; word < kEarlierWords; ++word) {
      uint32_t bytes = 0;
      SGPC_UNROLLED for (int i = 0; i < 4; ++i) {
        const uint32_t occupancy = known[neighbours.numbers[kEarlier[4 * word + i]]];
        bytes |= occupancy << 8 * i;
      }
      earlier_[word][lane] = int32_t(bytes);
    }
  }

  SGPC_INLINE void set_inputs(int step, int lane, const Viewpoint& view) {
    fit_.set_inputs(network_, step, lane, kFirstFit);
    cells_.set_inputs(network_, lane, view);
    SGPC_UNROLLED for (int word = 0; word < kEarlierWords; ++word) {
      set_bit_inputs<8>(network_, lane, Uints(earlier_[word].vector(lane)), kCellInputs + 32 * word);
    }
    // Running means of the number of children, along the run.
    Ints quick = ints(level_growth_);
    Ints slow = quick;
    if (step > 0) {
      const Ints latest = siblings_.vector(lane) << kGrowthBits;
      quick = quick_growth_.vector(lane) + ((latest - quick_growth_.vector(lane)) >> 3);
      slow = slow_growth_.vector(lane) + ((latest - slow_growth_.vector(lane)) >> 6);
    }
    quick_growth_.set(lane, quick);
    slow_growth_.set(lane, slow);
    const auto as_input = [](Ints growth) {
      return (to_log(to_floats(growth)) >> (kLogBits - 5)) - 32 * (kGrowthBits + 1);
    };
    const Ints inputs[kGrowthInputs] = {as_input(quick), as_input(slow), as_input(ints(level_growth_)),
                                        as_input(ints(growth_above_))};
    network_.set_inputs(lane, inputs, kFirstGrowth);
  }

  SGPC_INLINE Ints logit_of(int child, int lane) const {
    Ints logit = network_.output(child, lane);
    const Ints coded = coded_.vector(lane);
    for (int sibling = 0; sibling < child; ++sibling) {
      logit += network_.output(kAfterSibling + child * (child - 1) / 2 + sibling, lane) & -(coded >> sibling & 1);
    }
    if (child >= 1 && child < 7) logit += network_.output(kAfterNone + child - 1, lane) & (coded == 0);
    if (child >= 2) logit += network_.output(kAfterSeveral + child - 2, lane) & (siblings_.vector(lane) > 1);
    return logit;
  }

  template <class Coder>
  SGPC_INLINE void code_children(Coder& coder, int lanes) {
    coded_ = siblings_ = costs_ = {};
    LaneValues ones;
    LaneValues bits;
    for (int child = 0; child < 8; ++child) {
      for (int lane = 0; lane < lanes; lane += kWidth) {
        const Ints logit = logit_of(child, lane);
        // If no other child is there, the last one is.
        const Ints is_certain = child == 7 ? coded_.vector(lane) == 0 : Ints{};
        ones.set(lane, is_certain ? ints(kWhole - 1) : probability_of(logit) * (kWhole / kCertain));
        bits.set(lane, wanted_.vector(lane) >> child & 1);
      }
      code_bits(coder, bits, ones, lanes);
      for (int lane = 0; lane < lanes; lane += kWidth) {
        const Ints bit = bits.vector(lane);
        if constexpr (Coder::kEncoding) add_cost(lane, bit != 0 ? ones.vector(lane) : kWhole - ones.vector(lane));
        coded_.set(lane, coded_.vector(lane) | bit << child);
        siblings_.set(lane, siblings_.vector(lane) + bit);
      }
    }
  }

  SGPC_INLINE void add_cost(int lane, Ints probability) {
    // The square term bends the straight log back onto the true one: 11 / 32 of f (1 - f), for the fraction f.
    const Ints log = -to_log(to_floats(probability) * (1.f / kWhole));
    const Ints fraction = (log & ((1 << kLogBits) - 1)) >> 12;
    costs_.set(lane, costs_.vector(lane) + log - (fraction * (2048 - fraction) >> 4) * 11);
  }

  void record(int lanes) {
    for (int lane = 0; lane < lanes; lane += kWidth) {
      const Floats target = to_floats(coded_.vector(lane));
      network_.record(lane, &target, 1, lane + lane_numbers() < lanes);
    }
  }

  LaneNetwork network_;
  Occupancy known_;                          // By a cell's index plus 1.
  int32_t level_growth_ = 3 << kGrowthBits;  // The mean number of children at the level above,
  int32_t growth_above_ = 3 << kGrowthBits;  // and at the one above that.

  int64_t spent_ = 0;  // Bits of this level, with kLogBits below the point. Only an encoder counts them.

  LaneCells cells_;
  SurfaceFit fit_;
  LaneValues costs_;  // Each cell's part of `spent_`.
  LaneValues earlier_[kEarlierWords];
  LaneValues quick_growth_, slow_growth_;
  LaneValues wanted_, coded_;  // Occupancies.
  LaneValues siblings_;        // How many children have been found.
};

}  // namespace

template <>
void code_occupancy<kTarget>(Stream& stream, std::vector<Occupancy>& levels, const Keys& start, size_t most,
                             const Viewpoint& view, const Networks& networks) {
  LevelCoder model(networks);
  Level level(start);
  size_t done = 0;
  code_block(stream, [&](auto& coder) {
    for (bool goes_on = true; goes_on;) {
      if (done > 0) level.descend(levels[done - 1]);
      const double bits = model.code(coder, level, levels[done], view.coarser(int(levels.size() - done)));
      const size_t children = count_children(levels[done]);
      ++done;
      expect(children <= most, "its tree has more cells than it has points");
      const bool is_lonely = children > kLonely * most && level.size() > kLonely * kLonely * children;
      goes_on = done < levels.size() && coder.bit(!is_lonely || bits < kWorthwhileBits, kChanceOfAnother);
    }
  });
  levels.resize(done);
}

}  // namespace sgpc
