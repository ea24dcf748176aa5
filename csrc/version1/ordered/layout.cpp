#include "version1/ordered/layout.hpp"

#include <numeric>
#include <utility>

namespace sgpc::version1 {
namespace {

constexpr size_t kMostTracks = 1024;

// For each run, or place in a firing, its track.
Rows read_ranks(Stream& stream, size_t size) {
  Rows ranks;
  std::vector<bool> is_taken(size);
  for (const int64_t number : accumulated(read_column(stream, size))) {
    expect(number >= 1 && number <= int64_t(size) && !is_taken[number - 1], "its tracks are not numbered once each");
    is_taken[number - 1] = true;
    ranks.push_back(int32_t(number - 1));
  }
  return ranks;
}

// For each of the cloud's rows.
struct TrackedRows {
  Rows tracks, slots;

  void add(int64_t track, int64_t slot) {
    tracks.push_back(int32_t(track));
    slots.push_back(int32_t(slot));
  }
};

TrackedRows read_shots(Stream& stream, size_t count, Layout::Kind kind, size_t size) {
  TrackedRows shots;
  if (kind == Layout::Kind::listed) {
    int32_t firing = 0;
    for (const int64_t entry : read_column(stream, count)) {  // Twice the track, plus 1 if it begins a firing.
      expect(uint64_t(entry) < 2 * size, "a row has no track");
      firing += entry % 2;
      shots.add(entry / 2, firing);
    }
    return shots;
  }
  const Rows ranks = read_ranks(stream, size);
  if (kind == Layout::Kind::periodic) {
    for (size_t row = 0; row < count; ++row) shots.add(ranks[row % size], int64_t(row / size));
    return shots;
  }
  const Numbers lengths = read_counts(stream, size, count);
  for (size_t run = 0; run < size; ++run) {
    for (int64_t place = 0; place < lengths[run]; ++place) shots.add(ranks[run], place);
  }
  expect(shots.tracks.size() == count, "its runs do not cover its rows");
  return shots;
}

}  // namespace

Tracks Tracks::one(size_t count) {
  Tracks tracks{{0, int32_t(count)}, Rows(count)};
  std::iota(tracks.slots.begin(), tracks.slots.end(), 0);
  return tracks;
}

Layout read_layout(Stream& stream, size_t count) {
  Layout layout;
  layout.kind = stream.uint(Layout::Kind(), uint64_t(Layout::Kind::listed), "the layout");
  if (layout.kind == Layout::Kind::none) {
    layout.tracks = Tracks::one(count);
    return layout;
  }
  const auto size = stream.uint(size_t(), kMostTracks, "the number of tracks");
  expect(size, "it has no tracks");
  const TrackedRows shots = read_shots(stream, count, layout.kind, size);

  Rows& starts = layout.tracks.starts;
  starts.resize(size + 1);
  for (const int32_t track : shots.tracks) ++starts[track + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Rows next = starts;
  layout.order.resize(count);
  for (size_t row = 0; row < count; ++row) layout.order[next[shots.tracks[row]]++] = int32_t(row);
  layout.tracks.slots = taken(shots.slots, layout.order);

  Rows last(count + 1, -1);
  for (const int32_t slot : layout.tracks.slots) {
    layout.peers.push_back(std::exchange(last[slot], int32_t(layout.peers.size())));
  }
  return layout;
}

}  // namespace sgpc::version1
