/// @file
/// Sums and products of kernels.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <utility>

#include "mfed/models/kernels/kernel.hpp"

namespace mfed {
namespace detail {

inline Eigen::VectorXd joined(const Eigen::VectorXd& head, const Eigen::VectorXd& tail) {
  Eigen::VectorXd values(head.size() + tail.size());
  values.head(head.size()) = head;
  values.tail(tail.size()) = tail;
  return values;
}

/// Two kernels whose values are joined by `Join`.
template <class Join, Kernel A, Kernel B>
struct Combined {
  A first;
  B second;

  double operator()(const Point& a, const Point& b) const {
    return Join{}(first(a, b), second(a, b));
  }

  /// The first kernel's parameters, then the second's.
  Eigen::VectorXd parameters() const
    requires ParametricKernel<A> && ParametricKernel<B>
  {
    return joined(first.parameters(), second.parameters());
  }

  void set_parameters(std::span<const double> values)
    requires ParametricKernel<A> && ParametricKernel<B>
  {
    Combined changed = *this;
    changed.first.set_parameters(values.first(split(values.size())));
    changed.second.set_parameters(values.subspan(split(values.size())));
    *this = std::move(changed);
  }

  template <class T>
  T evaluate(std::span<const T> values, const Point& a, const Point& b) const
    requires ParametricKernel<A> && ParametricKernel<B>
  {
    const std::size_t head = split(values.size());
    return Join{}(first.evaluate(values.first(head), a, b),
                  second.evaluate(values.subspan(head), a, b));
  }

 private:
  std::size_t split(std::size_t count) const {
    return std::min(count, static_cast<std::size_t>(first.parameters().size()));
  }
};

template <class Join, class A, class B>
struct KernelOps<Combined<Join, A, B>> {
  static constexpr bool kBuiltIn = true;

  static Index check(const Combined<Join, A, B>& kernel) {
    const Index first = KernelOps<A>::check(kernel.first);
    const Index second = KernelOps<B>::check(kernel.second);
    if (first != kAnyDimension && second != kAnyDimension && first != second) {
      reject("wrong dimension: kernels of ", first, " and ", second, " inputs cannot be combined");
    }
    return std::max(first, second);
  }

  static Eigen::VectorXd variances(const Combined<Join, A, B>& kernel, const Points& points) {
    return Join{}(prior_variances(kernel.first, points).array(),
                  prior_variances(kernel.second, points).array());
  }

  static void fill(const Combined<Join, A, B>& kernel, const double* points, Sites sites,
                   double* out) {
    KernelOps<A>::fill(kernel.first, points, sites, out);
    if constexpr (std::same_as<Join, std::plus<>> && requires { &KernelOps<B>::add; }) {
      KernelOps<B>::add(kernel.second, points, sites, out);
    } else {
      constexpr Index kRun = 48;
      std::array<double, kRun * kLanes> other{};
      for (Index first = 0; first < sites.count; first += kRun, out += kRun * kLanes) {
        const Sites run = sites.part(first, kRun);
        KernelOps<B>::fill(kernel.second, points, run, other.data());
        std::transform(out, out + run.count * kLanes, other.begin(), out, Join{});
      }
    }
  }
};

/// The operators take part only if one side is ours, so they never meet other types.
template <class A, class B>
concept Combinable = (KernelOps<A>::kBuiltIn || KernelOps<B>::kBuiltIn) && Kernel<A> && Kernel<B>;

}  // namespace detail

/// The kernel of a sum of independent functions. Its parts are `first` and `second`.
template <Kernel A, Kernel B>
using KernelSum = detail::Combined<std::plus<>, A, B>;

/// The product of two kernels. Its parts are `first` and `second`.
template <Kernel A, Kernel B>
using KernelProduct = detail::Combined<std::multiplies<>, A, B>;

/// To add two kernels that are both your own, write `KernelSum<A, B>{a, b}`.
template <class A, class B>
  requires detail::Combinable<A, B>
KernelSum<A, B> operator+(A first, B second) {
  return {std::move(first), std::move(second)};
}

template <class A, class B>
  requires detail::Combinable<A, B>
KernelProduct<A, B> operator*(A first, B second) {
  return {std::move(first), std::move(second)};
}

namespace detail {

// So that argument-dependent lookup finds them for any combination.
using mfed::operator+;
using mfed::operator*;

}  // namespace detail
}  // namespace mfed
