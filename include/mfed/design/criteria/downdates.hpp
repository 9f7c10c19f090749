/// @file
/// Variances of a table of readings, kept up to date pick after pick with no solve for any of them.
///
/// Reading y lowers the variance of any z by Cov(z, y)^2 / Var(y). That covariance is a sum of
/// kernel values, so a pick costs O(n) for each candidate where scoring it anew costs O(n^2).
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "mfed/core/checks.hpp"
#include "mfed/design/criteria/information_gain.hpp"
#include "mfed/design/results.hpp"

namespace mfed::detail {

/// Whether every instrument's signal is the latent function itself.
template <JointlyGaussianModel M>
bool is_unbiased(const M& model, const Points& designs, std::span<const Fidelity> fidelities) {
  return has_gaussian_gain(model, designs.topRows(std::min<Index>(1, designs.rows())), fidelities);
}

/// A column for each instrument's signal: `column(fidelity)`, called once if all have the same one.
template <JointlyGaussianModel M, class Column>
Eigen::MatrixXd for_each_signal(const M& model, const Points& designs,
                                std::span<const Fidelity> fidelities, const Column& column) {
  const bool same = fidelities.size() > 1 && is_unbiased(model, designs, fidelities);
  Eigen::MatrixXd table(designs.rows(), std::ssize(fidelities));
  for (Index k = 0; k < table.cols(); ++k) {
    if (k > 0 && same) {
      table.col(k) = table.col(0);
    } else {
      table.col(k) = column(at(fidelities, k));
    }
  }
  return table;
}

/// The variance of a new reading of each design on each instrument.
template <JointlyGaussianModel M>
Eigen::MatrixXd reading_variances(const M& model, const Points& designs,
                                  std::span<const Fidelity> fidelities) {
  const bool unbiased = is_unbiased(model, designs, fidelities);
  const Eigen::VectorXd latent = unbiased ? model.predict(designs).variance : Eigen::VectorXd();
  Eigen::MatrixXd table(designs.rows(), std::ssize(fidelities));
  for (Index k = 0; k < table.cols(); ++k) {
    if (unbiased) {
      table.col(k) = latent.array() + fast_paths_of(model).noise_variance / at(fidelities, k).zeta;
    } else {
      table.col(k) = model.reading_variance(designs, at(fidelities, k));
    }
  }
  return table;
}

/// What a reading does to some signals.
struct Loading {
  /// Their covariances with it, over `sd`. The squares are what it takes from their variances, and
  /// each mean moves by its value times the reading's standard score.
  Eigen::VectorXd values;
  double sd;  ///< Of the reading.
};

/// A model whose `observe` is not exact conditioning has a member `loading`, to say what it does.
template <JointlyGaussianModel M>
Loading loading_of(const M& model, const Points& designs, Fidelity fidelity, const Pick& pick) {
  if constexpr (requires {
                  { model.loading(designs, fidelity, pick) } -> std::same_as<Loading>;
                }) {
    return model.loading(designs, fidelity, pick);
  } else {
    const Eigen::MatrixXd design = as_row(pick.design);
    const double sd = std::sqrt(model.reading_variance(design, pick.fidelity)[0]);
    return {model.signal_covariance(designs, fidelity, design, pick.fidelity) / sd, sd};
  }
}

}  // namespace mfed::detail
