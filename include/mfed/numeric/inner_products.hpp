/// @file
/// The inner products of all pairs of points.
#pragma once

#include <algorithm>

#include "mfed/numeric/tiles.hpp"

namespace mfed::detail {

/// Sums of inner products between the points of a Tiles.
template <class = void>
class InnerProducts {
 public:
  explicit InnerProducts(Index points)
      : points_(points),
        negated_(Eigen::MatrixXd::Zero(ceil_div(points, kLanes) * kLanes,
                                       ceil_div(points, kLanes) * kLanes)) {}

  /// Adds those over the first `depth` rows. Threads share out the sums and not their terms.
  void add(const Tiles& tiles, Index depth) {
    parallel_for(tiles.count(), [&](Index job) {
      const Index tile = tiles.count() - 1 - job;
      for (Index other = 0; other <= tile; ++other) {
        subtract_products(tiles.tile(tile), tiles.tile(other), depth,
                          &negated_(0, tile * kLanes) + other * kLanes * kLanes);
      }
    });
  }

  Eigen::MatrixXd matrix() const {
    Eigen::MatrixXd sums(points_, points_);
    for (Index i = 0; i < points_; ++i) {
      const double* blocks = &negated_(0, i / kLanes * kLanes) + i % kLanes * kLanes;
      for (Index j = 0; j <= i; ++j) {
        sums(j, i) = sums(i, j) = -blocks[j / kLanes * kLanes * kLanes + j % kLanes];
      }
    }
    return sums;
  }

 private:
  Index points_;
  Eigen::MatrixXd negated_;  // Each kLanes columns hold one tile's square blocks in turn.
};

/// A Tiles of zeros.
inline Tiles zero_tiles(Index points, Index rows) {
  Tiles tiles(points, rows);
  std::fill_n(tiles.tile(0), tiles.count() * rows * kLanes, 0.0);
  return tiles;
}

}  // namespace mfed::detail
