/// @file
/// Infers a frame's missing values from those that are present.
///
/// Where features are strongly correlated, a mean in place of a missing one is a gross outlier. So
/// the gaps take their mean given the rest, as if all the classes together were normal. Conjugate
/// gradients find that. A weak pull towards the plain mean settles what the coordinates leave open.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "mfed/core/checks.hpp"
#include "mfed/ecbnn/network/drift.hpp"

namespace mfed::detail {

/// The gaps of one frame. It allocates nothing once it has been cleared.
class GapFiller {
 public:
  void clear(Index features, Index coordinates) {
    gaps_.clear();
    gaps_.reserve(static_cast<std::size_t>(features));
    image_.resize(static_cast<std::size_t>(coordinates));
    weights_.resize(image_.size());
    centre_.resize(image_.size());
  }

  void add(Index feature) { gaps_.push_back({feature}); }

  /// Changes the gaps of `centred`, and its coordinates `point` to match. The first columns of
  /// `means` are where the prototypes are now.
  void fill(const ClassMap& map, const Eigen::MatrixXd& means, std::span<double> centred,
            std::span<double> point) {
    constexpr Index kMostSteps = 32;
    if (gaps_.empty()) {
      return;
    }
    describe(map, means);
    double before = 1;
    for (Index step = 0; step < std::min(kMostSteps, std::ssize(gaps_)); ++step) {
      double now = 0;
      for (Gap& gap : gaps_) {
        gap.slope = gap.change + product(&map.to(0, gap.feature), point.data()) -
                    product(&map.to(0, gap.feature), centre_.data());
        now += gap.slope * gap.slope;
      }
      if (now < 1e-12) {
        return;
      }
      std::ranges::fill(image_, 0);
      double curvature = 0;
      for (Gap& gap : gaps_) {
        gap.direction = now / before * gap.direction - gap.slope;
        curvature += gap.direction * gap.direction;
        add_multiple(image_, gap.direction, &map.to(0, gap.feature));
      }
      const double length = now / (curvature + product(image_.data(), image_.data()));
      for (Gap& gap : gaps_) {
        gap.change += length * gap.direction;
        at(centred, gap.feature) += length * gap.direction;
      }
      add_multiple(point, length, image_.data());
      before = now;
    }
  }

 private:
  struct Gap {
    Index feature = 0;
    double change = 0;
    double slope = 0;
    double direction = 0;
  };

  void describe(const ClassMap& map, const Eigen::MatrixXd& means) {
    const auto count = static_cast<double>(map.prototypes());
    std::ranges::fill(weights_, 1);
    std::ranges::fill(centre_, 0);
    for (Index k = 0; k < map.leading(); ++k) {
      double squares = 0;
      for (Index c = 0; c < map.prototypes(); ++c) {
        at(centre_, k) += means(k, c) / count;
        squares += means(k, c) * means(k, c) / count;
      }
      at(weights_, k) = 1 / (1 + std::abs(squares - at(centre_, k) * at(centre_, k)));
    }
  }

  double product(const double* a, const double* b) const {
    return sweep_sum<double>(
        std::ssize(weights_), [](auto w, auto x, auto y) { return w * x * y; }, weights_.data(), a,
        b);
  }

  static void add_multiple(std::span<double> sum, double factor, const double* values) {
    sweep_add(sum.data(), std::ssize(sum), [factor](auto v) { return factor * v; }, values);
  }

  std::vector<Gap> gaps_;
  std::vector<double> image_;
  std::vector<double> weights_;  // Each coordinate's precision,
  std::vector<double> centre_;   // and its mean.
};

}  // namespace mfed::detail
