/// @file
/// A particle filter for where the classes have moved. A particle is a hypothesis of how they move,
/// with its own Kalman filter, and is weighed by how well that foresaw the frame. One that falls
/// far behind is resampled: it takes the best one's estimate, and keeps its own hypothesis.
///
/// A better likelihood need not mean better labels. The quick hypotheses gain on real data by
/// chasing whatever the densities leave out, until one class has taken another's frames. So they
/// count only while the densities can be believed; otherwise the slow one leads.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "mfed/ecbnn/options.hpp"
#include "mfed/ecbnn/stream/class_track.hpp"
#include "mfed/ecbnn/stream/gap_filler.hpp"

namespace mfed::detail {

/// The filter's state. It is a value, whose size does not change once it has been reset.
class ClassParticles {
 public:
  void reset(const Drift& drift, ecbnn::Domain domain) {
    const ClassMap& map = drift.map;
    const bool begun = domain == ecbnn::Domain::target && map.start.size() > 0;
    count_ = drift.follows == ecbnn::Follows::classes ? kCount : 1;
    for (Index h = 0; h < count_; ++h) {
      at(tracks_, h).reset(map, h == kRival && begun ? map.start : map.means);
      at(log_weights_, h) = h == kStill ? 0 : h != kRival ? kMovingLog : begun ? 0 : kFloorLog;
      if (h < kRival && at(kinships_, h).size() == 0) {
        at(kinships_, h) = kinship(map, drift.shares.size(), at(kDynamics, h));
      }
    }
    rival_ = kSlow;
    shares_.assign(static_cast<std::size_t>(drift.shares.size()),
                   1 / static_cast<double>(drift.shares.size()));
    latest_ = shares_;
    priors_ = shares_;
    runs_ = {kFirstRunWeight * drift.persistence, kFirstRunWeight};
    outside_ = 0;
    point_.resize(static_cast<std::size_t>(map.to.rows()));
    centred_.resize(static_cast<std::size_t>(map.to.cols()));
    shift_.resize(static_cast<std::size_t>(map.leading()));
    log_priors_.resize(static_cast<std::size_t>(map.prototypes()));
  }

  /// Moves on by one frame. Call it alone for a frame that is missing.
  void predict() {
    for (Index h = kSlow; h < count_; ++h) {
      const auto kind = static_cast<std::size_t>(h == kRival ? rival_ : h);
      at(tracks_, h).predict(kDynamics[kind], kinships_[kind]);
    }
  }

  /// Takes a standardised frame, and moves it back by as much as its class has moved.
  void push(const Drift& drift, std::span<const double> limits, std::span<double> frame,
            Verdict& verdict) {
    const ClassMap& map = drift.map;
    predict();
    locate(map, limits, frame);
    set_priors(map);
    for (Index h = 0; h < count_; ++h) {
      at(log_weights_, h) += kPower * at(tracks_, h).weigh(map, point_.data(), log_priors_);
      // The source's means are only estimates, so a little movement always fits a little better.
      // Without this toll it would lead for ever, and an absent class would be free to wander.
      at(log_weights_, h) -= h == kStill ? 0 : kToll * std::exp(-4 * movement(map, at(tracks_, h)));
    }
    if (count_ > 1 && !believable(drift)) {
      for (Index h = kSlow + 1; h < count_; ++h) {
        if (h != kRival || rival_ != kSlow) {
          at(log_weights_, h) = log_weights_[kSlow] + 2 * kBehindLog;
        }
      }
    }
    normalise_logs(weights());
    summarise(drift, verdict);
    if (count_ == 1) {
      return;
    }
    for (Index i = 0; i < std::ssize(frame); ++i) {
      at(frame, i) = at(centred_, i) + map.origin(i, 0);
      for (Index k = 0; k < map.leading(); ++k) {
        at(frame, i) -= map.from(i, k) * at(shift_, k);
      }
    }
    for (ClassTrack& track : tracks_) {
      track.correct(map, point_.data());
    }
    resample();
  }

  /// Weighs by a label of the latest frame, which has these chances under each class. Frames alone
  /// cannot show that two classes have changed places, so a label that surprises the best particle
  /// gives it a rival which says that they have.
  void observe(std::span<const double> chances) {
    if (count_ == 1) {
      return;
    }
    const Index best = leader();
    const Index each = tracks_[0].prototypes() / std::ssize(chances);
    const std::vector<double>& shares = at(tracks_, best).shares;
    const Index expected = (std::ranges::max_element(shares) - shares.begin()) / each;
    const Index named = std::ranges::max_element(chances) - chances.begin();
    if (named != expected && log_weights_[kRival] < at(log_weights_, best) + kExchangeLog) {
      tracks_[kRival] = at(tracks_, best);
      tracks_[kRival].exchange(expected, named, each);
      log_weights_[kRival] = at(log_weights_, best) + kExchangeLog;
      rival_ = std::max(best, kSlow);
    }
    for (Index h = 0; h < count_; ++h) {
      double chance = kLeastLabelChance;
      for (Index c = 0; c < std::ssize(shares); ++c) {
        chance += at(chances, c / each) * at(at(tracks_, h).shares, c);
      }
      at(log_weights_, h) += std::log(chance);
    }
    normalise_logs(weights());
    resample();
    std::ranges::copy(chances, latest_.begin());
  }

  const ClassTrack& best() const { return at(tracks_, leader()); }
  /// The classes' shares of the last hundred frames or so.
  std::span<const double> shares() const { return shares_; }
  /// The class probabilities of the latest frame, by the prototypes alone.
  std::span<const double> latest() const { return latest_; }

  /// Calls `visit(numbers)` with a span of each part that must be saved.
  template <class Self, class Visit>
  static void for_each_part(Self& self, const Visit& visit) {
    for (auto& track : self.tracks_) {
      visit(entries_of(track.means));
      visit(entries_of(track.covariance));
      visit(std::span(&track.scale, 1));
      visit(std::span(track.shares));
    }
    visit(entries_of(self.log_weights_));
    visit(std::span(&self.rival_, 1));
    visit(std::span(self.shares_));
    visit(std::span(self.latest_));
    visit(entries_of(self.runs_));
    visit(std::span(&self.outside_, 1));
  }

  /// Refuses parts that were not saved by `for_each_part`.
  void check() const {
    check_within("the hypothesis of its rival particle", rival_, 0, kRival - 1);
  }

 private:
  static constexpr std::array kDynamics{Dynamics{},                       // Nothing has moved.
                                        Dynamics{1.5e-4, 0, 0.4, 0.4},    // The classes creep.
                                        Dynamics{3e-3, 0, 0.9, 0},        // They shift together.
                                        Dynamics{1e-5, 1e-7, 0.4, 0.4},   // They keep a course,
                                        Dynamics{1e-4, 1e-5, 0.4, 0.4}};  // or change it quickly.
  static constexpr Index kStill = 0;
  static constexpr Index kSlow = 1;
  static constexpr auto kRival = static_cast<Index>(kDynamics.size());  // It borrows a hypothesis.
  static constexpr Index kCount = kRival + 1;

  static constexpr double kPower = 0.3;  // Tempers the densities.
  // Log weights: of a moving particle at the start, of one that is resampled, of a new rival, and
  // the least. The last is low so that classes which have turned half a circle stay turned.
  static constexpr double kMovingLog = -2;
  static constexpr double kBehindLog = -8;
  static constexpr double kExchangeLog = -4;
  static constexpr double kFloorLog = -200;
  static constexpr double kToll = 0.01;
  static constexpr double kLeastLabelChance = 0.03;  // So that one label exchanges no classes.
  static constexpr double kFirstRunWeight = 0.2;
  static constexpr double kMostOutside = 0.3;  // Of `outside_`, for the densities to be believed.

  std::span<double> weights() { return {log_weights_.data(), static_cast<std::size_t>(count_)}; }
  Index leader() const {
    return std::max_element(log_weights_.begin(), log_weights_.begin() + count_) -
           log_weights_.begin();
  }

  /// How much likelier than chance a frame has lately been to repeat the class before.
  double persistence() const { return std::clamp(runs_[0] / (runs_[1] + 1e-12), 0.0, 0.95); }

  /// They cannot be if frames have left the source in the coordinates that are not followed. Nor
  /// can they while one class comes at a time, if the source's classes are far from normal; nor if
  /// a sequence shows one thing throughout, whose oddity cannot be told from a drift.
  bool believable(const Drift& drift) const {
    return outside_ < kMostOutside && (persistence() < 0.5 || drift.map.excess < 2) &&
           drift.persistence < 1;
  }

  /// Finds the frame's coordinates. A value is missing if it is NaN, or further past its limit than
  /// the movement of any class explains.
  void locate(const ClassMap& map, std::span<const double> limits, std::span<double> frame) {
    constexpr double kOutsidePace = 0.1;
    const ClassTrack& track = best();
    gaps_.clear(std::ssize(frame), std::ssize(point_));
    for (Index i = 0; i < std::ssize(frame); ++i) {
      const double excess = limits.empty() ? 0 : std::abs(at(frame, i)) - at(limits, i);
      at(centred_, i) = at(frame, i) - map.origin(i, 0);
      if (std::isnan(at(frame, i)) || excess > 0) {
        double reach = 0;
        double usual = 0;
        for (Index c = 0; c < map.prototypes(); ++c) {
          double value = 0;
          for (Index k = 0; k < map.leading(); ++k) {
            value += map.from(i, k) * track.means(k, c);
          }
          reach = std::max(reach, std::abs(value));
          usual += value / static_cast<double>(map.prototypes());
        }
        if (std::isnan(at(frame, i)) || excess > reach) {
          at(centred_, i) = usual;
          gaps_.add(i);
        }
      }
    }
    const Index rows = count_ > 1 ? map.to.rows() : map.leading();
    Multiplier<double>::run({point_.data(), 1, rows}, {map.to.data(), 1, map.to.rows()},
                            {centred_.data(), 1, 1}, rows, 1, map.to.cols(), false);
    if (count_ > 1) {
      gaps_.fill(map, track.means, centred_, point_);
    }
    if (rows > map.leading()) {
      const auto square = sweep_sum<double>(
          rows - map.leading(), [](auto v) { return v * v; }, &at(point_, map.leading()));
      outside_ += kOutsidePace * (std::log1p(square) - map.outside - outside_);
    }
  }

  void set_priors(const ClassMap& map) {
    constexpr double kEvenShare = 0.1;  // So that an absent class can come back.
    const Index classes = std::ssize(shares_);
    const Index each = map.prototypes() / classes;
    for (Index k = 0; k < classes; ++k) {
      at(priors_, k) =
          (1 - kEvenShare) * at(shares_, k) + kEvenShare / static_cast<double>(classes);
      const double prior = std::lerp(at(priors_, k), at(latest_, k), persistence());
      for (Index c = k * each; c < (k + 1) * each; ++c) {
        at(log_priors_, c) = std::log(prior * map.shares(c, 0) + 1e-100);
      }
    }
  }

  /// The mean square distance that the classes of late have moved.
  double movement(const ClassMap& map, const ClassTrack& track) const {
    const Index each = map.prototypes() / std::ssize(shares_);
    double sum = 0;
    for (Index c = 0; c < map.prototypes(); ++c) {
      sum += at(shares_, c / each) * map.shares(c, 0) *
             square_distance(map.leading(), &track.means(0, c), &map.means(0, c));
    }
    return sum;
  }

  /// The further the classes have moved, the more the prototypes speak in place of the encoder,
  /// unless a sequence shows one thing throughout: the encoder is better at adding up its frames.
  void summarise(const Drift& drift, Verdict& verdict) {
    const ClassMap& map = drift.map;
    const double most_say = drift.persistence < 1 ? 0.85 : map.say;
    constexpr double kHalfSay = 0.5;  // At this mean square movement.
    std::vector<double>& now = verdict.probabilities;
    const Index each = map.prototypes() / std::ssize(now);
    std::ranges::fill(now, 0);
    std::ranges::fill(shift_, 0);
    double moved = 4 * std::max(outside_ - kMostOutside, 0.0);
    for (Index h = 0; h < count_; ++h) {
      const double weight = std::exp(at(log_weights_, h));
      const ClassTrack& track = at(tracks_, h);
      for (Index c = 0; c < map.prototypes(); ++c) {
        at(now, c / each) += weight * at(track.shares, c);
        for (Index k = 0; k < map.leading(); ++k) {
          at(shift_, k) += weight * at(track.shares, c) * (track.means(k, c) - map.means(k, c));
        }
      }
      moved += weight * movement(map, track);
    }
    follow_shares(now);
    verdict.encoder = 1 - std::lerp(map.say, most_say, moved / (moved + kHalfSay));
    for (double& probability : now) {
      probability *= 1 - verdict.encoder;
    }
    verdict.misfit = std::log1p(std::ranges::min(best().distances) + collapse(map));
  }

  /// Prototypes that have run together fit any frames well and classify none, so it counts as a
  /// misfit that their scatter has fallen far below the source's.
  double collapse(const ClassMap& map) const {
    const auto scatter = [&](const Eigen::MatrixXd& means) {
      double sum = 1e-12;
      for (Index c = 1; c < map.prototypes(); ++c) {
        for (Index k = 0; k < map.leading(); ++k) {
          sum += map.shares(c, 0) * std::pow(means(k, c) - means(k, 0), 2);
        }
      }
      return sum;
    };
    return map.scale * std::min(std::pow(scatter(map.means) / scatter(best().means) / 3, 4), 1e4);
  }

  /// Follows the classes' shares, and how often a class repeats. The second is judged by what the
  /// frame would have said without that prior.
  void follow_shares(std::span<const double> now) {
    constexpr double kSharePace = 0.01;
    constexpr double kRunPace = 0.02;
    double total = 1e-100;
    double repeated = 0;
    double chance = 0;
    for (Index k = 0; k < std::ssize(now); ++k) {
      const double unaided =
          at(now, k) * at(priors_, k) / std::lerp(at(priors_, k), at(latest_, k), persistence());
      total += unaided;
      repeated += unaided * at(latest_, k);
      chance += at(priors_, k) * at(latest_, k);
      at(shares_, k) += kSharePace * (at(now, k) - at(shares_, k));
    }
    runs_[0] += kRunPace * (repeated / total - chance - runs_[0]);
    runs_[1] += kRunPace * (1 - chance - runs_[1]);
    std::ranges::copy(now, latest_.begin());
  }

  void resample() {
    const Index best = leader();
    for (Index h = 0; h < count_; ++h) {
      if (h == kStill || h == kRival) {
        at(log_weights_, h) = std::max(at(log_weights_, h), kFloorLog);
      } else if (at(log_weights_, h) < kBehindLog) {
        at(tracks_, h) = at(tracks_, best);
        at(log_weights_, h) = kBehindLog + 2;
      }
    }
    if (best == kRival && at(log_weights_, rival_) <= kBehindLog + 2) {
      // The rival has won. It takes the place of the particle whose hypothesis it borrowed.
      at(tracks_, rival_) = tracks_[kRival];
      at(log_weights_, rival_) = std::exchange(log_weights_[kRival], kFloorLog);
    } else if (log_weights_[kRival] < kBehindLog) {
      log_weights_[kRival] = kFloorLog;
    }
  }

  Index count_ = 1;  // Only the first particle runs if the classes are not followed.
  std::array<ClassTrack, kCount> tracks_;
  std::array<double, kCount> log_weights_{};
  Index rival_ = kSlow;
  std::vector<double> shares_;  // Of the classes, lately.
  std::vector<double> latest_;
  std::array<double, 2> runs_{};  // The ratio of these is the persistence.
  double outside_ = 0;  // By how much the other coordinates' log misfit is above the source's.
  std::array<Eigen::MatrixXd, kRival> kinships_;  // The rest is derived, or room to work in.
  GapFiller gaps_;
  std::vector<double> point_;
  std::vector<double> centred_;
  std::vector<double> shift_;
  std::vector<double> priors_;
  std::vector<double> log_priors_;
};

}  // namespace mfed::detail
