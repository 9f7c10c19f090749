/// @file
/// A biased instrument that the true function follows in any smooth way, or not at all.
///
/// One process models the instrument's signal g. A second, h, models the other instruments with
/// the posterior mean m of g as a further input (Perdikaris and others, 2017). Doubt about g passes
/// through the slope r of h in that input, which keeps the whole jointly Gaussian:
///
///     f(x) = h(x, m(x)) + r(x) (g(x) - m(x)).
///
/// For an instrument that says nothing about f, h has no such input and r is 0.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include "mfed/workflow/model/any_model.hpp"

namespace mfed::detail {

/// The designs, with the posterior mean of `signal` as a last input.
inline Eigen::MatrixXd with_signal(const Points& designs, const AnyModel& signal) {
  Eigen::MatrixXd wider(designs.rows(), designs.cols() + 1);
  wider.leftCols(designs.cols()) = designs;
  wider.col(designs.cols()) = signal.predict(designs).mean;
  return wider;
}

/// Joins the model of one instrument's signal to the model of the rest.
class LinkedModel {
 public:
  /// `step` is the change in the signal over which the slope is taken, or 0 if there is no link.
  /// `rest` models the other signals less `carried` times this one.
  LinkedModel(Index instrument, const AnyModel& signal, AnyModel rest, double step, double carried)
      : instrument_(instrument),
        first_signal_(std::make_shared<const AnyModel>(signal)),
        first_rest_(std::make_shared<const AnyModel>(rest)),
        signal_(signal),
        rest_(std::move(rest)),
        step_(step),
        carried_(carried) {}

  void observe(const Point& design, double result, Fidelity fidelity) {
    if (is_own(fidelity)) {
      signal_.observe(design, result, fidelity);
      moved_ = true;
    } else {
      const Sites here = sites(as_row(design));
      rest_.observe(here.rows.row(0), result - passed_on(as_row(design), here).mean[0], fidelity);
    }
  }
  void anticipate(const Point& design, Fidelity fidelity) {
    observe(design, predict_reading(as_row(design), fidelity).mean[0], fidelity);
  }

  Prediction predict(const Points& designs) const {
    const Sites here = sites(designs);
    return sum(rest_.predict(here.rows), passed_on(designs, here));
  }
  Prediction predict_reading(const Points& designs, Fidelity fidelity) const {
    if (is_own(fidelity)) {
      return signal_.predict_reading(designs, fidelity);
    }
    const Sites here = sites(designs);
    return sum(rest_.predict_reading(here.rows, fidelity), passed_on(designs, here));
  }
  Eigen::VectorXd reading_variance(const Points& designs, Fidelity fidelity) const {
    return predict_reading(designs, fidelity).variance;
  }

  Eigen::MatrixXd covariance(const Points& a, const Points& b) const {
    return signal_covariance(a, {}, b, {});
  }
  Eigen::MatrixXd signal_covariance(const Points& a, Fidelity of_a, const Points& b,
                                    Fidelity of_b) const {
    const Sites left = sites(a, of_a);
    const Sites right = sites(b, of_b);
    Eigen::MatrixXd covariance = signal_.covariance(a, b);
    for (Index j = 0; j < covariance.cols(); ++j) {
      covariance.col(j).array() *= right.slope[j] * left.slope.array();
    }
    if (!is_own(of_a) && !is_own(of_b)) {
      covariance += rest_.signal_covariance(left.rows, of_a, right.rows, of_b);
    }
    return covariance;
  }

  /// A reading changes either g or h, as in `observe`.
  Loading loading(const Points& designs, Fidelity fidelity, const Pick& pick) const {
    if (is_own(pick.fidelity)) {
      Loading found = signal_.loading(designs, {}, pick);
      found.values.array() *= sites(designs, fidelity).slope.array();
      return found;
    }
    const Pick inner{.design = sites(as_row(pick.design)).rows.row(0), .fidelity = pick.fidelity};
    if (is_own(fidelity)) {
      return {Eigen::VectorXd::Zero(designs.rows()),
              rest_.loading(as_row(inner.design), {}, inner).sd};
    }
    return rest_.loading(sites(designs).rows, fidelity, inner);
  }

  /// See AnyPosterior.
  double surprise() const { return signal_.posterior().surprise() + rest_.posterior().surprise(); }

  double gain(const Point& design, Fidelity fidelity) const {
    return outlook(as_row(design), {&fidelity, 1}).gains(0, 0);
  }

  /// A reading of g counts for what it says of f at its own design. Any other counts for what it
  /// says of h.
  Outlook outlook(const Points& designs, std::span<const Fidelity> fidelities) const {
    const Sites here = sites(designs);
    const Prediction signal = moved_ || step_ == 0 ? signal_.predict(designs) : here.signal;
    const Prediction passed = passed_on(here, signal);
    Outlook outlook{.gains = Eigen::MatrixXd::Zero(designs.rows(), std::ssize(fidelities))};
    for (Index k = 0; k < outlook.gains.cols(); ++k) {
      const Fidelity fidelity = at(fidelities, k);
      if (!is_own(fidelity)) {
        const Outlook other = rest_.outlook(here.rows, {&fidelity, 1});
        outlook.readings.push_back(sum(other.readings.front(), passed));
        outlook.gains.col(k) = other.gains;
        continue;
      }
      const Eigen::ArrayXd variance = signal.variance.array() + signal_.fast_paths().noise_variance;
      outlook.readings.push_back({signal.mean, variance});
      if (step_ > 0) {
        const Eigen::ArrayXd told = passed.variance.array() * signal.variance.array() / variance;
        const Eigen::ArrayXd left = rest_.predict(here.rows).variance.array() +
                                    (passed.variance.array() - told).max(1e-300);
        outlook.gains.col(k) = (told / left + 1).log() / 2;
      }
    }
    return outlook;
  }

  FastPaths fast_paths() const {
    return {.gains =
                [this](const Points& designs, std::span<const Fidelity> fidelities) {
                  return Gains{outlook(designs, fidelities).gains};
                },
            .covariance_against = std::bind_front(&LinkedModel::against, this),
            .covariance_with_sum = std::bind_front(&LinkedModel::with_sum, this)};
  }

 private:
  /// The rows that h reads, and how much of g each signal holds.
  struct Sites {
    Eigen::MatrixXd rows;
    Eigen::VectorXd slope;
    Prediction signal{};  // Of g, at the fit.
  };

  /// A plan asks for the same candidates' sites many times at each pick.
  struct Recent {
    std::mutex mutex;
    std::deque<Sites> sites;
  };

  /// See ForPlanning.
  friend bool merge_repeats(ForPlanning tag, LinkedModel& model) {
    const bool merged = merge_repeats(tag, model.signal_);
    return merge_repeats(tag, model.rest_) || merged;
  }

  bool is_own(Fidelity fidelity) const { return fidelity.instrument == instrument_; }

  static Prediction sum(Prediction a, const Prediction& b) {
    a.mean += b.mean;
    a.variance += b.variance;
    return a;
  }

  /// The inputs and the slopes are those at the fit, so that later readings are linear updates.
  Sites sites(const Points& designs, Fidelity fidelity = {}) const {
    if (is_own(fidelity) || step_ == 0) {
      return {designs, Eigen::VectorXd::Constant(designs.rows(), is_own(fidelity) ? 1 : 0)};
    }
    constexpr Index kMost = 1'000'000;  // Numbers.
    constexpr std::size_t kRemembered = 6;
    if (designs.size() > kMost) {
      return compute_sites(designs);
    }
    {
      const std::scoped_lock lock(recent_->mutex);
      for (const Sites& known : recent_->sites) {
        if (known.rows.rows() == designs.rows() && known.rows.leftCols(designs.cols()) == designs) {
          return known;
        }
      }
    }
    Sites here = compute_sites(designs);
    const std::scoped_lock lock(recent_->mutex);
    std::deque<Sites>& all = recent_->sites;
    if (all.size() == kRemembered) {  // The smallest goes, and of those the oldest.
      all.erase(
          std::ranges::min_element(all, {}, [](const Sites& each) { return each.slope.size(); }));
    }
    all.push_back(here);
    return here;
  }

  Sites compute_sites(const Points& designs) const {
    Sites here{
        Eigen::MatrixXd(designs.rows(), designs.cols() + 1), {}, first_signal_->predict(designs)};
    here.rows.leftCols(designs.cols()) = designs;
    const auto mean_at = [&](double shift) {
      here.rows.col(designs.cols()) = here.signal.mean.array() + shift;
      return first_rest_->predict(here.rows).mean;
    };
    here.slope = mean_at(step_);
    here.slope = (here.slope - mean_at(-step_)).array() / (2 * step_) + carried_;
    here.rows.col(designs.cols()) = here.signal.mean;
    return here;
  }

  /// The term r (g - m), and the part of h that is carried.
  Prediction passed_on(const Sites& here, const Prediction& now) const {
    if (step_ == 0) {
      return {here.slope, here.slope};
    }
    return {here.slope.cwiseProduct(now.mean - here.signal.mean) + carried_ * here.signal.mean,
            here.slope.cwiseAbs2().cwiseProduct(now.variance)};
  }
  Prediction passed_on(const Points& designs, const Sites& here) const {
    return passed_on(here, moved_ && step_ > 0 ? signal_.predict(designs) : here.signal);
  }

  CrossCovariance against(Fidelity fidelity, const Points& points) const {
    Sites right = sites(points);
    CrossCovariance of_rest =
        is_own(fidelity) ? nullptr : rest_.fast_paths().covariance_against(fidelity, right.rows);
    return
        [this, fidelity, slope = std::move(right.slope), of_rest = std::move(of_rest),
         of_signal = signal_.fast_paths().covariance_against({}, points)](const Points& designs) {
          const Sites left = sites(designs, fidelity);
          Eigen::MatrixXd covariance = of_signal(designs);
          for (Index j = 0; j < covariance.cols(); ++j) {
            covariance.col(j).array() *= slope[j] * left.slope.array();
          }
          if (of_rest) {
            covariance += of_rest(left.rows);
          }
          return covariance;
        };
  }

  Eigen::VectorXd with_sum(const Points& designs, Fidelity fidelity, const Points& points,
                           const Eigen::VectorXd& factors) const {
    const Sites left = sites(designs, fidelity);
    const Sites right = sites(points);
    Eigen::VectorXd covariance = left.slope.cwiseProduct(signal_.fast_paths().covariance_with_sum(
        designs, {}, points, factors.cwiseProduct(right.slope)));
    if (!is_own(fidelity)) {
      covariance +=
          rest_.fast_paths().covariance_with_sum(left.rows, fidelity, right.rows, factors);
    }
    return covariance;
  }

  Index instrument_;
  std::shared_ptr<const AnyModel> first_signal_;
  std::shared_ptr<const AnyModel> first_rest_;
  AnyModel signal_;
  AnyModel rest_;
  double step_;
  double carried_;
  std::shared_ptr<Recent> recent_ = std::make_shared<Recent>();
  bool moved_ = false;  // Whether g has had a reading since the fit.
};

}  // namespace mfed::detail
