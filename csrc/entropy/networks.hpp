// Which networks a stream is coded with.
#pragma once

#include "models/model.hpp"

namespace sgpc {

class Samples;

struct Networks {
  const Model* model = nullptr;
  bool is_fast = false;        // An encoder takes each network's small size. A decoder finds the size in the stream.
  Samples* samples = nullptr;  // If set, an encoder records what its networks see, for training.
};

}  // namespace sgpc
