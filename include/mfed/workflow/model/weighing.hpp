/// @file
/// A study's model: a weighted set over links between instruments, shapes of kernel and
/// hyperparameters, on the scales that the evidence prefers.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "mfed/workflow/model/account.hpp"
#include "mfed/workflow/model/latent_fit.hpp"
#include "mfed/workflow/model/links.hpp"
#include "mfed/workflow/model/screening.hpp"

namespace mfed::detail {

/// Marks the results that the hyperparameters are fitted on: all the unbiased ones, and of the
/// others an equal share for each instrument, with those that are part of a pair first.
inline void mark_sample(FitInput& input, Index most) {
  std::vector<Source> sources(input.instruments.size());
  for (Index k = 0; k < std::ssize(input.instruments); ++k) {
    at(sources, k).instrument = k;
  }
  const Index biased = std::ranges::count_if(input.instruments, &InstrumentSpec::biased);
  const std::vector<std::vector<Index>> rows = rows_by_source(input.seen, sources, input.seed);
  for (Index k = 0; k < std::ssize(rows); ++k) {
    for (Index i = most / std::max<Index>(1, biased);
         i < std::ssize(at(rows, k)) && at(input.instruments, k).biased; ++i) {
      at(input.seen.sampled, at(at(rows, k), i)) = false;
    }
  }
}

/// How many members a study's set has. With many unbiased results the hyperparameters are well
/// known, and with very many results of any kind each member is slow.
inline Index set_size(const FitInput& input) {
  constexpr Index kMost = 12;
  constexpr Index kMostUnbiased = 250;
  constexpr Index kMostColumns = 80;
  const Index unbiased = input.only(kAnyInstrument).seen.size();
  if (unbiased >= kMostUnbiased ||
      InputEncoding(input.inputs, *input.domain).size() > kMostColumns) {
    return 1;
  }
  return std::clamp<Index>(
      std::min(600 / (unbiased + 1), 6'000'000 / (input.seen.size() * input.seen.size() + 1)), 1,
      kMost);
}

/// Sets the scales of `input` to those that the study gives or the evidence prefers.
template <class = void>
OutputScale settle_scales(FitInput& input, const StudySpec& spec, bool open) {
  const std::optional<OutputScale> given =
      scale_for(spec.transform.value_or(Transform::none), spec, input.seen);
  OutputScale scale = given.value_or(OutputScale{});  // A study takes no result that it cannot.
  if (open && input.seen.size() > 0) {
    ScaleChooser<> chooser(input);
    choose_input_scales(chooser, input, spec, scale);
    if (!spec.transform && choose_output_scale(chooser, input, spec, scale)) {
      choose_input_scales(chooser, input, spec, scale);
    }
  }
  rescale(input.seen, scale);
  return scale;
}

/// The work of `fit_study`.
template <class = void>
Fitted weigh_models(const Problem& problem, const Records& records, FitInput input, bool portable) {
  constexpr Index kMostBiasedToFit = 250;
  const StudySpec& spec = problem.spec();
  const Eigen::VectorXd results = input.seen.outcomes;
  const bool open = leaves_scale_open(spec);
  if (portable) {
    input.portable = true;
    std::ranges::for_each(input.inputs, [](Input& each) {
      each.logarithmic = false;
      each.descriptors = {};
    });
  }
  const auto settle = [&](FitInput& part, const StudySpec& own) {
    return portable ? OutputScale{} : settle_scales(part, own, open);
  };
  if (needs_latent_model(problem, records)) {
    return fit_latent_study(problem, records, std::move(input), settle);
  }
  OutputScale scale = settle(input, spec);
  estimate_censored(input, records);
  const std::vector<Index> wrong =
      open ? discount_wrong_results(input, spec.goal) : std::vector<Index>();
  const auto* process = std::get_if<ProcessSpec>(&spec.model.variant());
  const bool exact =
      process != nullptr && !process->sparse.value_or(process->inducing_points.has_value());
  const Index size = exact ? set_size(input) : 1;
  if (size > 1) {
    input.effort = FitEffort::weighed;
    mark_sample(input, kMostBiasedToFit);
  }
  FitResult fit = ModelFitter<ProcessSpec>::fit_any(input);
  if (fit.structures.empty()) {
    fit.model.expect_zetas(fit.summary.zetas);
    give_account(fit, problem, input, scale, results, wrong);
    std::vector<AnyModel> only;
    only.push_back(std::move(fit.model));
    return {{std::move(only), Eigen::VectorXd::Ones(1)}, {}, scale, std::move(fit.summary)};
  }
  if (open) {
    add_linked_structures(fit.structures, input, 0);
  }
  const double total = log_total(fit.structures);
  std::ranges::for_each(fit.structures, [&](Structure& each) { each.log_weight -= total; });
  give_account(fit, problem, input, scale, results, wrong);
  // A dozen draws do not reach the tails that few results leave, so they widen as a Student t does.
  scale.widening = 1 + 4.0 / static_cast<double>(input.only(kAnyInstrument).seen.size() + 2);
  Members drawn = draw_members(fit.structures, size, Rng(spec.seed, 3));
  std::ranges::for_each(drawn.models,
                        [&](AnyModel& each) { each.expect_zetas(fit.summary.zetas); });
  Mixture<AnyModel> members = {std::move(drawn.models), drawn.weights};
  fit.summary.members = members.weights().size();
  return {std::move(members), std::move(fit.model), scale, std::move(fit.summary)};
}

/// Fits a study's model to its results, from any `starts` that an earlier fit left. With
/// `portable`, the result has no transform, and its principal model has a form that the first
/// version of the saved format can hold.
template <class = void>
Fitted fit_study(const Problem& problem, const Records& records,
                 std::function<void(const FitProgress&)> on_progress = {}, bool portable = false,
                 const Optima* starts = nullptr) {
  FitInput input = fit_input(problem, records, std::move(on_progress));
  const auto warm = input.warm_starts = std::make_shared<WarmStarts>(starts);
  const Index results = input.seen.size();
  Fitted fitted = weigh_models(problem, records, std::move(input), portable);
  fitted.optima = warm->ends();
  fitted.searched = starts == nullptr && !fitted.optima.empty() ? results : 0;
  return fitted;
}

}  // namespace mfed::detail
