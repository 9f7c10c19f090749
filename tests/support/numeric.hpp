/// @file
/// Random inputs, comparisons, and the textbook algebra that the tuned code is checked against.
#pragma once

#include <cmath>
#include <initializer_list>
#include <limits>

#include "mfed/core/eigen.hpp"
#include "mfed/core/random.hpp"

namespace test {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using mfed::Index;

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline VectorXd vec(std::initializer_list<double> values) {
  return Eigen::Map<const VectorXd>(values.begin(), std::ssize(values));
}

inline MatrixXd uniform(mfed::Rng& rng, Index rows, Index columns, double low = 0,
                        double high = 1) {
  MatrixXd values(rows, columns);
  for (Index k = 0; k < values.size(); ++k) {
    values(k) = rng.uniform(low, high);
  }
  return values;
}

/// The largest absolute difference; infinite if the shapes differ or a value is NaN.
inline double distance(const MatrixXd& a, const MatrixXd& b) {
  if (a.rows() != b.rows() || a.cols() != b.cols() || a.hasNaN() || b.hasNaN()) {
    return kInfinity;
  }
  return a.size() == 0 ? 0 : (a - b).cwiseAbs().maxCoeff();
}

inline MatrixXd product(const MatrixXd& a, const MatrixXd& b) {
  return a.lazyProduct(b);
}

struct Inverse {
  MatrixXd matrix;
  double log_determinant = 0;
};

/// Gauss-Jordan elimination of a positive definite matrix.
inline Inverse invert(MatrixXd a) {
  Inverse result{.matrix = MatrixXd::Identity(a.rows(), a.rows())};
  for (Index j = 0; j < a.rows(); ++j) {
    const double pivot = a(j, j);
    result.log_determinant += std::log(pivot);
    a.row(j) /= pivot;
    result.matrix.row(j) /= pivot;
    for (Index i = 0; i < a.rows(); ++i) {
      const double factor = i == j ? 0 : a(i, j);
      a.row(i) -= factor * a.row(j);
      result.matrix.row(i) -= factor * result.matrix.row(j);
    }
  }
  return result;
}

/// A kernel's values between all rows of `a` and of `b`, one call each.
template <class Kernel>
MatrixXd gram(const Kernel& kernel, const MatrixXd& a, const MatrixXd& b) {
  MatrixXd values(a.rows(), b.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < b.rows(); ++j) {
      values(i, j) = kernel(a.row(i), b.row(j));
    }
  }
  return values;
}

/// logdet(I + R C R) / 2, with R = diag(noise)^(-1/2).
inline double logdet_gain(MatrixXd covariance, const VectorXd& noise) {
  covariance.diagonal() += noise;
  return (invert(covariance).log_determinant - noise.array().log().sum()) / 2;
}

}  // namespace test
