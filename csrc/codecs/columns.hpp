// Coders for one column of integers: a label, an attribute, or a coordinate on a grid.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sgpc {

struct Network;

// What both sides know before they code a column. Every array has `count` rows, and may be null.
struct Surroundings {
  size_t count = 0;
  const int32_t* up = nullptr;     // An earlier row that is likely to be alike. Anything else means the previous row.
  const int32_t* side = nullptr;   // Another. By default, the row after `up`.
  const uint8_t* kinds = nullptr;  // 0 to 15: rows of one kind behave alike.
  const int64_t* guides[2] = {};   // Columns that change along with this one.
  bool is_centred = false;         // The column and its guides are errors around zero, not a path.

  int kind(size_t row) const { return kinds ? kinds[row] & 15 : 0; }
  size_t up_of(size_t row) const { return up && size_t(uint32_t(up[row])) < row ? up[row] : previous(row); }
  size_t side_of(size_t row) const {
    const size_t wanted = side ? uint32_t(side[row]) : up_of(row) + 1;
    return wanted < row ? wanted : previous(row);
  }
  static size_t previous(size_t row) { return row - (row > 0); }
};

constexpr int kLargestAlphabet = 4096;

// With `sample` above 1 an encoder codes one block of rows in every `sample`, for the size alone.

// Values from 0 to `alphabet` - 1 that are names, not amounts.
std::string encode_symbols(const int64_t* values, int alphabet, const Surroundings& around, size_t sample);
void decode_symbols(std::string_view stream, int alphabet, const Surroundings& around, int64_t* values);

// Amounts, modulo 2^64. Without a network, adaptive tables alone give the probabilities.
std::string encode_numbers(const int64_t* values, const Surroundings& around, const Network* network, size_t sample);
void decode_numbers(std::string_view stream, const Surroundings& around, const Network* network, int64_t* values);

// The distinct values in rising order, with each row's position among them in `ranks`. Empty if there are over `most`.
std::vector<int64_t> rank_values(const int64_t* values, size_t count, size_t most, int64_t* ranks);

// Calls visit(row) for the rows that `sample` stands for.
template <class Visit>
void for_sampled_rows(size_t count, size_t sample, Visit visit) {
  const size_t block = sample > 1 ? 256 : count;
  for (size_t begin = sample / 2 * block; begin < count; begin += sample * block) {
    for (size_t row = begin; row < begin + block && row < count; ++row) visit(row);
  }
}

}  // namespace sgpc
