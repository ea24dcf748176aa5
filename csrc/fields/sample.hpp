// Cheap statistics, from which encoders choose a form without trying it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "cloud/cloud.hpp"
#include "entropy/integers.hpp"

namespace sgpc {

// The values come back in another order. There must be some.
template <class T>
T quantile(std::vector<T>& values, size_t percent) {
  const auto place = values.begin() + values.size() * percent / 100;
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

template <class T>
T median(std::vector<T>& values) {
  return quantile(values, 50);
}

// In rising order.
template <class T>
std::vector<T> distinct(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

// The base-2 logarithm of a positive number, within 0.01, and the same on every processor.
inline double rough_log2(double value) {
  int64_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  const double fraction = double(bits & ((int64_t{1} << 52) - 1)) / double(int64_t{1} << 52);
  return double((bits >> 52) - 1023) + fraction + 0.3466 * fraction * (1 - fraction);
}

// What prediction errors would cost: the entropy of their bit lengths, plus their signs and remaining bits.
class ErrorCost {
 public:
  SGPC_INLINE void add(int64_t error) { ++counts_[bit_length(magnitude(error))]; }

  // For each error.
  double bits() const {
    double total = 0;
    double sum = 0;
    for (int length = 0; length <= 64; ++length) {
      if (counts_[length] == 0) continue;
      total += counts_[length];
      sum += counts_[length] * (length - rough_log2(counts_[length]));
    }
    return total ? sum / total + rough_log2(total) : 0;
  }

  // The mean bit length of the errors that are not zero.
  int usual_length() const {
    int total = 0;
    int sum = 0;
    for (int length = 1; length <= 64; ++length) {
      total += counts_[length];
      sum += counts_[length] * length;
    }
    return total ? (sum + total / 2) / total : 0;
  }

 private:
  int32_t counts_[65] = {};
};

}  // namespace sgpc
