/// @file
/// The search that scores every experiment anew after each pick. It suits any model.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mfed/design/calibration.hpp"
#include "mfed/design/criterion.hpp"
#include "mfed/design/lookahead.hpp"
#include "mfed/design/offers.hpp"

namespace mfed::detail {

/// The criterion must outlive it.
template <Model M, Criterion<M> C>
class DenseSearch {
 public:
  using pick_type = Pick;

  DenseSearch(const M& model, Offers offers, const Options& options, const C& criterion)
      : offers_(std::move(offers)),
        ahead_(model, offers_, options),
        table_(criterion),
        calibration_(options) {}

  std::optional<Pick> best(Merit merit, double max_cost) {
    if (merit == Merit::rate) {
      if (const std::optional<Choice> choice = calibrating(max_cost)) {
        add_notes(notes_, {std::string(Calibration::kNote)});
        Pick pick = pick_of(*choice);
        pick.calibrates = true;
        return pick;
      }
    }
    const std::optional<Choice> choice = best_of(gains().value, merit, max_cost);
    return choice ? std::optional(pick_of(*choice)) : std::nullopt;
  }

  void take(const Pick& pick) {
    table_.foresee(ahead_.model(), offers_.candidates(), offers_.fidelities(), pick);
    ahead_.assume(pick.design, pick.fidelity);
    offers_.use(pick.index, pick.fidelity.instrument);
    calibration_.take(pick);
    gains_.reset();
  }

  Supply supply() const { return offers_.supply(); }
  const std::vector<std::string>& notes() const { return notes_; }

  /// The gain of every experiment, open or not.
  const Gains& gains() {
    if (!gains_) {
      gains_ =
          checked_gains(table_.gains(ahead_.model(), offers_.candidates(), offers_.fidelities()),
                        offers_.size(), offers_.instruments());
      add_notes(notes_, gains_->notes);
    }
    return *gains_;
  }

 private:
  std::optional<Choice> best_of(const Eigen::MatrixXd& values, Merit merit, double max_cost) const {
    Best best(merit);
    for (Index i = 0; i < offers_.size(); ++i) {
      offers_.for_each(i, max_cost, [&](Index k, double cost) {
        best.consider(Choice{i, k, values(i, k), cost});
      });
    }
    return best.choice();
  }

  std::optional<Choice> calibrating(double max_cost) const {
    return calibration_.choose(ahead_.model(), offers_.candidates(), offers_.fidelities(), max_cost,
                               [&](const Eigen::MatrixXd& values, double limit) {
                                 return best_of(values, Merit::rate, limit);
                               });
  }

  Pick pick_of(Choice choice) {
    choice.gain = gains().value(choice.index, choice.instrument);
    Pick pick = offers_.pick(choice);
    if (gains().standard_error.size() == gains().value.size()) {
      pick.standard_error = gains().standard_error(choice.index, choice.instrument);
    }
    return pick;
  }

  Offers offers_;
  Lookahead<M> ahead_;
  GainTable<C> table_;
  Calibration calibration_;
  std::optional<Gains> gains_;
  std::vector<std::string> notes_;
};

}  // namespace mfed::detail
