// Columns that adaptive tables suit, in the order of their rows: a few distinct values, or small errors.
#pragma once

#include "fields/column.hpp"
#include "util/target.hpp"

namespace sgpc {

constexpr int kSymbols = 16;  // The last is an escape to any other number.

// The context of a row's table. `kinds` are one number a row, of which four bits count.
enum class SymbolContext { kind, previous_and_kind, two_previous };

struct SymbolPlan {
  SymbolContext context = SymbolContext::kind;
  double bits = 0;  // About, for each row.
};

// For values that are nearly all from 0 to kSymbols - 2. `kinds` may be null.
SymbolPlan plan_symbols(const Column& values, const uint8_t* kinds);
void code_symbols(Stream& stream, Column& values, SymbolContext context, const uint8_t* kinds);

// For errors around zero that say little about each other. An encoder's are used up.
void code_errors(Stream& stream, Column& errors, const uint8_t* kinds);

// Each value is `offset`, plus its symbol shifted left by `raw_bits`, plus that many bits.
struct SymbolWalk {
  Column& values;
  SymbolContext context;
  const uint8_t* kinds;
  int64_t offset;
  int raw_bits;
};

template <Target>
void walk_symbols(Stream& stream, const SymbolWalk& job);

}  // namespace sgpc
