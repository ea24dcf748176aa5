// As much of JSON as the header of a safetensors file needs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sgpc {

struct Json {
  std::string key;          // If it is a member of an object.
  std::string text;         // Of a string, or a number or word as it was written. A \u escape stays as it is.
  std::vector<Json> items;  // Of an array or an object.

  const Json* find(std::string_view member) const;
  // These throw an Error of the model if there is no such thing.
  const Json& at(std::string_view member) const;
  int64_t integer() const;
};

Json parse_json(std::string_view text);

}  // namespace sgpc
