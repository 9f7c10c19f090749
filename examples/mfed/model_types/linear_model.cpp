/// @file
/// The model type `linear`.
#include "mfed/model_types/gaussian.hpp"
#include "mfed/models/linear.hpp"
#include "support/write/format.hpp"

namespace cli {
namespace {

/// One type for both cases, so that the engine is compiled once.
struct OptionalIntercept {
  bool intercept = true;

  Eigen::VectorXd operator()(const mfed::Point& design) const {
    return intercept ? mfed::WithIntercept{}(design) : mfed::RawInputs{}(design);
  }
};

}  // namespace

std::unique_ptr<StudyModel> make_model(const LinearSpec& spec, const Problem& problem) {
  using Linear = mfed::LinearModel<OptionalIntercept>;
  const double variance = given(spec.prior_variance, problem.study, "model.prior_variance");
  const double noise = given(spec.noise_variance, problem.study, "model.noise_variance");
  const Index weights = std::ssize(problem.study.inputs) + (spec.intercept ? 1 : 0);
  return std::make_unique<GaussianStudyModel<Linear>>(
      Linear(variance * Eigen::MatrixXd::Identity(weights, weights), {.noise_variance = noise},
             {spec.intercept}),
      problem,
      std::vector<Parameter>{{"type", "linear"},
                             {"intercept", spec.intercept ? "true" : "false"},
                             {"prior_variance", support::format_number(variance)},
                             {"noise_variance", support::format_number(noise)}});
}

}  // namespace cli
