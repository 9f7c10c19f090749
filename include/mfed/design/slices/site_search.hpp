/// @file
/// Chooses cuts for the maps of several genes: greedily, and then by exchanging one cut at a time.
///
/// A gain nearly always falls as cuts are made, so each offer keeps its last gain as a bound and is
/// rescored only while that could win. When a cut is taken back, the bounds of the slices nearest
/// to it are dropped.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "mfed/design/search/greedy.hpp"
#include "mfed/design/slices/site_posterior.hpp"
#include "mfed/design/slices/slice_offers.hpp"

namespace mfed::detail {

/// Plans cuts by the sum of their gains in several posteriors over the same sites.
class SiteSearch final : public Search<SlicePick> {
 public:
  /// The posteriors have observed the cuts `made`, and `offers` has made them.
  SiteSearch(std::vector<SitePosterior> posteriors, std::vector<Index> site_of,
             SliceOffers<> offers, std::span<const SlicePick> made)
      : posteriors_(std::move(posteriors)),
        site_of_(std::move(site_of)),
        offers_(std::move(offers)),
        read_(site_of_.size()) {
    std::ranges::for_each(made, [&](const SlicePick& pick) { mark(pick, 1); });
    list_offers();
  }

  /// From now on, offers only the slices that are parallel to `plane`.
  void keep_parallel(const Plane& plane) {
    std::erase_if(open_, [&](const Choice& offer) {
      return !same_direction(offers_.plane(offer.index), plane);
    });
    direction_ = plane;
  }

  /// The greedy plan, improved by exchanges that keep it within the budget, or within its own cost
  /// if there is no budget. With fragments the order of the cuts matters, so it stays greedy.
  SlicePlan plan(const Options& options) {
    SlicePlan result;
    extend_plan<SlicePick>(*this, result, options, nullptr);
    if (offers_.slices().fragments()) {
      return result;
    }
    std::ranges::for_each(result.picks, [&](const SlicePick& pick) { take(pick); });
    const double limit = options.budget.value_or(result.cost) * (1 + 1e-12);
    const Index count = std::ssize(result.picks);
    for (Index step = 0, calm = 0; step < kMostPasses * count && calm < count; ++step) {
      calm = exchange(result, step % count, limit) ? 1 : calm + 1;
    }
    if (result.stop == Stop::budget) {
      extend_plan<SlicePick>(*this, result, options, nullptr);  // An exchange may have left room.
      std::ranges::for_each(result.picks, [&](const SlicePick& pick) { take(pick); });
    }
    result.gain = 0;
    for (auto pick = result.picks.rbegin(); pick != result.picks.rend(); ++pick) {
      pick->gain = take_back(*pick);
      pick->rate = pick->gain / pick->cost;
      result.gain += pick->gain;
    }
    return result;
  }

  /// Plans in each of the few directions whose slices have the best mean rate, and keeps the best.
  SlicePlan plan_parallel(const Options& options) {
    const std::vector<Plane> directions = best_directions();
    const std::vector<Choice> all = open_;
    std::optional<SlicePlan> kept;
    for (const Plane& direction : directions) {
      open_ = all;
      keep_parallel(direction);
      SlicePlan found = plan(options);
      const auto merit = [&](const SlicePlan& each) {
        return options.budget || each.picks.empty() ? each.gain : each.gain / each.cost;
      };
      if (!kept || merit(found) > merit(*kept)) {
        kept = std::move(found);
      }
    }
    return kept ? *kept : plan(options);
  }

  std::optional<SlicePick> best(Merit merit, double max_cost) override {
    std::vector<std::pair<Rank, Choice*>> waiting;
    for (Choice& offer : open_) {
      if (offer.cost <= max_cost && !is_taken(offer.index)) {
        waiting.emplace_back(Rank(offer, merit), &offer);
      }
    }
    std::ranges::sort(waiting, [](const auto& a, const auto& b) { return a.first > b.first; });
    Best leader(merit);
    for (auto next = waiting.begin(); next != waiting.end() && leader.would_take(next->first);) {
      const Index count = std::min(kBatch, waiting.end() - next);
      parallel_for(count, [&](Index i) { rescore(*next[i].second); });
      for (const auto end = next + count; next != end; ++next) {
        leader.consider(*next->second);
      }
    }
    return leader.choice() ? std::optional(offers_.pick(*leader.choice())) : std::nullopt;
  }

  void take(const SlicePick& pick) override {
    const bool fragments = offers_.slices().fragments();
    if (!fragments && is_taken(pick.index)) {
      return;
    }
    SiteReadings readings = readings_of(pick.plane, std::span(pick.spots), pick.fidelity);
    update(readings, 1);
    mark(pick, 1);
    if (fragments) {
      offers_.cut(pick);
      list_offers();
    } else {
      taken_.emplace_back(pick.index, std::move(readings));
    }
  }

  Supply supply() const override {
    Supply supply;
    for (const Choice& choice : open_) {
      if (!is_taken(choice.index)) {
        supply = {supply.count + 1, std::min(supply.lowest_cost, choice.cost),
                  std::max(supply.highest_cost, choice.cost)};
      }
    }
    return supply;
  }

 private:
  static constexpr Index kBatch = 32;  // It does not depend on the threads, so no pick does.
  static constexpr Index kMostPasses = 3;
  static constexpr Index kNearSlices = 160;
  static constexpr std::size_t kDirections = 4;

  /// Lists the open experiments, each with its present gain as far as that is needed.
  void list_offers() {
    open_.clear();
    for (Index index = 0; index < offers_.size(); ++index) {
      if (!direction_ || same_direction(offers_.plane(index), *direction_)) {
        offers_.for_each(index, kInfinity,
                         [&](Index k, double cost) { open_.push_back({index, k, 0, cost}); });
      }
    }
    std::vector<Index> sections(static_cast<std::size_t>(offers_.size()));
    std::iota(sections.begin(), sections.end(), 0);
    renew_bounds(sections);
  }

  /// A technology observes some of the spots of any other of its spot size with a higher zeta, so
  /// only the highest is scored, and that bounds the rest.
  void renew_bounds(std::span<const Index> sections) {
    parallel_for(std::ssize(sections), [&](Index i) {
      const auto offered = std::ranges::equal_range(open_, at(sections, i), {}, &Choice::index);
      const auto size = [&](const Choice& choice) {
        return offers_.technology(choice.instrument).spot_size;
      };
      std::vector<Choice> scored;
      for (const Index k : offers_.by_fidelity()) {
        for (Choice& choice : offered) {
          if (choice.instrument != k) {
            continue;
          }
          const auto above = std::ranges::find(scored, size(choice), size);
          if (above != scored.end()) {
            choice.gain = above->gain;
          } else {
            rescore(choice);
            scored.push_back(choice);
          }
        }
      }
    });
  }

  /// Without fragments, a section's position is that of its slice.
  bool is_taken(Index index) const {
    return std::ranges::find(taken_, index, &Taken::first) != taken_.end();
  }

  template <std::integral Row>
  SiteReadings readings_of(const Plane& plane, std::span<const Row> spots,
                           Fidelity fidelity) const {
    const double size = offers_.technology(fidelity.instrument).spot_size;
    return {footprints_of(offers_.slices().spots(), plane, spots, size), fidelity.zeta, site_of_,
            read_};
  }

  double gain_of(const SiteReadings& readings) const {
    double total = 0;
    for (const SitePosterior& posterior : posteriors_) {
      total += posterior.gain(readings);
    }
    return total;
  }

  void rescore(Choice& choice) const {
    choice.gain = gain_of(readings_of(offers_.plane(choice.index),
                                      offers_.observed_spots(choice.index, choice.instrument),
                                      offers_.fidelity(choice.instrument)));
  }

  void update(const SiteReadings& readings, double sign) {
    parallel_for(std::ssize(posteriors_),
                 [&](Index i) { at(posteriors_, i).update(readings, sign); });
  }

  void mark(const SlicePick& pick, int change) {
    for (const Index spot : pick.spots) {
      at(read_, spot) += offers_.technology(pick.fidelity.instrument).spot_size == 0 ? change : 0;
    }
  }

  /// Returns what the cut would now gain.
  double take_back(const SlicePick& pick) {
    const auto found = std::ranges::find(taken_, pick.index, &Taken::first);
    update(found->second, -1);
    mark(pick, -1);
    taken_.erase(found);
    return gain_of(readings_of(pick.plane, std::span(pick.spots), pick.fidelity));
  }

  /// The open slices that pass nearest to the spots of a cut.
  std::vector<Index> slices_near(const SlicePick& pick) const {
    constexpr Index kSample = 16;
    const Index stride = ceil_div(std::ssize(pick.spots), kSample);
    std::vector<std::pair<double, Index>> distances;
    for (const Choice& choice : open_) {
      if (distances.empty() || distances.back().second != choice.index) {
        const Plane& plane = offers_.plane(choice.index);
        double sum = 0;
        for (Index i = 0; i < std::ssize(pick.spots); i += stride) {
          sum += std::abs(offers_.slices().spots().row(at(pick.spots, i)).dot(plane.normal) -
                          plane.offset);
        }
        distances.emplace_back(sum, choice.index);
      }
    }
    std::ranges::sort(distances);
    std::vector<Index> closest;
    for (Index i = 0; i < std::min(kNearSlices, std::ssize(distances)); ++i) {
      closest.push_back(at(distances, i).second);
    }
    return closest;
  }

  /// Replaces one cut by the best that the limit allows, and returns whether that is another.
  bool exchange(SlicePlan& plan, Index which, double limit) {
    SlicePick& pick = at(plan.picks, which);
    const double kept = take_back(pick);
    renew_bounds(slices_near(pick));
    std::optional<SlicePick> other = best(Merit::gain, limit - plan.cost + pick.cost);
    const bool better = other && other->gain > kept * (1 + 1e-4);
    if (better) {
      plan.cost += other->cost - pick.cost;
      pick = std::move(*other);
    }
    take(pick);
    return better;
  }

  std::vector<Plane> best_directions() const {
    struct Direction {
      const Plane* plane;
      double gain = 0;
      double cost = 0;
    };
    std::vector<Direction> all;
    for (const Choice& choice : open_) {
      const Plane& plane = offers_.plane(choice.index);
      auto known = std::ranges::find_if(std::views::reverse(all), [&](const Direction& each) {
        return same_direction(*each.plane, plane);
      });
      Direction& direction = known != all.rend() ? *known : all.emplace_back(Direction{&plane});
      direction.gain += choice.gain;
      direction.cost += choice.cost;
    }
    std::ranges::sort(all, {}, [](const Direction& each) { return -each.gain / each.cost; });
    all.resize(std::min(all.size(), offers_.slices().fragments() ? 1 : kDirections));
    std::vector<Plane> planes;
    planes.reserve(all.size());
    for (const Direction& direction : all) {
      planes.push_back(*direction.plane);
    }
    return planes;
  }

  using Taken = std::pair<Index, SiteReadings>;

  std::vector<SitePosterior> posteriors_;
  std::vector<Index> site_of_;  // For each spot.
  SliceOffers<> offers_;
  std::vector<int> read_;     // For each spot, the cuts that read it singly.
  std::vector<Choice> open_;  // By section.
  std::vector<Taken> taken_;
  std::optional<Plane> direction_;
};

}  // namespace mfed::detail
