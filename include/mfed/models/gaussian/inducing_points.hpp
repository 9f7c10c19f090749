/// @file
/// Chooses inducing points greedily, each where those before it leave the most prior variance.
///
/// That is a pivoted Cholesky factorisation, whose plain form keeps a row for every design. Here
/// each round pivots within a small pool, and only a bound on each design's residual is kept.
/// Residuals only shrink, so the bounds need renewing only now and then.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "mfed/core/random.hpp"
#include "mfed/models/gaussian/kernel_posterior.hpp"

namespace mfed::detail {

/// Makes `points` inducing points: sites at which `basis` knows the function exactly.
template <Kernel K>
void add_inducing(KernelPosterior<K>& basis, const Points& points) {
  const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(points.rows());
  basis.add(points, zeros, zeros);
}

/// At most `size` of the `open` rows: a quarter have the largest residuals, so that no outlier is
/// missed, and the rest are drawn with a preference for large ones, so that they are spread out.
template <class T>
std::vector<Index> draw_pool(const std::vector<Index>& open, const Vector<T>& residual, Index size,
                             Rng& rng) {
  if (std::ssize(open) <= size) {
    return open;
  }
  std::vector<std::pair<T, Index>> keyed;
  keyed.reserve(open.size());
  for (const Index row : open) {
    keyed.emplace_back(-residual[row], row);
  }
  const auto drawn = keyed.begin() + size / 4;
  std::nth_element(keyed.begin(), drawn, keyed.end());
  const std::uint64_t seed = rng();
  for (auto entry = drawn; entry != keyed.end(); ++entry) {
    // A stream for each row, since the order of the entries depends on the standard library.
    entry->first /= std::sqrt(Rng(seed, static_cast<std::uint64_t>(entry->second)).uniform());
  }
  std::nth_element(drawn, keyed.begin() + size, keyed.end());
  std::vector<Index> pool(static_cast<std::size_t>(size));
  std::transform(keyed.begin(), keyed.begin() + size, pool.begin(),
                 [](const std::pair<T, Index>& entry) { return entry.second; });
  std::ranges::sort(pool);
  return pool;
}

/// Adds rows of `designs` to `basis`, until it has `most` or none has a residual above `tolerance`.
template <Kernel K, class T = double>
void choose_inducing(KernelPosterior<K>& basis, const Points& designs, Index most,
                     double tolerance) {
  // A smaller share of the prior variance would be mostly rounding.
  constexpr double kLeastShare = 1e-10;
  Vector<T> residual = KernelPosterior<K>(basis.kernel()).predict(designs).variance;
  const Vector<T> enough = (kLeastShare * residual).cwiseMax(tolerance);
  std::vector<Index> open(static_cast<std::size_t>(designs.rows()));
  std::iota(open.begin(), open.end(), 0);
  const auto store = [&](const std::vector<Index>& rows, const Eigen::VectorXd& values) {
    for (Index i = 0; i < values.size(); ++i) {
      residual[at(rows, i)] = values[i];
    }
    std::erase_if(open, [&](Index row) { return residual[row] <= enough[row]; });
  };
  Rng rng;
  Index renewed_at = 0;
  for (bool stale = false; basis.size() < most && !open.empty();) {
    if (stale || basis.size() > 2 * renewed_at) {
      store(open, basis.variance_above(gather(designs, open), gather(enough, open)));
      renewed_at = basis.size();
    }
    if (open.empty()) {
      return;
    }
    const Index step = std::clamp<Index>(basis.size() / 2, 32, 256);
    const std::vector<Index> rows = draw_pool(open, residual, 8 * step, rng);
    const Eigen::MatrixXd pool = gather(designs, rows);
    const Eigen::MatrixXd covariance = basis.covariance(pool);
    const Pivots pivots = choose_pivots(
        covariance.diagonal(), std::min(step, most - basis.size()),
        [&](Index i) -> Eigen::VectorXd { return covariance.col(i); },
        [&](const Eigen::VectorXd& rest) {
          return highest_scoring(
              rest.size(), [&](Index i) { return rest[i] > enough[at(rows, i)] ? rest[i] : 0; });
        });
    add_inducing(basis, gather(pool, pivots.rows));
    store(rows, pivots.rest);
    stale = std::ssize(pivots.rows) < step;
  }
}

}  // namespace mfed::detail
