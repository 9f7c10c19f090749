/// @file
/// What a covariance function must give, and how the models call one.
#pragma once

#include <concepts>
#include <span>

#include "mfed/core/checks.hpp"
#include "mfed/core/tiles.hpp"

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

/// Specialised for the kernels of this library, to give them their checks and vectorised code.
template <class K>
struct KernelOps {
  static constexpr bool kBuiltIn = false;

  /// Throws if a parameter is invalid; otherwise returns the number of inputs, or kAnyDimension.
  static Index check(const K& /*kernel*/) { return kAnyDimension; }

  /// Row i of `out` gets the covariances of a tile of `points` with site i. `sites` holds `count`
  /// designs one after another.
  static void fill(const K& kernel, const double* points, const double* sites, Index count,
                   Index dimension, double* out) {
    using Strided = Eigen::Map<const Eigen::VectorXd, 0, Eigen::InnerStride<>>;
    for (Index lane = 0; lane < kLanes; ++lane) {
      const Point point = Strided(points + lane, dimension, Eigen::InnerStride<>(kLanes));
      for (Index i = 0; i < count; ++i) {
        const Point site = Strided(sites + i * dimension, dimension, Eigen::InnerStride<>(1));
        out[i * kLanes + lane] = kernel(point, site);
      }
    }
  }
};

}  // namespace detail
}  // namespace mfed
