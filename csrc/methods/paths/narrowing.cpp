#include "methods/paths/narrowing.hpp"

#include "fields/sample.hpp"
#include "fields/scalar.hpp"

namespace sgpc {
namespace {

constexpr size_t kSampleRows = 128;
// Of the usual stride from a point to the next, so that far longer ones are still in reach.
constexpr int kMostStrideBits = 16;
constexpr uint64_t kNearOrigin = 1 << 30;  // Steps. Nearer points need no base.

// A number is `((high << 32) + step + base) << shift | low`, modulo 2^64.
struct Split {
  int shift = 0;
  int64_t base = 0;
};

Split choose_split(const Column& numbers) {
  std::vector<uint64_t> strides;
  std::vector<int64_t> sample;
  for (const uint32_t row : spread_rows(numbers.size(), kSampleRows)) {
    strides.push_back(magnitude(minus(numbers[row], numbers[row ? row - 1 : 0])));
    sample.push_back(numbers[row]);
  }
  Split split;
  split.shift = std::max(bit_length(median(strides)) - kMostStrideBits, 0);
  const int64_t middle = median(sample) >> split.shift;
  split.base = magnitude(middle) < kNearOrigin ? 0 : middle;
  return split;
}

// Fills `steps` and returns the high parts, or none if all are 0.
Column narrow(const Column& numbers, Split split, Array<int32_t>& steps) {
  steps.resize(numbers.size());
  int64_t high_bits = 0;
  for (size_t row = 0; row < numbers.size(); ++row) {
    const int64_t whole = minus(numbers[row] >> split.shift, split.base);
    steps[row] = int32_t(whole);
    high_bits |= whole ^ int32_t(whole);
  }
  Column highs(high_bits ? numbers.size() : 0);
  for (size_t row = 0; row < highs.size(); ++row) {
    highs[row] = minus(minus(numbers[row] >> split.shift, split.base), steps[row]) >> 32;
  }
  return highs;
}

void widen(const Array<int32_t>& steps, const Column& highs, Split split, Column& numbers) {
  numbers.resize(steps.size());
  for (size_t row = 0; row < steps.size(); ++row) {
    const uint64_t high = highs.empty() ? 0 : uint64_t(highs[row]) << 32;
    numbers[row] = int64_t((high + uint64_t(plus(steps[row], split.base))) << split.shift);
  }
}

}  // namespace

void code_narrowed(Stream& stream, const std::array<Column*, 3>& columns, size_t count,
                   const std::function<void(LatticePoints&)>& code_steps) {
  LatticePoints lattice;
  Split splits[3];
  Column highs[3];
  for (int axis = 0; axis < 3; ++axis) {
    Split& split = splits[axis];
    if (stream.is_writing()) {
      split = choose_split(*columns[axis]);
      highs[axis] = narrow(*columns[axis], split, lattice[axis]);
    }
    const bool is_plain = split.shift == 0 && split.base == 0 && highs[axis].empty();
    if (stream.flag(is_plain, "whether an axis fits its lattice")) continue;
    split.shift = stream.uint(split.shift, 64 - kMostStrideBits, "the number of raw bits");
    split.base = stream.sint(split.base);
    highs[axis].resize(count);
    code_column(stream, highs[axis], count);
  }
  code_steps(lattice);
  for (int axis = 0; axis < 3; ++axis) {
    Column& numbers = *columns[axis];
    if (!stream.is_writing()) widen(lattice[axis], highs[axis], splits[axis], numbers);
    if (splits[axis].shift == 0) continue;
    code_block(stream, [&](auto& coder) {
      for (int64_t& number : numbers) number |= int64_t(code_raw(coder, uint64_t(number), splits[axis].shift));
    });
  }
}

}  // namespace sgpc
