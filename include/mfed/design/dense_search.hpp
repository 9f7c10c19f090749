/// @file
/// The search that scores every experiment anew after each pick. It suits any model.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mfed/design/information_gain.hpp"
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

template <Model M>
class DenseSearch {
 public:
  using pick_type = Pick;

  DenseSearch(const M& model, Offers offers, const Options& options)
      : offers_(std::move(offers)), ahead_(model, offers_, options) {}

  std::optional<Pick> best(Merit merit, double max_cost) {
    Best best(merit);
    for (Index i = 0; i < offers_.size(); ++i) {
      offers_.for_each(i, max_cost, [&](Index k, double cost) {
        best.consider(Choice{i, k, gains().value(i, k), cost});
      });
    }
    if (!best.choice()) {
      return std::nullopt;
    }
    Pick pick = offers_.pick(*best.choice());
    if (gains().standard_error.size() == gains().value.size()) {
      pick.standard_error = gains().standard_error(pick.index, pick.fidelity.instrument);
    }
    return pick;
  }

  void take(const Pick& pick) {
    ahead_.assume(pick.design, pick.fidelity);
    offers_.use(pick.index, pick.fidelity.instrument);
    gains_.reset();
  }

  Supply supply() const { return offers_.supply(); }
  const std::vector<std::string>& notes() const { return notes_; }

  /// The gain of every experiment, open or not.
  const Gains& gains() {
    if (!gains_) {
      gains_ = checked_gains(
          InformationGain{}(ahead_.model(), offers_.candidates(), offers_.fidelities()), offers_);
      add_notes(notes_, gains_->notes);
    }
    return *gains_;
  }

 private:
  Offers offers_;
  Lookahead<M> ahead_;
  std::optional<Gains> gains_;
  std::vector<std::string> notes_;
};

}  // namespace mfed::detail
