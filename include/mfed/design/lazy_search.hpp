/// @file
/// The search for Gaussian models. It makes the dense search's choices at a fraction of the work.
///
/// It keeps an upper bound on each candidate's variance, which all instruments share. A candidate
/// is conditioned only until its bound shows that it cannot beat the best so far (pruning).
/// Variances only shrink, so after a pick the old bounds still hold, and only the candidates on top
/// of a heap need another look (lazy rescoring).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mfed/core/gaussian.hpp"
#include "mfed/design/headroom.hpp"
#include "mfed/design/lookahead.hpp"
#include "mfed/design/offers.hpp"

namespace mfed::detail {

template <GaussianModel M>
class LazySearch {
 public:
  using pick_type = Pick;

  /// `many_picks` makes it tighten bounds further than one pick needs, which later picks repay.
  LazySearch(const M& model, Offers offers, const Options& options, bool many_picks)
      : offers_(std::move(offers)),
        ahead_(model, offers_, options),
        notes_(offers_.dominance_notes()),
        slack_(many_picks ? 0.8 : 1),
        cheapest_(offers_.size() > 0 ? offers_.costs().minCoeff() : 0),
        variance_(Eigen::VectorXd::Constant(offers_.size(), kUnknown)),
        exact_at_(static_cast<std::size_t>(offers_.size()), -1) {
    for (const Fidelity& fidelity : offers_.fidelities()) {
      noise_.push_back(model.noise_variance() / fidelity.zeta);
    }
  }

  std::optional<Pick> best(Merit merit, double max_cost) {
    Best best(merit);
    if (max_cost >= cheapest_) {
      if (std::exchange(scanned_, true)) {
        search_heap(best, max_cost);
      } else {
        scan(best, max_cost);
      }
    }
    return best.choice() ? std::optional(offers_.pick(*best.choice())) : std::nullopt;
  }

  void take(const Pick& pick) {
    ahead_.assume(pick.design, pick.fidelity);
    offers_.use(pick.index, pick.fidelity.instrument);
    ++picks_;
  }

  std::optional<double> headroom(const Options& options) {
    constexpr Index kFew = 512;
    if (offers_.size() <= kFew) {
      variance_ = ahead_.model().predict(offers_.candidates()).variance;
      std::ranges::fill(exact_at_, picks_);
    }
    Headroom headroom(options, offers_.repeats());
    for (Index i = 0; i < offers_.size() && options.count != 0; ++i) {
      offers_.for_each(i, spending_limit(options, 0),
                       [&](Index k, double cost) { headroom.add(gain(i, k), cost); });
    }
    return headroom.value();
  }

  Supply supply() const { return offers_.supply(); }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  static constexpr double kUnknown = std::numeric_limits<double>::infinity();

  // Batches start small and double, so that the best so far improves early. Their sizes do not
  // depend on the number of threads, so neither do the bounds.
  static constexpr Index kFirstBatch = 16;
  static constexpr Index kLargestBatch = 4096;

  double gain(Index index, Index instrument) const {
    return gaussian_gain(variance_[index], at(noise_, instrument));
  }

  bool is_exact(Index index) const { return at(exact_at_, index) == picks_; }

  /// A candidate's best open experiment, by its present bound.
  std::optional<Choice> offer(Index index, Merit merit, double max_cost) const {
    Best best(merit);
    offers_.for_each(index, max_cost, [&](Index k, double cost) {
      best.consider(Choice{index, k, gain(index, k), cost});
    });
    return best.choice();
  }

  /// The variance below which each candidate cannot match `best`.
  Eigen::VectorXd floors(std::span<const Index> batch, const Best& best, double max_cost) const {
    Eigen::VectorXd floor = Eigen::VectorXd::Constant(std::ssize(batch), kUnknown);
    // For each instrument, the last cost and its floor: most costs are constant.
    std::vector<std::pair<double, double>> last(noise_.size());
    for (Index i = 0; i < floor.size(); ++i) {
      offers_.for_each(at(batch, i), max_cost, [&](Index k, double cost) {
        if (at(last, k).first != cost) {
          at(last, k) = {cost, slack_ * variance_for_gain(best.gain_to_match(cost), at(noise_, k))};
        }
        floor[i] = std::min(floor[i], at(last, k).second);
      });
    }
    return floor;
  }

  void rescore(std::span<const Index> batch, Best& best, double max_cost) {
    const Index size = std::ssize(batch);
    const Index piece = std::clamp<Index>(ceil_div(size, 4 * kFirstBatch) * kFirstBatch, 1, 256);
    std::vector<Best> found(static_cast<std::size_t>(ceil_div(size, piece)), best);
    parallel_blocks(size, piece, [&](Index first, Index count) {
      const auto indices =
          batch.subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(count));
      const Eigen::VectorXd floor = floors(indices, best, max_cost);
      const Eigen::VectorXd variance =
          ahead_.model().variance_above(gather(offers_.candidates(), indices), floor);
      for (Index i = 0; i < count; ++i) {
        const Index index = at(indices, i);
        variance_[index] = variance[i];
        if (variance[i] >= floor[i]) {
          at(exact_at_, index) = picks_;
          if (variance[i] * slack_ >= floor[i]) {
            at(found, first / piece).consider(offer(index, best.merit(), max_cost));
          }
        }
      }
    });
    for (const Best& part : found) {
      best.consider(part.choice());
    }
  }

  /// The first pass. It starts with a thin sample of the whole table, in case that is sorted.
  void scan(Best& best, double max_cost) {
    const Index stride = std::max<Index>(1, offers_.size() / 251);
    std::vector<Index> batch;
    Index batch_size = kFirstBatch;
    const auto add = [&](Index index) {
      batch.push_back(index);
      if (std::ssize(batch) == batch_size) {
        rescore(batch, best, max_cost);
        batch.clear();
        batch_size = std::min(2 * batch_size, kLargestBatch);
      }
    };
    for (Index index = 0; index < offers_.size(); index += stride) {
      add(index);
    }
    for (Index sampled = 0; sampled < offers_.size(); sampled += stride) {
      for (Index index = sampled + 1; index < std::min(sampled + stride, offers_.size()); ++index) {
        add(index);
      }
    }
    rescore(batch, best, max_cost);
  }

  /// The heap holds an upper bound on the rank of each candidate that may still have an offer.
  std::vector<Rank>& heap_for(Merit merit, double max_cost) {
    auto& heap = heaps_[static_cast<std::size_t>(merit)];
    if (!heap) {
      heap.emplace().reserve(static_cast<std::size_t>(offers_.size()));
      for (Index index = 0; index < offers_.size(); ++index) {
        if (const auto choice = offer(index, merit, max_cost)) {
          heap->emplace_back(*choice, merit);
        }
      }
      std::make_heap(heap->begin(), heap->end());
    }
    return *heap;
  }

  void search_heap(Best& best, double max_cost) {
    std::vector<Rank>& heap = heap_for(best.merit(), max_cost);
    const auto push = [&](Index index) {
      if (const auto choice = offer(index, best.merit(), max_cost)) {
        heap.emplace_back(*choice, best.merit());
        std::push_heap(heap.begin(), heap.end());
      }
    };
    const auto promising = [&] { return !heap.empty() && best.would_take(heap.front()); };
    std::vector<Index> popped;
    std::vector<Index> batch;
    for (Index size = kFirstBatch; promising(); size = std::min(2 * size, kLargestBatch)) {
      batch.clear();
      while (std::ssize(batch) < size && promising()) {
        std::pop_heap(heap.begin(), heap.end());
        const Rank rank = heap.back();
        heap.pop_back();
        const auto choice = offer(rank.index(), best.merit(), max_cost);
        if (!choice || Rank(*choice, best.merit()) < rank) {
          push(rank.index());  // Its bound or its offers have changed since it went in.
        } else if (popped.push_back(rank.index()); is_exact(rank.index())) {
          best.consider(*choice);
        } else {
          batch.push_back(rank.index());
        }
      }
      rescore(batch, best, max_cost);
    }
    std::ranges::for_each(popped, push);
  }

  Offers offers_;
  Lookahead<M> ahead_;
  std::vector<std::string> notes_;
  double slack_;
  double cheapest_;
  std::vector<double> noise_;           // Tempered, for each instrument.
  Eigen::VectorXd variance_;            // An upper bound for each candidate.
  std::vector<std::int32_t> exact_at_;  // The number of picks at which that bound was exact.
  std::int32_t picks_ = 0;
  bool scanned_ = false;
  std::array<std::optional<std::vector<Rank>>, 2> heaps_;  // By rate and by gain.
};

}  // namespace mfed::detail
