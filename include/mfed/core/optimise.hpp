/// @file
/// Climbs a smooth function of a few variables by the BFGS method.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "mfed/core/eigen.hpp"

namespace mfed::detail {

struct Slope {
  double value = -std::numeric_limits<double>::infinity();
  Eigen::VectorXd gradient{};

  bool usable() const { return std::isfinite(value) && gradient.allFinite(); }
};

struct Summit {
  Eigen::VectorXd point;
  double value;
  bool converged = false;
};

/// The variables should have a scale of about 1. It stops when less than `tolerance` is left to
/// gain.
inline Summit climb(const std::function<Slope(const Eigen::VectorXd&)>& function,
                    Eigen::VectorXd point, double tolerance) {
  constexpr int kMostSteps = 200;
  constexpr double kLongestStep = 1.5;
  Slope here = function(point);
  if (!here.usable() || point.size() == 0) {
    return {std::move(point), here.usable() ? here.value : Slope{}.value, here.usable()};
  }
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(point.size(), point.size());
  for (int iteration = 0, calm = 0; iteration < kMostSteps; ++iteration) {
    Eigen::VectorXd step = inverse.lazyProduct(here.gradient);
    calm = step.dot(here.gradient) < tolerance ? calm + 1 : 0;
    if (calm == 2 || step.isZero(0)) {
      return {std::move(point), here.value, true};
    }
    step *= std::min(1.0, kLongestStep / step.cwiseAbs().maxCoeff());
    Slope there = function(point + step);
    while (!there.usable() || there.value < here.value + 1e-4 * step.dot(here.gradient)) {
      const double promise = step.dot(here.gradient);
      if (promise < tolerance * 1e-2) {
        return {std::move(point), here.value, true};  // Rounding hides whatever is left.
      }
      // Go to the top of the parabola through what is known.
      step *= there.usable()
                  ? std::clamp(promise / (2 * (here.value + promise - there.value)), 0.1, 0.5)
                  : 0.25;
      there = function(point + step);
    }
    const Eigen::VectorXd change = here.gradient - there.gradient;
    if (const double curvature = change.dot(step); curvature > 1e-10 * step.squaredNorm()) {
      if (iteration == 0) {
        inverse *= std::min(1.0, 4 * curvature / change.squaredNorm());
      }
      const Eigen::VectorXd bent = inverse.lazyProduct(change);
      const Eigen::VectorXd half =
          ((1 + change.dot(bent) / curvature) / 2 * step - bent) / curvature;
      inverse += half.lazyProduct(step.transpose()) + step.lazyProduct(half.transpose());
    } else {
      inverse *= 2;
    }
    point += step;
    here = std::move(there);
  }
  return {std::move(point), here.value};
}

}  // namespace mfed::detail
