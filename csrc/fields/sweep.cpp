#include "fields/sweep.hpp"

#include "fields/grid.hpp"
#include "fields/scalar.hpp"

namespace sgpc {
namespace {

constexpr int32_t kLongGap = 48;  // Pulses.
constexpr size_t kTrialRows = 4096;

SGPC_INLINE int32_t pulses_between(int32_t from, int32_t to) { return int32_t(uint32_t(to) - uint32_t(from)); }
SGPC_INLINE bool is_long(int32_t passed) { return uint32_t(passed) > kLongGap; }

// The value is taken for a rounded position that moves at a steady rate.
class SweepModel {
 public:
  explicit SweepModel(int64_t first) : last_(first), line_start_(first) {}

  // `passed` pulses lie before this row, and `coming` after it.
  template <class Coder>
  SGPC_INLINE int64_t code(Coder& coder, int64_t value, int32_t passed, int32_t coming) {
    const double travel = rate_ * passed;
    if (passed < 0 || travel > kMostTravel) return code_new_line(coder, value);
    const double place = place_ + travel;
    const auto expected = int64_t(place);
    const int gaps = is_long(passed) + 2 * is_long(coming);
    const int nearness = passed ? 1 + int(std::min((1 + double(expected) - place) * sharpness_, kNearnesses - 2.)) : 0;
    const int lateness = expected ? 1 + int(std::min((place - double(expected)) * sharpness_, 2.)) : 0;
    const int64_t guess = plus(last_, direction_ * expected);
    since_change_ += passed;
    if (hits_[is_placed_][gaps][lateness][nearness].code(coder, value == guess)) {
      value = guess;
      place_ = place - double(expected);
    } else {
      const int64_t miss = misses_[lateness > 0][gaps > 0].code_nonzero(coder, forward(minus(value, guess)));
      value = plus(guess, forward(miss));
      place_ = miss > 0 ? std::min(travel / 2, kMostAhead) : kAlmostOne;
    }
    if (value != last_) learn_change(forward(minus(value, last_)), travel);
    return last_ = value;
  }

 private:
  static constexpr double kMostTravel = 4;  // Steps. Further than this, the mirror has left the tile.
  static constexpr double kMostAhead = 0.25;
  static constexpr double kAlmostOne = 0.999;
  static constexpr double kLeastSharpness = 8;
  static constexpr int kNearnesses = 10;

  SGPC_INLINE int64_t forward(int64_t change) const { return direction_ > 0 ? change : minus(0, change); }

  void learn_change(int64_t steps, double travel) {
    if (is_new_line_ && steps < 0) turns_at_gaps_ = !turns_at_gaps_;
    if (steps < 0) {
      direction_ = -direction_;
      place_ = std::min(travel / 2, kMostAhead);
    } else if (is_placed_ && since_change_ > 0 && double(steps) < 2 * kMostTravel) {
      mean_steps_ += (double(steps) - mean_steps_) * weight_;
      mean_pulses_ += (since_change_ - mean_pulses_) * weight_;
      weight_ = std::max(weight_ / (1 + weight_), 0.125);
      rate_ = mean_steps_ / mean_pulses_;
      sharpness_ = std::max(mean_pulses_ / mean_steps_, kLeastSharpness);
    }
    since_change_ = 0;
    is_placed_ = true;
    is_new_line_ = false;
  }

  // A line starts where the last one ended if the mirror swings, and where the last one started if it spins.
  template <class Coder>
  SGPC_NOINLINE int64_t code_new_line(Coder& coder, int64_t value) {
    const int64_t guess = restarts_ > 0 ? line_start_ : last_;
    value = plus(guess, starts_.code(coder, minus(value, guess)));
    const int lead = bit_length(magnitude(minus(value, last_))) - bit_length(magnitude(minus(value, line_start_)));
    restarts_ = within(restarts_ + lead, 8);
    direction_ = turns_at_gaps_ ? -direction_ : direction_;
    place_ = 0.5;
    is_placed_ = false;
    is_new_line_ = true;
    return last_ = line_start_ = value;
  }

  int64_t last_;
  int64_t line_start_;
  int64_t direction_ = 1;
  double place_ = 0;                    // From 0 to 1: how far the position is on its way to the next value.
  double rate_ = 0;                     // Steps a pulse.
  double sharpness_ = kLeastSharpness;  // Contexts to a step.
  double since_change_ = 0;             // Pulses.
  double mean_steps_ = 0, mean_pulses_ = 0, weight_ = 1;
  int restarts_ = 0;
  bool is_placed_ = false;  // The value has changed on this line, so `place_` is known.
  bool is_new_line_ = false;
  bool turns_at_gaps_ = false;

  BitModel hits_[2][4][4][kNearnesses];
  NumberModel misses_[2][2];
  NumberModel starts_;
};

}  // namespace

void code_sweep(Stream& stream, Column& values, const int32_t* pulses) {
  values[0] = stream.sint(values[0]);
  SweepModel model(values[0]);
  code_block(stream, [&](auto& coder) {
    for (size_t row = 1, last = values.size() - 1; row <= last; ++row) {
      const int32_t coming = pulses_between(pulses[row], pulses[std::min(row + 1, last)]);
      values[row] = model.code(coder, values[row], pulses_between(pulses[row - 1], pulses[row]), coming);
    }
  });
}

bool follows_sweep(const Column& values, const int32_t* pulses) {
  const size_t count = std::min(values.size(), kTrialRows);
  const size_t first = (values.size() - count) / 2;
  // A field that differs between the returns of one pulse is not the mirror's, and nor is one that leaps about.
  size_t changes = 0;
  size_t strays = 0;
  for (size_t row = first + 1; row < first + count; ++row) {
    const uint64_t size = magnitude(minus(values[row], values[row - 1]));
    const int32_t passed = pulses_between(pulses[row - 1], pulses[row]);
    changes += size > 0;
    strays += size > (passed == 0 ? 0 : is_long(passed) ? UINT64_MAX : 4);
  }
  if (16 * strays >= changes) return false;
  Column stretch(values.begin() + first, values.begin() + first + count);
  Stream swept;
  Stream plain;
  code_sweep(swept, stretch, pulses + first);
  code_column(plain, stretch, count);
  // Over the whole column its models have more time to learn.
  constexpr size_t kLearningBytes = 24;
  return 10 * swept.written().size() < 9 * plain.written().size() + 10 * kLearningBytes * (count < values.size() / 4);
}

}  // namespace sgpc
