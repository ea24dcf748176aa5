#include "container/header.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "container/limits.hpp"
#include "container/schemas.hpp"
#include "container/summary.hpp"

namespace sgpc {
namespace {

// Files name all of these by position.

struct Coding {
  Method method;
  int version;
  bool is_fast;
};
constexpr Coding kCodings[] = {{Method::ordered, 1, false}, {Method::octree, 1, false}, {Method::latent, 1, false},
                               {Method::ordered, 2, false}, {Method::ordered, 2, true}, {Method::octree, 2, false}};

enum Field {
  kTolerance,
  kModel,
  kLabels,
  kSchema,
  kAttributes,
  kDetails,
  kShape,
  kGrid,
  kUnit,
  kPose,
  kSource,
  kUnmerged,
  kNotes,
  kPacket,
  kOriginIsPoint,
  kFieldCount
};

// Of attributes, from 1. Spelled out, those of LAS would take a sixth of a packet.
constexpr std::string_view kUsualNames[] = {"intensity",
                                            "instance",
                                            "ring",
                                            "time",
                                            "timestamp",
                                            "reflectivity",
                                            "red",
                                            "green",
                                            "blue",
                                            "return_number",
                                            "number_of_returns",
                                            "scan_direction_flag",
                                            "edge_of_flight_line",
                                            "classification",
                                            "synthetic",
                                            "key_point",
                                            "withheld",
                                            "overlap",
                                            "scanner_channel",
                                            "scan_angle_rank",
                                            "scan_angle",
                                            "user_data",
                                            "point_source_id",
                                            "gps_time"};

void code_coding(Stream& stream, FrameHeader& header) {
  const auto* found = std::find_if(std::begin(kCodings), std::end(kCodings), [&](const Coding& coding) {
    return coding.method == header.method && coding.version == header.version && coding.is_fast == header.is_fast;
  });
  const uint64_t number = stream.uint(found - kCodings);
  if (number >= std::size(kCodings)) {
    throw Error(Fault::format, "a frame has the method " + std::to_string(number) + ", which needs a newer sgpc");
  }
  header.method = kCodings[number].method;
  header.version = kCodings[number].version;
  header.is_fast = kCodings[number].is_fast;
}

NumberType code_type(Stream& stream, NumberType type) {
  return stream.uint(type, uint64_t(NumberType::boolean), "a number type");
}

void code_attributes(Stream& stream, std::vector<Attribute>& attributes) {
  std::set<std::string> names;
  uint64_t columns = 0;
  code_list(stream, attributes, [&](Attribute& attribute) {
    const auto* usual = std::find(std::begin(kUsualNames), std::end(kUsualNames), attribute.name);
    size_t number = usual == std::end(kUsualNames) ? 0 : usual - kUsualNames + 1;
    number = stream.uint(number, std::size(kUsualNames), "an attribute's name");
    if (number > 0) {
      attribute.name = kUsualNames[number - 1];
    } else {
      code_text(stream, attribute.name);
    }
    expect(names.insert(attribute.name).second, "two attributes have the same name");
    attribute.type = code_type(stream, attribute.type);
    const size_t width = stream.uint(attribute.is_matrix ? attribute.channels.size() + 1 : 0, kMostAttributeColumns + 1,
                                     "an attribute's width");
    attribute.is_matrix = width > 0;
    attribute.channels.assign(width > 0 ? width - 1 : 1, {attribute.type});
    columns += std::max<size_t>(attribute.channels.size(), 1);
    check_limit(columns, kMostAttributeColumns, "attribute columns");
  });
}

void code_details(Stream& stream, Tolerance& tolerance) {
  ToleranceTable<WideInteger> axes;
  for (int axis = 0; tolerance.axes && axis < 3; ++axis) axes.emplace_back(axis, (*tolerance.axes)[axis]);
  for (ToleranceTable<WideInteger>* table : {&tolerance.classes, &tolerance.layers, &axes}) {
    code_list(stream, *table, [&](auto& row) {
      row.first = code_wide_sint(stream, row.first);
      row.second = code_decimal(stream, row.second);
    });
  }
  expect(axes.empty() || axes.size() == 3, "its axes are not three");
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    expect(axes[axis].first == WideInteger(axis), "its axes are out of order");
  }
  if (!axes.empty()) tolerance.axes = {axes[0].second, axes[1].second, axes[2].second};
  code_list(stream, tolerance.attributes, [&](auto& row) {
    code_text(stream, row.first);
    row.second = code_decimal(stream, row.second);
  });
}

void code_pose(Stream& stream, std::array<double, 16>& pose) {
  constexpr std::array<double, 4> kUsualLastRow = {0, 0, 0, 1};
  const bool is_usual = std::memcmp(&pose[12], kUsualLastRow.data(), sizeof kUsualLastRow) == 0;
  const int stored = stream.flag(!is_usual, "the form of the pose") ? 16 : 12;
  for (int i = 0; i < 16; ++i) pose[i] = i < stored ? stream.fixed(pose[i]) : kUsualLastRow[i - 12];
}

uint32_t present_fields(const FrameHeader& header) {
  const Tolerance tolerance = header.tolerance.value_or(Tolerance());
  const Cloud& fields = header.fields;
  std::array<bool, kFieldCount> has;
  has[kTolerance] = tolerance.distance.has_value();
  has[kModel] = header.model.has_value();
  has[kLabels] = fields.labels.has_value();
  has[kSchema] = header.has_schema;
  has[kAttributes] = !fields.attributes.empty();
  has[kDetails] = tolerance.goes_by_label() || tolerance.axes || !tolerance.attributes.empty();
  has[kShape] = header.shape.has_value();
  has[kGrid] = fields.grid.has_value();
  has[kUnit] = header.has_unit;
  has[kPose] = header.pose.has_value();
  has[kSource] = header.source.has_value();
  has[kUnmerged] = !header.merges;
  has[kNotes] = header.notes.has_value();
  has[kPacket] = header.packet.has_value();
  has[kOriginIsPoint] = may_have_missed_zeros(fields) && !zeros_are_missed(fields);
  uint32_t present = 0;
  for (int field = 0; field < kFieldCount; ++field) present |= has[field] << field;
  return present;
}

// The value to write, or an empty one to read into.
template <class T>
T& filled(std::optional<T>& value) {
  return value ? *value : value.emplace(T{});
}

void code_header(Stream& stream, FrameHeader& header) {
  Cloud& fields = header.fields;
  code_coding(stream, header);
  fields.points.fill({code_type(stream, fields.point_type())});
  const uint32_t present = stream.uint(present_fields(header), (1 << kFieldCount) - 1, "the set of fields");
  const auto has = [=](Field field) { return bool(present >> field & 1); };
  header.has_schema = has(kSchema);
  header.has_unit = has(kUnit);

  if (has(kTolerance)) {
    double& distance = filled(filled(header.tolerance).distance);
    distance = code_decimal(stream, distance);
  }
  if (has(kModel)) header.model = stream.fixed(filled(header.model));
  if (has(kLabels)) fields.labels = Channel{code_type(stream, filled(fields.labels).type)};
  if (has(kSchema)) code_schema(stream, fields.schema);
  if (has(kAttributes)) code_attributes(stream, fields.attributes);
  if (has(kDetails)) code_details(stream, filled(header.tolerance));
  if (has(kShape)) {
    for (uint64_t& side : filled(header.shape)) side = stream.uint(side);
  }
  if (has(kGrid)) fields.grid = stream.fixed(filled(fields.grid));
  if (has(kUnit)) fields.unit = stream.uint(fields.unit, uint64_t(Unit::degrees), "the unit");
  if (has(kPose)) code_pose(stream, filled(header.pose));
  if (has(kSource)) {
    code_text(stream, filled(header.source).format);
    code_packed(stream, header.source->header);
  }
  if (has(kUnmerged)) header.merges = !stream.flag(true, "whether it is unmerged");
  if (has(kNotes)) code_packed(stream, filled(header.notes));
  if (has(kPacket)) code_packet(stream, filled(header.packet));
  fields.known_zeros_are_missed = may_have_missed_zeros(fields) && !has(kOriginIsPoint);
}

void check_header(const FrameHeader& header) {
  const std::optional<Channel>& labels = header.fields.labels;
  expect(header.fields.point_type() != NumberType::boolean, "its points are booleans");
  expect(!labels || labels->type <= NumberType::i64, "its labels are not integers");
  expect(header.tolerance.has_value() != (header.method == Method::latent), "its tolerance does not suit its method");
  expect(header.model || (header.method == Method::ordered && header.version == 1), "it names no model");
}

}  // namespace

void code_packet(Stream& stream, Packet& packet) {
  const auto* number = std::get_if<WideInteger>(&packet.sender);
  if (const WideInteger coded = code_wide_uint(stream, number ? *number + 1 : 0)) {
    packet.sender = coded - 1;
  } else {
    code_text(stream, number ? packet.sender.emplace<std::string>() : std::get<std::string>(packet.sender));
  }
  packet.scan = code_wide_uint(stream, packet.scan);
  packet.place = stream.uint(packet.place);
  packet.total = stream.uint(packet.total, kMostPackets, "the number of packets");
  expect(stream.is_writing() || packet.place < packet.total, "a packet's place is past the end of its scan");
  packet.checksum = stream.fixed(packet.checksum);
}

Record write_header(FrameHeader header) {
  uint64_t columns = 0;
  for (const Attribute& attribute : header.fields.attributes) columns += std::max<size_t>(attribute.channels.size(), 1);
  check_limit(columns, kMostAttributeColumns, "attribute columns");
  Stream body;
  code_header(body, header);
  return {kFrameRecord, write_stamp(header.stamp), body.written()};
}

FrameHeader read_header(std::string_view summary, std::string_view body) {
  FrameHeader header;
  header.stamp = read_stamp(summary);
  reading("frame header", [&] {
    Stream stream(body);
    code_header(stream, header);
    check_header(header);
    expect(stream.unread().empty(), "it has bytes after its last field");
  });
  return header;
}

Record model_record(std::string_view file) {
  const ModelId id = model_id(file);
  Packed packed = {false, std::string(file)};
  Stream body;
  code_packed(body, packed);
  return {kModelRecord, std::string(id.begin(), id.end()), body.written()};
}

Packed read_model_record(std::string_view body) {
  Stream stream(body);
  Packed packed;
  reading("model", [&] { code_packed(stream, packed); });
  return packed;
}

void check_frame(const FrameHeader& header, const std::vector<uint64_t>& counts, bool is_refined) {
  const uint64_t row_bytes = row_size(header.fields);
  WideInteger total = 0;
  for (const uint64_t count : counts) {
    check_limit(count * row_bytes, kMostChunkBytes, "bytes in a decoded chunk");
    total += count;
  }
  expect(!is_refined || header.method == Method::octree, "the file is damaged: only an octree has a refinement");
  if (header.shape) {
    const auto [rows, columns] = *header.shape;
    expect((rows | columns) <= INT64_MAX && WideInteger(rows) * columns == total,
           "damaged frame header: its rows and columns are not its number of points");
  }
}

}  // namespace sgpc
