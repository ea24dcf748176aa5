// What labels mean: the built-in schemas, and how a frame header holds a schema.
#pragma once

#include <string_view>
#include <vector>

#include "cloud/tolerance.hpp"
#include "util/stream.hpp"

namespace sgpc {

WideInteger id_of(const SemanticClass& known);

// Files name these by position, so the order and the tables are part of the format.
const std::vector<Schema>& built_in_schemas();
const Schema& built_in_schema(std::string_view name);

// Sorts the classes by id. False if an id repeats or a layer is not from 1 to 4.
bool put_in_order(Schema& schema);

void code_schema(Stream& stream, Schema& schema);

}  // namespace sgpc
