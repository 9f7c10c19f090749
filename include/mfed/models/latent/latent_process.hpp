/// @file
/// A Gaussian process that is read through any likelihood.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "mfed/models/gaussian/process_base.hpp"
#include "mfed/models/latent/latent_base.hpp"
#include "mfed/models/latent/latent_bounds.hpp"

namespace mfed {

/// For LatentProcess.
struct LatentOptions {
  double prior_mean = 0;  ///< Of the latent function.

  /// The instruments that have a likelihood of their own.
  std::vector<InstrumentLikelihood> instruments{};
};

/// A Gaussian process f, where each outcome has the likelihood p(y | f(x))^zeta. The posterior is
/// approximated by expectation propagation, which is exact for Gaussian noise.
///
/// With n observations, `observe` takes O(n^3) time, and `anticipate` or scoring a design O(n^2).
template <Kernel K>
class LatentProcess : public detail::LatentBase<LatentProcess<K>> {
  using Base = detail::LatentBase<LatentProcess>;

 public:
  /// `likelihood` is one of `mfed::latent`, or any type with latent_traits.
  LatentProcess(K kernel, LatentLikelihood likelihood, const LatentOptions& options = {})
      : Base(std::move(likelihood), options.instruments),
        posterior_(std::move(kernel)),
        prior_mean_(options.prior_mean) {
    detail::check_finite(prior_mean_, "the prior mean");
  }

  /// The posterior mean and variance of f at each row of `designs`. See also `predict_response`.
  Prediction predict(const Points& designs) const {
    Prediction prediction = posterior_.predict(checked(designs));
    prediction.mean.array() += prior_mean_;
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

  /// See FastPaths.
  FastPaths fast_paths() const {
    FastPaths paths = this->latent_paths();
    paths.covariance_against = [this](Fidelity, const Points& points) -> CrossCovariance {
      return [this, against = posterior_.covariance_against(checked(points))](
                 const Points& designs) { return against(checked(designs)); };
    };
    paths.covariance_with_sum = [this](const Points& designs, Fidelity, const Points& points,
                                       const Eigen::VectorXd& factors) {
      return posterior_.covariance_with_sum(checked(designs), checked(points), factors);
    };
    const auto built_in = [](const auto& each) { return each.likelihood.traits().built_in(); };
    if (std::all_of(this->instruments_.begin(), this->instruments_.end(), built_in)) {
      paths.gains_above = [this](const Points& designs, std::span<const Fidelity> fidelities,
                                 const Eigen::MatrixXd& floor) {
        return gains_above(checked(designs), fidelities, floor);
      };
    }
    return paths;
  }

  const K& kernel() const { return posterior_.kernel(); }
  double prior_mean() const { return prior_mean_; }

  /// The number of inputs, or 0 while that is open.
  Index dimension() const { return posterior_.dimension(); }

  /// See FittableModel. The noise variance is not used.
  Hyperparameters<K> hyperparameters() const {
    return {.kernel = kernel(), .prior_mean = prior_mean_};
  }

  /// Replaces the kernel, the mean, the likelihoods and all the observations. See FittableModel.
  void reset(const Hyperparameters<K>& values, const LatentObservations& readings) {
    const auto& given = readings.instruments.empty() ? this->instruments_ : readings.instruments;
    LatentOptions options{values.prior_mean, given};
    options.instruments.erase(options.instruments.begin());
    LatentProcess fresh(values.kernel, given.front().likelihood, options);
    detail::LatentSites sites = fresh.checked_sites(readings.designs, readings.outcomes,
                                                    readings.fidelities, readings.likelihoods);
    for (std::size_t i = 0; i < sites.size() && readings.start.size() == sites.size(); ++i) {
      sites[i].pseudo = readings.start[i];
    }
    fresh.update(readings.designs, sites);
    *this = std::move(fresh);
  }

 private:
  friend Base;
  template <class>
  friend struct detail::StoredLatent;

  const Points& checked(const Points& designs) const {
    detail::check_points(designs, dimension(), "design");
    return designs;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass their own.
  }

  detail::Belief prior_at(const Point& design) const {
    return {prior_mean_, kernel()(design, design)};
  }

  detail::Propagated propagate(const Points& designs, detail::LatentSites& sites) const {
    if (designs.rows() > detail::kMaxExactObservations) {
      detail::reject("a Gaussian process takes at most ", detail::kMaxExactObservations,
                     " observations, but got ", designs.rows());
    }
    Eigen::MatrixXd gram;
    detail::lower_gram(kernel(), designs, gram);
    detail::mirror_lower(gram);
    detail::KernelCavities<> cavities{std::move(gram)};
    for (const double value : std::span(cavities.gram.data(), sites.size() * sites.size())) {
      if (!std::isfinite(value)) {
        throw NumericalError("a prior covariance is not finite; the kernel must be");
      }
    }
    const auto cavities_of = [&](const detail::LatentSites& now) { return cavities(now); };
    return detail::Propagation<>(sites, cavities.priors(prior_mean_))
        .run(cavities_of, Base::kTolerance);
  }

  /// The sharpest readings go first, so that the first rows give tight bounds on variances.
  /// Anticipated ones that came last stay last, as they were added.
  void condition(const Points& designs, const detail::LatentSites& sites) {
    std::vector<std::pair<double, Index>> order;
    Index observed = 0;
    for (const detail::LatentSite& site : sites) {
      order.emplace_back(site.pseudo.noise(), std::ssize(order));
      observed = site.likelihood ? std::ssize(order) : observed;
    }
    std::sort(order.begin(), order.begin() + observed);
    Eigen::VectorXd values(designs.rows());
    Eigen::VectorXd noise(designs.rows());
    std::vector<Index> rows;
    for (const auto& [variance, row] : order) {
      values[std::ssize(rows)] = detail::at(sites, row).pseudo.value();
      noise[std::ssize(rows)] = variance;
      rows.push_back(row);
    }
    detail::KernelPosterior<K> fresh(kernel());
    fresh.add(detail::gather(designs, rows), values, noise);
    posterior_ = std::move(fresh);
  }

  /// The beliefs that bound one instrument's gains: the prior variances, with the means or with the
  /// most telling one. The means in `known` are found once they are needed.
  Prediction bounding_beliefs(const Points& designs, Fidelity fidelity, Prediction& known) const {
    const InstrumentLikelihood& own = this->likelihood(fidelity.instrument);
    if (const std::optional<double> mean = detail::most_telling_mean(own.likelihood)) {
      return {Eigen::VectorXd::Constant(designs.rows(), (*mean - own.offset) / own.scale),
              known.variance};
    }
    if (known.mean.size() == 0) {
      known.mean = posterior_.mean(designs);
      known.mean.array() += prior_mean_;
    }
    return known;
  }

  /// See FastPaths::gains_above.
  Eigen::MatrixXd gains_above(const Points& designs, std::span<const Fidelity> fidelities,
                              const Eigen::MatrixXd& floor) const {
    if (designs.rows() == 0) {
      return floor;
    }
    Prediction known{{}, Eigen::VectorXd(designs.rows())};
    for (Index i = 0; i < designs.rows(); ++i) {
      known.variance[i] = prior_at(designs.row(i)).variance;
    }
    std::vector<Prediction> bounds;
    Eigen::VectorXd least = Eigen::VectorXd::Constant(designs.rows(), HUGE_VAL);
    for (Index k = 0; k < floor.cols(); ++k) {
      const Fidelity fidelity = detail::at(fidelities, k);
      bounds.push_back(bounding_beliefs(designs, fidelity, known));
      this->lower_floors(bounds.back(), fidelity, floor.col(k), least);
    }
    const Eigen::VectorXd variance = posterior_.variance_above(designs, least);
    std::vector<Index> rivals;
    for (Index i = 0; i < designs.rows(); ++i) {
      if (variance[i] >= least[i]) {
        rivals.push_back(i);
      }
    }
    Prediction exact{posterior_.mean(detail::gather(designs, rivals)),
                     detail::gather(variance, rivals)};
    exact.mean.array() += prior_mean_;
    Eigen::MatrixXd gains(floor.rows(), floor.cols());
    for (Index k = 0; k < floor.cols(); ++k) {
      const Fidelity fidelity = detail::at(fidelities, k);
      detail::at(bounds, k).variance = variance;
      const Eigen::VectorXd above =
          this->gain_bounds(detail::at(bounds, k), fidelity, known.variance[0]);
      for (Index i = 0; i < designs.rows(); ++i) {
        gains(i, k) = std::min(above[i], floor(i, k) * (1 - 1e-9));
      }
      const auto own = this->tabulated(exact, fidelity, known.variance[0]);
      for (Index r = 0; r < std::ssize(rivals); ++r) {
        gains(detail::at(rivals, r), k) = detail::at(own, r).gain;
      }
    }
    return gains;
  }

  void add(const Points& row, detail::PseudoReading pseudo) {
    posterior_.add(row, Eigen::VectorXd::Constant(1, pseudo.value()),
                   Eigen::VectorXd::Constant(1, pseudo.noise()));
  }

  detail::KernelPosterior<K> posterior_;
  double prior_mean_;
};

}  // namespace mfed
