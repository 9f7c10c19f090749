/// @file
/// What is wanted of one response, and what a model's prediction promises of that.
#pragma once

#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "mfed/design/criteria/extremum.hpp"
#include "mfed/workflow/search/campaign.hpp"

namespace mfed::detail {

/// How good a value of a response is, where greater is better.
inline double merit_of(double value, std::optional<Goal> goal, std::optional<double> target) {
  return target ? -std::abs(value - *target) : (goal == Goal::minimum ? -value : value);
}

/// A response's goal and bounds on the scale of its model. A *merit* is `merit_of` a value there,
/// over the range of the results, so that goals in different units can be compared.
class Aim {
 public:
  Aim(const Knowledge& known, Index response)
      : response_(response), widening_(known.fit(response).scale.widening) {
    const Response& wanted = at(known.problem->aims(), response);
    const OutputScale& scale = known.fit(response).scale;
    const auto on_scale = [&](std::optional<double> value) {
      return value && scale.transform != Transform::none ? scale.forward(*value) : value;
    };
    goal_ = wanted.goal;
    target_ = on_scale(wanted.target);
    at_least_ = on_scale(wanted.at_least);
    at_most_ = on_scale(wanted.at_most);
    const auto [least, most] = known.extremes(response);
    if (least < most && scale.takes(least) && scale.takes(most)) {
      range_ = on_scale(most).value_or(1) - on_scale(least).value_or(0);
    }
  }

  Index response() const { return response_; }
  double range() const { return range_; }
  bool is_goal() const { return goal_ || target_; }
  bool is_bounded() const { return at_least_ || at_most_; }

  /// Whether more is always better, or always worse.
  bool is_monotonic() const { return goal_ && !target_ && !is_bounded(); }

  double merit(double value) const { return merit_of(value, goal_, target_) / range_; }

  /// The chance that each value is within the bounds.
  Eigen::ArrayXd chance(const NormalMixtures& each) const {
    if (!is_bounded()) {
      return Eigen::ArrayXd::Ones(each.mean.rows());
    }
    return average(each, 1, [&](double mean, double sd) {
      const double low = (at_least_.value_or(-HUGE_VAL) - mean) / sd;
      const double high = (at_most_.value_or(HUGE_VAL) - mean) / sd;
      return low > 0 ? normal_cdf(-low) - normal_cdf(-high) : normal_cdf(high) - normal_cdf(low);
    });
  }

  /// The expected amount by which each merit exceeds a level. It allows a small chance that the
  /// model is much less sure than it says, or a search could polish a local optimum for ever.
  /// `stretch` multiplies its usual standard deviation.
  Eigen::ArrayXd excess(const NormalMixtures& each, double level, double stretch) const {
    constexpr double kDoubt = 0.05;
    constexpr double kStretchInDoubt = 2.5;
    const double bar = level * range_;
    const auto over = [&](double mean, double sd) {
      if (!target_) {
        return positive_part(merit_of(mean, goal_, {}) - bar, sd);
      }
      const double off = -std::abs(mean - *target_);  // The merit is a tent, made of three ramps.
      return bar >= 0 ? 0
                      : positive_part(off - bar, sd) - 2 * positive_part(off, sd) +
                            positive_part(off + bar, sd);
    };
    return ((1 - kDoubt) * average(each, stretch, over) +
            kDoubt * average(each, kStretchInDoubt, over)) /
           range_;
  }

 private:
  /// The mean of max(0, x), for a normal x.
  static double positive_part(double mean, double sd) {
    const double z = mean / sd;
    return z < -30
               ? 0
               : mean * normal_cdf(z) + sd * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
  }

  template <std::invocable<double, double> Of>
  Eigen::ArrayXd average(const NormalMixtures& each, double stretch, const Of& of) const {
    Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(each.mean.rows());
    for (Index m = 0; m < each.weights.size(); ++m) {
      for (Index i = 0; i < sum.size(); ++i) {
        const double sd = stretch * std::sqrt(widening_ * each.variance(i, m)) + 1e-12 * range_;
        sum[i] += each.weights[m] * of(each.mean(i, m), sd);
      }
    }
    return sum;
  }

  Index response_;
  double widening_;
  double range_ = 1;
  std::optional<Goal> goal_;
  std::optional<double> target_;
  std::optional<double> at_least_;
  std::optional<double> at_most_;
};

/// The responses that have a goal or a bound. Those with a goal come first.
inline std::vector<Aim> aims_of(const Knowledge& known) {
  std::vector<Aim> aims;
  for (const bool goals : {true, false}) {
    for (Index r = 0; r < std::ssize(known.fits); ++r) {
      if (const Aim aim(known, r); goals ? aim.is_goal() : !aim.is_goal() && aim.is_bounded()) {
        aims.push_back(aim);
      }
    }
  }
  return aims;
}

}  // namespace mfed::detail
