/// @file
/// The one order in which experiments are preferred. Every search uses it, so all agree on ties.
#pragma once

#include <algorithm>
#include <bit>
#include <compare>
#include <cstdint>
#include <optional>

#include "mfed/core/eigen.hpp"

namespace mfed::detail {

/// A list of experiments: `for_each(row, max_cost, visit)` calls `visit(instrument, cost)` for each
/// open one on a row that is within `max_cost`.
template <class L>
concept OfferList = requires(const L& offers, void (*visit)(Index, double)) {
  offers.for_each(offers.size(), 0.0, visit);
};

/// What experiments are compared by: the gain over the cost, or the gain alone.
enum class Merit : std::uint8_t { rate, gain };

/// An experiment with its gain, or with an upper bound on its gain.
struct Choice {
  Index index = 0;
  Index instrument = 0;
  double gain = 0;
  double cost = 0;
};

inline constexpr std::uint64_t kDroppedBits = 0xfff;

/// Rounds to 40 bits, so that values which differ by rounding error alone are tied, and the choice
/// among symmetric candidates does not hang on the last bit.
inline double coarsened(double value) {
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(value) + kDroppedBits / 3) &
                               ~kDroppedBits);
}

/// The greater is preferred. Dividing a negative gain by its cost would favour the expensive, so
/// experiments that gain nothing come last, the cheapest first.
inline double key_of(const Choice& choice, Merit merit) {
  if (choice.gain <= 0) {
    return -choice.cost;
  }
  return coarsened(merit == Merit::rate ? choice.gain / choice.cost : choice.gain);
}

/// A choice's place in the order. The greater is preferred. Ties go to the lowest index, then to
/// the first instrument.
class Rank {
 public:
  Rank(const Choice& choice, Merit merit)
      : key_(key_of(choice, merit)),
        loss_(std::min(choice.gain, 0.0)),
        negated_index_(-choice.index),
        negated_instrument_(-choice.instrument) {}

  /// The best that a candidate with this key can rank.
  Rank(double key, Index index) : key_(key), negated_index_(-index) {}

  friend std::partial_ordering operator<=>(const Rank&, const Rank&) = default;

 private:
  double key_;
  double loss_ = 0;
  Index negated_index_;
  Index negated_instrument_ = 0;
};

/// The best of the choices shown to it.
class Best {
 public:
  explicit Best(Merit merit) : merit_(merit), rank_(Choice{}, merit) {}

  void consider(const Choice& choice) {
    const Rank rank(choice, merit_);
    if (would_take(rank)) {
      choice_ = choice;
      rank_ = rank;
    }
  }

  /// Considers each open experiment on a row, whose gain is `gain(row, instrument)`.
  template <OfferList L, class Gain>
  void consider(const L& offers, Index row, const Gain& gain, double max_cost) {
    offers.for_each(row, max_cost,
                    [&](Index k, double cost) { consider(Choice{row, k, gain(row, k), cost}); });
  }

  bool would_take(const Rank& rank) const { return !choice_ || rank > rank_; }

  /// Below this gain, an experiment of the given cost cannot even tie.
  double gain_to_match(double cost) const {
    if (!choice_ || choice_->gain <= 0) {
      return 0;
    }
    return choice_->gain * (merit_ == Merit::rate ? cost / choice_->cost : 1) * (1 - 1e-9);
  }

  /// Below this gain it cannot win on a later row than the best so far, where a tie loses.
  double gain_to_beat(double cost) const {
    if (!choice_ || choice_->gain <= 0) {
      return 0;
    }
    constexpr std::uint64_t kBelowNextKey = kDroppedBits - kDroppedBits / 3 - 32;
    const auto key = std::bit_cast<std::uint64_t>(key_of(*choice_, merit_));
    return std::bit_cast<double>(key + kBelowNextKey) * (merit_ == Merit::rate ? cost : 1);
  }

  Merit merit() const { return merit_; }
  const std::optional<Choice>& choice() const { return choice_; }

 private:
  Merit merit_;
  Rank rank_;
  std::optional<Choice> choice_;
};

/// The best open experiment of all, where `values` holds their gains.
template <OfferList L>
std::optional<Choice> best_offer(const L& offers, const Eigen::MatrixXd& values, Merit merit,
                                 double max_cost) {
  Best best(merit);
  for (Index row = 0; row < offers.size(); ++row) {
    best.consider(offers, row, values, max_cost);
  }
  return best.choice();
}

}  // namespace mfed::detail
