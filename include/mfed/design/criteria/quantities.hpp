/// @file
/// What a variance criterion wants to know, and how readings covary with it.
#pragma once

#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "mfed/core/checks.hpp"
#include "mfed/core/parallel.hpp"
#include "mfed/design/criteria/downdates.hpp"
#include "mfed/design/criteria/landmarks.hpp"

namespace mfed::detail {

/// The latent values at `points`, each a quantity of its own or all in one weighted sum.
struct Quantities {
  /// For each design, the weighted sum of its signal's squared covariances with the quantities.
  using Squares = std::function<Eigen::VectorXd(const Points&)>;

  Eigen::MatrixXd points{};
  Eigen::VectorXd weights{};
  bool summed = false;
  bool sampled = false;
  Eigen::MatrixXd form{};  ///< If it is not empty, it weighs each pair in place of `weights`.

  /// W c, where c' W c is the weighted sum of squares for the covariances c with the points.
  template <class = void>
  Eigen::VectorXd weighted(const Eigen::VectorXd& covariances) const {
    if (form.size() > 0) {
      return form.lazyProduct(covariances);
    }
    return summed ? Eigen::VectorXd(weights * weights.dot(covariances))
                  : Eigen::VectorXd(weights.cwiseProduct(covariances));
  }

  /// The covariance of each design's signal with the sum of `factors` times the values at `points`.
  template <JointlyGaussianModel M>
  Eigen::VectorXd covariance(const M& model, const Points& designs, Fidelity fidelity,
                             const Eigen::VectorXd& factors) const {
    check(designs);
    if (const FastPaths paths = fast_paths_of(model); paths.covariance_with_sum) {
      return paths.covariance_with_sum(designs, fidelity, points, factors);
    }
    return reduced(against(model, fidelity), designs,
                   [&](const Eigen::MatrixXd& terms) { return sum_of_columns(terms, factors); });
  }

  /// The covariance of the values at `points`.
  template <JointlyGaussianModel M>
  Eigen::MatrixXd own_covariance(const M& model) const {
    const Against with = against(model, {});
    Eigen::MatrixXd all(points.rows(), points.rows());
    parallel_blocks(points.rows(), with.block, [&](Index first, Index count) {
      all.middleCols(first, count) = with.points(points.middleRows(first, count)).transpose();
    });
    return all;
  }

  /// It refers to the model and to this.
  template <JointlyGaussianModel M>
  Squares squares_on(const M& model, Fidelity fidelity) const {
    if (summed) {
      return [this, &model, fidelity](const Points& designs) -> Eigen::VectorXd {
        return covariance(model, designs, fidelity, weights).cwiseAbs2();
      };
    }
    return [this, with = against(model, fidelity)](const Points& designs) {
      return reduced(with, designs, [&](Eigen::MatrixXd& terms) {
        return form.size() > 0 ? quadratic_forms(terms, form)
                               : sum_of_columns(terms = terms.cwiseAbs2(), weights);
      });
    };
  }

  /// The same with a column for each instrument.
  template <JointlyGaussianModel M>
  Eigen::MatrixXd squares(const M& model, const Points& designs,
                          std::span<const Fidelity> fidelities) const {
    check(designs);
    return for_each_signal(model, designs, fidelities,
                           [&](Fidelity of) { return squares_on(model, of)(designs); });
  }

  std::vector<std::string> notes() const {
    if (!sampled) {
      return {};
    }
    return {concat("The criterion is taken over a fixed sample of ", points.rows(),
                   " candidates. Give points of interest to choose them yourself.")};
  }

  void check(const Points& designs) const {
    if (designs.rows() > 0 && designs.cols() != points.cols()) {
      reject("wrong dimension: the points of interest have ", points.cols(),
             " inputs, but the candidates have ", designs.cols());
    }
    check_points(designs, kAnyDimension, "design");
  }

 private:
  /// The covariances with the points, and how many designs to ask about at once.
  struct Against {
    CrossCovariance points;
    Index block;
  };

  template <JointlyGaussianModel M>
  Against against(const M& model, Fidelity fidelity) const {
    if (const FastPaths paths = fast_paths_of(model); paths.covariance_against) {
      // Nothing is redone for a block, so it may as well stay in the cache.
      return {paths.covariance_against(fidelity, points), points.rows() > 512 ? 16 : 64};
    }
    return {[this, &model, fidelity](const Points& rows) {
              return model.signal_covariance(rows, fidelity, points, {});
            },
            256};
  }

  template <class = void>
  static Eigen::VectorXd sum_of_columns(const Eigen::MatrixXd& terms,
                                        const Eigen::VectorXd& factors) {
    Eigen::VectorXd sum = Eigen::VectorXd::Zero(terms.rows());
    for (Index point = 0; point < terms.cols(); ++point) {
      sum += factors[point] * terms.col(point);
    }
    return sum;
  }

  template <class = void>
  static Eigen::VectorXd reduced(const Against& with, const Points& designs,
                                 FunctionRef<Eigen::VectorXd(Eigen::MatrixXd&)> reduce) {
    Eigen::VectorXd sums(designs.rows());
    parallel_blocks(designs.rows(), with.block, [&](Index first, Index count) {
      Eigen::MatrixXd terms = with.points(designs.middleRows(first, count));
      sums.segment(first, count) = reduce(terms);
    });
    return sums;
  }
};

/// Returns the rows that have any weight, and leaves their weights. Of too many it draws a sample,
/// evenly along the table and in proportion to weight, so that the sums stay unbiased.
template <class T = double>
std::vector<Index> thin_out(Quantities& quantities) {
  constexpr Index kMostExact = 5000;
  constexpr double kSample = 2048;
  const Vector<T>& all = quantities.weights;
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
  quantities.weights = Eigen::Map<const Vector<T>>(weights.data(), std::ssize(weights));
  return rows;
}

/// With no points the domain stands in, and with no weights each is 1, or they give the average.
template <class = void>
Quantities quantities_of(const Eigen::MatrixXd& points, const Eigen::VectorXd& weights, bool summed,
                         const Points& domain) {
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

}  // namespace mfed::detail
