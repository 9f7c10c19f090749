/// @file
/// A model as it will be once some experiments are made.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "mfed/design/criteria/information_gain.hpp"
#include "mfed/design/results.hpp"

namespace mfed::detail {

/// The model that a search works with, and those of its fast paths that have not proved wrong. It
/// refers to the user's model, which must outlive it, and copies that only to change it.
template <Model M>
class Lookahead {
 public:
  Lookahead(const M& model, std::uint64_t seed) : model_(&model), rng_(seed) {}

  const M& model() const { return *model_; }
  FastPaths paths() const { return trusted_.filter(fast_paths_of(*model_)); }

  /// Takes account of a reading whose outcome is not known.
  void assume(const Point& design, Fidelity fidelity) {
    if (!copy_) {
      copy_ = std::make_unique<M>(*model_);
      model_ = copy_.get();
    }
    if constexpr (Anticipates<M>) {
      copy_->anticipate(design, fidelity);
    } else if constexpr (Simulates<M>) {
      copy_->observe(design, model_->simulate(design, fidelity, rng_), fidelity);
    } else {
      reject("pending experiments need a model with the member anticipate or simulate");
    }
  }

  /// Now and then merges the repeats among the assumed readings, so that a long plan over few
  /// designs does not slow down. Returns whether it did. See ForPlanning.
  bool merge() {
    constexpr Index kInterval = 32;
    if constexpr (MergesRepeats<M>) {
      return copy_ && ++asked_ % kInterval == 0 && merge_repeats(ForPlanning{}, *copy_);
    } else {
      return false;
    }
  }

  /// Gives up the fast paths that disagree with the model's `gain` at a sample of the designs.
  void check_paths(const Points& designs, std::span<const Fidelity> fidelities) {
    trusted_ = detail::check_paths(*model_, paths(), designs, fidelities);
  }

  /// Whether a pick's information gain is the model's own. If not, it gives up the fast paths.
  bool confirms(const Pick& pick) {
    const FastPaths used = paths();
    if (!used.check_against_gain || (!used.gains && !used.variance_above) ||
        same_gain(pick.gain, model_->gain(pick.design, pick.fidelity), pick.standard_error)) {
      return true;
    }
    trusted_ = {.gains = false, .variance_above = false};
    return false;
  }

 private:
  const M* model_;
  std::unique_ptr<M> copy_;
  TrustedPaths trusted_;
  Rng rng_;
  Index asked_ = 0;
};

}  // namespace mfed::detail
