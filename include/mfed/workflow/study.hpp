/// @file
/// A study: named inputs, instruments and a goal, with a model that it fits for itself.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "mfed/models/stored.hpp"
#include "mfed/workflow/checks.hpp"
#include "mfed/workflow/compiled.hpp"
#include "mfed/workflow/model/refit.hpp"

namespace mfed {

namespace detail {
class SharedStudy;
}

/// How much to ask a study for. With neither a count nor a budget it gives one experiment.
struct AskOptions {
  std::optional<Index> count{};
  std::optional<double> budget{};  ///< Pending experiments are taken to be paid for.
  std::function<bool(const Progress&)> on_progress{};  ///< After each pick. Return false to stop.
};

/// A design that a study expects to be among the best, and the true value there. With several
/// responses, that is the value of the first.
struct Best : Forecast {
  Design design{};
  std::vector<Forecast> responses{};  ///< One for each of `StudySpec::responses`.
  double chance = 1;                  ///< That a run works, and that the design meets every bound.

  /// Prints `temperature = 60, solvent = water: 71.2 +/- 1.4`.
  friend std::ostream& operator<<(std::ostream& out, const Best& best) {
    return out << best.design << ": " << best.mean << " +/- " << best.sd;
  }
};

/// Says what to measure next and on which instrument, and keeps the results that you tell it.
///
/// It fits its model when an answer is first needed after a new result. Up to 100 results, its
/// answers depend only on its description and its trials; with more, a fit may start from the last
/// one, which changes them a little. A call that throws leaves it unchanged. With several
/// responses, `fit`, `predict`, `checks` and the like speak of the first; `response` gives those of
/// another.
class Study {
 public:
  /// @throws InputError naming the part of `spec` that is wrong.
  explicit Study(StudySpec spec) : problem_(std::make_shared<detail::Problem>(std::move(spec))) {
    std::generate_n(std::back_inserter(fits_), problem_->aims().size(),
                    [] { return detail::LazyFit(); });
  }

  const StudySpec& spec() const { return problem_->spec(); }

  /// The table of candidates, the feasible designs of a grid of up to 20,000, or else a sample.
  const Eigen::MatrixXd& candidates() const { return problem_->candidates(); }

  /// Whether the candidates are only a sample, so that experiments may lie anywhere in the space.
  bool is_sampled() const { return problem_->is_sampled(); }

  /// Whether it has responses, or the goal `maximum` or `minimum`.
  bool seeks_best() const { return problem_->seeks_best(); }

  /// What the gain of a pick is measured in.
  std::string gain_unit() const {
    if (problem_->seeks_improvement()) {
      return "shares of the range";
    }
    const Goal goal = problem_->goal();
    return goal == Goal::variance || goal == Goal::integral ? "squared units" : "nats";
  }

  /// The position of the most expensive unbiased instrument, which a replay takes for the truth.
  std::optional<Index> reference() const { return problem_->reference(); }

  /// The design in a row of `candidates()`.
  Design candidate(Index row) const {
    detail::check_within("the candidate", row, 0, candidates().rows() - 1);
    return named(candidates().row(row), row);
  }

  /// The design with these settings, one for each input. It need not be a candidate.
  Design design(const std::vector<Setting>& settings) const {
    const Eigen::VectorXd values = detail::values_of(spec().inputs, settings);
    for (Index row = 0; row < candidates().rows() && !is_sampled(); ++row) {
      if (candidates().row(row) == values.transpose()) {
        return named(values, row);
      }
    }
    return named(values, std::nullopt);
  }

  /// Chooses the next experiments. They are pending until you call `tell`, `fail` or `cancel`, so
  /// another `ask` chooses others.
  Batch ask(const AskOptions& options = {}) { return ask(options, nullptr); }

  /// Records the result of an experiment, whether or not it was asked for. It is no longer pending.
  /// `error` is the result's own standard deviation, which adds to its instrument's noise. Set any
  /// `trials`, `exposure` or `censoring` in `trial`.
  void tell(const Trial& trial, double result, std::optional<double> error = {}) {
    Trial done = trial;
    done.status = Trial::Status::measured;
    done.result = result;
    done.error = error;
    finish({done});
  }

  /// The same for several responses, by name: `{{"yield", 71}, {"impurity", 1.2}}`. Leave out any
  /// that was not measured.
  void tell(const Trial& trial, const std::map<std::string, double>& results) {
    std::vector<Trial> each;
    each.reserve(results.size());
    for (const auto& [response, result] : results) {
      Trial& one = each.emplace_back(
          Trial{trial.design, trial.instrument, Trial::Status::measured, result, {}, response});
      detail::copy_sizes(*problem_, trial, one);
    }
    if (each.empty()) {
      detail::reject("no result is given; call fail or cancel for an experiment that has none");
    }
    finish(each);
  }

  /// Records that an experiment gave no result. It is no longer pending, and is not offered again.
  /// The study learns where experiments fail, and keeps away from there.
  void fail(const Trial& trial) {
    finish({{trial.design, trial.instrument, Trial::Status::failed}});
  }

  /// Forgets a pending experiment that will not be made.
  void cancel(const Trial& trial) {
    const auto found = find_pending(record_of({trial.design, trial.instrument}));
    if (found == pending_.end()) {
      detail::reject("the experiment at ", detail::describe(trial.design.values),
                     " is not pending");
    }
    pending_.erase(found);
  }

  /// Records a trial with the status that it has, and leaves all others as they are.
  void add(const Trial& trial) { keep({record_of(trial)}); }

  /// The measured and failed trials in the order told, and then the pending ones. An experiment
  /// with several results is a trial for each.
  std::vector<Trial> trials() const {
    std::vector<Trial> all;
    for (const detail::Records* records : {&finished_, &pending_}) {
      for (const detail::TrialRecord& record : *records) {
        all.push_back(trial_of(record));
      }
    }
    return all;
  }

  /// The study of one response alone, with its results so far. The two share their fit.
  Study response(std::string_view name) const {
    return part(detail::position_of(spec().responses, name, "response"));
  }

  /// Fits the model now, unless that is done, and describes it. The callback may throw to stop.
  ModelSummary fit(const std::function<void(const FitProgress&)>& on_progress = {}) const {
    for (Index r = 1; r < std::ssize(fits_); ++r) {
      fitted(r, on_progress);
    }
    return fitted(0, on_progress).summary;
  }

  /// The true value at a design, without noise. Pending experiments do not count.
  Forecast predict(const Design& design) const {
    return predict(Points(detail::as_row(design.values))).front();
  }

  /// The same at many designs, one to a row.
  std::vector<Forecast> predict(const Points& designs) const {
    detail::check_values(spec().inputs, designs, "design");
    return detail::forecast(fitted().model, fitted().scale, designs);
  }

  /// Every candidate on every instrument, given the pending experiments.
  Scores score() const { return detail::score_study(knowledge(), nullptr); }

  /// The design with the best expected value, among those that are likely to work and to meet every
  /// bound. With several goals it is a balanced one from the `front`.
  /// @throws InputError unless the study `seeks_best`, as do `top`, `front` and `advice`.
  Best best() const { return top(1).front(); }

  /// The best few designs, in order.
  std::vector<Best> top(Index count) const {
    detail::check_within("the number of designs", count, 1, detail::kMaxPicks);
    const detail::Knowledge known = knowledge_of_search();
    return described(known, detail::Ranking<>(known).top(count));
  }

  /// The Pareto front: the designs that no other is expected to beat on every goal, from the best
  /// in the first goal to the worst. It is empty unless there are several goals.
  std::vector<Best> front() const {
    const detail::Knowledge known = knowledge_of_search();
    return described(known, detail::Ranking<>(known).front());
  }

  /// Whether to stop the search. `tolerance` is the least improvement that would matter to you, as
  /// a share of the range of the results.
  Advice advice(double tolerance = 0.03) const {
    detail::check_positive(tolerance, "the tolerance");
    return detail::advise(knowledge_of_search(), tolerance);
  }

  /// Each input's share of the variation in the predictions, with its interactions. They sum to 1,
  /// or are 0 while the predictions do not vary.
  std::vector<double> relevance() const { return detail::relevance_of(fitted(), candidates()); }

  /// In a search, the best result of the first goal on an unbiased instrument, once there is one.
  /// A design with any result out of bounds does not count.
  std::optional<Trial> best_measured() const {
    const detail::TrialRecord* best = detail::best_record(*problem_, finished_);
    return best != nullptr && seeks_best() ? std::optional(trial_of(*best)) : std::nullopt;
  }

  /// The weighted sum of the true values at the points of interest, or else their average over the
  /// candidates or the ranges.
  Estimate integral() const {
    return detail::integral_of({&problem_->part(0), &finished_, &pending_, {&fitted()}, {}});
  }

  /// Looks for outliers. With up to `most_left_out` results it also predicts each from the others,
  /// if the model is an exact process. That takes time as the cube of their number.
  Checks checks(Index most_left_out = 1000) const {
    const detail::Problem& first = problem_->part(0);
    const detail::Records records = problem_->records_of(0, finished_);
    Checks found;
    Instruments instruments = first.instruments();
    for (Index k = 0; k < std::ssize(instruments); ++k) {
      detail::add_outliers(found, first, records, k);
    }
    const Index results = std::ranges::count_if(records, &detail::TrialRecord::is_measured);
    if (results >= 2 && results <= most_left_out) {
      for (Index k = 0; k < std::ssize(instruments); ++k) {
        detail::at(instruments, k).zeta = detail::at(fitted().summary.zetas, k);
      }
      detail::add_model_checks(found, fitted(), records, instruments);
    }
    return found;
  }

  /// Shows whether the study pays. It is played from the start against `readings`, which has each
  /// candidate's result on each instrument, and so are simpler strategies. Its trials are not used.
  std::vector<Strategy> replay(const Points& readings, const ReplayOptions& options) const {
    return detail::replay(*problem_, readings, options);
  }

 private:
  friend struct detail::Stored<Study>;
  friend class detail::SharedStudy;

  using Chances = detail::Lazy<std::vector<detail::Success>>;

  Batch ask(const AskOptions& options, const detail::TableEngine* engine) {
    Options limits{.count = options.count || options.budget ? options.count : 1,
                   .budget = options.budget,
                   .on_progress = options.on_progress};
    detail::check_limits(limits);
    Batch batch = detail::plan_study(knowledge(), limits, engine);
    detail::note_pointless_repeats(batch, *problem_, finished_);
    detail::note_idle_picks(batch);
    detail::Records pending = pending_;
    for (const Pick& pick : batch.picks) {
      pending.push_back({pick.design, is_sampled() ? std::nullopt : std::optional(pick.index),
                         pick.fidelity.instrument, Trial::Status::pending});
      batch.experiments.push_back(trial_of(pending.back()));
    }
    pending_ = std::move(pending);
    return batch;
  }

  const detail::Fitted& fitted(
      Index response = 0, const std::function<void(const FitProgress&)>& on_progress = {}) const {
    const auto records = [&] { return problem_->records_of(response, finished_); };
    return detail::at(fits_, response).get(problem_->part(response), records, on_progress);
  }

  detail::Knowledge knowledge() const {
    detail::Knowledge known{problem_.get(), &finished_, &pending_, {}, chances_->get([&] {
                              return detail::learn_failures(*problem_, finished_);
                            })};
    for (Index r = 0; r < std::ssize(fits_); ++r) {
      known.fits.push_back(&fitted(r));
    }
    return known;
  }

  detail::Knowledge knowledge_of_search() const {
    if (!seeks_best()) {
      detail::reject("only a study whose goal is a maximum or a minimum has a best design");
    }
    return knowledge();
  }

  Study part(Index response) const {
    Study one = *this;
    one.problem_ = {problem_, &problem_->part(response)};
    one.finished_ = problem_->records_of(response, finished_);
    one.pending_ = problem_->records_of(response, pending_);
    one.fits_ = {detail::at(fits_, response)};
    one.chances_ = spec().responses.empty() ? chances_ : std::make_shared<Chances>();
    return one;
  }

  std::vector<Best> described(const detail::Knowledge& known,
                              const std::vector<detail::Ranking<>::Place>& places) const {
    const detail::Ranking<> ranking(known);
    std::vector<Best> all;
    for (const auto& [values, row] : places) {
      const Eigen::MatrixXd design = values.transpose();
      Best& best = all.emplace_back(Best{predict(design).front(), named(values, row)});
      best.chance = ranking.chance(design)[0];
      for (Index r = 0; r < std::ssize(spec().responses); ++r) {
        best.responses.push_back(
            detail::forecast(fitted(r).model, fitted(r).scale, design).front());
      }
    }
    return all;
  }

  Design named(Eigen::VectorXd values, std::optional<Index> row) const {
    return {std::move(values), is_sampled() ? std::nullopt : row, {problem_, &spec().inputs}};
  }

  Trial trial_of(const detail::TrialRecord& record) const {
    return {named(record.design, record.candidate),
            record.instrument < 0 ? "" : detail::at(spec().instruments, record.instrument).name,
            record.status,
            record.result,
            record.error,
            record.is_measured() ? detail::at(problem_->aims(), record.response).name : "",
            record.trials,
            record.exposure,
            record.censoring};
  }

  detail::TrialRecord record_of(const Trial& trial) const {
    return detail::checked_trial(*problem_, trial);
  }

  /// Of pending experiments with equal designs, the one at the same candidate is preferred.
  detail::Records::const_iterator find_pending(const detail::TrialRecord& record) const {
    const auto find = [&](bool same_candidate) {
      return std::ranges::find_if(pending_, [&](const detail::TrialRecord& other) {
        return other.instrument == record.instrument && other.design == record.design &&
               (!same_candidate || other.candidate == record.candidate);
      });
    };
    return find(true) != pending_.end() ? find(true) : find(false);
  }

  /// They are all pending, or none is.
  void keep(detail::Records records) {
    const bool finished = records.front().status != Trial::Status::pending;
    detail::Records& list = finished ? finished_ : pending_;
    auto fits = fits_;
    for (const detail::TrialRecord& record : records) {
      if (record.is_measured()) {
        detail::at(fits, record.response) = detail::at(fits_, record.response).next();
      }
    }
    std::shared_ptr<Chances> chances = finished ? std::make_shared<Chances>() : chances_;
    list.insert(list.end(), std::make_move_iterator(records.begin()),
                std::make_move_iterator(records.end()));
    fits_ = std::move(fits);
    chances_ = std::move(chances);
  }

  /// They are of one experiment.
  void finish(const std::vector<Trial>& trials) {
    detail::Records records;
    std::ranges::transform(trials, std::back_inserter(records),
                           [&](const Trial& trial) { return record_of(trial); });
    const auto found = find_pending(records.front());
    for (detail::TrialRecord& record : records) {
      record.candidate = found != pending_.end() ? found->candidate : record.candidate;
    }
    keep(std::move(records));
    if (found != pending_.end()) {
      pending_.erase(found);
    }
  }

  std::shared_ptr<const detail::Problem> problem_;
  detail::Records finished_;
  detail::Records pending_;
  // Copies of the study share what is fitted, until one of them gets another trial.
  std::vector<detail::LazyFit> fits_;  // One for each response.
  std::shared_ptr<Chances> chances_ = std::make_shared<Chances>();
};

}  // namespace mfed
