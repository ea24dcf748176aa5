// Columns that adaptive tables suit, in the order of their rows: a few distinct values, or small errors.
#pragma once

#include "fields/column.hpp"
#include "util/target.hpp"

namespace sgpc {

constexpr int kTableSymbols = 16;  // The last is an escape to the next table.
constexpr int kMostSymbols = 256;

// For symbols from 0 to `alphabet` - 1, of which the first are best the commonest. A symbol's context is the one before
// and the low four bits of its row's context id, or the two before if `context_ids` is null.
void code_symbols(Stream& stream, Column& symbols, size_t alphabet, const uint8_t* context_ids);

// Renumbers ranks and their table so that the commonest come first.
void order_by_frequency(Column& ranks, Column& table);

// For errors around zero that say little about each other.
void code_errors(Stream& stream, Column& errors);

template <Target>
void walk_symbols(Stream& stream, Column& symbols, int alphabet, const uint8_t* context_ids);
// Each error is a symbol, and so many low bits that are stored as they are.
template <Target>
void walk_errors(Stream& stream, Column& errors, int raw_bits);

}  // namespace sgpc
