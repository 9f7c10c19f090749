/// @file
/// Lets the labels say how far the network needs correcting. A prior broad enough to mend a poor
/// network lets noise spoil a good one, so two are kept, and the one with more evidence answers.
#pragma once

#include <cmath>

#include "mfed/ecbnn/labelling/aimed_layer.hpp"

namespace mfed::detail {

/// Two posteriors over the last layer, whose priors differ in their spread.
class WeighedLayers {
 public:
  WeighedLayers() = default;

  template <ad::Real T>
  WeighedLayers(ecbnn::Stream<T>& stream, const ecbnn::Sequences& unlabelled,
                const ecbnn::LastLayerOptions& options)
      : broad_(stream, unlabelled, options), narrow_(broad_) {
    narrow_.narrow(kNarrowing);
  }

  Index size() const { return broad_.size(); }
  Index classes() const { return broad_.classes(); }
  Index dimension() const { return broad_.dimension(); }

  template <ad::Real T>
  Eigen::VectorXd design(const ecbnn::Prediction<T>& answer, Index frame) const {
    return broad_.design(answer, frame);
  }

  ClassProbabilities class_probabilities(const Eigen::VectorXd& design) const {
    return leader().class_probabilities(design);
  }

  double gain(const Eigen::VectorXd& design, double zeta) const {
    return leader().gain(design, zeta);
  }

  /// Returns the effective sample size.
  double observe(const Eigen::VectorXd& design, Index label, double zeta) {
    const Mistakes mistakes(zeta, classes());
    const auto evidence = [&](const AimedLayer& layer) {
      const double chance = layer.class_probabilities(design).probabilities()[label];
      return floored_log(std::lerp(mistakes.miss, mistakes.hit, chance));
    };
    log_odds_ += evidence(broad_) - evidence(narrow_);
    const double broad = broad_.observe(design, label, zeta);
    const double narrow = narrow_.observe(design, label, zeta);
    return log_odds_ > 0 ? broad : narrow;
  }

  void fade(double kept) {
    broad_.fade(kept);
    narrow_.fade(kept);
    log_odds_ *= kept;
  }

  /// Calls `visit(part)` with each matrix, vector and number that must be saved.
  template <class Self, class Visit>
  static void for_each_part(Self& self, const Visit& visit) {
    AimedLayer::for_each_part(self.broad_, visit);
    AimedLayer::for_each_part(self.narrow_, visit);
    visit(self.log_odds_);
  }

  /// Whether parts that were loaded fit together.
  bool sound() const {
    return broad_.sound() && narrow_.sound() && narrow_.classes() == classes() &&
           narrow_.dimension() == dimension();
  }

 private:
  static constexpr double kNarrowing = 0.35;

  const AimedLayer& leader() const { return log_odds_ > 0 ? broad_ : narrow_; }

  AimedLayer broad_;
  AimedLayer narrow_;
  double log_odds_ = 0;  // For the broad prior.
};

}  // namespace mfed::detail
