/// @file
/// The options of `score`, `suggest`, `plan` and `run`.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "mfed/core/fidelity.hpp"

namespace mfed {

/// A candidate on an instrument. Both count from 0.
struct Experiment {
  Index index = 0;
  Index instrument = kAnyInstrument;  ///< In a list of exclusions, the default means all of them.

  friend bool operator==(const Experiment&, const Experiment&) = default;
};

/// How far a plan or a run has come.
struct Progress {
  Index picks = 0;
  double gain = 0;       ///< Of all picks so far.
  double cost = 0;       ///< Of all picks so far.
  double last_gain = 0;  ///< Of the latest pick.
};

/// For `score`, `suggest`, `plan` and `run`.
struct Options {
  /// The most experiments to choose. `plan` and `run` need this, the budget or both.
  std::optional<Index> count{};

  /// What may still be spent. Pending experiments are taken to be paid for.
  std::optional<double> budget{};

  /// Whether a candidate may be chosen again on the same instrument. The engine does not know which
  /// candidates the model has observed already: list those in `excluded`.
  bool repeats = true;

  /// Experiments under way. Their gain is counted as made, and without repeats they are not
  /// offered.
  std::vector<Experiment> pending{};

  /// Experiments that are never offered.
  std::vector<Experiment> excluded{};

  /// For the outcomes that a plan simulates. Gaussian models need none.
  std::uint64_t seed = 0;

  /// Called after each pick of a plan, and after each observation of a run. Return false to stop.
  std::function<bool(const Progress&)> on_progress{};
};

namespace detail {

/// The most experiments in one plan or run.
inline constexpr Index kMaxPicks = 10'000;

inline void check_limits(const Options& options) {
  if (options.count && (*options.count < 0 || *options.count > kMaxPicks)) {
    reject("the count is ", *options.count, "; it must be from 0 to ", kMaxPicks);
  }
  if (options.budget) {
    check_not_negative(*options.budget, "the budget");
  }
}

inline void require_limit(const Options& options) {
  check_limits(options);
  if (!options.count && !options.budget) {
    reject("give a count or a budget to say when to stop");
  }
}

/// The most that the next experiment may cost. The slack lets three of 0.1 fit into 0.3.
inline double spending_limit(const Options& options, double spent) {
  return options.budget ? *options.budget * (1 + 1e-12) - spent
                        : std::numeric_limits<double>::infinity();
}

}  // namespace detail
}  // namespace mfed
