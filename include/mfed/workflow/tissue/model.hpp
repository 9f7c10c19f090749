/// @file
/// The posterior of every gene of a tissue, given what some cuts have revealed.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "mfed/design/slices/site_posterior.hpp"
#include "mfed/workflow/tissue/fit.hpp"

namespace mfed {

/// The estimate of each gene (a column) at some spots (the rows), in the units of the values. Both
/// tables are NaN for a gene of which nothing has been revealed.
struct TissueMap {
  Eigen::MatrixXd mean{};
  Eigen::MatrixXd sd{};  ///< Of the gene's true level, without the noise of a measurement.
};

namespace detail {

/// What stays the same from round to round.
struct TissueSetting {
  Slices slices;
  Technologies technologies;
  Eigen::MatrixXd points;  ///< For each spot, its position and then its features.
  TissuePrior prior;

  Index axes() const { return slices.spots().cols(); }

  /// The kernel before any fit. It ignores the features.
  TissueKernel first_kernel() const {
    return {.stretch = Eigen::MatrixXd::Identity(axes(), axes()) / prior.lengthscale,
            .shape = prior.shape,
            .noise = prior.noise};
  }

  bool has_fit() const {
    return !prior.fixed_lengthscale || !prior.fixed_noise || points.cols() > axes();
  }
};

/// Genes that are known at the same revealed spots share their readings, and those that also share
/// a kernel share one factorisation.
class TissueModel {
 public:
  /// Genes with one kernel and the same readings.
  struct Group {
    TissueKernel kernel;
    std::vector<Index> genes;
    TissueReadings readings;  ///< With centred values.
    Eigen::RowVectorXd centres;
    Index revealed;  ///< Spots.
    bool merged;     ///< Whether neighbouring readings were merged.
  };

  struct WeightedKernel {
    TissueKernel kernel;
    double weight = 1;  ///< Its share of the genes.
    const TissueReadings* revealed = nullptr;
  };

  /// Fits the kernels, unless it is to take those of `like`.
  TissueModel(std::shared_ptr<const TissueSetting> setting, std::vector<SlicePick> cuts,
              const Points& values, const TissueModel* like = nullptr)
      : setting_(std::move(setting)), cuts_(std::move(cuts)), genes_(values.cols()) {
    for (const SlicePick& cut : cuts_) {
      observed_.insert(observed_.end(), cut.spots.begin(), cut.spots.end());
    }
    std::ranges::sort(observed_);
    observed_.erase(std::ranges::unique(observed_).begin(), observed_.end());
    std::map<std::vector<Index>, std::vector<Index>> by_gaps;
    for (Index gene = 0; gene < genes_; ++gene) {
      std::vector<Index> gaps = observed_;
      std::erase_if(gaps, [&](Index spot) { return !std::isnan(values(spot, gene)); });
      by_gaps[std::move(gaps)].push_back(gene);
    }
    for (const auto& [gaps, genes] : by_gaps) {
      if (gaps.size() < observed_.size()) {
        add_groups(values, genes, std::ssize(observed_) - std::ssize(gaps), like);
      }
    }
  }

  const std::shared_ptr<const TissueSetting>& setting() const { return setting_; }
  const std::vector<SlicePick>& cuts() const { return cuts_; }
  const std::vector<Group>& groups() const { return groups_; }
  Index genes() const { return genes_; }
  bool observes(Index spot) const { return std::ranges::binary_search(observed_, spot); }

  TissueMap map(std::span<const Index> spots, bool with_sd) const {
    constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
    const Eigen::MatrixXd points = gather(setting_->points, spots);
    TissueMap result{Eigen::MatrixXd::Constant(points.rows(), genes_, kUnknown),
                     Eigen::MatrixXd::Constant(with_sd ? points.rows() : 0, genes_, kUnknown)};
    parallel_for(std::ssize(groups_), [&](Index i) {
      const Group& group = at(groups_, i);
      const TissueReadings& readings = group.readings;
      const Eigen::MatrixXd coefficients = factor(group.kernel, readings).solve(readings.values);
      const Eigen::MatrixXd at_points = readings.spread(coefficients.transpose()).transpose();
      parallel_blocks(points.rows(), kSpotsAtOnce, [&](Index first, Index count) {
        const Eigen::MatrixXd mean =
            group.kernel(points.middleRows(first, count), readings.points) * at_points;
        result.mean(Eigen::seqN(first, count), group.genes) = mean.rowwise() + group.centres;
      });
      if (with_sd) {
        const Eigen::RowVectorXd scales =
            coefficients.cwiseProduct(readings.values).colwise().mean().cwiseSqrt();
        result.sd(Eigen::all, group.genes) =
            variance(group.kernel, readings, points).cwiseSqrt().lazyProduct(scales);
      }
    });
    return result;
  }

  /// The share of the prior variance that `cuts` leave at each of `spots`, on average over the
  /// genes, once all their values are known.
  Eigen::VectorXd variance_left(std::span<const SlicePick> cuts,
                                std::span<const Index> spots) const {
    const TissueReadings readings = positions_of(cuts);
    const Eigen::MatrixXd points = gather(setting_->points, spots);
    const std::vector<WeightedKernel> weighted = kernels();
    Eigen::MatrixXd parts(points.rows(), weighted.size());
    parallel_for(parts.cols(), [&](Index i) {
      parts.col(i) = at(weighted, i).weight * variance(at(weighted, i).kernel, readings, points);
    });
    return parts.rowwise().sum();
  }

  /// The posteriors over `sites` after all the cuts, whether their values are known yet or not.
  std::vector<SitePosterior> over_sites(const Points& sites, const Eigen::VectorXd& shares,
                                        CutCriterion criterion) const {
    const TissueReadings readings = positions_of(cuts_).reduced(kReadingsForPlans, kMostPoints);
    const std::vector<WeightedKernel> weighted = kernels();
    std::vector<SitePosterior> posteriors(weighted.size());
    parallel_for(std::ssize(weighted), [&](Index i) {
      const auto& [kernel, weight, revealed] = at(weighted, i);
      Eigen::MatrixXd covariance = kernel(sites, sites);
      const Eigen::MatrixXd known = whitened(kernel, readings, factor(kernel, readings), sites);
      covariance.noalias() -= known * known.transpose();
      Eigen::VectorXd own = shares;
      if (revealed != nullptr) {
        own.array() *= roughness(kernel, *revealed, sites);
      }
      at(posteriors, i) = {std::move(covariance), own / own.sum(), kernel.noise, weight, criterion};
    });
    return posteriors;
  }

  /// The kernels of the genes that vary, or else the one before any fit.
  std::vector<WeightedKernel> kernels() const {
    std::vector<WeightedKernel> result;
    double total = 0;
    for (const Group& group : groups_) {
      if (!group.readings.values.isZero(0.0)) {
        result.push_back({group.kernel, static_cast<double>(group.genes.size()), &group.readings});
        total += result.back().weight;
      }
    }
    std::ranges::for_each(result, [&](WeightedKernel& each) { each.weight /= total; });
    return result.empty() ? std::vector<WeightedKernel>{{setting_->first_kernel()}} : result;
  }

 private:
  static constexpr Index kSpotsAtOnce = 256;
  static constexpr Index kMostPoints = 6000;
  static constexpr Index kReadingsWithFit = 1500;
  static constexpr Index kReadingsForPlans = 1024;
  static constexpr Index kFewestToFit = 8;

  static Eigen::LLT<Eigen::MatrixXd> factor(const TissueKernel& kernel,
                                            const TissueReadings& readings) {
    return readings.factor(kernel(readings.points, readings.points), kernel.noise);
  }

  /// A row for each of `points`, whose products are what the readings take from the covariance.
  static Eigen::MatrixXd whitened(const TissueKernel& kernel, const TissueReadings& readings,
                                  const Eigen::LLT<Eigen::MatrixXd>& factor, const Points& points) {
    Eigen::MatrixXd cross = readings.averaged(kernel(points, readings.points));
    if (readings.size() > 0) {
      factor.matrixU().solveInPlace<Eigen::OnTheRight>(cross);
    }
    return cross;
  }

  static Eigen::VectorXd variance(const TissueKernel& kernel, const TissueReadings& all,
                                  const Points& points) {
    constexpr double kMostWork = 1e10;  // In spots times readings squared.
    constexpr double kFewestReadings = 400;
    const double affordable = std::sqrt(kMostWork / static_cast<double>(points.rows() + 1));
    const auto most = static_cast<Index>(
        std::clamp(affordable, kFewestReadings, static_cast<double>(kReadingsWithFit)));
    const TissueReadings readings = all.reduced(most, kMostPoints);
    const auto factorised = factor(kernel, readings);
    Eigen::VectorXd result(points.rows());
    parallel_blocks(points.rows(), kSpotsAtOnce, [&](Index first, Index count) {
      const Eigen::MatrixXd known =
          whitened(kernel, readings, factorised, points.middleRows(first, count));
      result.segment(first, count) = (1 - known.rowwise().squaredNorm().array()).max(0);
    });
    return result;
  }

  /// A gene is often flat in one region and busy in another, which a stationary kernel cannot say.
  /// This is the mean square of the leave-one-out scores near each site, and 1 far from any
  /// reading.
  static Eigen::ArrayXd roughness(const TissueKernel& kernel, const TissueReadings& all,
                                  const Points& sites) {
    const TissueReadings readings = all.reduced(kReadingsForPlans, kMostPoints);
    const Eigen::MatrixXd inverse =
        factor(kernel, readings)
            .solve(Eigen::MatrixXd::Identity(readings.size(), readings.size()).eval());
    Eigen::ArrayXXd scores = (inverse * readings.values).array().square();
    scores.colwise() /= inverse.diagonal().array();
    scores.rowwise() /= scores.colwise().mean().max(std::numeric_limits<double>::min()).eval();
    const Eigen::ArrayXXd nearby =
        readings.averaged(kernel(sites, readings.points)).array().square();
    const Eigen::ArrayXd mean = scores.rowwise().mean();
    return ((nearby.rowwise() * mean.transpose()).rowwise().sum() + 1) /
           (nearby.rowwise().sum() + 1);
  }

  TissueReadings positions_of(std::span<const SlicePick> cuts) const {
    return read_cuts(setting_->points, setting_->axes(), setting_->technologies, cuts,
                     [](Index) { return true; }, setting_->points, {});
  }

  /// Divides genes that have the same readings among kernels. The groups list positions in `genes`.
  std::vector<GeneGroup> divide(const TissueReadings& readings, std::span<const Index> genes,
                                const TissueModel* like) const {
    std::vector<Index> all(genes.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<GeneGroup> result;
    std::vector<Index> varying = all;
    std::erase_if(varying, [&](Index i) { return readings.values.col(i).isZero(0.0); });
    if (like != nullptr) {
      for (const Group& group : like->groups_) {
        std::erase_if(result.emplace_back(GeneGroup{group.kernel, all}).genes,
                      [&](Index i) { return std::ranges::count(group.genes, at(genes, i)) == 0; });
      }
    } else if (setting_->has_fit() && readings.size() >= kFewestToFit && !varying.empty()) {
      result = fit_gene_groups(readings, setting_->prior, varying);
    }
    for (const GeneGroup& group : result) {
      std::erase_if(all, [&](Index i) { return std::ranges::count(group.genes, i) > 0; });
    }
    result.push_back({setting_->first_kernel(), all});
    std::erase_if(result, [](const GeneGroup& group) { return group.genes.empty(); });
    return result;
  }

  void add_groups(const Points& values, std::span<const Index> genes, Index revealed,
                  const TissueModel* like) {
    TissueReadings all = read_cuts(
        setting_->points, setting_->axes(), setting_->technologies, cuts_,
        [&](Index spot) { return !std::isnan(values(spot, genes.front())); }, values, genes);
    // Measured from the first reading, the values of a constant gene are exactly 0.
    Eigen::RowVectorXd centres = all.values.row(0);
    all.values.rowwise() -= centres;
    const Eigen::RowVectorXd shift = all.values.colwise().mean();
    all.values.rowwise() -= shift;
    centres += shift;
    const TissueReadings readings =
        all.reduced(setting_->has_fit() ? kReadingsWithFit : kMostPoints, kMostPoints);
    for (const auto& [kernel, columns] : divide(all, genes, like)) {
      Group& group = groups_.emplace_back(Group{kernel,
                                                {},
                                                readings,
                                                centres(columns),
                                                revealed,
                                                readings.points.rows() < all.points.rows()});
      group.readings.values = readings.values(Eigen::all, columns);
      for (const Index column : columns) {
        group.genes.push_back(at(genes, column));
      }
    }
  }

  std::shared_ptr<const TissueSetting> setting_;
  std::vector<SlicePick> cuts_;
  Index genes_;
  std::vector<Index> observed_;  // Spots, rising.
  std::vector<Group> groups_;
};

}  // namespace detail
}  // namespace mfed
