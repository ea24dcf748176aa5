// Columns that adaptive tables suit, in the order of their rows: a few distinct values, or small errors.
#pragma once

#include "fields/column.hpp"
#include "util/target.hpp"

namespace sgpc {

constexpr int kTableSymbols = 16;  // The last is an escape to the next table.
constexpr int kMostSymbols = 256;

// The context of a row's table. `kinds` are one number a row, of which four bits count.
enum class SymbolContext { kind, previous_and_kind, two_previous };

// For symbols from 0 to `alphabet` - 1, of which the first are best the commonest. `kinds` may be null.
SymbolContext choose_symbol_context(const Column& symbols, const uint8_t* kinds);
void code_symbols(Stream& stream, Column& symbols, size_t alphabet, SymbolContext context, const uint8_t* kinds);

// Renumbers ranks and their table so that the commonest come first.
void order_by_frequency(Column& ranks, Column& table);

// For errors around zero that say little about each other.
void code_errors(Stream& stream, Column& errors, const uint8_t* kinds);

struct SymbolWalk {
  Column& values;
  int alphabet;
  SymbolContext context;
  const uint8_t* kinds;
};

template <Target>
void walk_symbols(Stream& stream, const SymbolWalk& job);
// Each error is a symbol, and so many low bits that are stored as they are.
template <Target>
void walk_errors(Stream& stream, Column& errors, const uint8_t* kinds, int raw_bits);

}  // namespace sgpc
