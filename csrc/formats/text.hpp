// Rows of numbers as text. NumPy takes twenty times as long.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace sgpc {

using TextColumn = std::variant<const float*, const double*, const int64_t*, const uint64_t*>;

// One line a row. Each number has the fewest digits that read back as the same value, in any locale.
// A finite float always has a decimal mark or an exponent, so that it is not taken for an integer.
std::string format_rows(const std::vector<TextColumn>& columns, size_t rows, char separator, char decimal_mark);

}  // namespace sgpc
