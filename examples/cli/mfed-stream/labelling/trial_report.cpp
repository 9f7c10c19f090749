#include <algorithm>
#include <cmath>
#include <functional>
#include <ostream>

#include "mfed-stream/labelling/trials.hpp"
#include "mfed/io/atomic_write.hpp"
#include "support/common.hpp"
#include "support/write/format.hpp"

namespace stream {
namespace {

struct SeedMean {
  double mean = 0;
  double error = 0;  // The standard error; 0 for one seed.
};

SeedMean over_seeds(const std::vector<SeedTrials>& seeds,
                    const std::function<double(const SeedTrials&)>& value) {
  const auto count = static_cast<double>(seeds.size());
  double mean = 0;
  for (const SeedTrials& seed : seeds) {
    mean += value(seed) / count;
  }
  double squares = 0;
  for (const SeedTrials& seed : seeds) {
    squares += std::pow(value(seed) - mean, 2);
  }
  return {mean, std::sqrt(squares / count / std::max(count - 1, 1.0))};
}

SeedMean accuracy_at(const std::vector<SeedTrials>& seeds, std::size_t trial, std::size_t mark) {
  return over_seeds(seeds,
                    [&](const SeedTrials& seed) { return seed.trials[trial].accuracy[mark]; });
}

/// The sample size that `share` of a trial's labels fell below.
double sample_size_quantile(const Trial& trial, double share) {
  std::vector<double> sizes = trial.sample_sizes;
  std::ranges::sort(sizes);
  return sizes.empty() ? 0
                       : sizes[static_cast<std::size_t>(share * static_cast<double>(sizes.size()))];
}

support::ResultTable spend_table(const LabellingSetup& setup,
                                 const std::vector<SeedTrials>& seeds) {
  constexpr std::array<std::size_t, 5> kShown{0, 2, 3, 5, kSpendShares.size() - 1};
  std::vector<std::string> columns{"posterior", "strategy"};
  for (const std::size_t mark : kShown) {
    columns.push_back("at " + support::format_number(kSpendShares[mark] * setup.budget));
  }
  support::ResultTable table(columns);
  for (std::size_t i = 0; i < seeds.front().trials.size(); ++i) {
    const Trial& first = seeds.front().trials[i];
    std::vector<support::ResultCell> row{first.posterior, first.strategy};
    for (const std::size_t mark : kShown) {
      const auto [mean, error] = accuracy_at(seeds, i, mark);
      row.emplace_back(to_tenths(mean) + (seeds.size() > 1 ? " (" + to_tenths(error) + ")" : ""));
    }
    table.add_row(row);
  }
  return table;
}

support::ResultTable purchase_table(const std::vector<SeedTrials>& seeds) {
  support::ResultTable table{"posterior", "strategy", "cheap", "dear", "median size", "5% size"};
  for (std::size_t i = 0; i < seeds.front().trials.size(); ++i) {
    const auto mean = [&](const auto& value) {
      const auto of_seed = [&](const SeedTrials& seed) { return value(seed.trials[i]); };
      return std::round(10 * over_seeds(seeds, of_seed).mean) / 10;
    };
    table.add_row({seeds.front().trials[i].posterior, seeds.front().trials[i].strategy,
                   mean([](const Trial& trial) { return trial.labels[0]; }),
                   mean([](const Trial& trial) { return trial.labels[1]; }),
                   mean([](const Trial& trial) { return sample_size_quantile(trial, 0.5); }),
                   mean([](const Trial& trial) { return sample_size_quantile(trial, 0.05); })});
  }
  return table;
}

support::ResultTable trial_table(const LabellingSetup& setup,
                                 const std::vector<SeedTrials>& seeds) {
  support::ResultTable table{"posterior", "strategy", "seed", "spend", "accuracy"};
  for (const SeedTrials& seed : seeds) {
    for (const Trial& trial : seed.trials) {
      for (std::size_t mark = 0; mark < kSpendShares.size(); ++mark) {
        table.add_row({trial.posterior, trial.strategy, seed.seed,
                       kSpendShares[mark] * setup.budget, trial.accuracy[mark]});
      }
    }
  }
  return table;
}

/// A plot for each posterior, all on one scale.
support::Figure spend_figure(const std::string& title, const LabellingSetup& setup,
                             const std::vector<SeedTrials>& seeds) {
  const std::vector<Trial>& trials = seeds.front().trials;
  support::Range range{100, 0};
  for (std::size_t i = 0; i < trials.size() * kSpendShares.size(); ++i) {
    const auto [mean, error] = accuracy_at(seeds, i % trials.size(), i / trials.size());
    range = {std::min(range.low, mean - error - 1), std::max(range.high, mean + error + 1)};
  }
  support::Figure figure = row_of_plots(title + ", with simulated annotators");
  for (std::size_t i = 0; i < trials.size();) {
    const std::string& posterior = trials[i].posterior;
    support::Plot plot({.title = posterior,
                        .x = {.label = "spend"},
                        .y = {.label = "held-out accuracy", .unit = "%", .limits = range},
                        .width = 340,
                        .height = 320});
    for (; i < trials.size() && trials[i].posterior == posterior; ++i) {
      std::array<support::Plot::Values, 4> series;
      auto& [spend, middle, low, high] = series;
      for (std::size_t mark = 0; mark < kSpendShares.size(); ++mark) {
        const auto [mean, error] = accuracy_at(seeds, i, mark);
        spend.push_back(kSpendShares[mark] * setup.budget);
        middle.push_back(mean);
        low.push_back(mean - error);
        high.push_back(mean + error);
      }
      plot.band(spend, low, high, {.label = trials[i].strategy, .opacity = 0.12});
      plot.line(spend, middle, {.label = trials[i].strategy});
    }
    figure.add(plot);
  }
  return figure;
}

}  // namespace

void report_trials(const std::string& title, const LabellingSetup& setup,
                   const std::vector<SeedTrials>& seeds, const std::filesystem::path& folder,
                   std::ostream& results) {
  support::Report report(title);
  results << title << '\n';
  for (std::size_t k = 0; k < setup.annotators.size(); ++k) {
    const SimulatedAnnotator& annotator = setup.annotators[k];
    const SeedMean zeta = over_seeds(seeds, [&](const SeedTrials& seed) { return seed.zetas[k]; });
    const std::string note = support::concat(
        "The simulated ", k == 0 ? "cheap" : "expensive", " annotator is wrong ",
        support::format_number(100 * annotator.wrong), "% of the time and costs ", annotator.cost,
        ". Its calibrated zeta is ", support::format_number(zeta.mean, 2), ".");
    results << note << '\n';
    report.note(note);
  }
  const support::Figure figure = spend_figure(title, setup, seeds);
  report.figure(figure);
  show("Held-out accuracy in % at each spend: the mean over seeds (its standard error)",
       spend_table(setup, seeds), report, results);
  show("Labels bought, and the effective sample size after a label", purchase_table(seeds), report,
       results);
  mfed::atomic_write(folder / "runs.csv", csv_text(trial_table(setup, seeds)));
  figure.save(folder / "accuracy.svg");
  report.save(folder / "report.html");
  results << "\nThe tables and the plot are in " << (folder / "report.html").string() << ".\n";
}

}  // namespace stream
