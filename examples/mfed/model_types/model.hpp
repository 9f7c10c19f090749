/// @file
/// A model that has seen a study's observations. Commands and reports know models only through
/// this interface, and each type of model is instantiated in one source file.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mfed/core/concepts.hpp"
#include "mfed/design/results.hpp"
#include "mfed/study/problem.hpp"

namespace cli {

/// A setting of a model, for people to read.
struct Parameter {
  std::string name{};
  std::string value{};
};

struct ModelSummary {
  std::vector<Parameter> parameters{};
  Notes notes{};
};

/// It refers to its Problem, which must outlive it.
class StudyModel {
 public:
  StudyModel() = default;
  StudyModel(const StudyModel&) = delete;
  StudyModel& operator=(const StudyModel&) = delete;
  virtual ~StudyModel() = default;

  /// The latent function, given the results so far. Pending experiments do not count.
  [[nodiscard]] virtual mfed::Prediction predict(const mfed::Points& designs) const = 0;

  /// These two count every pending experiment as made. `options` start from Problem::options().
  [[nodiscard]] virtual mfed::Scores score(const mfed::Options& options) const = 0;
  [[nodiscard]] virtual mfed::Plan plan(const mfed::Options& options) const = 0;

  [[nodiscard]] virtual ModelSummary summary() const = 0;
};

/// One overload for each alternative of ModelSpec.
std::unique_ptr<StudyModel> make_model(const GpSpec& spec, const Problem& problem);
std::unique_ptr<StudyModel> make_model(const LinearSpec& spec, const Problem& problem);

/// The model that the study asks for.
inline std::unique_ptr<StudyModel> make_model(const Problem& problem) {
  return std::visit([&](const auto& spec) { return make_model(spec, problem); },
                    problem.study.model);
}

}  // namespace cli
