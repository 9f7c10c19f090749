/// @file
/// One hypothesis of how the classes move, with a Kalman filter for where they are under it.
///
/// The state is each prototype's mean and velocity. All coordinates share one covariance P between
/// those, in units of the noise's variance. A frame is shared among the prototypes by their Student
/// densities, and counts for each as a reading of that precision, or less if it is an outlier.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "mfed/core/checks.hpp"
#include "mfed/ecbnn/network/drift.hpp"
#include "mfed/ecbnn/stream/verdict.hpp"

namespace mfed::detail {

/// How the prototypes are supposed to move in one frame. The two variances are in units of the
/// noise's. The shares say how much of a move is common to all prototypes, and how much is a linear
/// map such as a turn; the rest is each class's own.
struct Dynamics {
  double wander = 0;
  double acceleration = 0;
  double common = 0;
  double linear = 0;
};

/// The covariance between the prototypes' moves, with a mean variance of 1.
inline Eigen::MatrixXd kinship(const ClassMap& map, Index classes, const Dynamics& dynamics) {
  const Index count = map.prototypes();
  Eigen::MatrixXd result(count, count);
  ad::assign_product(result, map.means, map.means, {.left = true});
  double trace = 1e-12;
  for (Index i = 0; i < count; ++i) {
    trace += result(i, i) / static_cast<double>(count);
  }
  const Index each = count / classes;
  for (Index j = 0; j < count; ++j) {
    for (Index i = 0; i < count; ++i) {
      const double own = i / each == j / each ? 1 - dynamics.common - dynamics.linear : 0;
      result(i, j) = dynamics.common + dynamics.linear * result(i, j) / trace + own;
    }
  }
  return result;
}

/// The estimate under one hypothesis.
struct ClassTrack {
  Eigen::MatrixXd means{};       ///< A column for each prototype, and then one for each velocity.
  Eigen::MatrixXd covariance{};  ///< Between those columns.
  double scale = 1;              ///< The noise's variance.
  std::vector<double> shares{};  ///< Of each prototype in the latest frame,
  std::vector<double> distances{};  ///< and the frame's square distance from each.

  Index prototypes() const { return std::ssize(shares); }

  void reset(const ClassMap& map, const Eigen::MatrixXd& start) {
    const Index count = map.prototypes();
    means.resize(map.leading(), 2 * count);
    std::fill_n(std::copy_n(start.data(), start.size(), means.data()), start.size(), 0);
    covariance.resize(2 * count, 2 * count);
    std::fill_n(covariance.data(), covariance.size(), 0);
    scale = map.scale;
    shares.assign(static_cast<std::size_t>(count), 0);
    distances = shares;
  }

  void predict(const Dynamics& dynamics, const Eigen::MatrixXd& kin) {
    constexpr double kKeptVelocity = 0.998;
    const Index n = prototypes();
    const double kept = dynamics.acceleration > 0 ? kKeptVelocity : 0;
    double* velocities = &means(0, n);
    for (Index i = 0; i < n * means.rows(); ++i) {
      velocities[i] *= kept;
      means.data()[i] += velocities[i];
    }
    Eigen::MatrixXd& p = covariance;
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) {
        const double both = kept * kept * p(n + i, n + j);
        p(i, j) += kept * (p(i, n + j) + p(n + i, j)) + both + dynamics.wander * kin(i, j);
        p(i, n + j) = kept * p(i, n + j) + both;
        p(n + i, j) = kept * p(n + i, j) + both;
        p(n + i, n + j) = both + dynamics.acceleration * kin(i, j);
      }
    }
    limit_variances();
  }

  /// Shares the frame among the prototypes, and returns its log density.
  double weigh(const ClassMap& map, const double* point, std::span<const double> log_priors) {
    const auto size = static_cast<double>(means.rows());
    for (Index c = 0; c < prototypes(); ++c) {
      at(distances, c) = square_distance(means.rows(), point, &means(0, c));
      const double variance = scale * (1 + covariance(c, c));
      at(shares, c) = at(log_priors, c) - size / 2 * std::log(variance) -
                      (map.tails + size) / 2 * std::log1p(at(distances, c) / map.tails / variance);
    }
    return exponentiate_logs(shares);
  }

  void correct(const ClassMap& map, const double* point) {
    constexpr double kScalePace = 0.01;
    constexpr double kLeastScale = 0.05;  // Of the source's.
    constexpr double kLeastShare = 0.05;  // Crumbs of a common class would draw an absent one in.
    const auto size = static_cast<double>(means.rows());
    std::array<double, ClassMap::kMaxPrototypes> precisions{};
    double seen = 0;
    for (Index c = 0; c < prototypes(); ++c) {
      const double square = at(distances, c) / (1 + covariance(c, c));
      const double trust = (map.tails + size) / (map.tails + square / scale);
      seen += at(shares, c) * trust * square / size;
      at(precisions, c) = at(shares, c) * std::min(trust, 1.0);
    }
    scale = std::max(scale + kScalePace * (seen - scale), kLeastScale * map.scale);
    for (Index c = 0; c < prototypes(); ++c) {
      if (at(shares, c) > kLeastShare && covariance(c, c) > 0) {
        read(c, point, at(precisions, c));
      }
    }
  }

  /// Gives each of two classes the other's prototypes. Each class has `each`.
  void exchange(Index one, Index other, Index each) {
    for (Index k = 0; k < 2 * each; ++k) {
      const Index offset = k / each * prototypes() + k % each;
      const Index a = one * each + offset;
      const Index b = other * each + offset;
      std::swap_ranges(&means(0, a), &means(0, a) + means.rows(), &means(0, b));
      for (Index i = 0; i < covariance.rows(); ++i) {
        std::swap(covariance(i, a), covariance(i, b));
      }
      for (Index i = 0; i < covariance.rows(); ++i) {
        std::swap(covariance(a, i), covariance(b, i));
      }
      if (k < each) {
        std::swap(at(shares, a), at(shares, b));
      }
    }
  }

 private:
  /// The Kalman update for one reading of prototype c.
  void read(Index c, const double* point, double precision) {
    std::array<double, 2 * ClassMap::kMaxPrototypes> column{};
    const Index count = covariance.rows();
    std::copy_n(&covariance(0, c), count, column.begin());
    const double gain = precision / (1 + precision * covariance(c, c));
    for (Index i = 0; i < means.rows(); ++i) {
      const double step = gain * (point[i] - means(i, c));
      for (Index j = 0; j < count; ++j) {
        means(i, j) += step * at(column, j);
      }
    }
    for (Index j = 0; j < count; ++j) {
      for (Index i = 0; i < count; ++i) {
        covariance(i, j) -= gain * (at(column, i) * at(column, j));
      }
    }
  }

  /// The variance of a class that never comes would otherwise grow for ever.
  void limit_variances() {
    constexpr double kMost = 1;
    for (Index c = 0; c < prototypes(); ++c) {
      if (covariance(c, c) > kMost) {
        const double factor = std::sqrt(kMost / covariance(c, c));
        for (Index i = 0; i < covariance.rows(); ++i) {
          covariance(i, c) *= factor;
          covariance(c, i) *= factor;
        }
      }
    }
  }
};

}  // namespace mfed::detail
