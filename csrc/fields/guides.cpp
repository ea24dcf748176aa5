#include "fields/guides.hpp"

#include <cmath>

#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kKeptPlanes = 5;
constexpr size_t kGuideSample = 512;
// In bits a value. Less is within a sample's noise, and no reason to make a decoder read another attribute.
constexpr double kLeastGain = 0.015;

// How a plane's cells differ from their neighbours, in two forms that no outlier dominates.
struct Residuals {
  Residuals(const Plane& plane, const Raster& raster, const Array<int32_t>& cells) {
    for (const int32_t cell : cells) {
      const int32_t left = cell - raster.pitch;
      const int32_t up = cell_above(raster, cell);
      const double change = plane[cell] - 0.625 * plane[left] - 0.375 * plane[raster.rows[up] < 0 ? left : up];
      roots.push_back(std::copysign(std::sqrt(std::abs(change)), change));
      sizes.push_back(rough_log2(1 + std::abs(change)));
    }
  }

  std::vector<double> roots;  // With their signs.
  std::vector<double> sizes;  // As logs.
};

// The bits that one of two normal variables tells about the other.
double shared_bits(const std::vector<double>& a, const std::vector<double>& b) {
  constexpr double kTiny = 1e-6;
  double sum_a = 0;
  double sum_b = 0;
  double sum_aa = 0;
  double sum_bb = 0;
  double sum_ab = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    sum_a += a[i];
    sum_b += b[i];
    sum_aa += a[i] * a[i];
    sum_bb += b[i] * b[i];
    sum_ab += a[i] * b[i];
  }
  const auto count = double(a.size());
  const double covariance = count * sum_ab - sum_a * sum_b;
  const double variances = (count * sum_aa - sum_a * sum_a) * (count * sum_bb - sum_b * sum_b);
  if (!(variances > kTiny)) return 0;
  return -0.5 * rough_log2(std::max(1 - covariance * covariance / variances, kTiny));
}

}  // namespace

Array<int32_t> sample_cells(const Geometry& geometry, size_t most) {
  constexpr size_t kTriesPerCell = 4;
  const Raster& raster = *geometry.raster;
  Array<int32_t> cells;
  for (const size_t tries : {most, kTriesPerCell * most}) {
    cells.clear();
    for (const size_t row : spread_rows(raster.row_count(), tries)) {
      const int32_t cell = raster.cells[row];
      const int32_t left = cell - raster.pitch;
      if (raster.rows[left] >= 0 && !geometry.is_missed(cell) && !geometry.is_missed(left)) cells.push_back(cell);
    }
    if (kTriesPerCell * cells.size() > most) break;
  }
  return cells;
}

void Guides::start_attribute(size_t attribute, uint64_t mask) {
  attribute_ = attribute;
  mask_ = mask;
  while (!earlier_.empty() && attribute - earlier_.back().attribute > kGuideReach) earlier_.pop_back();
}

void Guides::add(Plane plane) {
  if (!plane.empty() && geometry_.raster->row_count() >= kFewestForGuides) {
    earlier_.push_front({attribute_, number_, std::move(plane)});
  }
  if (earlier_.size() > kKeptPlanes) earlier_.pop_back();
  ++number_;
}

const Plane* Guides::code_guide(Stream& stream, const Plane* guide) {
  // 0 is none, 1 the depths, and any other number 1 more than the distance in channels.
  size_t code = guide ? 1 : 0;
  for (const Earlier& other : earlier_) {
    if (guide == &other.plane) code = 1 + number_ - other.number;
  }
  code = stream.uint(code, number_ + 1, "a field's guide");
  expect(code != 1 || geometry_.depths, "a field's guide is depths that the points do not have");
  if (code < 2) return code ? geometry_.depths : nullptr;
  for (const Earlier& other : earlier_) {
    if (other.number + code != number_ + 1) continue;
    const uint64_t bit = other.attribute == attribute_ ? 0 : uint64_t{1} << (attribute_ - other.attribute - 1);
    expect(stream.is_writing() || (mask_ & bit) == bit, "a field depends on one that it does not name");
    mask_ |= bit;
    return &other.plane;
  }
  refuse("a field's guide has no plane");
}

void Guides::code_choice(Stream& stream, const Plane& values, AmountContext& context) {
  if (geometry_.raster->row_count() < kFewestForGuides) return;
  const Plane* best[2] = {geometry_.depths, nullptr};
  if (stream.is_writing() && !earlier_.empty()) {
    const Raster& raster = *geometry_.raster;
    const Array<int32_t> cells = sample_cells(geometry_, kGuideSample);
    const Residuals own(values, raster, cells);
    const auto gain_of = [&](const Plane& guide) {
      const Residuals other(guide, raster, cells);
      return shared_bits(own.roots, other.roots) + shared_bits(own.sizes, other.sizes) / 2;
    };
    double gains[2] = {kLeastGain + (best[0] ? gain_of(*best[0]) : 0), kLeastGain};
    for (const Earlier& other : earlier_) {
      const double gain = gain_of(other.plane);
      if (gain <= gains[1]) continue;
      gains[1] = gain;
      best[1] = &other.plane;
      if (gains[1] <= gains[0]) continue;
      std::swap(gains[0], gains[1]);
      std::swap(best[0], best[1]);
    }
  }
  context.guides[0] = code_guide(stream, best[0]);
  context.guides[1] = context.guides[0] ? code_guide(stream, best[1]) : nullptr;
}

}  // namespace sgpc
