/// @file
/// The log evidence of Gaussian readings, N(y | mean, K + diag(s2 / zeta)), and its gradient.
///
/// The power posterior's own normaliser has further terms in s2, which would bias the noise. With
/// a = C^-1 (y - mean), the derivative in any parameter of the covariance C is
/// sum_ij G_ij dC_ij, where G = (a a' - C^-1) / 2.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "mfed/models/fit/kernel_fit.hpp"
#include "mfed/numeric/gaussian.hpp"
#include "mfed/numeric/optimise.hpp"

namespace mfed::detail {

/// The readings of one instrument: rows [first, first + count) of the data.
struct Source {
  Index instrument = kAnyInstrument;
  Index first = 0;
  Index count = 0;
  bool biased = false;
};

/// Readings sorted by source.
struct FitData {
  Eigen::MatrixXd designs;
  Eigen::VectorXd outcomes;
  Eigen::VectorXd inverse_zetas;  ///< 1 where the zeta is unknown, and so part of the noise.
  std::vector<Source> sources;
  Eigen::VectorXd known_variances{};  ///< Empty, or added to the noise.
};

/// Where each parameter lies in one vector: the kernel's, then a block for each source.
struct Layout {
  Index kernel_size;

  static constexpr Index kMean = 0;  ///< Of the source's signal.
  static constexpr Index kNoise = 1;
  static constexpr Index kScale = 2;
  static constexpr Index kDiscrepancyWeight = 3;  ///< The square of the discrepancy's scale.
  static constexpr Index kOffsetVariance = 4;
  static constexpr Index kDiscrepancy = 5;  ///< The parameters of its kernel.

  Index block(Index source) const { return kernel_size + source * (kDiscrepancy + kernel_size); }
};

/// Computes the log evidence and its gradient. It keeps its matrices from one call to the next,
/// since fresh memory for them would take a third of the time, and fills only their lower
/// triangles.
template <class T = double>
class Evidence {
 public:
  /// `discrepancies` has the kernel of each biased source, by its position. The parameters are in
  /// the order of Layout.
  ValueAndGradient slope(const KernelFamily& kernel,
                         const std::vector<const KernelFamily*>& discrepancies, const FitData& data,
                         const Vector<T>& parameters) {
    const Index size = data.outcomes.size();
    const Layout layout{kernel.given.size()};
    ValueAndGradient result{0, Vector<T>::Zero(parameters.size())};
    if (size == 0) {
      return result;
    }
    const auto block = [&](Index s) -> Vector<T> {
      return parameters.segment(layout.block(s), layout.block(1) - layout.block(0));
    };
    const auto designs = [&](Index s) -> Points {
      return data.designs.middleRows(at(data.sources, s).first, at(data.sources, s).count);
    };
    kernel.gram(parameters.head(layout.kernel_size), data.designs, latent_);
    grams_.resize(data.sources.size());
    scales_.resize(size);
    Vector<T> centred = data.outcomes;
    for (Index s = 0; s < std::ssize(data.sources); ++s) {
      const auto [instrument, first, count, biased] = at(data.sources, s);
      scales_.segment(first, count).setConstant(block(s)[Layout::kScale]);
      centred.segment(first, count).array() -= block(s)[Layout::kMean];
      if (biased) {
        at(discrepancies, s)->gram(block(s).tail(layout.kernel_size), designs(s), at(grams_, s));
      }
    }
    if (matrix_.rows() != size) {
      matrix_.setZero(size, size);
    }
    for (Index s = 0; s < std::ssize(data.sources); ++s) {
      fill_covariance(data, s, block(s));
    }
    const Vector<T> a = solve(centred, result.value);
    Vector<T> by_scale = Vector<T>::Zero(size);
    for (Index s = 0; s < std::ssize(data.sources); ++s) {
      const auto [instrument, first, count, biased] = at(data.sources, s);
      auto out = result.gradient.segment(layout.block(s), layout.block(1) - layout.block(0));
      for (Index j = first; j < first + count; ++j) {
        auto g = matrix_.col(j).tail(size - j);
        g = (a[j] * a.tail(size - j) - g) / 2;
        out[Layout::kMean] += a[j];
        out[Layout::kNoise] += g[0] * data.inverse_zetas[j];
      }
      if (biased && count > 0) {
        const Points own = matrix_.block(first, first, count, count);
        add_bias_gradient(own, at(grams_, s), out);
        out.tail(layout.kernel_size) =
            block(s)[Layout::kDiscrepancyWeight] *
            at(discrepancies, s)->gradient(block(s).tail(layout.kernel_size), designs(s), own);
      }
    }
    if (std::ranges::any_of(data.sources, &Source::biased)) {
      scale_both_sides(by_scale);
    }
    for (Index s = 0; s < std::ssize(data.sources); ++s) {
      const auto [instrument, first, count, biased] = at(data.sources, s);
      result.gradient[layout.block(s) + Layout::kScale] =
          biased ? by_scale.segment(first, count).sum() : 0;
    }
    result.gradient.head(layout.kernel_size) =
        kernel.gradient(parameters.head(layout.kernel_size), data.designs, matrix_);
    return result;
  }

 private:
  /// The columns of one source, whose block of parameters is `own`.
  void fill_covariance(const FitData& data, Index s, const Vector<T>& own) {
    const auto [instrument, first, count, biased] = at(data.sources, s);
    for (Index j = first, end = first + count; j < end; ++j) {
      const Index below = matrix_.rows() - j;
      matrix_.col(j).tail(below) =
          latent_.col(j).tail(below).cwiseProduct(scales_[j] * scales_.tail(below));
      matrix_(j, j) += data.known_variances.size() > 0 ? data.known_variances[j] : 0;
      matrix_(j, j) += own[Layout::kNoise] * data.inverse_zetas[j];
      if (biased) {
        matrix_.col(j).segment(j, end - j).array() +=
            own[Layout::kDiscrepancyWeight] * at(grams_, s).col(j - first).tail(end - j).array() +
            own[Layout::kOffsetVariance];
      }
    }
  }

  /// Returns a, adds the log evidence to `value`, and replaces the covariance by its inverse.
  Vector<T> solve(const Vector<T>& centred, double& value) {
    const auto pivot = [&](Index row, double rest) {
      return std::max(rest, least_noise(row, matrix_(row, row)));
    };
    factor_ = factorise(matrix_, centred.size(), pivot, std::exchange(factor_, {}));
    std::vector<double> whitened;
    for (Index row = 0; row < centred.size(); ++row) {
      factor_.extend_solution(whitened, centred[row]);
      value += normal_log_density(whitened.back(), factor_(row, row));
    }
    factor_.lower_inverse(columns_, matrix_);
    return factor_.solve_transposed(whitened);
  }

  /// `g` is a biased source's own block of G.
  static void add_bias_gradient(const Points& g, const Matrix<T>& gram, Eigen::Ref<Vector<T>> out) {
    for (Index j = 0; j < g.cols(); ++j) {
      const auto column = g.col(j).tail(g.rows() - j);
      out[Layout::kDiscrepancyWeight] +=
          2 * column.dot(gram.col(j).tail(column.size())) - g(j, j) * gram(j, j);
      out[Layout::kOffsetVariance] += 2 * column.sum() - g(j, j);
    }
  }

  /// Turns G into the weights of the latent kernel, and adds the derivative in each reading's scale
  /// to `by_scale`.
  void scale_both_sides(Vector<T>& by_scale) {
    for (Index j = 0; j < matrix_.cols(); ++j) {
      const Index below = matrix_.rows() - j;
      auto g = matrix_.col(j).tail(below);
      const auto terms = 2 * g.cwiseProduct(latent_.col(j).tail(below));
      by_scale[j] += terms.dot(scales_.tail(below)) - terms[0] * scales_[j];
      by_scale.tail(below) += scales_[j] * terms;
      g = g.cwiseProduct(scales_[j] * scales_.tail(below));
    }
  }

  Matrix<T> latent_;
  std::vector<Matrix<T>> grams_;  // Of each source's discrepancy.
  Vector<T> scales_;              // Of each reading.
  Matrix<T> matrix_;              // The covariance, then its inverse, then G.
  Cholesky factor_;
  Tiles columns_{0, 0};
};

}  // namespace mfed::detail
