/// @file
/// A sample for fitting to very many readings.
///
/// A sample spread over the whole domain has few close pairs, so it cannot tell a short length
/// scale from noise. Neighbourhoods of several widths have them at every distance. The evidences
/// of the parts are multiplied as if independent: a composite likelihood, whose gradient still has
/// a mean of zero at the true parameters.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "mfed/models/fit/fit_data.hpp"

namespace mfed::detail {

/// The readings that a fit uses: a spread sample and any neighbourhoods, which do not overlap.
struct FitSample {
  FitData spread;
  std::vector<FitData> local{};

  Index size() const {
    Index count = spread.outcomes.size();
    for (const FitData& part : local) {
      count += part.outcomes.size();
    }
    return count;
  }
};

template <class = void>
Observations subset_of(const Observations& readings, const std::vector<Index>& rows) {
  Observations subset{gather(readings.designs, rows), gather(readings.outcomes, rows)};
  for (const Index row : rows) {
    subset.fidelities.push_back(at(readings.fidelities, row));
  }
  return subset;
}

/// Takes `count` rows out of `unused`, at random among the `reach` that are nearest to a random
/// one.
template <class T = double>
std::vector<Index> take_neighbourhood(const Matrix<T>& scaled, std::vector<Index>& unused,
                                      Index count, Index reach, Rng& rng) {
  const Index centre = at(unused, rng.below(std::ssize(unused)));
  std::vector<std::pair<T, Index>> nearby;
  nearby.reserve(unused.size());
  for (const Index row : unused) {
    nearby.emplace_back((scaled.row(row) - scaled.row(centre)).squaredNorm(), row);
  }
  std::nth_element(nearby.begin(), nearby.begin() + reach - 1, nearby.end());
  std::vector<Index> rows(static_cast<std::size_t>(reach));
  std::transform(nearby.begin(), nearby.begin() + reach, rows.begin(),
                 [](const std::pair<T, Index>& entry) { return entry.second; });
  std::ranges::sort(rows);
  for (Index i = 0; i < count; ++i) {
    std::swap(at(rows, i), at(rows, i + rng.below(reach - i)));
  }
  rows.resize(static_cast<std::size_t>(count));
  std::ranges::sort(rows);
  std::erase_if(unused, [&](Index row) { return std::ranges::binary_search(rows, row); });
  return rows;
}

/// A spread sample of `options.max_observations`, and neighbourhoods of any further readings.
template <class = void>
FitSample sample_with_neighbourhoods(const Observations& readings,
                                     const std::vector<Source>& sources, const Points& domain,
                                     const FitOptions& options) {
  constexpr Index kSize = 200;
  const Index total = readings.outcomes.size();
  const Index spread = std::min(total, options.max_observations);
  const Index parts = std::min(6 * spread, total - spread) / kSize;
  if (parts == 0) {
    return {sample_readings(readings, sources, options, options.max_observations)};
  }
  const Eigen::MatrixXd scaled =
      readings.designs * input_scales(domain, readings.designs).spread.cwiseInverse().asDiagonal();
  std::vector<Index> unused(static_cast<std::size_t>(total));
  std::iota(unused.begin(), unused.end(), 0);
  Rng rng(options.seed, 2);
  const auto sample_of = [&](const std::vector<Index>& rows, Index limit) {
    FitOptions own = options;
    if (own.known_variances.size() > 0) {
      own.known_variances = gather(options.known_variances, rows);
    }
    return sample_readings(subset_of(readings, rows), sources, own, limit, /*keep_ties=*/true);
  };
  std::vector<FitData> local;
  for (Index part = 0; part < parts; ++part) {
    // Their densities step from that of all the readings towards that of the spread sample.
    const double thinning = std::pow(static_cast<double>(total) / static_cast<double>(spread),
                                     static_cast<double>(part % 4) / 4);
    const Index reach = std::min<Index>(std::lround(kSize * thinning), std::ssize(unused));
    local.push_back(sample_of(take_neighbourhood(scaled, unused, kSize, reach, rng), kSize));
  }
  return {sample_of(unused, spread), std::move(local)};
}

}  // namespace mfed::detail
