/// @file
/// Strategies that buy simulated labels for one trained model, and how their results are shown.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

#include "mfed-stream/experiments/results.hpp"

namespace stream {

/// An annotator that gives the true class, or at the rate `wrong` any other.
struct SimulatedAnnotator {
  std::string name{};
  double wrong = 0;
  double cost = 1;
};

/// Who can be asked for labels, and what may be spent on them.
struct LabellingSetup {
  std::array<SimulatedAnnotator, 2> annotators{};  ///< The cheap one, then the expensive.
  double budget = 0;
};

/// The shares of the budget at which accuracy is measured.
inline constexpr std::array kSpendShares{0.0, 0.05, 0.1, 0.2, 0.4, 0.6, 1.0};

/// What one strategy did with one posterior.
struct Trial {
  std::string posterior{};
  std::string strategy{};
  std::vector<double> accuracy{};      ///< In per cent, at each of kSpendShares.
  std::array<double, 2> labels{};      ///< Bought from each annotator.
  std::vector<double> sample_sizes{};  ///< The effective number of particles after each label.
};

/// The trials of one seed. Every seed has the same ones, in the same order.
struct SeedTrials {
  std::uint64_t seed = 0;
  std::array<double, 2> zetas{};
  std::vector<Trial> trials{};
};

/// Calibrates the annotators on the held-out source, buys labels for the target's training frames,
/// and scores the held-out target.
SeedTrials run_trials(const Task& task, const ecbnn::Model<>& model, const LabellingSetup& setup,
                      std::uint64_t seed);

/// Prints the tables, and writes runs.csv, accuracy.svg and report.html into `folder`.
void report_trials(const std::string& title, const LabellingSetup& setup,
                   const std::vector<SeedTrials>& seeds, const std::filesystem::path& folder,
                   std::ostream& results);

}  // namespace stream
