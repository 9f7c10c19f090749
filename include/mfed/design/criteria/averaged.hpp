/// @file
/// Any criterion, for a weighted set of models.
///
/// The gain is the weighted mean of the members' gains. A variance criterion also counts the drop
/// in the spread between the members' means: for each quantity q, Cov(y, q)^2 / Var(y) with the
/// covariance taken over the members, which is what the best linear use of the reading y removes.
#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "mfed/design/criteria/variance_criteria.hpp"

namespace mfed {
namespace detail {

/// Such as a Mixture.
template <class M>
concept WeightedModels = requires(const M& model, const Points& designs) {
  { model.members().front() };
  { model.weights() } -> std::convertible_to<Eigen::VectorXd>;
  { model.latent(designs).mean } -> std::convertible_to<Eigen::MatrixXd>;
  { model.readings(designs, Fidelity()).moments() } -> std::same_as<Prediction>;
};

/// The drop in the spread between the members, for each of some readings. `products` holds the
/// inner products of the members' means over the quantities.
template <class Readings>
Eigen::VectorXd spread_drops(const Readings& each, const Eigen::MatrixXd& products) {
  const Prediction all = each.moments();
  Eigen::MatrixXd lean = each.mean;
  for (Index m = 0; m < lean.cols(); ++m) {
    lean.col(m) = each.weights[m] * (lean.col(m) - all.mean);
  }
  return quadratic_forms(lean, products).cwiseQuotient(all.variance);
}

/// `means` has the members' means at the points, a column each. The result is as `spread_drops`
/// takes it.
template <class = void>
Eigen::MatrixXd spread_products(const Quantities& wanted, Eigen::MatrixXd means) {
  means.colwise() -= Eigen::VectorXd(means.col(0));
  if (wanted.summed) {
    means = wanted.weights.transpose().lazyProduct(means).eval();
  } else {
    means.array().colwise() *= wanted.weights.array().sqrt();
  }
  return means.transpose().lazyProduct(means);
}

/// Returns a function that adds to a table of gains the drop in the spread between the members.
template <class C, WeightedModels M>
std::function<void(Gains&, const Points&, std::span<const Fidelity>)> spread_gains(
    const C& criterion, const M& model, const Points& domain) {
  if constexpr (VarianceCriterion<C>) {
    if (model.weights().size() > 1 && domain.rows() > 0) {
      const Quantities wanted = quantities_of(criterion, domain);
      return [&model, products = spread_products(wanted, model.latent(wanted.points).mean)](
                 Gains& gains, const Points& designs, std::span<const Fidelity> fidelities) {
        parallel_blocks(designs.rows(), 4096, [&](Index first, Index count) {
          for (Index k = 0; k < gains.value.cols(); ++k) {
            gains.value.col(k).segment(first, count) += spread_drops(
                model.readings(designs.middleRows(first, count), at(fidelities, k)), products);
          }
        });
      };
    }
  }
  return [](Gains&, const Points&, std::span<const Fidelity>) {};
}

/// The weighted mean of `gains_of(member)`, with the first member's notes.
template <std::invocable<Index> GainsOf>
Gains mean_gains(const Eigen::VectorXd& weights, const GainsOf& gains_of) {
  Gains mean = gains_of(0);
  mean.value *= weights[0];
  for (Index m = 1; m < weights.size(); ++m) {
    mean.value += weights[m] * gains_of(m).value;
  }
  return mean;
}

}  // namespace detail

/// Applies a criterion that aims at a goal to a Mixture, as in `Averaged{Maximum{}}`.
template <class C>
struct Averaged {
  C criterion{};

  template <detail::WeightedModels M>
  Scorer prepare(const M& model, const Points& domain) const {
    std::vector<Scorer> scorers;
    scorers.reserve(model.members().size());
    for (const auto& member : model.members()) {
      scorers.push_back(criterion.prepare(member, domain));
    }
    return [&model, scorers, add_spread = detail::spread_gains(criterion, model, domain)](
               const Points& designs, std::span<const Fidelity> fidelities) {
      Gains gains = detail::mean_gains(
          model.weights(), [&](Index m) { return detail::at(scorers, m)(designs, fidelities); });
      add_spread(gains, designs, fidelities);
      return gains;
    };
  }
};

template <class C>
Averaged(C) -> Averaged<C>;

namespace detail {

template <class C>
inline constexpr bool kReadsPosteriorOnly<Averaged<C>> = kReadsPosteriorOnly<C>;

/// Keeps a VarianceTable for each member, and follows the members' means from pick to pick too.
template <VarianceCriterion C>
class GainTable<Averaged<C>> {
 public:
  explicit GainTable(const Averaged<C>& averaged) : criterion_(&averaged.criterion) {}

  template <WeightedModels M>
  Gains gains(const Lookahead<M>& ahead, const Offers& offers) {
    return values(ahead.model(), offers, /*may_bound=*/false);
  }

  template <WeightedModels M>
  std::optional<Gains> bounds(const Lookahead<M>& ahead, const Offers& offers) {
    if (offers.size() < VarianceTable<>::kFewestToBound) {
      return std::nullopt;
    }
    Gains bounds = values(ahead.model(), offers, /*may_bound=*/true);
    const bool exact = std::ranges::all_of(tables_, &VarianceTable<>::is_exact);
    return exact ? std::nullopt : std::optional(std::move(bounds));
  }

  template <WeightedModels M>
  Eigen::MatrixXd gains_above(const Lookahead<M>& ahead, const Points& designs,
                              std::span<const Fidelity> fidelities,
                              const Eigen::MatrixXd& /*floor*/) {
    const M& model = ahead.model();
    Eigen::MatrixXd gains = Eigen::MatrixXd::Zero(designs.rows(), std::ssize(fidelities));
    std::vector<Eigen::MatrixXd> variances(tables_.size(), gains);
    for (Index k = 0; k < gains.cols(); ++k) {
      const auto readings = model.readings(designs, at(fidelities, k));
      gains.col(k) = spread_drops(readings, products_);
      for (Index m = 0; m < std::ssize(tables_); ++m) {
        at(variances, m).col(k) = readings.variance.col(m);
      }
    }
    for (Index m = 0; m < std::ssize(tables_); ++m) {
      gains += model.weights()[m] *
               at(tables_, m).exact(at(model.members(), m), designs, fidelities, at(variances, m));
    }
    return gains;
  }

  template <WeightedModels M>
  void foresee(const M& model, const Offers& offers, const Pick& pick) {
    if (tables_.empty()) {
      return;
    }
    const auto reading = model.readings(as_row(pick.design), pick.fidelity);
    const Eigen::VectorXd told = reading.anticipated();
    for (Index m = 0; m < std::ssize(tables_); ++m) {
      const auto& member = at(model.members(), m);
      const Eigen::MatrixXd loadings = at(tables_, m).foresee(member, offers, pick);
      if (tables_.size() > 1) {
        const Loading of_points = loading_of(member, at(tables_, m).wanted().points, {}, pick);
        const double score = (told[m] - reading.mean(0, m)) / of_points.sd;
        at_points_.col(m) += score * of_points.values;
        at(means_, m) += score * loadings;
      }
    }
  }

 private:
  template <WeightedModels M>
  void start(const M& model, const Offers& offers) {
    const Quantities wanted = quantities_of(*criterion_, offers.whole().candidates());
    wanted.check(offers.candidates());
    means_.assign(model.members().size(), Eigen::MatrixXd(offers.size(), offers.instruments()));
    std::vector<Eigen::MatrixXd> variances = means_;
    for (Index k = 0; k < offers.instruments(); ++k) {
      const auto readings = model.readings(offers.candidates(), offers.fidelity(k));
      for (Index m = 0; m < std::ssize(means_); ++m) {
        at(means_, m).col(k) = readings.mean.col(m);
        at(variances, m).col(k) = readings.variance.col(m);
      }
    }
    at_points_ = model.latent(wanted.points).mean;
    for (Eigen::MatrixXd& each : variances) {
      tables_.emplace_back(wanted, std::move(each));
    }
  }

  template <WeightedModels M>
  Gains values(const M& model, const Offers& offers, bool may_bound) {
    if (tables_.empty()) {
      start(model, offers);
    }
    Gains gains = mean_gains(model.weights(), [&](Index m) {
      return Gains{at(tables_, m).values(at(model.members(), m), offers, may_bound)};
    });
    gains.notes = tables_.front().wanted().notes();
    products_ = spread_products(tables_.front().wanted(), at_points_);
    const auto none = model.readings(offers.candidates().topRows(0), {});
    parallel_blocks(tables_.size() > 1 ? offers.size() : 0, 4096, [&](Index first, Index count) {
      auto readings = none;
      readings.mean.resize(count, std::ssize(tables_));
      readings.variance.resize(count, std::ssize(tables_));
      for (Index k = 0; k < offers.instruments(); ++k) {
        for (Index m = 0; m < std::ssize(tables_); ++m) {
          readings.mean.col(m) = at(means_, m).col(k).segment(first, count);
          readings.variance.col(m) = at(tables_, m).variances().col(k).segment(first, count);
        }
        gains.value.col(k).segment(first, count) += spread_drops(readings, products_);
      }
    });
    return gains;
  }

  const C* criterion_;
  std::vector<VarianceTable<>> tables_;  // For each member,
  std::vector<Eigen::MatrixXd> means_;   // as are these means of the readings.
  Eigen::MatrixXd at_points_;            // The latent means, with a column for each member.
  Eigen::MatrixXd products_;             // From those.
};

}  // namespace detail
}  // namespace mfed
