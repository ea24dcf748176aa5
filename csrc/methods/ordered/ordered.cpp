#include "methods/ordered/ordered.hpp"

#include "methods/ordered/forms.hpp"
#include "methods/paths/chunk.hpp"

namespace sgpc {
namespace {

enum class Form { paths, scan, image, shuffled };

Form code_form(Parts& parts, Form form) { return parts.layout.uint(form, int(Form::shuffled), "a chunk's form"); }

void append(Parts& parts, const Parts& more) {
  parts.points.append(more.points);
  parts.layout.append(more.layout);
  parts.labels.append(more.labels);
  for (size_t i = 0; i < parts.attributes.size(); ++i) parts.attributes[i].append(more.attributes[i]);
}

// Returns the points as they decode.
Points encode_points_and_fields(const Cloud& cloud, const ChunkOptions& options, Parts& parts) {
  Source source = prepare_source(cloud, options);
  // Keeps what `encode` writes, unless it gives up.
  const auto attempt = [&](Form form, auto encode) {
    Parts trial;
    trial.attributes.resize(parts.attributes.size());
    code_form(trial, form);
    std::optional<Points> points = encode(trial, cloud, source, options);
    if (points) append(parts, trial);
    return points;
  };
  // The other forms work in float64, which cannot hold every 64-bit integer.
  const bool fits_float64 = is_float(cloud.point_type()) || size_of(cloud.point_type()) < 8;
  if (fits_float64 && !is_survey(cloud)) {
    if (auto points = attempt(Form::scan, encode_as_scan)) return std::move(*points);
  }
  code_form(parts, Form::paths);
  return code_path_chunk(parts, cloud, &source, options);
}

}  // namespace

Outcome encode_ordered(const Cloud& cloud, const ChunkOptions& options, Parts& parts) {
  Points points = encode_points_and_fields(cloud, options, parts);
  return {std::move(points), class_ids(cloud)};
}

void decode_ordered(Parts& parts, const ChunkOptions& options, const Cloud& cloud) {
  switch (code_form(parts, {})) {
    case Form::scan:
      return decode_as_scan(parts, cloud, options);
    default:
      code_path_chunk(parts, cloud, nullptr, options);
  }
}

}  // namespace sgpc
