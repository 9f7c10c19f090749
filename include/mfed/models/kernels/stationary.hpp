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
#include <string_view>
#include <vector>

#include "mfed/models/kernels/kernel.hpp"

namespace mfed {

enum class KernelShape : std::uint8_t { squared_exponential, matern12, matern32, matern52 };

/// The enumerator's own name.
constexpr std::string_view to_string(KernelShape shape) {
  constexpr std::array kNames{"squared_exponential", "matern12", "matern32", "matern52"};
  return kNames.at(static_cast<std::size_t>(shape));
}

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

/// Adds the squared, weighted steps from each point of a tile to each of the first `Rows` sites.
template <Index Rows>
void add_squared_steps(std::span<const double> weights, const double* points, Sites sites,
                       const double* from, double* to) {
  Accumulator<Rows> sum(from);
  for (Index input = 0; input < std::ssize(weights); ++input, points += kLanes) {
    const Pack left = load(points);
    const Pack right = load(points + kPackSize);
    MFED_DETAIL_UNROLL
    for (std::size_t i = 0; i < Rows; ++i) {
      const double site = sites[static_cast<Index>(i)][input];
      const Pack step_left = (left - site) * at(weights, input);
      const Pack step_right = (right - site) * at(weights, input);
      sum.left[i] += step_left * step_left;
      sum.right[i] += step_right * step_right;
    }
  }
  sum.write(to);
}

/// Writes the squared scaled distances, times `stretch`, in the layout of KernelOps::fill.
inline void fill_squared_distances(const LengthScale& scale, double stretch, const double* points,
                                   Sites sites, double* out) {
  // Inputs go a few at a time, so that their weights need no allocation.
  constexpr Index kInputs = 16;
  constexpr Index kRows = 4;
  static constexpr std::array<double, kRows * kLanes> kZeros{};
  for (Index first = 0; first < sites.dimension; first += kInputs) {
    const Index inputs = std::min(kInputs, sites.dimension - first);
    std::array<double, kInputs> weights{};
    for (Index input = 0; input < inputs; ++input) {
      at(weights, input) = std::sqrt(stretch) / scale[first + input];
    }
    const std::span<const double> used(weights.data(), static_cast<std::size_t>(inputs));
    const double* part = points + first * kLanes;
    for (Index i = 0; i < sites.count;) {
      const Sites rest{sites[i] + first, sites.count - i, inputs, sites.stride};
      double* rows = out + i * kLanes;
      const double* from = first == 0 ? kZeros.data() : rows;
      if (rest.count >= kRows) {
        add_squared_steps<kRows>(used, part, rest, from, rows);
        i += kRows;
      } else {
        add_squared_steps<1>(used, part, rest, from, rows);
        ++i;
      }
    }
  }
}

/// Turns `count` rows of stretched squared distances into covariances. Those below 1e-100 of the
/// variance become zero, which keeps slow subnormal numbers out of the solves.
inline void apply_profile(KernelShape shape, double variance, Index count, double* values) {
  const Index size = count * kLanes;
  // Roots are taken some way ahead, so that their slow unit works while the others multiply.
  constexpr Index kAhead = 8 * kPackSize;
  const Index roots = shape == KernelShape::squared_exponential ? 0 : size;
  for (Index i = 0; i < std::min(roots, kAhead); i += kPackSize) {
    store(values + i, square_root(load(values + i)));
  }
  const double linear = variance * profile_of(shape).linear;
  const double quadratic = variance * profile_of(shape).quadratic;
  for (Index i = 0; i < size; i += kPackSize) {
    if (i + kAhead < roots) {
      store(values + i + kAhead, square_root(load(values + i + kAhead)));
    }
    const Pack t = load(values + i);
    const Pack covariance = (variance + t * (linear + t * quadratic)) * decay(t);
    store(values + i, t < kDecayLimit ? covariance : Pack{});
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

  static Eigen::VectorXd variances(const Stationary<Shape>& kernel, const Points& points) {
    return Eigen::VectorXd::Constant(points.rows(), kernel.variance);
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
