/// @file
/// A study's linear, logistic and Poisson regressions.
#pragma once

#include <cmath>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "mfed/models/fit/fit_prior.hpp"
#include "mfed/models/gaussian/linear.hpp"
#include "mfed/models/latent/latent_linear.hpp"
#include "mfed/models/likelihoods/count_likelihoods.hpp"
#include "mfed/models/particles/particle_model.hpp"
#include "mfed/workflow/model/process_fit.hpp"

namespace mfed::detail {

/// A regression scales its inputs only if its prior is not given in their units.
template <class Spec>
InputEncoding regression_encoding(const Spec& spec, const FitInput& input) {
  const InputScaling scaling = spec.intercept ? InputScaling::standard : InputScaling::unit;
  return {input.inputs, *input.domain, spec.prior_variance ? InputScaling::none : scaling,
          spec.intercept};
}

template <class Spec>
std::string describe_regression(const std::string& kind, const Spec& spec) {
  return kind + (spec.intercept ? " with an intercept" : " without an intercept") +
         (spec.prior_variance ? "." : ", on inputs scaled to a spread of 1.");
}

/// To be fitted or to have biases, a linear model is written as a Gaussian process. With every
/// number given it is held by its weights, and so takes any number of results.
template <class Unused>
struct ModelFitter<LinearSpec, Unused> {
  static FitResult fit(const FitInput& input) {
    const auto& spec = std::get<LinearSpec>(input.model.variant());
    const InputEncoding encoding = regression_encoding(spec, input);
    const DotProduct kernel{spec.prior_variance.value_or(1)};
    ProcessUnknowns unknowns{
        {describe_regression("A linear model", spec),
         {{"prior_variance", kernel.variance, source_of(spec.prior_variance)}}},
        source_of(spec.noise_variance),
        spec.intercept && !spec.prior_variance ? Origin::fitted : Origin::assumed};
    const GaussianProcessOptions start{.noise_variance = spec.noise_variance.value_or(1)};
    if (input.has_biased()) {
      const auto biases = biases_of<DotProduct>(input, [](const BiasSpec& bias) {
        return DotProduct{bias.discrepancy.value_or(KernelSpec{}).variance.value_or(1)};
      });
      return fit_process(BiasedProcess(kernel, biases, start), unknowns, encoding, input);
    }
    if (unknowns.any(input) || input.seen.variances.any()) {
      return fit_process(GaussianProcess(kernel, start), unknowns, encoding, input);
    }
    LinearModel<RawInputs> model(
        kernel.variance * Eigen::MatrixXd::Identity(encoding.size(), encoding.size()),
        {.noise_variance = start.noise_variance});
    model.observe(encoding(input.seen.designs), input.seen.outcomes, input.seen.fidelities);
    unknowns.summary.parameters.push_back({"noise_variance", start.noise_variance});
    add_zetas(unknowns.summary, input);
    return {{std::move(model), encoding, input.seen.designs}, std::move(unknowns.summary)};
  }
};

template <class Unused>
struct ModelFitter<CountSpec, Unused> {
  static FitResult fit(const FitInput& input) {
    namespace of = likelihoods;
    const auto& spec = std::get<CountSpec>(input.model.variant());
    const of::Linear predictor{.intercept = false};  // The encoding holds it.
    return spec.logistic ? fit_with(of::Bernoulli{of::LogOdds{predictor}}, spec, input)
                         : fit_with(of::Poisson{of::LogMean{predictor}}, spec, input);
  }

 private:
  /// With more weights particles mix slowly, and expectation propagation takes their place.
  static constexpr Index kMostForParticles = 16;

  /// A prior under which the linear predictor varies by about 1 over the candidates, or by 1.5 for
  /// log odds. The intercept of a count starts from the mean count, which may be of any size.
  static std::vector<priors::Normal> typical_prior(const CountSpec& spec,
                                                   const InputEncoding& encoding,
                                                   const Eigen::VectorXd& counts) {
    const auto slopes = static_cast<double>(encoding.size() - (spec.intercept ? 1 : 0));
    const double spread = spec.logistic ? 1.5 : 1;
    std::vector<priors::Normal> prior(encoding.columns().size(), {0, spread / std::sqrt(slopes)});
    if (spec.intercept) {
      const double rate = (counts.sum() + 1) / static_cast<double>(counts.size() + 1);
      prior.front() = {spec.logistic ? 0 : std::log(rate), spread};
    }
    return prior;
  }

  template <class L>
  static FitResult fit_with(const L& likelihood, const CountSpec& spec, const FitInput& input) {
    const InputEncoding encoding = regression_encoding(spec, input);
    const Eigen::MatrixXd rows = encoding(input.seen.designs);
    std::vector<Observation<double>> seen;
    seen.reserve(static_cast<std::size_t>(rows.rows()));
    for (Index i = 0; i < rows.rows(); ++i) {
      seen.push_back({rows.row(i), input.seen.outcomes[i], at(input.seen.fidelities, i)});
    }
    const bool by_particles = encoding.size() <= kMostForParticles || input.portable;
    std::vector<priors::Normal> prior(encoding.columns().size(),
                                      {0, std::sqrt(spec.prior_variance.value_or(1))});
    if (!spec.prior_variance) {
      prior = typical_prior(spec, encoding, input.seen.outcomes);
      const FitPriorOptions options{.fixed_parameters =
                                        std::vector<Index>(spec.intercept ? 1 : 0, 0)};
      prior = by_particles || seen.empty() ? fit_prior(likelihood, prior, seen, options)
                                           : propagated_prior(spec, prior, rows, input.seen);
    }
    ModelSummary summary{
        describe_regression(spec.logistic ? "Logistic regression" : "Poisson regression", spec) +
            (spec.logistic ? " Predictions are log odds."
                           : " Predictions are logs of mean counts."),
        {{"prior_variance", spec.prior_variance.value_or(std::pow(prior.back().sd, 2)),
          source_of(spec.prior_variance)}}};
    add_zetas(summary, input);
    if (!by_particles) {
      return {{propagated(spec, prior, rows, input.seen), encoding, input.seen.designs},
              std::move(summary)};
    }
    ParticleModel model(likelihood, IndependentPrior(prior), {.seed = input.seed});
    model.observe(seen);
    return {{std::move(model), encoding, input.seen.designs}, std::move(summary)};
  }

  /// As `fit_prior`, by the evidence of expectation propagation.
  static std::vector<priors::Normal> propagated_prior(const CountSpec& spec,
                                                      const std::vector<priors::Normal>& typical,
                                                      const Points& rows,
                                                      const Observations& seen) {
    const auto widened = [&](double score) {
      std::vector<priors::Normal> prior = typical;
      for (priors::Normal& slope : prior | std::views::drop(spec.intercept ? 1 : 0)) {
        slope.sd *= std::exp(score * FitPriorOptions{}.log_spread);
      }
      return prior;
    };
    const auto log_posterior = [&](double score) {
      return propagated(spec, widened(score), rows, seen).log_evidence() - score * score / 2;
    };
    return widened(golden_section_search(log_posterior, -6, 6, 0.02));
  }

  static LatentLinearModel<> propagated(const CountSpec& spec,
                                        const std::vector<priors::Normal>& prior,
                                        const Points& rows, const Observations& seen) {
    Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(rows.cols(), rows.cols());
    Eigen::VectorXd mean(rows.cols());
    for (Index j = 0; j < rows.cols(); ++j) {
      mean[j] = at(prior, j).mean;
      covariance(j, j) = std::pow(at(prior, j).sd, 2);
    }
    LatentLinearModel<> model(
        covariance, spec.logistic ? LatentLikelihood(latent::Bernoulli{}) : latent::Poisson{},
        {.prior_mean = mean});
    model.observe(rows, seen.outcomes, seen.fidelities);
    return model;
  }
};

}  // namespace mfed::detail
