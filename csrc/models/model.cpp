#include "models/model.hpp"

#include <algorithm>

#include "cloud/numbers.hpp"
#include "models/json.hpp"
#include "models/sha256.hpp"
#include "util/error.hpp"

namespace sgpc {
namespace {

// As safetensors names them, in the order of `NumberType`.
constexpr std::string_view kTypeNames[] = {"U8",  "U16", "U32", "U64", "I8",  "I16",
                                           "I32", "I64", "F16", "F32", "F64", "BOOL"};

void require(bool condition, const std::string& what_is_wrong) {
  if (!condition) throw Error(Fault::model, "the model is damaged: " + what_is_wrong);
}

Tensor parse_tensor(const Json& entry, std::string_view data) {
  const auto* type = std::find(std::begin(kTypeNames), std::end(kTypeNames), entry.at("dtype").text);
  require(type != std::end(kTypeNames), "a tensor has an unknown number type");
  const std::vector<Json>& offsets = entry.at("data_offsets").items;
  require(offsets.size() == 2, "a tensor has no place");
  const auto begin = uint64_t(offsets[0].integer());
  const auto end = uint64_t(offsets[1].integer());
  require(begin <= end && end <= data.size(), "a tensor lies outside the file");

  Tensor tensor = {NumberType(type - kTypeNames), {}, data.substr(begin, end - begin)};
  uint64_t size = size_of(tensor.type);
  for (const Json& item : entry.at("shape").items) {
    const auto length = uint64_t(item.integer());
    require(length <= data.size() / std::max<uint64_t>(size, 1), "a tensor is larger than the file");
    size *= length;
    tensor.shape.push_back(length);
  }
  require(size == tensor.bytes.size(), "a tensor's shape does not fit its size");
  return tensor;
}

}  // namespace

ModelId model_id(std::string_view file) {
  ModelId id;
  std::copy_n(sha256(file).begin(), id.size(), id.begin());
  return id;
}

Model parse_model(std::string_view file) {
  const uint64_t header_size = file.size() < 8 ? 0 : load_unaligned<uint64_t>(file.data());
  if (header_size == 0 || header_size > file.size() - 8) {
    throw Error(Fault::model, "the model is not a weights file from sgpc train");
  }
  const Json header = parse_json(file.substr(8, header_size));
  const Json settings = parse_json(header.at("__metadata__").at("sgpc").text);

  Model model;
  model.id = model_id(file);
  model.kind = settings.at("kind").text;
  for (const Json& entry : header.items) {
    if (entry.key != "__metadata__") model.tensors[entry.key] = parse_tensor(entry, file.substr(8 + header_size));
  }
  if (const Json* steps = settings.find("adaptation")) {
    for (const Json& step : steps->items) {
      require(step.integer() == int32_t(step.integer()), "a network's adaptation is outside 32 bits");
      model.adaptation[step.key] = int32_t(step.integer());
    }
  }
  return model;
}

std::string to_hex(const ModelId& id) {
  std::string text;
  for (const uint8_t byte : id) {
    text += "0123456789abcdef"[byte >> 4];
    text += "0123456789abcdef"[byte & 15];
  }
  return text;
}

}  // namespace sgpc
