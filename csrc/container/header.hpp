// The frame record: everything about a cloud but its rows.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>

#include "cloud/tolerance.hpp"
#include "container/records.hpp"
#include "container/values.hpp"
#include "models/model.hpp"

namespace sgpc {

enum class Method : uint8_t { ordered, octree, latent };

// What a foreign file held besides its points.
struct Source {
  std::string format;
  Packed header;
};

// What makes a file one packet of a scan.
struct Packet {
  std::variant<WideInteger, std::string> sender;
  WideInteger scan = 0;
  uint64_t place = 0, total = 0;
  uint32_t checksum = 0;
};

struct FrameHeader {
  Method method = Method::ordered;
  int version = 2;  // Of the format of its chunks. A recording may have frames of both. `latent` has only 1.
  bool is_fast = false;
  bool merges = true;  // Under `octree`.
  std::optional<Tolerance> tolerance;
  std::optional<ModelId> model;

  Cloud fields;  // With no rows. A reader sets its `known_zeros_are_missed`.
  bool has_schema = false, has_unit = false;
  std::optional<std::array<uint64_t, 2>> shape;  // The rows and columns of an organised cloud.
  std::optional<WideInteger> stamp;              // Nanoseconds.
  std::optional<std::array<double, 16>> pose;    // From the sensor to the world, row by row.

  std::optional<Source> source;
  std::optional<Packed> notes;  // A JSON object.
  std::optional<Packet> packet;
};

void code_packet(Stream& stream, Packet& packet);

Record write_header(FrameHeader header);
FrameHeader read_header(std::string_view summary, std::string_view body);

// A weights file inside a .sgpc file. Only release 0.1 compressed it.
Record model_record(std::string_view file);
Packed read_model_record(std::string_view body);

// Refuses a frame whose chunks, of these counts, do not fit its header or pass a limit.
void check_frame(const FrameHeader& header, const std::vector<uint64_t>& counts, bool is_refined);

}  // namespace sgpc
