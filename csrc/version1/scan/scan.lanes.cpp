#include "version1/scan/scan.hpp"

#include <memory>

#include "version1/scan/directions.hpp"
#include "version1/scan/ranges.hpp"
#include "version1/scan/shots.hpp"

namespace sgpc::version1 {
namespace {

// A track's ranges with their end values repeated, and a cursor that follows the next track's azimuth.
class Trail {
 public:
  static constexpr int kMargin = 10;

  void reset(const Track& track) {
    begin_ = track.begin;
    last_ = track.end - track.begin - 1;
    cursor_ = 0;
    padded_.resize(last_ + 1 + 2 * kMargin);
  }
  int32_t* ranges() { return padded_.data() + kMargin; }
  void pad_front(int32_t range) { std::fill_n(padded_.begin(), kMargin, range); }
  void pad_back() { std::fill_n(ranges() + last_ + 1, kMargin, ranges()[last_]); }
  bool is_empty() const { return last_ < 0; }
  void rewind() { cursor_ = 0; }

  SGPC_INLINE void follow(const int64_t* azimuths, int64_t azimuth) {
    const int64_t* own = azimuths + begin_;
    while (cursor_ < last_ && minus(own[cursor_ + 1], azimuth) <= minus(azimuth, own[cursor_])) ++cursor_;
  }
  int32_t row() const { return begin_ + cursor_; }
  const int32_t* here() const { return padded_.data() + kMargin + cursor_; }

 private:
  std::vector<int32_t> padded_ = std::vector<int32_t>(2 * kMargin);
  int32_t begin_ = 0, last_ = -1, cursor_ = 0;
};

template <class Ranges>
class Traversal {
 public:
  template <class... Model>
  Traversal(const Scan& scan, std::string_view directions, std::string_view ranges, const ScanOutput& output,
            Model&... model)
      : scan_(scan),
        direction_stream_(directions),
        range_stream_(ranges),
        output_(output),
        shots_(scan.count),
        directions_(std::max((scan.step + scan.tick / 2) / scan.tick, 1)),
        ranges_(model...),
        start_azimuth_(scan.start) {}

  void run() {
    for (const Track& track : scan_.tracks) {
      if (track.begin == track.end) continue;
      const int32_t count = track.end - track.begin;
      own_.reset(track);
      above_.rewind();
      far_above_.rewind();
      smoothed_.resize(count);
      read_track(track);
      smooth(scan_, own_.ranges(), count, smoothed_.data());
      place_shots(scan_, track, shots_, smoothed_.data(), output_.points);
      own_.pad_back();
      std::swap(far_above_, above_);
      std::swap(above_, own_);
    }
  }

 private:
  SGPC_INLINE void read_track(const Track& track) {
    int64_t azimuth = start_azimuth_;
    int64_t* azimuths = shots_.azimuths.data();
    int32_t elevation = start_elevation_;
    int32_t* ranges = own_.ranges();
    const bool has_above = !above_.is_empty();
    Trail& far_above = far_above_.is_empty() ? above_ : far_above_;
    const int64_t per_step = (int64_t{16} << 32) / scan_.step;
    const auto in_sixteenths = [&](int64_t angle) {
      return int32_t(within<int64_t>(angle, scan_.step * int64_t{256}) * per_step >> 32);
    };
    own_.pad_front(above_.here()[0]);
    Neighbourhood near{ranges, above_.here(), above_.here(), far_above.here(), 16, 0, 0};
    int jump = 0;

    for (int32_t i = 0, row = track.begin; row < track.end; ++i, ++row) {
      const int32_t left = ranges[i - 1];
      const int64_t last_azimuth = azimuth;
      if (i > 0) azimuth = plus(azimuth, 4 * int64_t{scan_.advances[row]});
      if (has_above) above_.follow(azimuths, azimuth);
      if (i > 0) {
        const int32_t distance = has_above ? std::abs(in_sixteenths(minus(azimuth, azimuths[above_.row()]))) : 0;
        const DirectionContext context{(distance > 11) + (distance > 24) + (distance > 64), jump,
                                       jump_class(above_.here()[1] - near.up[0], left)};
        const int64_t ticks = directions_.read_ticks(direction_stream_, context);
        azimuth = plus(azimuth, int64_t(uint64_t(ticks) * uint64_t(scan_.tick)));
        if (ticks > 0 && has_above) above_.follow(azimuths, azimuth);
      }
      near.own = ranges + i;
      near.up_left = near.up;
      near.up = above_.here();
      near.advance = in_sixteenths(minus(azimuth, last_azimuth));
      if constexpr (std::is_same_v<Ranges, LearnedRanges>) {
        if (has_above) far_above.follow(azimuths, azimuth);
        near.far_up = far_above.here();
        near.elevation = elevation;
        near.offset = has_above ? in_sixteenths(minus(azimuth, azimuths[above_.row()])) : 4096;
      }

      const int64_t change = ranges_.read_change(range_stream_, near);
      const auto range = static_cast<int32_t>(clamped<int64_t>(plus(left, change), 0, kLargestRange));
      ranges[i] = range;
      jump = jump_class(range - left, left);

      const int distance = std::min(bit_length(range), 15);
      const Correction correction = i == 0 ? directions_.read_start(direction_stream_)
                                           : directions_.read_correction(direction_stream_, jump, distance);
      if (correction.across != 0 || correction.upward != 0) {
        const auto unit = uint64_t(lateral_unit(range));
        azimuth = plus(azimuth, int64_t(uint64_t(correction.across) * unit));
        elevation = int32_t(uint32_t(elevation) + uint32_t(uint64_t(correction.upward) * unit));
      }
      if (i == 0) {
        start_azimuth_ = azimuth;
        start_elevation_ = elevation;
      }
      azimuths[row] = azimuth;
      shots_.elevations[row] = elevation;

      if (!output_.up) continue;
      output_.ranges[row] = range;
      output_.up[row] = has_above ? above_.row() : -1;
      const int parallel = jump_class(range - left - (near.up[0] - near.up_left[0]), range);
      const int apart = jump_class(range - near.up[0], range);
      const int from_left = std::max(jump, near.advance > 40 ? 2 : 0);
      const int from_above = apart < 2 ? 0 : apart == 2 ? 1 : parallel < 2 ? 2 : 3;
      output_.context_ids[row] = static_cast<uint8_t>(4 * from_left + from_above);
    }
  }

  // The angle that moves a point at this range by one lateral step.
  SGPC_INLINE int64_t lateral_unit(int32_t range) const {
    return 1 + static_cast<int64_t>(scan_.lateral_step / kRadiansPerUnit / static_cast<float>(range + 1));
  }

  const Scan& scan_;
  Decoder direction_stream_, range_stream_;
  const ScanOutput& output_;
  Shots shots_;
  DirectionCoder<std::is_same_v<Ranges, TabledRanges>> directions_;
  Ranges ranges_;
  Trail own_, above_, far_above_;
  std::vector<float> smoothed_;
  int64_t start_azimuth_;
  int32_t start_elevation_ = 0;
};

}  // namespace

template <>
void decode_scan<kTarget>(std::string_view directions, std::string_view ranges, const Scan& scan,
                          const Network* network, const ScanOutput& output) {
  if (network) {
    std::make_unique<Traversal<LearnedRanges>>(scan, directions, ranges, output, *network)->run();
  } else {
    std::make_unique<Traversal<TabledRanges>>(scan, directions, ranges, output)->run();
  }
}

}  // namespace sgpc::version1
