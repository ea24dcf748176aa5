#include "methods/tree/links.hpp"

#include "fields/attributes.hpp"

namespace sgpc {

Links link_points(const Points& points) { return SGPC_DISPATCH(link_nearest)(points); }

void code_fields_along_curve(Parts& parts, const Cloud& cloud, const Points& points, const ChunkOptions& options) {
  if (!cloud.labels && cloud.attributes.empty()) return;
  const Links links = link_points(points);
  AttributeCoder coder(cloud, parts.labels, parts.attributes, options.attribute_tolerances, options.networks);
  coder.code_rest({&links.raster, nullptr, &links.kinds, &points});
}

}  // namespace sgpc
