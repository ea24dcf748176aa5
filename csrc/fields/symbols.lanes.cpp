#include "fields/symbols.hpp"
#include "entropy/adaptive.hpp"
#include "fields/rare.hpp"

namespace sgpc {
namespace {

constexpr int kEscape = kTableSymbols - 1;
constexpr int kLongStreak = 12;  // After so many equal symbols, another is a rare event.

template <class Coder, class Events>
void walk_ranks(Coder& coder, Events& changes, const SymbolWalk job) {
  const bool has_two = job.context == SymbolContext::two_previous;
  const int previous_weight = job.context == SymbolContext::kind ? 0 : kTableSymbols + 1;
  // Each symbol has a table for each other context, and one for the end of its streak.
  Array<SymbolModel> tables(job.alphabet * previous_weight + kTableSymbols + 1);
  Array<SymbolModel> rare_tables(job.alphabet * (job.alphabet / kEscape));
  int64_t* const values = job.values.data();
  int previous = 0;
  int second_previous = 0;
  int streak = 0;
  for (size_t row = 0, count = job.values.size(); row < count; ++row) {
    const int wanted = Coder::kEncoding ? int(values[row]) : 0;
    const bool is_streak = streak >= kLongStreak && has_two;
    if (!is_streak || changes.code(wanted != previous)) {
      const int kind = job.kinds ? job.kinds[row] & 15 : 0;
      const int other = is_streak ? kTableSymbols : has_two ? std::min(second_previous, kEscape) : kind;
      int symbol = tables[previous * previous_weight + other].code(coder, std::min(wanted, kEscape));
      for (int page = 1; symbol == page * kEscape && symbol < job.alphabet; ++page) {
        symbol +=
            rare_tables[(page - 1) * job.alphabet + previous].code(coder, std::min(wanted - symbol, kEscape) & 15);
      }
      expect(symbol < job.alphabet, "a symbol is outside its alphabet");
      streak = (streak + 1) & -int{symbol == previous};
      second_previous = previous;
      previous = symbol;
    }
    if constexpr (!Coder::kEncoding) values[row] = previous;
  }
}

}  // namespace

template <>
void walk_symbols<kTarget>(Stream& stream, const SymbolWalk& job) {
  code_with_rare_events(stream, job.values.size(),
                        [&](auto& coder, auto& changes) { walk_ranks(coder, changes, job); });
}

template <>
void walk_errors<kTarget>(Stream& stream, Column& errors, const uint8_t* kinds, int raw_bits) {
  const int64_t least = -(int64_t{kEscape} << raw_bits) / 2;
  code_block(stream, [=, values = errors.data(), count = errors.size()](auto& coder) {
    SymbolModel tables[16];
    NumberModel escapes;
    for (size_t row = 0; row < count; ++row) {
      const auto offset = uint64_t(minus(values[row], least));
      const int symbol =
          tables[kinds ? kinds[row] & 15 : 0].code(coder, int(std::min<uint64_t>(offset >> raw_bits, kEscape)));
      if (symbol == kEscape) {
        values[row] = escapes.code_nonzero(coder, values[row]);
      } else {
        values[row] = plus(least, int64_t(uint64_t(symbol) << raw_bits | code_raw(coder, offset, raw_bits)));
      }
    }
  });
}

}  // namespace sgpc
