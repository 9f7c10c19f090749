/// @file
/// Bounds a reading's squared covariances with many points by its covariances with a few.
///
/// Let C be the covariance of the weighted latent values at all the points, F F' the part that a
/// few pivots explain, and R = C - F F' the rest. Take any t above the greatest eigenvalue of R. If
/// a signal of variance v has the covariances c with all the values, and a with the whitened
/// pivots,
///
///     |c|^2  <=  t v + a' (t F' (t I - R)^-1 F - t I) a.
///
/// This holds for any signal, and so also for what is left of one after further readings. The same
/// form therefore serves for every pick of a plan.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "mfed/core/random.hpp"
#include "mfed/numeric/gaussian.hpp"
#include "mfed/numeric/inner_products.hpp"
#include "mfed/numeric/pivots.hpp"

namespace mfed::detail {

/// The bound is `rest` v + b' `form` b, where b holds the covariances with the points at `rows`.
struct Landmarks {
  std::vector<Index> rows{};
  Eigen::MatrixXd form{};
  double rest = 0;
};

/// b' `form` b for each row b of `terms`. The form is symmetric.
template <class = void>
Eigen::VectorXd quadratic_forms(const Eigen::MatrixXd& terms, const Eigen::MatrixXd& form) {
  constexpr Index kRows = kPackSize == 8 ? 8 : 4;
  const Tiles tiles(terms);
  const Index size = form.rows();
  Eigen::VectorXd sums(tiles.count() * kLanes);
  for (Index tile = 0; tile < tiles.count(); ++tile) {
    const double* own = tiles.tile(tile);
    Pack left{};
    Pack right{};
    // Twice what lies left of the diagonal block, and that block once.
    const auto add_rows = [&]<Index Rows>(Index first) {
      static constexpr std::array<double, Rows * kLanes> kZeros{};
      Accumulator<Rows> sum(kZeros.data());
      sum.subtract(&form(first, 0), size, own, first);
      for (std::size_t i = 0; i < Rows; ++i) {
        sum.left[i] *= 2;
        sum.right[i] *= 2;
      }
      sum.subtract(&form(first, first), size, own + first * kLanes, Rows);
      for (Index i = 0; i < Rows; ++i) {
        left -= at(sum.left, i) * load(own + (first + i) * kLanes);
        right -= at(sum.right, i) * load(own + (first + i) * kLanes + kPackSize);
      }
    };
    Index first = 0;
    for (; first + kRows <= size; first += kRows) {
      add_rows.template operator()<kRows>(first);
    }
    for (; first < size; ++first) {
      add_rows.template operator()<1>(first);
    }
    store(&sums[tile * kLanes], left);
    store(&sums[tile * kLanes + kPackSize], right);
  }
  return sums.head(terms.rows());
}

/// Takes F F' from the lower triangle of `covariance`.
template <class = void>
void remove_explained(Eigen::MatrixXd& covariance, const Points& root) {
  const Tiles tiles(root);
  parallel_for(tiles.count(), [&](Index column) {
    const Index left = column * kLanes;
    for (Index top = left; top < covariance.rows(); top += kLanes) {
      Eigen::Matrix<double, kLanes, kLanes> negated = decltype(negated)::Zero();
      subtract_products(tiles.tile(column), tiles.tile(top / kLanes), root.cols(), negated.data());
      const Index rows = std::min(kLanes, covariance.rows() - top);
      const Index columns = std::min(kLanes, covariance.rows() - left);
      covariance.block(top, left, rows, columns) += negated.topLeftCorner(rows, columns);
    }
  });
}

/// A little below the greatest eigenvalue of a covariance, from its lower triangle.
template <class = void>
double greatest_eigenvalue(const Eigen::MatrixXd& lower) {
  constexpr int kSteps = 8;
  Rng rng;
  Eigen::VectorXd vector = Eigen::VectorXd::NullaryExpr(lower.rows(), [&] { return rng.normal(); });
  for (int step = 0; step < kSteps; ++step) {
    const Eigen::VectorXd unit = vector.normalized();
    vector.setZero();
    for (Index j = 0; j < lower.cols(); ++j) {
      const auto column = lower.col(j).tail(lower.rows() - j);
      vector[j] += column.dot(unit.tail(column.size())) - column[0] * unit[j];
      vector.tail(column.size()) += unit[j] * column;
    }
  }
  return vector.norm();
}

/// The factor of t I - R, which proves that t is above every eigenvalue of R. `negated` is -R, and
/// `shift` is t, which is doubled up to twice if it is too small.
template <class = void>
std::optional<Cholesky> factorise_shifted(const Eigen::MatrixXd& negated, double& shift) {
  for (int attempt = 0; attempt < 3; ++attempt, shift *= 2) {
    bool definite = true;
    Cholesky factor = factorise(negated, negated.rows(), [&](Index /*row*/, double left) {
      definite = definite && left + shift > 1e-6 * shift;
      return definite ? left + shift : HUGE_VAL;
    });
    if (definite) {
      return factor;
    }
  }
  return std::nullopt;
}

/// Chooses up to `most` landmarks, until the greatest eigenvalue that they leave is the share
/// `enough` of the most that knowing one point would explain. There are none if they leave so much
/// that the bound is of no use. `covariance` is that of the latent values, and `weights` are those
/// of their squares.
template <class = void>
std::optional<Landmarks> choose_landmarks(Eigen::MatrixXd covariance,
                                          const Eigen::VectorXd& weights, Index most,
                                          double enough) {
  constexpr Index kStep = 64;
  constexpr double kUseless = 1;
  constexpr double kLeastPivot = 1e-6;  // Smaller ones would magnify rounding errors.
  const Index size = covariance.rows();
  const Eigen::VectorXd scales = weights.cwiseSqrt();
  for (Index j = 0; j < size; ++j) {
    covariance.col(j) = covariance.col(j).cwiseProduct(scales[j] * scales);
  }
  const double least = kLeastPivot * covariance.diagonal().maxCoeff();
  double unit = 0;
  for (Index j = 0; j < size; ++j) {
    unit = std::max(unit, covariance.col(j).squaredNorm() / std::max(covariance(j, j), least));
  }
  Pivots pivots = choose_pivots(
      covariance.diagonal(), most, [&](Index j) -> Eigen::VectorXd { return covariance.col(j); },
      [&](const Eigen::VectorXd& rest) {
        return highest_scoring(size, [&](Index j) { return rest[j] - least; });
      });
  Index count = 0;
  double rest = HUGE_VAL;
  while (count < pivots.root.cols() && rest > enough * unit) {
    const Index more = std::min(kStep, pivots.root.cols() - count);
    remove_explained(covariance, pivots.root.middleCols(count, more));
    rest = greatest_eigenvalue(covariance);
    count += more;
  }
  if (count == 0 || rest > kUseless * unit) {
    return std::nullopt;
  }
  pivots.rows.resize(static_cast<std::size_t>(count));
  rest = std::max(1.4 * rest, 1e-3 * unit);
  covariance = -covariance;
  const std::optional<Cholesky> factor = factorise_shifted(covariance, rest);
  if (!factor) {
    return std::nullopt;
  }
  Tiles solved = zero_tiles(count, Cholesky::padded(size));
  for (Index k = 0; k < count; ++k) {
    for (Index j = 0; j < size; ++j) {
      solved(k, j) = pivots.root(j, k);
    }
  }
  parallel_blocks(solved.count(), Cholesky::kGroup, [&](Index first, Index tiles) {
    factor->solve(solved, first, first + tiles, 0, size);
  });
  InnerProducts<> products(count);
  products.add(solved, size);
  Eigen::MatrixXd form = rest * products.matrix();
  form.diagonal().array() -= rest;
  // The pivots' rows of F are a triangle that turns a into the weighted covariances.
  for (int side = 0; side < 2; ++side) {
    for (Index j = count - 1; j >= 0; --j) {
      for (Index k = j + 1; k < count; ++k) {
        form.col(j) -= pivots.root(at(pivots.rows, k), j) * form.col(k);
      }
      form.col(j) /= pivots.root(at(pivots.rows, j), j);
    }
    for (Index j = 0; j < count; ++j) {
      form.col(j) *= scales[at(pivots.rows, j)];
    }
    form.transposeInPlace();
  }
  mirror_lower(form);
  return Landmarks{std::move(pivots.rows), std::move(form), rest};
}

}  // namespace mfed::detail
