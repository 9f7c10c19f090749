/// @file
/// Learns where experiments work, from which of them failed.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "mfed/models/latent/latent_fitter.hpp"
#include "mfed/models/latent/latent_process.hpp"
#include "mfed/workflow/model/process_fit.hpp"

namespace mfed::detail {

/// The chance that an experiment works, at each of some designs.
using SuccessChance = std::function<Eigen::VectorXd(const Points&)>;

/// Fits a Bernoulli process to `successes`, which holds 1 or 0 for each row of `designs`. Whether a
/// run works is mostly settled by its design, so the prior expects log odds in the tens.
template <class = void>
SuccessChance fit_success_chance(const std::vector<Input>& inputs, const Points& domain,
                                 const Points& designs, const Eigen::VectorXd& successes) {
  constexpr double kSharpness = 400;
  constexpr Index kMostToFit = 250;
  const InputEncoding encoding(inputs, domain);
  LatentProcess<StudyKernel> model(kernel_of({}, encoding), latent::Bernoulli{});
  LatentObservations readings = model.observations();
  readings.designs = encoding(designs);
  readings.outcomes = successes;
  readings.fidelities.resize(static_cast<std::size_t>(successes.size()));
  readings.likelihoods.assign(readings.fidelities.size(), model.likelihood().likelihood);
  FitOptions options{
      .fixed_parameters = {encoding.size() + 1}, .restarts = 1, .max_observations = kMostToFit};
  options.tied_parameters.resize(inputs.size());  // The columns of a category share a length.
  for (const InputEncoding::Column& column : encoding.columns()) {
    ++at(options.tied_parameters, column.input.value_or(0));
  }
  fit_latent(model, std::move(readings), encoding(domain), options, kSharpness);
  return [encoding, fitted = std::make_shared<const LatentProcess<StudyKernel>>(std::move(model))](
             const Points& rows) {
    // MacKay's approximation of the mean of the logistic function is within 0.02, and much quicker.
    Prediction latent = in_blocks(
        encoding, rows, [&](const Points& encoded, Index) { return fitted->predict(encoded); });
    for (Index i = 0; i < rows.rows(); ++i) {
      latent.mean[i] = sigmoid(latent.mean[i] / std::sqrt(1 + 0.3927 * latent.variance[i]));
    }
    return std::move(latent.mean);
  };
}

}  // namespace mfed::detail
