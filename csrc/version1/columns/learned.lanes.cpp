// Amounts under a network that weighs all guesses.
#include "version1/columns/forecast.hpp"
#include "version1/mixture.hpp"

namespace sgpc::version1 {
namespace {

constexpr int kComponents = 4;

class LearnedNumbers {
 public:
  explicit LearnedNumbers(const Column& column) : around_(column), mixture_(*column.network) {}

  SGPC_INLINE int64_t read(ColumnDecoder& coder, const int64_t* values, size_t row) {
    Habits& habits = by_kind_[around_.kind(row)];
    if (habits.repeats.read(coder)) return habits.repeats.last;
    const int64_t left = around_.is_centred ? 0 : last_;
    look(values, row, habits, static_cast<uint32_t>(left));

    int32_t least = INT32_MAX;
    SGPC_VECTOR_LOOP for (int i = 0; i < 8; ++i) least = std::min(least, habits.errors[i] << 3 | i);
    const int32_t usual = least >> 7;
    describe(row, habits, usual);

    // The mixture reaches only so far, so of a wide column it codes the top bits.
    const int raw = std::max((usual >> 7) - 7, 0);
    const int32_t guess = near_[least & 7];
    const int32_t centres[] = {0, near_[kUp], best_of(habits, kGuided, kOfKind), best_of(habits, kOfKind, kGuesses)};
    for (int k = 0; k < kComponents; ++k) evidence_.centres[k] = (centres[k] - guess) >> raw;
    evidence_.log_scale = (usual << (kLogitBits - 7)) - (raw << kLogitBits);

    const auto top = uint64_t(mixture_.read(coder, evidence_));
    const int64_t value = plus(plus(left, guess), static_cast<int64_t>(top << raw | coder.raw(raw)));
    learn(habits, value, change(left, value), guess);
    return value;
  }

 private:
  // Places in `near_`. The first eight are guesses, whose errors are followed.
  enum { kLeft, kUp, kGuided, kLevel, kOfKind, kEcho, kTrend, kLag2, kGuesses };

  struct Habits {
    Repeats repeats;
    int32_t errors[8] = {};  // Running sums of log_128, which one outlier cannot wreck.
    uint32_t level = 0;      // A running mean, in 1/16.
  };

  SGPC_INLINE int32_t best_of(const Habits& habits, int first, int end) const {
    int32_t least = INT32_MAX;
    for (int i = first; i < end; ++i) least = std::min(least, habits.errors[i] << 3 | i);
    return near_[least & 7];
  }

  // Fills `near_` with values relative to `left`. Their low 32 bits are enough.
  SGPC_INLINE void look(const int64_t* values, size_t row, const Habits& habits, uint32_t left) {
    const auto relative = [&](int64_t value) { return within(int32_t(uint32_t(value) - left), kLargestChange); };
    const auto at = [&](size_t other) { return other < row ? relative(values[other]) : 0; };
    SGPC_VECTOR_LOOP for (int k = 0; k < 8; ++k) near_[kLag2 + k] = relative(history_[newest_ + 1 + k]);
    int32_t trend;
    if (around_.up) {
      const size_t up = around_.up_of(row);
      near_[kUp] = at(up);
      near_[13] = at(around_.side_of(row));
      near_[14] = at(up - 1);
      near_[15] = at(up + 2);
      near_[16] = at(around_.up_of(up));
      trend = near_[kUp] - at(around_.up_of(around_.previous(row)));
    } else {
      // Under trees, the lowest of the last points is the ground.
      int32_t low = INT32_MAX, high = INT32_MIN;
      SGPC_VECTOR_LOOP for (int k = 0; k < 16; ++k) {
        low = std::min(low, relative(history_[newest_ + k]));
        high = std::max(high, relative(history_[newest_ + k]));
      }
      near_[kUp] = low;
      near_[13] = high;
      near_[14] = relative(history_[newest_ + 8]);
      near_[15] = relative(history_[newest_ + 9]);
      near_[16] = relative(history_[newest_ + 10]);
      trend = -near_[kLag2];
    }
    near_[kGuided] = near_[kTrend] = within(trend, kLargestChange);
    if (around_.guides[0]) {
      for (int k = 0; k < 2 && around_.guides[k]; ++k) {
        const int64_t* guide = around_.guides[k];
        moves_[k] = change(around_.is_centred ? 0 : guide[around_.previous(row)], guide[row]);
      }
      near_[kGuided] = regression_.guess(moves_[0], around_.guides[1] ? moves_[1] : near_[around_.up ? kUp : kLag2]);
    }
    near_[kLevel] = within((int32_t(habits.level - 16 * left + 8) >> 4), kLargestChange);
    near_[kOfKind] = relative(habits.repeats.last);
    const int32_t echo = find_echo();
    near_[kEcho] = relative(history_[newest_ + (echo & 15)]);
    near_[19] = echo >> 6;
    near_[17] = relative(0);
    near_[18] = miss_;
  }

  // Which of the last 16 values came after three most like the last three. Returns 16 times how unlike they are, plus
  // the value's place.
  SGPC_INLINE int32_t find_echo() const {
    const uint32_t* past = history_ + newest_;
    const auto apart = [](uint32_t a, uint32_t b) { return std::min(std::min(a - b, b - a), uint32_t{1} << 21); };
    uint32_t least = UINT32_MAX;
    SGPC_VECTOR_LOOP for (int k = 0; k < 16; ++k) {
      const uint32_t unlike =
          3 * apart(past[k + 1], past[0]) + 2 * apart(past[k + 2], past[1]) + apart(past[k + 3], past[2]);
      least = std::min(least, unlike << 4 | k);
    }
    return static_cast<int32_t>(least);
  }

  SGPC_INLINE void describe(size_t row, const Habits& habits, int32_t usual) {
    // In units of the usual error, so that one network serves any scale. `near_` begins with 0, which is left out.
    int32_t* m = evidence_.measures;
    const int32_t per_error = decay((usual & 127) << (kLogitBits - 7)) >> 24, shift = 2 + (usual >> 7);
    SGPC_VECTOR_LOOP for (int k = 0; k < kMeasures; ++k) m[k] = within(near_[k] * per_error >> shift, 1 << 26);
    const auto excess = [&](int32_t sum) { return (sum >> 7) - (usual >> 3); };
    // In a survey, a kind's low bits say whether this row and the one before are last returns.
    const int kind = around_.kind(row);
    m[0] = around_.up ? 64 : -64;
    m[31] = around_.kinds ? (kind & 1 ? 1 : -1) * (kind & 2 ? 96 : 32) : 0;
    m[20] = excess(habits.errors[kLevel]);
    m[21] = excess(habits.errors[kOfKind]);
    m[22] = excess(habits.errors[kLeft]);
    m[23] = excess(habits.errors[kUp]);
    m[24] = excess(habits.errors[kGuided]);
    m[25] = excess(habits.errors[kEcho]);
    m[26] = usual >> 3;
    m[27] = (quick_error_ - usual) >> 2;
    if (const int64_t* guide = around_.guides[0]) {
      const int32_t size = log_128(std::abs(moves_[0])), stir = size - (stir_ >> 4);
      stir_ += stir;
      m[28] = stir >> 2;
      m[29] = within(moves_[0], 1 << 20);
      m[30] = around_.up ? (log_128(std::abs(change(guide[around_.up_of(row)], guide[row]))) - size) >> 2 : 0;
    }
  }

  SGPC_INLINE void learn(Habits& habits, int64_t value, int32_t changed, int32_t guess) {
    SGPC_VECTOR_LOOP for (int i = 0; i < 8; ++i) {
      habits.errors[i] += log_128(std::abs(changed - near_[i])) - (habits.errors[i] >> 4);
    }
    habits.level += uint32_t(int32_t(16 * uint32_t(value) - habits.level) >> 3);
    habits.repeats.learn(last_ = value);
    newest_ = (newest_ + 255) & 255;
    history_[newest_] = history_[newest_ + 256] = static_cast<uint32_t>(value);
    if (around_.guides[0]) regression_.learn(changed);
    miss_ = within(changed - guess, kLargestChange);
    const int32_t size = log_128(std::abs(miss_));
    quick_error_ += (size - quick_error_) >> 2;
  }

  const Context around_;
  Mixture<kComponents, 32> mixture_;
  Evidence evidence_;
  Regression regression_;
  Habits by_kind_[16];
  int64_t last_ = 0;
  uint32_t history_[512] = {};  // A ring, stored twice.
  size_t newest_ = 0;
  alignas(64) int32_t near_[kMeasures] = {};
  int32_t moves_[2] = {}, stir_ = 0, miss_ = 0, quick_error_ = 0;
};

}  // namespace

template <>
void decode_learned<kTarget>(ColumnDecoder& coder, int64_t* values, const Column& column) {
  expect(column.network, "a column needs a model, and the file names none");
  const auto numbers = std::make_unique<LearnedNumbers>(column);
  for (size_t row = 0; row < column.count; ++row) values[row] = numbers->read(coder, values, row);
}

}  // namespace sgpc::version1
