/// @file
/// The lazy search over slices.
///
/// Each technology observes a prefix of the section's spots, so one factorisation at the highest
/// fidelity bounds the gain of them all, and a lower one is factorised only if it could still win.
/// Gains only shrink, so old ones are bounds too, except in a section that a cut has shortened.
/// A new cut takes from a section the information that the two share, which is at least what it
/// takes from any one of the section's spots; so marginal variances alone tighten the old bounds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "mfed/core/gaussian.hpp"
#include "mfed/design/headroom.hpp"
#include "mfed/design/lookahead.hpp"
#include "mfed/design/slice_offers.hpp"

namespace mfed::detail {

template <GaussianModel M>
class SliceSearch {
 public:
  using pick_type = SlicePick;

  /// `pending` holds cuts that `offers` has made but the model has not observed.
  SliceSearch(const M& model, SliceOffers offers, const std::vector<SlicePick>& pending)
      : offers_(std::move(offers)),
        ahead_(model, /*seed=*/0),
        by_fidelity_(static_cast<std::size_t>(offers_.instruments())),
        scores_(static_cast<std::size_t>(offers_.size() * offers_.instruments())) {
    std::iota(by_fidelity_.begin(), by_fidelity_.end(), 0);
    std::ranges::sort(by_fidelity_, {}, [&](Index k) { return -offers_.fidelity(k).zeta; });
    std::ranges::for_each(pending, [&](const SlicePick& pick) { assume(pick); });
  }

  std::optional<SlicePick> best(Merit merit, double max_cost) {
    std::vector<Rank> order;
    for (Index index = 0; index < offers_.size(); ++index) {
      Best bound(merit);
      offers_.for_each(index, max_cost, [&](Index k, double cost) {
        bound.consider(Choice{index, k, score(index, k).gain, cost});
      });
      if (bound.choice()) {
        order.emplace_back(*bound.choice(), merit);
      }
    }
    std::ranges::sort(order, std::greater<>{});
    prepare();
    Best best(merit);
    auto next = order.begin();
    for (Index size = 2; next != order.end() && best.would_take(*next);) {
      const auto end =
          std::partition_point(next, next + std::min<Index>(size, order.end() - next),
                               [&](const Rank& rank) { return best.would_take(rank); });
      std::vector<Best> found(static_cast<std::size_t>(end - next), best);
      parallel_for(end - next, [&](Index i) { rescore(next[i].index(), at(found, i), max_cost); });
      std::ranges::for_each(found, [&](const Best& part) { best.consider(part.choice()); });
      next = end;
      size = std::min<Index>(2 * size, 64);
    }
    return best.choice() ? std::optional(offers_.pick(*best.choice())) : std::nullopt;
  }

  void take(const SlicePick& pick) {
    assume(pick);
    ++picks_;
    for (const Index index : offers_.cut(pick)) {
      std::fill_n(&score(index, 0), offers_.instruments(), Score{});
    }
    scores_.resize(static_cast<std::size_t>(offers_.size() * offers_.instruments()));
  }

  /// With fragments, other plans choose among other sections, so there is no bound.
  std::optional<double> headroom(const Options& options) {
    if (offers_.slices().fragments()) {
      return std::nullopt;
    }
    Headroom headroom(options, /*repeats=*/false);
    for (Index index = 0; index < offers_.size() && options.count != 0; ++index) {
      for (Index k = 0; k < offers_.instruments(); ++k) {
        if (offers_.allowed(index, k)) {
          headroom.add(score(index, k).gain, offers_.cost(index, k));
        }
      }
    }
    return headroom.value();
  }

  Supply supply() const { return offers_.supply(); }
  static std::vector<std::string> notes() { return {}; }

  /// The exact gain of every section on every technology.
  Eigen::MatrixXd gains() {
    prepare();
    Eigen::MatrixXd gains(offers_.size(), offers_.instruments());
    parallel_for(offers_.size(), [&](Index index) {
      const Eigen::MatrixXd joint = covariance(index);
      for (Index k = 0; k < offers_.instruments(); ++k) {
        gains(index, k) = prefix_gains(joint, index, k)[offers_.observed(index, k)];
      }
    });
    return gains;
  }

 private:
  struct Score {
    double gain = std::numeric_limits<double>::infinity();  // An upper bound.
    Index exact_at = -1;  // The number of picks at which it was exact.
  };

  Score& score(Index index, Index instrument) {
    return at(scores_, index * offers_.instruments() + instrument);
  }

  void assume(const SlicePick& pick) {
    table_.covariance = nullptr;
    for (const Index spot : pick.spots) {
      ahead_.assume(offers_.slices().spots().row(spot), pick.fidelity);
    }
  }

  /// Sections share most of their spots, so a model may do its work on each spot just once.
  TablePosterior tabulate() const {
    const M* model = &ahead_.model();
    const Eigen::MatrixXd* spots = &offers_.slices().spots();
    if constexpr (requires { tabulate_posterior(*model, *spots); }) {
      if (std::optional<TablePosterior> table = tabulate_posterior(*model, *spots)) {
        return std::move(*table);
      }
    }
    return {model->predict(*spots).variance,
            [model, spots](std::span<const std::int32_t> rows) -> Eigen::MatrixXd {
              return model->covariance(gather(*spots, rows));
            }};
  }

  /// Brings the table up to date, and lowers each bound by what its spots have lost since.
  void prepare() {
    if (table_.covariance) {
      return;
    }
    const Eigen::VectorXd before = std::exchange(table_, tabulate()).variance;
    if (before.size() == 0) {
      return;
    }
    parallel_for(offers_.instruments(), [&](Index k) {
      const Eigen::ArrayXd loss =
          ((before.array() + noise(k)) / (table_.variance.array() + noise(k))).log() / 2;
      for (Index index = 0; index < offers_.size(); ++index) {
        double most = 0;
        for (const std::int32_t spot : observed_spots(index, k)) {
          most = std::max(most, loss[spot]);
        }
        score(index, k).gain -= std::max(0.0, most - 1e-7);  // Rounding must not break the bound.
      }
    });
  }

  double noise(Index instrument) const {
    return ahead_.model().noise_variance() / offers_.fidelity(instrument).zeta;
  }

  std::span<const std::int32_t> observed_spots(Index index, Index instrument) const {
    return std::span(offers_.section(index).spots)
        .first(static_cast<std::size_t>(offers_.observed(index, instrument)));
  }

  /// Of the spots that any technology observes in a section.
  Eigen::MatrixXd covariance(Index index) const {
    return table_.covariance(observed_spots(index, by_fidelity_.front()));
  }

  Eigen::VectorXd prefix_gains(const Eigen::MatrixXd& joint, Index index, Index instrument) const {
    return cumulative_gains(joint, offers_.observed(index, instrument),
                            [tempered = noise(instrument)](Index /*row*/) { return tempered; });
  }

  void rescore(Index index, Best& best, double max_cost) {
    std::optional<Eigen::MatrixXd> joint;
    for (auto k = by_fidelity_.begin(); k != by_fidelity_.end(); ++k) {
      const auto choice = [&] {
        return Choice{index, *k, score(index, *k).gain, offers_.cost(index, *k)};
      };
      if (!offers_.allowed(index, *k) || choice().cost > max_cost ||
          !best.would_take(Rank(choice(), best.merit()))) {
        continue;
      }
      if (score(index, *k).exact_at != picks_) {
        if (!joint) {
          joint = covariance(index);
        }
        const Eigen::VectorXd gains = prefix_gains(*joint, index, *k);
        score(index, *k) = {gains[offers_.observed(index, *k)], picks_};
        for (auto lower = k + 1; lower != by_fidelity_.end(); ++lower) {
          double& bound = score(index, *lower).gain;
          bound = std::min(bound, gains[offers_.observed(index, *lower)]);
        }
      }
      best.consider(choice());
    }
  }

  SliceOffers offers_;
  Lookahead<M> ahead_;
  TablePosterior table_;            // Its covariance is empty while it is out of date.
  std::vector<Index> by_fidelity_;  // The technologies, from the highest zeta down.
  std::vector<Score> scores_;       // For each section and technology.
  Index picks_ = 0;
};

}  // namespace mfed::detail
