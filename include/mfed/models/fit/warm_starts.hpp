/// @file
/// Lets a fit start each of its optimisations where an earlier fit, to nearly the same readings,
/// ended.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "mfed/numeric/optimise.hpp"

namespace mfed::detail {

/// Where the optimisations of one fit ended: for each kind of problem, in the order run.
using Optima = std::map<std::string, std::vector<Optimum>>;

/// Matches a fit's optimisations to those of an earlier one. A wrong match is only a poor start.
class WarmStarts {
 public:
  /// It refers to `earlier`, which may be null.
  explicit WarmStarts(const Optima* earlier) : earlier_(earlier) {}

  /// As `maximise_bfgs`. Problems of one `kind` have the same coordinates.
  template <class = void>
  Optimum maximise(const std::string& kind, SmoothFunction function, Optimum start,
                   double tolerance) {
    std::vector<Optimum>& ends = ends_[kind];
    if (earlier_ != nullptr) {
      const auto known = earlier_->find(kind);
      if (known != earlier_->end() && ends.size() < known->second.size() &&
          known->second[ends.size()].converged) {
        start = known->second[ends.size()];
      }
    }
    return ends.emplace_back(maximise_bfgs(function, std::move(start), tolerance));
  }

  const Optima& ends() const { return ends_; }

 private:
  const Optima* earlier_;
  Optima ends_;
};

}  // namespace mfed::detail
