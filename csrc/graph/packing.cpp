#include "graph/packing.hpp"

#include <algorithm>

#include "entropy/integers.hpp"

namespace sgpc::graph {
namespace {

constexpr int kMaxWidth = 40;  // Bits of a value after its column's base is taken off.
constexpr int kMaxOrder = 15;
constexpr int kOrdersTried = 3;
constexpr char kWrongLength[] = "its table has the wrong length";

// How one column is coded. A value's code is a number whose leading one is not stored.
struct Head {
  int64_t base;
  int order;
  bool is_signed;

  int64_t packed() const { return base * 32 + order * 2 + is_signed; }
  static Head unpacked(int64_t head) { return {head >> 5, int(head >> 1 & kMaxOrder), bool(head & 1)}; }

  uint64_t code_of(int64_t value) const {
    const int64_t distance = value - base;
    return (is_signed ? uint64_t(distance) << 1 ^ uint64_t(distance >> 63) : uint64_t(distance)) + (1u << order);
  }
  int64_t value_of(uint64_t code) const {
    const int64_t distance = int64_t(code) - (1 << order);
    return base + (is_signed ? distance >> 1 ^ -(distance & 1) : distance);
  }
};

int width_of(uint64_t code) { return bit_length(code) - 1; }

Head choose_head(std::vector<int64_t> values) {
  std::sort(values.begin(), values.end());
  const size_t count = values.size();
  const int spread = bit_length(uint64_t(values[3 * count / 4] - values[count / 4]));
  const int first_order = std::clamp(spread - 2, 0, kMaxOrder + 1 - kOrdersTried);
  Head best = {};
  size_t fewest = SIZE_MAX;
  for (int order = first_order; order < first_order + kOrdersTried; ++order) {
    for (const Head& head : {Head{values[0], order, false}, Head{values[count / 2], order, true}}) {
      size_t bits = 0;
      for (const int64_t value : values) bits += 2 * width_of(head.code_of(value)) - order;
      if (bits >= fewest) continue;
      fewest = bits;
      best = head;
    }
  }
  return best;
}

// From the lowest bit of each byte.
struct BitWriter {
  std::string bytes;
  size_t count = 0;

  void write(uint64_t bits, int width) {
    bytes.resize((count + width + 7) / 8);
    bits = (bits & ((uint64_t{1} << width) - 1)) << count % 8;
    for (size_t at = count / 8; bits; bits >>= 8) bytes[at++] |= char(bits);
    count += width;
  }
};

struct BitReader {
  std::string_view bytes;
  size_t position = 0;

  uint64_t read(int width) {
    expect((position + width + 7) / 8 <= bytes.size(), "its table is cut off");
    uint64_t bits = 0;
    for (int i = 0; i < width; ++i, ++position) bits |= uint64_t(bytes[position / 8] >> position % 8 & 1) << i;
    return bits;
  }
};

}  // namespace

void pack_columns(Stream& stream, const Columns& columns) {
  std::vector<uint64_t> codes;
  BitWriter bits;
  for (const std::vector<int64_t>& column : columns) {
    if (column.empty()) continue;
    const Head head = choose_head(column);
    stream.sint(head.packed());
    for (const int64_t value : column) {
      codes.push_back(head.code_of(value));
      const int zeros = width_of(codes.back()) - head.order;
      bits.write(uint64_t{1} << zeros, zeros + 1);
    }
  }
  for (const uint64_t code : codes) bits.write(code, width_of(code));
  stream.raw(bits.bytes, bits.bytes.size());
}

Columns unpack_columns(Stream& stream, const std::vector<size_t>& lengths) {
  std::vector<Head> heads;
  for (const size_t length : lengths) {
    const int64_t head = length ? stream.sint(0) : 0;
    expect(magnitude(head) < uint64_t{32} << kMaxWidth, "a column's base is out of range");
    heads.push_back(Head::unpacked(head));
  }
  BitReader bits{stream.raw({}, stream.unread().size())};
  Columns columns(lengths.size());  // They hold the widths first.
  for (size_t index = 0; index < lengths.size(); ++index) {
    for (size_t i = 0; i < lengths[index]; ++i) {
      int width = heads[index].order;
      while (!bits.read(1)) expect(++width <= kMaxWidth, kWrongLength);
      columns[index].push_back(width);
    }
  }
  for (size_t index = 0; index < lengths.size(); ++index) {
    for (int64_t& entry : columns[index]) entry = heads[index].value_of(uint64_t{1} << entry | bits.read(int(entry)));
  }
  expect((bits.position + 7) / 8 == bits.bytes.size(), kWrongLength);
  return columns;
}

}  // namespace sgpc::graph
