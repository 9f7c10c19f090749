/// @file
/// Likelihoods of a real number: a function of theta and x, plus noise.
#pragma once

#include <cmath>
#include <numbers>
#include <utility>

#include "mfed/autodiff/forward/log_gamma.hpp"
#include "mfed/models/likelihoods/likelihood.hpp"
#include "mfed/models/likelihoods/predictors.hpp"
#include "mfed/models/stored.hpp"

namespace mfed {
namespace likelihoods {

/// y = mean(theta, x) + normal noise.
template <class F>
class Gaussian {
 public:
  Gaussian(F mean, double sd) : mean_(std::move(mean)), sd_(sd) {
    detail::check_positive(sd, "the sd of a Gaussian likelihood");
  }

 private:
  friend likelihood_traits<Gaussian>;
  template <class>
  friend struct detail::Stored;
  F mean_;
  double sd_;
  double precision_ = 1 / (sd_ * sd_);
  double constant_ = -std::log(sd_) - std::log(2 * std::numbers::pi) / 2;
};

/// y = location(theta, x) + scale times Student's t: noise with outliers.
template <class F>
class StudentT {
 public:
  StudentT(F location, double scale, double degrees_of_freedom)
      : location_(std::move(location)), scale_(scale), degrees_(degrees_of_freedom) {
    detail::check_positive(scale, "the scale of a Student-t likelihood");
    detail::check_positive(degrees_, "the degrees of freedom of a Student-t likelihood");
  }

 private:
  friend likelihood_traits<StudentT>;
  template <class>
  friend struct detail::Stored;
  F location_;
  double scale_;
  double degrees_;
  double constant_ = detail::log_gamma((degrees_ + 1) / 2) - detail::log_gamma(degrees_ / 2) -
                     std::log(degrees_ * std::numbers::pi) / 2 - std::log(scale_);
};

}  // namespace likelihoods

template <class F>
struct likelihood_traits<likelihoods::Gaussian<F>> {
  using L = likelihoods::Gaussian<F>;
  static constexpr bool kChecked = true;
  static constexpr detail::AddedNoise kNoise{};

  template <class T>
    requires detail::Predictor<F, T>
  static T forward(const L& noise, const Vector<T>& theta, const Point& x) {
    return noise.mean_(theta, x);
  }

  template <class T>
  static T log_density(const L& noise, double y, const T& mean, const Point& /*x*/) {
    return noise.constant_ - (0.5 * noise.precision_) * (y - mean) * (y - mean);
  }

  static double sample(const L& noise, double mean, const Point& /*x*/, Rng& rng) {
    return rng.normal(mean, noise.sd_);
  }
};

template <class F>
struct likelihood_traits<likelihoods::StudentT<F>> {
  using L = likelihoods::StudentT<F>;
  static constexpr bool kChecked = true;
  static constexpr detail::AddedNoise kNoise{};

  template <class T>
    requires detail::Predictor<F, T>
  static T forward(const L& noise, const Vector<T>& theta, const Point& x) {
    return noise.location_(theta, x);
  }

  template <class T>
  static T log_density(const L& noise, double y, const T& location, const Point& /*x*/) {
    using std::log;
    const T z = (y - location) / noise.scale_;
    return noise.constant_ - (noise.degrees_ + 1) / 2 * log(1.0 + z * z / noise.degrees_);
  }

  static double sample(const L& noise, double location, const Point& /*x*/, Rng& rng) {
    const double spread = std::sqrt(noise.degrees_ / 2 / rng.gamma(noise.degrees_ / 2));
    return rng.normal(location, noise.scale_ * spread);
  }
};

}  // namespace mfed
