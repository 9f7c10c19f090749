/// @file
/// What a covariance function must give, and how the models call one.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <initializer_list>
#include <span>

#include "mfed/core/checks.hpp"
#include "mfed/numeric/tiles.hpp"

namespace mfed {

/// A covariance function: `kernel(a, b)` is the prior covariance of the latent values at two
/// designs. It must be symmetric, positive semi-definite and safe to call from several threads.
template <class K>
concept Kernel = std::copy_constructible<K> && requires(const K& kernel, const Point& design) {
  { kernel(design, design) } -> std::convertible_to<double>;
};

/// A kernel through whose parameters derivatives can pass. All of them are positive numbers.
///
/// - `parameters()` lists them, and `set_parameters(values)` replaces them.
/// - `evaluate<T>(values, a, b)` is the kernel with `values` in their place, for any scalar T.
template <class K>
concept ParametricKernel = Kernel<K> && requires(K& kernel, const K& fixed,
                                                 std::span<const double> values, const Point& x) {
  { fixed.parameters() } -> std::convertible_to<Eigen::VectorXd>;
  kernel.set_parameters(values);
  { fixed.evaluate(values, x, x) } -> std::convertible_to<double>;
};

namespace detail {

/// A view of designs that lie one after another in memory.
struct Sites {
  const double* data;
  Index count;
  Index dimension;
  Index stride = dimension;

  const double* operator[](Index site) const { return data + site * stride; }

  /// Up to `length` sites from `first` on.
  Sites part(Index first, Index length) const {
    return {(*this)[first], std::min(length, count - first), dimension, stride};
  }
};

/// A view of a matrix that holds a design in each column.
inline Sites sites_in(const Eigen::MatrixXd& columns) {
  return {columns.data(), columns.cols(), columns.rows()};
}

/// Specialised for the kernels of this library, to give them their checks and vectorised code.
template <class K>
struct KernelOps {
  static constexpr bool kBuiltIn = false;

  /// Throws if a parameter is invalid; otherwise returns the number of inputs, or kAnyDimension.
  static Index check(const K& /*kernel*/) { return kAnyDimension; }

  /// Row i of `out` gets the covariances of a tile of `points` with site i.
  static void fill(const K& kernel, const double* points, Sites sites, double* out) {
    using Strided = Eigen::Map<const Eigen::VectorXd, 0, Eigen::InnerStride<>>;
    for (Index lane = 0; lane < kLanes; ++lane) {
      const Point point = Strided(points + lane, sites.dimension, Eigen::InnerStride<>(kLanes));
      for (Index i = 0; i < sites.count; ++i) {
        const Point site = Strided(sites[i], sites.dimension, Eigen::InnerStride<>(1));
        out[i * kLanes + lane] = kernel(point, site);
      }
    }
  }
};

/// The kernel's value for each of `points` with itself.
template <Kernel K>
Eigen::VectorXd prior_variances(const K& kernel, const Points& points) {
  if constexpr (requires { KernelOps<K>::variances(kernel, points); }) {
    return KernelOps<K>::variances(kernel, points);
  } else {
    Eigen::VectorXd variances(points.rows());
    for (Index row = 0; row < points.rows(); ++row) {
      const Point point = points.row(row);
      variances[row] = kernel(point, point);
    }
    return variances;
  }
}

/// Writes the lower triangle of the kernel between all rows of `points`.
template <Kernel K>
void lower_gram(const K& kernel, const Points& points, Eigen::MatrixXd& gram) {
  const Index count = points.rows();
  const Tiles inputs(points);
  const Eigen::MatrixXd columns = points.transpose();
  Eigen::MatrixXd block(kLanes, count);
  if (gram.rows() != count) {
    gram.setZero(count, count);
  }
  for (Index tile = 0; tile < inputs.count(); ++tile) {
    const Index first = tile * kLanes;
    const Index lanes = std::min(kLanes, count - first);
    KernelOps<K>::fill(kernel, inputs.tile(tile), {columns.data(), first + lanes, points.cols()},
                       block.data());
    gram.block(first, 0, lanes, first + lanes) = block.topLeftCorner(lanes, first + lanes);
  }
}

/// Sites with a weight each.
struct Terms {
  Sites sites;
  const Eigen::VectorXd* weights;
};

/// For each of `points`, minus the weighted sum of its covariances with the sites of all `parts`.
template <Kernel K>
Eigen::VectorXd expansion(const K& kernel, const Points& points,
                          std::initializer_list<Terms> parts) {
  Eigen::VectorXd result(ceil_div(points.rows(), kLanes) * kLanes);
  parallel_blocks(points.rows(), 16 * kLanes, [&](Index first, Index count) {
    constexpr Index kRun = 96;
    std::array<double, kRun * kLanes> values{};
    const Tiles inputs(points.middleRows(first, count));
    for (Index tile = 0; tile < inputs.count(); ++tile) {
      const std::array<double, kLanes> zeros{};
      Accumulator<1> sum(zeros.data());
      for (const auto& [sites, weights] : parts) {
        for (Index done = 0; done < sites.count; done += kRun) {
          const Sites run = sites.part(done, kRun);
          KernelOps<K>::fill(kernel, inputs.tile(tile), run, values.data());
          sum.subtract(weights->data() + done, 1, values.data(), run.count);
        }
      }
      sum.write(result.data() + first + tile * kLanes);
    }
  });
  result.conservativeResize(points.rows());
  return result;
}

}  // namespace detail
}  // namespace mfed
