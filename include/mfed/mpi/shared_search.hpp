/// @file
/// The search of a table over ranks. Each searches its own share, and they compare their picks.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "mfed/design/table/table_search.hpp"
#include "mfed/mpi/team.hpp"

namespace mfed::detail {

/// The rows that fall to one rank, in order. Rows are dealt like cards, so all get alike where the
/// work varies along the table. Each round starts at another rank, by the golden ratio, or else one
/// rank could get every expensive row of a grid whose period divides the number of ranks.
inline std::vector<Index> share_of(Index rows, int rank, int ranks) {
  std::vector<Index> share;
  share.reserve(static_cast<std::size_t>(ceil_div(rows, ranks)));
  std::uint32_t phase = 0;
  for (Index first = 0; first < rows; first += ranks, phase += 0x9e3779b9U) {
    const Index shift = (static_cast<Index>(phase) * ranks) >> 32;
    if (const Index row = first + (rank + shift) % ranks; row < rows) {
      share.push_back(row);
    }
  }
  return share;
}

/// Gives every rank the results of one process. Calibration, a criterion's domain and the rows
/// named in errors are those of the whole table. The team and the criterion must outlive it.
template <Model M, Criterion<M> C>
class SharedSearch final : public Search<Pick> {
 public:
  SharedSearch(Team& team, const M& model, Offers offers, const Options& options,
               const C& criterion, Index picks)
      : team_(&team),
        criterion_(&criterion),
        whole_(std::move(offers)),
        indices_(share_of(whole_.size(), team.rank(), team.size())),
        designs_(gather(whole_.candidates(), indices_)),
        view_(designs_),
        own_(model, {whole_, indices_, view_}, options, criterion, picks),
        bounded_(own_.has_bound()),
        highest_cost_(bounded_ ? std::min(supply().highest_cost, spending_limit(options, 0)) : 0) {
    notes() = std::exchange(own_.notes(), {});
  }

  std::optional<Pick> best(Merit merit, double max_cost) override {
    struct Ballot {
      Choice choice{.index = -1};  // Negative if the rank has no pick.
      double standard_error = 0;
      bool calibrates = false;
      bool bounded = false;
      bool has_new_notes = false;
    };
    const std::optional<Pick> mine = own_.best(merit, max_cost);
    Ballot winner;
    Ballot own = mine ? Ballot{{mine->index, mine->fidelity.instrument, mine->gain, mine->cost},
                               mine->standard_error,
                               mine->calibrates}
                      : winner;
    own.bounded = own_.has_bound();
    own.has_new_notes = std::ranges::any_of(own_.notes(), [&](const std::string& note) {
      return std::ranges::count(notes(), note) == 0;
    });
    const std::vector<Ballot> ballots = team_->from_all(Team::Step::choice, own);
    for (const Ballot& ballot : ballots) {
      bounded_ = bounded_ && ballot.bounded;
      if (ballot.choice.index >= 0 &&
          (winner.choice.index < 0 || Rank(ballot.choice, merit) > Rank(winner.choice, merit))) {
        winner = ballot;
      }
    }
    if (std::ranges::any_of(ballots, &Ballot::has_new_notes)) {
      pool_notes();
    }
    own_.notes().clear();
    if (winner.choice.index < 0) {
      return std::nullopt;
    }
    Pick pick = pick_of(whole_, winner.choice);
    pick.standard_error = winner.standard_error;
    pick.calibrates = winner.calibrates;
    if (merit == Merit::rate && max_cost >= highest_cost_ && !pick.calibrates) {
      top_rate_ = pick.rate * (1 + 1e-11);  // A rate that counts as tied may be a little higher.
    }
    return pick;
  }

  void take(const Pick& pick) override { own_.take(pick); }
  Supply supply() const override { return own_.supply(); }
  bool has_bound() const override { return bounded_; }

  /// Any plan is made of one from each share, so their bounds add up. Nor can it beat the count
  /// times the top gain, or the budget times the top rate, which do not loosen with more ranks.
  double gain_bound(const Options& options) override {
    const std::array mine{
        own_.gain_bound(options),
        options.count > 0 ? own_.gain_bound({.count = 1, .budget = options.budget}) : 0};
    double bound = 0;
    double top_gain = 0;
    for (const auto [of_plan, of_one] : team_->from_all(Team::Step::bound, mine)) {
      bound += of_plan;
      top_gain = std::max(top_gain, of_one);
    }
    bound = options.count ? std::min(bound, static_cast<double>(*options.count) * top_gain) : bound;
    return options.budget && top_rate_ ? std::min(bound, spending_limit(options, 0) * *top_rate_)
                                       : bound;
  }

  /// As `score` gives them, on every rank.
  Scores scores() {
    const Gains& own = own_.gains();
    Gains all{.value = joined(own.value)};
    if (team_->any(Team::Step::choice, own.standard_error.cols() > 0)) {
      all.standard_error = joined(own.standard_error);
    }
    pool_notes();
    return scores_of(std::move(all), whole_.costs(), notes());
  }

 private:
  /// One table from every rank's rows. A part of the wrong size counts as zeros.
  Eigen::MatrixXd joined(const Eigen::MatrixXd& part) const {
    Eigen::MatrixXd all = Eigen::MatrixXd::Zero(whole_.size(), whole_.instruments());
    for (Index i = 0; i < part.size() && part.size() == own_.offers().costs().size(); ++i) {
      all(at(indices_, i % designs_.rows()), i / designs_.rows()) = part(i);
    }
    team_->add_up(all);
    return all;
  }

  /// A warning about estimated gains may concern only the largest of them, and then holds for the
  /// table only if that is the table's largest. So a rank leaves out the notes that its best
  /// candidate earns alone but not beside the best of all, and the rank with that one speaks last.
  void pool_notes() {
    Choice mine{.gain = -kInfinity};
    if (own_.has_estimates()) {
      mine.gain = own_.gains().value.maxCoeff(&mine.index, &mine.instrument);
      mine.index = at(indices_, mine.index);
    }
    const Choice top =
        std::ranges::max(team_->from_all(Team::Step::notes, mine), {}, &Choice::gain);
    if (-kInfinity < mine.gain && mine.gain < top.gain && !own_.notes().empty()) {
      const Scorer score = scorer_for(*criterion_, own_.lookahead(), whole_.candidates());
      const auto notes_of = [&](const std::vector<Index>& rows) {
        return score(gather(whole_.candidates(), rows), whole_.fidelities()).notes;
      };
      const std::vector<std::string> beside = notes_of({mine.index, top.index});
      for (const std::string& note : notes_of({mine.index})) {
        if (std::ranges::count(beside, note) == 0) {
          std::erase(own_.notes(), note);
        }
      }
    }
    std::string text;
    for (const std::string& note : own_.notes()) {
      text += note + '\0';
    }
    const std::string others = team_->joined(mine.gain < top.gain ? text : "");
    std::istringstream all(others + team_->joined(text));
    for (std::string note; std::getline(all, note, '\0');) {
      add_note(notes(), note);
    }
  }

  Team* team_;
  const C* criterion_;
  Offers whole_;
  std::vector<Index> indices_;  // Of this rank's candidates.
  Eigen::MatrixXd designs_;
  Points view_;  // Offers keeps the address of a view.
  TableSearch<M, C> own_;
  bool bounded_;                    // On every rank.
  double highest_cost_;             // No experiment within the whole budget costs more.
  std::optional<double> top_rate_;  // Nor has one a better rate, where gains only shrink.
};

}  // namespace mfed::detail
