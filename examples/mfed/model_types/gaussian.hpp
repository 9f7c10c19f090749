/// @file
/// Makes a StudyModel of any of the library's Gaussian models.
#pragma once

#include <optional>
#include <utility>

#include "mfed/design/engine.hpp"
#include "mfed/model_types/model.hpp"
#include "mfed/output/output.hpp"

namespace cli {

template <mfed::GaussianModel M>
class GaussianStudyModel final : public StudyModel {
 public:
  GaussianStudyModel(M prior, const Problem& problem, std::vector<Parameter> parameters)
      : problem_(&problem), model_(std::move(prior)), parameters_(std::move(parameters)) {
    const Measurements seen = measurements(problem);
    model_.observe(seen.designs, seen.outcomes, seen.fidelities);
  }

  [[nodiscard]] mfed::Prediction predict(const mfed::Points& designs) const override {
    return model_.predict(designs);
  }

  [[nodiscard]] mfed::Scores score(const mfed::Options& options) const override {
    const std::optional<M> ahead = with_other_pending();
    return mfed::score(ahead ? *ahead : model_, problem_->candidates.designs, problem_->instruments,
                       options);
  }

  [[nodiscard]] mfed::Plan plan(const mfed::Options& options) const override {
    const std::optional<M> ahead = with_other_pending();
    return mfed::plan(ahead ? *ahead : model_, problem_->candidates.designs, problem_->instruments,
                      options);
  }

  [[nodiscard]] ModelSummary summary() const override {
    ModelSummary result{.parameters = parameters_};
    if constexpr (requires { model_.jitter(); }) {
      if (model_.jitter() > 0) {
        result.notes.push_back(jitter_note(model_.jitter()));
      }
    }
    return result;
  }

 private:
  /// The engine takes pending candidates only. If other rows are pending, a copy anticipates them.
  [[nodiscard]] std::optional<M> with_other_pending() const {
    std::optional<M> ahead;
    for (const Observation& row : problem_->observations.rows) {
      if (row.status == Status::pending && !row.candidate) {
        (ahead ? *ahead : ahead.emplace(model_)).anticipate(row.design, problem_->fidelity(row));
      }
    }
    return ahead;
  }

  const Problem* problem_;
  M model_;
  std::vector<Parameter> parameters_;
};

}  // namespace cli
