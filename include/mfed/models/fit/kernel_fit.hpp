/// @file
/// What fitting needs to know of a kernel: the likely size of each parameter, and its gradient.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "mfed/autodiff/forward/derivatives.hpp"
#include "mfed/models/kernels/kernel_algebra.hpp"
#include "mfed/models/kernels/simple_kernels.hpp"
#include "mfed/models/kernels/stationary.hpp"

namespace mfed::detail {

/// The longest run of `for_each_run`: a whole number of tiles.
inline constexpr Index kFitRun = 64;

enum class ParameterKind : std::uint8_t { length, variance, white, other };

/// What a kernel's parameter is, and the centre of its prior.
struct Guess {
  ParameterKind kind = ParameterKind::other;
  double value = 1;
};

/// The sizes of things in the user's units. Every prior is relative to them.
struct Scales {
  Eigen::VectorXd spread;  ///< The standard deviation of each input.
  double squared_norm;     ///< The mean squared length of a design.
  double variance;         ///< Of the outcomes.
};

template <class T>
std::span<const T> span_of(const Vector<T>& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}

/// Writes a tile of column `j` from row `top` on: twice the weights below the diagonal, the weight
/// on it, and otherwise zero.
inline void count_pairs(const Points& weights, Index top, Index j, double* to) {
  const double* from = weights.data() + j * weights.outerStride() + top;
  if (j < top && top + kLanes <= weights.rows()) {
    store(to, 2 * load(from));
    store(to + kPackSize, 2 * load(from + kPackSize));
    return;
  }
  for (Index lane = 0, i = top; lane < kLanes; ++lane, ++i) {
    to[lane] = i < j || i >= weights.rows() ? 0 : (i == j ? 1 : 2) * from[lane];
  }
}

/// Goes through the lower triangle of `weights` in calls `visit(tile, sites, own)`, for a tile of
/// the points and a run of them. `own` has the layout of KernelOps::fill, and may be overwritten.
/// It counts each pair once for each order, and is zero above the diagonal.
template <class = void>
void for_each_run(const Points& points, const Points& weights,
                  FunctionRef<void(const double*, Sites, double*)> visit) {
  const Tiles inputs(points);
  const Eigen::MatrixXd columns = points.transpose();
  std::array<double, kFitRun * kLanes> own{};
  for (Index first = 0; first < points.rows(); first += kFitRun) {
    for (Index top = first; top < points.rows(); top += kLanes) {
      const Sites run = sites_in(columns).part(first, std::min(kFitRun, top + kLanes - first));
      for (Index j = first; j < first + run.count; ++j) {
        count_pairs(weights, top, j, &at(own, (j - first) * kLanes));
      }
      visit(inputs.tile(top / kLanes), run, own.data());
    }
  }
}

/// The likely sizes of a kernel's parameters, and its gradient in them.
/// For a user's kernel, the guesses are its present values and the gradient comes from autodiff.
template <class K>
struct KernelFit {
  /// Gives the stationary parts a shape, and returns whether that changed any.
  static bool reshape(K& /*kernel*/, KernelShape /*shape*/) { return false; }

  static std::vector<Guess> guesses(const K& kernel, const Scales& /*scales*/) {
    std::vector<Guess> list;
    for (const double value : Eigen::VectorXd(kernel.parameters())) {
      list.push_back({.value = value});
    }
    return list;
  }

  /// The gradient of sum_ij weights_ij k(x_i, x_j) in the parameters. `weights` is symmetric, and
  /// only its lower triangle is read.
  static Eigen::VectorXd gradient(const K& kernel, const Points& points, const Points& weights) {
    const auto sum = [&]<class T>(const Vector<T>& values) -> T {
      T total = 0.0;
      for (Index j = 0; j < points.rows(); ++j) {
        const Point b = points.row(j);
        for (Index i = j; i < points.rows(); ++i) {
          total += (i == j ? 1 : 2) * weights(i, j) *
                   kernel.evaluate(span_of(values), Point(points.row(i)), b);
        }
      }
      return total;
    };
    return mfed::gradient(sum, Eigen::VectorXd(kernel.parameters())).gradient;
  }
};

template <KernelShape Shape>
struct KernelFit<Stationary<Shape>> {
  static bool reshape(Stationary<Shape>& kernel, KernelShape shape) {
    return std::exchange(kernel.shape, shape) != shape;
  }

  /// Two random designs are then about one length scale apart, in any number of inputs.
  static std::vector<Guess> guesses(const Stationary<Shape>& kernel, const Scales& scales) {
    const double reach = 1.2 * std::sqrt(static_cast<double>(scales.spread.size()));
    std::vector<Guess> list;
    list.reserve(static_cast<std::size_t>(kernel.lengthscale.size() + 1));
    for (Index i = 0; i < kernel.lengthscale.size(); ++i) {
      list.push_back({ParameterKind::length, kernel.lengthscale.size() == 1
                                                 ? 1.2 * scales.spread.norm()
                                                 : reach * scales.spread[i]});
    }
    list.push_back({ParameterKind::variance, scales.variance});
    return list;
  }

  /// With s the stretched squared step in one input, dk / dlog(length) = variance slope(t) exp(-t)
  /// s.
  static Eigen::VectorXd gradient(const Stationary<Shape>& kernel, const Points& points,
                                  const Points& weights) {
    const Profile profile = profile_of(kernel.shape);
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(kernel.lengthscale.size() + 1);
    std::array<double, kFitRun * kLanes> squares{};
    for_each_run(points, weights, [&](const double* tile, Sites run, double* factors) {
      fill_squared_distances(kernel.lengthscale, profile.stretch, tile, run, squares.data());
      sums[sums.size() - 1] += apply_slope(kernel.shape, squares.data(), run.count, factors);
      for (Index input = 0; input < run.dimension; ++input) {
        const double length = kernel.lengthscale[input];
        const double inverse = 1 / length;
        const Accumulator<1> own(tile + input * kLanes);
        Pack left{};
        Pack right{};
        for (Index i = 0; i < run.count; ++i) {
          const Pack step_left = (own.left[0] - run[i][input]) * inverse;
          const Pack step_right = (own.right[0] - run[i][input]) * inverse;
          left += load(factors + i * kLanes) * step_left * step_left;
          right += load(factors + i * kLanes + kPackSize) * step_right * step_right;
        }
        sums[kernel.lengthscale.size() == 1 ? 0 : input] +=
            sum_of_lanes(left + right) * profile.stretch * kernel.variance / length;
      }
    });
    return sums;
  }

 private:
  /// Multiplies `count` rows of `weights` by slope(t) exp(-t). Returns the sum of the correlations
  /// times the weights as they were.
  static double apply_slope(KernelShape shape, const double* squares, Index count,
                            double* weights) {
    const Profile profile = profile_of(shape);
    const bool smooth = shape == KernelShape::squared_exponential;
    const double rise = profile.quadratic;
    const double level = smooth ? 2 : 1 - 2 * rise;
    Pack sum{};
    for (Index i = 0; i < count * kLanes; i += kPackSize) {
      const Pack t = smooth ? load(squares + i) : square_root(load(squares + i));
      const Pack factor = t < kDecayLimit ? load(weights + i) * decay(t) : Pack{};
      sum += factor * (1 + t * (profile.linear + t * rise));
      store(weights + i,
            shape == KernelShape::matern12 ? factor / (t + 1e-100) : factor * (level + rise * t));
    }
    return sum_of_lanes(sum);
  }
};

template <class Form>
struct KernelFit<Scaled<Form>> {
  static bool reshape(Scaled<Form>& /*kernel*/, KernelShape /*shape*/) { return false; }

  static std::vector<Guess> guesses(const Scaled<Form>& /*kernel*/, const Scales& scales) {
    if constexpr (std::same_as<Form, SameSite>) {
      return {{ParameterKind::white, scales.variance}};
    } else {
      return {{ParameterKind::variance, scales.variance / scales.squared_norm}};
    }
  }

  static Eigen::VectorXd gradient(const Scaled<Form>& /*kernel*/, const Points& points,
                                  const Points& weights) {
    Pack sum{};
    std::array<double, kFitRun * kLanes> values{};
    for_each_run(points, weights, [&](const double* tile, Sites run, const double* own) {
      KernelOps<Scaled<Form>>::fill({}, tile, run, values.data());
      for (Index i = 0; i < run.count * kLanes; i += kPackSize) {
        sum += load(own + i) * load(values.data() + i);
      }
    });
    return Eigen::VectorXd::Constant(1, sum_of_lanes(sum));
  }
};

template <class Join, class A, class B>
struct KernelFit<Combined<Join, A, B>> {
  static constexpr bool kSum = std::same_as<Join, std::plus<>>;

  static bool reshape(Combined<Join, A, B>& kernel, KernelShape shape) {
    const bool changed = KernelFit<A>::reshape(kernel.first, shape);
    return KernelFit<B>::reshape(kernel.second, shape) || changed;
  }

  /// In a product the first factor carries the outcome's unit.
  static std::vector<Guess> guesses(const Combined<Join, A, B>& kernel, Scales scales) {
    std::vector<Guess> list = KernelFit<A>::guesses(kernel.first, scales);
    scales.variance = kSum ? scales.variance : 1;
    for (const Guess& guess : KernelFit<B>::guesses(kernel.second, scales)) {
      list.push_back(guess);
    }
    return list;
  }

  static Eigen::VectorXd gradient(const Combined<Join, A, B>& kernel, const Points& points,
                                  const Points& weights) {
    const auto part = [&]<class Own, class Other>(
                          const Own& own, [[maybe_unused]] const Other& other) -> Eigen::VectorXd {
      if constexpr (kSum) {
        return KernelFit<Own>::gradient(own, points, weights);
      } else {
        Eigen::MatrixXd product;
        lower_gram(other, points, product);
        product.array() *= weights.array();
        return KernelFit<Own>::gradient(own, points, product);
      }
    };
    return joined(part(kernel.first, kernel.second), part(kernel.second, kernel.first));
  }
};

template <ParametricKernel K>
K with_parameters(K kernel, const Eigen::VectorXd& values) {
  kernel.set_parameters(span_of(values));
  return kernel;
}

/// One guess for each group of parameters. A group of length scales then counts as one input.
inline std::vector<Guess> pool_guesses(const std::vector<Guess>& each,
                                       const std::vector<Index>& groups) {
  std::vector<Guess> pooled;
  for (Index j = 0; j < std::ssize(each); ++j) {
    if (at(groups, j) == std::ssize(pooled)) {
      pooled.push_back(at(each, j));
    } else if (pooled.back().kind == ParameterKind::length) {
      pooled.back().value = std::hypot(pooled.back().value, at(each, j).value);
    }
  }
  const auto lengths = [](const std::vector<Guess>& list) {
    return static_cast<double>(std::ranges::count(list, ParameterKind::length, &Guess::kind));
  };
  for (Guess& guess : pooled) {
    guess.value *=
        guess.kind == ParameterKind::length ? std::sqrt(lengths(pooled) / lengths(each)) : 1;
  }
  return pooled;
}

/// The scalar in which a fit differentiates its parameters.
using FitDual = Dual<8>;

/// A kernel as a function of its parameters, with its type erased, so that the search for them is
/// compiled once for all kernels. It refers to the kernel.
struct KernelFamily {
  using Values = Eigen::VectorXd;

  template <ParametricKernel K>
  KernelFamily(const K& kernel, std::optional<KernelShape> other_shape)
      : given(kernel.parameters()), shape(other_shape) {
    const auto member = [&kernel, other_shape](const Values& values) -> K {
      K changed = with_parameters(kernel, values);
      if (other_shape) {
        KernelFit<K>::reshape(changed, *other_shape);
      }
      return changed;
    };
    guesses = [&kernel](const Scales& scales) { return KernelFit<K>::guesses(kernel, scales); };
    gram = [member](const Values& values, const Points& x, Eigen::MatrixXd& lower) {
      lower_gram(member(values), x, lower);
    };
    gradient = [member](const Values& values, const Points& x, const Points& weights) {
      return KernelFit<K>::gradient(member(values), x, weights);
    };
    variance = [&kernel](std::span<const FitDual> values, const Point& x) -> FitDual {
      return kernel.evaluate(values, x, x);
    };
  }

  /// Makes one parameter of each group. `sizes` is as FitOptions::tied_parameters.
  template <class = void>
  void tie(const std::vector<Index>& sizes) {
    std::vector<Index> firsts;
    for (Index j = 0; j < given.size(); ++j) {
      firsts.push_back(j);
      const Index size = std::ssize(firsts) <= std::ssize(sizes) ? sizes[firsts.size() - 1] : 1;
      groups.resize(groups.size() + static_cast<std::size_t>(size), std::ssize(firsts) - 1);
      j += size - 1;
    }
    given = gather(given, firsts);
    guesses = [all = guesses, of = groups](const Scales& scales) {
      return pool_guesses(all(scales), of);
    };
    gram = [all = gram, of = groups](const Values& values, const Points& x,
                                     Eigen::MatrixXd& lower) { all(gather(values, of), x, lower); };
    gradient = [all = gradient, of = groups](const Values& values, const Points& x,
                                             const Points& weights) {
      const Values each = all(gather(values, of), x, weights);
      Values sums = Values::Zero(values.size());
      for (Index j = 0; j < each.size(); ++j) {
        sums[at(of, j)] += each[j];
      }
      return sums;
    };
    variance = [all = variance, of = groups](std::span<const FitDual> values, const Point& x) {
      std::vector<FitDual> each(of.size());
      std::ranges::transform(of, each.begin(), [&](Index group) { return at(values, group); });
      return all(each, x);
    };
  }

  /// The family's parameter that a parameter of the kernel follows.
  Index group_of(Index parameter) const {
    return groups.empty() ? parameter : at(groups, parameter);
  }

  /// The kernel's parameters, from the family's.
  Values untied(const Values& values) const {
    return groups.empty() ? values : Values(gather(values, groups));
  }

  Values given;                      ///< The kernel's own parameters, one for each group.
  std::vector<Index> groups;         ///< Of each parameter of the kernel; empty if none is tied.
  std::optional<KernelShape> shape;  ///< In place of that of its stationary parts.
  std::function<std::vector<Guess>(const Scales&)> guesses;
  std::function<void(const Values&, const Points&, Eigen::MatrixXd&)> gram;  ///< As `lower_gram`.
  std::function<Values(const Values&, const Points&, const Points&)> gradient;
  std::function<FitDual(std::span<const FitDual>, const Point&)> variance;
};

}  // namespace mfed::detail
