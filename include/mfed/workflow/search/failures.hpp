/// @file
/// Learns where experiments fail.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <vector>

#include "mfed/workflow/model/success_chance.hpp"
#include "mfed/workflow/search/pareto.hpp"

namespace mfed::detail {

/// Where one instrument gives results.
struct Success {
  SuccessChance chance{};  ///< Empty if nothing has failed.
  double highest = 1;      ///< The greatest chance of a candidate that has not been tried.
};

/// For each design that has been tried, whether any try worked.
using Tries = std::map<std::vector<double>, bool>;

/// At a design that has been tried, the chance is 1 or 0. Of many tries the classifier sees a
/// sample, which keeps the share of failures unless that would leave it very few.
template <class = void>
Success learn_success(const Problem& problem, const std::shared_ptr<const Tries>& tries) {
  constexpr Index kSample = 500;
  constexpr Index kFewest = 20;
  std::vector<std::vector<double>> designs;
  std::array<std::vector<Index>, 2> rows;  // Those that failed, and those that worked.
  for (const auto& [design, worked] : *tries) {
    rows.at(worked ? 1 : 0).push_back(std::ssize(designs));
    designs.push_back(design);
  }
  if (rows[0].empty()) {
    return {};
  }
  for (std::vector<Index>& each : rows) {
    each = evenly(each, std::max(kFewest, std::ssize(each) * kSample / std::ssize(designs)));
  }
  Eigen::VectorXd outcomes = Eigen::VectorXd::Ones(std::ssize(rows[0]) + std::ssize(rows[1]));
  outcomes.head(std::ssize(rows[0])).setZero();
  rows[0].insert(rows[0].end(), rows[1].begin(), rows[1].end());
  const Eigen::MatrixXd& candidates = problem.candidates();
  const SuccessChance model =
      fit_success_chance(problem.spec().inputs, *scale_domain(problem),
                         gather(stack_rows(designs, candidates.cols()), rows[0]), outcomes);
  const auto chance = [tries, model](const Points& points) {
    Eigen::VectorXd each = model(points);
    for (Index i = 0; i < points.rows(); ++i) {
      if (const auto found = tries->find({points.row(i).begin(), points.row(i).end()});
          found != tries->end()) {
        each[i] = found->second ? 1 : 0;
      }
    }
    return each;
  };
  const Eigen::ArrayXd all = chance(candidates);
  return {chance, std::max(1e-9, (all < 1).select(all, 0).maxCoeff())};
}

/// One for each instrument.
template <class = void>
std::vector<Success> learn_failures(const Problem& problem, const Records& records) {
  std::vector<Success> chances(problem.instruments().size());
  if (problem.is_settled() || problem.candidates().rows() == 0 ||
      std::ranges::none_of(records, &TrialRecord::has_failed)) {
    return chances;
  }
  for (Index k = 0; k < std::ssize(chances); ++k) {
    const auto tries = std::make_shared<Tries>();
    for (const TrialRecord& record : records) {
      if (record.instrument == k || record.instrument == kAnyInstrument) {
        bool& worked = (*tries)[{record.design.begin(), record.design.end()}];
        worked = worked || record.is_measured();
      }
    }
    at(chances, k) = learn_success(problem, tries);
  }
  return chances;
}

}  // namespace mfed::detail
