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
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "mfed/core/checks.hpp"
#include "mfed/core/gaussian.hpp"
#include "mfed/core/parallel.hpp"
#include "mfed/design/criterion.hpp"

namespace mfed {

/// A posterior mean and standard deviation.
struct Estimate {
  double mean = 0;
  double sd = 0;
};

namespace detail {

/// The latent values at `points`, each a quantity of its own or all in one weighted sum.
struct Quantities {
  Eigen::MatrixXd points;
  Eigen::VectorXd weights;
  bool summed = false;
  bool sampled = false;

  static constexpr Index kBlock = 256;

  Index size() const { return summed ? 1 : points.rows(); }

  /// Turns covariances with the points into covariances with the quantities.
  Eigen::MatrixXd of(const Eigen::MatrixXd& covariance) const {
    if (summed) {
      return covariance.lazyProduct(weights);
    }
    return covariance * weights.cwiseSqrt().asDiagonal();
  }

  /// Calls `take(first, block)` with the covariances of the designs' signals with the quantities, a
  /// block of rows at a time and from several threads.
  template <JointlyGaussianModel M, class Take>
  void for_blocks(const M& model, const Points& designs, Fidelity fidelity,
                  const Take& take) const {
    if (designs.rows() > 0 && designs.cols() != points.cols()) {
      reject("wrong dimension: the points of interest have ", points.cols(),
             " inputs, but the candidates have ", designs.cols());
    }
    check_points(designs, kAnyDimension, "design");
    CrossCovariance covariance;
    if constexpr (requires { covariance_against(model, fidelity, points); }) {
      covariance = covariance_against(model, fidelity, points);
    } else {
      covariance = [&](const Points& rows) {
        return model.signal_covariance(rows, fidelity, points, {});
      };
    }
    parallel_blocks(designs.rows(), kBlock, [&](Index first, Index count) {
      take(first, of(covariance(designs.middleRows(first, count))));
    });
  }

  std::vector<std::string> notes() const {
    if (!sampled) {
      return {};
    }
    return {concat("The criterion is taken over a fixed sample of ", points.rows(),
                   " candidates. Give points of interest to choose them yourself.")};
  }
};

/// Returns the rows that have any weight, and leaves their weights. Of too many it draws a sample,
/// evenly along the table and in proportion to weight, so that the sums stay unbiased.
inline std::vector<Index> thin_out(Quantities& quantities) {
  constexpr Index kMostExact = 5000;
  constexpr double kSample = 2048;
  const Eigen::VectorXd& all = quantities.weights;
  quantities.sampled = (all.array() != 0).count() > kMostExact;
  const double step = all.cwiseAbs().sum() / kSample;
  Rng rng;
  std::vector<Index> rows;
  std::vector<double> weights;
  double reached = 0;
  double draws = 0;
  double next = rng.uniform() * step;
  for (Index row = 0; row < all.size(); ++row) {
    double weight = quantities.sampled ? 0 : all[row];
    reached += std::abs(all[row]);
    while (quantities.sampled && next < reached) {
      weight += std::copysign(step, all[row]);
      next = (++draws + rng.uniform()) * step;
    }
    if (weight != 0) {
      rows.push_back(row);
      weights.push_back(weight);
    }
  }
  quantities.weights = Eigen::Map<const Eigen::VectorXd>(weights.data(), std::ssize(weights));
  return rows;
}

/// With no points the domain stands in, and with no weights each is 1, or they give the average.
inline Quantities quantities_of(const Eigen::MatrixXd& points, const Eigen::VectorXd& weights,
                                bool summed, const Points& domain) {
  Quantities result{.points = points, .weights = weights, .summed = summed};
  const Index count = points.rows() > 0 ? points.rows() : domain.rows();
  if (weights.size() == 0) {
    result.weights.setConstant(count, summed ? 1 / static_cast<double>(count) : 1);
  } else if (weights.size() != count) {
    reject("the criterion has ", weights.size(), " weights, but ", count, " points");
  }
  for (Index i = 0; i < weights.size(); ++i) {
    check_not_negative(summed ? std::abs(weights[i]) : weights[i], "weight ", i,
                       " of the criterion");
  }
  if (points.rows() == 0) {
    const std::vector<Index> rows = thin_out(result);
    result.points = gather(domain, rows);
  }
  check_points(result.points, kAnyDimension, "point of interest");
  return result;
}

template <JointlyGaussianModel M>
Scorer variance_scorer(const M& model, Quantities quantities) {
  return [&model, quantities = std::move(quantities)](const Points& designs,
                                                      std::span<const Fidelity> fidelities) {
    Gains gains{.value = Eigen::MatrixXd(designs.rows(), std::ssize(fidelities)),
                .notes = quantities.notes()};
    Eigen::VectorXd squares(designs.rows());
    for (Index k = 0; k < gains.value.cols(); ++k) {
      if (k == 0 || !GaussianModel<M>) {  // Otherwise all instruments have the same signal.
        quantities.for_blocks(
            model, designs, at(fidelities, k), [&](Index first, const Eigen::MatrixXd& block) {
              squares.segment(first, block.rows()) = block.rowwise().squaredNorm();
            });
      }
      gains.value.col(k) =
          squares.cwiseQuotient(model.reading_variance(designs, at(fidelities, k)));
    }
    return gains;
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
    Eigen::VectorXd covariance(sum.points.rows());
    sum.for_blocks(model, sum.points, {}, [&](Index first, const Eigen::MatrixXd& block) {
      covariance.segment(first, block.rows()) = block;
    });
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

/// Keeps the covariances of all readings with the quantities while they fit in 64 MB. A pick then
/// changes them by an outer product.
template <class C>
  requires std::same_as<C, VarianceReduction> || std::same_as<C, Integral>
class GainTable<C> {
 public:
  explicit GainTable(const C& criterion) : criterion_(&criterion) {}

  template <JointlyGaussianModel M>
  Gains gains(const M& model, const Points& candidates, std::span<const Fidelity> fidelities) {
    if (tables_.empty()) {
      quantities_ = quantities_of(criterion_->points, criterion_->weights,
                                  std::same_as<C, Integral>, candidates);
      if (candidates.rows() * quantities_.size() * std::ssize(fidelities) > Index{8} << 20) {
        return variance_scorer(model, quantities_)(candidates, fidelities);
      }
      for (const Fidelity& fidelity : fidelities) {
        Table& table =
            tables_.emplace_back(Table{Eigen::MatrixXd(quantities_.size(), candidates.rows()),
                                       model.reading_variance(candidates, fidelity)});
        table.least = table.variance * 1e-12;
        quantities_.for_blocks(
            model, candidates, fidelity, [&](Index first, const Eigen::MatrixXd& block) {
              table.covariance.middleCols(first, block.rows()) = block.transpose();
            });
      }
    }
    Gains gains{.value = Eigen::MatrixXd(candidates.rows(), std::ssize(fidelities)),
                .notes = quantities_.notes()};
    for (Index k = 0; k < gains.value.cols(); ++k) {
      const Table& table = at(tables_, k);
      gains.value.col(k) =
          table.covariance.colwise().squaredNorm().transpose().cwiseQuotient(table.variance);
    }
    return gains;
  }

  template <JointlyGaussianModel M>
  void foresee(const M& model, const Points& candidates, std::span<const Fidelity> fidelities,
               const Pick& pick) {
    if (tables_.empty()) {
      return;
    }
    const Eigen::MatrixXd design = as_row(pick.design);
    const double variance = model.reading_variance(design, pick.fidelity)[0];
    const Eigen::VectorXd shift =
        at(tables_, pick.fidelity.instrument).covariance.col(pick.index) / variance;
    parallel_for(std::ssize(fidelities), [&](Index k) {
      Table& table = at(tables_, k);
      const Eigen::VectorXd shared =
          model.signal_covariance(candidates, at(fidelities, k), design, pick.fidelity);
      table.variance = (table.variance - shared.cwiseAbs2() / variance).cwiseMax(table.least);
      for (Index i = 0; i < shared.size(); ++i) {
        table.covariance.col(i) -= shared[i] * shift;
      }
    });
  }

 private:
  struct Table {
    Eigen::MatrixXd covariance;  // A column for each candidate.
    Eigen::VectorXd variance;    // Of its reading.
    Eigen::VectorXd least{};     // Rounding may not take the variance below this.
  };

  const C* criterion_;
  Quantities quantities_;
  std::vector<Table> tables_;  // For each instrument.
};

}  // namespace detail
}  // namespace mfed
