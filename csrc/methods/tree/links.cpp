#include "methods/tree/links.hpp"

namespace sgpc {

Links link_points(const Points& points) { return SGPC_DISPATCH(link_nearest)(points); }

}  // namespace sgpc
