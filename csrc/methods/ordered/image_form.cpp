// A chunk as a depth camera's image. Only the depth is coded, since a pixel's ray gives the other two axes.

#include <cmath>

#include "cloud/numbers.hpp"
#include "fields/attributes.hpp"
#include "fields/field.hpp"
#include "methods/ordered/forms.hpp"
#include "methods/ordered/pinhole.hpp"
#include "methods/paths/patches.hpp"

namespace sgpc {
namespace {

constexpr size_t kRowsPerPatch = 100;  // An image that needs more patches is given up.
constexpr double kLargestLens = 1e9;

bool has_free_floats(const Cloud& cloud) { return is_float(cloud.point_type()) && !cloud.grid; }

void code_camera(Stream& stream, Pinhole& camera, size_t count) {
  camera.axes = code_axis_order(stream, camera.axes);
  camera.width = 1 + stream.uint(camera.width - 1, kMostImageSide - 1, "an image's width");
  camera.height = 1 + stream.uint(camera.height - 1, kMostImageSide - 1, "an image's height");
  const size_t pixels = size_t(camera.width) * camera.height;
  expect(pixels <= kMostPixelsPerRow * count, "an image has too many pixels for its rows");
  for (Lens& lens : camera.lenses) {
    lens = {stream.fixed(lens.centre), stream.fixed(lens.slope)};
    expect(std::abs(lens.centre) < kLargestLens && std::abs(lens.slope) < kLargestLens, "a lens is out of range");
  }
  camera.keeps_missed = stream.flag(camera.keeps_missed, "whether an image keeps missed shots");
  camera.first_pixel = stream.uint(camera.first_pixel, camera.width - 1, "an image's first pixel");
  expect(!camera.keeps_missed || camera.first_pixel + count <= pixels, "an image has more rows than pixels");
}

// A raster whose rows are those pixels, line by line, for which `is_row(pixel)` holds.
template <class Test>
Raster raster_of(const Pinhole& camera, size_t most_rows, Test is_row) {
  Raster raster = Raster::of_rings(camera.height, camera.width);
  raster.cells.reserve(most_rows);
  size_t pixel = 0;
  for (int line = 0; line < camera.height; ++line) {
    for (int column = 0; column < camera.width; ++column) {
      if (!is_row(pixel++)) continue;
      const int32_t cell = raster.cell_at(line, column);
      raster.rows[cell] = int32_t(raster.cells.size());
      raster.cells.push_back(cell);
    }
  }
  return raster;
}

// The coordinate along `direction` of each point, from its depth.
Array<double> project(const Picture& picture, int direction, const Array<double>& depths) {
  const Pinhole& camera = picture.camera;
  const Lens lens = camera.lenses[direction];
  Array<double> values(depths.size());
  const uint8_t* has_point = picture.has_point.data();
  size_t point = 0;
  for (int line = 0; line < camera.height; ++line) {
    for (int column = 0; column < camera.width; ++column) {
      if (!*has_point++) continue;
      const double value = ((direction ? line : column) - lens.centre) * lens.slope * depths[point];
      values[point++] = std::isfinite(value) ? value : 0;
    }
  }
  return values;
}

// How far a depth may be off, or 0 if the points must be exact. An error in depth moves a point along its ray.
double depth_tolerance(const Picture& picture, const ChunkSource& source, const Cloud& cloud, double radius) {
  const Pinhole& camera = picture.camera;
  double longest_ray = 1;
  for (int direction = 0; direction < 2; ++direction) {
    const Lens lens = camera.lenses[direction];
    const double edge =
        std::max(std::abs(lens.centre), std::abs((direction ? camera.height : camera.width) - lens.centre));
    longest_ray += edge * lens.slope * edge * lens.slope;
  }
  const double room = radius - picture.misfit - 4 * resolution(source.points, cloud);
  return room > radius / 2 ? room / std::sqrt(longest_ray) : 0;
}

// The image as it decodes.
struct DecodedImage {
  Raster raster = Raster::of_runs(0);  // Of the cloud's rows.
  Plane depths;
  Array<uint8_t> valid;
  Points points;
};

// Codes the points, which are `part`, on their own `raster`. A lossy encoder gets them back as they decode.
Plane code_pixels(Stream& stream, const Picture& picture, const Raster& raster, const Cloud& part, double tolerance,
                  const Networks& networks) {
  const bool is_exact = stream.flag(tolerance == 0, "whether an image is exact");
  const Channel& depth = part.points[picture.camera.axes[0]];
  Array<std::byte> decoded(stream.is_writing() ? part.count * size_of(depth.type) : 0);
  const Channel copy = {depth.type, decoded.data(), ptrdiff_t(size_of(depth.type))};
  FieldContext context;
  context.amounts.is_range = true;
  Plane plane = code_field(stream, {depth, tolerance, copy}, raster, context, networks);

  Points points;
  Array<double>& depths = points.axes[picture.camera.axes[0]];
  depths = load_reals(stream.is_writing() ? copy : depth, part.count);
  for (int direction = 0; direction < 2; ++direction) {
    const int axis = picture.camera.axes[1 + direction];
    points.axes[axis] = project(picture, direction, depths);
    FieldContext projected;
    projected.estimates = points.axes[axis].data();
    if (is_exact) code_field(stream, {part.points[axis]}, raster, projected, networks);
  }
  if (!is_exact) store_points(points, part);
  return plane;
}

// All but the patches.
DecodedImage code_image(Parts& parts, const Cloud& cloud, Picture& picture, double tolerance,
                        const Networks& networks) {
  const Pinhole& camera = picture.camera;
  code_camera(parts.layout, picture.camera, cloud.count);
  const size_t pixels = size_t(camera.width) * camera.height;
  DecodedImage image;
  image.raster = raster_of(camera, pixels, [](size_t) { return true; });
  picture.has_point.resize(pixels);
  FieldContext names;
  names.is_categorical = true;
  code_field(parts.layout, {channel_of(picture.has_point, NumberType::boolean)}, image.raster, names, networks);
  Raster raster = raster_of(camera, cloud.count, [&](size_t pixel) { return picture.has_point[pixel]; });

  const auto first = picture.has_point.begin() + camera.first_pixel;
  image.valid = camera.keeps_missed ? Array<uint8_t>(first, first + cloud.count) : Array<uint8_t>(cloud.count, 1);
  const Array<int32_t> rows = rows_in_group(image.valid, 1);
  expect(rows.size() == raster.row_count() && !rows.empty(), "an image's points are not its rows");
  const Cloud all = points_only(cloud);
  const OwnedCloud part = parts.points.is_writing() ? take_rows(all, rows) : allocate_like(all, rows.size());
  image.depths = code_pixels(parts.points, picture, raster, part, tolerance, networks);
  if (!parts.points.is_writing()) scatter_rows(part, rows, all);
  for (Array<double>& axis : image.points.axes) axis.resize(cloud.count);
  put_points(load_points(part), rows, image.points);
  code_missed(parts.points, cloud, rows_in_group(image.valid, 0), image.points);

  if (!camera.keeps_missed) {
    image.raster = std::move(raster);
  } else if (cloud.count < pixels) {
    image.raster =
        raster_of(camera, cloud.count, [&](size_t pixel) { return pixel - camera.first_pixel < cloud.count; });
  }
  return image;
}

void code_fields(Parts& parts, const Cloud& cloud, const DecodedImage& image, const ChunkOptions& options) {
  if (!has_fields(cloud)) return;
  Plane is_missed(image.raster.size());
  for (size_t row = 0; row < cloud.count; ++row) is_missed[image.raster.cells[row]] = !image.valid[row];
  AttributeCoder fields(cloud, parts.labels, parts.attributes, options.attribute_tolerances, options.networks);
  fields.code_rest({&image.raster, guide_or_null(image.depths), &is_missed, &image.points});
}

}  // namespace

std::optional<Points> encode_as_image(Parts& parts, const Cloud& cloud, const ChunkSource& source,
                                      const ChunkOptions& options) {
  if (!has_free_floats(cloud)) return {};
  std::optional<Picture> picture = find_picture(source);
  if (!picture) return {};
  // One tolerance serves all rows, and so it is the tightest.
  const double radius = radius_of(options.bounds[0]);
  DecodedImage image =
      code_image(parts, cloud, *picture, depth_tolerance(*picture, source, cloud, radius), options.networks);
  const Array<int32_t> wrong = rows_beyond(source.points, image.points, image.valid, {kUnbounded, radius});
  if (wrong.size() * kRowsPerPatch > cloud.count) return {};
  code_patches(parts.points, cloud, wrong, options.networks, image.points);
  code_fields(parts, cloud, image, options);
  return std::move(image.points);
}

void decode_as_image(Parts& parts, const Cloud& cloud, const ChunkOptions& options) {
  expect(has_free_floats(cloud), "an image's points must be floats without a grid");
  Picture picture;
  DecodedImage image = code_image(parts, cloud, picture, 0, options.networks);
  code_patches(parts.points, cloud, {}, options.networks, image.points);
  code_fields(parts, cloud, image, options);
}

}  // namespace sgpc
