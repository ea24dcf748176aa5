#include "sensor/calibrate.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "fields/sample.hpp"
#include "sensor/firings.hpp"
#include "sensor/lasers.hpp"
#include "sensor/motion.hpp"
#include "sensor/tracks.hpp"

namespace sgpc {
namespace {

constexpr size_t kPairs = 1000;
constexpr size_t kFastPairs = 500;
constexpr size_t kRowsOfPair = 48;  // A small cloud has fewer pairs: one for so many rows, and kBasePairs.
constexpr size_t kFastRowsOfPair = 128;
constexpr size_t kBasePairs = 100;
constexpr int kTries = 8;                  // To find a far shot for a pair.
constexpr int32_t kTrySpacing = 97;        // Entries. Missed shots come in runs.
constexpr int kLags[] = {5, 24, 90, 280};  // Entries between the two shots of a pair.
constexpr double kCloseMiss = 4e-4;        // Metres. Rounding to millimetres leaves less, and so does a still sensor.
constexpr double kWorthMoving = 0.7;       // A fit with more freedom must leave less of the miss than this.
constexpr float kSlightMotion = 0.006f;    // Metres in a sweep. Noise in the fit gives as much.
constexpr double kWorstMiss = 1e-3;        // Of the usual range.
constexpr double kLeastNoise = 5e-5;       // Metres, on top of the fit's miss.
constexpr double kErrorOfMiss = 8;         // A point may be off by so many usual misses,
constexpr double kLeastError = 0.002;      // and so many metres more.
constexpr double kLeastAgreement = 0.7;    // Of the shots, with their firing's azimuth.
constexpr double kImageAgreement = 0.9;
// From this share of the usual range on, a tolerance hides the rotor's jitter. Where few rings share the cost of
// following it, from less.
constexpr double kLoose = 1. / 20;
constexpr double kLooseForFew = 1. / 700;
constexpr int kFewRings = 12;
constexpr double kLooseMiss = 0.05;      // Of such a tolerance.
constexpr float kShortestRange = 0.02f;  // Metres: the least usual range of any sensor.
constexpr size_t kTrialRings = 6;
constexpr float kLeastJitter = 1e-5f;  // Radians.
constexpr size_t kStepsOfRing = 24;
constexpr size_t kStepPercent = 35;   // Under the median, since missed shots make steps longer.
constexpr float kSameSurface = 1.1f;  // The largest ratio of the two ranges of a step.
constexpr Angle kFinestStep = degrees(0.005);
constexpr Angle kCoarsestStep = degrees(15);

class Calibrator {
 public:
  Calibrator(const View& view, const Mount& mount, Effort effort)
      : view_(view), is_fast_(effort.is_fast), tolerance_(effort.tolerance / mount.scale) {
    calibration_.mount = mount;
    measured_.near = view.near;
    sensor_.usual_range = view.usual_range;
  }

  // `may_be_image` lets rings of one length have their entries as firings. It stays true if only that failed.
  std::optional<Sensor> run(Lasers& lasers, bool& may_be_image) {
    list_tracks(view_, lasers, sensor_);
    calibration_.lasers.resize(tracks_.ring_count());
    const bool is_by_ring = sensor_.order == RowOrder::by_ring;
    const double loose_share = tracks_.ring_count() < kFewRings ? kLooseForFew : kLoose;
    is_loose_ = is_by_ring && !has_missed_ && tolerance_ > loose_share * view_.usual_range;
    is_image_ = may_be_image && !is_loose_ && number_columns(view_.points, tracks_);
    may_be_image = false;
    if (is_by_ring && !is_image_) times_ = time_by_azimuth(view_, tracks_, calibration_);
    if (!fit_mount()) return std::nullopt;
    measure();
    if (calibration_.is_timed_by_azimuth && !calibration_.motion.is_still()) {
      retime();
      measure();
    }
    if (!fit_offsets()) return std::nullopt;

    if (calibration_.is_timed_by_azimuth) retime();
    if (is_loose_) {
      if (!find_even_firings(measured_, times_, float(tolerance_), sensor_)) return std::nullopt;
      number_from_top(sensor_);
      return std::move(sensor_);
    }
    if (calibration_.is_timed_by_azimuth) {
      find_firings_by_azimuth(measured_, times_, tracks_);
    } else if (!is_image_) {
      find_firings_by_order(measured_, lasers, sensor_);
    }
    may_be_image = is_image_;
    if (settle_firings() < (is_image_ ? kImageAgreement : kLeastAgreement)) return std::nullopt;
    if (calibration_.is_timed_by_azimuth) align_time();
    if (!is_by_ring && !is_image_ && !calibration_.motion.is_still()) refit_motion();
    number_from_top(sensor_);
    return std::move(sensor_);
  }

 private:
  // Times go by the azimuths as they were last measured.
  void retime() {
    for (size_t i = 0; i < times_.size(); ++i) times_[i] = calibration_.time_near(times_[i], shots_.azimuths[i]);
  }

  Array<float> times_by_firing() const {
    Array<float> times(view_.size());
    const float per_firing = 1 / float(tracks_.firing_count);
    for (size_t i = 0; i < times.size(); ++i) times[i] = float(tracks_.firings[i]) * per_firing - 0.5f;
    return times;
  }

  Array<float> times_by_row() const {
    const Array<float> of_rows = view_.rough_times();
    Array<float> times(view_.size());
    for (size_t i = 0; i < times.size(); ++i) times[i] = of_rows[tracks_.rows[i]];
    return times;
  }

  Pairs draw_pairs() const {
    Pairs pairs;
    int ring = 0;
    const auto is_far = [&](int32_t entry) { return view_.is_far(tracks_.rows[entry]); };
    const size_t by_size = view_.size() / (is_fast_ ? kFastRowsOfPair : kRowsOfPair) + kBasePairs;
    for (int32_t later : spread_rows(view_.size(), std::min(is_fast_ ? kFastPairs : kPairs, by_size))) {
      while (later >= tracks_.starts[ring + 1]) ++ring;
      const int32_t first = tracks_.starts[ring];
      const int32_t end = tracks_.starts[ring + 1];
      const int32_t lag = std::min(kLags[pairs.size() % std::size(kLags)], (end - first) / 2);
      for (int tries = 0; tries < kTries && !is_far(later); ++tries) {
        later = first + (later - first + kTrySpacing) % (end - first);
      }
      int32_t earlier = later - lag >= first ? later - lag : later + lag;
      for (int tries = 0; tries < kTries && !is_far(earlier); ++tries) earlier = (earlier + later) / 2;
      if (earlier == later || !is_far(earlier) || !is_far(later)) continue;
      Pair pair{point_at(view_.points, tracks_.rows[earlier]), point_at(view_.points, tracks_.rows[later]), ring};
      pair.times[0] = times_.empty() ? 0 : times_[earlier];
      pair.times[1] = times_.empty() ? 0 : times_[later];
      pairs.push_back(pair);
    }
    return pairs;
  }

  bool is_slight(const Motion& motion) const {
    const float sway = (std::abs(motion.roll) + std::abs(motion.pitch)) * view_.usual_range;
    return motion.shift.length() + sway < kSlightMotion;
  }

  // With no more freedom than the points call for.
  bool fit_mount() {
    Pairs pairs = draw_pairs();
    if (pairs.size() < kFewestPairs) return false;
    double miss = fit_cones(pairs, Freedom::heights, 4, calibration_);
    const double close_miss = is_loose_ ? std::max(kLooseMiss * tolerance_, kCloseMiss) : kCloseMiss;
    if (miss > close_miss) {
      if (times_.empty()) {
        times_ = is_image_ ? times_by_firing() : times_by_row();
        pairs = draw_pairs();
      }
      Calibration moving = calibration_;
      double moving_miss = fit_cones(pairs, Freedom::speed, kMostRounds, moving);
      if (is_slight(moving.motion)) {
        moving.motion = {};
        moving_miss = fit_cones(pairs, Freedom::mount, 1, moving);
      }
      if (moving_miss < kWorthMoving * miss) {
        calibration_ = moving;
        miss = moving_miss;
      }
    }
    measured_.noise = float(miss + kLeastNoise);
    measured_.most_error = float(kErrorOfMiss * miss + kLeastError);
    return miss < kWorstMiss * view_.usual_range + close_miss;
  }

  void measure() {
    shots_.resize(view_.size());
    const auto measure_ring = SGPC_DISPATCH(measure_shots);
    for (int ring = 0; ring < tracks_.ring_count(); ++ring) {
      const size_t first = tracks_.starts[ring];
      const float* times = calibration_.motion.is_still() ? nullptr : times_.data() + first;
      measure_ring({calibration_.mount, calibration_.motion, calibration_.lasers[ring], tracks_.length(ring),
                    tracks_.rows.data() + first, times},
                   view_.points, shots_, first);
    }
    for (size_t entry = 0; has_missed_ && entry < view_.size(); ++entry) {
      shots_.ranges[entry] *= float(view_.valid[tracks_.rows[entry]]);
    }
  }

  // Returns the rotor's jitter in radians. The step is that of the lasers that fire most often.
  float find_step() {
    std::vector<Angle> all, own, of_rings;
    for (int ring = 0; ring < tracks_.ring_count(); ++ring) {
      own.clear();
      const int32_t end = tracks_.starts[ring + 1];
      for (int32_t entry = tracks_.starts[ring] + 1, stride = (end - entry) / kStepsOfRing; entry < end; ++entry) {
        const auto [near, far] = std::minmax(shots_.ranges[entry - 1], shots_.ranges[entry]);
        const uint64_t step = magnitude(between(shots_.azimuths[entry - 1], shots_.azimuths[entry]));
        if (near <= measured_.near || far > kSameSurface * near || step < kFinestStep || step > kCoarsestStep) continue;
        own.push_back(Angle(step));
        entry += stride;
      }
      all.insert(all.end(), own.begin(), own.end());
      if (3 * own.size() > kStepsOfRing) of_rings.push_back(quantile(own, kStepPercent));
    }
    if (all.empty()) return 0;
    const Angle rough = of_rings.empty() ? quantile(all, kStepPercent) : quantile(of_rings, 25);
    all.erase(std::remove_if(all.begin(), all.end(), [&](Angle step) { return std::abs(step - rough) > rough / 3; }),
              all.end());
    measured_.step = Angle(std::accumulate(all.begin(), all.end(), int64_t{0}) / int64_t(all.size()));
    for (Angle& step : all) step = std::abs(step - measured_.step);
    return radians(quantile(all, 70));
  }

  // A few rings tell whether the lasers have such offsets at all.
  void fit_offset(float Laser::*member, Angle* angles, Angle period, float jitter) {
    const auto find = SGPC_DISPATCH(find_offset);
    const auto parallax_of = [&](int ring) {
      return Parallax{size_t(tracks_.starts[ring]), tracks_.length(ring), angles, period, jitter};
    };
    bool is_sure = false;
    int sure = 0;
    const Array<int32_t> trials = spread_rows(tracks_.ring_count(), kTrialRings);
    for (const uint32_t ring : trials) {
      find(measured_, parallax_of(ring), is_sure);
      sure += is_sure;
    }
    if (2 * sure < int(trials.size())) return;
    const auto remove = SGPC_DISPATCH(remove_parallax);
    for (int ring = 0; ring < tracks_.ring_count(); ++ring) {
      const Parallax parallax = parallax_of(ring);
      if (parallax.count == 0) continue;
      size_t farthest = parallax.first;
      for (size_t i = parallax.first; i < parallax.first + parallax.count; i += 16) {
        farthest = shots_.ranges[i] > shots_.ranges[farthest] ? i : farthest;
      }
      const float run = std::max(heading(shots_.elevations[farthest]).cosine, 0.1f);
      const float offset = find(measured_, parallax, is_sure);
      remove(measured_, parallax, offset);
      calibration_.lasers[ring].*member += member == &Laser::aside ? offset * run : offset / run;
    }
  }

  bool fit_offsets() {
    const float jitter = find_step();
    if (measured_.step == 0) return false;
    fit_offset(&Laser::aside, shots_.azimuths.data(), measured_.step, jitter + kLeastJitter);
    if (!is_fast_) fit_offset(&Laser::height, shots_.elevations.data(), 0, kLeastJitter);
    return true;
  }

  // Returns the share of shots that agree with their firings.
  double settle_firings() {
    bool has_moved = false;
    const bool is_sorted = is_image_ || sort_by_firing(tracks_, has_moved);
    if (!is_sorted) return 0;
    if (has_moved) measure();
    return fit_rotor(measured_, sensor_);
  }

  // Lasers' azimuths get a mean of 0, and the rotor is unwrapped to the turn that times have gone by.
  void align_time() {
    std::vector<Angle> azimuths;
    for (const Laser& laser : calibration_.lasers) azimuths.push_back(laser.azimuth);
    const Angle middle = median(azimuths);
    for (Laser& laser : calibration_.lasers) laser.azimuth = between(middle, laser.azimuth);
    std::vector<int64_t>& rotor = calibration_.rotor;
    for (int64_t& azimuth : rotor) azimuth += middle;
    std::vector<int64_t> offs;
    for (const uint32_t entry : spread_rows(times_.size(), 15)) {
      offs.push_back(rotor[tracks_.firings[entry]] - int64_t(times_[entry] * kAnglesPerTurn));
    }
    const int64_t midway = median(offs);
    calibration_.midway = midway + between(Angle(midway), Angle(calibration_.midway));
  }

  // Firings tell the time better than the rows' order did.
  void refit_motion() {
    times_ = times_by_firing();
    fit_cones(draw_pairs(), Freedom::speed, 3, calibration_);
    measure();
    fit_offsets();
    fit_rotor(measured_, sensor_);
  }

  const View& view_;
  const bool is_fast_;
  const double tolerance_;  // In metres.
  const bool has_missed_ = std::find(view_.valid.begin(), view_.valid.end(), 0) != view_.valid.end();
  bool is_image_ = false;
  bool is_loose_ = false;  // The tolerance hides where the rotor stood.
  Sensor sensor_;
  Tracks& tracks_ = sensor_.tracks;
  Calibration& calibration_ = sensor_.calibration;
  Measurements measured_;
  Shots& shots_ = measured_.shots;
  Array<float> times_;  // Of each entry, or empty while they are not needed.
};

}  // namespace

std::optional<Sensor> calibrate(const View& view, const Mount& mount, Lasers lasers, Effort effort) {
  if (lasers.empty() || view.usual_range < kShortestRange) return std::nullopt;
  bool may_be_image = true;
  std::optional<Sensor> sensor = Calibrator(view, mount, effort).run(lasers, may_be_image);
  // An image's columns are no firings if its rows were packed, or projected onto it.
  if (!sensor && std::exchange(may_be_image, false)) return Calibrator(view, mount, effort).run(lasers, may_be_image);
  return sensor;
}

}  // namespace sgpc
