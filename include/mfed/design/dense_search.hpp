/// @file
/// The search that scores every experiment anew after each pick. It suits any model.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mfed/design/criterion.hpp"
#include "mfed/design/lookahead.hpp"
#include "mfed/design/offers.hpp"

namespace mfed::detail {

/// Refuses a table of gains that has the wrong shape or a value that is not finite.
inline Gains checked_gains(Gains gains, const Offers& offers) {
  if (gains.value.rows() != offers.size() || gains.value.cols() != offers.instruments()) {
    reject("the table of gains is ", gains.value.rows(), " x ", gains.value.cols(),
           ", but there are ", offers.size(), " candidates and ", offers.instruments(),
           " instruments");
  }
  for (Index k = 0; k < offers.instruments(); ++k) {
    for (Index i = 0; i < offers.size(); ++i) {
      if (!std::isfinite(gains.value(i, k))) {
        throw NumericalError(
            concat("the gain of candidate ", i, " on instrument ", k, " is ", gains.value(i, k)));
      }
    }
  }
  return gains;
}

/// The criterion must outlive it.
template <Model M, Criterion<M> C>
class DenseSearch {
 public:
  using pick_type = Pick;

  DenseSearch(const M& model, Offers offers, const Options& options, const C& criterion)
      : offers_(std::move(offers)),
        ahead_(model, offers_, options),
        table_(criterion),
        reserve_(spending_limit(options, 0) / 2) {}

  std::optional<Pick> best(Merit merit, double max_cost) {
    if (merit == Merit::rate) {
      if (const std::optional<Choice> choice = calibrating(std::min(max_cost, reserve_))) {
        add_notes(notes_, {std::string(kCalibrationNote)});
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
    reserve_ -= pick.calibrates ? pick.cost : 0;
    gains_.reset();
  }

  Supply supply() const { return offers_.supply(); }
  const std::vector<std::string>& notes() const { return notes_; }

  /// The gain of every experiment, open or not.
  const Gains& gains() {
    if (!gains_) {
      gains_ = checked_gains(
          table_.gains(ahead_.model(), offers_.candidates(), offers_.fidelities()), offers_);
      add_notes(notes_, gains_->notes);
    }
    return *gains_;
  }

 private:
  static constexpr std::string_view kCalibrationNote =
      "Some picks repeat a design on both a biased and an unbiased instrument. They are chosen to "
      "show how far the biased one can be trusted, and not by their rates.";

  std::optional<Choice> best_of(const Eigen::MatrixXd& values, Merit merit, double max_cost) const {
    Best best(merit);
    for (Index i = 0; i < offers_.size(); ++i) {
      offers_.for_each(i, max_cost, [&](Index k, double cost) {
        best.consider(Choice{i, k, values(i, k), cost});
      });
    }
    return best.choice();
  }

  /// A model that is unsure of an instrument's bias says what each experiment is worth for that.
  std::optional<Choice> calibrating(double max_cost) const {
    const M& model = ahead_.model();
    if constexpr (requires {
                    calibration_values(model, offers_.candidates(), offers_.fidelities());
                  }) {
      if (const auto values =
              calibration_values(model, offers_.candidates(), offers_.fidelities())) {
        const std::optional<Choice> choice = best_of(*values, Merit::rate, max_cost);
        return choice && choice->gain > 0 ? choice : std::nullopt;
      }
    }
    return std::nullopt;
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
  double reserve_;  // What calibration may still spend: half the budget at most.
  std::optional<Gains> gains_;
  std::vector<std::string> notes_;
};

}  // namespace mfed::detail
