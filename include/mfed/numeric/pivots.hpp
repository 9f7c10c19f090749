/// @file
/// The first steps of a pivoted Cholesky factorisation: a few variables that stand for many.
#pragma once

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "mfed/core/eigen.hpp"
#include "mfed/core/function_ref.hpp"

namespace mfed::detail {

/// Some of a set of Gaussian variables, and what they explain of all.
struct Pivots {
  std::vector<Index> rows{};
  Eigen::MatrixXd root{};  ///< A column for each. R R' is the covariance that they explain.
  Eigen::VectorXd rest{};  ///< The variances that they leave.
};

/// The row with the highest `score(row)`, if any is positive.
template <class Score>
std::optional<Index> highest_scoring(Index rows, const Score& score) {
  std::optional<Index> best;
  double highest = 0;
  for (Index row = 0; row < rows; ++row) {
    if (const double own = score(row); own > highest) {
      highest = own;
      best = row;
    }
  }
  return best;
}

/// Takes up to `most` pivots, for as long as `choose(rest)` names one. `covariance(row)` gives a
/// variable's covariances with all; its own entry is not used.
template <class = void>
Pivots choose_pivots(Eigen::VectorXd variances, Index most,
                     FunctionRef<Eigen::VectorXd(Index)> covariance,
                     FunctionRef<std::optional<Index>(const Eigen::VectorXd&)> choose) {
  Pivots found{{}, Eigen::MatrixXd(variances.size(), most), std::move(variances)};
  Eigen::MatrixXd& root = found.root;
  for (Index rank = 0; rank < most; ++rank) {
    const std::optional<Index> pivot = choose(found.rest);
    if (!pivot) {
      break;
    }
    Eigen::VectorXd column = covariance(*pivot);
    for (Index k = 0; k < rank; ++k) {
      column -= root(*pivot, k) * root.col(k);
    }
    column[*pivot] = found.rest[*pivot];
    root.col(rank) = column / std::sqrt(found.rest[*pivot]);
    found.rest -= root.col(rank).cwiseAbs2();
    found.rest[*pivot] = 0;
    found.rows.push_back(*pivot);
  }
  root.conservativeResize(Eigen::NoChange, std::ssize(found.rows));
  return found;
}

}  // namespace mfed::detail
