/// @file
/// Joins a study and its tables.
#include "mfed/study/problem.hpp"

#include <algorithm>

namespace cli {

std::vector<std::filesystem::path> Problem::files() const {
  std::vector<std::filesystem::path> paths{study.file, study.candidates};
  if (study.observations) {
    paths.push_back(*study.observations);
  }
  return paths;
}

mfed::Options Problem::options() const {
  mfed::Options result{.repeats = study.repeats, .seed = study.seed};
  for (const Observation& row : observations.rows) {
    if (row.candidate && row.status == Status::pending) {
      result.pending.push_back({*row.candidate, row.instrument});
    }
    if (row.candidate && (row.status == Status::failed || !study.repeats)) {
      result.excluded.push_back({*row.candidate, row.instrument});
    }
  }
  return result;
}

Problem read_problem(const std::filesystem::path& study) {
  Problem problem{.study = read_study(study)};
  problem.candidates = read_candidates(problem.study, problem.notes);
  problem.observations = read_observations(problem.study, problem.candidates, problem.notes);
  for (std::size_t k = 0; k < problem.study.fidelities.size(); ++k) {
    const FidelitySpec& fidelity = problem.study.fidelities[k];
    const std::string key = mfed::detail::concat("fidelities[", k, "].zeta");
    problem.instruments.push_back({.name = fidelity.name,
                                   .zeta = given(fidelity.zeta, problem.study, key),
                                   .cost = problem.candidates.costs[k]});
  }
  return problem;
}

Measurements measurements(const Problem& problem) {
  const std::vector<Observation>& rows = problem.observations.rows;
  const Index count = std::ranges::count(rows, Status::measured, &Observation::status);
  Measurements result{.designs = Eigen::MatrixXd(count, problem.candidates.designs.cols()),
                      .outcomes = Eigen::VectorXd(count)};
  for (const Observation& row : rows) {
    if (row.status == Status::measured) {
      result.designs.row(std::ssize(result.fidelities)) = row.design;
      result.outcomes[std::ssize(result.fidelities)] = row.outcome;
      result.fidelities.push_back(problem.fidelity(row));
    }
  }
  return result;
}

}  // namespace cli
