#include "columns.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace sgpc_pdal {
namespace {

using pdal::Dimension::Id;
using pdal::Dimension::Type;

constexpr double kDegreesPerScanAngleStep = 0.006;  // In point formats 6 to 10 of LAS.

// In the order of `sgpc_type`.
constexpr Type kTypes[] = {Type::None,    Type::Unsigned8, Type::Unsigned16, Type::Unsigned32, Type::Unsigned64,
                           Type::Signed8, Type::Signed16,  Type::Signed32,   Type::Signed64,   Type::Float,
                           Type::Float,   Type::Double,    Type::Unsigned8};

// PDAL's own dimension for a field, such as GpsTime for gps_time, if it has one.
Id standard_dimension(std::string name) {
  const std::map<std::string, Id> others = {
      {"nir", Id::Infrared}, {"scan_angle", Id::ScanAngleRank}, {"scanner_channel", Id::ScanChannel}};
  if (others.count(name)) return others.at(name);
  name.erase(std::remove(name.begin(), name.end(), '_'), name.end());
  return pdal::Dimension::id(name);
}

double half_to_double(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double finite = exponent ? std::ldexp(1024 + fraction, exponent - 25) : std::ldexp(fraction, -24);
  return (bits >> 15 ? -1 : 1) * (exponent < 31 ? finite : fraction ? NAN : INFINITY);
}

double to_double(const char* address, sgpc_type type) {
  pdal::Everything value;
  std::memcpy(&value, address, sgpc_size_of(type));
  return type == SGPC_FLOAT16 ? half_to_double(value.u16) : pdal::Utils::toDouble(value, kTypes[type]);
}

}  // namespace

Columns::Columns(const sgpc_cloud& cloud, const Origin& origin, pdal::PointLayout& layout) : cloud_(cloud) {
  for (const sgpc_field& axis : {cloud.x, cloud.y, cloud.z}) add_field(axis, axis.name, origin, layout);
  if (cloud.labels.type != SGPC_NONE) {
    const bool is_asprs = cloud.schema && std::strcmp(cloud.schema, "asprs") == 0;
    const std::string usual = is_asprs ? "classification" : "label";
    add_field(cloud.labels, origin.label_field.empty() ? usual : origin.label_field, origin, layout);
  }
  for (size_t i = 0; i < cloud.attribute_count; ++i)
    add_field(cloud.attributes[i], cloud.attributes[i].name, origin, layout);
  memory_.resize(fields_.size());
}

void Columns::add_field(const sgpc_field& field, const std::string& name, const Origin& origin,
                        pdal::PointLayout& layout) {
  const size_t size = sgpc_size_of(field.type);
  const size_t index = fields_.size();
  fields_.push_back(field);
  fields_.back().stride = ptrdiff_t(size * field.width);
  const auto is_taken = [&](Id id) {
    return std::any_of(columns_.begin(), columns_.end(), [&](const Column& other) { return other.dimension == id; });
  };

  if ((name == "rgb" || name == "rgba") && size * field.width == 4 && field.width == 1) {  // As PCL packs colours.
    const Id bytes[] = {Id::Blue, Id::Green, Id::Red, Id::Alpha};
    for (size_t place = 0; place < name.size(); ++place) {
      layout.registerDim(bytes[place]);
      columns_.push_back({index, place, SGPC_UINT8, bytes[place]});
    }
    return;
  }
  for (size_t i = 0; i < field.width; ++i) {
    Column column = {index, i * size, field.type, field.width == 1 ? standard_dimension(name) : Id::Unknown};
    if (origin.scalings.count(name) && i < 3) {
      column.scale = origin.scalings.at(name).scale[i];
      column.offset = origin.scalings.at(name).offset[i];
    } else if (origin.is_las && name == "scan_angle") {
      column.scale = kDegreesPerScanAngleStep;
    }
    const bool is_scaled = column.scale != 1 || column.offset != 0;
    const Type type = !is_scaled ? kTypes[field.type] : name == "scan_angle" ? Type::Float : Type::Double;
    std::string own_name = pdal::Dimension::fixName(field.width == 1 ? name : name + std::to_string(i));
    // A name that the layout has already is that of an extra field of LAS, or of an earlier reader.
    if (layout.findDim(own_name) == Id::Unknown && column.dimension != Id::Unknown && !is_taken(column.dimension)) {
      own_name = pdal::Dimension::name(column.dimension);
    }
    while (own_name.empty() || is_taken(layout.findDim(own_name))) own_name += 'X';
    column.dimension = layout.registerOrAssignDim(own_name, index < 3 ? Type::Double : type);
    columns_.push_back(column);
  }
}

const sgpc_cloud& Columns::room_for(size_t count) {
  for (size_t i = 0; i < fields_.size(); ++i) {
    memory_[i].resize(std::max<size_t>(count * fields_[i].stride, 1));
    fields_[i].data = memory_[i].data();
  }
  cloud_.count = count;
  cloud_.x = fields_[0];
  cloud_.y = fields_[1];
  cloud_.z = fields_[2];
  if (cloud_.labels.type != SGPC_NONE) cloud_.labels = fields_[3];
  cloud_.attributes = fields_.data() + fields_.size() - cloud_.attribute_count;
  return cloud_;
}

const char* Columns::address(const Column& column, size_t row) const {
  return memory_[column.field].data() + row * fields_[column.field].stride + column.place;
}

std::array<double, 3> Columns::position(size_t row) const {
  std::array<double, 3> position;
  for (int axis = 0; axis < 3; ++axis) position[axis] = to_double(address(columns_[axis], row), columns_[axis].type);
  return position;
}

void Columns::fill(pdal::PointRef& point, size_t row) const {
  for (const Column& column : columns_) {
    if (column.scale == 1 && column.offset == 0 && column.type != SGPC_FLOAT16) {
      point.setField(column.dimension, kTypes[column.type], address(column, row));
    } else {
      point.setField(column.dimension, to_double(address(column, row), column.type) * column.scale + column.offset);
    }
  }
}

}  // namespace sgpc_pdal
