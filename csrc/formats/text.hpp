// Rows of numbers as text. NumPy takes twenty times as long to write them, and several times as long to read them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace sgpc {

using TextColumn = std::variant<const float*, const double*, const int64_t*, const uint64_t*>;

// One line a row. Each number has the fewest digits that read back as the same value, in any locale.
// A finite float always has a decimal mark or an exponent, so that it is not taken for an integer.
std::string format_rows(const std::vector<TextColumn>& columns, size_t rows, char separator, char decimal_mark);

struct ParsedRows {
  std::vector<double> numbers;                       // Row by row. A word is its place among its column's words.
  std::vector<std::vector<std::string_view>> words;  // For each column, in the order of their first use.
  std::vector<std::string_view> other_lines;         // Those that are neither empty nor such a row.
};

// The lines that have a number or a word, quoted or not, for each of 2 or more columns. An empty number is NaN, and
// empty cells may follow the last. A separator of ' ' stands for any run of spaces and tabs.
ParsedRows parse_rows(std::string_view text, const std::vector<bool>& is_word, char separator, char decimal_mark);

}  // namespace sgpc
