/// @file
/// The model type `gp`.
#include "mfed/model_types/gaussian.hpp"
#include "mfed/model_types/kernel_shape.hpp"
#include "mfed/models/gaussian_process.hpp"
#include "support/write/format.hpp"

namespace cli {

std::unique_ptr<StudyModel> make_model(const GpSpec& spec, const Problem& problem) {
  using Gp = mfed::GaussianProcess<mfed::Stationary<>>;
  const Study& study = problem.study;
  const std::vector<double> scales = given(spec.lengthscale, study, "model.lengthscale");
  const Gp prior({.lengthscale = scales,
                  .variance = given(spec.variance, study, "model.variance"),
                  .shape = kernel_shape(spec.kernel)},
                 {.noise_variance = given(spec.noise_variance, study, "model.noise_variance"),
                  .mean = spec.mean.value_or(0)});
  std::vector<Parameter> parameters{{"type", "gp"}, {"kernel", spec.kernel}};
  for (std::size_t i = 0; i < scales.size(); ++i) {
    parameters.push_back({scales.size() == 1 ? "lengthscale" : "lengthscale of " + study.inputs[i],
                          support::format_number(scales[i])});
  }
  parameters.push_back({"variance", support::format_number(prior.kernel().variance)});
  parameters.push_back({"noise_variance", support::format_number(prior.noise_variance())});
  parameters.push_back({"mean", support::format_number(prior.prior_mean())});
  return std::make_unique<GaussianStudyModel<Gp>>(prior, problem, std::move(parameters));
}

}  // namespace cli
