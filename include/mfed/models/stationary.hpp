/// @file
/// The squared-exponential and Matérn kernels.
///
/// With r the distance after each input is divided by its length scale, each is
/// variance * p(t) * exp(-t):
///
/// | Shape | t | p(t) |
/// |---|---|---|
/// | squared exponential | r^2 / 2 | 1 |
/// | Matérn 1/2 | r | 1 |
/// | Matérn 3/2 | sqrt(3) r | 1 + t |
/// | Matérn 5/2 | sqrt(5) r | 1 + t + t^2 / 3 |
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "mfed/models/kernel.hpp"

namespace mfed {

enum class KernelShape : std::uint8_t { squared_exponential, matern12, matern32, matern52 };

/// One length scale that all inputs share, or one for each input.
class LengthScale {
 public:
  LengthScale(double shared = 1) : values_{shared} {}
  LengthScale(std::initializer_list<double> each) : values_(each) {}
  LengthScale(std::vector<double> each) : values_(std::move(each)) {}
  template <class Derived>
  LengthScale(const Eigen::DenseBase<Derived>& each) : values_(each.begin(), each.end()) {}

  /// 1 if the scale is shared.
  Index size() const { return std::ssize(values_); }

  /// The scale of an input.
  double operator[](Index input) const { return detail::at(values_, size() == 1 ? 0 : input); }

 private:
  std::vector<double> values_;
};

namespace detail {

/// t = r^2 / 2 for the squared exponential, and t^2 = this times r^2 for the others.
struct Profile {
  double stretch;
  double linear;     ///< The coefficient of t in p(t).
  double quadratic;  ///< The coefficient of t^2.
};

constexpr Profile profile_of(KernelShape shape) {
  constexpr std::array<Profile, 4> kProfiles{{{0.5, 0, 0}, {1, 0, 0}, {3, 1, 0}, {5, 1, 1.0 / 3}}};
  return kProfiles[static_cast<std::size_t>(shape)];
}

/// `scale(i)` is the length scale of input i.
template <class T, std::invocable<Index> Scale>
T correlation(KernelShape shape, const Scale& scale, const Point& a, const Point& b) {
  using std::exp;
  using std::sqrt;
  T square(0.0);
  bool apart = false;
  for (Index input = 0; input < a.size(); ++input) {
    if (a[input] != b[input]) {
      const T step = (a[input] - b[input]) / scale(input);
      square += step * step;
      apart = true;
    }
  }
  if (!apart) {
    return T(1.0);  // The square root has no derivative here.
  }
  const Profile profile = profile_of(shape);
  square *= profile.stretch;
  const T t = shape == KernelShape::squared_exponential ? square : T(sqrt(square));
  if (t >= kDecayLimit) {
    return T(0.0);
  }
  return (1.0 + t * (profile.linear + t * profile.quadratic)) * exp(-t);
}

}  // namespace detail

/// A kernel that depends on scaled distance alone. Use the aliases below, or `Stationary<>` with
/// `shape` set where the choice is made at run time.
template <KernelShape Shape = KernelShape::matern52>
struct Stationary {
  LengthScale lengthscale{};
  double variance = 1;  ///< The prior variance of the latent function.
  KernelShape shape = Shape;

  double operator()(const Point& a, const Point& b) const {
    check_inputs(a, b);
    return variance * detail::correlation<double>(
                          shape, [&](Index input) { return lengthscale[input]; }, a, b);
  }

  /// The length scales, then the variance.
  Eigen::VectorXd parameters() const {
    Eigen::VectorXd values = Eigen::VectorXd::Constant(lengthscale.size() + 1, variance);
    for (Index i = 0; i < lengthscale.size(); ++i) {
      values[i] = lengthscale[i];
    }
    return values;
  }

  void set_parameters(std::span<const double> values) {
    check_count(values.size());
    lengthscale = std::vector<double>(values.begin(), values.end() - 1);
    variance = values.back();
  }

  template <class T>
  T evaluate(std::span<const T> values, const Point& a, const Point& b) const {
    check_count(values.size());
    check_inputs(a, b);
    const auto scale = [&](Index input) -> const T& {
      return detail::at(values, lengthscale.size() == 1 ? 0 : input);
    };
    return values.back() * detail::correlation<T>(shape, scale, a, b);
  }

 private:
  void check_inputs(const Point& a, const Point& b) const {
    if (a.size() != b.size() || (lengthscale.size() != 1 && lengthscale.size() != a.size())) {
      detail::reject("wrong dimension: a kernel with ", lengthscale.size(),
                     " length scales got designs of ", a.size(), " and ", b.size(), " inputs");
    }
  }

  void check_count(std::size_t count) const {
    if (static_cast<Index>(count) != lengthscale.size() + 1) {
      detail::reject("the kernel has ", lengthscale.size() + 1, " parameters, but got ", count);
    }
  }
};

using SquaredExponential = Stationary<KernelShape::squared_exponential>;
using Matern12 = Stationary<KernelShape::matern12>;
using Matern32 = Stationary<KernelShape::matern32>;
using Matern52 = Stationary<KernelShape::matern52>;

namespace detail {

/// Writes the squared scaled distances, times `stretch`, in the layout of KernelOps::fill.
inline void fill_squared_distances(const LengthScale& scale, double stretch, const double* points,
                                   Sites sites, double* out) {
  // Inputs go a few at a time, so that their weights need no allocation.
  constexpr Index kInputs = 16;
  for (Index first = 0; first < sites.dimension; first += kInputs) {
    const Index inputs = std::min(kInputs, sites.dimension - first);
    std::array<double, kInputs> weights{};
    for (Index input = 0; input < inputs; ++input) {
      at(weights, input) = std::sqrt(stretch) / scale[first + input];
    }
    for (Index i = 0; i < sites.count; ++i) {
      double* row = out + i * kLanes;
      Pack left = first == 0 ? Pack{} : load(row);
      Pack right = first == 0 ? Pack{} : load(row + kPackSize);
      const double* site = sites[i] + first;
      const double* point = points + first * kLanes;
      for (Index input = 0; input < inputs; ++input, point += kLanes) {
        const Pack step_left = (load(point) - site[input]) * at(weights, input);
        const Pack step_right = (load(point + kPackSize) - site[input]) * at(weights, input);
        left += step_left * step_left;
        right += step_right * step_right;
      }
      store(row, left);
      store(row + kPackSize, right);
    }
  }
}

/// Turns `count` rows of stretched squared distances into covariances. Those below 1e-100 of the
/// variance become zero, which keeps slow subnormal numbers out of the solves.
inline void apply_profile(KernelShape shape, double variance, Index count, double* values) {
  double* const end = values + count * kLanes;
  if (shape != KernelShape::squared_exponential) {
    for (double* value = values; value != end; value += kPackSize) {
      store(value, square_root(load(value)));
    }
  }
  const double linear = variance * profile_of(shape).linear;
  const double quadratic = variance * profile_of(shape).quadratic;
  for (double* value = values; value != end; value += kPackSize) {
    const Pack t = load(value);
    const Pack covariance = (variance + t * (linear + t * quadratic)) * decay(t);
    store(value, t < kDecayLimit ? covariance : Pack{});
  }
}

template <KernelShape Shape>
struct KernelOps<Stationary<Shape>> {
  static constexpr bool kBuiltIn = true;

  static Index check(const Stationary<Shape>& kernel) {
    const Index scales = kernel.lengthscale.size();
    if (scales == 0) {
      reject("the kernel has no length scale");
    }
    for (Index input = 0; input < scales; ++input) {
      check_positive(kernel.lengthscale[input], "length scale ", input, " of the kernel");
    }
    check_positive(kernel.variance, "the kernel's variance");
    return scales == 1 ? kAnyDimension : scales;
  }

  static void fill(const Stationary<Shape>& kernel, const double* points, Sites sites,
                   double* out) {
    // In runs that stay in the first-level cache between the passes.
    constexpr Index kRun = 96;
    for (Index first = 0; first < sites.count; first += kRun, out += kRun * kLanes) {
      const Sites run = sites.part(first, kRun);
      fill_squared_distances(kernel.lengthscale, profile_of(kernel.shape).stretch, points, run,
                             out);
      apply_profile(kernel.shape, kernel.variance, run.count, out);
    }
  }
};

}  // namespace detail
}  // namespace mfed
