/// @file
/// Gaussian-process regression under the power posterior.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "mfed/models/gaussian_base.hpp"
#include "mfed/models/kernel_posterior.hpp"

namespace mfed {

/// The most observations that an exact Gaussian process takes. Its factor then fills 1.6 GB.
inline constexpr Index kMaxExactObservations = 20'000;

struct GaussianProcessOptions {
  double noise_variance = 0.01;  ///< The variance of a reading's noise at zeta = 1.
  double mean = 0;               ///< The prior mean of the latent function.
};

/// y = f(x) + noise, with f a Gaussian process. With n observations, adding one or scoring one
/// design takes O(n^2) time. The kernel, or else the first observation, fixes the number of inputs.
template <Kernel K>
class GaussianProcess : public detail::GaussianBase<GaussianProcess<K>> {
 public:
  explicit GaussianProcess(K kernel, const GaussianProcessOptions& options = {})
      : posterior_(std::move(kernel)), options_(options) {
    detail::check_positive(options.noise_variance, "noise_variance");
    detail::check_finite(options.mean, "the prior mean");
  }

  /// The posterior mean and variance of f at each row of `designs`.
  Prediction predict(const Points& designs) const {
    Prediction prediction = posterior_.predict(checked(designs));
    prediction.mean.array() += options_.mean;
    return prediction;
  }

  /// The joint posterior covariance of f at the rows of `designs`.
  Eigen::MatrixXd covariance(const Points& designs) const {
    return posterior_.covariance(checked(designs));
  }

  /// The posterior covariance of f between each row of `a` and each row of `b`.
  Eigen::MatrixXd covariance(const Points& a, const Points& b) const {
    detail::check_points(b, checked(a).rows() > 0 ? a.cols() : dimension(), "design");
    return posterior_.covariance(a, b);
  }

  /// See GaussianModel.
  Eigen::VectorXd variance_above(const Points& designs, const Eigen::VectorXd& floor) const {
    this->check_floor(designs, floor);
    return posterior_.variance_above(checked(designs), floor);
  }

  /// log N(y | mean, K + diag(noise_variance / zeta)).
  double log_evidence() const { return posterior_.log_evidence(); }

  /// The most that was added to a reading's noise variance to keep the factorisation stable. It is
  /// zero unless the noise is below about n * 2e-15 of the prior variance.
  double jitter() const { return posterior_.jitter(); }

  const K& kernel() const { return posterior_.kernel(); }
  double noise_variance() const { return options_.noise_variance; }
  double prior_mean() const { return options_.mean; }

  /// The number of observations.
  Index size() const { return posterior_.size(); }

  /// The number of inputs, or 0 while that is open.
  Index dimension() const { return posterior_.dimension(); }

 private:
  friend detail::GaussianBase<GaussianProcess>;

  /// For the search over slices, which finds it by argument-dependent lookup.
  friend std::optional<detail::TablePosterior> tabulate_posterior(const GaussianProcess& model,
                                                                  const Points& designs) {
    return model.posterior_.tabulate(model.checked(designs));
  }

  const Points& checked(const Points& designs) const {
    detail::check_points(designs, dimension(), "design");
    return designs;
  }

  void update(const Points& designs, const Eigen::VectorXd& outcomes,
              std::span<const Fidelity> fidelities) {
    if (size() + designs.rows() > kMaxExactObservations) {
      detail::reject("a Gaussian process takes at most ", kMaxExactObservations,
                     " observations, but got ", size() + designs.rows());
    }
    Eigen::VectorXd noise(designs.rows());
    for (Index row = 0; row < designs.rows(); ++row) {
      noise[row] = this->tempered_noise(detail::at(fidelities, row));
    }
    posterior_.add(designs, outcomes.array() - options_.mean, noise);
  }

  detail::KernelPosterior<K> posterior_;
  GaussianProcessOptions options_;
};

}  // namespace mfed
