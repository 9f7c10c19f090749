/// @file
/// The memory layout of the Gaussian algebra: one column of numbers for each point, with
/// neighbouring points side by side, so that each lane of a vector works on its own point.
#pragma once

#include <algorithm>
#include <array>

#include "mfed/core/eigen.hpp"
#include "mfed/core/parallel.hpp"
#include "mfed/numeric/simd.hpp"

namespace mfed::detail {

/// The points in one tile. A row of a tile is two vectors.
inline constexpr Index kLanes = 2 * kPackSize;

/// Sums of products for `Rows` rows of a tile, held in registers.
template <Index Rows>
struct Accumulator {
  std::array<Pack, Rows> left;
  std::array<Pack, Rows> right;

  explicit Accumulator(const double* rows) {
    MFED_DETAIL_UNROLL
    for (std::size_t i = 0; i < Rows; ++i) {
      left[i] = load(rows + i * kLanes);
      right[i] = load(rows + i * kLanes + kPackSize);
    }
  }

  /// Row i loses `weights[k * stride + i]` times row k of `tile`, for each k below `depth`.
  void subtract(const double* weights, Index stride, const double* tile, Index depth) {
    for (Index k = 0; k < depth; ++k, weights += stride, tile += kLanes) {
      const Pack tile_left = load(tile);
      const Pack tile_right = load(tile + kPackSize);
      MFED_DETAIL_UNROLL
      for (std::size_t i = 0; i < Rows; ++i) {
        left[i] -= weights[i] * tile_left;
        right[i] -= weights[i] * tile_right;
      }
    }
  }

  void write(double* rows) const {
    MFED_DETAIL_UNROLL
    for (std::size_t i = 0; i < Rows; ++i) {
      store(rows + i * kLanes, left[i]);
      store(rows + i * kLanes + kPackSize, right[i]);
    }
  }
};

/// `rows` numbers for each of `points` points, left uninitialised.
class Tiles {
 public:
  Tiles(Index points, Index rows)
      : count_(ceil_div(points, kLanes)), rows_(rows), values_(count_ * rows * kLanes) {}

  /// The inputs of each point. Spare lanes repeat the last point, so that they stay finite.
  explicit Tiles(const Points& points) : Tiles(points.rows(), points.cols()) {
    for (Index input = 0; input < rows_; ++input) {
      const double* values = points.data() + input * points.outerStride();
      const Index whole = points.rows() / kLanes * kLanes;
      for (Index first = 0; first < whole; first += kLanes) {
        Accumulator<1>(values + first).write(&(*this)(first, input));
      }
      for (Index point = whole; point < count_ * kLanes; ++point) {
        (*this)(point, input) = values[std::min(point, points.rows() - 1)];
      }
    }
  }

  /// As a new one, but it keeps its memory if that is of the right size.
  void resize(Index points, Index rows) {
    count_ = ceil_div(points, kLanes);
    rows_ = rows;
    values_.resize(count_ * rows * kLanes);
  }

  Index count() const { return count_; }
  Index rows() const { return rows_; }

  double* tile(Index index) { return values_.data() + index * rows_ * kLanes; }
  const double* tile(Index index) const { return values_.data() + index * rows_ * kLanes; }

  /// A point's first number; the others follow at steps of kLanes.
  double* column(Index point) { return tile(point / kLanes) + point % kLanes; }
  const double* column(Index point) const { return tile(point / kLanes) + point % kLanes; }

  double& operator()(Index point, Index row) { return column(point)[row * kLanes]; }
  double operator()(Index point, Index row) const { return column(point)[row * kLanes]; }

  void copy_point(Index from, Index to, Index rows) {
    const double* source = column(from);
    double* target = column(to);
    for (Index offset = 0; offset < rows * kLanes; offset += kLanes) {
      target[offset] = source[offset];
    }
  }

 private:
  Index count_;
  Index rows_;
  Eigen::VectorXd values_;
};

/// Each lane of `sums` loses the squares of its numbers in rows [begin, end), one after another.
inline void subtract_squares(const double* tile, Index begin, Index end, double* sums) {
  Accumulator<1> sum(sums);
  for (Index row = begin; row < end; ++row) {
    const Pack left = load(tile + row * kLanes);
    const Pack right = load(tile + row * kLanes + kPackSize);
    sum.left[0] -= left * left;
    sum.right[0] -= right * right;
  }
  sum.write(sums);
}

/// Row i of the square `block` loses the inner products of lane i of `first` with each lane of
/// `second`, over `depth` rows.
inline void subtract_products(const double* first, const double* second, Index depth,
                              double* block) {
  constexpr Index kRows = kPackSize == 8 ? 8 : std::min<Index>(4, kLanes);
  for (Index lane = 0; lane < kLanes; lane += kRows) {
    Accumulator<kRows> sum(block + lane * kLanes);
    sum.subtract(first + lane, kLanes, second, depth);
    sum.write(block + lane * kLanes);
  }
}

}  // namespace mfed::detail
