#include "container/crc32.hpp"

#include <array>

#include "cloud/numbers.hpp"

namespace sgpc {
namespace {

constexpr uint32_t kPolynomial = 0xEDB88320;
constexpr int kBytesAtOnce = 16;

// kTables[n][byte] is what a byte adds to the remainder when n more bytes follow it.
constexpr auto kTables = [] {
  std::array<std::array<uint32_t, 256>, kBytesAtOnce> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * kPolynomial;
      table[byte] = remainder;
    }
  }
  return tables;
}();

}  // namespace

uint32_t crc32(std::string_view bytes, uint32_t before) {
  uint32_t remainder = ~before;
  for (; bytes.size() >= kBytesAtOnce; bytes.remove_prefix(kBytesAtOnce)) {
    const uint32_t first = load_unaligned<uint32_t>(bytes.data()) ^ remainder;
    remainder = 0;
    SGPC_UNROLLED
    for (int i = kBytesAtOnce - 1; i >= 0; --i) {
      remainder ^= kTables[kBytesAtOnce - 1 - i][uint8_t(i < 4 ? first >> 8 * i : bytes[i])];
    }
  }
  for (const char byte : bytes) remainder = remainder >> 8 ^ kTables[0][uint8_t(remainder ^ uint8_t(byte))];
  return ~remainder;
}

}  // namespace sgpc
