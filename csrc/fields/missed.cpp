#include "fields/missed.hpp"

#include "fields/column.hpp"
#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kMissedSample = 512;
constexpr size_t kFewestMissed = 4;  // In the sample.
constexpr size_t kLeastPercentFiller = 96;

}  // namespace

Plane mark_missed(const Geometry& geometry) {
  if (geometry.raster->rings || !geometry.points) return {};
  const Raster& raster = *geometry.raster;
  const auto is_missed = [&](size_t row) { return geometry.distance(row) == 0; };
  // The decoder takes this sample too, so its rows are part of the format. An odd stride avoids most cycles of lasers.
  const size_t stride = raster.row_count() / kMissedSample | 1;
  size_t missed = 0;
  for (size_t row = 0; row < raster.row_count(); row += stride) missed += is_missed(row);
  if (missed < kFewestMissed) return {};
  Plane context_ids = geometry.context_ids ? *geometry.context_ids : Plane(raster.size());
  for (size_t row = 0; row < raster.row_count(); ++row) {
    int32_t& id = context_ids[raster.cells[row]];
    id = (id & ~1) | is_missed(row);
  }
  return context_ids;
}

void MissedShots::divide_cells() {
  Raster& raster = shots_.emplace(*geometry_.raster);
  const Plane& context_ids = *geometry_.context_ids;
  for (size_t cell = 0; cell < context_ids.size(); ++cell) raster.rows[cell] |= -(context_ids[cell] & 1);
  // Each cell is written to both lists, and only one of them grows, so the loop has no branch.
  missed_cells_.resize(raster.cells.size());
  size_t shot_count = 0;
  for (size_t row = 0; row < missed_cells_.size(); ++row) {
    const int32_t cell = geometry_.raster->cells[row];
    raster.cells[shot_count] = cell;
    missed_cells_[row - shot_count] = cell;
    shot_count += raster.rows[cell] >= 0;
  }
  missed_cells_.resize(raster.cells.size() - shot_count);
  raster.cells.resize(shot_count);
}

bool MissedShots::have_filler(const Plane& values) const {
  const Array<int32_t> rows = spread_rows(geometry_.raster->row_count(), kMissedSample);
  std::vector<int32_t> missed;
  for (const size_t row : rows) {
    const int32_t cell = geometry_.raster->cells[row];
    if (geometry_.is_missed(cell)) missed.push_back(values[cell]);
  }
  if (missed.size() < kFewestMissed || missed.size() == rows.size()) return false;
  const int32_t usual = median(missed);
  const size_t fillers = std::count(missed.begin(), missed.end(), usual);
  return 100 * fillers >= kLeastPercentFiller * missed.size();
}

Plane MissedShots::code_amounts(Stream& stream, Plane& values, const AmountContext& context, const Networks& networks) {
  const bool is_apart = geometry_.marks_missed() &&
                        stream.flag(stream.is_writing() && have_filler(values), "whether missed shots are apart");
  if (!is_apart) {
    sgpc::code_amounts(stream, values, *geometry_.raster, context, networks);
    return {};
  }
  if (!shots_) divide_cells();
  Column missed(missed_cells_.size());
  for (size_t index = 0; index < missed.size() && stream.is_writing(); ++index) {
    missed[index] = values[missed_cells_[index]];
  }
  code_column(stream, missed, missed.size());
  Plane of_shots = std::move(values);
  sgpc::code_amounts(stream, of_shots, *shots_, context, networks);
  if (stream.is_writing()) return of_shots;
  values = of_shots;
  for (size_t index = 0; index < missed.size(); ++index) values[missed_cells_[index]] = int32_t(missed[index]);
  return of_shots;
}

}  // namespace sgpc
