/// @file
/// What the workloads of the design engine share. design_problem.py is the peers' side.
#pragma once

#include <string>
#include <vector>

#include "benchmarks/harness.hpp"
#include "mfed/mfed.hpp"

namespace benchmark {

/// A Gaussian process with observations, and a table of candidates.
class TableProblem {
 public:
  /// Takes the first `observations` of those generated.
  TableProblem(const Run& run, mfed::Index observations)
      : candidates_(run.load("candidates")),
        designs_(run.load("designs").topRows(observations)),
        outcomes_(run.load("outcomes").topRows(observations)),
        parameters_(run.load("length_and_noise")) {
    const Eigen::VectorXd zetas = run.load("zetas").topRows(observations);
    fidelities_.assign(zetas.begin(), zetas.end());
    const Eigen::MatrixXd instruments = run.load("instruments");
    for (const auto& row : instruments.rowwise()) {
      instruments_.push_back({.zeta = row[0], .cost = row[1]});
    }
  }

  [[nodiscard]] const Eigen::MatrixXd& candidates() const { return candidates_; }
  [[nodiscard]] const mfed::Instruments& instruments() const { return instruments_; }

  /// Factorises anew on each call, so that a workload's time includes that.
  [[nodiscard]] mfed::GaussianProcess<mfed::Matern52> posterior() const {
    mfed::GaussianProcess model{mfed::Matern52{.lengthscale = parameters_[0]},
                                {.noise_variance = parameters_[1]}};
    model.observe(designs_, outcomes_, fidelities_);
    return model;
  }

 private:
  Eigen::MatrixXd candidates_;
  Eigen::MatrixXd designs_;
  Eigen::VectorXd outcomes_;
  Eigen::VectorXd parameters_;
  std::vector<mfed::Fidelity> fidelities_;
  mfed::Instruments instruments_;
};

/// Saves the answer "picks": a row of index, instrument and rate for each.
template <class Pick>
void save_picks(const Run& run, const std::vector<Pick>& picks) {
  Eigen::MatrixXd rows(std::ssize(picks), 3);
  for (mfed::Index row = 0; const Pick& pick : picks) {
    rows.row(row++) << static_cast<double>(pick.index),
        static_cast<double>(pick.fidelity.instrument), pick.rate;
  }
  run.save("picks", rows);
}

}  // namespace benchmark
