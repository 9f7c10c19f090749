/// @file
/// The criterion of any goal as one type, so that a Study compiles the engine's searches once.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "mfed/design/criteria/averaged.hpp"
#include "mfed/workflow/search/improvement.hpp"

namespace mfed::detail {

/// Each gain is multiplied by a discount for the risk that the experiment fails.
class StudyCriterion {
 public:
  explicit StudyCriterion(const Knowledge& known) : known_(&known), goal_(known.problem->goal()) {
    if (known.problem->seeks_improvement()) {
      // Among a few levels, one that is far better than the rest is common.
      constexpr double kBolderInScreen = 0.4;
      boldness_ += kBolderInScreen * likeness_to_screen(*known.problem);
    }
    if (goal_ == Goal::variance || goal_ == Goal::integral) {
      Integral wanted = points_of_interest(known, goal_);
      if (wanted.points.rows() == 0 && known.problem->is_sampled()) {
        wanted.points = known.problem->candidates();  // A batch may search only part of the space.
      }
      variance_ = {{wanted.points, wanted.weights}};
      integral_ = {wanted};
    }
  }

  /// Under a transform, each point of interest is weighted by how much its standard deviation
  /// stretches on the way back, so that the gains are in the user's units.
  static Integral points_of_interest(const Knowledge& known, Goal goal) {
    const StudySpec& spec = known.spec();
    const Fitted& fit = known.fit(0);
    Integral own{spec.points, spec.weights};
    if (fit.scale.transform == Transform::none) {
      return own;
    }
    const Eigen::MatrixXd& points =
        spec.points.rows() > 0 ? spec.points : known.problem->candidates();
    const Index count = points.rows();
    own.points = known.problem->is_sampled() ? points : spec.points;
    if (own.weights.size() == 0) {
      own.weights.setConstant(count, goal == Goal::integral ? 1 / static_cast<double>(count) : 1);
    }
    const Eigen::VectorXd in_units = moments_in_units(fit.model, fit.scale, points).variance;
    const Eigen::VectorXd variance = fit.model.predict(points).variance;
    for (Index i = 0; i < count; ++i) {
      const double stretch = in_units[i] / (variance[i] + 1e-300);
      own.weights[i] *= goal == Goal::integral ? std::sqrt(stretch) : stretch;
    }
    return own;
  }

  template <std::same_as<Campaign> C>
  Scorer prepare(const C& campaign, const Points& domain) const {
    return [this, scorer = if_successful(campaign, domain)](const Points& designs,
                                                            std::span<const Fidelity> fidelities) {
      return discounted(scorer(designs, fidelities), designs, fidelities);
    };
  }

 private:
  friend class GainTable<StudyCriterion>;

  template <std::same_as<Campaign> C>
  Scorer if_successful(const C& campaign, const Points& domain) const {
    const auto& model = campaign.model();
    if (known_->problem->seeks_improvement()) {
      return Improvement<std::void_t<C>>(campaign, domain, boldness_);
    }
    switch (goal_) {
      case Goal::variance:
        return variance_.prepare(model, domain);
      case Goal::integral:
        return integral_.prepare(model, domain);
      case Goal::maximum:
        return Averaged{Maximum{}}.prepare(model, domain);
      case Goal::minimum:
        return Averaged{Minimum{}}.prepare(model, domain);
      case Goal::gain:
        break;
    }
    return [&model](const Points& designs, std::span<const Fidelity> fidelities) {
      return InformationGain{}(model, designs, fidelities);
    };
  }

  Gains discounted(Gains gains, const Points& designs, std::span<const Fidelity> fidelities) const {
    constexpr double kWorthARisk = 0.01;  // A share of the results' range.
    for (Index k = 0; k < gains.value.cols() && known_->has_failures(); ++k) {
      gains.value.col(k) =
          known_->discounted(gains.value.col(k), designs, at(fidelities, k).instrument,
                             known_->problem->seeks_improvement() ? kWorthARisk : 0);
    }
    return gains;
  }

  const Knowledge* known_;
  Goal goal_;
  double boldness_ = 1;
  Averaged<VarianceReduction> variance_;
  Averaged<Integral> integral_;
};

template <>
inline constexpr bool kReadsPosteriorOnly<StudyCriterion> = true;

/// The tables of the variance criteria are updated from pick to pick. Those and an expected
/// improvement are worked out only where their bounds could win.
template <>
class GainTable<StudyCriterion> {
 public:
  explicit GainTable(const StudyCriterion& criterion)
      : criterion_(&criterion), variance_(criterion.variance_), integral_(criterion.integral_) {}

  template <std::same_as<Campaign> C>
  Gains gains(const Lookahead<C>& ahead, const Offers& offers) {
    const Goal goal = criterion_->goal_;
    if (goal != Goal::variance && goal != Goal::integral) {
      return criterion_->prepare(ahead.model(), offers.whole().candidates())(offers.candidates(),
                                                                             offers.fidelities());
    }
    const Lookahead first(ahead.model().model(), 0);
    return criterion_->discounted(
        goal == Goal::variance ? variance_.gains(first, offers) : integral_.gains(first, offers),
        offers.candidates(), offers.fidelities());
  }

  template <std::same_as<Campaign> C>
  std::optional<Gains> bounds(const Lookahead<C>& ahead, const Offers& offers) {
    if (criterion_->known_->problem->seeks_improvement()) {
      const Improvement<std::void_t<C>> improvement(ahead.model(), offers.whole().candidates(),
                                                    criterion_->boldness_);
      envelope_ = envelope_ ? envelope_ : improvement.envelope(offers.candidates());
      gains_above_ = std::bind_front(&Improvement<std::void_t<C>>::gains_above, improvement);
      return improvement.bounds(offers.candidates(), offers.fidelities(), envelope_.get());
    }
    std::optional<Gains> bounds =
        criterion_->goal_ == Goal::variance
            ? variance_.bounds(Lookahead(ahead.model().model(), 0), offers)
            : std::nullopt;
    if (bounds) {
      bounds = criterion_->discounted(std::move(*bounds), offers.candidates(), offers.fidelities());
    }
    return bounds;
  }

  template <std::same_as<Campaign> C>
  Eigen::MatrixXd gains_above(const Lookahead<C>& ahead, const Points& designs,
                              std::span<const Fidelity> fidelities, const Eigen::MatrixXd& floor) {
    const Lookahead first(ahead.model().model(), 0);
    Gains gains{gains_above_ ? gains_above_(designs, fidelities, floor)
                             : variance_.gains_above(first, designs, fidelities, floor)};
    return criterion_->discounted(std::move(gains), designs, fidelities).value;
  }

  template <std::same_as<Campaign> C>
  void foresee(const C& campaign, const Offers& offers, const Pick& pick) {
    variance_.foresee(campaign.model(), offers, pick);
    integral_.foresee(campaign.model(), offers, pick);
  }

 private:
  const StudyCriterion* criterion_;
  GainTable<Averaged<VarianceReduction>> variance_;
  GainTable<Averaged<Integral>> integral_;
  decltype(FastPaths::gains_above) gains_above_;  // Of the improvement.
  std::shared_ptr<const Envelope> envelope_;
};

}  // namespace mfed::detail
