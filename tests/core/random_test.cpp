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

}  // namespace test::random_test
