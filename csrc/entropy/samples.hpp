// What the networks saw while a cloud was encoded, for training.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace sgpc {

class Samples {
 public:
  // The rows of one network.
  struct Set {
    std::string loss;         // How training scores its outputs against the targets.
    std::vector<int> widths;  // From its inputs to its outputs.
    int target_count = 0;
    std::vector<int8_t> inputs;  // (rows, widths[0]), from -64 to 63.
    std::vector<float> targets;  // (rows, target_count)
  };

  // Keeps about one row in `every`.
  explicit Samples(uint32_t every = 1) : every_(every) {}

  // Not every nth row: that could be the same lane each time.
  bool wants_next() { return (++seen_ * 0x9E3779B97F4A7C15u >> 40) % every_ == 0; }

  std::map<std::string, Set> sets;  // By the network's name.

 private:
  uint32_t every_;
  uint64_t seen_ = 0;
};

}  // namespace sgpc
