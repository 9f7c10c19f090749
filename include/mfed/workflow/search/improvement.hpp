/// @file
/// What an experiment is worth to a search for the best design.
///
/// It is the expected improvement on the best design that has been run, or with several goals the
/// expected gain in the hypervolume of their Pareto front. That is multiplied by the chance of
/// meeting every bound, and by the share of the doubt at that design which the reading removes.
/// Planned experiments count as run, with their expected results, which spreads a batch out.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "mfed/workflow/search/aim.hpp"
#include "mfed/workflow/search/pareto.hpp"

namespace mfed::detail {

/// No more than this is gained by an experiment whose result is as good as known.
inline constexpr double kIdleGain = 1e-100;

/// The share of the variance of the true value that a reading removes, at each design. Each member
/// learns for itself, and the reading also shows which of them is right.
template <class = void>
Eigen::ArrayXd share_removed(const StudyModel& model, const NormalMixtures& latent,
                             const NormalMixtures& reading, const Points& designs,
                             std::optional<Fidelity> biased) {
  const Prediction truth = latent.moments();
  const Prediction read = reading.moments();
  Eigen::ArrayXd within = Eigen::ArrayXd::Zero(designs.rows());
  Eigen::ArrayXd between = within;
  for (Index m = 0; m < latent.weights.size(); ++m) {
    Eigen::ArrayXd covariance = latent.variance.col(m);
    constexpr Index kBlock = 16;
    for (Index first = 0; first < designs.rows() && biased; first += kBlock) {
      const Points block = designs.middleRows(first, std::min(kBlock, designs.rows() - first));
      covariance.segment(first, block.rows()) =
          at(model.members(), m).signal_covariance(block, *biased, block, {}).diagonal();
    }
    within += latent.weights[m] * covariance.square() / reading.variance.col(m).array();
    between += latent.weights[m] * (latent.mean.col(m) - truth.mean).array() *
               (reading.mean.col(m) - read.mean).array();
  }
  return ((within + between.square() / read.variance.array()) / (truth.variance.array() + 1e-300))
      .min(1);
}

/// Scores experiments by their expected improvement. It refers to the campaign.
template <class = void>
class Improvement {
 public:
  /// With a `boldness` above 1 it takes the model to be less sure, and so explores more.
  Improvement(const Campaign& campaign, const Points& domain, double boldness = 1)
      : campaign_(&campaign),
        boldness_(boldness),
        aims_(aims_of(campaign.known())),
        goals_(std::ranges::count_if(aims_, &Aim::is_goal)),
        noisy_(campaign.known().spec().instruments.size()) {
    note_runs();
    confirmed_.emplace(open_region(contenders(false), domain));
    if (known().problem->has_biased()) {
      suspected_.emplace(open_region(contenders(true), domain));
    }
  }

  /// What knowing the true values at each design would be worth.
  Eigen::ArrayXd potential(const Points& designs) const {
    Eigen::ArrayXd all(designs.rows());
    parallel_blocks(designs.rows(), kBlock, [&](Index first, Index count) {
      all.segment(first, count) = potential(predict(designs.middleRows(first, count)), false);
    });
    return all;
  }

  /// The envelope of the fit at these designs, if it can bound their gains and that is worth while.
  std::shared_ptr<const Envelope> envelope(const Points& designs) const {
    constexpr Index kFewest = 2000;
    return aims_.size() == 1 && aims_.front().is_monotonic() && designs.rows() >= kFewest
               ? known().envelope(aims_.front().response(), designs)
               : nullptr;
  }

  /// Upper bounds on the gains: what each reading would be worth if it removed all doubt. They take
  /// one prediction of each design, where a gain takes up to five; and none, with its `envelope`.
  Gains bounds(const Points& designs, std::span<const Fidelity> fidelities,
               const Envelope* envelope) const {
    double surprise = 0;
    for (const AnyModel& member : campaign_->model(aims_.front().response()).members()) {
      surprise = std::max(surprise, member.posterior().surprise());
    }
    Gains gains{.value = Eigen::MatrixXd(designs.rows(), std::ssize(fidelities))};
    parallel_blocks(designs.rows(), kBlock, [&](Index first, Index count) {
      gains.value.middleRows(first, count) =
          envelope != nullptr && std::isfinite(surprise)
              ? bounds_within(*envelope, std::sqrt(surprise), first, count, fidelities)
              : bounds_from(predict(designs.middleRows(first, count)), fidelities);
    });
    return gains;
  }

  /// See FastPaths.
  Eigen::MatrixXd gains_above(const Points& designs, std::span<const Fidelity> fidelities,
                              const Eigen::MatrixXd& floor) const {
    Eigen::MatrixXd gains(designs.rows(), std::ssize(fidelities));
    parallel_blocks(designs.rows(), kBlock, [&](Index first, Index count) {
      const Points block = designs.middleRows(first, count);
      const Beliefs beliefs = predict(block);
      gains.middleRows(first, count) = bounds_from(beliefs, fidelities);
      for (Index k = 0; k < gains.cols(); ++k) {
        std::vector<Index> rows;
        for (Index i = 0; i < count; ++i) {
          if (gains(first + i, k) >= floor(first + i, k)) {
            rows.push_back(i);
          }
        }
        Beliefs own;
        for (const NormalMixtures& each : beliefs) {
          own.push_back({gather(each.mean, rows), gather(each.variance, rows), each.weights});
        }
        const Eigen::ArrayXd exact =
            rows.empty() ? Eigen::ArrayXd()
                         : worth(gather(block, rows), own, at(fidelities, k).instrument);
        for (Index i = 0; i < exact.size(); ++i) {
          gains(first + at(rows, i), k) = exact[i];
        }
      }
    });
    return gains;
  }

  Gains operator()(const Points& designs, std::span<const Fidelity> fidelities) const {
    Gains gains{.value = Eigen::MatrixXd(designs.rows(), std::ssize(fidelities))};
    parallel_blocks(designs.rows(), kBlock, [&](Index first, Index count) {
      const Points block = designs.middleRows(first, count);
      const Beliefs beliefs = predict(block);
      for (Index k = 0; k < gains.value.cols(); ++k) {
        gains.value.col(k).segment(first, count) =
            worth(block, beliefs, at(fidelities, k).instrument);
      }
    });
    return gains;
  }

 private:
  static constexpr Index kBlock = 256;
  static constexpr double kWorthOfDoubt = 1e-12;  // It decides where no improvement is expected.

  using Beliefs = std::vector<NormalMixtures>;  // One for each aim.
  using Run = std::pair<Index, std::vector<double>>;

  const Knowledge& known() const { return campaign_->known(); }
  bool is_biased(Index k) const { return at(known().spec().instruments, k).biased; }
  static Run run_of(Index instrument, const Point& design) {
    return {instrument, std::vector<double>(design.begin(), design.end())};
  }

  Beliefs predict(const Points& designs) const {
    Beliefs beliefs;
    for (const Aim& aim : aims_) {
      beliefs.push_back(campaign_->model(aim.response()).latent(designs));
    }
    return beliefs;
  }

  /// `more_doubt` is added to the standard deviations that the beliefs have.
  Eigen::MatrixXd bounds_from(const Beliefs& beliefs, std::span<const Fidelity> fidelities,
                              const Eigen::ArrayXd& more_doubt = {}) const {
    constexpr double kRoomForRounding = 1 + 1e-9;
    Eigen::MatrixXd bounds(beliefs.front().mean.rows(), std::ssize(fidelities));
    Eigen::ArrayXd doubt = Eigen::ArrayXd::Zero(bounds.rows());
    for (Index a = 0; a < std::ssize(aims_); ++a) {
      doubt += at(beliefs, a).moments().variance.array().sqrt() / at(aims_, a).range();
    }
    doubt.head(more_doubt.size()) += more_doubt / aims_.front().range();
    for (Index k = 0; k < bounds.cols(); ++k) {
      const Index instrument = at(fidelities, k).instrument;
      bounds.col(k) = (potential(beliefs, is_biased(instrument)).max(0) + kWorthOfDoubt * doubt) *
                          (kRoomForRounding * reach(instrument)) +
                      kIdleGain;
    }
    return bounds;
  }

  /// Since the fit, no member's standard deviation has grown, and no mean has moved by more than
  /// `moved` of them. The improvement is at most that under the best such mean and the greatest sd.
  Eigen::MatrixXd bounds_within(const Envelope& envelope, double moved, Index first, Index count,
                                std::span<const Fidelity> fidelities) const {
    const Eigen::ArrayXd sd = envelope.sd.segment(first, count) * (1 + 1e-6);
    const Eigen::ArrayXd low = envelope.lowest.segment(first, count).array() - (moved + 1e-6) * sd;
    const Eigen::ArrayXd high =
        envelope.highest.segment(first, count).array() + (moved + 1e-6) * sd;
    const bool rising = aims_.front().merit(1) > 0;
    return bounds_from({{rising ? high : low, sd.square(), Eigen::VectorXd::Ones(1)}}, fidelities,
                       high - low);
  }

  /// Lists the experiments made, and the instruments that are said or seen to be noisy.
  void note_runs() {
    const auto* process = std::get_if<ProcessSpec>(&known().spec().model.variant());
    for (Index k = 0; k < std::ssize(noisy_); ++k) {
      at(noisy_, k) = process == nullptr || known().problem->has_counts() ||
                      process->noise_variance ||
                      at(known().spec().instruments, k).zeta.value_or(1) < 1;
    }
    std::map<std::pair<Run, Index>, double> results;
    for (const TrialRecord& record : *known().finished) {
      if (record.is_measured()) {
        const Run& run = *made_.insert(run_of(record.instrument, record.design)).first;
        const double first =
            results.try_emplace({run, record.response}, record.result).first->second;
        if (first != record.result || record.error > 0) {
          at(noisy_, record.instrument) = true;
        }
      }
    }
    for (const TrialRecord& record : campaign_->assumed()) {
      made_.insert(run_of(record.instrument, record.design));
    }
  }

  /// The designs to improve on: those that are planned, and those with the best results.
  Eigen::MatrixXd contenders(bool with_biased) const {
    constexpr Index kMostForEachAim = 500;
    const auto counts = [&](const TrialRecord& record) {
      return !record.has_failed() && (with_biased || !is_biased(record.instrument));
    };
    std::set<std::vector<double>> designs;
    for (const Aim& aim : aims_) {
      const Response& wanted = at(known().problem->aims(), aim.response());
      std::vector<std::pair<double, const TrialRecord*>> ranked;
      for (const TrialRecord& record : *known().finished) {
        if (counts(record) && record.response == aim.response()) {
          ranked.emplace_back(-merit_of(record.value(), wanted.goal, wanted.target), &record);
        }
      }
      std::ranges::sort(ranked);
      for (Index i = 0; i < std::min(kMostForEachAim, std::ssize(ranked)); ++i) {
        designs.insert(run_of(0, at(ranked, i).second->design).second);
      }
    }
    for (const TrialRecord& record : campaign_->assumed()) {
      if (counts(record)) {
        designs.insert(run_of(0, record.design).second);
      }
    }
    std::vector<Eigen::VectorXd> rows;
    rows.reserve(designs.size());
    for (const std::vector<double>& design : designs) {
      rows.emplace_back(Eigen::Map<const Eigen::VectorXd>(design.data(), std::ssize(design)));
    }
    return stack_rows(rows, std::ssize(known().spec().inputs));
  }

  /// What the designs that probably meet the bounds leave to be gained. The reference point lies
  /// below their front, half way to the worst of the designs.
  OpenRegion open_region(const Eigen::MatrixXd& designs, const Points& domain) const {
    constexpr double kLeastMargin = 0.1;
    const Beliefs beliefs = predict(designs.rows() > 0 ? designs : spread_sample(domain));
    const Eigen::ArrayXd chance = within_bounds(beliefs);
    Eigen::MatrixXd merits(chance.size(), goals_);
    for (Index g = 0; g < goals_; ++g) {
      merits.col(g) = at(beliefs, g).moments().mean.unaryExpr([&](double value) {
        return at(aims_, g).merit(value);
      });
    }
    std::vector<Index> rows;
    for (Index i = 0; i < designs.rows() && goals_ > 0; ++i) {
      if (chance[i] > 0.5) {
        rows.push_back(i);
      }
    }
    // The number of boxes grows as a power of the front's size.
    const Eigen::MatrixXd front =
        gather(merits, evenly(pareto_front(merits, rows), goals_ > 3 ? 12 : 40));
    Eigen::VectorXd reference = Eigen::VectorXd::Zero(goals_);
    for (Index g = 0; g < goals_ && merits.rows() > 0; ++g) {
      const double worst = merits.col(g).minCoeff();
      const double nadir = front.rows() > 0 ? front.col(g).minCoeff() : worst;
      reference[g] = nadir - std::max(kLeastMargin, (nadir - worst) / 2);
    }
    return {front, reference};
  }

  Eigen::ArrayXd within_bounds(const Beliefs& beliefs) const {
    Eigen::ArrayXd chance = Eigen::ArrayXd::Ones(beliefs.front().mean.rows());
    for (Index a = 0; a < std::ssize(aims_); ++a) {
      chance *= at(aims_, a).chance(at(beliefs, a));
    }
    return chance;
  }

  /// A biased reading has to promise more than any that was made. An unbiased one only has to beat
  /// the unbiased ones, so what a cheap source has found gets confirmed.
  Eigen::ArrayXd potential(const Beliefs& beliefs, bool biased) const {
    const std::optional<OpenRegion>& region = biased ? suspected_ : confirmed_;
    return within_bounds(beliefs) *
           region.value().expected_gain(beliefs.front().mean.rows(), [&](Index g, double level) {
             return at(aims_, g).excess(at(beliefs, g), level, boldness_);
           });
  }

  /// A biased reading also guides the expensive runs that come after it, which its improvement at
  /// its own design leaves out. The cheaper it is, the more of those it can guide.
  double reach(Index k) const {
    constexpr double kMost = 3;
    const Problem& problem = *known().problem;
    const double ratio = problem.mean_cost(problem.reference().value_or(k)) / problem.mean_cost(k);
    return is_biased(k) ? std::clamp(std::pow(ratio, 2.0 / 3), 1.0, kMost) : 1;
  }

  /// A run that is nearly free of noise is idle where its result is already known to a few
  /// times that noise. Until there is a sign of noise, an exact repeat is a last resort.
  Eigen::ArrayXd worth(const Points& designs, const Beliefs& beliefs, Index k) const {
    constexpr double kNearlyExact = 0.003;  // A noise's standard deviation over the results' range.
    constexpr double kFewTimes = 3;
    constexpr double kLastResort = 1e-9;
    const Eigen::ArrayXd whole = potential(beliefs, is_biased(k));
    Eigen::ArrayXd share = Eigen::ArrayXd::Zero(designs.rows());
    Eigen::ArrayXd doubt = share;
    Eigen::ArrayXd unsettled = share;  // Positive where the reading may show something new.
    for (Index a = 0; a < std::ssize(aims_); ++a) {
      const Aim& aim = at(aims_, a);
      if (const std::optional<Fidelity> own = known().fidelity(aim.response(), k)) {
        const StudyModel& model = campaign_->model(aim.response());
        const NormalMixtures& latent = at(beliefs, a);
        const NormalMixtures reading = model.readings(designs, *own);
        share += share_removed(model, latent, reading, designs, is_biased(k) ? own : std::nullopt);
        const Eigen::ArrayXd sd = latent.moments().variance.array().sqrt() / aim.range();
        const Eigen::ArrayXd noise =
            (reading.variance - latent.variance).lazyProduct(latent.weights).array().max(0).sqrt() /
            aim.range();
        doubt += sd;
        unsettled += (sd.max(whole) - kFewTimes * noise).max(noise - kNearlyExact).max(0);
      }
    }
    share *= reach(k) / static_cast<double>(aims_.size());
    Eigen::ArrayXd gains = (whole + kWorthOfDoubt * doubt) * share;
    for (Index i = 0; i < gains.size(); ++i) {
      const bool settled = !is_biased(k) && unsettled[i] == 0;
      if ((settled || !at(noisy_, k)) && made_.contains(run_of(k, designs.row(i)))) {
        gains[i] *= settled || is_biased(k) ? 0 : kLastResort;
      } else if (settled) {
        gains[i] = kIdleGain * std::min(1.0, doubt[i]);
      }
    }
    return gains;
  }

  const Campaign* campaign_;
  double boldness_;
  std::vector<Aim> aims_;
  Index goals_;
  std::vector<bool> noisy_;  // For each instrument.
  std::set<Run> made_;
  std::optional<OpenRegion> confirmed_;  // Left by the runs on unbiased instruments,
  std::optional<OpenRegion> suspected_;  // and by those on any.
};

}  // namespace mfed::detail
