#include <array>
#include <cmath>
#include <functional>
#include <iomanip>
#include <iostream>
#include <numbers>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/likelihoods.hpp"
#include "support/reference.hpp"

namespace test::particle_gains_test {

/// Ten individuals fall ill at the rate theta. The outcome is the new cases after each of two
/// waits.
struct Deaths {
  bool listed = true;
  int most = 10;  ///< Below 10, the list is incomplete.
};

/// Instrument k reads each parameter with noise of sd 1 / (k + 1).
struct Channels {};

}  // namespace test::particle_gains_test

template <>
struct mfed::likelihood_traits<test::particle_gains_test::Deaths> {
  using L = test::particle_gains_test::Deaths;
  using outcome_type = std::array<int, 2>;

  static Eigen::Array2d forward(const L&, const Eigen::VectorXd& theta, const Point& x) {
    return {theta[0] * x[0], theta[0] * x[1]};
  }
  static double log_density(const L&, const outcome_type& y, const Eigen::Array2d& hazard,
                            const Point&) {
    const auto binomial = [](int cases, int healthy, double h) {
      using detail::log_factorial;
      return log_factorial(healthy) - log_factorial(cases) - log_factorial(healthy - cases) +
             cases * std::log(-std::expm1(-h)) - (healthy - cases) * h;
    };
    return binomial(y[0], 10, hazard[0]) + binomial(y[1], 10 - y[0], hazard[1]);
  }
  static outcome_type sample(const L&, const Eigen::Array2d& hazard, const Point&, Rng& rng) {
    const double first = rng.binomial(10, -std::expm1(-hazard[0]));
    return {static_cast<int>(first),
            static_cast<int>(rng.binomial(10 - first, -std::expm1(-hazard[1])))};
  }
  static std::vector<outcome_type> outcomes(const L& deaths, const Point&) {
    std::vector<outcome_type> all;
    for (int first = 0; deaths.listed && first <= 10; ++first) {
      for (int second = 0; first + second <= deaths.most; ++second) {
        all.push_back({first, second});
      }
    }
    return all;
  }
};

template <>
struct mfed::likelihood_traits<test::particle_gains_test::Channels> {
  using L = test::particle_gains_test::Channels;
  using outcome_type = Eigen::VectorXd;

  static double log_density(const L&, const Eigen::VectorXd& y, const Eigen::VectorXd& theta,
                            const Point& x, Fidelity fidelity) {
    const auto sharpness = static_cast<double>(fidelity.instrument + 1);
    return -(y - x[0] * theta).squaredNorm() * sharpness * sharpness / 2;
  }
  static Eigen::VectorXd sample(const L&, const Eigen::VectorXd& theta, const Point& x, Rng& rng,
                                Fidelity fidelity) {
    const double sd = 1 / static_cast<double>(fidelity.instrument + 1);
    return theta.unaryExpr([&](double value) { return rng.normal(x[0] * value, sd); });
  }
};

namespace test::particle_gains_test {

using namespace mfed::likelihoods;
namespace priors = mfed::priors;
using mfed::Point;

double first_parameter(const VectorXd& theta, const Point&) {
  return theta[0];
}

double cubic(const VectorXd& theta, const Point& x) {
  return std::pow(theta[0], 3) * x[0] * x[0] + theta[0] * std::exp(-std::abs(0.2 - x[0]));
}

/// Gains that are known, and how to estimate them.
struct Known {
  std::string name;
  MatrixXd truth;
  std::function<mfed::Gains(const mfed::ParticleOptions&)> estimate;
};

template <class L>
Known reference_case(const nlohmann::json& reference, const L& likelihood,
                     const mfed::IndependentPrior& prior) {
  const bool designed = reference.contains("candidates");
  const MatrixXd designs = designed ? matrix_of(reference.at("candidates")) : MatrixXd::Zero(1, 1);
  const MatrixXd truth = matrix_of(reference.at("gain"));
  return {
      reference.at("name"), designed ? truth : truth.transpose(),
      [=](const mfed::ParticleOptions& options) {
        mfed::ParticleModel model{likelihood, prior, options};
        if (reference.contains("x")) {
          model.observe(matrix_of(reference.at("x")), vector_of(reference.at("y")),
                        fidelities_of(reference.at("zeta")));
          CHECK(distance(model.parameter_mean(), vector_of(reference.at("posterior_mean"))) < 0.01);
        }
        return model.gains(designs, fidelities_of(reference.at("zetas")));
      }};
}

std::vector<Known> reference_cases() {
  const nlohmann::json cases = load_reference("likelihoods");
  REQUIRE(cases.size() == 5);
  return {
      reference_case(cases[0], Bernoulli{Function(first_parameter)}, {priors::Beta{2, 3}}),
      reference_case(cases[1], Poisson{Linear{false}}, {priors::Gamma{3, 2}}),
      reference_case(cases[2], Bernoulli{LogOdds{Linear{false}}}, normal_prior(2, 2)),
      reference_case(cases[3], Poisson{LogMean{Linear{false}}}, normal_prior(2, std::sqrt(0.5))),
      reference_case(cases[4], Gaussian{Function(cubic), 0.01}, {priors::Uniform{}})};
}

Known linear_case(Index dimension, double sd) {
  const MatrixXd design = MatrixXd::Ones(1, dimension).normalized();
  return {mfed::detail::concat("linear, ", dimension, " parameters, noise ", sd),
          linear_gains(MatrixXd::Identity(dimension, dimension), design, sd),
          [=](const mfed::ParticleOptions& options) {
            return Particles<Custom>(linear_gaussian(sd),
                                     normal_prior(static_cast<std::size_t>(dimension)), options)
                .gains(design, three_fidelities());
          }};
}

/// Each parameter is read once, so the outcome is a vector. The prior is uniform, since with a
/// normal one every outcome would teach the same.
Known vector_case(Index dimension, double sd) {
  const MatrixXd each =
      Grid(-2, 2, 400, [](double) {
        return 0;
      }).gains(VectorXd::LinSpaced(400, -2 - 6 * sd, 2 + 6 * sd), [=](double y, double t) {
        return std::exp(-std::pow((y - t) / sd, 2) / 2);
      });
  const mfed::IndependentPrior prior(
      std::vector<priors::Marginal>(static_cast<std::size_t>(dimension), priors::Uniform{-2, 2}));
  return {mfed::detail::concat("a vector of ", dimension, ", noise ", sd),
          static_cast<double>(dimension) * each, [=](const mfed::ParticleOptions& options) {
            return Particles<Channels>({}, prior, options)
                .gains(vec({1 / sd}), std::vector<mfed::Fidelity>{{0.1, 0}, {0.5, 0}, {1, 0}});
          }};
}

/// A reading of the square leaves two sharp modes, which take Metropolis steps.
Known two_modes_case() {
  const Function curve = [](const VectorXd& theta, const Point& x) {
    return x[0] * theta[0] * theta[0] + x[1] * theta[0];
  };
  const Grid grid(-1.5, 1.5, 600, [](double t) {
    return -(t - 0.3) * (t - 0.3) / 2 - std::pow((t * t - 1) / 0.1, 2) / 2;
  });
  return {"two modes",
          grid.gains(VectorXd::LinSpaced(81, -8, 8),
                     [](double y, double t) { return std::exp(-(y - t) * (y - t) / 2); }),
          [=](const mfed::ParticleOptions& options) {
            Particles<Gaussian<Function>> model({curve, 0.1}, {priors::Normal{0.3, 1}}, options);
            model.observe(vec({1, 0}), 1);
            // No one proposal fits that well.
            REQUIRE(model.effective_sample_size() > static_cast<double>(options.particles) / 2);
            return model.gains(vec({0, 0.1}).transpose(), three_fidelities());
          }};
}

TEST_CASE("particles match every reference case at the default settings") {
  for (const Known& known : reference_cases()) {
    INFO(known.name);
    const mfed::Gains gains = known.estimate({});
    CHECK(worst_miss(gains, known.truth) < 1);
    CHECK(worst_score(gains, known.truth) < 4.5);
    CHECK(gains.notes.empty());
  }
}

TEST_CASE("a Gaussian likelihood written as traits matches the closed form at every fidelity") {
  mfed::Rng rng(3);
  const MatrixXd designs = uniform(rng, 3, 3, -1, 1);
  mfed::ParticleModel model{linear_gaussian(0.5), normal_prior(3)};
  MatrixXd precision = MatrixXd::Identity(3, 3);
  for (const mfed::Fidelity& fidelity : three_fidelities()) {
    const VectorXd x = uniform(rng, 3, 1, -1, 1);
    model.observe(x, rng.normal(), fidelity);
    precision += product(x, x.transpose()) * fidelity.zeta / 0.25;
  }
  const MatrixXd covariance = invert(precision).matrix;
  const mfed::Gains gains = model.gains(designs, three_fidelities());
  CHECK(distance(model.parameter_covariance(), covariance) < 0.01);
  CHECK(worst_miss(gains, linear_gains(covariance, designs, 0.5)) < 1);
  CHECK(worst_score(gains, linear_gains(covariance, designs, 0.5)) < 4.5);
  CHECK(model.gain(designs.row(1), 0.5) == gains.value(1, 1));
}

TEST_CASE("designs that share draws of the noise get their own gains, and their own errors") {
  mfed::Rng rng(4);
  const MatrixXd designs = uniform(rng, 4, 2, -1, 1);
  const auto mean = [](const VectorXd& theta, const mfed::Point& x) {
    return x[0] > 1 ? HUGE_VAL : theta.dot(x);
  };
  const mfed::ParticleModel model{mfed::likelihoods::Gaussian{mean, 0.5}, normal_prior(2)};
  const mfed::Gains gains = model.gains(designs, three_fidelities());
  CHECK(worst_miss(gains, linear_gains(MatrixXd::Identity(2, 2), designs, 0.5)) < 1);
  CHECK(model.gain(designs.row(3), 0.5) == gains.value(3, 1));
  CHECK_THROWS_WITH(model.gain(vec({2, 0})), says("infinite"));
}

/// A row for each seed, and a column for each gain.
struct Errors {
  Eigen::ArrayXXd nats;
  Eigen::ArrayXXd scores;  ///< In standard errors.

  Errors(const Known& known, mfed::ParticleOptions options, Index seeds)
      : nats(seeds, known.truth.size()), scores(seeds, known.truth.size()) {
    for (Index row = 0; row < seeds; ++row, ++options.seed) {
      const mfed::Gains gains = known.estimate(options);
      nats.row(row) = (gains.value - known.truth).cwiseAbs().reshaped();
      scores.row(row) = nats.row(row) / gains.standard_error.array().reshaped().transpose();
    }
  }

  double share_within(double errors) const { return (scores < errors).cast<double>().mean(); }
};

TEST_CASE("the standard error covers the truth at about the stated rate") {
  const std::vector<Known> cases = reference_cases();
  for (const Known& known : {cases[0], cases[1], cases[4], linear_case(2, 1), two_modes_case()}) {
    INFO(known.name);
    const Errors errors(known, {.particles = 1024}, 60);
    CHECK(errors.share_within(2) > 0.85);
    CHECK_THAT(errors.share_within(1), WithinAbs(0.68, 0.16));
  }
}

TEST_CASE("a vector outcome is drawn until its relative error is met, and that error covers") {
  for (const Known& known : {vector_case(2, 1), vector_case(3, 0.4)}) {
    INFO(known.name);
    CHECK(Errors(known, {.particles = 512, .draws = 128, .relative_error = 0.04}, 40)
              .share_within(2) >= 0.9);
  }
  const Known known = vector_case(2, 1);
  for (const double wanted : {0.01, 0.005}) {
    const mfed::Gains gains = known.estimate({.particles = 4096, .relative_error = wanted});
    CHECK((gains.standard_error.array() / gains.value.array().max(0.05)).maxCoeff() <= wanted);
    CHECK(worst_score(gains, known.truth) < 3.5);
  }
  CHECK_THAT(vector_case(5, 1).estimate({.particles = 512, .relative_error = 1e-4}).notes.back(),
             says("over twice the relative_error"));
  CHECK_THROWS_WITH(known.estimate({.relative_error = 0}), says("relative_error"));
}

TEST_CASE("the table of vector outcomes in docs/likelihoods.md", "[.vectors]") {
  for (const Known& known : {vector_case(2, 1), vector_case(3, 4), vector_case(5, 1),
                             vector_case(3, 0.3), vector_case(10, 1), vector_case(4, 0.2)}) {
    const Errors errors(known, {}, 40);
    std::cout << std::setprecision(3) << known.name << " | " << known.truth << " | "
              << errors.nats.square().colwise().mean().sqrt() / known.truth.array() << " | "
              << (errors.scores < 2).cast<double>().colwise().mean() << '\n';
  }
}

/// Holds each case to its row of the table in docs/likelihoods.md, with room for another compiler's
/// rounding, and returns the rows as measured.
std::string check_accuracy(Index seeds) {
  constexpr std::array kWorstErrors{1.6e-5, 9.6e-5, 3.2e-4, 3.5e-4, 3e-3,  2.1e-3,
                                    5.8e-3, 9.9e-3, 0.052,  0.28,   8.6e-3};
  std::vector<Known> cases = reference_cases();
  cases.insert(cases.end(), {linear_case(4, 1), linear_case(10, 1), linear_case(20, 1),
                             linear_case(3, 0.01), linear_case(3, 0.001), two_modes_case()});
  std::ostringstream rows;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Known& known = cases[i];
    INFO(known.name);
    const Errors errors(known, {}, seeds);
    CHECK(errors.nats.maxCoeff() < 1.25 * kWorstErrors.at(i));
    rows << std::setprecision(2) << "| " << known.name << " | " << known.truth.minCoeff() << " to "
         << known.truth.maxCoeff() << " | " << std::sqrt(errors.nats.square().mean()) << " | "
         << errors.nats.maxCoeff() << " | " << errors.share_within(2) << " |\n";
  }
  return rows.str();
}

TEST_CASE("no gain misses its true value by more than the manual says") {
  check_accuracy(2);
}

TEST_CASE("the table of accuracy in docs/likelihoods.md", "[.accuracy]") {
  std::cout << check_accuracy(200);
}

TEST_CASE("the death process has its published gain") {
  const MatrixXd waits = vec({0.544, 2.134}).transpose();
  Particles<Deaths> summed({}, {priors::LogNormal{}});
  CHECK_THAT(summed.gain(waits.row(0)), WithinAbs(0.9833, 1e-4));

  const Particles<Deaths> drawn({.listed = false}, {priors::LogNormal{}},
                                {.particles = 1024, .draws = 2048});
  const mfed::Gains gains = drawn.gains(waits, three_fidelities());
  CHECK(worst_score(gains, summed.gains(waits, three_fidelities()).value) < 4);
  CHECK(gains.standard_error.maxCoeff() < 0.02);

  CHECK_THROWS_WITH(
      Particles<Deaths>({.most = 9}, {priors::LogNormal{}}, {.particles = 64}).gain(waits.row(0)),
      says("the list must be complete"));

  summed.observe(waits.row(0), {10, 0});
  CHECK(summed.parameter_mean()[0] > 4);
}

TEST_CASE("an instrument can have its own physics, and a vector for its outcome") {
  Particles<Channels> model({}, normal_prior(2), {.particles = 2048});
  const std::vector<mfed::Fidelity> fidelities{{1, 0}, {1, 1}, {0.5, 1}};
  const mfed::Gains gains = model.gains(vec({1}), fidelities);
  CHECK(worst_score(gains, vec({std::log(2), std::log(5), std::log(3)}).transpose()) < 4);
  CHECK(gains.standard_error.maxCoeff() < 0.02);
  CHECK(model.gain(vec({1}), fidelities[2]) == gains.value(0, 2));

  model.observe(vec({1}), vec({1, -2}), fidelities[2]);
  CHECK(distance(model.parameter_mean(), vec({1, -2}) * 2 / 3) < 0.01);
  CHECK_THROWS_WITH(model.observe(vec({1}), vec({1, kNaN})), says("NaN or infinite"));
}

TEST_CASE("a limit of detection is not smeared over its neighbours") {
  const auto below = [](double theta) { return std::erfc(theta / 0.1 / std::numbers::sqrt2) / 2; };
  const auto log_density = [&](double y, double theta) {
    return y <= 0 ? std::log(below(theta))
                  : -std::pow((y - theta) / 0.1, 2) / 2 -
                        std::log(0.1 * std::sqrt(2 * std::numbers::pi));
  };
  const Custom censored{
      [&](double y, const VectorXd& theta, const Point&) { return log_density(y, theta[0]); },
      [](const VectorXd& theta, const Point&, mfed::Rng& rng) {
        return std::max(0.0, rng.normal(theta[0], 0.1));
      }};
  // The first outcome is the limit, and the others are the middles of cells 0.02 wide.
  const MatrixXd truth = Grid(-6, 6, 600, [](double t) {
                           return -t * t / 2;
                         }).gains(VectorXd::LinSpaced(251, -0.01, 4.99), [&](double y, double t) {
    return std::exp(log_density(y, t)) * (y > 0 ? 0.02 : 1);
  });
  const mfed::Gains gains =
      Particles<Custom>(censored, normal_prior(1)).gains(vec({0}), three_fidelities());
  CHECK(worst_miss(gains, truth) < 1);
  CHECK(worst_score(gains, truth) < 4);
}

TEST_CASE("counts too large to sum go by quadrature") {
  // A count of about 10,000 tells the rate as a normal reading of sd 0.01 would.
  const Particles<Poisson<Linear>> model(Poisson{Linear{false}}, {priors::Normal{1, 0.02}});
  const MatrixXd truth = linear_gains(vec({0.0004}), vec({1}), 0.01);
  CHECK(worst_miss(model.gains(vec({1e4}), three_fidelities()), truth) < 0.2);
}

TEST_CASE("too few particles for a gain are reported") {
  const Particles<Custom> model(linear_gaussian(1e-4), normal_prior(1), {.particles = 256});
  const mfed::Gains gains = model.gains(vec({1}), three_fidelities());
  REQUIRE_FALSE(gains.notes.empty());
  CHECK_THAT(gains.notes[0], says("too few particles (256)"));
  CHECK(model.gains(vec({1e-4}), three_fidelities()).notes.empty());
  CHECK(model.gains(vec({0}), three_fidelities()).notes.empty());
  CHECK_THAT(model.gain(vec({0}), 0.5), WithinAbs(0, 1e-12));
}

}  // namespace test::particle_gains_test
