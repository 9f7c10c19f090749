/// @file
/// Averages the drop in entropy over the outcomes of one design, by the best rule the traits allow.
///
/// - Countable outcomes are summed over.
/// - A scalar outcome is drawn many times, which is cheap. The drop, which is expensive, is
///   computed at a few quantiles of the draws and interpolated: a quadrature that needs no
///   normalised density and suits discrete outcomes too.
/// - Any other outcome is drawn until a relative error is met.
///
/// Every design gets the same random numbers, so differences between designs are less noisy.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "mfed/core/lazy.hpp"
#include "mfed/models/likelihoods/likelihood.hpp"
#include "mfed/models/particles/particle_cloud.hpp"
#include "mfed/models/particles/particle_options.hpp"
#include "mfed/numeric/drawn_gain.hpp"
#include "mfed/numeric/quadrature.hpp"

namespace mfed::detail {

/// A posterior as the gain needs it.
struct ParticleSet {
  std::vector<Eigen::VectorXd> thetas;
  Eigen::VectorXd weights;
  WeightedParticles sums;
  Eigen::VectorXd log_posterior{};

  /// Draws of a particle and of the noise that is added to its state, which all designs share.
  using Noises = std::vector<std::pair<Index, double>>;
  std::shared_ptr<Lazy<Noises>> noises = std::make_shared<Lazy<Noises>>();
};

/// Computes the gain of one design from particles. Its arguments must outlive it.
template <class L>
class OutcomeIntegral {
 public:
  /// `states` are those of the particles, if they are known.
  OutcomeIntegral(const L& likelihood, const ParticleSet& particles, const Point& x,
                  Fidelity fidelity, std::vector<State<L>> states = {})
      : likelihood_(likelihood),
        particles_(particles),
        x_(x),
        fidelity_(fidelity),
        states_(std::move(states)),
        values_(Eigen::VectorXd::Zero(particles.sums.padded_size())) {
    if constexpr (kHasStates) {
      states_.reserve(particles.thetas.size());
      while (states_.size() < particles.thetas.size()) {
        states_.push_back(state_of(likelihood, particles.thetas[states_.size()], x, fidelity));
      }
    }
  }

  /// The gain at each zeta.
  std::vector<GainEstimate> integrate(const std::vector<double>& zetas,
                                      const ParticleOptions& options, Rng rng) {
    ParticleGain gain(particles_.sums, zetas);
    if constexpr (ListsOutcomes<L> && !Simulator<L>) {
      if (sum_list(gain)) {
        return gain.estimates();
      }
    } else if constexpr (CountsOutcomes<L> && !Simulator<L>) {
      if (ParticleGain summed = gain; sum_counts(summed, rng)) {
        return summed.estimates();
      }
    }
    if constexpr (std::is_arithmetic_v<Y>) {
      interpolate(gain, rng);
      return gain.estimates();
    } else {
      return draw_enough(zetas, options, rng);
    }
  }

 private:
  using Y = OutcomeOfLikelihood<L>;
  static constexpr bool kHasStates = HasForward<L> || Simulator<L>;

  const std::vector<State<L>>& states() const {
    if constexpr (kHasStates) {
      return states_;
    } else {
      return particles_.thetas;
    }
  }

  /// Sets the log likelihoods of particles [first, last).
  void evaluate(const Y& y, Index first, Index last) {
    fill_log_densities(likelihood_, y, &at(states(), first), last - first, &values_[first]);
    if (const double sum = values_.segment(first, last - first).sum();
        std::isnan(sum) || sum == -kImpossible) {
      for (Index j = first; j < last; ++j) {
        if (std::isnan(values_[j]) || values_[j] == -kImpossible) {
          reject_log_density(values_[j], at(particles_.thetas, j), x_);
        }
      }
    }
  }

  /// Returns the log of the outcome's predictive density.
  double add(ParticleGain& gain, const Y& y) {
    evaluate(y, 0, particles_.sums.size());
    return gain.add(values_);
  }

  [[noreturn]] void reject_drawn() const {
    throw NumericalError(concat("the likelihood drew an outcome at the design ", describe(x_),
                                " that its own log density rules out for every particle"));
  }

  std::vector<GainEstimate> draw_enough(const std::vector<double>& zetas,
                                        const ParticleOptions& options, Rng& rng) {
    Rng for_own(rng());
    const Index size = particles_.sums.size();
    const auto source = [&](Index group, Index count, bool whole, DrawnGain<>::Take take) {
      const Index first = whole ? 0 : group_start(group, size);
      const Index last = whole ? size : group_start(group + 1, size);
      draw_from(group, count, whole ? rng : for_own, [&](const Y& y) {
        evaluate(y, first, last);
        if (values_.segment(first, last - first).maxCoeff() == kImpossible) {
          reject_drawn();
        }
        take(values_);
      });
    };
    DrawnGain<> gain(particles_.sums, zetas, source);
    std::vector<GainEstimate> estimates(zetas.size());
    for (Index k = 0; k < std::ssize(zetas); ++k) {
      at(estimates, k) = gain.estimate(k, options.draws, options.relative_error);
    }
    return estimates;
  }

  /// The copy of a number `y` lets the compiler keep it in a register.
  void fill_log_densities(const L& likelihood,
                          std::conditional_t<std::is_arithmetic_v<Y>, const Y, const Y&> y,
                          const State<L>* states, Index count, double* out) const {
    for (Index j = 0; j < count; ++j) {
      out[j] = call_member(kCallLogDensity, fidelity_, likelihood, y, states[j], x_);
    }
  }

  /// Calls `take(j)` for `count` draws of a particle from a group.
  template <std::invocable<Index> Take>
  void choose_from(Index group, Index count, Rng& rng, const Take& take) const {
    const Index size = particles_.sums.size();
    resample(particles_.weights, group_start(group, size), group_start(group + 1, size), count,
             rng.uniform(), take);
  }

  /// Calls `take(y)` for `count` draws from a group's predictive.
  template <class Take>
  void draw_from(Index group, Index count, Rng& rng, const Take& take) const {
    choose_from(group, count, rng, [&](Index j) {
      take(draw_outcome(likelihood_, at(states(), j), x_, fidelity_, rng));
    });
  }

  /// About `count` scalar outcomes, as many from each group.
  std::vector<double> draw(Index count, Rng& rng) const {
    std::vector<double> draws;
    draws.reserve(static_cast<std::size_t>(count + kGroups));
    for (Index group = 0; group < kGroups; ++group) {
      draw_from(group, ceil_div(count, kGroups), rng,
                [&](const Y& y) { draws.push_back(static_cast<double>(y)); });
    }
    return draws;
  }

  /// As `draw`, but noise that is only added is drawn once for all designs.
  std::vector<double> draw_shared(Index count, Rng rng) const {
    if constexpr (AddsNoise<L>) {
      const ParticleSet::Noises& noises = particles_.noises->get([&] {
        ParticleSet::Noises drawn;
        Rng own = rng;
        for (Index group = 0; group < kGroups; ++group) {
          choose_from(group, ceil_div(count, kGroups), own, [&](Index j) {
            drawn.emplace_back(j, draw_outcome(likelihood_, 0.0, x_, fidelity_, own));
          });
        }
        return drawn;
      });
      std::vector<double> draws(noises.size());
      std::ranges::transform(noises, draws.begin(), [&](const auto& each) {
        return at(states_, each.first) + each.second;
      });
      if (std::ranges::all_of(draws, [](double y) { return std::isfinite(y); })) {
        return draws;
      }
    }
    return draw(count, rng);
  }

  bool sum_list(ParticleGain& gain) {
    const std::vector<Y> outcomes = likelihood_traits<L>::outcomes(likelihood_, x_);
    double total = 0;
    for (const Y& y : outcomes) {
      total += std::exp(add(gain, y));
    }
    if (!outcomes.empty() && std::abs(total - 1) > 1e-3) {
      reject("the probabilities of the likelihood's outcomes sum to ", total, " at the design ",
             describe(x_), "; the list must be complete and log_density normalised");
    }
    return !outcomes.empty();
  }

  /// Fails if the counts spread too far to sum, or their probabilities do not sum to 1.
  bool sum_counts(ParticleGain& gain, Rng rng) {
    constexpr int kMostCounts = 300;
    const bool countable = std::ranges::max(draw(256, rng)) < kMostCounts / 5.0;
    double total = 0;
    for (int count = 0; countable && count < kMostCounts && total < 1 - 1e-6; ++count) {
      total += std::exp(add(gain, static_cast<Y>(count)));
    }
    return std::abs(total - 1) < 1e-5;
  }

  void interpolate(ParticleGain& gain, const Rng& rng) {
    constexpr Index kNodes = 40;
    const std::vector<double> draws = draw_shared(2 * particles_.sums.size(), rng);
    const std::vector<double> nodes = quantile_nodes(draws, kNodes);
    for (const double node : nodes) {
      if (add(gain, static_cast<Y>(node)) == kImpossible) {
        reject_drawn();
      }
    }
    gain.stand_for(node_masses(nodes, draws, particles_.sums.before().mass));
  }

  const L& likelihood_;
  const ParticleSet& particles_;
  const Point& x_;
  Fidelity fidelity_;
  std::vector<State<L>> states_;
  Eigen::VectorXd values_;  // The log likelihood of one outcome, for each particle.
};

}  // namespace mfed::detail
