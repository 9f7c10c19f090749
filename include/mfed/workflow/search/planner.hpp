/// @file
/// Puts a study's fitted models, goal and record of experiments to the engine.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "mfed/design/space/space_engine.hpp"
#include "mfed/workflow/search/study_criterion.hpp"

namespace mfed::detail {

/// Limits a plan to one instrument, and to designs that have some values in common.
struct Confinement {
  Index instrument = 0;
  std::vector<std::pair<Index, double>> fixed{};  ///< Inputs, and their values.

  bool allows(const Point& design) const {
    return std::ranges::all_of(fixed, [&](auto each) { return design[each.first] == each.second; });
  }
};

/// The arguments of the engine's `plan` or `score`. A null criterion is the information gain.
struct TableQuestion {
  const Campaign* campaign;
  const Points* candidates;
  const Instruments* instruments;
  const Options* options;
  const StudyCriterion* criterion;
};

/// Another way to search a table than the engine's own, as over MPI ranks.
class TableEngine {
 public:
  TableEngine() = default;
  TableEngine(const TableEngine&) = delete;
  TableEngine& operator=(const TableEngine&) = delete;
  virtual ~TableEngine() = default;

  virtual Plan plan(const TableQuestion& question) const = 0;
  virtual Scores score(const TableQuestion& question) const = 0;
};

/// Scores and plans for a study. It refers to what the study knows, and to any `engine`.
template <class C = Campaign>
class StudyPlanner {
 public:
  explicit StudyPlanner(const Knowledge& known, const TableEngine* engine = nullptr)
      : known_(&known),
        engine_(engine),
        problem_(known.problem),
        criterion_(known),
        campaign_(known, problem_->is_sampled()
                             ? kMembersForSpace
                             : (problem_->seeks_best() ? kMembersForOptimum : kMembersForTable)) {}

  const Knowledge& known() const { return *known_; }

  /// Takes account of a pick in all later plans.
  void assume(const Pick& pick) {
    campaign_.anticipate(pick.design, pick.fidelity);
    assumed_.push_back({pick.design, pick.index < 0 ? std::nullopt : std::optional(pick.index),
                        pick.fidelity.instrument, Trial::Status::pending});
  }

  Scores score() const {
    const Options options = options_for({}, std::mem_fn(&TrialRecord::candidate));
    const Instruments instruments = known_->instruments();
    const Points candidates = problem_->candidates();
    if (engine_ != nullptr) {
      return engine_->score(question(candidates, instruments, options));
    }
    return wants_information()
               ? mfed::score(campaign_, candidates, instruments, options)
               : mfed::score(campaign_, candidates, instruments, options, criterion_);
  }

  /// `limits` gives the count, the budget and the callback. In a sampled space picks have no index.
  Plan plan(Options limits, const std::optional<Confinement>& confined = {}) const {
    Instruments instruments = known_->instruments();
    if (confined) {
      limits.budget = limits.budget.value_or(kOutOfReach / 1e9);
      price_out(instruments, *confined);
    }
    Plan plan = problem_->is_sampled()
                    ? plan_in_space(instruments, limits, confined.value_or(Confinement()))
                    : plan_on_table(instruments, limits);
    if (problem_->seeks_improvement()) {
      drop_worthless_picks(plan);
    }
    return plan;
  }

 private:
  static constexpr Index kMembersForTable = 5;
  static constexpr Index kMembersForOptimum = 8;  // It hangs on the rarer members.
  static constexpr Index kMembersForSpace = 3;    // Each pick there scores many small batches.
  static constexpr double kOutOfReach = 1e200;

  /// The engine has faster searches of a table for the plain information gain.
  bool wants_information() const {
    return problem_->goal() == Goal::gain && !known_->has_failures();
  }

  /// The engine offers nothing that is beyond the budget, not even to calibrate.
  void price_out(Instruments& instruments, const Confinement& confined) const {
    for (Index k = 0; k < std::ssize(instruments); ++k) {
      if (k != confined.instrument) {
        at(instruments, k).cost = kOutOfReach;
      } else if (!problem_->is_sampled()) {
        Eigen::VectorXd costs = problem_->costs(k);
        for (Index row = 0; row < costs.size(); ++row) {
          costs[row] = confined.allows(problem_->candidates().row(row)) ? costs[row] : kOutOfReach;
        }
        at(instruments, k).cost = costs;
      }
    }
  }

  /// A plan may have one idle pick, as a check on the model, if it has no other.
  void drop_worthless_picks(Plan& plan) const {
    const auto first = std::ranges::find_if(plan.picks, [&](const Pick& pick) {
      const bool alone = assumed_.empty() && &pick == plan.picks.data();
      return pick.gain <= (alone ? 0 : kIdleGain) && !pick.calibrates;
    });
    if (first != plan.picks.end()) {
      plan.picks.erase(first, plan.picks.end());
      plan.cost = 0;
      std::ranges::for_each(plan.picks, [&](const Pick& pick) { plan.cost += pick.cost; });
      plan.stop = Stop::no_gain;
      plan.notes.emplace_back(concat(
          "The batch is shorter than was asked. The results show almost no noise, so any further "
          "experiment would only repeat what is known or planned",
          known_->has_failures() ? ", or would probably fail." : "."));
    }
  }

  /// `number(record)` gives the number by which the engine knows its design, if it has one.
  Options options_for(Options options,
                      const std::function<std::optional<Index>(const TrialRecord&)>& number) const {
    options.repeats = known_->spec().repeats;
    options.seed = known_->spec().seed;
    for (const Records* records : {known_->finished, known_->pending, &assumed_}) {
      for (const TrialRecord& record : *records) {
        if (const std::optional<Index> index =
                record.has_failed() || !options.repeats ? number(record) : std::nullopt) {
          options.excluded.push_back({*index, record.instrument});
        }
      }
    }
    return options;
  }

  Plan plan_on_table(const Instruments& instruments, const Options& limits) const {
    const Options options = options_for(limits, std::mem_fn(&TrialRecord::candidate));
    const Points candidates = problem_->candidates();
    if (engine_ != nullptr) {
      return engine_->plan(question(candidates, instruments, options));
    }
    return wants_information()
               ? mfed::plan(campaign_, candidates, instruments, options)
               : mfed::plan(campaign_, candidates, instruments, options, criterion_);
  }

  TableQuestion question(const Points& candidates, const Instruments& instruments,
                         const Options& options) const {
    return {&campaign_, &candidates, &instruments, &options,
            wants_information() ? nullptr : &criterion_};
  }

  Plan plan_in_space(const Instruments& instruments, const Options& limits,
                     const Confinement& confined) const {
    const Space space = problem_->space(*known_->finished, confined.fixed);
    const Options options = options_for(limits, [&](const TrialRecord& record) {
      return space.size() && space.contains(record.design)
                 ? std::optional(space.index_of(record.design))
                 : std::nullopt;
    });
    Plan plan = mfed::plan(campaign_, space, instruments, options, criterion_);
    for (Pick& pick : plan.picks) {
      pick.index = kNoIndex;
    }
    return plan;
  }

  const Knowledge* known_;
  const TableEngine* engine_;
  const Problem* problem_;
  StudyCriterion criterion_;
  C campaign_;
  Records assumed_;
};

/// Every candidate on every instrument.
template <class = void>
Scores score_study(const Knowledge& known, const TableEngine* engine) {
  return StudyPlanner<>(known, engine).score();
}

}  // namespace mfed::detail
