/// @file
/// The search for the most probable parameters.
///
/// A biased instrument may follow the true function, follow its negative, or say nothing about it.
/// A handful of pairs can fit any of these by chance, so each is fitted and weighed, and the
/// correlation is set to its average over the three. While the weights are undecided, the model
/// asks the engine for more pairs.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "mfed/models/fit/neighbourhoods.hpp"
#include "mfed/models/fit/parameter_map.hpp"
#include "mfed/models/gaussian/pairs.hpp"

namespace mfed::detail {

/// Searches for the most probable hyperparameters. Its arguments must outlive it.
template <class T = double, class Map = ParameterMap<>>
class Fitter {
 public:
  /// With `local`, neighbourhoods of readings are used beside the spread sample.
  Fitter(const FitStart& start, const Observations& readings, const Points& domain,
         const FitOptions& options, bool local)
      : start_(start),
        readings_(readings),
        options_(options),
        kernel_(&start.kernel),
        sources_(sources_of(start, readings, options)),
        map_(start, sample_readings(readings, sources_, options, readings.outcomes.size()), domain,
             options),
        data_(local ? sample_with_neighbourhoods(readings, sources_, domain, options)
                    : FitSample{sample_readings(readings, sources_, options,
                                                options.max_observations)}),
        assumed_(sources_.size()),
        wanted_(sources_.size()) {}

  FitSummary run() {
    summary_.observations = data_.size();
    best_ = optimise(best_start(), data_);
    for (Index s = 0; s < std::ssize(sources_); ++s) {
      if (map_.has_free_bias(s)) {
        weigh_hypotheses(s);
      }
    }
    if (std::ranges::any_of(summary_.trust,
                            [](const Trust& trust) { return trust.probability < 0.5; })) {
      start_afresh();
    }
    if (!summary_.stopped && !std::isfinite(best_.value)) {
      refuse_evidence();
    }
    summary_.converged = best_.converged && !summary_.stopped;
    return summary_;
  }

  /// Writes what `run` found over the values that it started from, and returns the unknown zetas.
  template <ParametricKernel K>
  std::vector<Fidelity> write_result(Hyperparameters<K>& fitted) const {
    const Vector<FitDual> u = Map::constants(best_.point);
    const Vector<T> values = parameters(best_.point).value;
    const Layout layout{start_.kernel.given.size()};
    if (kernel_->shape) {
      KernelFit<K>::reshape(fitted.kernel, *kernel_->shape);
    }
    fitted.kernel =
        with_parameters(fitted.kernel, kernel_->untied(values.head(layout.kernel_size)));
    fitted.noise_variance = map_.noise(u).value;
    fitted.prior_mean = map_.mean(u).value;
    std::vector<Fidelity> zetas;
    for (Index s = 0; s < std::ssize(sources_); ++s) {
      const Index instrument = at(sources_, s).instrument;
      const Vector<T> own = values.segment(layout.block(s), layout.block(1) - layout.block(0));
      const bool unknown = contains(options_.unknown_zetas, instrument);
      double zeta = fitted.noise_variance / own[Layout::kNoise];
      if (map_.has_free_bias(s)) {
        // Its zeta compares the noises as shares of each instrument's own signal.
        const double unit = std::pow(own[Layout::kScale], 2) + own[Layout::kDiscrepancyWeight];
        const double relative = unknown ? std::min(1.0, unit * zeta) : 1;
        at(fitted.biases, s) = {
            .instrument = instrument,
            .discrepancy =
                with_parameters(fitted.kernel, kernel_->untied(own.tail(layout.kernel_size))),
            .scale = own[Layout::kScale],
            .offset = own[Layout::kMean] - own[Layout::kScale] * fitted.prior_mean,
            .offset_variance = own[Layout::kOffsetVariance],
            .discrepancy_scale = std::sqrt(own[Layout::kDiscrepancyWeight]),
            .noise_scale = std::sqrt(relative / zeta),
            .pairs_wanted = at(wanted_, s)};
        zeta = relative;
      } else if (at(sources_, s).biased) {
        zeta *= std::pow(map_.given_bias(s).noise_scale, 2);
      }
      if (unknown) {
        zetas.emplace_back(std::min(1.0, zeta), instrument);
      }
    }
    return zetas;
  }

 protected:
  // The optimiser stops when less than this is left to gain, in nats.
  static constexpr double kTolerance = 1e-3;
  static constexpr double kRoughTolerance = 1e-2;

  [[noreturn]] static void refuse_evidence() {
    throw NumericalError(
        "the evidence is not finite for any parameters tried; check the kernel and the scale of "
        "the outcomes");
  }

  /// The biased sources come first, in the order of their biases.
  static std::vector<Source> sources_of(const FitStart& start, const Observations& readings,
                                        const FitOptions& options) {
    std::vector<Source> sources;
    const auto add = [&](Index instrument, bool biased) {
      if (std::ranges::find(sources, instrument, &Source::instrument) == sources.end()) {
        sources.push_back({.instrument = instrument, .biased = biased});
      }
    };
    std::ranges::for_each(start.biases, [&](const GivenBias& bias) { add(bias.instrument, true); });
    std::ranges::for_each(options.unknown_zetas, [&](Index instrument) { add(instrument, false); });
    std::ranges::for_each(readings.fidelities, [&](Fidelity used) { add(used.instrument, false); });
    return sources;
  }

  Jacobian parameters(const Vector<T>& u) const {
    return jacobian<8>([&](const Vector<FitDual>& dual) { return map_.parameters(dual, assumed_); },
                       u);
  }

  ValueAndGradient prior(const Vector<T>& u) const {
    const Gradient found =
        gradient<8>([&](const Vector<FitDual>& dual) { return map_.log_prior(dual); }, u);
    return {found.value, found.gradient};
  }

  Index unbiased_count() const {
    Index count = 0;
    for (const Source& source : data_.spread.sources) {
      count += source.biased ? 0 : source.count;
    }
    return count;
  }

  /// The log posterior of the coordinates `u`, up to a constant.
  ValueAndGradient posterior(const Vector<T>& u, const FitSample& data) {
    constexpr double kLargestCoordinate = 40;  // A factor of exp(40) from the prior's centre.
    summary_.stopped =
        summary_.stopped || (options_.on_progress && !options_.on_progress({summary_.evaluations}));
    if (summary_.stopped || u.cwiseAbs().maxCoeff() > kLargestCoordinate) {
      return {};
    }
    ++summary_.evaluations;
    const Jacobian mapped = parameters(u);
    const ValueAndGradient before = prior(u);
    std::vector<const KernelFamily*> discrepancies(start_.biases.size());
    for (Index s = 0; s < std::ssize(start_.biases); ++s) {
      at(discrepancies, s) = map_.has_free_bias(s) ? kernel_ : &map_.given_bias(s).discrepancy;
    }
    ValueAndGradient evidence = evidence_.slope(*kernel_, discrepancies, data.spread, mapped.value);
    std::vector<ValueAndGradient> parts(data.local.size());
    if (!parts.empty()) {
      parallel_for(std::ssize(parts), [&](Index i) {
        at(parts, i) =
            Evidence<T>().slope(*kernel_, discrepancies, at(data.local, i), mapped.value);
      });
    }
    Vector<T>& slope = evidence.gradient;
    for (const ValueAndGradient& part : parts) {
      evidence.value += part.value;
      slope += part.gradient;
    }
    return {evidence.value + before.value,
            mapped.jacobian.transpose().lazyProduct(slope) + before.gradient};
  }

  Optimum optimise(Optimum start, const FitSample& data, double tolerance = kTolerance) {
    const auto function = [&](const Vector<T>& u) { return posterior(u, data); };
    return start_.warm_starts != nullptr
               ? start_.warm_starts->maximise(kind(), function, std::move(start), tolerance)
               : maximise_bfgs(function, std::move(start), tolerance);
  }

  /// Tells this problem from the others that a study's fit poses.
  std::string kind() const {
    std::string text = concat(map_.size(), " ", start_.priors.first.centre, " ",
                              kernel_->shape ? to_string(*kernel_->shape) : "");
    for (Index s = 0; s < std::ssize(sources_); ++s) {
      const Hypothesis& own = at(assumed_, s);
      text += concat(" ", at(sources_, s).instrument, own.correlation == 0 ? "u" : "", own.sign,
                     own.own_shape ? "s" : "", static_cast<int>(own.link));
    }
    return text;
  }

  /// Restart 0 is a rough function with little noise, restart 1 a smooth one with much, and the
  /// rest are random.
  Vector<T> restart_point(Index restart, Rng& rng) const {
    constexpr std::array kLogLength{-2.0, 0.5};
    constexpr std::array kLogNoise{-2.0, 4.0};
    const bool planned = restart < std::ssize(kLogLength);
    Vector<T> start = Vector<T>::Zero(map_.size());
    for (Index j = 0; j < start_.kernel.given.size(); ++j) {
      if (!planned || map_.kind(j) == ParameterKind::other) {
        start[j] = rng.normal();
      } else if (map_.kind(j) == ParameterKind::length) {
        start[j] = at(kLogLength, restart);
      }
    }
    start[map_.noise_coordinate()] = planned ? at(kLogNoise, restart) : rng.normal(0, 2);
    return start;
  }

  /// Tries the priors' mode and then the restarts, on few enough readings to be quick.
  Optimum best_start() {
    constexpr Index kFewReadings = 160;
    constexpr Index kFewNeighbourhoods = 4;
    constexpr double kRestartMargin = 0.1;  // So that rounding never chooses between equal optima.
    const FitSample few{
        sample_readings(readings_, sources_, options_,
                        std::min(kFewReadings, options_.max_observations)),
        {data_.local.begin(),
         data_.local.begin() + std::min(kFewNeighbourhoods, std::ssize(data_.local))}};
    Rng rng(options_.seed, 1);
    Optimum best = optimise({Vector<T>::Zero(map_.size())}, few, kRoughTolerance);
    for (Index restart = 0; restart < options_.restarts && few.size() > 2; ++restart) {
      Optimum found = optimise({restart_point(restart, rng)}, few, kRoughTolerance);
      if (found.value > best.value + kRestartMargin) {
        best = std::move(found);
      }
    }
    if (options_.choose_shape) {
      best = choose_shape(std::move(best), few);
    }
    // The curvature grows with the readings.
    best.inverse *= static_cast<double>(few.size() + 1) / static_cast<double>(data_.size() + 1);
    return best;
  }

  /// Optimises with each shape on the few readings, and judges on all.
  Optimum choose_shape(Optimum best, const FitSample& few) {
    constexpr double kGivenShapeLead = 3;  // In nats.
    const Optimum start = best;
    double highest = posterior(best.point, data_).value + kGivenShapeLead;
    const KernelFamily* chosen = kernel_;
    for (const KernelFamily& other : start_.other_shapes) {
      kernel_ = &other;
      Optimum found = optimise(start, few, kRoughTolerance);
      if (const double value = posterior(found.point, data_).value; value > highest) {
        highest = value;
        best = std::move(found);
        chosen = kernel_;
      }
    }
    kernel_ = chosen;
    return best;
  }

  /// The starts were tried on the assumption that every source is useful. This tries them again.
  void start_afresh() {
    constexpr double kFreshStartLead = 3;  // In nats.
    const KernelFamily* before = std::exchange(kernel_, &start_.kernel);
    if (Optimum found = optimise(best_start(), data_);
        found.value > best_.value - kFreshStartLead) {
      best_ = std::move(found);
    } else {
      kernel_ = before;
    }
  }

  /// Optimises from the best point so far, under another hypothesis about one source. With
  /// `may_untie`, the discrepancy then gets a shape of its own if the evidence clearly prefers
  /// that.
  Optimum optimise_under(Hypothesis& hypothesis, Index source, bool may_untie) {
    constexpr double kSharedShapeLead = 2;  // In nats.
    at(assumed_, source) = hypothesis;
    Vector<T> start = best_.point;
    start.segment(map_.block(source) + Map::kCorrelation, Map::kEach - Map::kCorrelation).setZero();
    if (hypothesis.correlation == 0) {
      // The best point so far let this source shape the kernel.
      start.head(map_.block(0)).setZero();
    }
    Optimum tied = optimise({start}, data_);
    if (may_untie) {
      at(assumed_, source).own_shape = true;
      start = tied.point;
      map_.match_shape(start, source);
      if (Optimum untied = optimise({start}, data_); untied.value > tied.value + kSharedShapeLead) {
        hypothesis.own_shape = true;
        return untied;
      }
    }
    return tied;
  }

  /// Weighs whether a source follows the true function, follows its negative, or is unrelated.
  void weigh_hypotheses(Index source) {
    constexpr Index kReadingsToUntie = 15;  // Fewer unbiased ones cannot tell two shapes apart.
    constexpr double kUnrelatedOdds = 0.7;  // Against 1 for each sign.
    constexpr double kLeastLogOdds = -50;
    constexpr double kShrinkage = 5;          // With n unbiased readings, r becomes r |r|^(5 / n),
    constexpr Index kLeastCount = 4;          // where n counts as at least this.
    constexpr double kMostShrinkageLoss = 4;  // In nats. Exact readings can rule out that caution.
    const Index unbiased = unbiased_count();
    const Index own = at(data_.spread.sources, source).count;
    const bool may_untie = unbiased >= kReadingsToUntie;
    std::array<Hypothesis, 3> hypotheses{{{}, {.sign = -1}, {.correlation = 0, .own_shape = true}}};
    const std::array<Optimum, 3> optima{optimise_under(hypotheses[0], source, may_untie),
                                        optimise_under(hypotheses[1], source, may_untie),
                                        optimise_under(hypotheses[2], source, /*may_untie=*/false)};
    // Until two readings can show the sign, it is taken to be positive.
    const bool signed_yet = unbiased >= 2 && own >= 2;
    std::array<double, 3> weights{signed_yet ? 1.0 : 2.0, signed_yet ? 1.0 : 0.0, kUnrelatedOdds};
    const double highest = std::ranges::max(optima, {}, &Optimum::value).value;
    if (!std::isfinite(highest)) {
      return;
    }
    for (std::size_t i = 0; i < weights.size(); ++i) {
      weights[i] *= std::exp(std::max(optima[i].value - highest, kLeastLogOdds));
    }
    const double total = weights[0] + weights[1] + weights[2];
    const auto correlation_under = [&](std::size_t i) -> double {
      return map_.correlation(Map::constants(optima[i].point), source, hypotheses[i]).value;
    };
    double correlation = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      weights[i] /= total;
      correlation += weights[i] * correlation_under(i);
    }
    // A correlation fitted to a few readings flatters the instrument.
    correlation *= std::pow(std::abs(correlation),
                            kShrinkage / static_cast<double>(std::max(unbiased, kLeastCount)));
    const auto winner =
        static_cast<std::size_t>(std::ranges::max_element(weights) - weights.begin());
    at(assumed_, source) = {.correlation = correlation, .own_shape = hypotheses[winner].own_shape};
    best_ = optimise({optima[winner].point}, data_);
    if (best_.value < optima[winner].value - kMostShrinkageLoss) {
      best_ = optima[winner];
      at(assumed_, source) = hypotheses[winner];
      correlation = correlation_under(winner);
    }
    record_trust(source, weights, correlation);
  }

  /// `weights` are the chances that a source follows the function, its negative, or neither.
  void record_trust(Index source, const std::array<double, 3>& weights, double correlation) {
    const Index instrument = at(sources_, source).instrument;
    const Index pairs = Pairs<>(readings_, instruments_of(start_.biases), instrument).count();
    at(wanted_, source) = pairs_wanted(pairs, at(data_.spread.sources, source).count,
                                       std::max(weights[0], weights[1]), std::ranges::max(weights));
    summary_.trust.push_back({instrument, 1 - weights[2], correlation, pairs});
  }

  /// A promising instrument is measured on its own first, since that shows where pairs will test it
  /// best.
  static Index pairs_wanted(Index pairs, Index readings, double useful, double surest) {
    constexpr Index kFirstPairs = 3;
    constexpr Index kMorePairsEachFit = 2;
    constexpr Index kMostPairs = 6;
    constexpr Index kMostPairsInDoubt = 12;
    constexpr double kPromising = 0.6;  // The probability of the likelier sign.
    constexpr double kSure = 0.98;      // That of the likeliest hypothesis.
    if (pairs < kFirstPairs) {
      return kFirstPairs;
    }
    if (readings < 2 * pairs && useful > kPromising) {
      return 0;
    }
    return std::min(pairs + kMorePairsEachFit, surest > kSure ? kMostPairs : kMostPairsInDoubt);
  }

  const FitStart& start_;
  const Observations& readings_;
  const FitOptions& options_;
  const KernelFamily* kernel_;  // With the shape in use.
  std::vector<Source> sources_;
  Map map_;
  FitSample data_;
  std::vector<Hypothesis> assumed_;  // For each source.
  std::vector<Index> wanted_;        // The pairs that each source should come to have.
  Optimum best_{};
  Evidence<T> evidence_;
  FitSummary summary_;
};

}  // namespace mfed::detail
