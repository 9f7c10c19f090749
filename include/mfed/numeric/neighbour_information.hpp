/// @file
/// The information in an outcome about the parameters, from draws alone and for any shape of noise.
///
/// It is the mean of log p(y | theta) / p(y). Around an outcome, take the ball that reaches its
/// k-th nearest neighbour among the runs at the same theta, and count the draws from the predictive
/// in it: the two shares estimate that ratio (as Kraskov and others, and Ross, do). The ball's
/// width biases it in proportion to k^(2/d) in d dimensions, which two values of k remove.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "mfed/autodiff/forward/log_gamma.hpp"
#include "mfed/core/random.hpp"
#include "mfed/numeric/particle_gain.hpp"
#include "mfed/numeric/synthetic_density.hpp"

namespace mfed::detail {

/// About how many nats the least Gaussian direction of some runs is from a Gaussian, by its
/// skewness and kurtosis. Each matrix holds the runs at one theta, one to a column.
template <class T = double>
double departure_from_gaussian(const std::vector<Matrix<T>>& samples) {
  std::array<double, kMaxSimulatedNumbers> total{};
  for (const Matrix<T>& runs : samples) {
    const SyntheticDensity<T> fit(runs, runs.cols());
    const auto n = static_cast<double>(runs.cols());
    std::array<std::array<double, 3>, kMaxSimulatedNumbers> moments{};
    for (Index run = 0; run < runs.cols(); ++run) {
      const auto scores = fit.scores(&runs.coeff(0, run));
      for (Index i = 0; i < runs.rows(); ++i) {
        const double z = at(scores, i);
        auto& [second, third, fourth] = at(moments, i);
        second += z * z / n;
        third += z * z * z / n;
        fourth += z * z * z * z / n;
      }
    }
    for (Index i = 0; i < runs.rows(); ++i) {
      // A number that the others fix has no shape. Chance alone adds about 1 / n.
      if (const auto [second, third, fourth] = at(moments, i); second > 1e-3) {
        const double excess = fourth / (second * second) - 3;
        at(total, i) += third * third / std::pow(second, 3) / 12 + excess * excess / 48 - 1 / n;
      }
    }
  }
  return std::ranges::max(total) / static_cast<double>(samples.size());
}

template <class T = double>
class NeighbourInformation {
 public:
  /// Outcomes are one to a column. `noise` holds runs at some thetas, whose spread sets the metric.
  NeighbourInformation(const Matrix<T>& predictive, const std::vector<Matrix<T>>& noise, Rng rng)
      : metric_(metric_of(noise)), rng_(rng), pool_(predictive.cols(), predictive.rows()) {
    const Matrix<T> points = standardised(predictive);
    std::vector<Index> order(static_cast<std::size_t>(points.rows()));
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Index row) { return points(row, 0); });
    for (Index row = 0; row < points.rows(); ++row) {
      pool_.row(row) = points.row(at(order, row));
    }
  }

  /// Adds the runs at one more theta. Neighbouring thetas should be added in turn.
  void add(const Matrix<T>& runs) {
    const Matrix<T> points = standardised(runs);
    // At a hard edge the bias follows the width itself, which matters in one dimension.
    const double power = std::min(2 / static_cast<double>(points.cols()), 1.0);
    const double growth = std::pow(static_cast<double>(kFar) / kNear, power) - 1;
    double nearby = 0;
    double distant = 0;
    for (Index row = 0; row < kCentres; ++row) {
      Squares own = squared_distances(points, 0, points.rows(), points.row(row));
      std::partial_sort(own.data(), own.data() + kFar + 1, own.data() + own.size());
      const T* first = pool_.data();
      const T* last = first + pool_.rows();
      const T reach = std::sqrt(own[kFar]);
      const Squares others = squared_distances(
          pool_, std::lower_bound(first, last, points(row, 0) - reach) - first,
          std::upper_bound(first, last, points(row, 0) + reach) - first, points.row(row));
      const auto log_ratio = [&](Index k) {
        const auto psi = [](Index count) { return digamma(static_cast<double>(count)); };
        return psi(k) - psi(points.rows()) - psi((others < own[k]).count() + 1) +
               psi(pool_.rows() + 1);
      };
      nearby += log_ratio(kNear) / kCentres;
      distant += log_ratio(kFar) / kCentres;
    }
    correction_.add((nearby - distant) / growth);
    information_.add(nearby + (nearby - distant) / growth);
  }

  /// Half of the correction for the ball's width counts as error.
  GainEstimate estimate() const {
    return {
        .value = information_.mean(),
        .standard_error = std::hypot(std::sqrt(information_.variance()), correction_.mean() / 2)};
  }

 private:
  using Squares = Eigen::ArrayX<T>;

  static constexpr Index kNear = 3;
  static constexpr Index kFar = 12;
  static constexpr Index kCentres = 8;  // For each theta.

  static SyntheticDensity<T> metric_of(const std::vector<Matrix<T>>& noise) {
    const Index each = noise.front().cols();
    Matrix<T> pooled(noise.front().rows(), each * std::ssize(noise));
    for (Index i = 0; i < std::ssize(noise); ++i) {
      for (Index row = 0; row < pooled.rows(); ++row) {
        const T shift = at(noise, i).row(row).mean() - noise.front()(row, 0);
        for (Index run = 0; run < each; ++run) {
          pooled(row, i * each + run) = at(noise, i)(row, run) - shift;
        }
      }
    }
    return {pooled, pooled.cols()};
  }

  /// One outcome to a row. A little noise breaks ties, and changes no information.
  Matrix<T> standardised(const Matrix<T>& outcomes) {
    Matrix<T> points(outcomes.cols(), outcomes.rows());
    for (Index row = 0; row < points.rows(); ++row) {
      const auto scores = metric_.scores(&outcomes.coeff(0, row));
      for (Index i = 0; i < points.cols(); ++i) {
        points(row, i) = at(scores, i) + (1e-7 + 1e-10 * std::abs(at(scores, i))) * rng_.uniform();
      }
    }
    return points;
  }

  static Squares squared_distances(const Matrix<T>& points, Index first, Index last,
                                   const Point& centre) {
    Squares sum = Squares::Zero(last - first);
    for (Index i = 0; i < points.cols(); ++i) {
      sum += (points.col(i).segment(first, last - first).array() - centre[i]).square();
    }
    return sum;
  }

  SyntheticDensity<T> metric_;
  Rng rng_;
  Matrix<T> pool_;  // The predictive draws, in the order of their first coordinate.
  OrderedMean information_;
  OrderedMean correction_;
};

}  // namespace mfed::detail
