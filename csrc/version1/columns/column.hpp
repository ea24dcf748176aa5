// The models of one column of integers: a label, an attribute, or a coordinate on a grid.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "util/target.hpp"

namespace sgpc::version1 {

struct Network;
class ColumnDecoder;

constexpr int kLargestAlphabet = 4096;
constexpr int kMostGuides = 3;

// What is known before a column is decoded. Every array has `count` rows, and may be null.
struct Context {
  size_t count = 0;
  const int32_t* up = nullptr;    // An earlier row that is likely to be alike. Anything else means the previous row.
  const int32_t* side = nullptr;  // Another. By default, the row after `up`.
  const uint8_t* context_ids = nullptr;                 // 0 to 15: rows with one id behave alike.
  std::array<const int64_t*, kMostGuides> guides = {};  // Columns that change along with this one.
  bool is_centred = false;                              // The column and its guides are errors around zero, not a path.

  int context_id(size_t row) const { return context_ids ? context_ids[row] & 15 : 0; }
  size_t up_of(size_t row) const { return up && size_t(uint32_t(up[row])) < row ? up[row] : previous(row); }
  size_t side_of(size_t row) const {
    const size_t wanted = side ? uint32_t(side[row]) : up_of(row) + 1;
    return wanted < row ? wanted : previous(row);
  }
  static size_t previous(size_t row) { return row - (row > 0); }
};

// The first eight are the models in this folder: two for names from 0 to `size` - 1, and six for amounts modulo 2^64.
enum class Form { mixed, counted, quick, learned, swept, radial, levels, clock, constant, runs, plain };

struct Column : Context {
  Form form = Form::quick;
  int64_t size = 0;  // Of the alphabet, or 0 if there is none. For a clock, its period in 1/4096.
  const Network* network = nullptr;
};

template <Target>
void decode_mixed(ColumnDecoder& coder, int64_t* values, const Column& column);
template <Target>
void decode_counted(ColumnDecoder& coder, int64_t* values, const Column& column);
template <Target>
void decode_quick(ColumnDecoder& coder, int64_t* values, const Column& column);
template <Target>
void decode_learned(ColumnDecoder& coder, int64_t* values, const Column& column);
template <Target>
void decode_swept(ColumnDecoder& coder, int64_t* values, const Column& column);
template <Target>
void decode_levels(ColumnDecoder& coder, int64_t* values, const Column& column);
template <Target>
void decode_clock(ColumnDecoder& coder, int64_t* values, const Column& column);

}  // namespace sgpc::version1
