/// @file
/// The search of a large table where gains can be bounded. See FastPaths::gains_above.
///
/// It keeps an upper bound on every gain. Each pick starts from a few promising candidates, and
/// then asks only about those whose bounds still reach the best so far.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "mfed/core/function_ref.hpp"
#include "mfed/design/criteria/criterion.hpp"
#include "mfed/design/search/bound_and_refine.hpp"
#include "mfed/design/search/offers.hpp"

namespace mfed::detail {

/// As FastPaths::gains_above, at the fidelities of the table.
using GainsAbove = FunctionRef<Eigen::MatrixXd(const Points&, const Eigen::MatrixXd&)>;

/// Finds the best experiment from bounds on the gains, pick after pick.
template <class = void>
class BoundedScan {
 public:
  /// A row for each candidate and a column for each instrument. It is empty while none is known.
  Eigen::MatrixXd& bounds() { return bounds_; }

  std::optional<Choice> best(const Offers& offers, GainsAbove gains_above, Merit merit,
                             double max_cost) {
    constexpr Index kFirstBatch = 64;
    constexpr Index kLargestBatch = 4096;
    if (bounds_.size() == 0) {
      bounds_.setConstant(offers.size(), offers.instruments(), kUnknown);
    }
    Best best(merit);
    Eigen::VectorXd keys(offers.size());
    for (Index row = 0; row < offers.size(); ++row) {
      keys[row] = best_key(offers, row, bounds_, merit, max_cost);
    }
    std::vector<Index> batch = take_first_rows(keys);
    rescore(offers, gains_above, batch, max_cost, best);
    batch.clear();
    for (Index row = 0, size = kFirstBatch; row < offers.size(); ++row) {
      if (keys[row] != kNoKey && best.would_take(Rank(keys[row], row))) {
        batch.push_back(row);
      }
      if (std::ssize(batch) == size || row + 1 == offers.size()) {
        rescore(offers, gains_above, batch, max_cost, best);
        batch.clear();
        size = std::min(2 * size, kLargestBatch);
      }
    }
    return best.choice();
  }

 private:
  static constexpr double kUnknown = 1e100;  // As a bound.

  /// Of each of up to 64 stretches of the table, the row with the highest key, which it clears.
  static std::vector<Index> take_first_rows(Eigen::VectorXd& keys) {
    const Index stretch = std::max<Index>(32, ceil_div(keys.size(), 64));
    std::vector<Index> rows;
    for (Index first = 0; first < keys.size(); first += stretch) {
      double* highest =
          std::max_element(&keys[first], keys.data() + std::min(first + stretch, keys.size()));
      rows.push_back(highest - keys.data());
      *highest = kNoKey;
    }
    return rows;
  }

  void rescore(const Offers& offers, GainsAbove gains_above, std::span<const Index> rows,
               double max_cost, Best& best) {
    if (rows.empty()) {
      return;
    }
    Eigen::MatrixXd floor;
    floor.setConstant(std::ssize(rows), offers.instruments(), kInfinity);
    for (Index i = 0; i < floor.rows(); ++i) {
      offers.for_each(at(rows, i), max_cost,
                      [&](Index k, double cost) { floor(i, k) = best.gain_to_match(cost); });
    }
    Gains gains{gains_above(gather(offers.candidates(), rows), floor)};
    std::replace(gains.value.data(), gains.value.data() + gains.value.size(), kInfinity, kUnknown);
    check_gains(gains, floor.rows(), floor.cols(),
                [&](Index i) { return offers.index_of(at(rows, i)); });
    for (Index i = 0; i < floor.rows(); ++i) {
      bounds_.row(at(rows, i)) = gains.value.row(i);
      best.consider(offers, at(rows, i), bounds_, max_cost);  // A mere bound is too low to win.
    }
  }

  Eigen::MatrixXd bounds_;
};

}  // namespace mfed::detail
