// A weights file: safetensors with a kind and settings, which a .sgpc file names by its hash.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cloud/cloud.hpp"

namespace sgpc {

using ModelId = std::array<uint8_t, 8>;  // The start of the file's SHA-256.

struct Tensor {
  NumberType type;
  std::vector<size_t> shape;
  std::string_view bytes;  // Row by row, and not aligned.
};

struct Model {
  ModelId id{};
  std::string kind;
  std::map<std::string, Tensor, std::less<>> tensors;
  std::map<std::string, int32_t, std::less<>> adaptation;  // Of each network of format 1.
};

// `file` must outlive the model.
Model parse_model(std::string_view file);
ModelId model_id(std::string_view file);
std::string to_hex(const ModelId& id);

}  // namespace sgpc
