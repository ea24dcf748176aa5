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
  std::vector<double> numbers;                // Row by row.
  std::vector<std::string_view> other_lines;  // Those that are neither empty nor such a row.
};

// The lines of `width` numbers (2 or more), which may be quoted. An empty cell is NaN, and empty cells may follow the
// last. A separator of ' ' stands for any run of spaces and tabs.
ParsedRows parse_rows(std::string_view text, size_t width, char separator, char decimal_mark);

}  // namespace sgpc
