/// @file
/// Criteria that shrink the variance of chosen quantities: the function at points of interest, or
/// its integral.
///
/// A reading y lowers the variance of a quantity q by Cov(y, q)^2 / Var(y), whatever it turns out
/// to be. Both criteria sum that over their quantities, and their gains are in the outcome's unit
/// squared.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "mfed/design/criteria/criterion.hpp"
#include "mfed/design/criteria/variance_table.hpp"

namespace mfed {

/// A posterior mean and standard deviation.
struct Estimate {
  double mean = 0;
  double sd = 0;
};

namespace detail {

template <JointlyGaussianModel M>
Scorer variance_scorer(const M& model, Quantities quantities) {
  return [&model, quantities = std::move(quantities)](const Points& designs,
                                                      std::span<const Fidelity> fidelities) {
    const auto squares = quantities.squares(model, designs, fidelities);
    return Gains{.value = squares.cwiseQuotient(reading_variances(model, designs, fidelities)),
                 .notes = quantities.notes()};
  };
}

}  // namespace detail

/// The drop in the latent variance, summed over points of interest. It suits learning the whole
/// function, where the information gain favours the edges of the space.
struct VarianceReduction {
  Eigen::MatrixXd points{};   ///< One to a row. By default the candidates, or 2,048 of over 5,000.
  Eigen::VectorXd weights{};  ///< One for each point. By default 1.

  template <JointlyGaussianModel M>
  Scorer prepare(const M& model, const Points& domain) const {
    return detail::variance_scorer(model, detail::quantities_of(points, weights, false, domain));
  }
};

/// The drop in the variance of a weighted sum of the latent function: a quadrature rule.
struct Integral {
  Eigen::MatrixXd points{};   ///< One to a row. By default the candidates, or 2,048 of over 5,000.
  Eigen::VectorXd weights{};  ///< One for each point. By default they give the average.

  template <JointlyGaussianModel M>
  Scorer prepare(const M& model, const Points& domain) const {
    return detail::variance_scorer(model, detail::quantities_of(points, weights, true, domain));
  }

  /// The integral and its error bar. `candidates` is needed only if there are no `points`.
  template <JointlyGaussianModel M>
  Estimate estimate(const M& model, const Points& candidates = Eigen::MatrixXd()) const {
    const detail::Quantities sum = detail::quantities_of(points, weights, true, candidates);
    if (sum.points.rows() == 0) {
      detail::reject(
          "an integral needs points, or candidates to stand for them, and a weight that is not 0");
    }
    const auto covariance = sum.covariance(model, sum.points, {}, sum.weights);
    Estimate result{.sd = std::sqrt(std::max(0.0, sum.weights.dot(covariance)))};
    if (sum.sampled) {  // The mean is cheap enough to take over every candidate.
      const Eigen::VectorXd mean = model.predict(candidates).mean;
      result.mean = weights.size() > 0 ? weights.dot(mean) : mean.mean();
    } else {
      result.mean = sum.weights.dot(model.predict(sum.points).mean);
    }
    return result;
  }
};

namespace detail {

template <class C>
concept VarianceCriterion = std::same_as<C, VarianceReduction> || std::same_as<C, Integral>;

template <VarianceCriterion C>
inline constexpr bool kReadsPosteriorOnly<C> = true;

template <VarianceCriterion C>
Quantities quantities_of(const C& criterion, const Points& domain) {
  return quantities_of(criterion.points, criterion.weights, std::same_as<C, Integral>, domain);
}

/// See VarianceTable.
template <VarianceCriterion C>
class GainTable<C> {
 public:
  explicit GainTable(const C& criterion) : criterion_(&criterion) {}

  template <JointlyGaussianModel M>
  Gains gains(const Lookahead<M>& ahead, const Offers& offers) {
    return values(ahead.model(), offers, /*may_bound=*/false);
  }

  template <JointlyGaussianModel M>
  std::optional<Gains> bounds(const Lookahead<M>& ahead, const Offers& offers) {
    if (offers.size() < VarianceTable<>::kFewestToBound) {
      return std::nullopt;
    }
    Gains bounds = values(ahead.model(), offers, /*may_bound=*/true);
    return table_->is_exact() ? std::nullopt : std::optional(std::move(bounds));
  }

  template <JointlyGaussianModel M>
  Eigen::MatrixXd gains_above(const Lookahead<M>& ahead, const Points& designs,
                              std::span<const Fidelity> fidelities,
                              const Eigen::MatrixXd& /*floor*/) {
    return table_->exact(ahead.model(), designs, fidelities,
                         reading_variances(ahead.model(), designs, fidelities));
  }

  template <JointlyGaussianModel M>
  void foresee(const M& model, const Offers& offers, const Pick& pick) {
    if (table_) {
      table_->foresee(model, offers, pick);
    }
  }

 private:
  template <JointlyGaussianModel M>
  Gains values(const M& model, const Offers& offers, bool may_bound) {
    if (!table_) {
      Quantities wanted = quantities_of(*criterion_, offers.whole().candidates());
      wanted.check(offers.candidates());
      table_ = std::make_unique<VarianceTable<>>(
          std::move(wanted), reading_variances(model, offers.candidates(), offers.fidelities()));
    }
    return {.value = table_->values(model, offers, may_bound), .notes = table_->wanted().notes()};
  }

  const C* criterion_;
  std::unique_ptr<VarianceTable<>> table_;
};

}  // namespace detail
}  // namespace mfed
