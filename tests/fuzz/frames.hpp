// What both fuzz targets do with their input, a .sgpc file.
#pragma once

#include "files.hpp"

inline bool is_fault(sgpc_status status) { return status == SGPC_ERROR_INTERNAL || status == SGPC_ERROR_ARGUMENT; }

// Calls use(decoded) for each frame, until one is refused or they pass `most_values` numbers in all.
// A refusal that blames the caller or sgpc is a fault, as is any failure in `use`.
template <class Use>
void for_each_frame(const uint8_t* file, size_t size, size_t most_values, Use use) {
  static const Decoder decoder = make_decoder();  // It keeps the models that it has parsed.
  size_t count = 0;
  const sgpc_status status = sgpc_open(decoder.get(), file, size, &count);
  if (is_fault(status)) check(status, decoder);
  for (size_t frame = 0; frame < count; ++frame) {
    std::unique_ptr<Decoded> decoded;
    try {
      const sgpc_frame* info;
      check(sgpc_inspect(decoder.get(), frame, &info), decoder);
      size_t width = 3;
      for (size_t i = 0; i < info->cloud.attribute_count; ++i) width += info->cloud.attributes[i].width;
      if (info->cloud.count > most_values / width) return;
      most_values -= info->cloud.count * width;
      const sgpc_node* nodes;
      size_t node_count;
      check(sgpc_read_graph(decoder.get(), frame, &nodes, &node_count), decoder);
      decoded = std::make_unique<Decoded>(decoder, frame);
    } catch (const Failure& failure) {
      if (is_fault(failure.status)) throw;
      return;
    }
    use(*decoded);
  }
}
