/// @file
/// The search for a LatentProcess's kernel, mean, and each likelihood's parameter and calibration.
///
/// It maximises the evidence of expectation propagation under weak priors. At a fixed point of the
/// propagation the gradient in the kernel is that of the pseudo-readings' Gaussian evidence, and
/// the gradient in a likelihood is that of the tilted densities' masses.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "mfed/models/fit/fit_data.hpp"
#include "mfed/models/latent/latent_base.hpp"
#include "mfed/models/latent/latent_likelihoods.hpp"

namespace mfed::detail {

/// The latent value at which a reading's likelihood peaks. A yes, a no or a count of 0 has none.
template <class = void>
std::optional<double> likeliest_value(const LatentSite& site) {
  if (adds_noise(*site.likelihood)) {
    return site.outcome;
  }
  const AnyLatent& traits = site.likelihood->traits();
  const double peak = Tilt<>(traits, site.outcome, 1, {}).climb(0, 1e12).z;
  const Jet top = traits.varying(site.outcome, Jet(peak, 1));
  const double reach = 3 / std::sqrt(std::max(-top.second, 1e-300));
  const auto falls = [&](double f) { return traits.varying(site.outcome, f) < top.value - 0.5; };
  return falls(peak - reach) && falls(peak + reach) ? std::optional(peak) : std::nullopt;
}

/// Finds the parameters. It refers to its arguments.
template <class = void>
class LatentFitter {
 public:
  /// `sharpness` is the typical variance of a latent function that is read only as yes or no.
  LatentFitter(const KernelFamily& kernel, double mean, const LatentObservations& readings,
               const Points& domain, const FitOptions& options, double sharpness = 4)
      : kernel_(&kernel), options_(&options), given_mean_(mean), groups_(readings.instruments) {
    take_sample(readings);
    set_scales(sharpness);
    Scales scales = input_scales(domain, designs_);
    scales.variance = latent_.variance;
    guesses_ = kernel.guesses(scales);
    for (const Index parameter : options.fixed_parameters) {
      fixed_.push_back(kernel.group_of(parameter));
    }
    for (Index parameter = 0; parameter < options.typical.size(); ++parameter) {
      Guess& guess = at(guesses_, kernel.group_of(parameter));
      guess.value = guess.kind == ParameterKind::other ? options.typical[parameter] : guess.value;
    }
    for (Index j = 0; j < parameters(); ++j) {
      Guess& guess = at(guesses_, j);
      guess.value *= guess.kind == ParameterKind::white ? 0.05 : 1;
      if (!is_fixed(j)) {
        check_positive(guess.value, "the typical value of kernel parameter ", j);
        lengths_ += guess.kind == ParameterKind::length ? 1 : 0;
      }
    }
  }

  /// Starts from long and from short length scales, since few readings often fit either.
  FitSummary run() {
    summary_.observations = designs_.rows();
    const auto function = [&](const Eigen::VectorXd& u) { return slope(u); };
    for (Index attempt = 0; attempt < std::min<Index>(options_->restarts + 1, 2); ++attempt) {
      Eigen::VectorXd start = Eigen::VectorXd::Zero(first_of(groups_.size()));
      for (Index j = 0; j < parameters(); ++j) {
        start[j] = is_length(j) && attempt == 0 ? -1.2 : 0;
      }
      for (LatentSite& site : sites_) {
        site.pseudo = {};
      }
      Optimum found = maximise_bfgs(function, {start}, 2e-3);
      if (attempt == 0 || found.value > best_.value) {
        best_ = std::move(found);
      }
    }
    summary_.converged = best_.converged;
    return summary_;
  }

  double log_posterior() const { return best_.value; }
  Eigen::VectorXd kernel_values() const { return kernel_at(best_.point); }
  double mean() const { return mean_at(best_.point); }

  /// Gives the readings their fitted likelihoods, and the pseudo-readings that go with those.
  void write(LatentObservations& readings) const {
    readings.instruments = groups_at(best_.point);
    for (std::size_t i = 0; i < readings.likelihoods.size(); ++i) {
      const std::size_t g = likelihood_position(groups_, readings.fidelities[i].instrument);
      readings.likelihoods[i] = refitted(readings.likelihoods[i], g, readings.instruments[g]);
    }
    readings.start.assign(readings.likelihoods.size(), {});
    for (std::size_t i = 0; i < best_sites_.size(); ++i) {
      at(readings.start, rows_[i]) = best_sites_[i].pseudo;
    }
  }

 private:
  // The coordinates are the kernel's, the mean, and then these for each likelihood.
  static constexpr Index kParameter = 0;
  static constexpr Index kScale = 1;
  static constexpr Index kOffset = 2;

  Index parameters() const { return kernel_->given.size(); }
  Index first_of(std::size_t group) const {
    return parameters() + 1 + 3 * static_cast<Index>(group);
  }
  bool is_fixed(Index j) const { return contains(fixed_, j); }
  bool is_length(Index j) const {
    return !is_fixed(j) && at(guesses_, j).kind == ParameterKind::length;
  }
  std::size_t group_of(const LatentSite& site) const {
    return likelihood_position(groups_, site.fidelity.instrument);
  }

  /// Instruments with few readings keep them all.
  void take_sample(const LatentObservations& readings) {
    std::vector<std::vector<Index>> waiting(groups_.size());
    for (Index i = 0; i < readings.outcomes.size(); ++i) {
      waiting[likelihood_position(groups_, at(readings.fidelities, i).instrument)].push_back(i);
    }
    Rng rng(options_->seed);
    const Index count = std::min(options_->max_observations, readings.outcomes.size());
    for (std::size_t turn = 0; std::ssize(rows_) < count; ++turn) {
      if (std::vector<Index>& list = waiting[turn % waiting.size()]; !list.empty()) {
        std::swap(at(list, rng.below(std::ssize(list))), list.back());
        const Index i = rows_.emplace_back(list.back());
        list.pop_back();
        sites_.push_back(
            {at(readings.likelihoods, i), readings.outcomes[i], at(readings.fidelities, i)});
      }
    }
    designs_ = gather(readings.designs, rows_);
  }

  /// Where each likelihood's readings put its latent value, and from those the function's.
  void set_scales(double sharpness) {
    std::vector<FourSums> sums(groups_.size() + 1);  // Readings, peaks, their sum and squares.
    std::vector<std::optional<double>> origins(sums.size());
    const auto add = [&](std::size_t g, std::optional<double> peak, double weight) {
      origins[g] = origins[g] ? origins[g] : peak;
      const double off = peak ? *peak - *origins[g] : 0;
      sums[g].add({{peak ? 0 : weight, peak ? 1.0 : 0.0, off, off * off}});
    };
    for (const LatentSite& site : sites_) {
      const InstrumentLikelihood& group = groups_[group_of(site)];
      const std::optional<double> peak = likeliest_value(site);
      add(group_of(site), peak, 1);
      if (!group.calibrate) {
        add(groups_.size(), peak ? std::optional((*peak - group.offset) / group.scale) : peak, 1);
      }
    }
    for (std::size_t g = 0; g < sums.size(); ++g) {
      const double peaks = std::max(sums[g][1], 1.0);
      const double mean = sums[g][2] / peaks;
      const bool noisy = adds_noise(groups_[g % groups_.size()].likelihood);
      double variance = sums[g][3] / peaks - mean * mean;
      if (!noisy) {
        variance += 0.1 + sharpness * (sums[g][0] + 1) / (sums[g][0] + sums[g][1] + 1);
      }
      const double centre = origins[g].value_or(0) + mean;
      spreads_.push_back({centre, variance > 0 ? variance : (centre != 0 ? centre * centre : 1)});
    }
    latent_ = spreads_.back();
    if (options_->fixed_mean) {
      latent_ = {given_mean_, latent_.variance + std::pow(latent_.mean - given_mean_, 2)};
    }
  }

  Eigen::VectorXd kernel_at(const Eigen::VectorXd& u) const {
    Eigen::VectorXd values = kernel_->given;
    for (Index j = 0; j < parameters(); ++j) {
      values[j] = is_fixed(j) ? values[j] : at(guesses_, j).value * std::exp(u[j]);
    }
    return values;
  }

  double mean_at(const Eigen::VectorXd& u) const {
    return latent_.mean +
           (options_->fixed_mean ? 0 : std::sqrt(latent_.variance) * u[parameters()]);
  }

  bool fits_parameter(std::size_t g) const {
    return !options_->fixed_noise && groups_[g].likelihood.traits().parameter();
  }

  /// A calibrated likelihood's unit of scale.
  double stretch(std::size_t g) const { return std::sqrt(spreads_[g].variance / latent_.variance); }

  std::vector<InstrumentLikelihood> groups_at(const Eigen::VectorXd& u) const {
    std::vector<InstrumentLikelihood> groups = groups_;
    for (std::size_t g = 0; g < groups.size(); ++g) {
      InstrumentLikelihood& own = groups[g];
      const double sd = std::sqrt(spreads_[g].variance);
      if (fits_parameter(g)) {
        double typical = *own.likelihood.traits().parameter();
        if (own.likelihood.traits().built_in()) {
          const double seen =
              own.calibrate ? sd : std::abs(own.scale) * std::sqrt(latent_.variance);
          typical = adds_noise(own.likelihood) ? 0.15 * seen : latent::NegativeBinomial{}.size;
        }
        own.likelihood = own.likelihood.with_parameter(
            typical * std::exp(std::clamp(u[first_of(g) + kParameter], -kReach, kReach)));
      }
      if (own.calibrate) {
        const double slope = 1 + u[first_of(g) + kScale];
        own.scale = stretch(g) * std::copysign(std::max(std::abs(slope), 1e-4), slope);
        own.offset = spreads_[g].mean + sd * u[first_of(g) + kOffset] - own.scale * latent_.mean;
      }
    }
    return groups;
  }

  LatentLikelihood refitted(const LatentLikelihood& own, std::size_t g,
                            const InstrumentLikelihood& group) const {
    return fits_parameter(g) ? own.with_parameter(*group.likelihood.traits().parameter()) : own;
  }

  /// Tempering should widen a likelihood and not lower its peak, or the noise would be biased. So
  /// the evidence gets back the share of the peak's log density that zeta takes.
  static double untempered_peak(const LatentSite& site) {
    const std::optional<double> peak =
        site.fidelity.zeta < 1 ? likeliest_value(site) : std::nullopt;
    const AnyLatent& traits = site.likelihood->traits();
    const bool censored = site.likelihood->target<latent::Gaussian>() != nullptr &&
                          traits.constant(site.outcome) == 0;
    return !peak || censored ? 0
                             : (1 - site.fidelity.zeta) * (traits.constant(site.outcome) +
                                                           traits.varying(site.outcome, *peak));
  }

  /// Adds one reading's share of the slopes in its likelihood's coordinates.
  void add_reading(const LatentSite& site, Belief cavity, const Tilted& tilted,
                   const Eigen::VectorXd& u, ValueAndGradient& sum) const {
    const std::size_t g = group_of(site);
    const std::optional<double> parameter = site.likelihood->traits().parameter();
    if (fits_parameter(g) && parameter) {
      constexpr double kStep = 0.01;
      sum.value += untempered_peak(site);
      for (const double side : {-1.0, 1.0}) {
        LatentSite moved = site;
        moved.likelihood = site.likelihood->with_parameter(*parameter * std::exp(side * kStep));
        const double value = moved.tilted(cavity).log_mass + untempered_peak(moved);
        sum.gradient[first_of(g) + kParameter] +=
            std::abs(u[first_of(g) + kParameter]) < kReach ? side * value / (2 * kStep) : 0;
      }
    }
    if (groups_[g].calibrate) {  // Moving the likelihood is moving the cavity the other way.
      const double by_mean = tilted.shift / std::sqrt(cavity.variance);
      const double by_log_sd = tilted.variance + tilted.shift * tilted.shift - 1;
      sum.gradient[first_of(g) + kOffset] += by_mean / site.scale * std::sqrt(spreads_[g].variance);
      sum.gradient[first_of(g) + kScale] +=
          (by_mean * (cavity.mean - latent_.mean) + by_log_sd) / site.scale * stretch(g);
    }
  }

  /// Length scales share a level, about which each has heavy tails, as in the Gaussian fit.
  void add_prior(const Eigen::VectorXd& u, ValueAndGradient& sum) const {
    const auto heavy = [&](double value, double sd) {
      sum.value -= 2.5 * std::log1p(value * value / (4 * sd * sd));
      return -5 * value / (4 * sd * sd + value * value);
    };
    double level = 0;
    for (Index j = 0; j < parameters(); ++j) {
      level += is_length(j) ? u[j] / lengths_ : 0;
    }
    sum.value -= level * level / 2;
    double by_level = -level;
    for (Index j = 0; j < u.size(); ++j) {
      const bool length = j < parameters() && is_length(j);
      const double slope =
          length ? heavy(u[j] - level, 0.8) : heavy(u[j], j < parameters() ? 1.2 : 1.5);
      sum.gradient[j] += slope;
      by_level -= length ? slope : 0;
    }
    for (Index j = 0; j < parameters(); ++j) {
      sum.gradient[j] += is_length(j) ? by_level / lengths_ : 0;
    }
  }

  void add_evidence(const Eigen::VectorXd& u, LatentSites& sites, ValueAndGradient& sum) const {
    const Eigen::VectorXd values = kernel_at(u);
    Eigen::MatrixXd gram;
    kernel_->gram(values, designs_, gram);
    mirror_lower(gram);
    KernelCavities<> algebra{std::move(gram)};
    const auto cavities_of = [&](const LatentSites& now) { return algebra(now); };
    const Propagated found =
        Propagation<>(sites, algebra.priors(mean_at(u))).run(cavities_of, 1e-3);
    sum.value += found.log_evidence;
    Eigen::MatrixXd weights = algebra.factor.inverse();
    for (Index j = 0; j < weights.cols(); ++j) {
      for (Index i = 0; i < weights.rows(); ++i) {
        weights(i, j) = (algebra.weights[i] * algebra.weights[j] - weights(i, j)) / 2;
      }
      sum.gradient[parameters()] +=
          options_->fixed_mean ? 0 : algebra.weights[j] * std::sqrt(latent_.variance);
      add_reading(at(sites, j), at(found.cavities, j), at(found.tilted, j), u, sum);
    }
    const Eigen::VectorXd by_kernel = kernel_->gradient(values, designs_, weights);
    for (Index j = 0; j < parameters(); ++j) {
      sum.gradient[j] += is_fixed(j) ? 0 : by_kernel[j] * values[j];
    }
  }

  ValueAndGradient slope(const Eigen::VectorXd& u) {
    ++summary_.evaluations;
    if (summary_.stopped ||
        (options_->on_progress && !options_->on_progress({summary_.evaluations}))) {
      summary_.stopped = true;
      return {};
    }
    ValueAndGradient sum{0, Eigen::VectorXd::Zero(u.size())};
    add_prior(u, sum);
    const std::vector<InstrumentLikelihood> groups = groups_at(u);
    LatentSites sites = sites_;
    for (LatentSite& site : sites) {
      const InstrumentLikelihood& group = groups[group_of(site)];
      site.likelihood = refitted(*site.likelihood, group_of(site), group);
      site.scale = group.scale;
      site.offset = group.offset;
    }
    if (!sites.empty()) {
      add_evidence(u, sites, sum);
    }
    if (sum.usable() && sum.value > highest_) {
      highest_ = sum.value;
      best_sites_ = sites;
    }
    if (sum.usable()) {
      sites_ = std::move(sites);  // The next propagation starts from these.
    }
    return sum;
  }

  static constexpr double kReach = 6.5;  // Of a likelihood's parameter, in its logarithm.

  const KernelFamily* kernel_;
  const FitOptions* options_;
  double given_mean_;
  std::vector<InstrumentLikelihood> groups_;
  std::vector<Index> rows_;  // Of the sample, among all the readings.
  Eigen::MatrixXd designs_;
  LatentSites sites_;
  std::vector<Belief> spreads_;  // Of what each likelihood sees.
  Belief latent_;
  std::vector<Guess> guesses_;
  std::vector<Index> fixed_;
  double lengths_ = 0;  // How many are fitted.
  FitSummary summary_;
  Optimum best_;
  double highest_ = -HUGE_VAL;
  LatentSites best_sites_;
};

}  // namespace mfed::detail
