/// @file
/// The parts of a Study that take long to compile. Our own programs and tests define
/// MFED_DETAIL_COMPILED_STUDY, and link the one copy of them in examples/cli/compiled_study.cpp.
#pragma once

#include "mfed/workflow/model/regression_fit.hpp"
#include "mfed/workflow/replay.hpp"
#include "mfed/workflow/search/advice.hpp"
#include "mfed/workflow/search/batches.hpp"
#include "mfed/workflow/summaries.hpp"

/// `KIND` is `extern template` or `template`.
#define MFED_DETAIL_STUDY_PARTS(KIND)                                                        \
  KIND FitResult fit_model<ProcessSpec>(const FitInput&);                                    \
  KIND FitResult fit_model<LinearSpec>(const FitInput&);                                     \
  KIND FitResult fit_model<CountSpec>(const FitInput&);                                      \
  KIND Fitted fit_study<void>(const Problem&, const Records&,                                \
                              std::function<void(const FitProgress&)>, bool, const Optima*); \
  KIND std::vector<Success> learn_failures<void>(const Problem&, const Records&);            \
  KIND Batch plan_study<void>(const Knowledge&, const Options&, const TableEngine*);         \
  KIND Scores score_study<void>(const Knowledge&, const TableEngine*);                       \
  KIND Advice advise<void>(const Knowledge&, double);                                        \
  KIND Estimate integral_of<void>(const Knowledge&);                                         \
  KIND std::vector<Strategy> replay<void>(const Problem&, const Points&, const ReplayOptions&);

#ifdef MFED_DETAIL_COMPILED_STUDY
namespace mfed::detail {
MFED_DETAIL_STUDY_PARTS(extern template)
}  // namespace mfed::detail
#endif
