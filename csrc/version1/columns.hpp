// Coders for one column of integers: a label, an attribute, or a coordinate on a grid.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sgpc::version1 {

struct Network;

constexpr int kLargestAlphabet = 4096, kMostGuides = 3;

// What both sides know before they code a column. Every array has `count` rows, and may be null.
struct Context {
  size_t count = 0;
  const int32_t* up = nullptr;     // An earlier row that is likely to be alike. Anything else means the previous row.
  const int32_t* side = nullptr;   // Another. By default, the row after `up`.
  const uint8_t* kinds = nullptr;  // 0 to 15: rows of one kind behave alike.
  std::array<const int64_t*, kMostGuides> guides = {};  // Columns that change along with this one.
  bool is_centred = false;                              // The column and its guides are errors around zero, not a path.

  int kind(size_t row) const { return kinds ? kinds[row] & 15 : 0; }
  size_t up_of(size_t row) const { return up && size_t(uint32_t(up[row])) < row ? up[row] : previous(row); }
  size_t side_of(size_t row) const {
    const size_t wanted = side ? uint32_t(side[row]) : up_of(row) + 1;
    return wanted < row ? wanted : previous(row);
  }
  static size_t previous(size_t row) { return row - (row > 0); }
};

// The first eight are the models in columns/: two for names from 0 to `size` - 1, and six for amounts modulo 2^64.
enum class Form { voted, counted, quick, learned, swept, radial, levels, clock, constant, runs, plain };

struct Column : Context {
  Form form = Form::quick;
  int64_t size = 0;  // Of the alphabet, or 0 if there is none. For a clock, its period in 1/4096.
  const Network* network = nullptr;
  size_t trial_rows = 0;  // If set, an encoder learns from so many rows, and its streams hold so many others.
};

// Returns the range-coded stream and the raw bits.
std::pair<std::string, std::string> encode_column(const int64_t* values, const Column& column);
void decode_column(std::string_view coded, std::string_view raw, const Column& column, int64_t* values);

// The distinct values in rising order, with each row's position among them in `ranks`. Empty if there are over `most`.
std::vector<int64_t> rank_values(const int64_t* values, size_t count, size_t most, int64_t* ranks);

}  // namespace sgpc::version1
