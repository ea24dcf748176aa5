#include "fields/symbols.hpp"
#include "entropy/adaptive.hpp"
#include "fields/rare.hpp"

namespace sgpc {
namespace {

constexpr int kEscape = kTableSymbols - 1;
constexpr int kLongStreak = 12;  // After so many equal symbols, another is a rare event.

template <class Coder, class Events>
void walk_ranks(Coder& coder, Events& changes, Column& symbols, int alphabet, const uint8_t* context_ids) {
  // For each previous symbol: a table for each second context, and one for the end of a streak.
  Array<std::array<SymbolModel, kTableSymbols + 1>> tables(alphabet);
  Array<SymbolModel> rare_tables(alphabet * (alphabet / kEscape));
  int64_t* const values = symbols.data();
  int previous = 0;
  int second_previous = 0;
  int streak = 0;
  for (size_t row = 0, count = symbols.size(); row < count; ++row) {
    const int wanted = Coder::kEncoding ? int(values[row]) : 0;
    const bool is_streak = streak >= kLongStreak && !context_ids;
    if (!is_streak || changes.code(wanted != previous)) {
      const int second_context = context_ids ? context_ids[row] & 15 : std::min(second_previous, kEscape);
      int symbol = tables[previous][is_streak ? kTableSymbols : second_context].code(coder, std::min(wanted, kEscape));
      for (int page = 1; symbol == page * kEscape && symbol < alphabet; ++page) {
        symbol += rare_tables[(page - 1) * alphabet + previous].code(coder, std::min(wanted - symbol, kEscape) & 15);
      }
      expect(symbol < alphabet, "a symbol is outside its alphabet");
      streak = (streak + 1) & -int{symbol == previous};
      second_previous = previous;
      previous = symbol;
    }
    if constexpr (!Coder::kEncoding) values[row] = previous;
  }
}

}  // namespace

template <>
void walk_symbols<kTarget>(Stream& stream, Column& symbols, int alphabet, const uint8_t* context_ids) {
  code_with_rare_events(stream, symbols.size(), [&](auto& coder, auto& changes) {
    walk_ranks(coder, changes, symbols, alphabet, context_ids);
  });
}

template <>
void walk_errors<kTarget>(Stream& stream, Column& errors, int raw_bits) {
  const int64_t least = -(int64_t{kEscape} << raw_bits) / 2;
  code_block(stream, [=, values = errors.data(), count = errors.size()](auto& coder) {
    SymbolModel table;
    NumberModel escapes;
    for (size_t row = 0; row < count; ++row) {
      const auto offset = uint64_t(minus(values[row], least));
      const int symbol = table.code(coder, int(std::min<uint64_t>(offset >> raw_bits, kEscape)));
      if (symbol == kEscape) {
        values[row] = escapes.code_nonzero(coder, values[row]);
      } else {
        values[row] = plus(least, int64_t(uint64_t(symbol) << raw_bits | code_raw(coder, offset, raw_bits)));
      }
    }
  });
}

}  // namespace sgpc
