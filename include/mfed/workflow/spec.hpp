/// @file
/// The description of a Study. A number that it gives is fixed, and one that it leaves out is
/// fitted.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "mfed/design/instrument.hpp"
#include "mfed/models/kernels/stationary.hpp"
#include "mfed/workflow/inputs.hpp"

namespace mfed {

/// What a study is to learn.
enum class Goal : std::uint8_t {
  gain,      ///< As much information as possible about the function.
  variance,  ///< The function at the points of interest.
  integral,  ///< Its average, or its weighted sum, over those points.
  maximum,   ///< Where it is greatest.
  minimum,   ///< Where it is least.
};

/// The enumerator's own name.
constexpr std::string_view to_string(Goal goal) {
  constexpr std::array kNames{"gain", "variance", "integral", "maximum", "minimum"};
  return kNames.at(static_cast<std::size_t>(goal));
}

/// The scale on which results are modelled.
enum class Transform : std::uint8_t {
  none,
  log,    ///< For positive results that span decades.
  logit,  ///< For results between two limits.
};

/// The enumerator's own name.
constexpr std::string_view to_string(Transform transform) {
  constexpr std::array kNames{"none", "log", "logit"};
  return kNames.at(static_cast<std::size_t>(transform));
}

/// How results scatter about the true value.
enum class LikelihoodKind : std::uint8_t {
  gaussian,
  student_t,          ///< Noise with heavy tails, of 4 degrees of freedom.
  bernoulli,          ///< Results of 0 or 1. The true value is the chance of a 1.
  binomial,           ///< The successes in a Trial's `trials`. The true value is their chance.
  poisson,            ///< Counts. The true value is their mean for an `exposure` of 1.
  negative_binomial,  ///< Counts that scatter more than Poisson's.
};

/// The enumerator's own name.
constexpr std::string_view to_string(LikelihoodKind kind) {
  constexpr std::array kNames{"gaussian", "student_t", "bernoulli",
                              "binomial", "poisson",   "negative_binomial"};
  return kNames.at(static_cast<std::size_t>(kind));
}

/// A stationary kernel, plus a white term that each design has for itself.
struct KernelSpec {
  std::optional<KernelShape> shape{};  ///< Matérn 5/2, unless the evidence prefers another.
  std::vector<double> lengthscale{};   ///< One for all inputs, or one for each.
  std::optional<double> variance{};
  std::optional<double> white_variance{};
};

/// A Gaussian process: the default model.
struct ProcessSpec {
  KernelSpec kernel{};
  std::optional<double> noise_variance{};
  std::optional<double> mean{};
  std::optional<bool> sparse{};            ///< By default, if there are over 5,000 results.
  std::optional<Index> inducing_points{};  ///< The most to use. Giving it makes the model sparse.
  std::optional<LikelihoodKind> likelihood{};  ///< Gaussian, if it is left out.
};

/// Linear regression.
struct LinearSpec {
  std::optional<double> prior_variance{};  ///< Of each weight.
  std::optional<double> noise_variance{};
  bool intercept = true;
};

/// Logistic regression on results of 0 or 1, or Poisson regression on counts.
struct CountSpec {
  bool logistic = true;
  std::optional<double> prior_variance{};  ///< Of each weight.
  bool intercept = true;
};

namespace detail {

struct FitInput;
struct FitResult;

/// Each kind of model specialises this, with a static member `fit`.
template <class Spec, class = void>
struct ModelFitter;

template <class Spec>
FitResult fit_model(const FitInput& input);

}  // namespace detail

/// Any one of ProcessSpec, LinearSpec and CountSpec. A program compiles only the kinds it names.
class ModelSpec {
 public:
  using Variant = std::variant<ProcessSpec, LinearSpec, CountSpec>;

  ModelSpec() = default;

  template <std::convertible_to<Variant> Spec>
    requires(!std::same_as<Spec, Variant>)
  ModelSpec(Spec spec) : spec_(std::move(spec)), fit_(&detail::fit_model<Spec>) {}

  const Variant& variant() const { return spec_; }

 private:
  template <class, class>
  friend struct detail::ModelFitter;

  Variant spec_;
  detail::FitResult (*fit_)(const detail::FitInput&) = nullptr;  // Null for the default.
};

/// A bias that is known, so that none of it is fitted. Bias says what the numbers mean.
struct BiasSpec {
  double scale = 1;
  double offset = 0;
  double offset_variance = 0;
  double noise_scale = 1;
  std::optional<KernelSpec> discrepancy{};  ///< With its variance and any length scale given.
};

/// One way to measure, in a Study.
struct InstrumentSpec {
  std::string name{};
  Cost cost{};  ///< A function of the design sees a category as the position of its level.

  /// Whether repeating a reading would not bring you nearer the truth, as with a simulation.
  bool biased = false;

  std::optional<double> zeta{};    ///< A reading has the noise variance over this, in (0, 1].
  std::optional<BiasSpec> bias{};  ///< Giving it makes the instrument biased.

  std::vector<std::string> responses{};  ///< Those that it measures. If empty, it measures all.

  double setup_cost = 0;              ///< Paid once for each batch, such as a plate.
  std::optional<Index> batch_size{};  ///< The most experiments in a batch.
  std::vector<std::string> shared{};  ///< Inputs that have one value throughout a batch.

  /// In place of the model's. The true value is of the kind that the reference instrument gives.
  std::optional<LikelihoodKind> likelihood{};
};

/// One of several things that an experiment measures, and what is wanted of it. A response with a
/// `goal` or a `target` is to be improved, and one with `at_least` or `at_most` is to be kept so.
struct Response {
  std::string name{};
  std::optional<Goal> goal{};  ///< `maximum` or `minimum`.
  std::optional<double> at_least{};
  std::optional<double> at_most{};
  std::optional<double> target{};  ///< The nearer to it, the better.

  std::optional<Transform> transform{};           ///< As in StudySpec.
  std::optional<std::array<double, 2>> limits{};  ///< As in StudySpec.
  std::optional<LikelihoodKind> likelihood{};     ///< In place of the model's and the instruments'.
};

/// What can be measured, on which instruments, and what to learn.
struct StudySpec {
  std::vector<Input> inputs{};
  std::vector<InstrumentSpec> instruments{};
  Goal goal = Goal::gain;

  /// A table of the designs on offer, with a column for each input. Without one, every combination
  /// of the inputs that meets the constraints is on offer.
  Eigen::MatrixXd candidates{};
  std::vector<Constraint> constraints{};

  Eigen::MatrixXd points{};   ///< Of interest, for a variance or an integral; or the candidates.
  Eigen::VectorXd weights{};  ///< One for each point.

  ModelSpec model{};
  bool repeats = true;  ///< Whether a design may be offered again on the same instrument.
  std::uint64_t seed = 0;

  std::optional<Transform> transform{};           ///< Left out, the evidence chooses.
  std::optional<std::array<double, 2>> limits{};  ///< The least and the greatest true value.

  /// For experiments that measure several things. They take the place of `goal`, and each gets a
  /// model of its own.
  std::vector<Response> responses{};
};

}  // namespace mfed
