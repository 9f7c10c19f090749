/// @file
/// Plans for instruments that work in batches, with a set-up cost, a capacity and shared settings.
///
/// Each instrument bids with the best rate that a batch of its own can reach, set-up included. The
/// winner adds experiments until its batch is full or they fall well below the next bid. A batch
/// with room stays open, and bids again with no set-up to pay.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "mfed/workflow/search/planner.hpp"

namespace mfed {

/// The experiments to make next. The Plan's picks give the gain and cost of each, in the same
/// order.
struct Batch : Plan {
  std::vector<Trial> experiments{};

  /// For each experiment, the number of the plate or other batch that it is run in, from 0. A
  /// set-up cost is part of the cost of the batch's first pick. It is empty unless an instrument
  /// has a `setup_cost`, a `batch_size` or `shared` inputs.
  std::vector<Index> batches{};
};

namespace detail {

inline bool works_in_batches(const InstrumentSpec& instrument) {
  return instrument.setup_cost > 0 || instrument.batch_size || !instrument.shared.empty();
}

/// Makes one plan. It refers to the options.
template <class Planner = StudyPlanner<>>
class BatchPlanner {
 public:
  BatchPlanner(const Knowledge& known, const Options& limits, const TableEngine* engine)
      : planner_(known, engine), limits_(&limits), open_(known.spec().instruments.size()) {}

  Batch plan() {
    while (!is_full(batch_, *limits_) && batch_.stop != Stop::callback) {
      std::vector<Bid> bids;
      bids.reserve(open_.size());
      for (Index k = 0; k < std::ssize(open_); ++k) {
        bids.push_back(best_bid(k));
      }
      const auto winner = std::ranges::max_element(bids, {}, &Bid::rate);
      const Bid best = std::exchange(*winner, {});
      if (best.picks.empty()) {
        batch_.stop = out_of_budget_ ? Stop::budget : Stop::no_gain;
        if (limits_->count || batch_.picks.empty()) {
          add_note(batch_.notes, "No further batch is both within the budget and of any use.");
        }
        break;
      }
      accept(best, std::ranges::max(bids, {}, &Bid::rate).rate);
    }
    return in_order_of_batches();
  }

 private:
  struct OpenBatch {
    Index number = -1;
    Index room = 0;
    Confinement confined{};
  };

  struct Bid {
    OpenBatch batch{};
    double setup = 0;
    std::vector<Pick> picks{};  // Those that reach the rate.
    double rate = 0;
  };

  /// Plans within a batch, until a pick's own rate is under `floor(progress)`.
  std::vector<Pick> fill(const OpenBatch& batch, double setup,
                         const std::function<double(const Progress&)>& floor) {
    Options options{.count = std::min(
                        batch.room, limits_->count.value_or(kMaxPicks) - std::ssize(batch_.picks))};
    if (limits_->budget) {
      options.budget = std::max(0.0, *limits_->budget - batch_.cost - setup);
    }
    options.on_progress = [&, before = 0.0](const Progress& now) mutable {
      return now.last_gain >= floor(now) * (now.cost - std::exchange(before, now.cost));
    };
    Plan plan = planner_.plan(options, batch.confined);
    out_of_budget_ = out_of_budget_ || (limits_->budget && plan.stop == Stop::budget);
    if (plan.stop == Stop::callback && plan.picks.size() > 1 && !plan.picks.back().calibrates) {
      plan.picks.pop_back();
    }
    return std::move(plan.picks);
  }

  /// Picks that calibrate come before all others, as in any plan.
  Bid bid_for(const OpenBatch& batch, double setup) {
    Bid bid{batch, setup, fill(batch, setup, [&](const Progress& now) {
              return now.gain / (now.cost + setup) * (1 - 1e-9);
            })};
    double gain = 0;
    double cost = setup;
    for (const Pick& pick : bid.picks) {
      gain += pick.calibrates ? HUGE_VAL : pick.gain;
      cost += pick.cost;
    }
    bid.rate = bid.picks.empty() ? 0 : gain / cost;
    return bid;
  }

  /// The settings tried for a new batch are those of the first few picks of a free plan. The one
  /// that gives the best full batch bids.
  Bid best_bid(Index k) {
    constexpr Index kSettings = 4;
    const InstrumentSpec& instrument = at(planner_.known().spec().instruments, k);
    if (at(open_, k).room > 0) {
      if (Bid bid = bid_for(at(open_, k), 0); !bid.picks.empty() || instrument.shared.empty()) {
        return bid;
      }
    }
    OpenBatch fresh{.room = instrument.batch_size.value_or(kMaxPicks), .confined = {k}};
    if (instrument.shared.empty()) {
      return bid_for(fresh, instrument.setup_cost);
    }
    std::optional<OpenBatch> best;
    std::vector<std::vector<std::pair<Index, double>>> tried;
    double most = 0;
    const auto never = [](const Progress&) { return 0.0; };
    for (const Pick& lead : fill({-1, kSettings, {k}}, instrument.setup_cost, never)) {
      fresh.confined.fixed.clear();
      for (const std::string& name : instrument.shared) {
        const Index j = position_of(planner_.known().spec().inputs, name, "input");
        fresh.confined.fixed.emplace_back(j, lead.design[j]);
      }
      if (std::ranges::find(tried, fresh.confined.fixed) == tried.end()) {
        tried.push_back(fresh.confined.fixed);
        double gain = 0;
        for (const Pick& pick : fill(fresh, instrument.setup_cost, never)) {
          gain += pick.gain;
        }
        if (!best || gain > most) {
          most = gain;
          best = fresh;
        }
      }
    }
    return best ? bid_for(*best, instrument.setup_cost) : Bid();
  }

  void accept(const Bid& bid, double rival) {
    OpenBatch& batch = at(open_, bid.batch.confined.instrument) = bid.batch;
    batch.number = batch.number < 0 ? opened_++ : batch.number;
    add(batch, bid.picks, bid.setup);
    if (std::isfinite(rival) && batch_.stop != Stop::callback) {
      std::vector<Pick> more = fill(batch, 0, [&](const Progress&) { return rival / 2; });
      more.resize(more.size() == 1 && more.front().rate < rival / 2 ? 0 : more.size());
      add(batch, more, 0);
    }
  }

  void add(OpenBatch& batch, const std::vector<Pick>& picks, double setup) {
    for (Pick pick : picks) {
      planner_.assume(pick);
      pick.cost += std::exchange(setup, 0);
      pick.rate = pick.gain / pick.cost;
      batch_.batches.push_back(batch.number);
      --batch.room;
      if (!append_and_report(batch_, pick, *limits_)) {
        return;
      }
    }
  }

  Batch in_order_of_batches() const {
    Batch sorted = batch_;
    for (Index number = 0, next = 0; number < opened_; ++number) {
      for (Index i = 0; i < std::ssize(batch_.picks); ++i) {
        if (at(batch_.batches, i) == number) {
          at(sorted.picks, next) = at(batch_.picks, i);
          at(sorted.batches, next++) = number;
        }
      }
    }
    return sorted;
  }

  Planner planner_;
  const Options* limits_;
  std::vector<OpenBatch> open_;  // For each instrument.
  Index opened_ = 0;
  bool out_of_budget_ = false;
  Batch batch_;
};

/// The experiments to make next, without their trials. `engine` may be null.
template <class = void>
Batch plan_study(const Knowledge& known, const Options& limits, const TableEngine* engine) {
  return std::ranges::any_of(known.spec().instruments, works_in_batches)
             ? BatchPlanner<>(known, limits, engine).plan()
             : Batch{StudyPlanner<>(known, engine).plan(limits)};
}

}  // namespace detail
}  // namespace mfed
