/// @file
/// The model type `gp`.
#include "mfed/model_types/kernel_shape.hpp"
#include "mfed/model_types/process_fit.hpp"

namespace cli {
namespace {

using RoughKernel = mfed::KernelSum<mfed::Stationary<>, mfed::White>;

/// The length scale of a category serves each of its levels. What is left out starts at 1.
RoughKernel rough_kernel(const KernelSpec& spec, const Encoding& encoding) {
  const std::vector<double> given = spec.lengthscale.value_or(std::vector{1.0});
  std::vector<double> scales;
  for (const Encoding::Column& column : encoding.columns()) {
    scales.push_back(at(given, given.size() == 1 ? 0 : *column.input));
  }
  return {{.lengthscale = scales,
           .variance = spec.variance.value_or(1),
           .shape = kernel_shape(spec.name)},
          mfed::White{spec.white_variance.value_or(0)}};
}

/// A white term is told from noise by a second instrument, or by the study's word that repeats are
/// pointless. In a range it would make a design a hair from a measured one seem new.
Origin white_origin(const KernelSpec& kernel, const Study& study) {
  const bool continuous =
      study.space && std::ranges::any_of(study.space->factors, &FactorSpec::range);
  const bool fitted = !kernel.variance && !continuous && (has_biased(study) || !study.repeats);
  return kernel.white_variance || fitted ? origin_of(kernel.white_variance) : Origin::assumed;
}

}  // namespace

Fitted fit_model(const GpSpec& spec, const Problem& problem, const Pulse& pulse) {
  const KernelSpec& kernel = spec.kernel;
  const Encoding encoding(problem);
  ProcessSpec process{{"gp"},
                      origin_of(spec.noise_variance),
                      origin_of(spec.mean),
                      !kernel.named && !kernel.lengthscale};
  std::vector<Parameter>& parameters = process.summary.parameters;
  for (const Encoding::Column& column : encoding.columns()) {
    parameters.push_back({"lengthscale of " + column.name, 0, origin_of(kernel.lengthscale)});
  }
  parameters.push_back({"variance", 0, origin_of(kernel.variance)});
  parameters.push_back({"white_variance", 0, white_origin(kernel, problem.study)});
  const mfed::GaussianProcessOptions start{spec.noise_variance.value_or(1), spec.mean.value_or(0)};
  if (!has_biased(problem.study)) {
    return fit_process(mfed::GaussianProcess(rough_kernel(kernel, encoding), start), process,
                       encoding, problem, pulse);
  }
  const auto discrepancy = [&](const BiasSpec& bias) {
    return rough_kernel(bias.discrepancy.value_or(kernel), encoding);
  };
  return fit_process(mfed::BiasedProcess(rough_kernel(kernel, encoding),
                                         biases_of<RoughKernel>(problem.study, discrepancy), start),
                     process, encoding, problem, pulse);
}

}  // namespace cli
