#include "methods/scan/order.hpp"

#include <numeric>

#include "fields/column.hpp"
#include "methods/scan/jumble.hpp"

namespace sgpc {
namespace {

// The rings in the order of the rows, each as a step from the one before.
std::vector<int32_t> code_sequence(Stream& stream, std::vector<int32_t> sequence, int rings) {
  Column steps(sequence.size());
  std::adjacent_difference(sequence.begin(), sequence.end(), steps.begin());
  code_column(stream, steps, rings);
  sequence.clear();
  std::vector<bool> is_seen(rings);
  int64_t ring = 0;
  for (const int64_t step : steps) {
    ring = plus(ring, step);
    expect(ring >= 0 && ring < rings && !is_seen[ring], "a scan's rings are not numbered once each");
    is_seen[ring] = true;
    sequence.push_back(int32_t(ring));
  }
  return sequence;
}

// The column at which each ring's rows start, before they wrap around. KITTI starts them halfway through the sweep.
Column find_cuts(const Image& image, const Tracks& tracks) {
  const auto firings = tracks.firings.begin();
  Column cuts;
  int64_t last_cut = 0;
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    const int32_t* rows = &tracks.rows[0] + tracks.starts[ring];
    const size_t first = std::is_sorted_until(rows, rows + tracks.length(ring)) - rows;
    // Any column in the gap before the first row would do.
    const auto column = [&](size_t i) { return image.column_of(ring, firings[tracks.starts[ring] + i]); };
    const bool is_cut = first < tracks.length(ring) && rows[first] < rows[0] && column(first - 1) < column(first);
    if (is_cut) last_cut = clamped<int64_t>(last_cut, column(first - 1) + 1, column(first));
    cuts.push_back(is_cut ? last_cut : 0);
  }
  return cuts;
}

void place_by_ring(Stream& stream, const Image& image, const Tracks& tracks, const std::vector<int32_t>& sequence,
                   Array<int32_t>& places) {
  const auto firings = tracks.firings.begin();
  Column cuts = stream.is_writing() ? find_cuts(image, tracks) : Column();
  code_column(stream, cuts, tracks.ring_count());
  int32_t place = 0;
  for (const int32_t ring : sequence) {
    const auto is_before = [&](int32_t firing) { return image.column_of(ring, firing) < cuts[ring]; };
    const int32_t first = tracks.starts[ring];
    const int32_t end = tracks.starts[ring + 1];
    const auto cut = int32_t(std::partition_point(firings + first, firings + end, is_before) - firings);
    std::iota(places.begin() + cut, places.begin() + end, place);
    std::iota(places.begin() + first, places.begin() + cut, place + end - cut);
    place += end - first;
  }
}

// `kReturns` is how many blocks of rows a firing has.
template <int kReturns>
void place_by_firing(const Tracks& tracks, const std::vector<int32_t>& sequence, Array<int32_t>& places) {
  const auto for_each_entry = [&](auto visit) {
    for (const int32_t ring : sequence) {
      int number = 0;
      for (int32_t entry = tracks.starts[ring], end = tracks.starts[ring + 1]; entry < end; ++entry) {
        if (kReturns > 1) number = tracks.is_later_return(ring, entry) ? number + 1 : 0;
        visit(entry, tracks.firings[entry] * kReturns + number);
      }
    }
  };
  std::vector<int32_t> next(size_t(tracks.firing_count) * kReturns + 1);
  for_each_entry([&](int32_t, int32_t block) { ++next[block + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  for_each_entry([&](int32_t entry, int32_t block) { places[entry] = next[block]++; });
}

}  // namespace

void code_order(Stream& stream, const Image& image, const Sensor* sensor, Tracks& read) {
  const Tracks& tracks = sensor ? sensor->tracks : read;
  const size_t count = tracks.firings.size();
  const RowOrder order = stream.uint(sensor ? sensor->order : RowOrder{}, 2, "the order of a scan's rows");
  const auto sequence = code_sequence(stream, sensor ? sensor->sequence : std::vector<int32_t>(), tracks.ring_count());

  Array<int32_t> places(count);  // Of each entry, had the driver kept its order.
  if (order == RowOrder::by_ring) {
    place_by_ring(stream, image, tracks, sequence, places);
  } else if (order == RowOrder::by_firing && image.later_returns()) {
    place_by_firing<kMostReturns>(tracks, sequence, places);
  } else {
    place_by_firing<1>(tracks, sequence, places);
  }

  if (stream.flag(sensor && places != tracks.rows, "whether a scan's rows are jumbled")) {
    Array<int32_t> place_of_row(count);
    for (size_t entry = 0; sensor && entry < count; ++entry) place_of_row[tracks.rows[entry]] = places[entry];
    code_jumble(stream, place_of_row);
    if (sensor) return;
    Array<int32_t> row_of_place(count);
    for (size_t row = 0; row < count; ++row) row_of_place[place_of_row[row]] = int32_t(row);
    for (int32_t& place : places) place = row_of_place[place];
  }
  if (!sensor) read.rows = std::move(places);
}

}  // namespace sgpc
