/// @file
/// Which designs a study expects to be best.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "mfed/design/space/maximise.hpp"
#include "mfed/workflow/search/aim.hpp"
#include "mfed/workflow/search/pareto.hpp"

namespace mfed::detail {

/// The distinct designs with a result, in the order told: on any instrument, or the unbiased ones.
inline Eigen::MatrixXd measured_designs(const Knowledge& known, bool with_biased) {
  std::set<std::vector<double>> seen;
  std::vector<Eigen::VectorXd> rows;
  for (const TrialRecord& record : *known.finished) {
    if (record.is_measured() &&
        (with_biased || !at(known.spec().instruments, record.instrument).biased) &&
        seen.emplace(record.design.begin(), record.design.end()).second) {
      rows.push_back(record.design);
    }
  }
  return stack_rows(rows, std::ssize(known.spec().inputs));
}

/// The best unbiased result of the first goal, at a design with no unbiased result out of bounds.
inline const TrialRecord* best_record(const Problem& problem, const Records& records) {
  const std::vector<Response>& aims = problem.aims();
  const auto counts = [&](const TrialRecord& record) {
    return record.is_measured() && !at(problem.spec().instruments, record.instrument).biased;
  };
  const auto reach = [](const TrialRecord& record) {  // A censored result may be far beyond it.
    const double beyond = record.censoring == Censoring::below ? -1e300 : 1e300;
    return record.is_censored() ? beyond : record.value();
  };
  std::set<std::vector<double>> out_of_bounds;
  for (const TrialRecord& record : records) {
    const Response& wanted = at(aims, record.response);
    if (counts(record) && (reach(record) < wanted.at_least.value_or(-HUGE_VAL) ||
                           reach(record) > wanted.at_most.value_or(HUGE_VAL))) {
      out_of_bounds.emplace(record.design.begin(), record.design.end());
    }
  }
  const auto goal =
      std::ranges::find_if(aims, [](const Response& each) { return each.goal || each.target; });
  const auto merit = [&](const TrialRecord& record) {
    return std::min(merit_of(record.value(), goal->goal, goal->target),
                    merit_of(reach(record), goal->goal, goal->target));
  };
  const TrialRecord* best = nullptr;
  for (const TrialRecord& record : records) {
    if (counts(record) && record.response == goal - aims.begin() &&
        (best == nullptr || merit(record) > merit(*best)) &&
        !out_of_bounds.contains({record.design.begin(), record.design.end()})) {
      best = &record;
    }
  }
  return best;
}

/// Judges designs by their expected results. One that is likely to work and to meet every bound
/// comes before any that is not. Several goals are balanced by the product of their merits, each
/// counted from a little below the worst result. It refers to what the study knows.
template <class = void>
class Ranking {
 public:
  /// A design, and its row among the candidates. In a sampled space it has no row.
  using Place = std::pair<Eigen::VectorXd, Index>;

  /// How some designs are expected to do.
  struct Prospects {
    Eigen::MatrixXd merits;  ///< A column for each goal, in shares of the range of its results.
    Eigen::VectorXd chance;  ///< Of working and meeting every bound.
    Eigen::VectorXd score;   ///< The greater is better.
  };

  static constexpr double kLikely = 0.8;

  explicit Ranking(const Knowledge& known) : known_(&known), aims_(aims_of(known)) {}

  /// That each design works and meets every bound.
  Eigen::VectorXd chance(const Points& designs) const {
    Eigen::VectorXd all =
        known_->chance_of_success(designs, known_->problem->reference().value_or(0));
    for (const Aim& aim : aims_) {
      parallel_blocks(aim.is_bounded() ? designs.rows() : 0, 512, [&](Index first, Index count) {
        all.segment(first, count).array() *=
            aim.chance(known_->fit(aim.response()).model.latent(designs.middleRows(first, count)));
      });
    }
    return all;
  }

  Prospects prospects(const Points& designs) const {
    constexpr double kMargin = 0.1;
    constexpr double kOutOfTheRunning = 1e3;
    const Index goals = std::ranges::count_if(aims_, &Aim::is_goal);
    Prospects all{Eigen::MatrixXd(designs.rows(), goals), chance(designs),
                  Eigen::VectorXd::Zero(designs.rows())};
    for (Index g = 0; g < goals; ++g) {
      all.merits.col(g) = merits(at(aims_, g).response(), designs);
      const Eigen::ArrayXd above = all.merits.col(g).array() + (goals > 1 ? kMargin : 0);
      all.score.array() +=
          goals > 1 ? Eigen::ArrayXd(above.max(1e-3).log() + above.min(1e-3)) : above;
    }
    for (Index i = 0; i < designs.rows(); ++i) {
      if (all.chance[i] < kLikely || goals == 0) {
        all.score[i] += kOutOfTheRunning * (all.chance[i] - 2);
      }
    }
    return all;
  }

  /// The best few. In a sampled space the first is an optimum of the model.
  std::vector<Place> top(Index count) const {
    const Eigen::MatrixXd designs = rivals();
    const Eigen::VectorXd score = prospects(designs).score;
    std::vector<Index> rows(static_cast<std::size_t>(designs.rows()));
    std::iota(rows.begin(), rows.end(), 0);
    const auto last = rows.begin() + std::min(count, designs.rows());
    std::partial_sort(rows.begin(), last, rows.end(), [&](Index a, Index b) {
      return score[a] != score[b] ? score[a] > score[b] : a < b;
    });
    return places(designs, {rows.begin(), last});
  }

  /// The designs that are likely to meet the bounds, and that no other such beats on every goal.
  std::vector<Place> front() const {
    constexpr Index kMostOfSample = 50;
    if (std::ranges::count_if(aims_, &Aim::is_goal) < 2) {
      return {};
    }
    const Eigen::MatrixXd designs = rivals();
    const Prospects all = prospects(designs);
    std::vector<Index> rows;
    for (Index i = 0; i < designs.rows(); ++i) {
      if (all.chance[i] >= kLikely) {
        rows.push_back(i);
      }
    }
    rows = pareto_front(all.merits, std::move(rows));
    return places(designs, known_->problem->is_sampled() ? evenly(rows, kMostOfSample) : rows);
  }

 private:
  Eigen::VectorXd merits(Index response, const Points& designs) const {
    const Response& wanted = at(known_->problem->aims(), response);
    const auto merit = [&](double value) { return merit_of(value, wanted.goal, wanted.target); };
    const auto [least, most] = known_->extremes(response);
    const double worst = std::min(merit(least), merit(most));
    return (known_->envelope(response, designs)->expected.unaryExpr(merit).array() - worst) /
           (least < most ? most - least : 1);
  }

  /// The candidates. A search gathers its readings nearer to the best than a sample comes, so in a
  /// sampled space the measured designs compete too, and so does the optimum that they lead to.
  Eigen::MatrixXd rivals() const {
    const Problem& problem = *known_->problem;
    if (problem.candidates().rows() == 0) {
      reject("there are no candidates to recommend one of");
    }
    if (!problem.is_sampled()) {
      return problem.candidates();
    }
    const Space space = problem.space({});
    const Eigen::MatrixXd measured = measured_designs(*known_, true);
    const auto score = [&](const Points& designs) { return prospects(designs).score; };
    std::vector<Eigen::VectorXd> rows{maximise(space, score, measured).design};
    for (const Eigen::MatrixXd* designs : {&measured, &problem.candidates()}) {
      for (Index i = 0; i < designs->rows(); ++i) {
        if (space.contains(designs->row(i)) && designs->row(i) != rows.front().transpose()) {
          rows.emplace_back(designs->row(i));
        }
      }
    }
    return stack_rows(rows, measured.cols());
  }

  std::vector<Place> places(const Eigen::MatrixXd& designs, const std::vector<Index>& rows) const {
    std::vector<Place> all;
    all.reserve(rows.size());
    for (const Index row : rows) {
      all.emplace_back(designs.row(row), known_->problem->is_sampled() ? kNoIndex : row);
    }
    return all;
  }

  const Knowledge* known_;
  std::vector<Aim> aims_;
};

}  // namespace mfed::detail
