/// @file
/// A few spots tell whether there are twins, so that a clean table costs next to nothing.
#include "support/tissue/repeats.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "support/common.hpp"

namespace support {
namespace {

constexpr Eigen::Index kTwinProbes = 31;
constexpr Eigen::Index kMostTwins = 3;

/// The distance within which spots are twins, or 0 if most have none.
double twin_radius(const Eigen::MatrixXd& spots) {
  // Stacked sections are often much nearer to each other than their spots are.
  const double ratio = spots.cols() == 2 ? 0.1 : 0.01;
  const Eigen::Index probes = std::min(kTwinProbes, spots.rows());
  std::vector<double> radii;
  std::vector<double> squares;
  for (Eigen::Index probe = 0; probe < probes; ++probe) {
    const Eigen::VectorXd all =
        (spots.rowwise() - spots.row(probe * spots.rows() / probes)).rowwise().squaredNorm();
    squares.assign(all.begin(), all.end());
    std::erase(squares, 0.0);
    const auto end = squares.begin() + std::min(kMostTwins + 1, std::ssize(squares));
    std::partial_sort(squares.begin(), end, squares.end());
    const auto gap = std::adjacent_find(squares.begin(), end,
                                        [&](double a, double b) { return a < ratio * ratio * b; });
    radii.push_back(gap == end ? 0 : ratio * std::sqrt(gap[1]));
  }
  std::ranges::sort(radii);
  return at(radii, (probes - 1) / 2);
}

}  // namespace

void merge_repeated_spots(Tissue& tissue) {
  const Eigen::MatrixXd& spots = tissue.spots;
  const double radius = spots.rows() < 4 * (kMostTwins + 1) ? 0 : twin_radius(spots);
  if (radius == 0 || std::isinf(radius)) {
    return;
  }
  std::multimap<std::pair<double, double>, Eigen::Index> kept_in;  // By strip of x, and then by y.
  std::vector<Eigen::Index> kept;
  Eigen::ArrayXXd sums = Eigen::ArrayXXd::Zero(spots.rows(), tissue.values.cols());
  Eigen::ArrayXXd known = sums;
  for (Eigen::Index i = 0; i < spots.rows(); ++i) {
    const double strip = std::floor(spots(i, 0) / radius);
    Eigen::Index first = i;
    for (const double nearby : {strip - 1, strip, strip + 1}) {
      const auto end = kept_in.upper_bound({nearby, spots(i, 1) + radius});
      for (auto other = kept_in.lower_bound({nearby, spots(i, 1) - radius}); other != end;
           ++other) {
        first = (spots.row(other->second) - spots.row(i)).norm() < radius ? other->second : first;
      }
    }
    if (first == i) {
      kept_in.emplace(std::pair(strip, spots(i, 1)), i);
      kept.push_back(i);
    }
    for (Eigen::Index j = 0; j < sums.cols(); ++j) {
      if (!std::isnan(tissue.values(i, j))) {
        sums(first, j) += tissue.values(i, j);
        ++known(first, j);
      }
    }
  }
  tissue.notes.push_back(concat(spots.rows() - std::ssize(kept),
                                " rows repeat a spot at nearly the same place. Each spot is kept "
                                "once, with the mean of its values."));
  Eigen::MatrixXd merged(kept.size(), spots.cols());
  tissue.values.resize(merged.rows(), sums.cols());
  for (Eigen::Index i = 0; i < merged.rows(); ++i) {
    merged.row(i) = spots.row(at(kept, i));
    tissue.values.row(i) = sums.row(at(kept, i)) / known.row(at(kept, i));
    if (!tissue.barcodes.empty()) {
      at(tissue.barcodes, i) = at(tissue.barcodes, at(kept, i));
    }
  }
  tissue.barcodes.resize(std::min(tissue.barcodes.size(), kept.size()));
  tissue.spots = merged;
}

}  // namespace support
