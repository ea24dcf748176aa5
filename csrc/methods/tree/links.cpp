#include "methods/tree/links.hpp"

#include "fields/attributes.hpp"

namespace sgpc {

void code_fields_along_curve(Parts& parts, const Cloud& cloud, const Points& points, const ChunkOptions& options) {
  if (!cloud.labels && cloud.attributes.empty()) return;
  const Links links = SGPC_DISPATCH(link_nearest)(points);
  AttributeCoder coder(cloud, parts.labels, parts.attributes, options.attribute_tolerances, options.networks);
  coder.code_rest({&links.raster, nullptr, &links.context_ids, &points});
}

}  // namespace sgpc
