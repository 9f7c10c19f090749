/// @file
/// Fits a model's filter, and decides what it is to follow. No label of the target is read.
///
/// A flow is followed if it foresees what frames do next. Otherwise the classes are, unless the
/// filter cannot find them in the target, or the encoder proves clearly better than the prototypes
/// on source frames whose labels it has not seen.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "mfed/ecbnn/data/data_summary.hpp"
#include "mfed/ecbnn/train/fit_classes.hpp"
#include "mfed/ecbnn/train/fit_flow.hpp"
#include "mfed/ecbnn/train/flow_positions.hpp"
#include "mfed/ecbnn/train/trial.hpp"

namespace mfed::detail {

/// Larger frames, like more classes than `ClassMap::kMaxPrototypes`, get no filter.
inline constexpr Index kMaxFilteredFrameSize = Index{1} << 14U;

/// Replays some of the sequences, and gives the misfit that `share` of their frames are below.
inline double misfit_quantile(const Drift& drift, const ecbnn::Sequences& all, ecbnn::Domain domain,
                              const ecbnn::Scaling& scaling, double share) {
  constexpr Index kFrames = 4000;
  const ecbnn::Sequences data =
      evenly_chosen(all, std::max<Index>(kFrames / typical_length(all), 32));
  const Index longest = std::max<Index>(kFrames / data.count, 400);
  std::vector<double> raw(scaling.centre.size());
  std::vector<float> seen(raw.size());
  std::vector<double> misfits;
  Filter filter;
  for (Index i = 0; i < data.count; ++i) {
    filter.reset(drift, domain, std::ssize(raw));
    for (Index t = 0; t < std::min(data.length_of(i), longest); ++t) {
      read_frame(data, i, t, raw, "the training data");
      filter.push(drift, scaling, 0, raw, seen.data());
      misfits.push_back(filter.misfit());
    }
  }
  std::ranges::sort(misfits);
  return misfits[static_cast<std::size_t>(share * static_cast<double>(misfits.size()))];
}

/// The mean square distance from a prototype to the nearest of another class.
inline double class_separation(const ClassMap& map, Index classes) {
  const Index each = map.prototypes() / classes;
  double sum = 0;
  for (Index c = 0; c < map.prototypes(); ++c) {
    double least = HUGE_VAL;
    for (Index other = 0; other < map.prototypes(); ++other) {
      const double square = square_distance(map.leading(), &map.means(0, c), &map.means(0, other));
      least = other / each != c / each ? std::min(least, square) : least;
    }
    sum += map.shares(c, 0) * least / static_cast<double>(classes);
  }
  return sum;
}

/// A stream is lost when it misfits three times as much as nearly all of the source. The target
/// counts too where the encoder has been taught it, as the filter leaves it. Classes that are
/// followed are not lost while frames lie nearer to them than they do to each other.
inline void set_misfit_limit(Drift& drift, const ecbnn::Sequences& source,
                             const ecbnn::Sequences& target, const ecbnn::Scaling& scaling) {
  const auto high = [&](const ecbnn::Sequences& data, ecbnn::Domain domain) {
    return misfit_quantile(drift, data, domain, scaling, 0.95) + std::log(3);
  };
  drift.limit = high(source, ecbnn::Domain::source);
  if (drift.follows != ecbnn::Follows::classes) {
    drift.limit = std::max(drift.limit, high(target, ecbnn::Domain::target));
  } else {
    drift.limit =
        std::max(drift.limit, std::log1p(class_separation(drift.map, drift.shares.size())));
  }
}

/// The filter's means. A class that has been rare goes mostly with the others, since its own move
/// may only be towards the edge of a common class.
template <class = void>
Eigen::MatrixXd settled_means(const ClassMap& map, const ClassParticles& particles) {
  Eigen::MatrixXd moves = particles.best().means.leftCols(map.prototypes()) - map.means;
  const std::span<const double> shares = particles.shares();
  const Index each = map.prototypes() / std::ssize(shares);
  Eigen::VectorXd common = Eigen::VectorXd::Zero(map.leading());
  for (Index c = 0; c < map.prototypes(); ++c) {
    common += at(shares, c / each) * map.shares(c, 0) * moves.col(c);
  }
  for (Index c = 0; c < map.prototypes(); ++c) {
    const double own = std::min(2 * at(shares, c / each) / std::ranges::max(shares), 1.0);
    moves.col(c) = common + own * own * (moves.col(c) - common);
  }
  return map.means + moves;
}

/// Where the classes are when the target's sequences begin, if there are enough of those to tell.
/// The filter runs through their first frames in random order. It does so again from the source's
/// classes shifted to those frames' mean, which is the better start only after a large jump.
template <class = void>
void find_start(Drift& drift, const ecbnn::Sequences& target, const ecbnn::Scaling& scaling) {
  constexpr Index kFrames = 1200;
  constexpr Index kFewestSequences = 8;
  if (target.count < kFewestSequences) {
    return;
  }
  const Index first = std::min<Index>(ceil_div(kFrames / 2, target.count), 20);
  Drift trial = drift;
  trial.persistence = 0;
  ClassMap& map = trial.map;
  Filter filter;
  std::vector<double> raw(scaling.centre.size());
  Eigen::VectorXd seen(std::ssize(raw));
  double least = drift.limit;
  for (int attempt = 0; attempt < 2; ++attempt) {
    filter.reset(trial, ecbnn::Domain::target, seen.size());
    Rng rng;
    Eigen::VectorXd mean = -map.origin;
    double misfit = 0;
    for (Index k = 0; k < kFrames; ++k) {
      const Index i = rng.below(target.count);
      read_frame(target, i, rng.below(std::min(first, target.length_of(i))), raw, "the target");
      filter.push(trial, scaling, 0, raw, seen.data());
      misfit += 0.005 * (filter.misfit() - misfit);
      scaling.apply(raw.data(), seen.data());
      mean += seen / kFrames;
    }
    if (misfit < least) {
      least = misfit - 0.5;
      drift.map.start = settled_means(map, filter.classes());
    }
    map.start = map.means.colwise() + product_of(map.to, mean).col(0).head(map.leading());
  }
}

/// `trial(drift)` sets the drift's prototypes against an encoder, and gives a `TrialResult`.
template <class Trial>
Drift fit_drift(const ecbnn::Sequences& source, const ecbnn::Sequences& target,
                const DataSummary& summary, const Trial& trial) {
  constexpr double kAllowedLead = 0.01;
  constexpr double kSayOfTheBetter = 0.6;
  using ecbnn::Domain;
  const Index classes = std::ssize(summary.shares);
  const ecbnn::Scaling& scaling = summary.scaling;
  if (classes > ClassMap::kMaxPrototypes || source.shape.size() > kMaxFilteredFrameSize) {
    return {};
  }
  Drift drift{.adversarial = false,
              .shares = Eigen::MatrixXd::Map(summary.shares.data(), classes, 1),
              .persistence = summary.persistence};
  if (std::optional<Flow> flow = fit_flow(source, target, scaling)) {
    drift.follows = ecbnn::Follows::flow;
    drift.flow = std::move(*flow);
    fit_densities(drift.flow, source, scaling, classes);
    for (const Index row : {1, 2}) {
      const std::vector logs = starting_logs(drift.flow, row == 1 ? source : target, scaling);
      drift.flow.starts.row(row) = Eigen::RowVectorXd::Map(logs.data(), Flow::kParticles);
    }
    set_misfit_limit(drift, source, target, scaling);
    return drift;
  }
  drift.follows = ecbnn::Follows::classes;
  drift.map = fit_class_map(source, scaling, classes);
  set_misfit_limit(drift, source, target, scaling);
  find_start(drift, target, scaling);
  if (misfit_quantile(drift, target, Domain::target, scaling, 0.5) < drift.limit + 1) {
    const TrialResult result = trial(drift);
    if (result.lead - 2 * result.error <= kAllowedLead) {
      drift.map.say = result.lead < 0 ? kSayOfTheBetter : 0;
      return drift;
    }
  }
  drift.follows = ecbnn::Follows::nothing;
  drift.adversarial = misfit_quantile(drift, target, Domain::target, scaling, 0.5) >
                      misfit_quantile(drift, source, Domain::source, scaling, 0.8);
  set_misfit_limit(drift, source, target, scaling);
  return drift;
}

}  // namespace mfed::detail
