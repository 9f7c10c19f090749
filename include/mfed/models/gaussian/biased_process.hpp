/// @file
/// Gaussian-process regression where some instruments are biased and not just noisy.
///
/// Tempering models noise, so enough cheap readings would outvote any exact one. Here a biased
/// instrument has a scale, an offset and a discrepancy of its own (see Bias), and the gain is about
/// the true function f:
///
///     log(Var[y | D] / (Var[discrepancy + offset | f, D] + noise)) / 2.
///
/// For an unbiased instrument this is the usual gain.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "mfed/models/gaussian/biased_posterior.hpp"
#include "mfed/models/gaussian/pairs.hpp"
#include "mfed/models/gaussian/process_base.hpp"

namespace mfed {
namespace detail {

/// Adds to a process the gains of biased instruments, and the pairs that calibrate them.
template <class Derived, Kernel K, class Options>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it has no default constructor.
class BiasedLayer : public ProcessBase<Derived, K, BiasedPosterior<K>, Options> {
  using Base = ProcessBase<Derived, K, BiasedPosterior<K>, Options>;

 public:
  using Base::gain;
  using Base::predict_signal;

  /// The information about f in one reading, in nats.
  double gain(const Point& design, Fidelity fidelity = {}) const {
    return gains(as_row(design), {&fidelity, 1}).value(0, 0);
  }

  /// `gain` for many at once: a row for each design and a column for each fidelity.
  Gains gains(const Points& designs, std::span<const Fidelity> fidelities) const {
    return {gains_above(designs, fidelities,
                        Eigen::MatrixXd::Zero(designs.rows(), std::ssize(fidelities)))};
  }

  const std::vector<Bias<K>>& biases() const { return this->posterior_.kernel().biases; }

 protected:
  friend GaussianBase<Derived>;
  using Base::Base;

  FastPaths biased_paths() const {
    FastPaths paths = this->common_paths();
    paths.gains = std::bind_front(&BiasedLayer::gains, this);
    paths.gains_above = std::bind_front(&BiasedLayer::gains_above, this);
    paths.gain_growth = std::bind_front(&BiasedLayer::growth_of_gains, this);
    paths.calibration_values = std::bind_front(&BiasedLayer::pair_values, this);
    return paths;
  }

  double information_in(const Points& designs, std::span<const Fidelity> fidelities) const {
    const Eigen::MatrixXd points = this->sites(designs, fidelities);
    return this->gain_of_readings(this->posterior_.covariance(points), fidelities) -
           this->gain_of_readings(this->posterior_.given_latent.covariance(points), fidelities);
  }

 private:
  /// Two more of the fast paths as free functions, as in GaussianBase.
  friend GainGrowth gain_growth(const Derived& model, const Points& designs,
                                std::span<const Fidelity> fidelities) {
    return model.growth_of_gains(designs, fidelities);
  }
  friend std::optional<Eigen::MatrixXd> calibration_values(const Derived& model,
                                                           const Points& designs,
                                                           std::span<const Fidelity> fidelities) {
    return model.pair_values(designs, fidelities);
  }

  /// See FastPaths. The instruments that read one signal share its variances.
  Eigen::MatrixXd gains_above(const Points& designs, std::span<const Fidelity> fidelities,
                              const Eigen::MatrixXd& floor) const {
    std::map<const Bias<K>*, std::vector<Index>> by_signal;
    for (Index k = 0; k < floor.cols(); ++k) {
      by_signal[this->bias_of(at(fidelities, k))].push_back(k);
    }
    Eigen::MatrixXd gains(floor.rows(), floor.cols());
    for (const auto& [bias, columns] : by_signal) {
      const Eigen::MatrixXd points = this->sites(designs, at(fidelities, columns.front()));
      const Eigen::VectorXd own = bias != nullptr
                                      ? this->posterior_.given_latent.predict(points).variance
                                      : Eigen::VectorXd(Eigen::VectorXd::Zero(points.rows()));
      Eigen::VectorXd least = Eigen::VectorXd::Constant(points.rows(), HUGE_VAL);
      for (const Index k : columns) {
        const double noise = this->reading_noise(at(fidelities, k));
        for (Index i = 0; i < least.size(); ++i) {
          least[i] =
              floor(i, k) <= 0
                  ? 0
                  : std::min(least[i], own[i] + variance_for_gain(floor(i, k), own[i] + noise));
        }
      }
      const Eigen::VectorXd total = this->posterior_.variance_above(points, least * (1 - 1e-12));
      for (const Index k : columns) {
        const double noise = this->reading_noise(at(fidelities, k));
        for (Index i = 0; i < total.size(); ++i) {
          gains(i, k) = gaussian_gain(std::max(0.0, total[i] - own[i]), own[i] + noise);
        }
      }
    }
    return gains;
  }

  /// A reading raises the gains of its own instrument only.
  GainGrowth growth_of_gains(const Points& designs, std::span<const Fidelity> fidelities) const {
    std::map<Index, BiasGrowth<K>> growths;
    for (const Fidelity& fidelity : fidelities) {
      if (this->bias_of(fidelity) != nullptr) {
        growths.try_emplace(fidelity.instrument, this->posterior_, this->sites(designs, fidelity),
                            this->reading_noise(fidelity));
      }
    }
    return [growths = std::move(growths)](const Point& design, Fidelity fidelity,
                                          Eigen::MatrixXd& bounds) mutable {
      if (const auto found = growths.find(fidelity.instrument); found != growths.end()) {
        bounds.col(fidelity.instrument) += found->second.add(design, fidelity);
      }
    };
  }

  /// What each experiment is worth as part of a pair, if any is wanted.
  std::optional<Eigen::MatrixXd> pair_values(const Points& designs,
                                             std::span<const Fidelity> fidelities) const {
    std::optional<Eigen::MatrixXd> values;
    for (const Bias<K>& bias : biases()) {
      if (bias.pairs_wanted == 0 || bias.instrument >= std::ssize(fidelities) ||
          designs.rows() == 0) {
        continue;
      }
      if (const Pairs<> pairs(this->self().observations(), instruments_of(biases()),
                              bias.instrument);
          pairs.count() < bias.pairs_wanted) {
        const auto worth = pairs.worth(designs, predict_signal(designs, {1, bias.instrument}));
        if (!values) {
          values = Eigen::MatrixXd::Zero(designs.rows(), std::ssize(fidelities));
        }
        values->col(bias.instrument) += worth.biased;
        for (Index k = 0; k < values->cols(); ++k) {
          const Fidelity fidelity = at(fidelities, k);
          values->col(k) +=
              worth.unbiased * (this->bias_of(fidelity) != nullptr ? 0 : fidelity.zeta);
        }
      }
    }
    return values;
  }
};

}  // namespace detail

/// Exact Gaussian-process regression with biased instruments.
///
/// A reading belongs to a bias through `Fidelity::instrument`; all others are unbiased. Designs
/// need not be nested. Gains may grow as readings are added, so a plan states no bound.
template <Kernel K>
class BiasedProcess : public detail::BiasedLayer<BiasedProcess<K>, K, GaussianProcessOptions> {
 public:
  BiasedProcess(K kernel, std::vector<Bias<K>> biases, const GaussianProcessOptions& options = {})
      : BiasedProcess::BiasedLayer({std::move(kernel), std::move(biases)}, options) {}

  /// See FastPaths.
  FastPaths fast_paths() const { return this->biased_paths(); }
};

}  // namespace mfed
