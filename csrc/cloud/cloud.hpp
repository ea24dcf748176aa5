// A cloud as the core sees it: a table of numbers in the caller's memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "util/array.hpp"

namespace sgpc {

// Files name these by position.
enum class NumberType : uint8_t { u8, u16, u32, u64, i8, i16, i32, i64, f16, f32, f64, boolean };
enum class Unit : uint8_t { metres, feet, us_feet, degrees };

size_t size_of(NumberType type);
bool is_float(NumberType type);
bool is_signed(NumberType type);  // Of the integers.

// One number a row. It need not be aligned. An encoder only reads it.
struct Channel {
  NumberType type = NumberType::f64;
  std::byte* data = nullptr;  // Null in a decoder that does not want it.
  ptrdiff_t stride = 0;       // In bytes.
};

struct Attribute {
  std::string name;
  NumberType type;
  bool is_matrix = false;         // Of shape (N, k), even if k is 0 or 1.
  std::vector<Channel> channels;  // One, or k.
};

// Along each axis, a coordinate is `integer * scale + offset` in float64.
struct Grid {
  std::array<double, 3> scale, offset;
};

struct SemanticClass {
  int64_t id;  // The low 64 bits.
  std::string name;
  int layer;  // 1 to 4.
  bool is_past_int64 = false;
};

struct Schema {
  std::vector<SemanticClass> classes;  // In rising order of their ids.
  bool packs_instances = false;        // SemanticKITTI keeps instance ids in the top 16 bits of its labels.
  std::string name = {};               // Only the built-in schemas have one.
};

struct Cloud {
  size_t count = 0;
  std::array<Channel, 3> points;  // x, y and z, of one type.
  std::optional<Channel> labels;
  std::vector<Attribute> attributes;
  std::optional<Grid> grid;
  Unit unit = Unit::metres;
  Schema schema;
  size_t width = 0;                            // The columns of an organised cloud, or 0. Only an encoder may use it.
  std::optional<bool> known_zeros_are_missed;  // What was found of the frame that these rows are from.

  NumberType point_type() const { return points[0].type; }
};

// A cloud with its own memory.
struct OwnedCloud : Cloud {
  OwnedCloud() = default;
  OwnedCloud(OwnedCloud&&) = default;
  OwnedCloud& operator=(OwnedCloud&&) = default;
  std::vector<Array<std::byte>> storage;
};

// x, y, z, the labels if there are any, and then each attribute's.
std::vector<Channel*> channels_of(Cloud& cloud);
std::vector<const Channel*> channels_of(const Cloud& cloud);
size_t row_size(const Cloud& cloud);  // In bytes.

// Filled with zeros. If `like` has rows, a channel that it does not want gets no memory here either.
OwnedCloud allocate_like(const Cloud& like, size_t count);
OwnedCloud take_rows(const Cloud& cloud, const Array<int32_t>& rows);
Cloud slice(const Cloud& cloud, size_t begin, size_t end);

// Between clouds with the same fields. They pass over a channel that either does not want.
void copy_rows(const Cloud& from, const Cloud& to);                                 // to[i] = from[i]
void gather_rows(const Cloud& from, const Array<int32_t>& rows, const Cloud& to);   // to[i] = from[rows[i]]
void scatter_rows(const Cloud& from, const Array<int32_t>& rows, const Cloud& to);  // to[rows[i]] = from[i]

// All rows, or `wanted` of them in order at uneven steps, which cannot fall in with a sensor's rings. It is for
// encoders alone, so that it is no part of the format.
Array<int32_t> spread_rows(size_t count, size_t wanted);

// Integers by value, modulo 2^64. A float gives its bits, as a signed integer of its width.
Array<int64_t> load_integers(const Channel& channel, size_t count);
void store_integers(const Array<int64_t>& values, const Channel& channel);
Array<double> load_reals(const Channel& channel, size_t count);

// Labels without instance ids. Empty if there are none.
Array<int64_t> class_ids(const Cloud& cloud);

// Coordinates in float64, axis by axis.
struct Points {
  std::array<Array<double>, 3> axes;

  size_t size() const { return axes[0].size(); }
};

Points load_points(const Cloud& cloud);
// Moves each point to the nearest that has the cloud's number type, and lies on its grid if it has one.
void round_to_storable(Points& points, const Cloud& cloud);
// The points must be storable.
void store_points(const Points& points, const Cloud& cloud);
// The usual step between storable coordinates, around these finite points.
double resolution(const Points& points, const Cloud& cloud);
// With degrees, x is scaled at the latitude of the first valid row, and z is taken as metres.
std::array<double, 3> metres_per_unit(const Cloud& cloud);

// Whether rows of zeros are missed shots in this cloud. They are points in integers, in surveys, and where there is
// only one. A part of a frame cannot tell, so it must have `known_zeros_are_missed`.
bool zeros_are_missed(const Cloud& cloud);
bool may_have_missed_zeros(const Cloud& cloud);  // Not in integers and surveys.
int count_zero_rows(const Cloud& cloud);         // It stops at 2.
// 0 for a missed shot, and 1 for a point. A row that is not finite is always a missed shot.
Array<uint8_t> valid_rows(const Points& points, bool zeros_are_missed);
// The least x, y and z of the valid rows, then the greatest.
std::optional<std::array<double, 6>> valid_bounds(const Points& points, const Array<uint8_t>& valid);

}  // namespace sgpc
