#include "sensor/sensor.hpp"

#include "fields/sample.hpp"
#include "sensor/calibrate.hpp"
#include "sensor/lasers.hpp"
#include "sensor/tracks.hpp"

namespace sgpc {
namespace {

constexpr size_t kFewestShots = 48;
constexpr size_t kPairs = 600;
constexpr size_t kWindows = 48;       // Of rows, in which the firing's length is looked for.
constexpr double kAlongRing = 0.8;    // Steadiness from which consecutive rows are taken to be of one ring,
constexpr double kPeriodic = 0.99;    // from which all firings are taken to have one length,
constexpr double kHopeless = 0.5;     // and below which pairs are of no one laser.
constexpr double kSharpBands = 0.98;  // Share of the rows in bands of elevation, from which the sensor stood still.
constexpr double kSomeBands = 0.2;    // Of a sample, in bands of elevation. Without them or a lag, there is no sensor.
constexpr double kClearBands = 0.6;
constexpr double kClearMajority = 0.8;  // Of the pairs, that turn the way the sensor does.
constexpr size_t kSmallCloud = 8000;    // Rows. Such a cloud may span less than its lasers are apart.
constexpr int kFewestLasers = 8;
constexpr int kUsualFiring = 128;      // Rows.
constexpr double kLeastMetres = 0.05;  // Between two rows of a scan, usually.
constexpr double kMostMetres = 300;
constexpr double kUsualMetres = 8;  // The usual range of a cloud whose unit is evidently not what it says.
constexpr size_t kAlignedPairs = 2000;

// `earlier_row` gives a row's partner, or -1.
template <class EarlierRow>
Pairs pairs_of(const Points& points, const Array<uint8_t>& valid, const std::vector<int32_t>& rows,
               EarlierRow earlier_row) {
  Pairs pairs;
  for (const int32_t row : rows) {
    const int32_t earlier = earlier_row(row);
    if (earlier >= 0 && valid[earlier]) pairs.push_back({point_at(points, earlier), point_at(points, row)});
  }
  return pairs;
}

// A metre in the cloud's unit.
double find_metre(const Cloud& cloud, const Points& points, const std::vector<int32_t>& rows) {
  std::vector<double> spans;
  for (size_t i = 0; i < rows.size(); i += 8) {
    spans.push_back((point_at(points, rows[i]) - point_at(points, rows[(i + rows.size() / 3) % rows.size()])).length());
  }
  const double metre = 1 / metres_per_unit(cloud)[2];
  const double span = median(spans);
  return span > kLeastMetres * metre && span < kMostMetres * metre ? metre : span / kUsualMetres;
}

// Tries each way to tell the lasers apart, from the surest on, until one gives a sensor.
class Search {
 public:
  Search(const Cloud& cloud, const Points& points, const Array<uint8_t>& valid, Effort effort)
      : cloud_(cloud), points_(points), valid_(valid), effort_(effort), rows_(sample_valid_rows(valid, kPairs)) {}

  std::optional<Sensor> run() {
    if (rows_.size() < kFewestShots) return std::nullopt;
    own_frame_.scale = find_metre(cloud_, points_, rows_);
    if (!(own_frame_.scale > 1e-20 && own_frame_.scale < 1e20)) return std::nullopt;
    if (std::optional<Sensor> sensor = by_attribute()) return sensor;

    Pairs pairs = pairs_by_lag(1);
    const int lag = steadiness(own_frame_, pairs) > kAlongRing
                        ? 1
                        : firing_length(points_, valid_, sample_valid_rows(valid_, kWindows));
    if (lag > 1) pairs = pairs_by_lag(lag);
    // Pairs of two lasers may look steady from some other place, so clear bands of elevation go first.
    const double in_bands = share_in_bands(points_, rows_);
    const Mount mount = locate(pairs, own_frame_.scale, in_bands > kClearBands);
    const double steady = steadiness(mount, pairs);
    const bool is_by_ring = lag == 1 && steady > kAlongRing;
    if (!is_by_ring && lag < kFewestLasers && steady < kPeriodic && in_bands < kSomeBands) return std::nullopt;
    const View view(points_, valid_, mount);
    if (is_by_ring) return calibrate(view, mount, lasers_by_runs(view, cloud_.width), effort_);
    if (steady > kPeriodic) {
      if (std::optional<Sensor> sensor = by_period(view, lag)) return sensor;
    }
    // Firings of many lengths show no lag, or a false one.
    const int likely_lag = steady < kHopeless ? std::max(lag, kUsualFiring) : lag;
    if (std::optional<Sensor> sensor = by_elevation(view, likely_lag)) return sensor;
    if (steady > kPeriodic || lag < kFewestLasers || valid_.size() < kSmallCloud) return std::nullopt;
    return in_another_frame(lag);
  }

 private:
  Pairs pairs_by_lag(int lag) const {
    return pairs_of(points_, valid_, rows_, [&](int32_t row) { return row - lag; });
  }

  // Of each row and the last one before it that has its laser and is no copy of it.
  Pairs pairs_by_laser(const Lasers& lasers) const {
    return pairs_of(points_, valid_, rows_, [&](int32_t row) {
      for (int32_t earlier = row - 1; earlier >= std::max(row - 2 * kLongestFiring, 0); --earlier) {
        if (lasers[earlier] == lasers[row] && points_.axes[0][earlier] != points_.axes[0][row]) return earlier;
      }
      return -1;
    });
  }

  std::optional<Sensor> by_attribute() const {
    Lasers lasers = lasers_by_attribute(cloud_, valid_);
    if (lasers.empty()) return std::nullopt;
    const Pairs pairs = pairs_by_laser(lasers);
    Mount mount = locate(pairs, own_frame_.scale);
    if (steadiness(mount, pairs) < kHopeless) return std::nullopt;
    const bool is_jumbled = !comes_by_ring(lasers) && clockwise_majority(mount, pairs) > -kClearMajority;
    if (is_jumbled) mount.is_clockwise = turns_clockwise(mount);
    return calibrate(View(points_, valid_, mount), mount, std::move(lasers), effort_);
  }

  // For rows in the order of time. Rows that are far apart tell it even where a driver jumbles them.
  bool turns_clockwise(Mount mount) const {
    mount.is_clockwise = false;
    Pairs pairs;
    const size_t apart = rows_.size() / (valid_.size() < kSmallCloud ? 4 : 16);
    for (size_t i = apart; i < rows_.size(); i += 4) {
      pairs.push_back({point_at(points_, rows_[i - apart]), point_at(points_, rows_[i])});
    }
    return clockwise_majority(mount, pairs) > 0;
  }

  std::optional<Sensor> by_period(const View& view, int lag) const {
    Lasers lasers(view.size());
    for (size_t row = 0; row < lasers.size(); ++row) lasers[row] = row < size_t(lag) ? int16_t(row) : lasers[row - lag];
    return calibrate(view, view.mount, std::move(lasers), effort_);
  }

  std::optional<Sensor> by_elevation(const View& seen, int lag) const {
    Mount mount = seen.mount;
    mount.is_clockwise = turns_clockwise(mount);
    std::optional<View> mirrored;
    const View& view = mount.is_clockwise == seen.mount.is_clockwise ? seen : mirrored.emplace(points_, valid_, mount);
    double sharpness = 0;
    Lasers lasers = lasers_by_elevation(view, sharpness);
    if (sharpness < kSharpBands) {
      Lasers steadied = lasers_by_steadied_elevation(view, lag, mount);
      if (std::optional<Sensor> sensor = calibrate(view, mount, std::move(steadied), effort_)) return sensor;
    }
    return calibrate(view, view.mount, std::move(lasers), effort_);
  }

  // Where firings differ in length, a row's partner lies at the lag that brings the rows beside it closest to theirs.
  std::optional<Sensor> in_another_frame(int lag) const {
    const auto partner = [&](int32_t row) {
      int32_t best = -1;
      double least = 1e300;
      if (row + 1 == int32_t(valid_.size())) return best;
      for (int32_t other = std::max(row - lag - lag / 4, 1); other < row - lag / 2; ++other) {
        const auto apart = [&](int side) {
          return (point_at(points_, row + side) - point_at(points_, other + side)).length();
        };
        const double distance = apart(-1) + apart(1);
        best = distance < least ? other : best;
        least = distance < least ? distance : least;
      }
      return best;
    };
    const Pairs pairs = pairs_of(points_, valid_, sample_valid_rows(valid_, kAlignedPairs), partner);
    Mount mount = locate(pairs, own_frame_.scale);
    if (mount.origin.length() == 0) return std::nullopt;
    // The first fit starts far off, and only brings the mount closer.
    lasers_by_steadied_elevation(View(points_, valid_, mount), lag, mount);
    return by_elevation(View(points_, valid_, mount), lag);
  }

  const Cloud& cloud_;
  const Points& points_;
  const Array<uint8_t>& valid_;
  const Effort effort_;
  const std::vector<int32_t> rows_;  // A sample of the valid ones.
  Mount own_frame_;
};

}  // namespace

std::optional<Sensor> find_sensor(const Cloud& cloud, const Points& points, const Array<uint8_t>& valid,
                                  Effort effort) {
  return cloud.unit == Unit::degrees ? std::nullopt : Search(cloud, points, valid, effort).run();
}

}  // namespace sgpc
