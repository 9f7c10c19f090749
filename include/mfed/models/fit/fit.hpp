/// @file
/// Fits a Gaussian process's parameters to its observations.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <iterator>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "mfed/models/fit/fitter.hpp"
#include "mfed/models/gaussian/gaussian_process.hpp"
#include "mfed/models/gaussian/sparse_process.hpp"

namespace mfed {
namespace detail {

template <class M>
using KernelOf = decltype(std::declval<const M&>().hyperparameters().kernel);

template <class M>
concept SparseProcess = M::kSparse;

}  // namespace detail

/// A model that `fit` can fit: one that is, wraps or approximates a Gaussian process with a
/// ParametricKernel. The fit maximises that process's evidence.
///
/// - `hyperparameters() const` returns the Hyperparameters as they are now.
/// - `observations() const` returns the Observations as the process sees them, and `size() const`
///   their number. If they are LatentObservations, the fit uses their likelihoods.
/// - `reset(hyperparameters, observations)` replaces both. If it throws, it should change nothing.
/// - Optional: `static constexpr bool kSparse = true` says that the model is for many observations.
///   The fit then adds neighbourhoods to its sample, and the model's `notes()` to its own.
template <class M>
concept FittableModel = requires(M& model, const M& fixed) {
  { fixed.hyperparameters() } -> std::same_as<Hyperparameters<detail::KernelOf<M>>>;
  requires ParametricKernel<detail::KernelOf<M>>;
  { fixed.observations() } -> std::convertible_to<Observations>;
  { fixed.size() } -> std::convertible_to<Index>;
  model.reset(fixed.hyperparameters(), fixed.observations());
};

namespace detail {

/// Such as Instruments or Technologies.
template <class List>
concept InstrumentList =
    std::ranges::random_access_range<List> && requires(std::ranges::range_value_t<List> entry) {
      { entry.zeta } -> std::convertible_to<double>;
      { entry.name } -> std::convertible_to<std::string>;
    };

/// Stands for an instrument where the caller gave no list.
struct Unnamed {
  std::string name;
  double zeta = 1;
};

/// `instruments` is 0 if the caller gave no list.
template <class = void>
void check_fit(const FitOptions& options, const FitStart& start, const Points& domain,
               Index instruments) {
  const Index parameters = start.kernel.untied(start.kernel.given).size();
  if (domain.rows() == 0) {
    reject("fit needs at least one candidate, to learn the scale of the inputs");
  }
  check_positions(options.fixed_parameters, parameters, "fixed_parameters", "kernel parameters");
  check_positions(options.unknown_zetas, instruments, "unknown_zetas", "instruments");
  if (options.typical.size() != 0 && options.typical.size() != parameters) {
    reject("typical has ", options.typical.size(), " values, but the kernel has ", parameters,
           " parameters");
  }
  check_within("restarts", options.restarts, 0, 1000);
  if (options.max_observations < 1) {
    reject("max_observations is ", options.max_observations, "; it must be at least 1");
  }
  const std::vector<Index> biased = instruments_of(start.biases);
  for (const Index instrument : biased) {
    if (instruments > 0 && instrument >= instruments) {
      reject("the model has a bias for instrument ", instrument, ", but there are ", instruments,
             " instruments, counted from 0");
    }
  }
  for (const Index instrument : options.fixed_biases) {
    if (!contains(biased, instrument)) {
      reject("fixed_biases holds ", instrument, ", but that instrument has no bias");
    }
  }
}

template <InstrumentList List>
void add_fit_notes(FitSummary& summary, Index observations, const List& instruments) {
  if (summary.observations < observations) {
    summary.notes.push_back(concat("The parameters were fitted on ", summary.observations,
                                   " of the ", observations,
                                   " observations. The model uses them all."));
  }
  if (!summary.converged) {
    summary.notes.emplace_back(
        "The fit stopped before it converged, so its parameters may not be the best.");
  }
  for (const Trust& trust : summary.trust) {
    if (trust.probability < 0.5) {
      summary.notes.push_back(concat("So far ", label(instruments, trust.instrument),
                                     " seems to say nothing about the true value, judged from ",
                                     trust.pairs,
                                     " designs measured on it and on an unbiased one."));
    } else if (trust.pairs < 5) {
      summary.notes.push_back(concat(
          "Too few designs (", trust.pairs, ") have been measured on both ",
          label(instruments, trust.instrument),
          " and an unbiased one to know how far to trust it. Spend the budget in several rounds."));
    }
  }
}

/// Conditions `model` on `readings` under new hyperparameters and zetas. A reading's known variance
/// lowers its zeta by as much as it raises its noise.
template <FittableModel M>
void condition(M& model, const Hyperparameters<KernelOf<M>>& values, Observations readings,
               const std::vector<Fidelity>& zetas, const Eigen::VectorXd& known_variances) {
  for (const Fidelity& found : zetas) {
    std::ranges::replace(readings.fidelities, found.instrument, found, &Fidelity::instrument);
  }
  for (Index i = 0; i < known_variances.size(); ++i) {
    Fidelity& fidelity = at(readings.fidelities, i);
    double noise = values.noise_variance;
    for (const auto& bias : values.biases) {
      noise *= bias.instrument == fidelity.instrument ? bias.noise_scale * bias.noise_scale : 1;
    }
    fidelity.zeta /= 1 + fidelity.zeta * known_variances[i] / noise;
  }
  model.reset(values, readings);
}

/// `fit`, on `readings` that take the place of the model's own. It spares a caller from
/// conditioning on them under parameters that are about to change.
template <FittableModel M, InstrumentList List>
FitSummary fit_to(M& model, Observations readings, const Points& domain, List& instruments,
                  const FitOptions& options, WarmStarts* warm_starts = nullptr) {
  auto values = model.hyperparameters();
  const Index inputs = check_kernels(values.kernel, values.biases);
  check_positive(values.noise_variance, "noise_variance");
  check_finite(values.prior_mean, "the prior mean");
  check_observations(readings.designs, readings.outcomes, readings.fidelities, inputs);
  check_points(domain, readings.designs.cols() > 0 ? readings.designs.cols() : inputs, "candidate");
  FitStart start(values, options);
  start.warm_starts = warm_starts;
  check_fit(options, start, domain, std::ssize(instruments));
  if (options.known_variances.size() > 0 &&
      options.known_variances.size() != readings.outcomes.size()) {
    reject("there are ", options.known_variances.size(), " known_variances for ",
           readings.outcomes.size(), " observations");
  }
  for (Index i = 0; i < options.known_variances.size(); ++i) {
    check_not_negative(options.known_variances[i], "the known variance of observation ", i);
  }
  if (std::is_const_v<List> && !options.unknown_zetas.empty()) {
    reject("unknown_zetas are written into the instruments, so those must not be const");
  }
  Fitter<> fitter(start, readings, domain, options, SparseProcess<M>);
  FitSummary summary = fitter.run();
  if (summary.stopped) {
    return summary;
  }
  const std::vector<Fidelity> zetas = fitter.write_result(values);
  add_fit_notes(summary, readings.outcomes.size(), instruments);
  condition(model, values, std::move(readings), zetas, options.known_variances);
  if constexpr (SparseProcess<M>) {
    std::ranges::move(model.notes(), std::back_inserter(summary.notes));
  }
  if constexpr (!std::is_const_v<List>) {
    for (const Fidelity& found : zetas) {
      at(instruments, found.instrument).zeta = found.zeta;
    }
  }
  return summary;
}

/// How a model is fitted, by the type of its observations.
template <class Readings>
struct FitMethod {
  template <FittableModel M, InstrumentList List>
  static FitSummary fit(M& model, const Points& domain, List& instruments,
                        const FitOptions& options) {
    return fit_to(model, model.observations(), domain, instruments, options);
  }
};

}  // namespace detail

/// Sets the kernel's parameters, the mean, the noise and any biases to their most probable values,
/// under weak priors, and conditions the model on its observations anew. It works from no
/// observations upward. With the built-in kernels the result does not depend on the values that the
/// fitted parameters had before, nor on units or origins.
///
/// `domain` holds the candidates, or a sample of the space; it gives the scale of each input. The
/// zetas of `options.unknown_zetas` are changed in `instruments` and in the model's readings. Give
/// the kernel a length scale for each input, unless the inputs share a unit.
template <FittableModel M, detail::InstrumentList List>
FitSummary fit(M& model, const Points& domain, List& instruments, const FitOptions& options = {}) {
  using Readings = std::remove_cvref_t<decltype(std::as_const(model).observations())>;
  return detail::FitMethod<Readings>::fit(model, domain, instruments, options);
}

/// The same, where every zeta is known.
template <FittableModel M>
FitSummary fit(M& model, const Points& domain, const FitOptions& options = {}) {
  std::array<detail::Unnamed, 0> none;
  return fit(model, domain, none, options);
}

/// A callback for `Options::on_progress` that makes `run` refit after every `interval`
/// observations, and after each of the first two intervals' worth, while the scale of the outcomes
/// is still open. It refers to the model and the instruments: pass the same two to `run`, and fit
/// once before.
template <FittableModel M, detail::InstrumentList List>
class Refit {
 public:
  Refit(Index interval, M& model, const Points& domain, List& instruments, FitOptions options = {})
      : interval_(interval),
        model_(&model),
        domain_(domain),
        instruments_(&instruments),
        options_(std::move(options)) {
    detail::check_positive(static_cast<double>(interval), "the interval between refits");
    if (options_.typical.size() == 0) {
      // Or each fit's prior would follow the last fit.
      options_.typical = model.hyperparameters().kernel.parameters();
    }
  }

  /// Counting the model's observations, not the run's, lets a resumed run refit at the same points.
  template <class Progress>
  bool operator()(const Progress& /*progress*/) const {
    const bool due = model_->size() < 2 * interval_ || model_->size() % interval_ == 0;
    return !due || !fit(*model_, domain_, *instruments_, options_).stopped;
  }

 private:
  Index interval_;
  M* model_;
  Eigen::MatrixXd domain_;
  List* instruments_;
  FitOptions options_;
};

}  // namespace mfed
