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
  explicit TableProblem(const Run& run)
      : candidates_(run.load("candidates")),
        designs_(run.load("designs")),
        outcomes_(run.load("outcomes")),
        parameters_(run.load("length_and_noise")) {
    const Eigen::MatrixXd instruments = run.load("instruments");
    for (const auto& row : instruments.rowwise()) {
      instruments_.push_back({.zeta = row[0], .cost = row[1]});
    }
    const Eigen::VectorXd used = run.load("used");
    for (const double instrument : used) {
      const auto k = static_cast<mfed::Index>(instrument);
      fidelities_.emplace_back(instruments(k, 0), k);
    }
  }

  [[nodiscard]] mfed::Index observations() const { return designs_.rows(); }
  [[nodiscard]] const Eigen::MatrixXd& candidates() const { return candidates_; }
  [[nodiscard]] const mfed::Instruments& instruments() const { return instruments_; }

  [[nodiscard]] mfed::Matern52 kernel() const { return {.lengthscale = parameters_[0]}; }
  [[nodiscard]] mfed::GaussianProcessOptions options() const {
    return {.noise_variance = parameters_[1]};
  }

  /// Factorises anew on each call, so that a workload's time includes that.
  template <mfed::Model M>
  [[nodiscard]] M conditioned(M model) const {
    model.observe(designs_, outcomes_, fidelities_);
    return model;
  }

  [[nodiscard]] mfed::GaussianProcess<mfed::Matern52> posterior() const {
    return conditioned(mfed::GaussianProcess{kernel(), options()});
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
