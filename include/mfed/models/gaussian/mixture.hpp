/// @file
/// A weighted set of Gaussian models that is itself a model.
///
/// Its prediction is the mixture of theirs. Its gain is the weighted mean of theirs, plus what the
/// reading says about which member is right: the entropy of the mixed predictive density less the
/// mean entropy of the members'.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

#include "mfed/core/checks.hpp"
#include "mfed/core/fast_paths.hpp"
#include "mfed/core/parallel.hpp"
#include "mfed/models/stored.hpp"
#include "mfed/numeric/gaussian.hpp"

namespace mfed {
namespace detail {

/// The mean and the variance, noise included, of new readings.
template <JointlyGaussianModel M>
Prediction predict_reading(const M& model, const Points& designs, Fidelity fidelity) {
  if constexpr (requires { model.predict_reading(designs, fidelity); }) {
    return model.predict_reading(designs, fidelity);
  } else if constexpr (requires { model.predict_signal(designs, fidelity); }) {
    return {model.predict_signal(designs, fidelity).mean,
            model.reading_variance(designs, fidelity)};
  } else {
    return {model.predict(designs).mean, model.reading_variance(designs, fidelity)};
  }
}

/// What a model expects of new readings on each of some instruments, and what they would teach.
struct Outlook {
  std::vector<Prediction> readings{};
  Eigen::MatrixXd gains{};  ///< A row for each design and a column for each instrument.
};

/// A model may have a member `outlook`, which finds both at once.
template <JointlyGaussianModel M>
Outlook outlook_of(const M& model, const Points& designs, std::span<const Fidelity> fidelities) {
  if constexpr (requires { model.outlook(designs, fidelities); }) {
    return model.outlook(designs, fidelities);
  } else {
    const FastPaths paths = fast_paths_of(model);
    const bool gaussian = paths.variance_above && !paths.check_against_gain;
    const Prediction latent = gaussian ? model.predict(designs) : Prediction{};
    Outlook outlook{.gains = Eigen::MatrixXd(designs.rows(), std::ssize(fidelities))};
    for (Index k = 0; k < outlook.gains.cols(); ++k) {
      const Fidelity fidelity = at(fidelities, k);
      if (gaussian) {
        const double noise = paths.noise_variance / fidelity.zeta;
        outlook.readings.push_back({latent.mean, latent.variance.array() + noise});
        outlook.gains.col(k) = (latent.variance.array() / noise + 1).log() / 2;
        continue;
      }
      outlook.readings.push_back(predict_reading(model, designs, fidelity));
      if (paths.gains && !paths.check_against_gain) {
        outlook.gains.col(k) = paths.gains(designs, {&fidelity, 1}).value;
        continue;
      }
      for (Index row = 0; row < designs.rows(); ++row) {
        outlook.gains(row, k) = model.gain(designs.row(row), fidelity);
      }
    }
    return outlook;
  }
}

/// Normal densities with a row for each design and a column for each member, and their weights.
struct NormalMixtures {
  Eigen::MatrixXd mean;
  Eigen::MatrixXd variance;
  Eigen::VectorXd weights;

  template <class = void>
  Prediction moments() const {
    Prediction all{Eigen::VectorXd::Zero(mean.rows()), Eigen::VectorXd::Zero(mean.rows())};
    for (Index m = 0; m < weights.size(); ++m) {
      all.mean += weights[m] * mean.col(m);
    }
    for (Index m = 0; m < weights.size(); ++m) {
      all.variance += weights[m] * (variance.col(m) + (mean.col(m) - all.mean).cwiseAbs2());
    }
    return all;
  }

  /// What each member is told of the first row's reading while it is still to come: the expected
  /// value, or as near to that as does not rule the member out.
  template <class = void>
  Eigen::VectorXd anticipated() const {
    Eigen::VectorXd told = Eigen::VectorXd::Constant(weights.size(), moments().mean[0]);
    for (Index m = 0; m < told.size(); ++m) {
      const double reach = 3 * std::sqrt(variance(0, m));
      told[m] = std::clamp(told[m], mean(0, m) - reach, mean(0, m) + reach);
    }
    return told;
  }

  /// The value that a share `level` of a row's mixture lies below, by Newton's method in a bracket.
  double quantile(Index row, double level) const {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    double value = 0;
    for (Index m = 0; m < weights.size(); ++m) {
      low = std::min(low, mean(row, m) - 9 * std::sqrt(variance(row, m)));
      high = std::max(high, mean(row, m) + 9 * std::sqrt(variance(row, m)));
      value += weights[m] * (mean(row, m) + 4 * (level - 0.5) * std::sqrt(variance(row, m)));
    }
    for (int iteration = 0; iteration < 60 && low < high; ++iteration) {
      double excess = -level;
      double density = 0;
      for (Index m = 0; m < weights.size(); ++m) {
        const double sd = std::sqrt(variance(row, m)) + 1e-300;
        const double z = std::clamp((value - mean(row, m)) / sd, -40.0, 40.0);
        excess += weights[m] * std::erfc(-z / std::numbers::sqrt2) / 2;
        density += weights[m] * std::exp(-z * z / 2) / (sd * std::sqrt(2 * std::numbers::pi));
      }
      if (std::abs(excess) < 1e-10) {
        break;
      }
      (excess < 0 ? low : high) = value;
      value -= excess / (density + 1e-300);
      value = value > low && value < high ? value : (low + high) / 2;
    }
    return value;
  }

  /// What a draw from each row's mixture says about the member that it came from, in nats, by a
  /// five-point Gauss-Hermite rule over each member.
  template <class = void>
  Eigen::VectorXd information() const {
    constexpr std::array kNodes{0.0, 1.3556261799742659, 2.8569700138728056};
    constexpr std::array kShares{0.5333333333333333, 0.2220759220056126, 0.0112574113277207};
    const Eigen::ArrayXXd sharpness = variance.array().max(1e-300).rsqrt();
    Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(mean.rows());
    Eigen::ArrayXd draw(mean.rows());
    Eigen::ArrayXd density(mean.rows());
    for (Index m = 0; m < weights.size(); ++m) {
      for (Index node = -2; node <= 2 && weights[m] > 1e-9; ++node) {
        const double z = std::copysign(at(kNodes, std::abs(node)), static_cast<double>(node));
        draw = mean.col(m).array() + z / sharpness.col(m);
        density.setConstant(1e-300);
        for (Index other = 0; other < weights.size(); ++other) {
          density +=
              weights[other] * sharpness.col(other) *
              (-0.5 * ((draw - mean.col(other).array()) * sharpness.col(other)).square().min(1400))
                  .exp();
        }
        density = density.max(weights[m] * std::exp(-z * z / 2) * sharpness.col(m));
        sum += weights[m] * at(kShares, std::abs(node)) *
               ((sharpness.col(m) / density).log() - z * z / 2);
      }
    }
    return sum.max(0);
  }
};

/// The members' Gaussian gains only shrink, and what a reading says about which is right is at most
/// the logarithm of their number. So a gain that is raised by that once stays a bound for good.
inline GainGrowth growth_by_at_most(double most) {
  return
      [most, bounds = Eigen::MatrixXd()](const Point&, Fidelity, Eigen::MatrixXd& gains) mutable {
        for (Index i = 0; i < gains.size(); ++i) {
          gains(i) += bounds.size() > 0 && gains(i) == bounds(i) ? 0 : most;
        }
        bounds = gains;
      };
}

}  // namespace detail

/// A weighted set of Gaussian models of the same function. Each observation reweighs them by how
/// well they predicted it. Plan with `InformationGain`, or with another criterion in `Averaged`.
/// With one member it is that member, fast paths and all.
template <JointlyGaussianModel M>
class Mixture {
 public:
  /// The weights are positive, and need not sum to 1.
  Mixture(std::vector<M> members, const Eigen::VectorXd& weights) : members_(std::move(members)) {
    if (members_.empty() || weights.size() != size()) {
      detail::reject("a mixture has ", size(), " members and ", weights.size(),
                     " weights; it needs as many of each, and at least one");
    }
    for (Index m = 0; m < size(); ++m) {
      detail::check_positive(weights[m], "the weight of member ", m);
    }
    weights_ = doubts_ = weights / weights.sum();
  }

  const std::vector<M>& members() const { return members_; }
  const Eigen::VectorXd& weights() const { return weights_; }

  void observe(const Point& design, double outcome, Fidelity fidelity = {}) {
    if (size() == 1) {
      members_.front().observe(design, outcome, fidelity);
      return;
    }
    const detail::NormalMixtures before = readings(detail::as_row(design), fidelity);
    std::vector<M> updated = members_;
    for (M& member : updated) {
      member.observe(design, outcome, fidelity);
    }
    weights_ = reweighed(weights_, before, outcome);
    doubts_ = reweighed(doubts_, before, outcome);
    members_ = std::move(updated);
  }

  /// Takes a reading that is still to come to equal its expected value, so that the members come
  /// to agree there and a plan does not pay twice to tell them apart. The weights stay, since on
  /// average a reading leaves them as they are. Use it on a copy of the model.
  void anticipate(const Point& design, Fidelity fidelity = {}) {
    if (size() == 1) {
      members_.front().anticipate(design, fidelity);
      return;
    }
    const detail::NormalMixtures before = readings(detail::as_row(design), fidelity);
    const Eigen::VectorXd told = before.anticipated();
    for (Index m = 0; m < size(); ++m) {
      detail::at(members_, m).observe(design, told[m], fidelity);
    }
    doubts_ = reweighed(doubts_, before, before.moments().mean[0]);
  }

  /// The mean and variance of the latent function. The variance includes the members' spread.
  Prediction predict(const Points& designs) const {
    if (size() == 1) {
      return members_.front().predict(designs);
    }
    Prediction all{Eigen::VectorXd(designs.rows()), Eigen::VectorXd(designs.rows())};
    in_blocks(designs, [&](Index first, const Points& block) {
      const Prediction part = latent(block).moments();
      all.mean.segment(first, block.rows()) = part.mean;
      all.variance.segment(first, block.rows()) = part.variance;
    });
    return all;
  }

  /// The value that the latent function lies below with probability `level`, at each design.
  Eigen::VectorXd quantile(const Points& designs, double level) const {
    detail::check_within("the level of a quantile", level, 1e-9, 1 - 1e-9);
    Eigen::VectorXd values(designs.rows());
    in_blocks(designs, [&](Index first, const Points& block) {
      const detail::NormalMixtures mixtures = latent(block);
      for (Index row = 0; row < block.rows(); ++row) {
        values[first + row] = mixtures.quantile(row, level);
      }
    });
    return values;
  }

  double gain(const Point& design, Fidelity fidelity = {}) const {
    return size() == 1 ? members_.front().gain(design, fidelity)
                       : mixed_gains(detail::as_row(design), {&fidelity, 1}).value(0, 0);
  }

  /// See FastPaths.
  FastPaths fast_paths() const {
    FastPaths paths = fast_paths_of(members_.front());
    if (size() == 1) {
      return paths;
    }
    FastPaths mixed{.gains = std::bind_front(&Mixture::mixed_gains, this),
                    .observed_designs = paths.observed_designs};
    for (Index m = 0; m < size() && !mixed.calibration_values; ++m) {
      mixed.calibration_values = fast_paths_of(detail::at(members_, m)).calibration_values;
    }
    if (std::ranges::all_of(members_, [](const M& member) {
          const FastPaths own = fast_paths_of(member);
          return own.variance_above && !own.check_against_gain;
        })) {
      mixed.gain_growth = [most = std::log(static_cast<double>(size()))](
                              const Points&, std::span<const Fidelity>) {
        return detail::growth_by_at_most(most);
      };
    }
    return mixed;
  }

  /// The members' predictions of the latent function.
  detail::NormalMixtures latent(const Points& designs) const {
    return collect(designs, weights_,
                   [&](Index m) { return detail::at(members_, m).predict(designs); });
  }

  /// Their predictions of new readings, with the weights that anticipated readings would leave.
  detail::NormalMixtures readings(const Points& designs, Fidelity fidelity) const {
    return collect(designs, doubts_, [&](Index m) {
      return detail::predict_reading(detail::at(members_, m), designs, fidelity);
    });
  }

 private:
  friend struct detail::Stored<Mixture>;

  /// See ForPlanning.
  template <std::same_as<Mixture> Same>
    requires detail::MergesRepeats<M>
  friend bool merge_repeats(detail::ForPlanning tag, Same& mixture) {
    return std::ranges::count_if(mixture.members_,
                                 [&](M& member) { return merge_repeats(tag, member); }) > 0;
  }

  Index size() const { return std::ssize(members_); }

  /// Memory does not grow with the members times the designs.
  template <std::invocable<Index, const Points&> Body>
  static void in_blocks(const Points& designs, const Body& body) {
    detail::parallel_blocks(designs.rows(), 512, [&](Index first, Index count) {
      body(first, designs.middleRows(first, count));
    });
  }

  template <std::invocable<Index> Predict>
  detail::NormalMixtures collect(const Points& designs, const Eigen::VectorXd& weights,
                                 const Predict& predict) const {
    detail::NormalMixtures all{Eigen::MatrixXd(designs.rows(), size()),
                               Eigen::MatrixXd(designs.rows(), size()), weights};
    for (Index m = 0; m < size(); ++m) {
      const Prediction own = predict(m);
      all.mean.col(m) = own.mean;
      all.variance.col(m) = own.variance;
    }
    return all;
  }

  static Eigen::VectorXd reweighed(Eigen::VectorXd weights, const detail::NormalMixtures& reading,
                                   double outcome) {
    for (Index m = 0; m < weights.size(); ++m) {
      const double sd = std::sqrt(reading.variance(0, m));
      weights[m] = std::log(weights[m]) +
                   detail::normal_log_density(
                       std::min(std::abs(outcome - reading.mean(0, m)) / sd, 1e100), sd);
    }
    weights = (weights.array() - weights.maxCoeff()).max(-600).exp();
    return weights / weights.sum();
  }

  Gains mixed_gains(const Points& designs, std::span<const Fidelity> fidelities) const {
    Gains gains{.value = Eigen::MatrixXd::Zero(designs.rows(), std::ssize(fidelities))};
    in_blocks(designs, [&](Index first, const Points& block) {
      std::vector<detail::Outlook> outlooks;
      for (Index m = 0; m < size(); ++m) {
        outlooks.push_back(detail::outlook_of(detail::at(members_, m), block, fidelities));
        gains.value.middleRows(first, block.rows()) += weights_[m] * outlooks.back().gains;
      }
      for (Index k = 0; k < gains.value.cols(); ++k) {
        const auto reading = [&](Index m) {
          return detail::at(detail::at(outlooks, m).readings, k);
        };
        gains.value.col(k).segment(first, block.rows()) +=
            collect(block, doubts_, reading).information();
      }
    });
    return gains;
  }

  std::vector<M> members_;
  Eigen::VectorXd weights_;
  Eigen::VectorXd doubts_;  // The weights, had each anticipated reading come out as expected.
};

}  // namespace mfed
