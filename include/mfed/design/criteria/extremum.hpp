/// @file
/// Criteria for finding the best design: information about the extreme value of the latent
/// function.
///
/// This is the closed-form lower bound of Moss, Leslie, González and Rayson (GIBBON, 2021). For a
/// maximum f*, let g = (f* - mean) / sd, r = pdf(g) / cdf(g), and c the correlation of a reading
/// with the latent value. The gain is the mean over f* of -log(1 - c^2 r (g + r)) / 2, in nats. The
/// values of f* are evenly spaced quantiles of the maximum of independent marginals, so the
/// criterion needs no random numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "mfed/core/parallel.hpp"
#include "mfed/design/criteria/criterion.hpp"
#include "mfed/design/criteria/downdates.hpp"

namespace mfed {

/// The candidate whose latent value is expected to be best.
struct Recommendation {
  Index index = 0;
  Eigen::VectorXd design{};
  double mean = 0;
  double sd = 0;
};

namespace detail {

inline double normal_cdf(double z) {
  return std::erfc(-z / std::numbers::sqrt2) / 2;
}

/// r (g + r): the share of its variance that a normal loses when cut off above at g.
inline double truncation_loss(double g) {
  if (g < -30) {
    return 1 - 1 / (g * g);
  }
  const double r = std::exp(-g * g / 2) / std::sqrt(2 * std::numbers::pi) / normal_cdf(g);
  return r * (g + r);
}

/// Quantiles of the largest of independent normals.
template <class T>
std::vector<double> maximum_quantiles(const Eigen::ArrayX<T>& mean, const Eigen::ArrayX<T>& sd) {
  constexpr int kQuantiles = 10;
  const double least = (mean - 2 * sd).maxCoeff();
  const double most = (mean + 8 * sd).maxCoeff();
  std::vector<Index> rivals;
  for (Index i = 0; i < mean.size(); ++i) {
    if (mean[i] + 6 * sd[i] > least && sd[i] > 0) {
      rivals.push_back(i);
    }
  }
  std::vector<double> quantiles(kQuantiles);
  parallel_for(kQuantiles, [&](Index q) {
    const double level = (static_cast<double>(q) + 0.5) / kQuantiles;
    double low = least;
    double high = most;
    for (int halving = 0; halving < 30; ++halving) {
      const double middle = (low + high) / 2;
      double below = 1;
      for (auto i = rivals.begin(); i != rivals.end() && below >= level; ++i) {
        const double z = (middle - mean[*i]) / sd[*i];
        below *= z > 7 ? 1 : normal_cdf(z);
      }
      (below < level ? low : high) = middle;
    }
    at(quantiles, q) = high;
  });
  return quantiles;
}

/// The covariance of each design's signal with its own latent value.
template <JointlyGaussianModel M>
Eigen::VectorXd signal_with_latent(const M& model, const Points& designs, Fidelity fidelity,
                                   const Eigen::VectorXd& latent_variance) {
  if (is_unbiased(model, designs, {&fidelity, 1})) {
    return latent_variance;
  }
  Eigen::VectorXd covariance(designs.rows());
  parallel_blocks(designs.rows(), 16, [&](Index first, Index count) {
    const Points block = designs.middleRows(first, count);
    covariance.segment(first, count) =
        model.signal_covariance(block, fidelity, block, {}).diagonal();
  });
  return covariance;
}

/// The criterion for finding an optimum. `Sign` is 1 for the maximum and -1 for the minimum.
template <int Sign>
struct Extremum {
  template <JointlyGaussianModel M>
  Scorer prepare(const M& model, const Points& domain) const {
    std::vector<double> extremes;
    if (domain.rows() > 0) {
      const auto all = model.predict(domain);
      extremes = maximum_quantiles<double>(Sign * all.mean.array(), all.variance.array().sqrt());
    }
    return [&model, extremes](const Points& designs, std::span<const Fidelity> fidelities) {
      const auto latent = model.predict(designs);
      Eigen::MatrixXd shares(designs.rows(), std::ssize(fidelities));  // c^2
      for (Index k = 0; k < shares.cols(); ++k) {
        shares.col(k) = signal_with_latent(model, designs, at(fidelities, k), latent.variance)
                            .array()
                            .square() /
                        model.reading_variance(designs, at(fidelities, k)).array() /
                        latent.variance.array();
      }
      Gains gains{.value = Eigen::MatrixXd::Zero(shares.rows(), shares.cols())};
      for (Index i = 0; i < shares.rows(); ++i) {
        for (auto best = extremes.begin(); best != extremes.end() && latent.variance[i] > 0;
             ++best) {
          const double loss =
              truncation_loss((*best - Sign * latent.mean[i]) / std::sqrt(latent.variance[i]));
          for (Index k = 0; k < shares.cols(); ++k) {
            gains.value(i, k) -= std::log1p(-std::min(shares(i, k) * loss, 1 - 1e-15));
          }
        }
      }
      gains.value /= 2 * static_cast<double>(extremes.size());
      return gains;
    };
  }

  /// Judged by the posterior of the latent function, so a biased instrument's offset cannot win.
  template <JointlyGaussianModel M>
  Recommendation recommend(const M& model, const Points& candidates) const {
    if (candidates.rows() == 0) {
      reject("there are no candidates to recommend one of");
    }
    const Prediction latent = model.predict(candidates);
    Index best = 0;
    for (Index i = 1; i < candidates.rows(); ++i) {
      best = Sign * latent.mean[i] > Sign * latent.mean[best] ? i : best;
    }
    return {best, candidates.row(best), latent.mean[best], std::sqrt(latent.variance[best])};
  }
};

template <int Sign>
inline constexpr bool kReadsPosteriorOnly<Extremum<Sign>> = true;

}  // namespace detail

/// Seeks the design with the greatest latent value. `recommend(model, candidates)` names it.
using Maximum = detail::Extremum<1>;

/// Seeks the design with the least latent value.
using Minimum = detail::Extremum<-1>;

}  // namespace mfed
