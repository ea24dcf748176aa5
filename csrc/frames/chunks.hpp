// The chunk record: points that decode alone, as one block of bytes for each part.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "container/header.hpp"
#include "container/summary.hpp"
#include "methods/chunk.hpp"

namespace sgpc {

// As `inspect` names them, in the file's order: the method's two, the labels, and the attributes.
std::vector<std::string> part_names(const FrameHeader& header);

// The parts in the file's order. The chunk of a base has no attributes.
std::vector<std::string_view> split_body(const FrameHeader& header, std::string_view body, bool is_base = false);
std::string join_body(const std::vector<std::string_view>& parts);

Parts parts_to_read(const FrameHeader& header, std::string_view body, bool is_base = false);
Parts parts_to_write(const Cloud& cloud);
Record chunk_record(const FrameHeader& header, const ChunkSummary& summary, const Parts& parts);

// With bounds and classes, which only a map is worth.
ChunkSummary summarise(const Outcome& outcome, const Cloud& fields);

}  // namespace sgpc
