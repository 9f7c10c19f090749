/// @file
/// Fits the kernels of a tissue's genes, and groups the genes that can share one.
///
/// The readings are cut into compact blocks that count as independent, so a step of the fit takes
/// a time that is linear in their number. Each gene has its own scale, which is maximised out.
#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "mfed/numeric/optimise.hpp"
#include "mfed/workflow/tissue/readings.hpp"

namespace mfed::detail {

/// Where a fit starts, and which parts of that it must keep.
struct TissuePrior {
  double lengthscale = 1;
  double noise = 0.2;
  KernelShape shape = KernelShape::matern32;
  bool fixed_lengthscale = false;
  bool fixed_noise = false;
};

/// The marginal likelihood of genes under one kernel, times a prior. The variables are 0 at the
/// prior's centre: the logarithm of the matrix `stretch`, then those of the noise, the odds of
/// `share`, `reach` and each relevance.
class TissueEvidence {
 public:
  /// The values of `readings` are centred.
  TissueEvidence(const TissueReadings& readings, const TissuePrior& prior)
      : prior_(prior), axes_(readings.axes), features_(readings.points.cols() - readings.axes) {
    const TissueReadings few = readings.reduced(kMostReadings, kMostReadings);
    const Patches<> blocks(few.centres(),
                           std::max<Index>(kBlock * few.size() / few.points.rows(), 8));
    for (Index block = 0; block < blocks.blocks(); ++block) {
      blocks_.push_back(few.subset(blocks.block(block)));
    }
    readings_ = static_cast<double>(few.size());
  }

  Index variables() const { return first_relevance() + features_; }

  TissueKernel kernel(const Eigen::VectorXd& variables) const {
    const auto solver = log_stretch(variables);
    const Eigen::MatrixXd& turn = solver.eigenvectors();
    const Eigen::VectorXd rates = solver.eigenvalues().array().exp() / prior_.lengthscale;
    const bool one_part = prior_.fixed_lengthscale && features_ == 0;
    return {.stretch = (turn * rates.asDiagonal()).lazyProduct(turn.transpose()),
            .shape = prior_.shape,
            .noise = prior_.noise * std::exp(variables[noise()]),
            .share = one_part ? 0 : 1 / (1 + std::exp(-variables[noise() + 1])),
            .reach = kReach * std::exp(variables[noise() + 2]),
            .relevance = kRelevance * variables.tail(features_).array().exp()};
  }

  /// The log likelihood of each gene, apart from a constant.
  Eigen::ArrayXd of_each_gene(const Eigen::VectorXd& variables) const {
    const TissueKernel chosen = kernel(variables);
    Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(blocks_.front().values.cols());
    double half_log_determinant = 0;
    for (const TissueReadings& block : blocks_) {
      const auto factor = block.factor(chosen(block.points, block.points), chosen.noise);
      const Eigen::MatrixXd whitened = factor.matrixL().solve(block.values);
      squares += whitened.colwise().squaredNorm().transpose().array();
      half_log_determinant += factor.matrixLLT().diagonal().array().log().sum();
    }
    return -readings_ / 2 * squares.log() - half_log_determinant;
  }

  /// The log posterior for each of `genes`, on average. None of them may be constant.
  ValueAndGradient operator()(const Eigen::VectorXd& variables,
                              std::span<const Index> genes) const {
    const TissueKernel chosen = kernel(variables);
    const auto count = static_cast<double>(genes.size());
    std::vector<Solved> solved(blocks_.size());
    parallel_for(std::ssize(solved),
                 [&](Index i) { at(solved, i) = solve(chosen, at(blocks_, i), genes); });
    ValueAndGradient result{0, Eigen::VectorXd::Zero(variables.size())};
    Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(std::ssize(genes));
    for (const Solved& block : solved) {
      squares += block.squares;
      result.value -= block.half_log_determinant;
    }
    result.value -= readings_ / 2 * squares.log().mean();
    const Eigen::VectorXd scales = (readings_ / count / squares).sqrt();
    Eigen::MatrixXd gradients(variables.size(), blocks_.size());
    parallel_for(std::ssize(solved), [&](Index i) {
      gradients.col(i) = gradient(variables, chosen, at(blocks_, i), at(solved, i), scales);
    });
    const Eigen::VectorXd pull = prior_precision() * variables / count;
    result.value -= pull.dot(variables) / 2;
    result.gradient = gradients.rowwise().sum() - pull;
    result.gradient.head(noise()) *= prior_.fixed_lengthscale ? 0 : 1;
    result.gradient[noise()] *= prior_.fixed_noise ? 0 : 1;
    return result;
  }

  Optimum maximise(Optimum start, std::span<const Index> genes) const {
    constexpr double kTolerance = 0.1;
    return maximise_bfgs([&](const Eigen::VectorXd& at) { return (*this)(at, genes); },
                         std::move(start), kTolerance);
  }

 private:
  static constexpr Index kMostReadings = 1024;
  static constexpr Index kBlock = 160;
  static constexpr double kReach = 0.1;
  static constexpr double kRelevance = 0.03;

  struct Solved {
    std::vector<TissueKernel::Column> columns;  // Of the lower triangle.
    Eigen::MatrixXd inverse{};
    Eigen::MatrixXd coefficients{};
    Eigen::ArrayXd squares{};
    double half_log_determinant = 0;
  };

  Index noise() const { return axes_ * (axes_ + 1) / 2; }
  Index first_relevance() const { return noise() + 3; }

  /// The variable for an entry of the logarithm of `stretch`. The diagonal comes first.
  Index entry(Index row, Index column) const {
    return row == column ? row : axes_ + row + column - 1;
  }

  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> log_stretch(
      const Eigen::VectorXd& variables) const {
    Eigen::MatrixXd matrix(axes_, axes_);
    for (Index i = 0; i < matrix.size(); ++i) {
      matrix(i) = variables[entry(i % axes_, i / axes_)];
    }
    return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(matrix);
  }

  /// The prior is firmer about the shape of the metric than about its size, and favours no axis.
  Eigen::MatrixXd prior_precision() const {
    constexpr double kSize = 1;
    constexpr double kShape = 6;
    constexpr double kOthers = 0.4;
    Eigen::MatrixXd precision = kOthers * Eigen::MatrixXd::Identity(variables(), variables());
    const auto axes = static_cast<double>(axes_);
    precision.diagonal().head(noise()).setConstant(2 * kShape);
    precision.diagonal().head(axes_).setConstant(kShape);
    precision.topLeftCorner(axes_, axes_).array() += (kSize / axes - kShape) / axes;
    return precision;
  }

  static Solved solve(const TissueKernel& kernel, const TissueReadings& block,
                      std::span<const Index> genes) {
    const Eigen::MatrixXd points = kernel.scaled(block.points);
    const Index size = points.rows();
    Solved result{.columns = std::vector<TissueKernel::Column>(static_cast<std::size_t>(size))};
    Eigen::MatrixXd among(size, size);
    for (Index i = 0; TissueKernel::Column & column : result.columns) {
      kernel.fill(points.bottomRows(size - i), points.row(i), true, column);
      among.row(i).tail(size - i) = among.col(i).tail(size - i) = column.nearby + column.distant;
      ++i;
    }
    const auto factor = block.factor(std::move(among), kernel.noise);
    const Eigen::MatrixXd values = block.values(Eigen::all, genes);
    result.inverse = factor.solve(Eigen::MatrixXd::Identity(block.size(), block.size()).eval());
    result.coefficients = result.inverse * values;
    result.squares = result.coefficients.cwiseProduct(values).colwise().sum();
    result.half_log_determinant = factor.matrixLLT().diagonal().array().log().sum();
    return result;
  }

  /// One block's part of the gradient: the sum of the changes in the covariance, each weighted by
  /// the derivative of the log likelihood with respect to that entry.
  Eigen::VectorXd gradient(const Eigen::VectorXd& variables, const TissueKernel& kernel,
                           const TissueReadings& block, const Solved& solved,
                           const Eigen::VectorXd& scales) const {
    const Eigen::MatrixXd scaled = solved.coefficients * scales.asDiagonal();
    Eigen::MatrixXd weights = scaled * scaled.transpose() - solved.inverse;
    Eigen::VectorXd result = Eigen::VectorXd::Zero(variables.size());
    result[noise()] = kernel.noise / 2 * weights.diagonal().cwiseQuotient(block.precision).sum();
    weights = block.spread(block.spread(std::move(weights)).transpose());
    weights.diagonal() /= 2;  // The other entries of the triangle stand for two.
    const Eigen::MatrixXd points = kernel.scaled(block.points);
    Eigen::MatrixXd moments = Eigen::MatrixXd::Zero(axes_, axes_);
    for (Index i = 0; const TissueKernel::Column& column : solved.columns) {
      const Index rows = points.rows() - i;
      const auto weight = weights.col(i).tail(rows).array();
      const Eigen::ArrayXXd steps = points.bottomRows(rows).rowwise() - points.row(i);
      const Eigen::ArrayXd slope = weight * (column.nearby_slope + column.distant_slope);
      for (Index k = 0; k < moments.size(); ++k) {
        moments(k) += (slope * steps.col(k % axes_) * steps.col(k / axes_)).sum();
      }
      result[noise() + 1] +=
          (weight * ((1 - kernel.share) * column.distant - kernel.share * column.nearby)).sum();
      result[noise() + 2] += (weight * column.distant_slope * column.square).sum();
      for (Index k = 0; k < features_; ++k) {
        result[first_relevance() + k] -=
            (weight * column.distant * steps.col(axes_ + k).square()).sum();
      }
      ++i;
    }
    // In the eigenvectors of the logarithm, the derivative of its exponential acts entry by entry.
    const auto solver = log_stretch(variables);
    const Eigen::MatrixXd& turn = solver.eigenvectors();
    Eigen::MatrixXd turned = turn.transpose() * moments * turn;
    for (Index k = 0; k < turned.size(); ++k) {
      const double gap = solver.eigenvalues()[k % axes_] - solver.eigenvalues()[k / axes_];
      turned(k) *= gap == 0 ? 2 : 2 * std::sinh(gap) / gap;
    }
    moments = turn * turned * turn.transpose();
    for (Index k = 0; k < moments.size(); ++k) {
      result[entry(k % axes_, k / axes_)] += moments(k);
    }
    return result;
  }

  TissuePrior prior_;
  Index axes_;
  Index features_;
  double readings_ = 0;
  std::vector<TissueReadings> blocks_;
};

/// A kernel, and the columns of the readings' values that it describes.
struct GeneGroup {
  TissueKernel kernel{};
  std::vector<Index> genes{};
};

/// The most kernels for one set of readings. Up to this many genes have one each.
inline constexpr Index kMostGeneGroups = 12;

/// Fits `genes` together, and from there some of them singly, from the roughest to the smoothest.
/// Every gene then joins the kernel that explains it best, and each kernel is fitted to its genes.
inline std::vector<GeneGroup> fit_gene_groups(const TissueReadings& readings,
                                              const TissuePrior& prior, std::vector<Index> genes) {
  const TissueEvidence evidence(readings, prior);
  const Optimum pooled = evidence.maximise({Eigen::VectorXd::Zero(evidence.variables())}, genes);
  if (genes.size() == 1) {
    return {{evidence.kernel(pooled.point), genes}};
  }
  const Eigen::ArrayXd smoothness = evidence.of_each_gene(pooled.point) +
                                    static_cast<double>(readings.size()) *
                                        readings.values.colwise().norm().transpose().array().log();
  std::ranges::sort(genes, {}, [&](Index gene) { return std::pair(smoothness[gene], gene); });
  const Index count = std::min(kMostGeneGroups, std::ssize(genes));
  std::vector<GeneGroup> groups(static_cast<std::size_t>(count));
  std::vector<Optimum> optima(groups.size(), pooled);
  const auto fit_all = [&] {
    parallel_for(count, [&](Index i) {
      if (GeneGroup& group = at(groups, i); !group.genes.empty()) {
        at(optima, i) = evidence.maximise(at(optima, i), group.genes);
        group.kernel = evidence.kernel(at(optima, i).point);
      }
    });
  };
  for (Index i = 0; i < count; ++i) {
    at(groups, i).genes = {at(genes, (2 * i + 1) * std::ssize(genes) / (2 * count))};
  }
  fit_all();
  if (count < std::ssize(genes)) {
    Eigen::ArrayXXd scores(readings.values.cols(), count);
    parallel_for(count, [&](Index i) {
      scores.col(i) = evidence.of_each_gene(at(optima, i).point);
      at(groups, i).genes.clear();
    });
    for (const Index gene : genes) {
      Index best = 0;
      scores.row(gene).maxCoeff(&best);
      at(groups, best).genes.push_back(gene);
    }
    fit_all();
    std::erase_if(groups, [](const GeneGroup& group) { return group.genes.empty(); });
  }
  return groups;
}

}  // namespace mfed::detail
