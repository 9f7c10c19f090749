/// @file
/// The covariance of a gene across a tissue.
///
/// A point is a spot's position followed by its features. With r the distance between two positions
/// in a fitted metric, and d the difference of their features, the covariance is
///
///     (1 - share) S(r^2) + share S(reach r^2) exp(-sum_j relevance_j d_j^2),
///
/// where S is a stationary correlation. The second part lets spots that look alike be alike over a
/// longer distance. Without features it is a second scale of variation.
#pragma once

#include <cmath>

#include "mfed/core/checks.hpp"
#include "mfed/models/kernels/stationary.hpp"

namespace mfed::detail {

/// A kernel of variance 1, with the noise of the genes that share it.
struct TissueKernel {
  Eigen::MatrixXd stretch{};  ///< Symmetric. It takes positions to units of the length scale.
  KernelShape shape = KernelShape::matern32;
  double noise = 0.2;  ///< The variance for one spot at the highest fidelity.
  double share = 0;
  double reach = 1;
  Eigen::VectorXd relevance{};

  /// The two parts of the covariance with one point, and their slopes in r^2.
  struct Column {
    Eigen::ArrayXd square;  ///< r^2.
    Eigen::ArrayXd nearby;
    Eigen::ArrayXd nearby_slope;
    Eigen::ArrayXd distant;
    Eigen::ArrayXd distant_slope;
  };

  /// Points in the units in which `fill` takes them.
  Eigen::MatrixXd scaled(const Points& points) const {
    Eigen::MatrixXd result(points.rows(), stretch.rows() + relevance.size());
    result.leftCols(stretch.rows()) = points.leftCols(stretch.rows()).lazyProduct(stretch);
    result.rightCols(relevance.size()) =
        points.rightCols(relevance.size()) * relevance.cwiseSqrt().asDiagonal();
    return result;
  }

  /// The covariances of scaled points with one more.
  void fill(const Points& points, const Point& other, bool slopes, Column& column) const {
    const auto sum_squares = [&](Index first, Index end, Eigen::ArrayXd& sum) {
      sum.setZero(points.rows());
      for (Index axis = first; axis < end; ++axis) {
        sum += (points.col(axis).array() - other[axis]).square();
      }
    };
    sum_squares(0, stretch.rows(), column.square);
    column.nearby.setZero(points.rows());
    correlate(column.square, 1, 1 - share, column.nearby, slopes ? &column.nearby_slope : nullptr);
    sum_squares(stretch.rows(), points.cols(), column.distant);
    correlate(column.square, reach, share, column.distant,
              slopes ? &column.distant_slope : nullptr);
  }

  /// The covariance of each of `rows` with each of `columns`.
  Eigen::MatrixXd operator()(const Points& rows, const Points& columns) const {
    const Eigen::MatrixXd down = scaled(rows);
    const Eigen::MatrixXd across = scaled(columns);
    Eigen::MatrixXd result(rows.rows(), columns.rows());
    Column column;
    for (Index i = 0; i < across.rows(); ++i) {
      fill(down, across.row(i), false, column);
      result.col(i) = column.nearby + column.distant;
    }
    return result;
  }

 private:
  /// Replaces `value` by height S(factor square) exp(-value).
  void correlate(const Eigen::ArrayXd& square, double factor, double height, Eigen::ArrayXd& value,
                 Eigen::ArrayXd* slope) const {
    constexpr double kFarthest = 80;  // Products of smaller correlations would underflow slowly.
    const Profile profile = profile_of(shape);
    const double rate = profile.stretch * factor;
    const bool gaussian = shape == KernelShape::squared_exponential;
    Eigen::ArrayXd t = rate * square;
    if (!gaussian) {
      t = t.sqrt();
    }
    value = height * (-(t + value).min(kFarthest)).exp();
    if (slope != nullptr && gaussian) {
      *slope = -rate * value;
    } else if (slope != nullptr) {
      *slope = rate / 2 * value *
               ((profile.linear - 1) / t.max(1e-9) + 2 * profile.quadratic - profile.linear -
                profile.quadratic * t);
    }
    value *= 1 + t * (profile.linear + t * profile.quadratic);
  }
};

}  // namespace mfed::detail
