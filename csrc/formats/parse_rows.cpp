#include <charconv>
#include <cstdlib>
#include <limits>
#include <unordered_map>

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

  // Each is false if the line has no further cell, or one of another kind.
  bool next(double& value) { return has_next_ && (take_short_decimal(value) || take_any_number(value)) && end_cell(); }
  bool next(std::string_view& word) { return has_next_ && take_word(word) && end_cell(); }

 private:
  bool end_cell() {
    const bool is_spaced = skip_spaces();
    has_next_ = separator_ == ' ' ? is_spaced && at_ != end_ : take(separator_);
    if (!has_next_ && at_ != end_) return false;
    skip_spaces();
    return true;
  }

  // Not one that has a quote inside it, or that might start a comment.
  bool take_word(std::string_view& word) {
    if (take('#') || take('/') || take('%')) return false;
    const bool is_quoted = take('"');
    const char* start = at_;
    while (at_ != end_ && *at_ != '"' && (is_quoted || (separator_ == ' ' ? !is_space(*at_) : *at_ != separator_)))
      ++at_;
    word = std::string_view(start, static_cast<size_t>(at_ - start));
    return !is_quoted || take('"');
  }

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

ParsedRows parse_rows(std::string_view text, const std::vector<bool>& is_word, char separator, char decimal_mark) {
  const size_t width = is_word.size();
  ParsedRows parsed;
  parsed.words.resize(width);
  std::vector<std::unordered_map<std::string_view, size_t>> places(width);
  std::vector<double> numbers(width);
  std::vector<std::string_view> words(width);
  for (size_t start = 0, end = 0; start < text.size(); start = ++end) {
    while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
    const std::string_view line = text.substr(start, end - start);
    Cells cells(line, separator, decimal_mark);
    if (cells.is_blank_from_here()) continue;
    size_t count = 0;
    for (; count < width && (is_word[count] ? cells.next(words[count]) : cells.next(numbers[count])); ++count) {
      if (count == 0 && cells.is_blank_from_here()) break;  // A count of points, as a spreadsheet saves it.
    }
    if (count < width || !cells.is_blank_from_here()) {
      parsed.other_lines.push_back(line);
      continue;
    }
    for (size_t column = 0; column < width; ++column) {
      if (!is_word[column]) continue;
      const auto [place, is_new] = places[column].try_emplace(words[column], places[column].size());
      if (is_new) parsed.words[column].push_back(words[column]);
      numbers[column] = static_cast<double>(place->second);
    }
    parsed.numbers.insert(parsed.numbers.end(), numbers.begin(), numbers.end());
  }
  return parsed;
}

}  // namespace sgpc
