/// @file
/// A Cholesky factor L that grows by rows and solves for many right-hand sides at once.
///
/// Row i of a solution is (b_i - sum_k L_ik w_k) / L_ii, with k rising. Every path here keeps that
/// order, so a solution is the same to the last bit however the work is cut up, and appending rows
/// leaves earlier rows of it as they were. Exact pruning and lazy rescoring rest on both facts.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <functional>
#include <vector>

#include "mfed/core/checks.hpp"
#include "mfed/numeric/tiles.hpp"

namespace mfed::detail {

/// Copies the lower triangle of a square matrix into the upper.
inline void mirror_lower(Eigen::MatrixXd& matrix) {
  for (Index first = 0; first < matrix.cols(); first += kLanes) {
    for (Index i = first; i < matrix.rows(); ++i) {
      for (Index j = first; j < std::min(first + kLanes, i); ++j) {
        matrix(j, i) = matrix(i, j);
      }
    }
  }
}

/// The lower triangular factor of a symmetric positive definite matrix that grows by rows.
class Cholesky {
 public:
  /// Rows are stored in panels of this many, interleaved; a panel's sums fill the registers.
  static constexpr Index kPanel = kPackSize == 8 ? 12 : 6;

  /// The tiles that share one pass over a panel, few enough to stay in the second-level cache.
  static constexpr Index kGroup = 4;

  /// The rows that a tile needs for a solve of `rows` rows.
  static constexpr Index padded(Index rows) { return ceil_div(rows, kPanel) * kPanel; }

  Index size() const { return size_; }

  /// The entry of L in `row`, for `column <= row`.
  double operator()(Index row, Index column) const { return row_data(row)[column * kPanel]; }

  /// Turns rows [begin, end) of tiles [first, last) from right-hand sides into solutions. Earlier
  /// rows must hold solutions already. Rows from `end` to `padded(end)` are overwritten.
  void solve(Tiles& tiles, Index first, Index last, Index begin, Index end) const {
    const Index aligned = std::min(padded(begin), end);
    for (Index tile = first; tile < last; ++tile) {
      for (Index row = begin; row < aligned; ++row) {
        solve_row(tiles.tile(tile), row);
      }
      std::fill(tiles.tile(tile) + end * kLanes, tiles.tile(tile) + padded(end) * kLanes, 0.0);
    }
    for (Index row = aligned; row < end; row += kPanel) {
      for (Index tile = first; tile < last; ++tile) {
        solve_panel(tiles.tile(tile), row);
      }
    }
  }

  /// Extends the solution `w` of L w = b by the entry for the next row, whose b is `value`.
  void extend_solution(std::vector<double>& solution, double value) const {
    const Index row = std::ssize(solution);
    const double* weights = row_data(row);
    for (Index k = 0; k < row; ++k) {
      value -= weights[k * kPanel] * at(solution, k);
    }
    solution.push_back(value * at(inverse_diagonal_, row));
  }

  /// Solves L' x = `right`.
  Eigen::VectorXd solve_transposed(const std::vector<double>& right) const {
    Eigen::VectorXd x(size_);
    std::copy_n(right.data(), size_, x.data());
    for (Index row = size_ - 1; row >= 0; --row) {
      const double value = x[row] *= at(inverse_diagonal_, row);
      const double* weights = row_data(row);
      for (Index k = 0; k < row; ++k) {
        x[k] -= weights[k * kPanel] * value;
      }
    }
    return x;
  }

  /// (L L')^-1.
  Eigen::MatrixXd inverse() const {
    Tiles columns(0, 0);
    Eigen::MatrixXd result(size_, size_);
    lower_inverse(columns, result);
    mirror_lower(result);
    return result;
  }

  /// Writes the lower triangle of that, as the inner products of the columns of L^-1, which it puts
  /// in `columns`. Their leading zeros are skipped.
  void lower_inverse(Tiles& columns, Eigen::MatrixXd& result) const {
    invert(columns);
    parallel_for(columns.count(), [&](Index tile) {
      const Index first = tile * kLanes;
      const Index rows = std::min(kLanes, size_ - first);
      for (Index other = 0; other <= first; other += kLanes) {
        std::array<double, kLanes * kLanes> block{};
        subtract_products(columns.column(other) + first * kLanes,
                          columns.column(first) + first * kLanes, size_ - first, block.data());
        for (Index j = 0; j < std::min(kLanes, size_ - other); ++j) {
          const double* negated = block.data() + j * kLanes;
          std::transform(negated, negated + rows, &result(first, other + j), std::negate{});
        }
      }
    });
  }

  /// The diagonal of `inverse`, in half its time.
  Eigen::VectorXd inverse_diagonal() const {
    Tiles columns(0, 0);
    invert(columns);
    Eigen::VectorXd result(size_);
    for (Index tile = 0; tile < columns.count(); ++tile) {
      std::array<double, kLanes> negated{};
      subtract_squares(columns.tile(tile), tile * kLanes, size_, negated.data());
      for (Index row = tile * kLanes; row < std::min(size_, (tile + 1) * kLanes); ++row) {
        result[row] = -at(negated, row % kLanes);
      }
    }
    return result;
  }

  /// Appends `count` rows of a symmetric matrix A. If a call throws, the factor stays as it was.
  ///
  /// `fill(tile, rows, out)` writes the first `rows` entries of A's new rows `tile * kLanes` and
  /// following, a lane each. `pivot(i, rest)` returns the square of new row i's diagonal entry,
  /// given what rest of A's diagonal entry the earlier rows leave: the place to add noise.
  template <std::invocable<Index, Index, double*> Fill, std::invocable<Index, double> Pivot>
  void append(Index count, const Fill& fill, const Pivot& pivot) {
    const Index before = size_;
    try {
      resize(before + count);
      Tiles work(std::min(count, kGroup * kLanes), padded(before + count));
      for (Index done = 0; done < count; done += kGroup * kLanes) {
        const Index tiles = std::min(kGroup, ceil_div(count - done, kLanes));
        const Index shared = size_ / kPanel * kPanel;
        for (Index tile = 0; tile < tiles; ++tile) {
          const Index rows = before + std::min(count, done + (tile + 1) * kLanes);
          fill(done / kLanes + tile, rows, work.tile(tile));
        }
        solve(work, 0, tiles, 0, shared);
        for (Index tile = 0; tile < tiles; ++tile) {
          const Index lanes = std::min(kLanes, before + count - size_);
          append_tile(work.tile(tile), shared, lanes,
                      [&](double rest) { return pivot(size_ - before, rest); });
        }
      }
    } catch (...) {
      truncate(before);
      throw;
    }
  }

  /// Forgets all rows after the first `rows`.
  void truncate(Index rows) {
    size_ = rows;
    resize(rows);
    for (Index row = rows; row < padded(rows); ++row) {
      for (Index k = 0; k <= row; ++k) {
        row_data(row)[k * kPanel] = 0;
      }
      at(inverse_diagonal_, row) = 0;
    }
  }

 private:
  /// Panel p holds (p + 1) kPanel columns.
  static constexpr Index panel_offset(Index panel) {
    return panel * (panel + 1) / 2 * kPanel * kPanel;
  }

  double* row_data(Index row) { return values_.data() + panel_offset(row / kPanel) + row % kPanel; }
  const double* row_data(Index row) const {
    return values_.data() + panel_offset(row / kPanel) + row % kPanel;
  }

  /// Writes the columns of L^-1.
  void invert(Tiles& columns) const {
    columns.resize(size_, padded(size_));
    parallel_for(columns.count(), [&](Index tile) {
      const Index first = tile * kLanes;
      std::fill_n(columns.tile(tile), padded(size_) * kLanes, 0.0);
      for (Index row = first; row < std::min(size_, first + kLanes); ++row) {
        columns(row, row) = 1;
      }
      for (Index row = first / kPanel * kPanel; row < size_; row += kPanel) {
        solve_panel(columns.tile(tile), row, std::min(first, row));
      }
    });
  }

  void resize(Index rows) {
    values_.resize(static_cast<std::size_t>(panel_offset(ceil_div(rows, kPanel))));
    inverse_diagonal_.resize(static_cast<std::size_t>(padded(rows)));
  }

  void solve_row(double* tile, Index row) const {
    Accumulator<1> sum(tile + row * kLanes);
    sum.subtract(row_data(row), kPanel, tile, row);
    sum.left[0] *= at(inverse_diagonal_, row);
    sum.right[0] *= at(inverse_diagonal_, row);
    sum.write(tile + row * kLanes);
  }

  /// The solution's first `zeros` rows are known to be zero.
  void solve_panel(double* tile, Index row, Index zeros = 0) const {
    Accumulator<kPanel> sum(tile + row * kLanes);
    sum.subtract(row_data(row) + zeros * kPanel, kPanel, tile + zeros * kLanes, row - zeros);
    const double* corner = row_data(row) + row * kPanel;
    const double* inverse = inverse_diagonal_.data() + row;
    MFED_DETAIL_UNROLL
    for (std::size_t k = 0; k < kPanel; ++k) {
      sum.left[k] *= inverse[k];
      sum.right[k] *= inverse[k];
      MFED_DETAIL_UNROLL
      for (std::size_t i = 0; i < kPanel; ++i) {
        if (i > k) {
          sum.left[i] -= corner[k * kPanel + i] * sum.left[k];
          sum.right[i] -= corner[k * kPanel + i] * sum.right[k];
        }
      }
    }
    sum.write(tile + row * kLanes);
  }

  /// Makes a row of L from each of the tile's first `lanes` lanes, solved up to row `solved`.
  template <std::invocable<double> Pivot>
  void append_tile(double* tile, Index solved, Index lanes, const Pivot& pivot) {
    for (; solved + kPanel <= size_; solved += kPanel) {
      solve_panel(tile, solved);
    }
    for (; solved < size_; ++solved) {
      solve_row(tile, solved);
    }
    std::array<double, kLanes> rest{};
    for (Index lane = 0; lane < lanes; ++lane) {
      at(rest, lane) = tile[(size_ + lane) * kLanes + lane];
    }
    subtract_squares(tile, 0, size_, rest.data());
    for (Index lane = 0; lane < lanes; ++lane, ++size_) {
      const double diagonal = std::sqrt(pivot(at(rest, lane)));
      double* row = row_data(size_);
      for (Index k = 0; k < size_; ++k) {
        row[k * kPanel] = tile[k * kLanes + lane];
      }
      row[size_ * kPanel] = diagonal;
      at(inverse_diagonal_, size_) = 1 / diagonal;
      if (lane + 1 < lanes) {
        solve_row(tile, size_);
        subtract_squares(tile, size_, size_ + 1, rest.data());
      }
    }
  }

  Index size_ = 0;
  std::vector<double> values_;
  std::vector<double> inverse_diagonal_;  // Zero past the last row, like the rows themselves.
};

/// Factorises the leading `size` rows of a symmetric matrix, of which it needs the lower triangle.
/// `pivot` is as for Cholesky::append. An earlier `factor` may lend its memory.
template <std::invocable<Index, double> Pivot>
Cholesky factorise(const Eigen::MatrixXd& matrix, Index size, const Pivot& pivot,
                   Cholesky factor = {}) {
  factor.truncate(0);
  factor.append(
      size,
      [&](Index tile, Index rows, double* out) {
        const Index lanes = std::min(kLanes, size - tile * kLanes);
        for (Index row = 0; row < rows; ++row, out += kLanes) {
          const double* entries = &matrix(tile * kLanes, row);
          if (lanes == kLanes) {
            Accumulator<1>(entries).write(out);
          } else {
            std::fill(std::copy_n(entries, lanes, out), out + kLanes, 0.0);
          }
        }
      },
      pivot);
  return factor;
}

}  // namespace mfed::detail
