#include "mfed/core/random.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "support/catch.hpp"

namespace test::random_test {

/// The Kolmogorov-Smirnov distance of 20,000 draws. A right sampler stays below 0.014 in 999 of
/// 1000.
double cdf_distance(const std::function<double()>& draw, const std::function<double(double)>& cdf) {
  std::vector<double> draws(20000);
  std::ranges::generate(draws, draw);
  std::ranges::sort(draws);
  double worst = 0;
  for (std::size_t i = 0; i < draws.size(); ++i) {
    if (i + 1 == draws.size() || draws[i + 1] > draws[i]) {
      worst = std::max(worst, std::abs(cdf(draws[i]) - static_cast<double>(i + 1) / 20000));
    }
  }
  return worst;
}

TEST_CASE("a seed and a stream fix the sequence") {
  CHECK(mfed::Rng(5, 1)() == mfed::Rng(5, 1)());
  CHECK(mfed::Rng(5, 1)() != mfed::Rng(5, 2)());
  CHECK(mfed::Rng(5, 1)() != mfed::Rng(1, 5)());
}

TEST_CASE("the samplers follow their distributions") {
  mfed::Rng rng(1);
  CHECK(cdf_distance([&] { return rng.uniform(2, 6); }, [](double x) { return (x - 2) / 4; }) <
        0.014);
  CHECK(cdf_distance([&] { return rng.normal(1, 2); },
                     [](double x) { return std::erfc((1 - x) / std::sqrt(8.0)) / 2; }) < 0.014);
  CHECK(cdf_distance([&] { return static_cast<double>(rng.below(7)); },
                     [](double x) { return (x + 1) / 7; }) < 0.014);
  CHECK_THROWS_WITH(rng.below(0), says("the count is 0"));
}

TEST_CASE("gamma and beta draws follow their distributions") {
  mfed::Rng rng(2);
  CHECK(cdf_distance([&] { return rng.gamma(0.5); },
                     [](double x) { return std::erf(std::sqrt(x)); }) < 0.014);
  CHECK(cdf_distance([&] { return rng.gamma(2); },
                     [](double x) { return 1 - (1 + x) * std::exp(-x); }) < 0.014);
  CHECK(cdf_distance([&] { return rng.beta(0.05, 1); },
                     [](double x) { return std::pow(x, 0.05); }) < 0.014);
  CHECK(cdf_distance([&] { return rng.beta(2, 2); }, [](double x) { return x * x * (3 - 2 * x); }) <
        0.014);
  CHECK_THROWS_WITH(rng.gamma(0), says("the shape is 0"));
  CHECK_THROWS_WITH(rng.beta(1, -1), says("a shape is -1"));
}

/// The distribution function of a count with these log probabilities.
std::function<double(double)> summed(const std::function<double(double)>& log_probability) {
  return [=](double last) {
    double sum = 0;
    for (int count = 0; count <= last; ++count) {
      sum += std::exp(log_probability(count));
    }
    return sum;
  };
}

TEST_CASE("small and large counts follow their distributions") {
  mfed::Rng rng(3);
  for (const double n : {3.0, 25.0, 1000.0}) {
    CHECK(cdf_distance([&] { return rng.poisson(n); }, summed([&](double k) {
                         return k * std::log(n) - n - std::lgamma(k + 1);
                       })) < 0.014);
    CHECK(cdf_distance([&] { return rng.binomial(n, 0.3); }, summed([&](double k) {
                         return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) +
                                k * std::log(0.3) + (n - k) * std::log(0.7);
                       })) < 0.014);
  }
  CHECK(rng.poisson(0) == 0);
  CHECK(rng.binomial(1e9, 0) == 0);
  CHECK(rng.binomial(1e9, 1) == 1e9);
  CHECK_THAT(rng.poisson(1e11), WithinRel(1e11, 1e-4));
  CHECK_THROWS_WITH(rng.poisson(-1), says("the mean is -1"));
  CHECK_THROWS_WITH(rng.binomial(5, 1.5), says("the probability is 1.5"));
  CHECK_THROWS_WITH(rng.binomial(2.5, 0.5), says("trials is 2.5"));
}

}  // namespace test::random_test
