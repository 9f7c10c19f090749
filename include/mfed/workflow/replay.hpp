/// @file
/// Plays a study, and simpler strategies, against a table in which everything was measured.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mfed/workflow/search/planner.hpp"
#include "mfed/workflow/search/ranking.hpp"

namespace mfed {

/// For `Study::replay`.
struct ReplayOptions {
  double budget = 0;  ///< What each strategy may spend after its starts.
  Index seeds = 10;   ///< Repeats of the comparison, from the study's seed up.
  Index rounds = 4;   ///< Equal parts of the budget. Each is one plan, after a new fit.
  Index starts = 3;   ///< Random candidates that a strategy first reads on all its instruments.

  /// Is told now and then of the seed, from 0, the strategy, and the number of its results.
  std::function<void(Index seed, const std::string& strategy, Index results)> on_progress{};
};

/// How one strategy did in a replay. Each Estimate is a mean over the seeds with the standard
/// deviation among them, and is NaN where there are too few.
struct Strategy {
  /// Where it stood at the end of a round. The reference instrument's readings count as the truth.
  struct Round {
    Estimate cost{};               ///< Spent since the starts.
    Estimate error{};              ///< The RMSE over all candidates, over the truth's spread.
    Estimate coverage{};           ///< The share of true values inside their 95% intervals.
    Estimate regret{};             ///< How far the recommended candidate falls short of the best.
    double ratio = 0;              ///< Of the mean error to that of "expensive only".
    std::vector<double> errors{};  ///< With each seed.
  };

  /// "study", "expensive only", "cheap only" or "random". With one instrument the study is itself
  /// "expensive only", and there are just the first and the last.
  std::string name{};
  std::vector<Round> rounds{};  ///< The first is before any of the budget is spent.

  /// With each seed, for a maximum or a minimum: all that was spent, starts included, until the
  /// reference instrument read the best candidate. The search goes on past the budget.
  std::vector<std::optional<double>> costs_to_find{};
  Estimate cost_to_find{};  ///< Over the seeds that found it.
};

namespace detail {

/// Plays one strategy with one seed.
template <class = void>
class Player {
 public:
  /// The cost, error, coverage and regret at the end of a round.
  using Standing = std::array<double, 4>;

  /// `readings` has a column for each of the problem's instruments. `reference` is the position of
  /// the one that reads `truth`, or is negative.
  Player(const Problem& problem, Eigen::MatrixXd readings, Eigen::VectorXd truth, Index reference,
         bool random, std::function<void(Index)> on_progress)
      : problem_(&problem),
        readings_(std::move(readings)),
        truth_(std::move(truth)),
        merit_(truth_ * (problem.spec().goal == Goal::minimum ? -1 : 1)),
        highest_(merit_.maxCoeff()),
        reference_(reference),
        random_(random),
        on_progress_(std::move(on_progress)),
        order_(static_cast<std::size_t>(truth_.size())) {
    for (Index k = 0; k < readings_.cols(); ++k) {
      costs_.push_back(problem.costs(k));
    }
    Rng rng(problem.spec().seed);
    std::iota(order_.begin(), order_.end(), 0);
    for (Index i = 0; i < truth_.size(); ++i) {
      std::swap(at(order_, i), at(order_, i + rng.below(truth_.size() - i)));
    }
  }

  std::vector<Standing> play(const ReplayOptions& options) {
    for (Index i = 0; i < options.starts; ++i) {
      for (Index k = 0; k < readings_.cols(); ++k) {
        measure({at(order_, i), k});
      }
    }
    cost_of_starts_ = std::exchange(spent_, 0);
    std::vector<Standing> standings{standing()};
    for (Index round = 1; round <= options.rounds; ++round) {
      spend(options.budget * static_cast<double>(round) / static_cast<double>(options.rounds));
      standings.push_back(standing());
    }
    constexpr Index kMostSearchPicks = 1000;
    while (problem_->seeks_best() && reference_ >= 0 && !cost_to_find_ &&
           (random_ || results() < kMostSearchPicks)) {
      const std::optional<Experiment> pick = next();
      if (!pick) {
        break;
      }
      measure(*pick);
    }
    return standings;
  }

  std::optional<double> cost_to_find() const { return cost_to_find_; }

 private:
  Index results() const { return std::ssize(records_); }
  double cost_of(Experiment pick) const { return at(costs_, pick.instrument)[pick.index]; }
  Knowledge knowledge(const Fitted& fitted) const {
    return {problem_, &records_, &none_, {&fitted}, {}};
  }
  Plan plan(const Fitted& fitted, const Options& limits) const {
    const Knowledge known = knowledge(fitted);
    return StudyPlanner<>(known).plan(limits);
  }

  void measure(Experiment pick) {
    records_.push_back({.design = problem_->candidates().row(pick.index),
                        .candidate = pick.index,
                        .instrument = pick.instrument,
                        .result = readings_(pick.index, pick.instrument)});
    spent_ += cost_of(pick);
    if (!cost_to_find_ && pick.instrument == reference_ && merit_[pick.index] == highest_) {
      cost_to_find_ = cost_of_starts_ + spent_;
    }
    on_progress_(results());
  }

  /// Fits anew if there are more than `slack` new results, and otherwise only observes them.
  const Fitted& update(Index slack = 0) {
    const auto is_off_scale = [&](const TrialRecord& record) {
      return fitted_->scale.applies_to(record.instrument) && !fitted_->scale.takes(record.result);
    };
    if (!fitted_ || results() > fitted_on_ + slack ||
        std::any_of(records_.begin() + seen_, records_.end(), is_off_scale)) {
      fitted_ =
          fit_study(*problem_, records_, [&](const FitProgress&) { on_progress_(results()); });
      fitted_on_ = seen_ = results();
    }
    for (; seen_ < results(); ++seen_) {
      const TrialRecord& record = at(records_, seen_);
      const OutputScale& scale = fitted_->scale;
      fitted_->at_candidates = std::make_shared<Lazy<Envelope>>();
      fitted_->model.observe(
          record.design,
          scale.applies_to(record.instrument) ? scale.forward(record.result) : record.result,
          {at(fitted_->summary.zetas, record.instrument), record.instrument});
    }
    return *fitted_;
  }

  /// The next experiment, whatever it costs. The model is fitted anew whenever the results have
  /// grown by a twentieth.
  std::optional<Experiment> next() {
    if (random_) {
      return results() < truth_.size() ? std::optional(Experiment{at(order_, results()), 0})
                                       : std::nullopt;
    }
    const std::vector<Pick> picks = plan(update(fitted_on_ / 20), {.count = 1}).picks;
    return picks.empty() ? std::nullopt
                         : std::optional(Experiment{picks[0].index, picks[0].fidelity.instrument});
  }

  /// A search for the best goes a pick at a time, and any other goal by one plan.
  void spend(double allowed) {
    if (random_ || problem_->seeks_best()) {
      for (auto pick = next(); pick && spent_ + cost_of(*pick) <= allowed * (1 + 1e-12);
           pick = next()) {
        measure(*pick);
      }
      return;
    }
    for (const Pick& pick : plan(update(), {.budget = std::max(0.0, allowed - spent_)}).picks) {
      measure({pick.index, pick.fidelity.instrument});
    }
  }

  Standing standing() {
    const Fitted& fitted = update();
    const std::vector<Forecast> fit = forecast(fitted.model, fitted.scale, problem_->candidates());
    double squares = 0;
    double covered = 0;
    for (Index i = 0; i < truth_.size(); ++i) {
      squares += std::pow(at(fit, i).mean - truth_[i], 2);
      covered += truth_[i] >= at(fit, i).low && truth_[i] <= at(fit, i).high ? 1 : 0;
    }
    const Knowledge known = knowledge(fitted);
    const Index best = problem_->seeks_best() ? Ranking<>(known).top(1).front().second : 0;
    return {spent_, std::sqrt(squares / (truth_.array() - truth_.mean()).square().sum()),
            covered / static_cast<double>(truth_.size()),
            problem_->seeks_best() ? highest_ - merit_[best] : 0};
  }

  const Problem* problem_;
  Eigen::MatrixXd readings_;
  Eigen::VectorXd truth_;
  Eigen::VectorXd merit_;  // The truth, negated if the least is best.
  double highest_;
  std::vector<Eigen::VectorXd> costs_;
  Index reference_;
  bool random_;
  std::function<void(Index)> on_progress_;
  std::vector<Index> order_;  // The starts, and then the random strategy's picks.
  Records records_;
  Records none_;
  std::optional<Fitted> fitted_;
  Index fitted_on_ = 0;  // A count of results, as is the next.
  Index seen_ = 0;
  double cost_of_starts_ = 0;
  double spent_ = 0;
  std::optional<double> cost_to_find_;
};

inline Estimate spread_of(const std::vector<double>& values) {
  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  if (values.size() < 2) {
    return {values.empty() ? kNone : values.front(), kNone};
  }
  const Eigen::Map<const Eigen::ArrayXd> all(values.data(), std::ssize(values));
  return {all.mean(),
          std::sqrt((all - all.mean()).square().sum() / static_cast<double>(all.size() - 1))};
}

/// Plays on every instrument, or on `only`, which then has to be taken at its word. With one seed,
/// all strategies begin at the same candidates.
template <class = void>
Strategy play_strategy(const std::string& name, std::optional<Index> only, StudySpec spec,
                       const Points& readings, Index reference, const ReplayOptions& options) {
  spec.repeats = false;  // The table has one reading of each experiment.
  if (only) {
    const InstrumentSpec alone = at(spec.instruments, *only);
    spec.instruments = {{.name = alone.name,
                         .cost = alone.cost,
                         .zeta = alone.zeta,
                         .likelihood = alone.likelihood}};
  }
  Strategy strategy{name};
  std::vector<std::vector<Player<>::Standing>> runs;
  std::vector<double> found;
  for (Index run = 0; run < options.seeds; ++run, ++spec.seed) {
    const Problem problem(spec);
    Player<> player(problem, readings.middleCols(only.value_or(0), std::ssize(spec.instruments)),
                    readings.col(reference), !only ? reference : (only == reference ? 0 : -1),
                    name == "random", [&](Index results) {
                      if (options.on_progress) {
                        options.on_progress(run, name, results);
                      }
                    });
    runs.push_back(player.play(options));
    if (const auto cost = strategy.costs_to_find.emplace_back(player.cost_to_find())) {
      found.push_back(*cost);
    }
  }
  strategy.cost_to_find = spread_of(found);
  for (Index round = 0; round <= options.rounds; ++round) {
    const auto over_seeds = [&](std::size_t figure) {
      std::vector<double> values(runs.size());
      std::ranges::transform(runs, values.begin(),
                             [&](const auto& run) { return at(run, round)[figure]; });
      return values;
    };
    strategy.rounds.push_back({spread_of(over_seeds(0)), spread_of(over_seeds(1)),
                               spread_of(over_seeds(2)), spread_of(over_seeds(3)), 0,
                               over_seeds(1)});
  }
  return strategy;
}

template <class = void>
std::vector<Strategy> replay(const Problem& problem, const Points& readings,
                             const ReplayOptions& options) {
  const StudySpec& spec = problem.spec();
  const std::optional<Index> reference = problem.reference();
  if (problem.is_sampled() || problem.has_counts() || !reference) {
    reject("a replay needs listed candidates, a Gaussian model and an unbiased instrument");
  }
  if (!spec.responses.empty()) {
    reject("a replay takes one response; replay the study of each in turn");
  }
  if (readings.rows() != problem.candidates().rows() ||
      readings.cols() != std::ssize(spec.instruments)) {
    reject("the readings are ", readings.rows(), " x ", readings.cols(), ", but there are ",
           problem.candidates().rows(), " candidates and ", spec.instruments.size(),
           " instruments");
  }
  check_points(readings, kAnyDimension, "the readings of candidate");
  if (readings.rows() == 0 || (readings.col(*reference).array() == readings(0, *reference)).all()) {
    reject("the readings of ", label(spec.instruments, *reference),
           " do not vary, so there is nothing to learn");
  }
  check_positive(options.budget, "the budget");
  check_within("seeds", options.seeds, 1, 1000);
  check_within("rounds", options.rounds, 1, 1000);
  check_within("starts", options.starts, 0, readings.rows());
  std::optional<Index> cheapest;
  for (Index k = 0; k < readings.cols(); ++k) {
    if (k != reference && (!cheapest || problem.mean_cost(k) < problem.mean_cost(*cheapest))) {
      cheapest = k;
    }
  }
  std::vector<Strategy> strategies;
  const auto play = [&](const std::string& name, std::optional<Index> only) {
    strategies.push_back(play_strategy(name, only, spec, readings, *reference, options));
  };
  play("study", std::nullopt);
  if (cheapest) {
    play("expensive only", reference);
    play("cheap only", cheapest);
  }
  play("random", reference);
  for (Strategy& strategy : strategies) {
    for (std::size_t i = 0; i < strategy.rounds.size(); ++i) {
      strategy.rounds[i].ratio =
          strategy.rounds[i].error.mean / strategies[cheapest ? 1 : 0].rounds[i].error.mean;
    }
  }
  return strategies;
}

}  // namespace detail
}  // namespace mfed
