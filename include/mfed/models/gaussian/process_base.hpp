/// @file
/// What the four Gaussian processes share: exact or sparse, with or without biased instruments.
///
/// Each is a KernelPosterior over *sites*. Without biases a site is a design. With them it is a
/// design and the number of a signal, as SignalKernel describes. Being sparse changes only how the
/// observations enter that posterior, so the two choices are independent.
#pragma once

#include <concepts>
#include <map>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "mfed/models/gaussian/gaussian_base.hpp"
#include "mfed/models/gaussian/kernel_posterior.hpp"
#include "mfed/models/kernels/bias.hpp"

namespace mfed {

/// For GaussianProcess and BiasedProcess.
struct GaussianProcessOptions {
  double noise_variance = 0.01;  ///< The variance of a reading's noise at zeta = 1.
  double prior_mean = 0;         ///< Of the latent function.
};

/// The numbers that define a Gaussian process before it has observations. `fit` chooses them.
template <Kernel K>
struct Hyperparameters {
  K kernel;
  double noise_variance = 0.01;   ///< The variance of a reading's noise at zeta = 1.
  double prior_mean = 0;          ///< Of the latent function.
  std::vector<Bias<K>> biases{};  ///< One for each biased instrument.
};

namespace detail {

/// The most observations that an exact Gaussian process takes. Its factor then fills 1.6 GB.
inline constexpr Index kMaxExactObservations = 20'000;

/// A Gaussian process that conditions on every observation exactly. `Posterior` is a
/// KernelPosterior, or a BiasedPosterior. BiasedLayer and SparseLayer add to this class.
template <class Derived, Kernel K, class Posterior, class Options>
class ProcessBase : public GaussianBase<Derived> {
 protected:
  static constexpr bool kBiased = !std::same_as<Posterior, KernelPosterior<K>>;

 public:
  /// The posterior mean and variance of f at each row of `designs`.
  Prediction predict(const Points& designs) const { return predict_signal(designs, {}); }

  /// The joint posterior covariance of f at the rows of `designs`.
  Eigen::MatrixXd covariance(const Points& designs) const {
    return posterior_.covariance(sites(designs));
  }

  /// The posterior covariance of f between each row of `a` and each row of `b`.
  Eigen::MatrixXd covariance(const Points& a, const Points& b) const {
    return signal_covariance(a, {}, b, {});
  }

  /// See JointlyGaussianModel.
  Eigen::MatrixXd signal_covariance(const Points& a, Fidelity of_a, const Points& b,
                                    Fidelity of_b) const {
    const auto& left = sites(a, of_a);
    check_points(b, a.rows() > 0 ? a.cols() : dimension_, "design");
    return posterior_.covariance(left, sites(b, of_b));
  }

  /// See GaussianModel.
  Eigen::VectorXd variance_above(const Points& designs, const Eigen::VectorXd& floor) const
    requires(!kBiased)
  {
    this->check_floor(designs, floor);
    return posterior_.variance_above(sites(designs), floor);
  }

  /// The log density of all the outcomes, each in its instrument's own unit. Without biases it is
  /// log N(y | mean, K + diag(noise_variance / zeta)).
  double log_evidence() const { return posterior_.log_evidence(); }

  /// The most that was added to a reading's noise variance to keep the factorisation stable. It is
  /// zero unless the noise is below about n * 2e-15 of the prior variance.
  double jitter() const { return posterior_.jitter(); }

  const K& kernel() const {
    if constexpr (kBiased) {
      return posterior_.kernel().latent;
    } else {
      return posterior_.kernel();
    }
  }

  double noise_variance() const { return options_.noise_variance; }
  double prior_mean() const { return options_.prior_mean; }

  /// See FittableModel.
  Hyperparameters<K> hyperparameters() const {
    if constexpr (kBiased) {
      return {kernel(), noise_variance(), prior_mean(), posterior_.kernel().biases};
    } else {
      return {kernel(), noise_variance(), prior_mean()};
    }
  }

  /// Replaces the hyperparameters and all the observations. See FittableModel.
  void reset(const Hyperparameters<K>& values, const Observations& readings) {
    Options options = options_;
    options.noise_variance = values.noise_variance;
    options.prior_mean = values.prior_mean;
    Derived fresh = make(values.kernel, values.biases, options);
    fresh.observe(readings.designs, readings.outcomes, readings.fidelities);
    static_cast<Derived&>(*this) = std::move(fresh);
  }

  Observations observations() const {
    return {posterior_.designs(posterior_.size() - size(), size(), dimension_),
            Eigen::Map<const Eigen::VectorXd>(outcomes_.data(), size()), fidelities_};
  }

  /// The number of observations.
  Index size() const { return std::ssize(outcomes_); }

  /// The number of inputs, or 0 while that is open.
  Index dimension() const { return dimension_; }

 protected:
  friend GaussianBase<Derived>;
  template <class>
  friend struct StoredProcess;
  using FinalProcess = Derived;
  using SiteKernel = std::remove_cvref_t<decltype(std::declval<Posterior>().kernel())>;

  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): layers may come before Derived.
  ProcessBase(SiteKernel kernel, Options options)
      : posterior_(std::move(kernel)),
        options_(std::move(options)),
        dimension_(std::max<Index>(0, posterior_.dimension() - (kBiased ? 1 : 0))) {
    check_positive(options_.noise_variance, "noise_variance");
    check_finite(options_.prior_mean, "the prior mean");
  }

  static Derived make(const K& kernel, const std::vector<Bias<K>>& biases, const Options& options) {
    if constexpr (kBiased) {
      return Derived(kernel, biases, options);
    } else {
      if (!biases.empty()) {
        reject("the hyperparameters have a bias for instrument ", biases.front().instrument,
               ", but this model takes none; use BiasedProcess or SparseBiasedProcess");
      }
      return Derived(kernel, options);
    }
  }

  /// For the diagnostics, which find it by argument-dependent lookup.
  friend const Posterior& posterior_of(const Derived& model) { return model.posterior_; }

  /// See ForPlanning.
  template <std::same_as<Derived> D>
    requires std::same_as<Options, GaussianProcessOptions>
  friend bool merge_repeats(ForPlanning /*tag*/, D& model) {
    return static_cast<ProcessBase&>(model).merge();
  }

  /// Readings of one design on one instrument become their weighted mean, whose zeta is the sum of
  /// theirs and may exceed 1. That is done once it would remove a quarter of the readings.
  bool merge() {
    const Observations all = observations();
    std::map<std::pair<Index, std::vector<double>>, Index> positions;
    std::vector<Index> rows;
    std::vector<double> outcomes;
    std::vector<Fidelity> fidelities;
    for (Index row = 0; row < size(); ++row) {
      const auto [zeta, instrument] = at(fidelities_, row);
      const auto design = all.designs.row(row);
      const auto [found, fresh] =
          positions.try_emplace({instrument, {design.begin(), design.end()}}, std::ssize(rows));
      if (fresh) {
        rows.push_back(row);
        outcomes.push_back(0);
        fidelities.emplace_back(0, instrument);
      }
      double& mean = at(outcomes, found->second);
      mean += (all.outcomes[row] - mean) * (zeta / (at(fidelities, found->second).zeta += zeta));
    }
    if (4 * std::ssize(rows) > 3 * size()) {
      return false;
    }
    Eigen::VectorXd centred(std::ssize(rows));
    Eigen::VectorXd noise(centred.size());
    for (Index i = 0; i < centred.size(); ++i) {
      const auto [zeta, instrument] = at(fidelities, i);
      centred[i] = at(outcomes, i) - signal_mean({1, instrument});
      noise[i] = reading_noise({1, instrument}) / zeta;
    }
    Posterior merged(posterior_.kernel());
    merged.add(sites(gather(all.designs, rows), fidelities), centred, noise);
    posterior_ = std::move(merged);
    outcomes_ = std::move(outcomes);
    fidelities_ = std::move(fidelities);
    return true;
  }

  /// The paths that hold for every process.
  FastPaths common_paths() const {
    FastPaths paths;
    if constexpr (!kBiased) {
      add_gaussian_gain(paths, this->self());
    }
    paths.covariance_against = [this](Fidelity fidelity, const Points& points) -> CrossCovariance {
      return [this, fidelity, against = posterior_.covariance_against(sites(points))](
                 const Points& designs) { return against(sites(designs, fidelity)); };
    };
    paths.covariance_with_sum = [this](const Points& designs, Fidelity fidelity,
                                       const Points& points, const Eigen::VectorXd& factors) {
      return posterior_.covariance_with_sum(sites(designs, fidelity), sites(points), factors);
    };
    paths.observed_designs = [this] { return this->self().observations().designs; };
    return paths;
  }

  /// The instrument's bias, or null if it has none.
  const Bias<K>* bias_of([[maybe_unused]] Fidelity fidelity) const {
    if constexpr (kBiased) {
      if (const double signal = posterior_.kernel().signal_of(fidelity); signal != 0) {
        return &posterior_.kernel().bias(signal);
      }
    }
    return nullptr;
  }

  double signal_mean(Fidelity fidelity) const {
    const Bias<K>* bias = bias_of(fidelity);
    return bias != nullptr ? bias->scale * prior_mean() + bias->offset : prior_mean();
  }

  double reading_noise(Fidelity fidelity) const {
    const Bias<K>* bias = bias_of(fidelity);
    const double scale = bias != nullptr ? bias->noise_scale : 1;
    return scale * scale * this->tempered_noise(fidelity);
  }

  /// The posterior of what an instrument would read without noise.
  Prediction predict_signal(const Points& designs, Fidelity fidelity) const {
    Prediction prediction = posterior_.predict(sites(designs, fidelity));
    prediction.mean.array() += signal_mean(fidelity);
    return prediction;
  }

  /// Checks the designs, and returns their sites on one instrument, or on one for each row.
  template <class Which = Fidelity>
  std::conditional_t<kBiased, Eigen::MatrixXd, Points> sites(
      const Points& designs, [[maybe_unused]] const Which& fidelities = {}) const {
    check_points(designs, dimension_, "design");
    if constexpr (kBiased) {
      return posterior_.kernel().sites(designs, fidelities);
    } else {
      return designs;
    }
  }

  /// Each outcome less its prior mean, and the variance of its noise.
  std::pair<Eigen::VectorXd, Eigen::VectorXd> centred_and_noise(
      Eigen::VectorXd outcomes, std::span<const Fidelity> fidelities) const {
    Eigen::VectorXd noise(outcomes.size());
    for (Index row = 0; row < outcomes.size(); ++row) {
      outcomes[row] -= signal_mean(at(fidelities, row));
      noise[row] = reading_noise(at(fidelities, row));
    }
    return {std::move(outcomes), std::move(noise)};
  }

  void update(const Points& designs, const Eigen::VectorXd& outcomes,
              std::span<const Fidelity> fidelities) {
    const std::size_t total = outcomes_.size() + fidelities.size();
    if (total > kMaxExactObservations) {
      reject("a Gaussian process takes at most ", kMaxExactObservations, " observations, but got ",
             total);
    }
    const auto [centred, noise] = centred_and_noise(outcomes, fidelities);
    outcomes_.reserve(total);  // So that nothing can throw once the posterior has changed.
    fidelities_.reserve(total);
    posterior_.add(sites(designs, fidelities), centred, noise);
    for (Index row = 0; row < outcomes.size(); ++row) {
      outcomes_.push_back(outcomes[row]);
      fidelities_.push_back(at(fidelities, row));
      dimension_ = designs.cols();
    }
  }

  Posterior posterior_;
  Options options_;
  Index dimension_;
  std::vector<double> outcomes_;  // Of the observations that the posterior's last rows hold.
  std::vector<Fidelity> fidelities_;
};

}  // namespace detail
}  // namespace mfed
