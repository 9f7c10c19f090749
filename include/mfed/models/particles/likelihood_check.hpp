/// @file
/// Tests that a likelihood's `sample` and `log_density` describe the same distribution.
///
/// Take a few values of theta, and draw an outcome from one of them at random. If the two members
/// agree, that one is a draw from the posterior over the few, so its rank there is uniform: by its
/// likelihood, and by each parameter. That holds exactly for any type of outcome, and whatever
/// terms without theta the density leaves out.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "mfed/models/likelihoods/requirements.hpp"
#include "mfed/models/particles/particle_cloud.hpp"
#include "mfed/models/particles/prior.hpp"

namespace mfed {

/// What `check_likelihood` found.
struct LikelihoodCheck {
  bool agrees = true;     ///< False if `sample` and `log_density` plainly disagree.
  std::string message{};  ///< Where and how they disagree; empty if they do not.
};

namespace detail {

/// Draws an outcome at one theta, and gives its log density at each of some others.
using DensitiesOfDraw =
    FunctionRef<Eigen::VectorXd(Index source, const std::vector<Index>& judges, Rng&)>;

template <class T = double>
class RankTest {
 public:
  /// `thetas` must outlive it.
  explicit RankTest(const std::vector<Eigen::VectorXd>& thetas)
      : thetas_(&thetas), sums_(static_cast<std::size_t>(1 + thetas.front().size())) {}

  /// A phrase that says what is wrong, or nothing.
  std::string run(DensitiesOfDraw densities, Index draws, Rng& rng) {
    std::vector<Index> all(thetas_->size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<Index> few;
    for (Index draw = 0; draw < draws; ++draw) {
      if (draw % 128 == 0) {
        few = rivals(densities(rng.below(std::ssize(all)), all, rng), rng);
      }
      const Index source = rng.below(std::ssize(few));
      const Vector<T> values = densities(at(few, source), few, rng);
      if (values[source] == kImpossible) {
        return "log_density rules out an outcome for the very parameters that drew it";
      }
      add_ranks(values, few, source, rng);
    }
    return verdict(draws);
  }

 private:
  /// Traits that agree pass this many standard errors in under one test in a million.
  static constexpr double kPlain = 5.5;

  /// Some thetas that could all have given one outcome. Ranks among others would say nothing.
  static std::vector<Index> rivals(const Vector<T>& values, Rng& rng) {
    std::vector<T> sorted(values.begin(), values.end());
    std::ranges::partial_sort(sorted, sorted.begin() + 4, std::greater{});
    std::vector<Index> nearby;
    for (Index j = 0; j < values.size(); ++j) {
      if (values[j] >= std::min(sorted[0] - 6, sorted[3])) {
        nearby.push_back(j);
      }
    }
    std::vector<Index> few(32);
    std::ranges::generate(few, [&] { return at(nearby, rng.below(std::ssize(nearby))); });
    return few;
  }

  void add_ranks(const Vector<T>& values, const std::vector<Index>& few, Index source, Rng& rng) {
    const T largest = values.maxCoeff();
    const Vector<T> weights = values.unaryExpr([&](T value) { return std::exp(value - largest); });
    const T total = weights.sum();
    for (Index k = 0; k < std::ssize(sums_); ++k) {
      const auto key = [&](Index j) {
        return k == 0 ? values[j] : at(*thetas_, at(few, j))[k - 1];
      };
      const T own = key(source);
      const double tie = rng.uniform();
      double below = 0;
      for (Index j = 0; j < values.size(); ++j) {
        below += weights[j] * (key(j) < own ? 1 : (key(j) == own ? tie : 0));
      }
      // Legendre polynomials of the rank, each with mean 0 and variance 1.
      const double rank = 2 * below / total - 1;
      at(sums_, k)[0] += std::numbers::sqrt3 * rank;
      at(sums_, k)[1] += std::sqrt(1.25) * (3 * rank * rank - 1);
    }
  }

  std::string verdict(Index draws) const {
    const double limit = kPlain * std::sqrt(static_cast<double>(draws));
    const auto size = [&](Index k, Index order) { return std::abs(at(at(sums_, k), order)); };
    Index worst = 1;
    bool plain = false;
    for (Index k = 0; k < std::ssize(sums_); ++k) {
      worst = k > 0 && size(k, 0) > size(worst, 0) ? k : worst;
      plain = plain || std::max(size(k, 0), size(k, 1)) > limit;
    }
    if (size(worst, 0) > std::max(limit, size(0, 0))) {
      return concat("log_density favours ", at(sums_, worst)[0] > 0 ? "lower" : "higher",
                    " values of theta[", worst - 1, "] than those that drew the outcomes. Compare ",
                    "their means, and keep every term of the density that depends on theta");
    }
    if (size(0, 0) > limit) {
      return concat("the outcomes scatter ", sums_.front()[0] < 0 ? "more" : "less",
                    " than log_density says. Look for a lost factor such as 1/2, or a variance in ",
                    "place of a standard deviation");
    }
    return plain ? "the outcomes do not have the distribution that log_density says" : "";
  }

  const std::vector<Eigen::VectorXd>* thetas_;
  std::vector<std::array<double, 2>> sums_;  // For the likelihood, and then each parameter.
};

/// A sentence if the traits plainly disagree at a design for some thetas, and otherwise nothing.
template <class L>
std::string disagreement(const L& likelihood, const std::vector<Eigen::VectorXd>& thetas,
                         const Point& x, Fidelity fidelity, Index draws, Rng& rng) {
  const std::string fault = blame_likelihood(x, [&] {
    std::vector<State<L>> states;
    states.reserve(thetas.size());
    for (const Eigen::VectorXd& theta : thetas) {
      states.push_back(state_of(likelihood, theta, x, fidelity));
    }
    const auto densities = [&](Index source, const std::vector<Index>& judges, Rng& random) {
      const auto y = draw_outcome(likelihood, at(states, source), x, fidelity, random);
      Eigen::VectorXd values(std::ssize(judges));
      for (Index k = 0; k < values.size(); ++k) {
        const State<L>& state = at(states, at(judges, k));
        values[k] = call_member(kCallLogDensity, fidelity, likelihood, y, state, x);
        if (std::isnan(values[k]) || values[k] == -kImpossible) {
          reject_log_density(values[k], at(thetas, at(judges, k)), x);
        }
      }
      return values;
    };
    return RankTest<>(thetas).run(densities, draws, rng);
  });
  return fault.empty() ? fault
                       : concat("The likelihood's sample and log_density disagree at the design ",
                                describe(x), ", so its gains are wrong: ", fault, ".");
}

}  // namespace detail

/// Tests by simulation that a likelihood's `sample` and `log_density` agree. Traits that agree fail
/// with a chance of about one in a million at a design. A simulator has no density, and passes.
/// @param likelihood Has likelihood_traits.
/// @param prior Gives the parameters that are tried.
/// @param designs One to a row. The test sees most where an outcome says much about the parameters.
/// @param fidelity Is passed to the members that take one.
/// @throws NumericalError if a log density is NaN or plus infinity.
template <class L, PriorDistribution P>
LikelihoodCheck check_likelihood(const L& likelihood, const P& prior, const Points& designs,
                                 Fidelity fidelity = {}) {
  detail::require_likelihood<L>();
  detail::check_points(designs, detail::kAnyDimension, "design");
  detail::check_fidelity(fidelity);
  if (designs.rows() == 0) {
    detail::reject("there are no designs at which to check the likelihood");
  }
  LikelihoodCheck check;
  if constexpr (Likelihood<L> && !detail::Simulator<L>) {
    const detail::BoundsTransform bounds(prior);
    Rng rng;
    std::vector<Eigen::VectorXd> thetas(2048);
    for (Eigen::VectorXd& theta : thetas) {
      bounds.to_parameters(bounds.to_free(prior.sample(rng)), theta);
    }
    for (Index row = 0; row < designs.rows() && check.agrees; ++row) {
      check.message =
          detail::disagreement(likelihood, thetas, designs.row(row), fidelity, 16'384, rng);
      check.agrees = check.message.empty();
    }
  }
  return check;
}

}  // namespace mfed
