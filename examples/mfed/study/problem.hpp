/// @file
/// A study with its tables read, in the library's terms.
#pragma once

#include <filesystem>
#include <vector>

#include "mfed/design/options.hpp"
#include "mfed/study/tables.hpp"

namespace cli {

struct Problem {
  Study study{};
  Candidates candidates{};
  Observations observations{};
  mfed::Instruments instruments{};
  Notes notes{};  ///< About the tables.

  /// The files that were read.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;

  /// What the observations say is pending, failed or used up, with the study's seed and repeats.
  [[nodiscard]] mfed::Options options() const;

  [[nodiscard]] mfed::Fidelity fidelity(const Observation& row) const {
    return {at(instruments, row.instrument).zeta, row.instrument};
  }
};

/// @throws mfed::InputError naming the file and the place in it.
Problem read_problem(const std::filesystem::path& study);

/// The observations that have a result.
struct Measurements {
  Eigen::MatrixXd designs{};
  Eigen::VectorXd outcomes{};
  std::vector<mfed::Fidelity> fidelities{};
};

Measurements measurements(const Problem& problem);

}  // namespace cli
