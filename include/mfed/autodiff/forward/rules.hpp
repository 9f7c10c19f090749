/// @file
/// The derivatives that scalar jets and the tape have in common, each written once. A rule takes
/// numbers, SIMD packs or tape values. The function's value at x is y, and its slope is d.
#pragma once

#include <algorithm>
#include <cmath>

namespace mfed::ad {

/// 1 / (1 + exp(-x)), with full relative accuracy in both tails.
inline double sigmoid(double x) {
  const double lesser = std::exp(-std::abs(x));
  return (x < 0 ? lesser : 1) / (1 + lesser);
}

/// log(1 + exp(x)), with full relative accuracy in both tails.
inline double softplus(double x) {
  return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

}  // namespace mfed::ad

namespace mfed::detail {

struct ExpRule {
  static constexpr auto kFirst = [](auto /*x*/, auto y) { return y; };
  static constexpr auto kSecond = [](auto /*x*/, auto y, auto /*d*/) { return y; };
};

struct LogRule {
  static constexpr auto kFirst = [](auto x, auto /*y*/) { return 1 / x; };
  static constexpr auto kSecond = [](auto /*x*/, auto /*y*/, auto d) { return -(d * d); };
};

struct SqrtRule {
  static constexpr auto kFirst = [](auto /*x*/, auto y) { return 1 / (2 * y); };
  static constexpr auto kSecond = [](auto x, auto /*y*/, auto d) { return d / (-2 * x); };
};

struct TanhRule {
  static constexpr auto kFirst = [](auto /*x*/, auto y) { return 1 - y * y; };
  static constexpr auto kSecond = [](auto /*x*/, auto y, auto d) { return -2 * y * d; };
};

using ad::sigmoid;  // For numbers. Argument-dependent lookup finds the tape's.

struct SigmoidRule {
  static constexpr auto kFirst = [](auto x, auto y) { return y * sigmoid(-x); };
  static constexpr auto kSecond = [](auto /*x*/, auto y, auto d) { return d * (1 - 2 * y); };
};

struct SoftplusRule {
  static constexpr auto kFirst = [](auto x, auto /*y*/) { return sigmoid(x); };
  static constexpr auto kSecond = [](auto x, auto /*y*/, auto d) { return d * sigmoid(-x); };
};

/// (a b)'' = a'' b + 2 a' b' + a b'', for any `times` that is linear in each factor.
template <class J, class Times>
constexpr J product_rule(const J& a, const J& b, const Times& times) {
  return {times(a.value, b.value), times(a.first, b.value) + times(a.value, b.first),
          times(a.second, b.value) + 2 * times(a.first, b.first) + times(a.value, b.second)};
}

/// The product rule for a = y b, solved for the derivatives of y.
template <class J>
constexpr J quotient_rule(const J& a, const J& b) {
  const auto y = a.value / b.value;
  const auto first = (a.first - y * b.first) / b.value;
  return {y, first, (a.second - 2 * first * b.first - y * b.second) / b.value};
}

}  // namespace mfed::detail
