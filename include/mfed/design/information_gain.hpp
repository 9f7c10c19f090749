/// @file
/// MF-EIG for a whole table, by the fastest route that the model allows.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "mfed/core/concepts.hpp"
#include "mfed/core/gaussian.hpp"
#include "mfed/core/parallel.hpp"
#include "mfed/design/criterion.hpp"
#include "mfed/design/downdates.hpp"

namespace mfed {

/// The expected drop in the entropy of the power posterior, in nats.
struct InformationGain {
  template <Model M>
  Gains operator()(const M& model, const Points& designs,
                   std::span<const Fidelity> fidelities) const {
    if constexpr (detail::HasGains<M>) {
      return model.gains(designs, fidelities);
    } else {
      Gains gains{.value = Eigen::MatrixXd(designs.rows(), std::ssize(fidelities))};
      const auto fill = [&](Index block, const auto& gain) {
        detail::parallel_blocks(designs.rows(), block, [&](Index first, Index count) {
          for (Index k = 0; k < gains.value.cols(); ++k) {
            for (Index i = first; i < first + count; ++i) {
              gains.value(i, k) = gain(i, detail::at(fidelities, k));
            }
          }
        });
      };
      if constexpr (GaussianModel<M>) {
        const Eigen::VectorXd variance = model.predict(designs).variance;
        fill(4096, [&](Index i, Fidelity fidelity) -> double {
          return detail::gaussian_gain(variance[i], model.noise_variance() / fidelity.zeta);
        });
      } else {
        fill(1, [&](Index i, Fidelity fidelity) -> double {
          return model.gain(Point(designs.row(i)), fidelity);
        });
      }
      return gains;
    }
  }
};

namespace detail {

/// A model whose gain is log(Var[y] / Var[y | f]) / 2, and which says what a reading of `design`
/// takes from the second variance of other readings.
template <class M>
concept SplitsVariance =
    JointlyGaussianModel<M> &&
    requires(const M& model, const Points& designs, const Point& design, Fidelity fidelity) {
      { drop_given_latent(model, designs, fidelity, design, fidelity) };
    };

/// Keeps both variances of such a model up to date. Any other is scored anew for each pick.
template <>
class GainTable<InformationGain> {
 public:
  explicit GainTable(const InformationGain& /*criterion*/) {}

  template <Model M>
  Gains gains(const M& model, const Points& candidates, std::span<const Fidelity> fidelities) {
    if constexpr (SplitsVariance<M>) {
      if (!total_.empty()) {
        return updated_gains(model, candidates, fidelities);
      }
    }
    Gains gains = InformationGain{}(model, candidates, fidelities);
    if constexpr (SplitsVariance<M>) {
      first_ = gains.value;
    }
    return gains;
  }

  template <Model M>
  void foresee(const M& model, const Points& candidates, std::span<const Fidelity> fidelities,
               const Pick& pick) {
    if constexpr (SplitsVariance<M>) {
      if (first_.size() == 0) {
        return;
      }
      if (total_.empty()) {
        total_.reset(reading_variances(model, candidates, fidelities));
        given_latent_.reset(given_latent(total_.now(), first_));
      }
      total_.now() -= loadings(model, candidates, fidelities, pick).cwiseAbs2();
      for (Index k = 0; k < std::ssize(fidelities); ++k) {
        given_latent_.now().col(k) -=
            drop_given_latent(model, candidates, at(fidelities, k), pick.design, pick.fidelity);
      }
    }
  }

 private:
  static Eigen::MatrixXd given_latent(const Eigen::MatrixXd& total, const Eigen::MatrixXd& gains) {
    return total.binaryExpr(gains,
                            [](double all, double gain) { return all / std::exp(2 * gain); });
  }

  template <SplitsVariance M>
  Gains updated_gains(const M& model, const Points& candidates,
                      std::span<const Fidelity> fidelities) {
    if (const std::vector<Index> rows = worn_rows(total_, given_latent_); !rows.empty()) {
      const Eigen::MatrixXd designs = gather(candidates, rows);
      const Eigen::MatrixXd total = reading_variances(model, designs, fidelities);
      total_.reset(rows, total);
      given_latent_.reset(rows,
                          given_latent(total, InformationGain{}(model, designs, fidelities).value));
    }
    return {.value = total_.now().binaryExpr(given_latent_.now(), [](double all, double own) {
      return gaussian_gain(std::max(0.0, all - own), own);
    })};
  }

  Eigen::MatrixXd first_;  // The gains before the first pick.
  RunningTable total_;
  RunningTable given_latent_;
};

}  // namespace detail
}  // namespace mfed
