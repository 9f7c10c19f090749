/// @file
/// The pages of `suggest`, `score` and `predict`.
#pragma once

#include "mfed/model_types/model.hpp"
#include "support/write/report.hpp"

namespace cli {

support::Report plan_report(const Problem& problem, const StudyModel& model, const mfed::Plan& plan,
                            const Notes& notes);

support::Report score_report(const Problem& problem, const StudyModel& model,
                             const mfed::Scores& scores, const Notes& notes);

support::Report prediction_report(const Problem& problem, const StudyModel& model,
                                  const mfed::Prediction& prediction, const Notes& notes);

}  // namespace cli
