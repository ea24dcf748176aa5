#include "formats/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <type_traits>

namespace sgpc {
namespace {

constexpr size_t kMaxDigits = 32;  // The longest number, -2.2250738585072014e-308, has 24 characters.

template <class T>
char* put_number(char* at, T value, [[maybe_unused]] char decimal_mark) {
  if constexpr (std::is_integral_v<T>) {
    return std::to_chars(at, at + kMaxDigits, value).ptr;
  } else {
    if (std::isnan(value)) return std::copy_n("nan", 3, at);
    const bool is_plain = value == 0 || (std::abs(value) >= 1e-5 && std::abs(value) < 1e16);
    const auto notation = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
    char* end = std::to_chars(at, at + kMaxDigits, value, notation).ptr;
    char* mark = std::find(at, end, '.');
    if (mark != end) {
      *mark = decimal_mark;
    } else if (is_plain) {
      *end++ = decimal_mark;
      *end++ = '0';
    }
    return end;
  }
}

}  // namespace

std::string format_rows(const std::vector<TextColumn>& columns, size_t rows, char separator, char decimal_mark) {
  std::string text;
  std::vector<char> line(columns.size() * (kMaxDigits + 1));
  for (size_t row = 0; row < rows && !columns.empty(); ++row) {
    char* at = line.data();
    for (const TextColumn& column : columns) {
      at = std::visit([&](auto values) { return put_number(at, values[row], decimal_mark); }, column);
      *at++ = separator;
    }
    at[-1] = '\n';
    text.append(line.data(), at);
  }
  return text;
}

}  // namespace sgpc
