// Any cloud is encoded, and decodes as promised. The clouds are those that forged files decode to: nearly real, but
// with wild values, types and grids. The file's hash chooses the options.

#include <cmath>
#include <cstring>
#include <functional>
#include <string_view>

#include "frames.hpp"

namespace {

constexpr size_t kMostValues = 60'000;
constexpr double kTolerances[] = {SGPC_DEFAULT_TOLERANCE, 0, 0.002, 0.02, 0.3, 5, 1e-9, 1e9};

void require(bool condition, const char* what_is_wrong) {
  if (!condition) throw std::logic_error(what_is_wrong);
}

// Whether each finite point is within the tolerance of its original.
template <class Real>
bool keeps_bound(const Decoded& original, const Decoded& decoded, double tolerance) {
  for (size_t row = 0; row < original.cloud.count; ++row) {
    Real from[3];
    Real to[3];
    std::memcpy(from, &original.points[row * sizeof from], sizeof from);
    std::memcpy(to, &decoded.points[row * sizeof to], sizeof to);
    if (!std::isfinite(from[0]) || !std::isfinite(from[1]) || !std::isfinite(from[2])) continue;
    if (!(std::hypot(double(to[0]) - from[0], double(to[1]) - from[1], double(to[2]) - from[2]) <= tolerance))
      return false;
  }
  return true;
}

void round_trip(const Decoded& original, const sgpc_options& options) {
  std::string file;
  try {
    file = encode(original.cloud, options);
  } catch (const Failure& failure) {  // A forged frame can have a grid or a name that the API does not take.
    if (failure.status == SGPC_ERROR_ARGUMENT) return;
    throw;
  }
  static const Decoder decoder = make_decoder();
  size_t count;
  check(sgpc_open(decoder.get(), file.data(), file.size(), &count), decoder);
  const Decoded decoded(decoder, 0);
  if (options.method != SGPC_ORDERED) return;
  require(decoded.cloud.count == original.cloud.count, "rows are lost");
  require(decoded.labels == original.labels, "labels changed");
  require(decoded.attributes == original.attributes, "attributes changed");
  require(options.tolerance != 0 || decoded.points == original.points, "exact points changed");
  const double tolerance = options.tolerance == SGPC_DEFAULT_TOLERANCE ? INFINITY : options.tolerance;
  const sgpc_type type = original.cloud.x.type;
  require(type != SGPC_FLOAT32 || keeps_bound<float>(original, decoded, tolerance), "the bound is broken");
  require(type != SGPC_FLOAT64 || keeps_bound<double>(original, decoded, tolerance), "the bound is broken");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* file, size_t size) {
  const size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(file), size});
  sgpc_options options = sgpc_default_options();
  options.method = hash % 4 ? SGPC_ORDERED : SGPC_OCTREE;
  options.fast = options.method == SGPC_ORDERED && hash / 4 % 2;
  options.merge = options.method == SGPC_ORDERED || hash / 4 % 2;
  options.tolerance = kTolerances[hash / 8 % std::size(kTolerances)];
  for_each_frame(file, size, kMostValues, [&](const Decoded& decoded) { round_trip(decoded, options); });
  return 0;
}
