#include "methods/ordered/pinhole.hpp"

#include <cmath>

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kFewestRows = 4096;
constexpr size_t kFewestPairs = 16;
constexpr size_t kPairSample = 96;
constexpr size_t kFitSample = 1024;
constexpr size_t kLineChanges = 15;      // That the distance between lines is measured on.
constexpr double kMostOff = 0.1;         // Of a pixel.
constexpr double kLeastLineStep = 0.25;  // Of a pixel's width.
constexpr int kShortestSide = 16;

// A row's place in the plane at depth 1.
struct Projection {
  const ChunkSource& source;
  std::array<int, 3> axes;

  double depth(size_t row) const { return source.points.axes[axes[0]][row]; }
  double along(int direction, size_t row) const { return source.points.axes[axes[1 + direction]][row] / depth(row); }
  bool is_seen(size_t row) const { return source.valid[row] && std::isfinite(along(0, row) + along(1, row)); }
};

// The step from a row to the next, or 0 unless nearly all are the same and run along a line.
double find_pixel_step(const Projection& view) {
  std::vector<double> across, down;
  for (const uint32_t row : spread_rows(view.source.valid.size() - 1, kPairSample)) {
    if (!view.is_seen(row) || !view.is_seen(row + 1)) continue;
    across.push_back(view.along(0, row + 1) - view.along(0, row));
    down.push_back(view.along(1, row + 1) - view.along(1, row));
  }
  if (across.size() < kFewestPairs) return 0;
  std::vector<double> sorted = across;
  const double step = median(sorted);
  size_t regular = 0;
  for (size_t i = 0; i < across.size(); ++i) {
    regular += std::abs(across[i] - step) + std::abs(down[i]) < kMostOff * std::abs(step);
  }
  return 4 * regular > 3 * across.size() ? step : 0;
}

double find_line_step(const Projection& view, double pixel_step) {
  std::vector<double> steps;
  std::optional<double> last;
  for (size_t row = 0; row < view.source.valid.size() && steps.size() < kLineChanges; ++row) {
    if (!view.is_seen(row)) continue;
    const double place = view.along(1, row);
    if (last && std::abs(place - *last) > kLeastLineStep * std::abs(pixel_step)) steps.push_back(place - *last);
    last = place;
  }
  return steps.empty() ? 0 : median(steps);
}

// Numbers the pixels of a sample from each to the next, and fits a line through them.
std::optional<Lens> fit_lens(const Projection& view, int direction, double step) {
  std::vector<double> places;
  for (const uint32_t row : spread_rows(view.source.valid.size(), kFitSample)) {
    if (view.is_seen(row)) places.push_back(view.along(direction, row) / step);
  }
  std::sort(places.begin(), places.end());
  if (places.size() < kFewestPairs || !(places.back() - places.front() < kMostImageSide)) return {};
  double pixel = 0;
  double pixels = 0;  // This and the next three are the sums of a linear fit.
  double squares = 0;
  double sum = 0;
  double products = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    pixel += i ? nearest(places[i] - places[i - 1]) : 0;
    pixels += pixel;
    squares += pixel * pixel;
    sum += places[i];
    products += pixel * places[i];
  }
  if (pixel < kShortestSide) return {};
  const auto count = double(places.size());
  const double scale = (count * products - pixels * sum) / (count * squares - pixels * pixels);
  return Lens{(pixels - sum / scale) / count, scale * step};
}

// Each point's column and line, which may be negative yet. Returns false if one lies between pixels.
bool place_points(const Projection& view, Picture& picture, Array<int32_t> (&pixels)[2]) {
  const size_t count = view.source.valid.size();
  const uint8_t* valid = view.source.valid.data();
  for (int direction = 0; direction < 2; ++direction) {
    const Lens lens = picture.camera.lenses[direction];
    const double per_slope = 1 / lens.slope;
    double misfit = 0;
    pixels[direction].resize(count);
    for (size_t row = 0; row < count; ++row) {
      if (!valid[row]) continue;
      const double place = view.along(direction, row) * per_slope + lens.centre;
      const double off = std::abs(place - nearest(place));
      if (!(std::abs(place) < kMostImageSide && off < 4 * kMostOff)) return false;
      pixels[direction][row] = int32_t(nearest(place));
      misfit = std::max(misfit, off * std::abs(view.depth(row)));
    }
    picture.misfit += misfit * std::abs(lens.slope);
  }
  return true;
}

// Finds the image's size and corner, and marks the pixels that have points.
bool frame_points(const Array<uint8_t>& valid, const Array<int32_t> (&pixels)[2], Picture& picture) {
  const auto& [columns, lines] = pixels;
  Pinhole& camera = picture.camera;
  const auto count = int64_t(valid.size());
  const int64_t first = std::find(valid.begin(), valid.end(), 1) - valid.begin();
  const int64_t last = valid.rend() - std::find(valid.rbegin(), valid.rend(), 1) - 1;
  int32_t left = INT32_MAX;
  int32_t right = INT32_MIN;
  for (int64_t row = first; row <= last; ++row) {
    left = valid[row] ? std::min(left, columns[row]) : left;
    right = valid[row] ? std::max(right, columns[row]) : right;
  }
  if (lines[last] <= lines[first]) return false;
  int64_t top = lines[first];
  int64_t width = right - left + 1;
  int64_t height = lines[last] - top + 1;
  camera.keeps_missed = std::find(valid.begin(), valid.end(), 0) != valid.end();
  if (camera.keeps_missed) {
    // The rows then tell the whole width, and the first of them is likely to begin a line.
    width = (last - first - (columns[last] - columns[first])) / (lines[last] - top);
    if (width <= right - left) return false;
    const int64_t corner = columns[first] - first % width;
    if (corner <= left && right - corner < width) left = int32_t(corner);
    camera.first_pixel = int(((columns[first] - left - first) % width + width) % width);
    top -= (camera.first_pixel + first) / width;
    height = (camera.first_pixel + count + width - 1) / width;
  }
  if (std::max(width, height) > kMostImageSide || width * height > int64_t(kMostPixelsPerRow) * count) return false;
  camera.width = int(width);
  camera.height = int(height);
  camera.lenses[0].centre -= left;
  camera.lenses[1].centre -= double(top);

  picture.has_point.resize(width * height);
  int64_t before = -1;
  for (int64_t row = first; row <= last; ++row) {
    if (!valid[row]) continue;
    const int64_t pixel = (lines[row] - top) * width + columns[row] - left;
    const bool is_in_place = camera.keeps_missed ? pixel == camera.first_pixel + row : pixel > before;
    if (!is_in_place || pixel >= width * height) return false;
    picture.has_point[pixel] = 1;
    before = pixel;
  }
  return true;
}

std::optional<Picture> find_in_view(const Projection& view) {
  const double pixel_step = find_pixel_step(view);
  const double line_step = pixel_step ? find_line_step(view, pixel_step) : 0;
  if (line_step == 0) return {};
  const std::optional<Lens> across = fit_lens(view, 0, pixel_step);
  const std::optional<Lens> down = fit_lens(view, 1, line_step);
  if (!across || !down) return {};
  Picture picture;
  picture.camera.axes = view.axes;
  picture.camera.lenses[0] = *across;
  picture.camera.lenses[1] = *down;
  Array<int32_t> pixels[2];
  if (!place_points(view, picture, pixels) || !frame_points(view.source.valid, pixels, picture)) return {};
  return picture;
}

}  // namespace

std::optional<Picture> find_picture(const ChunkSource& source) {
  if (source.valid.size() < kFewestRows) return {};
  std::array<int, 3> axes = {0, 1, 2};
  do {
    if (std::optional<Picture> picture = find_in_view({source, axes})) return picture;
  } while (std::next_permutation(axes.begin(), axes.end()));
  return {};
}

}  // namespace sgpc
