/// @file
/// All that a study knows, as one model that the engine can plan with.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "mfed/workflow/model/weighing.hpp"
#include "mfed/workflow/search/failures.hpp"

namespace mfed::detail {

using StudyModel = Mixture<AnyModel>;

/// A study's description, trials and fits. It refers to them.
struct Knowledge {
  const Problem* problem;
  const Records* finished;
  const Records* pending;
  std::vector<const Fitted*> fits;  ///< One for each response.
  std::vector<Success> success;     ///< For each instrument, or none.

  const StudySpec& spec() const { return problem->spec(); }
  const Fitted& fit(Index response) const { return *at(fits, response); }

  /// That of the candidates is kept with the fit.
  std::shared_ptr<const Envelope> envelope(Index response, const Points& designs) const {
    const Fitted& own = fit(response);
    const auto make = [&] { return envelope_of(own.model, own.scale, designs); };
    if (designs.rows() == problem->candidates().rows() && designs == problem->candidates()) {
      return {own.at_candidates, &own.at_candidates->get(make)};
    }
    return std::make_shared<const Envelope>(make());
  }

  bool has_failures() const {
    return std::ranges::any_of(success, [](const auto& each) { return each.chance != nullptr; });
  }

  Eigen::VectorXd chance_of_success(const Points& designs, Index instrument) const {
    return instrument < std::ssize(success) && at(success, instrument).chance
               ? at(success, instrument).chance(designs)
               : Eigen::VectorXd::Ones(designs.rows());
  }

  /// Weighs gains by the chance of success. Where runs fail, the model of their results only
  /// extrapolates, and often promises most. So a design that is much riskier than the safest counts
  /// for less than its chance, and for nothing unless it is then still worth `least`.
  Eigen::ArrayXd discounted(Eigen::ArrayXd gains, const Points& designs, Index instrument,
                            double least) const {
    constexpr double kSafe = 0.7;
    constexpr double kCaution = 4;
    if (instrument < std::ssize(success) && at(success, instrument).chance) {
      const Eigen::ArrayXd chance = chance_of_success(designs, instrument);
      const Eigen::ArrayXd safety = chance / (kSafe * at(success, instrument).highest);
      gains *= chance * safety.min(1).pow(kCaution);
      gains = (safety < 1 && gains < least).select(0, gains);
    }
    return gains;
  }

  /// How the model of a response knows an instrument, if that measures the response.
  std::optional<Fidelity> fidelity(Index response, Index instrument) const {
    const std::optional<Index> own = problem->own_instrument(response, instrument);
    return own ? std::optional(Fidelity{at(fit(response).summary.zetas, *own), *own})
               : std::nullopt;
  }

  /// With the zetas that were fitted to the first response.
  Instruments instruments() const {
    Instruments all = problem->instruments();
    for (Index k = 0; k < std::ssize(all); ++k) {
      at(all, k).zeta = fidelity(0, k).value_or(Fidelity()).zeta;
    }
    return all;
  }

  /// The least and the greatest result of a response, on the unbiased instruments if they differ
  /// there. They are equal if there are no two different results.
  std::array<double, 2> extremes(Index response) const {
    for (const bool any : {false, true}) {
      std::array ends{HUGE_VAL, -HUGE_VAL};
      for (const TrialRecord& record : *finished) {
        if (record.is_measured() && record.response == response &&
            (any || !at(spec().instruments, record.instrument).biased)) {
          ends = {std::min(ends[0], record.value()), std::max(ends[1], record.value())};
        }
      }
      if (ends[0] < ends[1]) {
        return ends;
      }
    }
    return {0, 0};
  }
};

/// A few members that stand for the set, taken at even steps of its weight. Intervals need the rare
/// members, but a choice of experiment does not, and each member costs as much as a whole model.
inline std::optional<StudyModel> thinned(const StudyModel& model, Index most) {
  if (model.weights().size() <= most) {
    return std::nullopt;
  }
  std::vector<AnyModel> members;
  std::vector<double> weights;
  double reached = 0;
  for (Index m = 0; m < model.weights().size(); ++m) {
    const double before = std::ceil(reached);
    reached += model.weights()[m] * (static_cast<double>(most) - 1e-6);
    if (std::ceil(reached) > before) {
      members.push_back(at(model.members(), m));
      weights.push_back(std::ceil(reached) - before);
    }
  }
  return StudyModel(std::move(members),
                    Eigen::Map<const Eigen::VectorXd>(weights.data(), std::ssize(weights)));
}

/// The models of a study's responses, as they will be once the pending and the planned experiments
/// are made. Its gain is that about the first response. A fitted model is copied only to change it.
class Campaign {
 public:
  Campaign(const Knowledge& known, Index most_members) : known_(&known) {
    for (const Fitted* fit : known.fits) {
      ahead_.push_back(thinned(fit->model, most_members));
    }
    for (const TrialRecord& record : *known.pending) {
      anticipate(record.design, {1, record.instrument});
    }
  }

  const Knowledge& known() const { return *known_; }
  const StudyModel& model(Index response = 0) const {
    const std::optional<StudyModel>& changed = at(ahead_, response);
    return changed ? *changed : known_->fit(response).model;
  }

  /// The experiments that it has anticipated.
  const Records& assumed() const { return assumed_; }

  void anticipate(const Point& design, Fidelity fidelity) {
    for (Index r = 0; r < std::ssize(ahead_); ++r) {
      if (const std::optional<Fidelity> own = known_->fidelity(r, fidelity.instrument)) {
        changeable(r).anticipate(design, *own);
      }
    }
    assumed_.push_back(
        {.design = design, .instrument = fidelity.instrument, .status = Trial::Status::pending});
  }

  void observe(const Point& design, double result, Fidelity fidelity) {
    changeable(0).observe(design, result, fidelity);
  }
  double gain(const Point& design, Fidelity fidelity) const {
    return model().gain(design, fidelity);
  }

  /// Pairs are asked for by the first model that knows every instrument by the study's number. A
  /// search needs only the first few, since it makes more whenever it confirms a cheap result.
  FastPaths fast_paths() const {
    constexpr Index kPairsForSearch = 3;
    FastPaths paths = model().fast_paths();
    const auto is_paired = [&](const Fitted* fit) {
      return std::ranges::all_of(
          fit->summary.trust, [&](const Trust& trust) { return trust.pairs >= kPairsForSearch; });
    };
    if (known_->problem->seeks_improvement() && std::ranges::all_of(known_->fits, is_paired)) {
      paths.calibration_values = nullptr;
      return paths;
    }
    for (Index r = 0; r < std::ssize(ahead_) && std::ssize(ahead_) > 1; ++r) {
      const bool whole = known_->fit(r).summary.zetas.size() == known_->spec().instruments.size();
      if (r == 0 || !paths.calibration_values) {
        paths.calibration_values = whole ? model(r).fast_paths().calibration_values : nullptr;
      }
    }
    return paths;
  }

 private:
  /// See ForPlanning.
  friend bool merge_repeats(ForPlanning tag, Campaign& campaign) {
    return std::ranges::count_if(campaign.ahead_, [&](std::optional<StudyModel>& changed) {
             return changed && merge_repeats(tag, *changed);
           }) > 0;
  }

  StudyModel& changeable(Index response) {
    std::optional<StudyModel>& changed = at(ahead_, response);
    return changed ? *changed : changed.emplace(known_->fit(response).model);
  }

  const Knowledge* known_;
  std::vector<std::optional<StudyModel>> ahead_;
  Records assumed_;
};

}  // namespace mfed::detail
