/// @file
/// The gains of a variance criterion for a table of candidates, kept up to date pick after pick.
///
/// A pick turns a signal's covariances c with the quantities into c - u g, where u is the signal's
/// loading and g the quantities'. So any form c' W c changes by u (u g' W g - 2 c' W g), and c' W g
/// is a covariance with one weighted sum. No table of c is needed. For a large table the form is
/// not the criterion's own, but the bound on it that a few landmarks give.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "mfed/design/criteria/quantities.hpp"
#include "mfed/design/search/offers.hpp"

namespace mfed::detail {

/// The gains under one model, or upper bounds on them.
template <class = void>
class VarianceTable {
 public:
  /// A table with fewer candidates is never bounded.
  static constexpr Index kFewestToBound = 4000;

  /// `variances` are those of a new reading of each candidate on each instrument.
  VarianceTable(Quantities wanted, Eigen::MatrixXd variances)
      : wanted_(std::move(wanted)), variances_(std::move(variances)) {}

  const Quantities& wanted() const { return wanted_; }
  const Eigen::MatrixXd& variances() const { return variances_; }
  bool is_exact() const { return followed_.form.size() == 0; }

  /// With `may_bound`, these are bounds if that promises to be quicker; see `is_exact`.
  template <JointlyGaussianModel M>
  Eigen::MatrixXd values(const M& model, const Offers& offers, bool may_bound) {
    const bool loose = !is_exact() && (!may_bound || 3 * rescored_ > offers.size());
    if (squares_.size() == 0 || loose) {
      // Bounds that failed at their first pick will not be much better for being renewed.
      renewals_ = !may_bound || (loose && picks_ <= 1) ? kMostRenewals : renewals_;
      start(model, offers);
    } else if (const std::vector<Index> rows = worn_rows(); !rows.empty()) {
      const Eigen::MatrixXd designs = gather(offers.candidates(), rows);
      const Eigen::MatrixXd variances = reading_variances(model, designs, offers.fidelities());
      const Eigen::MatrixXd squares = followed(model, designs, offers.fidelities(), variances);
      for (Index i = 0; i < std::ssize(rows); ++i) {
        squares_.row(at(rows, i)) = fresh_squares_.row(at(rows, i)) = squares.row(i);
        variances_.row(at(rows, i)) = fresh_variances_.row(at(rows, i)) = variances.row(i);
      }
    }
    constexpr double kRoomForRounding = 1e-4;
    return squares_.cwiseQuotient(variances_) * (is_exact() ? 1 : 1 + kRoomForRounding);
  }

  /// The gains of any designs, whose readings have the given variances.
  template <JointlyGaussianModel M>
  Eigen::MatrixXd exact(const M& model, const Points& designs, std::span<const Fidelity> fidelities,
                        const Eigen::MatrixXd& variances) {
    rescored_ += designs.rows();
    const auto squares = [&](Fidelity fidelity) {
      auto& prepared = prepared_[fidelity.instrument];
      if (!prepared) {
        prepared = wanted_.squares_on(model, fidelity);
      }
      return prepared(designs);
    };
    return for_each_signal(model, designs, fidelities, squares).cwiseQuotient(variances);
  }

  /// Takes the model as it is before `pick`, and returns the candidates' loadings.
  template <JointlyGaussianModel M>
  Eigen::MatrixXd foresee(const M& model, const Offers& offers, const Pick& pick) {
    const Points& candidates = offers.candidates();
    const Eigen::VectorXd of_points = loading_of(model, followed_.points, {}, pick).values;
    const Eigen::VectorXd factors = followed_.weighted(of_points);
    const Eigen::MatrixXd along =
        for_each_signal(model, candidates, offers.fidelities(), [&](Fidelity fidelity) {
          return followed_.covariance(model, candidates, fidelity, factors);
        });
    Eigen::MatrixXd own = for_each_signal(
        model, candidates, offers.fidelities(),
        [&](Fidelity fidelity) { return loading_of(model, candidates, fidelity, pick).values; });
    const double length = factors.dot(of_points) - rest_;
    for (Index i = 0; i < own.size(); ++i) {
      squares_(i) += own(i) * (own(i) * length - 2 * along(i));
      variances_(i) -= own(i) * own(i);
    }
    prepared_.clear();
    ++picks_;
    return own;
  }

 private:
  static constexpr int kMostRenewals = 2;

  /// Chooses what to follow, and computes that afresh. Landmarks take time as the cube of the
  /// number of points, and are more each time that they are renewed.
  template <JointlyGaussianModel M>
  void start(const M& model, const Offers& offers) {
    constexpr Index kFewestPoints = 1000;
    constexpr Index kMostPoints = 2500;
    const Index points = wanted_.points.rows();
    std::optional<Landmarks> found;
    if (renewals_ < kMostRenewals && !wanted_.summed && points >= kFewestPoints &&
        points <= kMostPoints && offers.size() >= 4 * points) {
      wanted_.check(offers.candidates());
      found = choose_landmarks(wanted_.own_covariance(model), wanted_.weights,
                               256 * (1 + renewals_), 0.2 / (1 + renewals_));
    }
    followed_ = found ? Quantities{.points = gather(wanted_.points, found->rows),
                                   .form = std::move(found->form)}
                      : wanted_;
    rest_ = found ? found->rest : 0;
    noises_.setZero(offers.instruments());
    for (Index k = 0; k < noises_.size() && found; ++k) {
      noises_[k] = constant_noise(model, offers, k);
    }
    if (picks_ > 0) {
      variances_ = reading_variances(model, offers.candidates(), offers.fidelities());
    }
    squares_ = fresh_squares_ =
        followed(model, offers.candidates(), offers.fidelities(), variances_);
    fresh_variances_ = variances_;
    ++renewals_;
    rescored_ = picks_ = 0;
  }

  /// An instrument's noise variance if that is the same at the least and the most certain
  /// candidate, and otherwise zero.
  template <JointlyGaussianModel M>
  double constant_noise(const M& model, const Offers& offers, Index k) const {
    std::array<Index, 2> rows{};
    variances_.col(k).minCoeff(&rows.front());
    variances_.col(k).maxCoeff(&rows.back());
    const Eigen::MatrixXd ends = gather(offers.candidates(), rows);
    const Fidelity fidelity = offers.fidelity(k);
    const Eigen::VectorXd noise =
        model.reading_variance(ends, fidelity) -
        model.signal_covariance(ends, fidelity, ends, fidelity).diagonal();
    return std::abs(noise[0] - noise[1]) <= 1e-6 * noise[0] ? noise[0] * (1 - 2e-6) : 0;
  }

  template <JointlyGaussianModel M>
  Eigen::MatrixXd followed(const M& model, const Points& designs,
                           std::span<const Fidelity> fidelities,
                           const Eigen::MatrixXd& variances) const {
    Eigen::MatrixXd squares = followed_.squares(model, designs, fidelities);
    for (Index k = 0; k < squares.cols() && rest_ > 0; ++k) {
      squares.col(k).array() += rest_ * (variances.col(k).array() - noises_[k]);
    }
    return squares;
  }

  /// The rows that subtraction has brought so low that rounding may show in them.
  std::vector<Index> worn_rows() const {
    std::vector<Index> rows;
    for (Index row = 0; row < squares_.rows(); ++row) {
      bool worn = false;
      for (Index k = 0; k < squares_.cols(); ++k) {
        worn = worn || squares_(row, k) < 1e-4 * fresh_squares_(row, k) ||
               variances_(row, k) < 1e-4 * fresh_variances_(row, k);
      }
      if (worn) {
        rows.push_back(row);
      }
    }
    return rows;
  }

  Quantities wanted_;
  Quantities followed_;            // Those, or their landmarks.
  double rest_ = 0;                // As in Landmarks.
  Eigen::VectorXd noises_;         // At most each instrument's noise variance.
  Eigen::MatrixXd squares_;        // |c|^2 or its bound, for each candidate and instrument.
  Eigen::MatrixXd variances_;      // Of the readings.
  Eigen::MatrixXd fresh_squares_;  // Each row as it was when last computed afresh.
  Eigen::MatrixXd fresh_variances_;
  std::map<Index, Quantities::Squares> prepared_;  // By instrument, until the next pick.
  int renewals_ = 0;
  Index picks_ = 0;     // Since the last start,
  Index rescored_ = 0;  // as is this count of designs.
};

}  // namespace mfed::detail
