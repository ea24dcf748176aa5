#include "methods/ordered/ordered.hpp"

#include "methods/ordered/forms.hpp"
#include "methods/paths/chunk.hpp"
#include "sensor/is_scan.hpp"

namespace sgpc {
namespace {

// Of `stride_share`. Under the first, paths do better than a tree, and over the second worse. Between, both are tried.
constexpr double kOrderlyStride = 0.04;
constexpr double kShuffledStride = 0.7;
// The same from the nearest of so many rows, under which a scan has kept its order.
constexpr size_t kRecentShots = 64;
constexpr double kBeamStride = 0.4;

enum class Form { paths, scan, image, tree };

Form code_form(Parts& parts, Form form) { return parts.layout.uint(form, int(Form::tree), "a chunk's form"); }

// All forms but paths work in float64, which cannot hold every 64-bit integer.
bool fits_float64(const Cloud& cloud) { return is_float(cloud.point_type()) || size_of(cloud.point_type()) < 8; }

// A chunk in one form.
struct Attempt {
  Parts parts;
  std::optional<Points> points;  // As they decode, unless the form did not suit.
};

template <class Encode>
Attempt attempt(Form form, const Cloud& cloud, ChunkSource& source, const ChunkOptions& options, Encode encode) {
  Attempt made;
  made.parts.attributes.resize(cloud.attributes.size());
  code_form(made.parts, form);
  made.points = encode(made.parts, cloud, source, options);
  return made;
}

Points encode_as_paths(Parts& parts, const Cloud& cloud, ChunkSource& source, const ChunkOptions& options) {
  return code_path_chunk(parts, cloud, &source, options);
}

Attempt encode_in_best_form(const Cloud& cloud, const ChunkOptions& options) {
  ChunkSource source = prepare_source(cloud, options);
  const auto as = [&](Form form, auto encode) { return attempt(form, cloud, source, options, encode); };
  if (!fits_float64(cloud) || is_survey(cloud)) return as(Form::paths, encode_as_paths);
  if (Attempt image = as(Form::image, encode_as_image); image.points) return image;
  if (Attempt scan = as(Form::scan, encode_as_scan); scan.points) return scan;

  const double stride = source.is_one_group() ? stride_share(source.points, 1) : 0;
  // Beams that take turns have long strides too.
  const auto has_interleaved_beams = [&] {
    return stride_share(source.points, kRecentShots) < kBeamStride && has_beams(cloud);
  };
  if (stride < kOrderlyStride || has_interleaved_beams()) return as(Form::paths, encode_as_paths);
  Attempt tree = as(Form::tree, encode_as_tree);
  if (tree.points && stride > kShuffledStride) return tree;
  Attempt paths = as(Form::paths, encode_as_paths);
  return std::move(tree.points && tree.parts.written_size() < paths.parts.written_size() ? tree : paths);
}

}  // namespace

Outcome encode_ordered(const Cloud& cloud, const ChunkOptions& options, Parts& parts) {
  Attempt best = encode_in_best_form(cloud, options);
  parts = std::move(best.parts);
  return {std::move(*best.points), class_ids(cloud)};
}

void decode_ordered(Parts& parts, const ChunkOptions& options, const Cloud& cloud) {
  const Form form = code_form(parts, {});
  expect(form == Form::paths || fits_float64(cloud), "points of 64-bit integers must be paths");
  switch (form) {
    case Form::scan:
      return decode_as_scan(parts, cloud, options);
    case Form::image:
      return decode_as_image(parts, cloud, options);
    case Form::tree:
      return decode_as_tree(parts, cloud, options);
    case Form::paths:
      code_path_chunk(parts, cloud, nullptr, options);
  }
}

}  // namespace sgpc
