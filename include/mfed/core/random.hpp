/// @file
/// A seeded random number generator. The standard library's distributions differ between
/// implementations, so the samplers are our own.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "mfed/core/error.hpp"

namespace mfed {

/// The xoshiro256++ generator of Blackman and Vigna. It also serves the standard distributions.
class Rng {
 public:
  using result_type = std::uint64_t;

  /// Each `stream` of one `seed` is an independent sequence.
  explicit Rng(std::uint64_t seed = 0, std::uint64_t stream = 0) {
    std::uint64_t counter = scramble(scramble(seed + kGoldenRatio) + stream);
    for (std::uint64_t& word : state_) {
      counter += kGoldenRatio;
      word = scramble(counter);
    }
  }

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  /// The next 64 random bits.
  result_type operator()() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t bits = std::rotl(a + d, 23) + a;
    const std::uint64_t shifted = b << 17U;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return bits;
  }

  /// Uniform on (0, 1): neither end is ever drawn.
  double uniform() { return (static_cast<double>((*this)() >> 12U) + 0.5) * 0x1p-52; }

  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// Uniform on the integers from 0 to `count - 1`.
  std::int64_t below(std::int64_t count) {
    if (count < 1) {
      detail::reject("Rng::below: the count is ", count, "; it must be at least 1");
    }
    const auto range = static_cast<std::uint64_t>(count);
    const std::uint64_t uneven = (0 - range) % range;
    std::uint64_t bits = (*this)();
    while (bits < uneven) {
      bits = (*this)();
    }
    return static_cast<std::int64_t>(bits % range);
  }

  /// Normal, by the polar method. The second value is dropped so that the state is four words.
  double normal(double mean = 0, double sd = 1) {
    while (true) {
      const double u = uniform(-1, 1);
      const double v = uniform(-1, 1);
      const double square = u * u + v * v;
      if (square < 1) {
        return mean + sd * u * std::sqrt(-2 * std::log(square) / square);
      }
    }
  }

  /// Gamma with rate 1, by the method of Marsaglia and Tsang.
  double gamma(double shape) {
    detail::check_positive(shape, "Rng::gamma: the shape");
    const double boost = shape < 1 ? std::pow(uniform(), 1 / shape) : 1;
    const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    while (true) {
      const double z = normal();
      const double step = z / std::sqrt(9 * d);
      const double excess = step * (3 + step * (3 + step));  // (1 + step)^3 - 1
      if (step > -1 && std::log(uniform()) < z * z / 2 + d * (3 * std::log1p(step) - excess)) {
        return boost * d * (1 + excess);
      }
    }
  }

  double beta(double a, double b) {
    // In logarithms, since a gamma of small shape can underflow.
    const auto log_gamma = [&](double shape) {
      detail::check_positive(shape, "Rng::beta: a shape");
      const double raised = std::log(gamma(shape + 1));
      return raised + std::log(uniform()) / shape;
    };
    const double first = log_gamma(a);
    return 1 / (1 + std::exp(log_gamma(b) - first));
  }

  /// The successes in `trials`. Many trials are halved at their median, which is a beta.
  double binomial(double trials, double probability) {
    if (trials < 0 || trials > 0x1p53 || trials != std::floor(trials)) {
      detail::reject("Rng::binomial: the number of trials is ", trials,
                     "; it must be a whole number from 0 to 2^53");
    }
    if (std::isnan(probability) || probability < 0 || probability > 1) {
      detail::reject("Rng::binomial: the probability is ", probability, "; it must be from 0 to 1");
    }
    double successes = 0;
    while (trials > 24) {
      const double rank = std::floor(trials / 2);
      const double cut = beta(rank, trials + 1 - rank);
      const bool below_cut = probability < cut;
      successes += below_cut ? 0 : rank;
      trials = below_cut ? rank - 1 : trials - rank;
      probability = below_cut ? probability / cut : (probability - cut) / (1 - cut);
    }
    for (int trial = 0; trial < static_cast<int>(trials); ++trial) {
      successes += uniform() < probability ? 1 : 0;
    }
    return successes;
  }

  /// A Poisson count. A large mean skips ahead to an arrival time, which is a gamma.
  double poisson(double mean) {
    detail::check_not_negative(mean, "Rng::poisson: the mean");
    if (mean > 1e12) {
      return std::round(normal(mean, std::sqrt(mean)));
    }
    double count = 0;
    while (mean > 24) {
      const double arrivals = std::floor(std::max(mean / 2, mean - 2 * std::sqrt(mean)));
      const double time = gamma(arrivals);
      if (time > mean) {
        return count + binomial(arrivals - 1, mean / time);
      }
      count += arrivals;
      mean -= time;
    }
    double term = std::exp(-mean);
    double rest = uniform() - term;
    int more = 0;
    while (rest > 0 && term > 0) {
      term *= mean / ++more;
      rest -= term;
    }
    return count + more;
  }

  friend bool operator==(const Rng&, const Rng&) = default;

 private:
  static constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  /// The SplitMix64 finaliser.
  static constexpr std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
  }

  std::array<std::uint64_t, 4> state_{};
};

}  // namespace mfed
