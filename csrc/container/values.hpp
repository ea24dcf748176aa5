// The field types that only the container has, each coded in either direction. docs/format.md defines them.
#pragma once

#include <string>
#include <string_view>

#include "cloud/tolerance.hpp"
#include "util/stream.hpp"

namespace sgpc {

// Bytes that may be one Zstandard frame. The core neither packs nor unpacks, so it needs no library for that.
struct Packed {
  bool is_compressed = false;
  std::string bytes;
};

// As Stream's, but of up to 70 bits.
WideInteger code_wide_uint(Stream& stream, WideInteger value);
WideInteger code_wide_sint(Stream& stream, WideInteger value);

double code_decimal(Stream& stream, double value);  // Finite, and at least 0.
void code_text(Stream& stream, std::string& text);
void code_packed(Stream& stream, Packed& packed);

// Codes a count, and then each item through code_item(item). A reader takes memory only for the items that are there.
template <class Item, class CodeItem>
void code_list(Stream& stream, std::vector<Item>& items, CodeItem code_item) {
  const uint64_t count = stream.uint(items.size());
  for (uint64_t i = 0; i < count; ++i) code_item(stream.is_writing() ? items[i] : items.emplace_back());
}

// Returns work(), and says of any damage that it finds that it is in `part`.
template <class Work>
auto reading(const char* part, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.fault != Fault::corrupt) throw;
    throw Error(Fault::corrupt, std::string("damaged ") + part + ": " + error.what());
  }
}

}  // namespace sgpc
