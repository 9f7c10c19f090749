/// @file
/// Two kernels with a variance as their only parameter.
#pragma once

#include <algorithm>
#include <concepts>
#include <span>

#include "mfed/models/kernels/kernel.hpp"

namespace mfed {
namespace detail {

/// The variance times `Form::value(a, b)`.
template <class Form>
struct Scaled {
  double variance = 1;

  double operator()(const Point& a, const Point& b) const { return variance * form(a, b); }

  Eigen::VectorXd parameters() const { return Eigen::VectorXd::Constant(1, variance); }

  void set_parameters(std::span<const double> values) { variance = only(values); }

  template <class T>
  T evaluate(std::span<const T> values, const Point& a, const Point& b) const {
    return only(values) * form(a, b);
  }

 private:
  static double form(const Point& a, const Point& b) {
    if (a.size() != b.size()) {
      reject("wrong dimension: a kernel got designs of ", a.size(), " and ", b.size(), " inputs");
    }
    return Form::value(a, b);
  }

  template <class T>
  static const T& only(std::span<const T> values) {
    if (values.size() != 1) {
      reject("the kernel has 1 parameter, but got ", values.size());
    }
    return values.front();
  }
};

/// A form also gives its value a step at a time, for vectors: from `kStart`, over the inputs.
struct SameSite {
  static constexpr double kStart = 1;
  static double value(const std::same_as<Point> auto& a, const Point& b) { return a == b ? 1 : 0; }
  static Pack step(Pack sum, Pack a, double b) { return a == b ? sum : Pack{}; }
};

struct InnerProduct {
  static constexpr double kStart = 0;
  static double value(const std::same_as<Point> auto& a, const Point& b) { return a.dot(b); }
  static Pack step(Pack sum, Pack a, double b) { return sum + a * b; }
};

template <class Form>
struct KernelOps<Scaled<Form>> {
  static constexpr bool kBuiltIn = true;

  static Index check(const Scaled<Form>& kernel) {
    check_not_negative(kernel.variance, "the kernel's variance");
    return kAnyDimension;
  }

  static Eigen::VectorXd variances(const Scaled<Form>& kernel, const Points& points) {
    Eigen::VectorXd sums = Eigen::VectorXd::Constant(points.rows(), Form::kStart);
    for (Index input = 0; input < points.cols() && std::same_as<Form, InnerProduct>; ++input) {
      for (Index row = 0; row < points.rows(); ++row) {
        sums[row] += points(row, input) * points(row, input);
      }
    }
    return kernel.variance * sums;
  }

  static void fill(const Scaled<Form>& kernel, const double* points, Sites sites, double* out) {
    std::fill_n(out, sites.count * kLanes, 0.0);
    add(kernel, points, sites, out);
  }

  /// As `fill`, but it adds to what is there.
  static void add(const Scaled<Form>& kernel, const double* points, Sites sites, double* out) {
    if (kernel.variance == 0 || (std::same_as<Form, SameSite> && are_apart(points, sites))) {
      return;
    }
    for (Index i = 0; i < sites.count; ++i, out += kLanes) {
      Pack left = Pack{} + Form::kStart;
      Pack right = left;
      for (Index input = 0; input < sites.dimension; ++input) {
        left = Form::step(left, load(points + input * kLanes), sites[i][input]);
        right = Form::step(right, load(points + input * kLanes + kPackSize), sites[i][input]);
      }
      store(out, load(out) + left * kernel.variance);
      store(out + kPackSize, load(out + kPackSize) + right * kernel.variance);
    }
  }

 private:
  /// Whether the first input alone tells every point from every site, as it mostly does.
  static bool are_apart(const double* points, Sites sites) {
    const Accumulator<1> first(points);
    Pack left{};
    Pack right{};
    for (Index i = 0; i < sites.count; ++i) {
      left += SameSite::step(Pack{} + 1, first.left[0], sites[i][0]);
      right += SameSite::step(Pack{} + 1, first.right[0], sites[i][0]);
    }
    return sum_of_lanes(left + right) == 0;
  }
};

}  // namespace detail

/// `White{variance}`: a term of each design's own, unrelated to its neighbours'. Unlike noise it is
/// part of the latent function, so every reading at exactly that design shares it.
using White = detail::Scaled<detail::SameSite>;

/// `DotProduct{variance}`: variance times a' b, the kernel of a linear model. For an intercept,
/// give the designs a column of ones.
using DotProduct = detail::Scaled<detail::InnerProduct>;

}  // namespace mfed
