/// @file
/// The search for Gaussian models. It finds the best of the whole table without scoring all of it.
///
/// It keeps an upper bound on each candidate's variance, which all instruments share. A candidate
/// is conditioned only until its bound shows that it cannot beat the best so far (pruning).
/// Variances only shrink, so after a pick the old bounds still hold, and only the candidates on top
/// of a queue need another look (lazy rescoring).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "mfed/design/search/bound_and_refine.hpp"
#include "mfed/design/search/offers.hpp"
#include "mfed/design/search/plan_bound.hpp"
#include "mfed/numeric/gaussian.hpp"

namespace mfed::detail {

/// As FastPaths::variance_above.
using VarianceAbove = FunctionRef<Eigen::VectorXd(const Points&, const Eigen::VectorXd&)>;

/// Finds the best information gain of a Gaussian model from bounds on its variances. It refers to
/// the offers.
template <class = void>
class PrunedSearch {
 public:
  /// The more `picks` may follow, the further it tightens bounds beyond what one pick needs.
  PrunedSearch(const Offers& offers, double noise_variance, Index picks)
      : offers_(&offers),
        slack_(picks <= 1 ? 1 : (picks <= 20 ? 0.8 : 0.5)),
        noise_(static_cast<std::size_t>(offers.instruments())),
        variance_(static_cast<std::size_t>(offers.size()), kInfinity),
        exact_at_(variance_.size(), -1) {
    for (Index k = 0; k < offers.instruments(); ++k) {
      at(noise_, k) = noise_variance / offers.fidelity(k).zeta;
    }
    for (Index i = 0; i < offers.costs().size(); ++i) {
      lowest_cost_ = std::min(lowest_cost_, offers.costs().data()[i]);
      highest_cost_ = std::max(highest_cost_, offers.costs().data()[i]);
    }
  }

  std::optional<Pick> best(VarianceAbove variance_above, Merit merit, double max_cost) {
    Round round{variance_above, Best(merit), max_cost};
    if (offers_->size() > 0 && max_cost >= lowest_cost_) {
      if (std::exchange(scanned_, true) && offers_->size() > kOnePiece) {
        search_queue(round);
      } else {
        scan(round);
      }
    }
    const std::optional<Choice>& choice = round.best.choice();
    return choice ? std::optional(pick_of(*offers_, *choice)) : std::nullopt;
  }

  /// After a pick, every variance is only an upper bound.
  void count_pick() { ++picks_; }

  /// See Search.
  double gain_bound(VarianceAbove variance_above, const Options& options) {
    constexpr Index kFew = 512;
    if (const Index size = offers_->size(); size > 0 && size <= kFew) {
      std::copy_n(variance_above(offers_->candidates(), Eigen::VectorXd::Zero(size)).data(), size,
                  variance_.data());
      std::fill_n(exact_at_.data(), size, picks_);
    }
    PlanBound<> bound(options, offers_->repeats());
    // For each instrument, a variance and a cost that added nothing.
    std::vector<double> useless_variance(noise_.size(), 0.0);
    std::vector<double> useless_cost(noise_.size(), kInfinity);
    for (Index i = 0; i < offers_->size() && options.count != 0; ++i) {
      offers_->for_each(i, spending_limit(options, 0), [&](Index k, double cost) {
        if ((at(variance_, i) > at(useless_variance, k) || cost < at(useless_cost, k)) &&
            !bound.add((*this)(i, k), cost)) {
          at(useless_variance, k) = at(variance_, i);
          at(useless_cost, k) = cost;
        }
      });
    }
    return bound.take_value();
  }

  /// The present bound on an experiment's gain.
  double operator()(Index row, Index instrument) const {
    return gaussian_gain(at(variance_, row), at(noise_, instrument));
  }

 private:
  // Batches are whole tiles, so that no lane idles.
  static constexpr BatchSizes kBatches{.first = 16, .largest = 4096, .halves = 3};
  static constexpr Index kOnePiece = 64;  // So few are not worth sharing out.

  /// The search for one pick.
  struct Round {
    VarianceAbove variance_above;
    Best best;
    double max_cost;
  };

  /// The variance below which each candidate cannot match `best`.
  Eigen::VectorXd floors(std::span<const Index> rows, const Best& best, double max_cost) const {
    Eigen::VectorXd floor(std::ssize(rows));
    // For each instrument, the last cost and its floors: most costs are constant.
    struct Floors {
      double cost = 0;
      double to_match = 0;
      double to_beat = 0;
    };
    std::vector<Floors> known(noise_.size());
    const Index leader = best.choice().value_or(Choice{}).index;
    for (Index i = 0; i < floor.size(); ++i) {
      double least = kInfinity;
      offers_->for_each(at(rows, i), max_cost, [&](Index k, double cost) {
        Floors& own = at(known, k);
        if (own.cost != cost) {
          own = {cost, variance_for_gain(best.gain_to_match(cost), at(noise_, k)),
                 variance_for_gain(best.gain_to_beat(cost), at(noise_, k))};
        }
        least = std::min(least, at(rows, i) > leader ? own.to_beat : own.to_match);
      });
      floor[i] = slack_ * least;
    }
    return floor;
  }

  /// Tightens the bounds of some candidates until they are exact or cannot match `best`.
  void rescore_piece(std::span<const Index> rows, const Round& round, Best& best) {
    Eigen::VectorXd floor = floors(rows, best, round.max_cost);
    const Eigen::VectorXd variance =
        round.variance_above(gather(offers_->candidates(), rows), floor);
    Index largest = 0;
    for (Index i = 0; i < floor.size(); ++i) {
      at(variance_, at(rows, i)) = variance[i];
      if (variance[i] >= floor[i]) {
        at(exact_at_, at(rows, i)) = picks_;
      }
      largest = variance[i] > variance[largest] ? i : largest;
    }
    if (!best.choice()) {  // All floors are zero, and the largest variance gives better ones.
      best.consider(*offers_, at(rows, largest), *this, round.max_cost);
      floor = floors(rows, best, round.max_cost);
    }
    for (Index i = 0; i < floor.size(); ++i) {
      if (variance[i] * slack_ >= floor[i]) {
        best.consider(*offers_, at(rows, i), *this, round.max_cost);
      }
    }
  }

  void rescore(std::span<const Index> batch, Round& round) {
    const Index tiles = ceil_div(std::ssize(batch), 4 * kBatches.first);
    const Index piece =
        std::ssize(batch) <= kOnePiece ? kOnePiece : std::min<Index>(tiles * kBatches.first, 256);
    score_in_pieces(batch, piece, round.best, [&](std::span<const Index> rows, Best& best) {
      rescore_piece(rows, round, best);
    });
  }

  /// The first pass. It starts with a thin sample of the whole table, in case that is sorted.
  void scan(Round& round) {
    const Index size = offers_->size();
    const Index stride = std::max<Index>(1, size / 251);
    std::vector<Index> batch;
    Index batch_size = size <= kOnePiece ? kOnePiece : kBatches.first;
    const auto add = [&](const Index row) {
      batch.push_back(row);
      if (std::ssize(batch) == batch_size) {
        rescore(batch, round);
        batch.clear();
        batch_size = std::min(2 * batch_size, kBatches.largest);
      }
    };
    for (Index row = 0; row < size; row += stride) {
      add(row);
    }
    for (Index sampled = 0; sampled < size; sampled += stride) {
      for (Index row = sampled + 1; row < std::min(sampled + stride, size); ++row) {
        add(row);
      }
    }
    rescore(batch, round);
  }

  void search_queue(Round& round) {
    const Merit merit = round.best.merit();
    const auto key = [&](Index row, Merit by) {
      return best_key(*offers_, row, *this, by, round.max_cost);
    };
    std::optional<BoundQueue<>>& waiting = at(queues_, static_cast<Index>(merit));
    if (!waiting) {
      waiting.emplace(offers_->size(), [&](Index row) { return key(row, merit); });
    }
    std::vector<Index> taken_out;
    const auto needs_scoring = [&](const Index row, double queued) {
      // Its best experiment may have gone out of reach of the budget.
      if (const double now = round.max_cost < highest_cost_ ? key(row, merit) : queued;
          now < queued) {
        waiting->set(row, now);
        return false;
      }
      taken_out.push_back(row);
      if (at(exact_at_, row) == picks_) {
        round.best.consider(*offers_, row, *this, round.max_cost);
      }
      return at(exact_at_, row) != picks_;
    };
    waiting->refine(round.best, kBatches, needs_scoring,
                    [&](std::span<const Index> batch) { rescore(batch, round); });
    for (const Merit by : {Merit::rate, Merit::gain}) {
      std::optional<BoundQueue<>>& queue = at(queues_, static_cast<Index>(by));
      for (Index i = 0; queue && i < std::ssize(taken_out); ++i) {
        queue->set(at(taken_out, i), key(at(taken_out, i), by));
      }
    }
  }

  const Offers* offers_;
  double slack_;
  double lowest_cost_ = kInfinity;
  double highest_cost_ = 0;
  std::vector<double> noise_;           // Tempered, for each instrument.
  std::vector<double> variance_;        // An upper bound for each candidate.
  std::vector<std::int32_t> exact_at_;  // The number of picks at which that bound was exact.
  std::int32_t picks_ = 0;
  bool scanned_ = false;
  std::array<std::optional<BoundQueue<>>, 2> queues_;  // By rate and by gain.
};

}  // namespace mfed::detail
