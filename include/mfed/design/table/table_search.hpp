/// @file
/// The search of a table of candidates, for any model and criterion.
#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "mfed/design/criteria/criterion.hpp"
#include "mfed/design/search/calibration.hpp"
#include "mfed/design/search/lookahead.hpp"
#include "mfed/design/search/tuning.hpp"
#include "mfed/design/table/bounded_scan.hpp"
#include "mfed/design/table/pruned_search.hpp"

namespace mfed::detail {

/// Keeps a gain for every experiment, and scores all anew after each pick. There are three
/// shortcuts. If the information gain is Gaussian, a PrunedSearch does the work. If the model or
/// the criterion's GainTable can bound the gains, a BoundedScan does. Otherwise, if the model says
/// how far its gains may have grown, the old ones become upper bounds, and only the candidates that
/// might win are scored again. None serves an instrument with a range of fidelities. The criterion
/// must outlive it.
template <Model M, Criterion<M> C>
class TableSearch final : public Search<Pick> {
 public:
  /// `picks` is about how many picks may follow.
  TableSearch(const M& model, Offers offers, const Options& options, const C& criterion,
              Index picks)
      : offers_(std::move(offers)),
        ahead_(model, options.seed),
        criterion_(&criterion),
        table_(criterion),
        tuner_(offers_.instrument_list()),
        calibration_(options),
        slack_(picks <= 1 ? 1 : 0.9) {
    const Offers& whole = offers_.whole();
    for (const auto [index, instrument] : options.pending) {
      ahead_.assume(whole.candidates().row(whole.row_of(index).value_or(0)),
                    whole.fidelity(instrument));
    }
    if constexpr (kAlwaysPruned) {
      pruned_.emplace(offers_, model.noise_variance(), picks);
    } else if constexpr (kInformation) {
      ahead_.check_paths(whole.candidates(), whole.fidelities());
      if (const FastPaths paths = ahead_.paths(); paths.variance_above) {
        pruned_.emplace(offers_, paths.noise_variance, picks);
      }
    }
    if (tuner_.has_ranges()) {
      pruned_.reset();
      tuner_.note_pending(options, notes());
    } else if (pruned_) {
      whole.add_dominance_notes(notes());
    }
  }

  std::optional<Pick> best(Merit merit, double max_cost) override {
    if constexpr (kAlwaysPruned) {
      return pruned_ ? pruned_->best(variance_above(), merit, max_cost) : tuned(merit, max_cost);
    } else {
      std::optional<Pick> pick = choose(merit, max_cost);
      if (kInformation && pick && !ahead_.confirms(*pick)) {
        pruned_.reset();
        gains_.reset();
        growth_ = nullptr;
        scan_ = {};
        notes().clear();
        pick = choose(merit, max_cost);
      }
      return pick;
    }
  }

  void take(const Pick& pick) override {
    if (pruned_) {
      pruned_->count_pick();
    }
    if constexpr (!kAlwaysPruned) {
      update_gains(pick);
    }
    ahead_.assume(pick.design, pick.fidelity);
    if constexpr (kReadsPosteriorOnly<C>) {
      if (ahead_.merge() && std::exchange(growth_, nullptr)) {  // That holds the repeats too.
        gains_.reset();
        scan_ = {};
      }
    }
    record(pick);
  }

  void record(const Pick& pick) override {
    offers_.record(pick.index, pick.fidelity.instrument);
    calibration_.record(pick);
  }

  Supply supply() const override {
    return tuner_.widened(supply_of(offers_.whole(), offers_.repeats()), offers_.candidates());
  }
  bool has_bound() const override { return pruned_.has_value(); }

  double gain_bound(const Options& options) override {
    if constexpr (kInformation) {
      return pruned_ ? pruned_->gain_bound(variance_above(), options) : kInfinity;
    } else {
      return kInfinity;
    }
  }

  const Offers& offers() const { return offers_; }
  const Lookahead<M>& lookahead() const { return ahead_; }

  /// Whether it holds gains that are estimates.
  bool has_estimates() const { return gains_ && gains_->standard_error.size() > 0; }

  /// The gain of every experiment, open or not. After a pick some may be only upper bounds.
  Gains& gains() {
    if (!gains_) {
      const bool empty_share = offers_.size() == 0 && offers_.whole().size() > 0;
      gains_ = empty_share ? Gains{Eigen::MatrixXd(0, offers_.instruments())}
                           : table_.gains(ahead_, offers_);
      check_gains(*gains_, offers_.size(), offers_.instruments(),
                  [&](Index row) { return offers_.index_of(row); });
      add_notes(notes(), gains_->notes);
      stale_.assign(static_cast<std::size_t>(offers_.size()), 0);
    }
    return *gains_;
  }

  /// As `score` gives them, before any pick.
  Scores scores() {
    if (tuner_.has_ranges()) {
      return tuned_scores(scorer_for(*criterion_, ahead_, offers_.candidates()), Merit::rate,
                          kInfinity);
    }
    Gains known = std::move(gains());  // Scoring may add notes.
    return scores_of(std::move(known), offers_.costs(), notes());
  }

 private:
  static constexpr bool kInformation = std::same_as<C, InformationGain>;
  static constexpr bool kAlwaysPruned = kInformation && kAlwaysGaussian<M>;
  static constexpr bool kMayBound = requires(GainTable<C>& table, const Lookahead<M>& ahead,
                                             const Offers& offers) { table.bounds(ahead, offers); };

  auto variance_above() const {
    if constexpr (kAlwaysPruned) {
      return [this](const Points& designs, const Eigen::VectorXd& floor) {
        return ahead_.model().variance_above(designs, floor);
      };
    } else {
      return ahead_.paths().variance_above;
    }
  }

  /// Every experiment at its best zeta.
  Scores tuned_scores(const Scorer& scorer, Merit merit, double max_cost) {
    Gains all = scorer(offers_.candidates(), offers_.fidelities());
    check_gains(all, offers_.size(), offers_.instruments(),
                [&](Index row) { return offers_.index_of(row); });
    add_notes(notes(), all.notes);
    Eigen::MatrixXd costs = offers_.costs();
    Eigen::MatrixXd zetas = tuner_.tune(scorer, offers_.candidates(), offers_.fidelities(), merit,
                                        max_cost, all, costs);
    return scores_of(std::move(all), costs, notes(), std::move(zetas));
  }

  std::optional<Pick> tuned(Merit merit, double max_cost) {
    const Scorer scorer = scorer_for(*criterion_, ahead_, offers_.candidates());
    const Scores all = tuned_scores(scorer, merit, max_cost);
    Best best(merit);
    for (Index row = 0; row < offers_.size(); ++row) {
      offers_.for_each(row, kInfinity, [&](Index k, double /*highest_cost*/) {
        if (all.cost(row, k) <= max_cost) {
          best.consider({row, k, all.gain(row, k), all.cost(row, k)});
        }
      });
    }
    if (!best.choice()) {
      return std::nullopt;
    }
    const Gains known{all.gain, all.standard_error};
    const Choice& choice = *best.choice();
    return Tuner::at_zeta(pick_of(offers_, choice, &known),
                          all.zeta(choice.index, choice.instrument), scorer);
  }

  std::optional<Pick> choose(Merit merit, double max_cost) {
    std::optional<Choice> choice;
    if (merit == Merit::rate) {
      choice = calibration_.choose(ahead_.paths(), offers_.whole(), max_cost, notes());
    }
    if (choice) {
      return calibrating_pick(*choice);
    }
    if (tuner_.has_ranges()) {
      return tuned(merit, max_cost);
    }
    if constexpr (kInformation) {
      if (pruned_) {
        return pruned_->best(variance_above(), merit, max_cost);
      }
    }
    if (can_scan()) {
      choice =
          scan_.best(offers_, std::bind_front(&TableSearch::gains_above, this), merit, max_cost);
      return choice ? std::optional(pick_of(offers_, *choice)) : std::nullopt;
    }
    choice = growth_ ? best_of_bounds(merit, max_cost)
                     : best_offer(offers_, gains().value, merit, max_cost);
    return choice ? std::optional(pick_of(offers_, *choice, &gains())) : std::nullopt;
  }

  /// Whether the next pick is for the BoundedScan, which it gives any bounds of the criterion's.
  bool can_scan() {
    constexpr Index kFewest = 1000;  // For a smaller table, a model's bounds do not pay.
    if (offers_.size() == 0 || gains_) {
      return false;
    }
    if constexpr (kInformation) {
      return offers_.whole().size() >= kFewest && ahead_.paths().gains_above;
    } else if constexpr (kMayBound) {
      std::optional<Gains> bounds =
          scan_.bounds().size() == 0 ? table_.bounds(ahead_, offers_) : std::nullopt;
      if (bounds) {
        add_notes(notes(), bounds->notes);
        scan_.bounds() = std::move(bounds->value);
      }
    }
    return scan_.bounds().size() > 0;
  }

  Eigen::MatrixXd gains_above(const Points& designs, const Eigen::MatrixXd& floor) {
    if constexpr (kMayBound) {
      return table_.gains_above(ahead_, designs, offers_.fidelities(), floor);
    } else {
      return ahead_.paths().gains_above(designs, offers_.fidelities(), slack_ * floor);
    }
  }

  /// `choice` is from the whole table. There is no pick if it is another share's.
  std::optional<Pick> calibrating_pick(Choice choice) {
    const std::optional<Index> row = offers_.row_of(offers_.whole().index_of(choice.index));
    if (!row) {
      return std::nullopt;
    }
    choice.index = *row;
    const Gains* known = can_scan() ? nullptr : &gains();
    if (known == nullptr) {
      const Eigen::MatrixXd zeros = Eigen::MatrixXd::Zero(1, offers_.instruments());
      choice.gain = gains_above(offers_.candidates().middleRows(*row, 1), zeros)(choice.instrument);
    } else if (at(stale_, *row) != 0) {
      rescore({&choice.index, 1});
    }
    Pick pick = pick_of(offers_, choice, known);
    pick.calibrates = true;
    return pick;
  }

  /// Turns the gains into bounds that hold after the pick if the model knows how, or drops them.
  void update_gains(const Pick& pick) {
    if constexpr (kInformation) {
      Eigen::MatrixXd& values = gains_ ? gains_->value : scan_.bounds();
      if (const FastPaths paths = ahead_.paths();
          paths.gain_growth && !growth_ && values.size() > 0) {
        growth_ = paths.gain_growth(offers_.candidates(), offers_.fidelities());
      }
      if (growth_) {
        growth_(pick.design, pick.fidelity, values);
        stale_.assign(stale_.size(), 1);
        return;
      }
    } else {
      table_.foresee(ahead_.model(), offers_, pick);
      scan_ = {};
    }
    gains_.reset();
  }

  void rescore(std::span<const Index> rows) {
    const Eigen::MatrixXd designs = gather(offers_.candidates(), rows);
    Gains exact;
    if constexpr (kInformation) {
      exact = information_gains(ahead_.model(), ahead_.paths(), designs, offers_.fidelities());
    }
    check_gains(exact, std::ssize(rows), offers_.instruments(),
                [&](Index i) { return offers_.index_of(at(rows, i)); });
    for (Index i = 0; i < std::ssize(rows); ++i) {
      gains_->value.row(at(rows, i)) = exact.value.row(i);
      at(stale_, at(rows, i)) = 0;
    }
  }

  std::optional<Choice> best_of_bounds(Merit merit, double max_cost) {
    const Eigen::MatrixXd& values = gains().value;
    Best best(merit);
    BoundQueue<> waiting(
        offers_.size(), [&](Index row) { return best_key(offers_, row, values, merit, max_cost); });
    waiting.refine(
        best, {.first = 64, .largest = 65'536},
        [&](Index row, double /*key*/) {
          if (at(stale_, row) == 0) {
            best.consider(offers_, row, values, max_cost);
          }
          return at(stale_, row) != 0;
        },
        [&](std::span<const Index> rows) {
          rescore(rows);
          for (const Index row : rows) {
            best.consider(offers_, row, values, max_cost);
          }
        });
    return best.choice();
  }

  Offers offers_;
  Lookahead<M> ahead_;
  const C* criterion_;
  GainTable<C> table_;
  Tuner tuner_;
  Calibration calibration_;
  double slack_;  // Below 1, bounds are tightened beyond what one pick needs.
  std::optional<PrunedSearch<>> pruned_;
  BoundedScan<> scan_;
  std::optional<Gains> gains_;
  GainGrowth growth_;
  std::vector<char> stale_;  // For each candidate: whether its gains are only bounds.
};

}  // namespace mfed::detail
