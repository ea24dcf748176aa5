#include "methods/tree/cells.hpp"

#include <algorithm>
#include <numeric>

#include "entropy/integers.hpp"

namespace sgpc {
namespace {

constexpr int kMostDigitBits = 11;  // More buckets than these fall out of the first cache.
constexpr int kLeastDigitBits = 6;

// A stable radix sort.
void sort_by_key(Array<Member>& members) {
  Key used = 0;
  for (const Member& member : members) used |= member.key;
  const int most_bits = clamped(bit_length(members.size()), kLeastDigitBits, kMostDigitBits);
  const int passes = (bit_length(used) + most_bits - 1) / most_bits;
  if (passes == 0) return;
  const int bits = (bit_length(used) + passes - 1) / passes;
  const Key mask = (Key{1} << bits) - 1;

  Array<int32_t> counts(passes << bits);
  for (const Member& member : members) {
    Key rest = member.key;
    for (int pass = 0; pass < passes; ++pass, rest >>= bits) ++counts[(pass << bits) + (rest & mask)];
  }
  Array<Member> moved(members.size());
  for (int pass = 0; pass < passes; ++pass) {
    int32_t* next = &counts[pass << bits];
    std::exclusive_scan(next, next + (1 << bits), next, 0);
    for (const Member& member : members) moved[next[member.key >> pass * bits & mask]++] = member;
    members.swap(moved);
  }
}

}  // namespace

void Extent::include(const Extent& other) {
  for (int axis = 0; axis < 3; ++axis) {
    least[axis] = std::min(least[axis], other.least[axis]);
    most[axis] = std::max(most[axis], other.most[axis]);
  }
}

double Extent::longest_side() const { return std::max({most[0] - least[0], most[1] - least[1], most[2] - least[2]}); }

double Extent::largest_size() const { return std::max({-least[0], -least[1], -least[2], most[0], most[1], most[2]}); }

Array<int32_t> Cells::rows() const {
  Array<int32_t> rows(members.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = members[i].row;
  return rows;
}

Cells group_by_key(Array<Member> members) {
  sort_by_key(members);
  size_t count = 1;
  for (size_t i = 1; i < members.size(); ++i) count += members[i].key != members[i - 1].key;

  Cells cells{Keys(count), Array<int32_t>(count + 1), {}};
  size_t cell = 0;
  Key previous = members[0].key;
  for (size_t i = 0; i < members.size(); ++i) {
    cell += members[i].key != previous;
    previous = members[i].key;
    cells.keys[cell] = previous;
    cells.starts[cell + 1] = int32_t(i + 1);
  }
  cells.members = std::move(members);
  return cells;
}

}  // namespace sgpc
