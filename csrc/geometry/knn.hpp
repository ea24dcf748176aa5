// Exact nearest neighbours on the CPU.
#pragma once

#include "geometry/search.hpp"

namespace sgpc::geometry {

// For float and double. The result does not depend on `threads`.
template <class T>
void knn(const KnnJob<T>& job, int threads);

}  // namespace sgpc::geometry
