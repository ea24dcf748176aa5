#include "fields/symbols.hpp"
#include "entropy/adaptive.hpp"
#include "fields/scalar.hpp"

namespace sgpc {
namespace {

constexpr int kEscape = kSymbols - 1;

template <class Coder>
void walk(Coder& coder, const SymbolWalk job) {
  const int previous_weight = job.context == SymbolContext::kind ? 0 : kSymbols;
  Array<SymbolModel> tables(std::max(previous_weight * kSymbols, kSymbols));
  NumberModel escapes;
  int64_t* const values = job.values.data();
  int previous = 0;
  int second_previous = 0;
  for (size_t row = 0, count = job.values.size(); row < count; ++row) {
    const int kind = job.kinds ? job.kinds[row] & 15 : 0;
    const int other = job.context == SymbolContext::two_previous ? second_previous : kind;
    const auto offset = uint64_t(minus(values[row], job.offset));
    const int wanted = int(std::min<uint64_t>(offset >> job.raw_bits, kEscape));
    second_previous = previous;
    previous = tables[previous * previous_weight + other].code(coder, wanted);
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
  code_block(stream, [&](auto& coder) { walk(coder, job); });
}

}  // namespace sgpc
