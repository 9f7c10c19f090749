/// @file
/// Replaces many readings by a few that say the same about the function at the inducing points.
///
/// With L L' the kernel among the inducing points Z and w(x) = L^-1 k(Z, x), the function is
/// w(x)' u, with u standard normal, plus a residual of variance r(x) = k(x, x) - |w(x)|^2. Each
/// reading's residual is taken as further noise (FITC), so its variance is d = s2 / zeta + r. The
/// likelihood of u is then exp(b' u - u' G u / 2) times a constant, with G = sum w w' / d and
/// b = sum w y / d. That is also the likelihood of one pseudo-observation at each inducing point,
/// with the values L G^-1 b and the noise covariance L G^-1 L'. An exact process conditioned on
/// those keeps its residual, so far from them its variance is the prior's.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "mfed/models/gaussian/kernel_posterior.hpp"
#include "mfed/numeric/inner_products.hpp"

namespace mfed::detail {

/// What a summary of readings leaves out.
struct Remainder {
  double log_evidence = 0;  ///< That of the readings, less that of their pseudo-observations.
  double unresolved = 0;    ///< The sum of r over the tempered noise.
  double jitter = 0;        ///< The most that was added to a reading's noise.
};

/// The matrix [G b; b' sum y y / d], from one block of readings at a time.
template <Kernel K>
Eigen::MatrixXd information_of(const KernelPosterior<K>& basis, const Points& designs,
                               const Eigen::VectorXd& values, const Eigen::VectorXd& noise,
                               Remainder& remainder) {
  constexpr Index kBlock = 384;
  const Index size = basis.size();
  InnerProducts<> products(size + 1);
  Tiles scaled = zero_tiles(size + 1, kBlock);
  const Eigen::VectorXd priors = prior_variances(basis.kernel(), designs);
  Eigen::VectorXd residual(designs.rows());
  Eigen::VectorXd stable(designs.rows());
  for (Index start = 0; start < designs.rows(); start += kBlock) {
    const Index depth = std::min(kBlock, designs.rows() - start);
    parallel_blocks(depth, Cholesky::kGroup * kLanes, [&](Index first, Index count) {
      const Tiles w = basis.whiten(designs.middleRows(start + first, count));
      std::array<double, Cholesky::kGroup * kLanes> explained{};
      for (Index tile = 0; tile < w.count(); ++tile) {
        subtract_squares(w.tile(tile), 0, size, explained.data() + tile * kLanes);
      }
      for (Index i = 0, row = start + first; i < count; ++i, ++row) {
        const double prior = priors[row];
        residual[row] = std::max(prior + at(explained, i), 0.0);
        stable[row] = std::max(noise[row], least_noise(size, prior));
        const double weight = 1 / std::sqrt(stable[row] + residual[row]);
        for (Index k = 0; k < size; ++k) {
          scaled(k, first + i) = weight * w(i, k);
        }
        scaled(size, first + i) = weight * values[row];
      }
    });
    products.add(scaled, depth);
  }
  for (Index row = 0; row < designs.rows(); ++row) {
    remainder.log_evidence += normal_log_density(0, std::sqrt(stable[row] + residual[row]));
    remainder.unresolved += residual[row] / stable[row];
    remainder.jitter = std::max(remainder.jitter, stable[row] - noise[row]);
  }
  return products.matrix();
}

/// Conditions `posterior` on the pseudo-observations for `values`, read at `designs` with the
/// variances `noise`. The sites of `basis`, which has the same kernel, are the inducing points.
template <Kernel K>
Remainder add_summary(KernelPosterior<K>& posterior, const KernelPosterior<K>& basis,
                      const Points& designs, const Eigen::VectorXd& values,
                      const Eigen::VectorXd& noise) {
  // Added to G, so that a pseudo-observation about which the readings say nothing has a finite
  // noise.
  constexpr double kLeastInformation = 1e-6;
  const Index size = basis.size();
  Remainder remainder;
  std::vector<double> whitened;                             // R^-1 b, where R R' = G.
  Tiles spread = zero_tiles(size, Cholesky::padded(size));  // R^-1 L'
  {
    const Eigen::MatrixXd information = information_of(basis, designs, values, noise, remainder);
    if (!information.allFinite()) {
      throw NumericalError("the summary of the readings is not finite; the kernel must be");
    }
    const Cholesky root = factorise(information, size, [&](Index row, double rest) {
      return std::max(rest, 0.0) + kLeastInformation + least_noise(row, information(row, row));
    });
    remainder.log_evidence -= information(size, size) / 2;
    for (Index i = 0; i < size; ++i) {
      root.extend_solution(whitened, information(i, size));
      remainder.log_evidence -=
          normal_log_density(whitened.back(), basis.factor()(i, i) / root(i, i));
      for (Index k = 0; k <= i; ++k) {
        spread(i, k) = basis.factor()(i, k);
      }
    }
    parallel_blocks(spread.count(), Cholesky::kGroup, [&](Index first, Index count) {
      root.solve(spread, first, first + count, 0, size);
    });
  }
  InnerProducts<> products(size);
  products.add(spread, size);
  Eigen::VectorXd pseudo_values = Eigen::VectorXd::Zero(size);
  for (Index i = 0; i < size; ++i) {
    for (Index k = 0; k < size; ++k) {
      pseudo_values[i] += spread(i, k) * at(whitened, k);
    }
  }
  posterior.add(basis.designs(), pseudo_values, Eigen::VectorXd::Zero(size), products.matrix());
  return remainder;
}

}  // namespace mfed::detail
