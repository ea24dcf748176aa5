#include "methods/paths/time_order.hpp"

#include <algorithm>
#include <numeric>

#include "cloud/numbers.hpp"
#include "fields/field.hpp"
#include "fields/sample.hpp"

namespace sgpc {
namespace {

constexpr size_t kFewestRows = 1024;
constexpr size_t kSampleRows = 4096;
constexpr size_t kRowsPerStepBack = 1000;  // A file whose time steps back more rarely is in order.
constexpr int kRecentRuns = 8;

int64_t time_at(const Channel& times, size_t row) {
  return load_unaligned<int64_t>(times.data + ptrdiff_t(row) * times.stride);
}

bool steps_back_often(const Channel& times, size_t count) {
  const Array<int32_t> sample = spread_rows(count - 1, kSampleRows);
  size_t steps_back = 0;
  for (const uint32_t row : sample) steps_back += time_at(times, row + 1) < time_at(times, row);
  return steps_back * kRowsPerStepBack > sample.size();
}

// A stable radix sort of `rows` by `keys`, which passes over the digits that all keys share.
void sort_rows(Array<int32_t>& rows, const Column& keys) {
  constexpr int kDigitBits = 11;
  constexpr uint64_t kDigitMask = (1 << kDigitBits) - 1;
  const int64_t least = *std::min_element(keys.begin(), keys.end());
  uint64_t used_bits = 0;
  for (const int64_t key : keys) used_bits |= uint64_t(minus(key, least));
  Array<int32_t> sorted(rows.size());
  for (int shift = 0; shift < 64; shift += kDigitBits) {
    if ((used_bits >> shift & kDigitMask) == 0) continue;
    const auto digit = [&](int64_t key) { return uint64_t(minus(key, least)) >> shift & kDigitMask; };
    uint32_t places[kDigitMask + 2] = {};
    for (const int64_t key : keys) ++places[digit(key) + 1];
    std::partial_sum(std::begin(places), std::end(places), places);
    for (const int32_t row : rows) sorted[places[digit(keys[row])]++] = row;
    rows.swap(sorted);
  }
}

// The file is cut wherever it goes back in the sorted order. This gives each sorted row the number of its piece, or
// run, from which a stable sort restores the file. Near points are mostly in one run, or in near ones.
Array<int32_t> number_runs(const Array<int32_t>& rows) {
  Array<int32_t> places(rows.size());
  for (size_t place = 0; place < rows.size(); ++place) places[rows[place]] = int32_t(place);
  Array<int32_t> runs(rows.size());
  for (size_t row = 1; row < rows.size(); ++row) {
    runs[places[row]] = runs[places[row - 1]] + (places[row] < places[row - 1]);
  }
  return runs;
}

}  // namespace

const Channel* find_column(const Cloud& cloud, std::string_view name) {
  for (const Attribute& attribute : cloud.attributes) {
    if (attribute.name == name && !attribute.is_matrix) return &attribute.channels[0];
  }
  return nullptr;
}

Array<int32_t> find_time_order(const Cloud& cloud) {
  const Channel* times = find_column(cloud, "gps_time");
  if (!times || size_of(times->type) != 8 || !cloud.grid || cloud.count < kFewestRows) return {};
  if (!steps_back_often(*times, cloud.count)) return {};
  Array<int32_t> rows(cloud.count);
  std::iota(rows.begin(), rows.end(), 0);
  for (const char* name : {"return_number", "gps_time", "scanner_channel", "point_source_id"}) {
    if (const Channel* keys = find_column(cloud, name)) sort_rows(rows, load_integers(*keys, cloud.count));
  }
  return rows;
}

// Each run's number is taken from the nearest of those just before.
double estimate_time_order(const Array<int32_t>& rows) {
  const Array<int32_t> runs = number_runs(rows);
  ErrorCost cost;
  ErrorCost changes;
  for (const uint32_t first : spread_rows(runs.size() - kRecentRuns, kSampleRows)) {
    const int32_t* run = &runs[first + kRecentRuns];
    int32_t least = INT32_MAX;
    for (int back = 1; back <= kRecentRuns; ++back) least = std::min(least, std::abs(run[0] - run[-back]));
    cost.add(least);
    changes.add(run[0] != run[-1]);
  }
  return cost.bits() + changes.bits();
}

Array<int32_t> code_time_order(Stream& stream, const Array<int32_t>& rows, const Raster& raster,
                               const Networks& networks) {
  const size_t count = raster.row_count();
  Array<int32_t> runs = stream.is_writing() ? number_runs(rows) : Array<int32_t>(count);
  code_field(stream, {channel_of(runs, NumberType::i32)}, raster, {}, networks);
  if (stream.is_writing()) return {};
  Array<int32_t> next_rows(count + 1);
  for (const int32_t run : runs) {
    expect(uint32_t(run) < count, "a row is in no run");
    ++next_rows[run + 1];
  }
  std::partial_sum(next_rows.begin(), next_rows.end(), next_rows.begin());
  for (int32_t& run : runs) run = next_rows[run]++;
  return runs;
}

}  // namespace sgpc
