/// @file
/// The one finite-difference check, for every mode of differentiation and every layer above it.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "mfed/core/eigen.hpp"
#include "support/catch.hpp"

namespace test {

struct Differences {
  double step = 1e-3;       ///< The function must be smooth for two steps either way.
  double tolerance = 1e-7;  ///< Relative to the derivative, or absolute if that is below 1.
};

/// The derivative of `f` at 0, by central differences of fourth order.
inline double difference(const std::function<double(double)>& f, double step) {
  return (8 * (f(step) - f(-step)) - (f(2 * step) - f(-2 * step))) / (12 * step);
}

/// Checks that `claimed` is the derivative of `f` at 0. A second derivative is checked as the
/// derivative of a first one.
inline void check_derivative(const std::function<double(double)>& f, double claimed,
                             const Differences& options = {}) {
  const double expected = difference(f, options.step);
  CHECK_THAT(claimed, WithinAbs(expected, options.tolerance * std::max(1.0, std::abs(expected))));
}

/// Checks that `claimed` is the gradient of `f()` by the entries of `x`, a matrix or vector of
/// doubles that `f` reads. Each entry is moved in turn and put back.
template <class Entries>
void check_gradient(const std::function<double()>& f, Entries& x, const Eigen::MatrixXd& claimed,
                    const Differences& options = {}) {
  REQUIRE(claimed.rows() == x.rows());
  REQUIRE(claimed.cols() == x.cols());
  for (mfed::Index column = 0; column < x.cols(); ++column) {
    for (mfed::Index row = 0; row < x.rows(); ++row) {
      CAPTURE(row, column);
      const double centre = x(row, column);
      const auto moved = [&](double shift) {
        x(row, column) = centre + shift;
        return f();
      };
      check_derivative(moved, claimed(row, column), options);
      x(row, column) = centre;
    }
  }
}

}  // namespace test
