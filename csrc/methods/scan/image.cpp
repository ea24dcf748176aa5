#include "methods/scan/image.hpp"

#include <utility>

#include "fields/column.hpp"
#include "methods/scan/scan.hpp"

namespace sgpc {
namespace {

// Few long rings are cut into sectors, each a lane of its own, so that they fill vectors.
constexpr int kWantedLanes = 32;
constexpr int kShortestSector = 700;  // Columns. A lane costs about 5 bytes.
constexpr size_t kShotsOfSector = 2000;

constexpr int kWidestShift = 512;  // Columns.

std::vector<int32_t> shifts_of(const Calibration& calibration, int firing_count) {
  const int widest = std::min(firing_count / 4, kWidestShift);
  std::vector<int32_t> shifts;
  for (const Laser& laser : calibration.lasers) {
    shifts.push_back(int32_t(within(nearest(double(laser.azimuth) / calibration.step), double(widest))));
  }
  const int32_t least = *std::min_element(shifts.begin(), shifts.end());
  for (int32_t& shift : shifts) shift -= least;
  return shifts;
}

// For each return, the cells that have it.
std::vector<Mask> masks_of_returns(const Image& image, const Tracks& tracks, const Mask& blank) {
  std::vector<Mask> returns{blank};
  for (int ring = 0; ring < tracks.ring_count(); ++ring) {
    Mask::Writer writer(returns[0].ring(ring));
    const int32_t shift = image.column_of(ring, 0);
    size_t number = 0;
    int32_t last = -1;
    for (int32_t entry = tracks.starts[ring], end = tracks.starts[ring + 1]; entry < end; ++entry) {
      const int32_t column = tracks.firings[entry] + shift;
      number = std::exchange(last, column) == column ? number + 1 : 0;
      writer.set(column);
      if (number == 0) continue;
      if (number == returns.size()) returns.push_back(blank);
      returns[number].ring(ring)[column / Mask::kBlock] |= uint16_t(1 << column % Mask::kBlock);
    }
  }
  return returns;
}

size_t count_bits(const Mask& mask) {
  size_t count = 0;
  for (int ring = 0; ring < mask.rings; ++ring) {
    for (int block = 0; block < mask.blocks; ++block) count += __builtin_popcount(mask.ring(ring)[block]);
  }
  return count;
}

void list_returns(const Image& image, const std::vector<Mask>& returns, Tracks& tracks) {
  int32_t* next = tracks.firings.data();
  tracks.starts = {0};
  for (int ring = 0; ring < returns[0].rings; ++ring) {
    const int32_t shift = image.column_of(ring, 0);
    for (int block = 0; block < returns[0].blocks; ++block) {
      const bool has_later = returns.size() > 1 && returns[1].ring(ring)[block];
      for (uint32_t bits = returns[0].ring(ring)[block]; bits; bits &= bits - 1) {
        const int32_t column = block * Mask::kBlock + __builtin_ctz(bits);
        *next++ = column - shift;
        for (size_t number = 1; has_later && number < returns.size(); ++number) {
          if (returns[number].at(ring, column)) *next++ = column - shift;
        }
      }
    }
    tracks.starts.push_back(int32_t(next - tracks.firings.data()));
  }
}

}  // namespace

Image::Image(const Calibration& calibration, int firing_count)
    : rings_(int(calibration.lasers.size())),
      firing_count_(firing_count),
      shifts_(shifts_of(calibration, firing_count)),
      occupied_(0, 0) {
  columns_ = firing_count + *std::max_element(shifts_.begin(), shifts_.end());
}

void Image::code_firings(Stream& stream, const Tracks* written, size_t count, Tracks& read) {
  Mask fired = blank_mask();
  for (int ring = 0; ring < rings_; ++ring) {
    const auto below = [](int bits) { return (1u << clamped(bits, 0, Mask::kBlock)) - 1; };
    for (int block = 0; block < fired.blocks; ++block) {
      const int first = shifts_[ring] - block * Mask::kBlock;
      fired.ring(ring)[block] = uint16_t(below(first + firing_count_) & ~below(first));
    }
  }
  std::vector<Mask> returns = written ? masks_of_returns(*this, *written, blank_mask()) : std::vector<Mask>();
  returns.resize(stream.uint(returns.size() - 1, kMostReturns - 1, "the number of later returns") + 1, blank_mask());
  for (size_t number = 0; number < returns.size(); ++number) {
    code_mask(stream, returns[number], number ? returns[number - 1] : fired);
    if (number) later_returns_ += count_bits(returns[number]);
  }
  if (!written) {
    expect(count_bits(returns[0]) + later_returns_ == count, "a scan's image does not hold its rows");
    read.firing_count = firing_count_;
    read.firings.resize(count);
    list_returns(*this, returns, read);
  }
  first_returns_ = count - later_returns_;
  occupied_ = std::move(returns[0]);
}

Mask Image::mask_of_group(const Tracks& tracks, const Array<uint8_t>& groups, uint8_t group) const {
  Mask mask = blank_mask();
  const int32_t* firings = tracks.firings.data();
  for (int ring = 0; ring < rings_; ++ring) {
    Mask::Writer writer(mask.ring(ring));
    const int32_t shift = shifts_[ring];
    for (int32_t entry = tracks.starts[ring], end = tracks.starts[ring + 1]; entry < end; ++entry) {
      const bool is_member = groups[entry] == group && !(later_returns_ && tracks.is_later_return(ring, entry));
      writer.set(firings[entry] + shift, is_member);
    }
  }
  return mask;
}

void Image::flip_groups(const Tracks& tracks, const Mask& mask, uint8_t flipped, Array<uint8_t>& groups) const {
  const int32_t* firings = tracks.firings.data();
  uint8_t* of_entries = groups.data();
  for (int ring = 0; ring < rings_; ++ring) {
    const uint16_t* bits = mask.ring(ring);
    const int32_t shift = shifts_[ring];
    for (int32_t entry = tracks.starts[ring], end = tracks.starts[ring + 1]; entry < end; ++entry) {
      const uint32_t column = firings[entry] + shift;
      of_entries[entry] ^= uint8_t((bits[column / Mask::kBlock] >> column % Mask::kBlock & 1) * flipped);
    }
  }
}

void Image::code_groups(Stream& stream, const Tracks& tracks, Array<uint8_t>& groups) const {
  static_assert(kFirstShotGroup + kMostShotGroups == 64);
  uint64_t used = 0;
  for (const uint8_t group : groups) used |= uint64_t{1} << group;
  used = stream.uint(used);
  expect(used != 0, "a scan's rows have no group");
  const auto last_group = uint8_t(bit_length(used) - 1);
  if (!stream.is_writing()) groups.assign(tracks.firings.size(), last_group);
  if (used == uint64_t{1} << last_group) return;

  // Each group but the last takes its cells from those that are left.
  Mask left = occupied_;
  for (uint8_t group = 0; group < last_group; ++group) {
    if (!(used >> group & 1)) continue;
    Mask own = stream.is_writing() ? mask_of_group(tracks, groups, group) : blank_mask();
    code_mask(stream, own, left);
    for (int ring = 0; ring < rings_; ++ring) {
      for (int block = 0; block < own.blocks; ++block) left.ring(ring)[block] &= uint16_t(~own.ring(ring)[block]);
    }
    if (!stream.is_writing()) flip_groups(tracks, own, group ^ last_group, groups);
  }
  if (later_returns_ == 0) return;

  const auto for_each_later_return = [&](auto visit) {
    for (int ring = 0; ring < rings_; ++ring) {
      for (int32_t entry = tracks.starts[ring]; entry < tracks.starts[ring + 1]; ++entry) {
        if (tracks.is_later_return(ring, entry)) visit(entry);
      }
    }
  };
  Column changes;
  if (stream.is_writing()) {
    for_each_later_return([&](int32_t entry) { changes.push_back(groups[entry] - groups[entry - 1]); });
  }
  code_column(stream, changes, later_returns_);
  const int64_t* change = changes.data();
  for_each_later_return([&](int32_t entry) { groups[entry] = uint8_t(plus(groups[entry - 1], *change++) & 63); });
}

Raster Image::blank_raster(int returns, int spare_rings) const {
  const int rings = rings_ + spare_rings;
  const int columns = columns_ * returns;
  const int sectors = std::min({kWantedLanes / rings, columns / kShortestSector, int(first_returns_ / kShotsOfSector)});
  return Raster::of_rings(rings, columns, std::max(sectors, 1));
}

Raster Image::raster_of(const Tracks& tracks) const {
  // Second returns get every other column if they are many. Returns without a column fill holes, or spare rings below.
  const size_t count = tracks.rows.size();
  const int returns = 4 * later_returns_ > count ? 2 : 1;
  const int columns = columns_ * returns;
  const int32_t* firings = tracks.firings.data();
  size_t spare_count = later_returns_;
  for (int ring = 0; ring < rings_ && returns == 2; ++ring) {
    for (int32_t entry = tracks.starts[ring]; entry < tracks.starts[ring + 1]; ++entry) {
      spare_count -= tracks.is_later_return(ring, entry) && !tracks.is_later_return(ring, entry - 1);
    }
  }
  const bool fills_holes = has_few_later_returns();
  Raster raster = blank_raster(returns, fills_holes ? 0 : int((spare_count + columns - 1) / columns));
  raster.cells.resize(count);
  const auto put = [cells = raster.cells.data(), rows = raster.rows.data()](int32_t row, int32_t cell) {
    cells[row] = cell;
    rows[cell] = row;
  };
  std::vector<int32_t> spare_rows;
  for (int ring = 0; ring < rings_; ++ring) {
    const RingCells cells(raster, ring);
    int number = 0;
    int32_t last = -1;
    const int32_t shift = shifts_[ring];
    for (int32_t entry = tracks.starts[ring], end = tracks.starts[ring + 1]; entry < end; ++entry) {
      number = std::exchange(last, firings[entry]) == firings[entry] ? number + 1 : 0;
      if (number < returns) {
        put(tracks.rows[entry], cells.at((last + shift) * returns + number));
      } else {
        spare_rows.push_back(tracks.rows[entry]);
      }
    }
  }
  int64_t place = int64_t{fills_holes ? 0 : rings_} * columns;
  for (const int32_t row : spare_rows) {
    const auto cell = [&] { return raster.cell_at(int(place / columns), int(place % columns)); };
    while (raster.rows[cell()] >= 0) ++place;
    put(row, cell());
  }
  return raster;
}

}  // namespace sgpc
