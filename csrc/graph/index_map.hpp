// Numbers 64-bit keys in the order that they are first seen.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "util/portable.hpp"

namespace sgpc::graph {

// Its top bits are the best mixed.
SGPC_INLINE uint64_t hashed(uint64_t key) { return (key ^ key >> 29) * 0x9E3779B97F4A7C15u; }

class IndexMap {
 public:
  static constexpr int32_t kMissing = -1;

  IndexMap() = default;
  template <class Key>
  explicit IndexMap(const std::vector<Key>& keys) {
    for (const Key key : keys) insert(uint64_t(key));
  }

  int32_t find(uint64_t key) const { return slots_[slot_of(key)]; }

  int32_t insert(uint64_t key) {
    int32_t& slot = slots_[slot_of(key)];
    if (slot != kMissing) return slot;
    slot = int32_t(keys_.size());
    keys_.push_back(key);
    if (3 * keys_.size() > slots_.size()) grow();
    return int32_t(keys_.size() - 1);
  }

  const std::vector<uint64_t>& keys() const { return keys_; }

 private:
  size_t slot_of(uint64_t key) const {
    size_t slot = size_t(hashed(key) >> shift_);
    while (slots_[slot] != kMissing && keys_[slots_[slot]] != key) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  void grow() {
    slots_.assign(slots_.size() * 4, kMissing);
    shift_ -= 2;
    for (size_t i = 0; i < keys_.size(); ++i) slots_[slot_of(keys_[i])] = int32_t(i);
  }

  static constexpr int kFirstBits = 10;

  std::vector<int32_t> slots_ = std::vector<int32_t>(1 << kFirstBits, kMissing);
  std::vector<uint64_t> keys_;
  int shift_ = 64 - kFirstBits;
};

}  // namespace sgpc::graph
