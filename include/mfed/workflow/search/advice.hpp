/// @file
/// Whether a search for the best design should go on.
///
/// A model that expects no improvement may only be sure of itself too soon. So the search must also
/// have gone for a while without a gain, and the longer the more inputs it has.
#pragma once

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "mfed/workflow/search/improvement.hpp"
#include "mfed/workflow/search/ranking.hpp"

namespace mfed {

/// Whether more experiments are likely to find a better design.
struct Advice {
  bool stop = false;
  std::string reason{};  ///< A sentence or two.

  /// What the most promising design is expected to add, as a share of the range of the results.
  double improvement = 0;
};

namespace detail {

/// Turns an improvement on the model's scale into one in the user's units, near the best result.
inline double stretch_at_best(const Knowledge& known, const Aim& aim) {
  const OutputScale& scale = known.fit(aim.response()).scale;
  const Response& wanted = at(known.problem->aims(), aim.response());
  const auto [least, most] = known.extremes(aim.response());
  if (has_counted_results(known.problem->part(aim.response()).spec()) &&
      scale.transform != Transform::none) {
    // A 0 or a 1 lies at infinity on the model's scale, so the best prediction stands in for it.
    const Eigen::VectorXd mean =
        known.envelope(aim.response(), known.problem->candidates())->expected;
    const double expected = wanted.goal == Goal::minimum ? mean.minCoeff() : mean.maxCoeff();
    return aim.range() / scale.slope(wanted.target.value_or(expected)) /
           (least < most ? most - least : 1);
  }
  const double best = wanted.target.value_or(wanted.goal == Goal::minimum ? least : most);
  return scale.transform == Transform::none || least == most || !scale.takes(best)
             ? 1
             : aim.range() / scale.slope(best) / (most - least);
}

/// The greatest `expected(designs)` of the candidates, which is at most their potential.
template <class T>
double greatest_of_table(const Problem& problem, const Improvement<T>& improvement,
                         FunctionRef<Eigen::VectorXd(const Points&)> expected) {
  const Eigen::MatrixXd& candidates = problem.candidates();
  const std::shared_ptr<const Envelope> envelope = improvement.envelope(candidates);
  if (!envelope) {
    return expected(candidates).maxCoeff();
  }
  const Fidelity unbiased(1, problem.reference().value_or(0));
  const Eigen::VectorXd bounds = improvement.bounds(candidates, {&unbiased, 1}, &*envelope).value;
  std::vector<Index> rows(1);
  bounds.maxCoeff(rows.data());
  const double reached = expected(gather(candidates, rows))[0];
  for (Index i = 0; i < bounds.size(); ++i) {
    if (bounds[i] > reached) {
      rows.push_back(i);
    }
  }
  return expected(gather(candidates, rows)).maxCoeff();
}

template <class T = void>
double greatest_improvement(const Knowledge& known) {
  constexpr Index kMembers = 8;
  const Problem& problem = *known.problem;
  const Records none;
  Knowledge now = known;
  now.pending = &none;
  const Campaign campaign(now, kMembers);
  const Improvement<T> improvement(campaign, problem.candidates());
  const auto expected = [&](const Points& designs) -> Eigen::VectorXd {
    return known.discounted(improvement.potential(designs), designs,
                            problem.reference().value_or(0), 0);
  };
  double greatest = problem.is_sampled()
                        ? maximise(problem.space({}), expected, measured_designs(known, true)).value
                        : greatest_of_table(problem, improvement, expected);
  for (const Aim& aim : aims_of(known)) {
    greatest *= aim.is_goal() ? stretch_at_best(known, aim) : 1;
  }
  return greatest;
}

/// How many designs have been measured since one that meets the bounds beat each earlier one, on
/// some goal, by more than the tolerance. It is negative if none meets them.
template <class T = void>
Index runs_without_gain(const Knowledge& known, const Points& designs, double tolerance) {
  const auto all = Ranking<T>(known).prospects(designs);
  std::vector<Index> leaders;
  for (Index i = 0; i < designs.rows(); ++i) {
    if (all.chance[i] > 0.5 && std::ranges::none_of(leaders, [&](Index earlier) {
          return (all.merits.row(earlier).array() + tolerance >= all.merits.row(i).array()).all();
        })) {
      leaders.push_back(i);
    }
  }
  return leaders.empty() ? -1 : designs.rows() - 1 - leaders.back();
}

/// Whether the candidates are listed, and each has been run on an unbiased instrument.
inline bool all_are_tried(const Knowledge& known) {
  std::set<std::vector<double>> tried;
  for (const TrialRecord& record : *known.finished) {
    if (record.instrument < 0 || !at(known.spec().instruments, record.instrument).biased) {
      tried.emplace(record.design.begin(), record.design.end());
    }
  }
  const Eigen::MatrixXd& candidates = known.problem->candidates();
  for (Index i = 0; i < candidates.rows(); ++i) {
    if (!tried.contains({candidates.row(i).begin(), candidates.row(i).end()})) {
      return false;
    }
  }
  return !known.problem->is_sampled();
}

template <class T = void>
Advice advise(const Knowledge& known, double tolerance) {
  const Problem& problem = *known.problem;
  const Eigen::MatrixXd designs = measured_designs(known, false);
  const Index patience = 5 + 8 * std::min<Index>(8, designs.cols());
  if (designs.rows() == 0 || problem.candidates().rows() == 0) {
    return {false, "Go on. There is no result from an unbiased instrument yet.", 1};
  }
  const double improvement = greatest_improvement<T>(known);
  const Index quiet = runs_without_gain<T>(known, designs, tolerance);
  const bool all_tried = all_are_tried(known);
  const std::string expected =
      concat("most promising design is expected to improve on the best so far by ",
             improvement < 1e-4 ? "under 0.01" : brief(100 * improvement, 2),
             "% of the range of the results");
  const std::string margin = concat(brief(100 * tolerance), "%");
  if (quiet < 0) {
    return {
        all_tried,
        all_tried
            ? "You can stop. Every candidate has been run, and none is likely to meet every bound."
            : "Go on. No design that has been run is likely to meet every bound.",
        improvement};
  }
  if (std::ranges::none_of(aims_of(known), &Aim::is_goal)) {
    return {true, "You can stop. A design that has been run is likely to meet every bound.", 0};
  }
  if (improvement > tolerance) {
    return {false,
            concat("Go on. The ", expected, ", which is over the tolerance of ", margin, "."),
            improvement};
  }
  if (quiet < patience && !all_tried) {
    return {false,
            concat("Go on for about ", patience - quiet, " more designs. The ", expected,
                   ", but it is too soon after the last gain of over ", margin, " to trust that."),
            improvement};
  }
  return {
      true,
      concat("You can stop. The ", expected, ", and ",
             all_tried ? "every candidate has been run"
                       : concat("the last ", quiet, " designs brought no gain of over ", margin),
             ". Repeat the best design if you need to confirm it."),
      improvement};
}

}  // namespace detail
}  // namespace mfed
