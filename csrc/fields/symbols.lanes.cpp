#include "fields/symbols.hpp"
#include "entropy/adaptive.hpp"
#include "fields/rare.hpp"

namespace sgpc {
namespace {

constexpr int kEscape = kSymbols - 1;

constexpr int kLongStreak = 12;  // After so many equal symbols, another is a rare event.

template <class Coder, class Events>
void walk(Coder& coder, Events& changes, const SymbolWalk job) {
  const int previous_weight = job.context == SymbolContext::kind ? 0 : kSymbols;
  Array<SymbolModel> tables(std::max(previous_weight * kSymbols, kSymbols));
  SymbolModel after_streaks[kSymbols];
  NumberModel escapes;
  int64_t* const values = job.values.data();
  int previous = 0;
  int second_previous = 0;
  int streak = 0;
  for (size_t row = 0, count = job.values.size(); row < count; ++row) {
    const auto offset = uint64_t(minus(values[row], job.offset));
    const int wanted = int(std::min<uint64_t>(offset >> job.raw_bits, kEscape));
    const bool is_streak = streak >= kLongStreak && job.context == SymbolContext::two_previous;
    if (!is_streak || changes.code(wanted != previous)) {
      const int kind = job.kinds ? job.kinds[row] & 15 : 0;
      const int other = job.context == SymbolContext::two_previous ? second_previous : kind;
      second_previous = previous;
      previous = (is_streak ? after_streaks[previous] : tables[previous * previous_weight + other]).code(coder, wanted);
      streak = (streak + 1) & -int{previous == second_previous};
    }
    if (previous == kEscape) {
      values[row] = escapes.code_nonzero(coder, values[row]);
    } else {
      const uint64_t coded = uint64_t(previous) << job.raw_bits | code_raw(coder, offset, job.raw_bits);
      if constexpr (!Coder::kEncoding) values[row] = plus(job.offset, int64_t(coded));
    }
  }
}

}  // namespace

template <>
void walk_symbols<kTarget>(Stream& stream, const SymbolWalk& job) {
  code_with_rare_events(stream, job.values.size(), [&](auto& coder, auto& changes) { walk(coder, changes, job); });
}

}  // namespace sgpc
