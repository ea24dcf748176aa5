// A run takes the places that are still free one after the other. The next starts some free places on or back.
#include "methods/scan/jumble.hpp"

#include <memory>

#include "entropy/adaptive.hpp"
#include "fields/scalar.hpp"

namespace sgpc {
namespace {

constexpr int32_t kLongestJump = 2048;  // Places. Farther ones are named, so that no search takes long.

class FreePlaces {
 public:
  explicit FreePlaces(int32_t count) : words_(count / 64 + 1, ~uint64_t{0}), count_(count) {
    words_.back() = below(count);
  }

  bool has(int64_t place) const { return place >= 0 && place < count_ && words_[place / 64] >> place % 64 & 1; }
  void take(int32_t place) { words_[place / 64] &= ~(uint64_t{1} << place % 64); }

  // Takes up to `most` places right after `place`, as far as they are free and in one word. Returns how many.
  int32_t take_after(int32_t place, int32_t most) {
    const int32_t first = place + 1;
    uint64_t& word = words_[first / 64];
    const int32_t count = std::min(most, __builtin_ctzll(~(word >> first % 64) | uint64_t{1} << 63));
    word &= ~(below(count) << first % 64);
    return count;
  }

  // How many free places on `to` is from `from`, which is taken: 1 for the next, and -1 for the last before.
  int32_t distance(int32_t from, int32_t to) const {
    const int32_t low = std::min(from, to);
    const int32_t high = std::max(from, to);
    int32_t count = ones(words_[high / 64] & below(high)) - ones(words_[low / 64] & below(low));
    for (int32_t word = low / 64; word < high / 64; ++word) count += ones(words_[word]);
    return to > from ? count + 1 : -count;
  }

  // The inverse, or -1 if that is more than kLongestJump away.
  int32_t moved(int32_t from, int64_t distance) const {
    int32_t word = from / 64;
    uint64_t bits = words_[word] & (distance > 0 ? ~below(from) : below(from));
    uint64_t left = magnitude(distance);
    while (!(left == 1 && bits) && uint64_t(ones(bits)) < left) {
      left -= ones(bits);
      word += distance > 0 ? 1 : -1;
      if (word < 0 || word >= int32_t(words_.size()) || std::abs(word - from / 64) > kLongestJump / 64) return -1;
      bits = words_[word];
    }
    for (uint64_t skip = distance > 0 ? left - 1 : ones(bits) - left; skip > 0; --skip) bits &= bits - 1;
    return word * 64 + __builtin_ctzll(bits);
  }

 private:
  static uint64_t below(int32_t place) { return (uint64_t{1} << place % 64) - 1; }

  // Without a call, which the built-in makes on processors that may lack the instruction.
  static int32_t ones(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return int32_t(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
  }

  std::vector<uint64_t> words_;
  int32_t count_;
};

int class_of_length(int64_t length) { return (length > 1) + (length > 3) + (length > 11); }
int class_of_jump(int64_t jump) { return (jump > -24) + (jump > -4) + (jump > 0) + (jump > 3) + (jump > 24); }

constexpr int kLengthClasses = 4;
constexpr int kJumpClasses = 6;

struct Models {
  IntegerModel<kLengthClasses * kJumpClasses> jumps, lengths;
};

// Takes the run that starts at `row`, and returns its length.
int32_t take_run(const Array<int32_t>& places, int32_t row, FreePlaces& free) {
  const auto count = int32_t(places.size());
  const int32_t first = row;
  do {
    int32_t place = places[row++];
    free.take(place);
    while (row < count && places[row] == places[row - 1] + 1) ++row;
    while (place < places[row - 1]) place += free.take_after(place, places[row - 1] - place);
  } while (row < count && places[row] == free.moved(places[row - 1], 1));
  return row - first;
}

// Gives the rows after `row` and before `end` the next free places.
void fill_run(Array<int32_t>& places, int32_t row, int32_t end, FreePlaces& free) {
  int32_t place = places[row++];
  free.take(place);
  while (row < end) {
    place = free.moved(place, 1);
    expect(place >= 0, "a run of a scan's rows has no room");
    free.take(place);
    places[row++] = place;
    for (int32_t straight = free.take_after(place, end - row); straight > 0; --straight) places[row++] = ++place;
  }
}

template <class Coder>
void code_runs(Coder& coder, Array<int32_t>& places) {
  const auto count = int32_t(places.size());
  const auto models = std::make_unique<Models>();
  FreePlaces free(count);
  int length_class = 0;  // Of the run before, as is the next.
  int jump_class = 0;
  for (int32_t row = 0; row < count;) {
    const int32_t last = row > 0 ? places[row - 1] : -1;
    const bool is_near = Coder::kEncoding && row > 0 && std::abs(places[row] - last) <= kLongestJump;
    int64_t jump = is_near ? free.distance(last, places[row]) : 0;
    jump = models->jumps.code(coder, jump, length_class * kJumpClasses + jump_class);
    jump_class = class_of_jump(jump);
    expect(jump == 0 || row > 0, "a scan's first row has no place");
    places[row] = jump ? free.moved(last, jump) : int32_t(code_raw(coder, places[row], bit_length(count)));
    expect(free.has(places[row]), "two rows of a scan have one place");

    int64_t more = Coder::kEncoding ? take_run(places, row, free) - 1 : 0;
    more = models->lengths.code(coder, more, length_class * kJumpClasses + jump_class);
    expect(more >= 0 && more < count - row, "a run of a scan's rows is too long");
    const auto end = int32_t(row + 1 + more);
    if (!Coder::kEncoding) fill_run(places, row, end, free);
    length_class = class_of_length(end - row);
    row = end;
  }
}

}  // namespace

void code_jumble(Stream& stream, Array<int32_t>& places) {
  code_block(stream, [&](auto& coder) { code_runs(coder, places); });
}

}  // namespace sgpc
