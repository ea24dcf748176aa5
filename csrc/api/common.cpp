#include "api/common.hpp"

#include <algorithm>

#include "container/limits.hpp"

namespace sgpc::api {

std::string_view to_bytes(const void* data, size_t size) {
  require(data || size == 0, "the data is null");
  return {static_cast<const char*>(data), size};
}

std::vector<Channel> to_channels(const sgpc_field& field, size_t count, const std::string& name) {
  const unsigned number = number_of(field.type);
  require(number >= SGPC_UINT8 && number <= SGPC_BOOL, name + " has no known type");
  require(field.data || count == 0, name + " has no data");
  check_limit(field.width, kMostAttributeColumns, "attribute columns");
  const auto type = NumberType(number - SGPC_UINT8);
  const size_t width = std::max<size_t>(field.width, 1);
  const ptrdiff_t stride = field.stride ? field.stride : ptrdiff_t(width * size_of(type));
  std::vector<Channel> channels(width, {type, static_cast<std::byte*>(field.data), stride});
  for (size_t i = 1; i < width && field.data; ++i) channels[i].data += i * size_of(type);
  return channels;
}

const Model& default_model() {
  static const Model model = parse_model(built_in_files()[0]);
  return model;
}

const Model* find_built_in(const ModelId& id) {
  if (default_model().id == id) return &default_model();
  static const std::vector<Model> older = [] {
    const std::vector<std::string_view> files = built_in_files();
    std::vector<Model> models;
    for (size_t i = 1; i < files.size(); ++i) models.push_back(parse_model(files[i]));
    return models;
  }();
  for (const Model& model : older) {
    if (model.id == id) return &model;
  }
  return nullptr;
}

}  // namespace sgpc::api

const char* sgpc_version() { return SGPC_VERSION; }

size_t sgpc_size_of(sgpc_type type) {
  const unsigned number = sgpc::api::number_of(type);
  return number >= SGPC_UINT8 && number <= SGPC_BOOL ? sgpc::size_of(sgpc::NumberType(number - SGPC_UINT8)) : 0;
}
