/// @file
/// A zero-mean Gaussian process conditioned on noisy values: the algebra under every kernel model.
///
/// With L L' = K + diag(noise), w(x) = L^-1 k(sites, x) and z = L^-1 y, the posterior mean is
/// w(x)' z and the covariance is k(a, b) - w(a)' w(b). The first m entries of w give the posterior
/// after the first m readings, whose variance is an upper bound on the final one.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "mfed/core/concepts.hpp"
#include "mfed/core/lazy.hpp"
#include "mfed/models/kernels/kernel.hpp"
#include "mfed/numeric/gaussian.hpp"
#include "mfed/numeric/pivots.hpp"

namespace mfed::detail {

/// A zero-mean Gaussian process and the readings that it is conditioned on.
///
/// Callers check their arguments. Points are worked in blocks, so memory does not grow with them.
template <Kernel K>
class KernelPosterior {
 public:
  explicit KernelPosterior(K prior)
      : kernel_(std::move(prior)), dimension_(KernelOps<K>::check(kernel())) {}

  const K& kernel() const { return *kernel_.data(); }
  Index size() const { return factor_.size(); }
  Index dimension() const { return dimension_; }
  double jitter() const { return jitter_; }
  const Cholesky& factor() const { return factor_; }

  /// K^-1 y, with the noise in K.
  Eigen::VectorXd coefficients() const { return factor_.solve_transposed(whitened_); }

  /// The observed designs, one to a row.
  Eigen::MatrixXd designs() const { return designs(0, size(), dimension_); }

  /// The leading `inputs` of `count` of them, from row `first` on.
  Eigen::MatrixXd designs(Index first, Index count, Index inputs) const {
    Eigen::MatrixXd rows(count, inputs);
    for (Index row = 0; row < count; ++row) {
      std::copy_n(sites()[first + row], inputs, rows.row(row).begin());
    }
    return rows;
  }

  /// Conditions on `values` read with the variances `noise`, and with further noise of the
  /// covariance `shared` unless that is empty. If it throws, nothing has changed.
  void add(const Points& points, const Eigen::VectorXd& values, const Eigen::VectorXd& noise,
           const Eigen::MatrixXd& shared = {}) {
    const Index before = size();
    const Index count = points.rows();
    if (count == 0) {
      return;
    }
    Eigen::VectorXd prior = prior_variance(points);
    for (Index row = 0; row < shared.rows(); ++row) {
      prior[row] += shared(row, row);
    }
    const Tiles inputs(points);
    double jitter = jitter_;
    try {
      append_rows(sites_, points);
      factor_.append(
          count,
          [&](Index tile, Index rows, double* out) {
            KernelOps<K>::fill(kernel(), inputs.tile(tile), {sites_.data(), rows, points.cols()},
                               out);
            for (Index row = before; row < rows && shared.size() > 0; ++row) {
              for (Index lane = 0; lane < std::min(kLanes, count - tile * kLanes); ++lane) {
                out[row * kLanes + lane] += shared(tile * kLanes + lane, row - before);
              }
            }
          },
          [&](Index row, double rest) {
            const double stable = std::max(noise[row], least_noise(before + row, prior[row]));
            jitter = std::max(jitter, stable - noise[row]);
            return checked_variance(rest, prior[row]) + stable;
          });
      for (const double value : values) {
        factor_.extend_solution(whitened_, value);
      }
      noise_.insert(noise_.end(), noise.begin(), noise.end());
      if (size() > kFew && 2 * size() > 3 * outlined_ && std::ranges::min(noise_) > 0) {
        outline_ = std::make_shared<Lazy<std::shared_ptr<const KernelPosterior>>>();
        outlined_ = size();
      }
    } catch (...) {
      truncate(before, points.cols());
      throw;
    }
    jitter_ = shared.size() > 0 ? jitter_ : jitter;
    dimension_ = points.cols();
  }

  /// Adds readings and then calls `next`. If either throws, nothing has changed.
  template <std::invocable Next>
  void add_then(const Points& points, const Eigen::VectorXd& values, const Eigen::VectorXd& noise,
                const Next& next) {
    const auto before = std::tuple(size(), dimension_, jitter_);
    add(points, values, noise);
    try {
      next();
    } catch (...) {
      truncate(std::get<0>(before), dimension_);
      std::tie(std::ignore, dimension_, jitter_) = before;
      throw;
    }
  }

  /// log N(values | 0, K + diag(noise)).
  double log_evidence() const {
    double sum = 0;
    for (Index row = 0; row < size(); ++row) {
      sum += normal_log_density(at(whitened_, row), factor_(row, row));
    }
    return sum;
  }

  Prediction predict(const Points& points) const {
    Prediction result{Eigen::VectorXd(points.rows()), Eigen::VectorXd(points.rows())};
    parallel_blocks(points.rows(), Cholesky::kGroup * kLanes, [&](Index first, Index count) {
      const Points block = points.middleRows(first, count);
      const Eigen::VectorXd prior = prior_variance(block);
      const Tiles w = whiten(block);
      for (Index tile = 0; tile < w.count(); ++tile) {
        const Index start = tile * kLanes;
        const Index lanes = std::min(kLanes, count - start);
        std::array<double, kLanes> rest{};
        std::array<double, kLanes> negated_mean{};
        std::copy_n(prior.data() + start, lanes, rest.begin());
        subtract_squares(w.tile(tile), 0, size(), rest.data());
        Accumulator<1> sum(negated_mean.data());
        sum.subtract(whitened_.data(), 1, w.tile(tile), size());
        sum.write(negated_mean.data());
        for (Index lane = 0; lane < lanes; ++lane) {
          result.mean[first + start + lane] = 0 - at(negated_mean, lane);
          result.variance[first + start + lane] =
              checked_variance(at(rest, lane), prior[start + lane]);
        }
      }
    });
    return result;
  }

  /// The posterior mean alone, with no solve for any point.
  Eigen::VectorXd mean(const Points& points) const {
    const Eigen::VectorXd weights = -coefficients();
    return expansion(kernel(), points, {{sites(), &weights}});
  }

  /// See GaussianModel.
  Eigen::VectorXd variance_above(const Points& points, const Eigen::VectorXd& floor) const {
    if (size() <= kFew || std::none_of(floor.data(), floor.data() + floor.size(),
                                       [](double least) { return least > 0; })) {
      return predict(points).variance;
    }
    constexpr Index kBlock = 256;
    const KernelPosterior* outline =
        outline_ ? outline_->get([this] { return make_outline(); }).get() : nullptr;
    Eigen::VectorXd result(points.rows());
    parallel_blocks(points.rows(), kBlock, [&](Index first, Index count) {
      const Points block = points.middleRows(first, count);
      if (outline != nullptr) {
        outline->prune(block, floor.data() + first, result.data() + first);
      }
      std::vector<Index> rivals;
      for (Index row = first; row < first + count; ++row) {
        if (outline == nullptr || result[row] >= floor[row]) {
          rivals.push_back(row);
        }
      }
      Eigen::VectorXd own(std::ssize(rivals));
      prune(gather(points, rivals), gather(floor, rivals).data(), own.data());
      for (Index i = 0; i < own.size(); ++i) {
        result[at(rivals, i)] = own[i];
      }
    });
    return result;
  }

  Eigen::MatrixXd covariance(const Points& points) const {
    return symmetric_covariance(points, whiten(points));
  }

  Eigen::MatrixXd covariance(const Points& a, const Points& b) const {
    if (b.rows() == 1) {
      return covariance_with_sum(a, b, Eigen::VectorXd::Ones(1));
    }
    return covariance_against(b)(a);
  }

  /// The covariance of any rows with those of `b`, which are solved for once. The result refers to
  /// this posterior.
  CrossCovariance covariance_against(const Points& b) const {
    return [this, fixed = Eigen::MatrixXd(b.transpose()),
            w = whiten(b)](const Points& a) -> Eigen::MatrixXd {
      return covariance(a, whiten(a), sites_in(fixed), w, /*lower_only=*/false);
    };
  }

  /// The covariance of each of `points` with the sum of `factors` times the values at `terms`.
  /// Solving twice for that sum spares every solve for the points.
  Eigen::VectorXd covariance_with_sum(const Points& points, const Points& terms,
                                      const Eigen::VectorXd& factors) const {
    const Eigen::MatrixXd columns = terms.transpose();
    const Eigen::VectorXd negated = -factors;
    Eigen::VectorXd weights;
    if (size() > 0) {
      std::vector<double> solved;
      for (const double value : expansion(kernel(), designs(), {{sites_in(columns), &negated}})) {
        factor_.extend_solution(solved, value);
      }
      weights = factor_.solve_transposed(solved);
    }
    Eigen::VectorXd result =
        expansion(kernel(), points, {{sites_in(columns), &negated}, {sites(), &weights}});
    check_covariances(result.sum());
    return result;
  }

  /// w for each of `points`.
  Tiles whiten(const Points& points) const {
    Tiles w(points.rows(), Cholesky::padded(size()));
    if (size() > 0) {
      whiten_rows(Tiles(points), w, w.count(), 0, size());
    }
    return w;
  }

 private:
  /// With so few readings an exact variance costs little more than a bound, and is better to keep.
  static constexpr Index kFew = 240;

  /// The posterior given a few readings that each tell much, whatever their order. Its variances
  /// are upper bounds. Its readings are a little noisier, so that rounding cannot spoil that.
  std::shared_ptr<const KernelPosterior> make_outline() const {
    constexpr Index kMost = 156;
    const Eigen::MatrixXd all = designs(0, outlined_, dimension_);
    const Eigen::VectorXd prior = prior_variance(all);
    const Eigen::VectorXd noise =
        1.001 * Eigen::Map<const Eigen::VectorXd>(noise_.data(), outlined_) + 1e-8 * prior;
    const Eigen::VectorXd minus_one = Eigen::VectorXd::Constant(1, -1);
    const std::vector<Index> rows =
        choose_pivots(
            prior + noise, std::min(kMost, outlined_ / 3),
            [&](Index row) {
              return expansion(kernel(), all, {{sites().part(row, 1), &minus_one}});
            },
            [&](const Eigen::VectorXd& rest) {
              return highest_scoring(outlined_, [&](Index row) {
                return rest[row] > noise[row] ? std::pow(rest[row] - noise[row], 2) / rest[row] : 0;
              });
            })
            .rows;
    auto outline = std::make_shared<KernelPosterior>(kernel());
    outline->add(gather(all, rows), Eigen::VectorXd::Zero(std::ssize(rows)), gather(noise, rows));
    return outline;
  }

  Sites sites() const { return {sites_.data(), size(), dimension_}; }

  void truncate(Index rows, Index inputs) {
    factor_.truncate(rows);
    sites_.resize(static_cast<std::size_t>(rows * inputs));
    whitened_.resize(static_cast<std::size_t>(rows));
    noise_.resize(static_cast<std::size_t>(rows));
    if (rows < outlined_) {
      outline_.reset();
      outlined_ = 0;
    }
  }

  static void check_covariances(double sum) {
    if (!std::isfinite(sum)) {
      throw NumericalError("a posterior covariance is not finite; the kernel must be");
    }
  }

  static void append_rows(std::vector<double>& flat, const Points& points) {
    for (Index row = 0; row < points.rows(); ++row) {
      for (Index input = 0; input < points.cols(); ++input) {
        flat.push_back(points(row, input));
      }
    }
  }

  /// Rounding may leave a variance a little below zero. Anything more is the kernel's fault.
  static double checked_variance(double variance, double prior) {
    if (!std::isfinite(variance) || variance < -1e-3 * prior) {
      throw NumericalError(concat("a posterior variance came out as ", variance,
                                  "; the kernel must be finite and positive semi-definite"));
    }
    return std::max(variance, 0.0);
  }

  Eigen::VectorXd prior_variance(const Points& points) const {
    Eigen::VectorXd variance = prior_variances(kernel(), points);
    for (const double value : variance) {
      check_not_negative(value, "the kernel's value for a design with itself");
    }
    return variance;
  }

  /// Computes rows [begin, end) of w for the first `tiles` tiles. Any `variances` lose their
  /// squares.
  void whiten_rows(const Tiles& inputs, Tiles& w, Index tiles, Index begin, Index end,
                   double* variances = nullptr) const {
    for (Index first = 0; first < tiles; first += Cholesky::kGroup) {
      const Index last = std::min(tiles, first + Cholesky::kGroup);
      for (Index tile = first; tile < last; ++tile) {
        KernelOps<K>::fill(kernel(), inputs.tile(tile), sites().part(begin, end - begin),
                           w.tile(tile) + begin * kLanes);
      }
      factor_.solve(w, first, last, begin, end);
      for (Index tile = first; tile < last && variances != nullptr; ++tile) {
        subtract_squares(w.tile(tile), begin, end, variances + tile * kLanes);
      }
    }
  }

  /// Conditions on more and more rows, dropping each point once it falls below its floor.
  void prune(const Points& points, const double* floor, double* result) const {
    const Eigen::VectorXd prior = prior_variance(points);
    Tiles inputs(points);
    Tiles w(points.rows(), Cholesky::padded(size()));
    Eigen::VectorXd rest = Eigen::VectorXd::Zero(w.count() * kLanes);
    rest.head(points.rows()) = prior;
    std::vector<Index> alive(static_cast<std::size_t>(points.rows()));
    std::iota(alive.begin(), alive.end(), 0);
    const auto is_done = [&](Index slot, Index rows) {
      return rows == size() || rest[slot] < floor[at(alive, slot)];
    };
    for (Index rows = 0; !alive.empty();) {
      Index done = 0;
      for (Index slot = 0; slot < std::ssize(alive); ++slot) {
        done += is_done(slot, rows) ? 1 : 0;
      }
      // Closing the gaps takes time, and short steps do too. Neither pays while few points drop.
      const bool pays = 8 * done >= std::ssize(alive);
      for (Index slot = std::ssize(alive) - 1; slot >= 0 && pays; --slot) {
        if (is_done(slot, rows)) {
          const Index point = at(alive, slot);
          result[point] = checked_variance(rest[slot], prior[point]);
          const Index last = std::ssize(alive) - 1;
          if (slot != last) {
            inputs.copy_point(last, slot, points.cols());
            w.copy_point(last, slot, rows);
            rest[slot] = rest[last];
            at(alive, slot) = alive.back();
          }
          alive.pop_back();
        }
      }
      const Index step = std::max<Index>(12, pays ? rows / 3 : rows * 2 / 3);
      const Index next = std::min(size(), Cholesky::padded(rows + step));
      whiten_rows(inputs, w, ceil_div(std::ssize(alive), kLanes), rows, next, rest.data());
      rows = next;
    }
  }

  Eigen::MatrixXd symmetric_covariance(const Points& points, const Tiles& w) const {
    const Eigen::MatrixXd columns = points.transpose();
    Eigen::MatrixXd result = covariance(points, w, sites_in(columns), w, /*lower_only=*/true);
    result.diagonal() = result.diagonal().cwiseMax(0.0);
    mirror_lower(result);
    return result;
  }

  Eigen::MatrixXd covariance(const Points& a, const Tiles& wa, Sites b, const Tiles& wb,
                             bool lower_only) const {
    Eigen::MatrixXd result(a.rows(), b.count);
    const Tiles inputs(a);
    constexpr Index kStrip = 4 * kLanes;  // Columns that stay in the first-level cache.
    std::array<double, kStrip * kLanes> strip{};
    for (Index tile = 0; tile < wa.count(); ++tile) {
      const Index lanes = std::min(kLanes, a.rows() - tile * kLanes);
      const Sites wanted = b.part(0, lower_only ? (tile + 1) * kLanes : b.count);
      Pack total{};
      for (Index first = 0; first < wanted.count; first += kStrip) {
        const Sites run = wanted.part(first, kStrip);
        KernelOps<K>::fill(kernel(), inputs.tile(tile), run, strip.data());
        for (Index done = 0; done < run.count && size() > 0; done += kLanes) {
          subtract_products(wb.tile((first + done) / kLanes), wa.tile(tile), size(),
                            strip.data() + done * kLanes);
        }
        for (Index column = 0; column < run.count; ++column) {
          const Accumulator<1> values(strip.data() + column * kLanes);
          total += values.left[0] + values.right[0];
          if (double* out = &result(tile * kLanes, first + column); lanes == kLanes) {
            values.write(out);
          } else {
            std::copy_n(strip.data() + column * kLanes, lanes, out);
          }
        }
      }
      check_covariances(sum_of_lanes(total));
    }
    return result;
  }

  std::ranges::single_view<K> kernel_;  // This can be assigned even if K, as a lambda, cannot.
  Index dimension_;
  std::vector<double> sites_;     // The observed designs, one after another.
  std::vector<double> whitened_;  // z
  std::vector<double> noise_;     // Zero for a reading that has none of its own.
  Cholesky factor_;
  double jitter_ = 0;
  // It is of the first `outlined_` readings, so copies may share it whatever they add.
  std::shared_ptr<Lazy<std::shared_ptr<const KernelPosterior>>> outline_;
  Index outlined_ = 0;
};

}  // namespace mfed::detail
