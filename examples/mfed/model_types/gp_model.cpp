/// @file
/// The model type `gp`.
#include "mfed/model_types/kernel_shape.hpp"
#include "mfed/model_types/process_fit.hpp"

namespace cli {
namespace {

using SmoothKernel = mfed::Stationary<>;
using RoughKernel = mfed::KernelSum<SmoothKernel, mfed::White>;

/// The length scale of a category serves each of its levels. What is left out starts at 1.
SmoothKernel smooth_kernel(const KernelSpec& spec, const Encoding& encoding) {
  const std::vector<double> given = spec.lengthscale.value_or(std::vector{1.0});
  std::vector<double> scales;
  for (const Encoding::Column& column : encoding.columns()) {
    scales.push_back(at(given, given.size() == 1 ? 0 : *column.input));
  }
  return {.lengthscale = scales,
          .variance = spec.variance.value_or(1),
          .shape = kernel_shape(spec.name)};
}

RoughKernel rough_kernel(const KernelSpec& spec, const Encoding& encoding) {
  return {smooth_kernel(spec, encoding), mfed::White{spec.white_variance.value_or(0)}};
}

}  // namespace

Fitted fit_model(const GpSpec& spec, const Problem& problem, const Pulse& pulse) {
  const KernelSpec& kernel = spec.kernel;
  const Encoding encoding(problem);
  ProcessSpec process{{"gp", "A Gaussian process with the kernel " + kernel.name + "."},
                      origin_of(spec.noise_variance),
                      origin_of(spec.mean)};
  std::vector<Parameter>& parameters = process.summary.parameters;
  for (const Encoding::Column& column : encoding.columns()) {
    parameters.push_back({"lengthscale of " + column.name, 0, origin_of(kernel.lengthscale)});
  }
  parameters.push_back({"variance", 0, origin_of(kernel.variance)});
  const mfed::GaussianProcessOptions start{spec.noise_variance.value_or(1), spec.mean.value_or(0)};
  if (!has_biased(problem.study) && kernel.white_variance.value_or(0) == 0) {
    return fit_process(mfed::GaussianProcess(smooth_kernel(kernel, encoding), start), process,
                       encoding, problem, pulse);
  }
  // In a range, a white term would make a design a hair from a measured one seem new.
  const auto& space = problem.study.space;
  const bool continuous = space && std::ranges::any_of(space->factors, &FactorSpec::range);
  const bool no_white = (kernel.variance || continuous) && !kernel.white_variance;
  parameters.push_back(
      {"white_variance", 0, no_white ? Origin::assumed : origin_of(kernel.white_variance)});
  const auto discrepancy = [&](const BiasSpec& bias) {
    return rough_kernel(bias.discrepancy.value_or(kernel), encoding);
  };
  return fit_process(mfed::BiasedProcess(rough_kernel(kernel, encoding),
                                         biases_of<RoughKernel>(problem.study, discrepancy), start),
                     process, encoding, problem, pulse);
}

}  // namespace cli
