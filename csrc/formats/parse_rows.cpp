#include <charconv>
#include <cstdlib>
#include <limits>

#include "formats/text.hpp"

namespace sgpc {
namespace {

constexpr size_t kMaxCell = 63;  // Characters. A longer number is left to the caller.

bool to_double(const char* begin, const char* end, double& value) {
#ifdef __cpp_lib_to_chars
  const auto [stop, error] = std::from_chars(begin, end, value);
  return stop == end && error == std::errc();
#else  // libc++ reads no floats. In a locale with a decimal comma this stops early, and so leaves the line too.
  char* stop;
  value = std::strtod(begin, &stop);
  return stop == end;
#endif
}

class Cells {
 public:
  Cells(std::string_view line, char separator, char decimal_mark)
      : at_(line.data()), end_(at_ + line.size()), separator_(separator), decimal_mark_(decimal_mark) {
    skip_spaces();
  }

  bool is_blank_from_here() const {
    for (const char* at = at_; at != end_; ++at) {
      if (*at != separator_ && !is_space(*at)) return false;
    }
    return true;
  }

  // False if the line has no further cell, or one that is neither empty nor a number.
  bool next(double& value) {
    if (!has_next_) return false;
    if (!take_short_decimal(value) && !take_any_number(value)) return false;
    const bool is_spaced = skip_spaces();
    has_next_ = separator_ == ' ' ? is_spaced && at_ != end_ : take(separator_);
    if (!has_next_ && at_ != end_) return false;
    skip_spaces();
    return true;
  }

 private:
  // Nearly every cell. Up to 15 digits and their power of ten are exact doubles, so one division rounds correctly.
  bool take_short_decimal(double& value) {
    static constexpr double kPowers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                         1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const bool is_negative = at_ != end_ && *at_ == '-';
    const char* at = at_ + is_negative;
    uint64_t digits = 0;
    const auto take_digits = [&] {
      const char* start = at;
      for (; at != end_ && *at >= '0' && *at <= '9'; ++at) digits = digits * 10 + static_cast<uint64_t>(*at - '0');
      return at - start;
    };
    const auto whole = take_digits();
    at += at != end_ && *at == decimal_mark_ && *at != separator_;
    const auto decimals = take_digits();
    if (whole == 0 || whole + decimals > 15 || !ends_cell(at)) return false;
    value = static_cast<double>(digits) / kPowers[decimals] * (is_negative ? -1 : 1);
    at_ = at;
    return true;
  }

  bool take_any_number(double& value) {
    const bool is_quoted = take('"');
    const bool has_plus = take('+');
    char cell[kMaxCell + 1];
    size_t size = 0;
    for (; is_quoted ? at_ != end_ && *at_ != '"' : !ends_cell(at_); ++at_) {
      const char letter = *at_;
      if (size == kMaxCell || (letter == '.' && decimal_mark_ != '.')) return false;
      if (letter == '(' || letter == 'x' || letter == 'X') return false;  // C has nan(1) and 0x1.
      cell[size++] = letter == decimal_mark_ ? '.' : letter;
    }
    cell[size] = '\0';
    if ((is_quoted && !take('"')) || (has_plus && (size == 0 || cell[0] == '-'))) return false;
    value = std::numeric_limits<double>::quiet_NaN();
    return size == 0 ? !is_quoted : to_double(cell, cell + size, value);
  }

  bool ends_cell(const char* at) const { return at == end_ || *at == separator_ || is_space(*at); }

  bool is_space(char letter) const { return letter == ' ' || (letter == '\t' && separator_ != '\t'); }

  bool take(char letter) {
    const bool is_there = at_ != end_ && *at_ == letter;
    at_ += is_there;
    return is_there;
  }

  bool skip_spaces() {
    const char* start = at_;
    while (at_ != end_ && is_space(*at_)) ++at_;
    return at_ != start;
  }

  const char* at_;
  const char* end_;
  char separator_, decimal_mark_;
  bool has_next_ = true;
};

}  // namespace

ParsedRows parse_rows(std::string_view text, size_t width, char separator, char decimal_mark) {
  ParsedRows parsed;
  for (size_t start = 0, end = 0; start < text.size(); start = ++end) {
    while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
    const std::string_view line = text.substr(start, end - start);
    Cells cells(line, separator, decimal_mark);
    if (cells.is_blank_from_here()) continue;
    const size_t before = parsed.numbers.size();
    double value;
    size_t count = 0;
    for (; count < width && cells.next(value); ++count) {
      if (count == 0 && cells.is_blank_from_here()) break;  // A count of points, as a spreadsheet saves it.
      parsed.numbers.push_back(value);
    }
    if (count < width || !cells.is_blank_from_here()) {
      parsed.numbers.resize(before);
      parsed.other_lines.push_back(line);
    }
  }
  return parsed;
}

}  // namespace sgpc
