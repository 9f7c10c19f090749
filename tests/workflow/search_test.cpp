/// @file
/// Searches for an optimum over ranges, against functions whose answers are known.
#include <set>

#include "workflow/studies.hpp"

namespace test::search_test {

using Function = std::function<double(const VectorXd&)>;

mfed::StudySpec cube(int inputs, mfed::Goal goal, std::uint64_t seed = 0) {
  mfed::StudySpec spec{.instruments = {{.name = "bench"}}, .goal = goal, .seed = seed};
  for (int j = 0; j < inputs; ++j) {
    spec.inputs.push_back(mfed::range("x" + std::to_string(j), 0, 1));
  }
  return spec;
}

/// A run whose result is NaN fails.
void run(mfed::Study& study, const mfed::Trial& trial, const Function& function) {
  if (const double result = function(trial.design.values); std::isnan(result)) {
    study.fail(trial);
  } else {
    study.tell(trial, result);
  }
}

/// Makes random runs in the unit cube, and then picks one at a time.
mfed::Study searched(const mfed::StudySpec& spec, const Function& function, Index starts,
                     Index picks = 0) {
  mfed::Study study(spec);
  mfed::Rng rng(spec.seed + 11);
  for (Index i = 0; i < starts; ++i) {
    run(study, {{uniform(rng, std::ssize(spec.inputs), 1)}}, function);
  }
  for (Index i = 0; i < picks; ++i) {
    run(study, study.ask().experiments.at(0), function);
  }
  return study;
}

double forrester(const VectorXd& x) {
  return std::pow(6 * x[0] - 2, 2) * std::sin(12 * x[0] - 4);
}

TEST_CASE("a search does not stall on a local optimum") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const mfed::Study study = searched(cube(1, mfed::Goal::minimum, seed), forrester, 3, 12);
    CHECK(study.best_measured().value().result < -5.92);
  }
}

TEST_CASE("each pick of a search is the best of all the scores, though few are worked out") {
  const Index results = GENERATE(12, 60);
  mfed::Rng rng(5);
  mfed::StudySpec spec = table_spec(mfed::Goal::maximum);
  spec.candidates = uniform(rng, 1500, 2, 20, 100);
  spec.candidates.col(1) = (spec.candidates.col(1) / 34).array().floor();
  spec.seed = 3;
  mfed::Study study(spec);
  for (Index row = 0; row < results + 10; ++row) {
    const mfed::Trial trial{study.candidate(row % results), row < results ? "bench" : "simulation"};
    study.tell(trial, reading(trial) + rng.normal(0, 0.2));
  }
  mfed::Study stepwise = study;
  for (const mfed::Pick& pick : study.ask({.count = 6}).picks) {
    const mfed::Scores all = stepwise.score();
    CHECK_THAT(pick.gain / pick.cost, WithinRel(all.rate.maxCoeff(), 1e-9));
    CHECK_THAT(pick.gain, WithinRel(all.gain(pick.index, pick.fidelity.instrument), 1e-9));
    REQUIRE(stepwise.ask().picks.at(0).index == pick.index);
  }
}

TEST_CASE("a search learns where runs fail, and finds the best of those that work") {
  const Function fragile = [](const VectorXd& x) {
    return x.sum() > 1.2 ? kNaN : x[0] + 0.8 * x[1] + 0.3 * x[0] * x[1];
  };
  for (std::uint64_t seed = 0; seed < 2; ++seed) {
    const mfed::Study study = searched(cube(2, mfed::Goal::maximum, seed), fragile, 8, 30);
    const std::vector<mfed::Trial> trials = study.trials();
    CHECK(std::count_if(trials.begin() + 8, trials.end(), [](const mfed::Trial& trial) {
            return trial.status == mfed::Trial::Status::failed;
          }) <= 15);
    CHECK(study.best_measured().value().result > 0.95 * 1.22);
    CHECK(fragile(study.best().design.values) > 0.95 * 1.22);
  }
}

TEST_CASE("the recommended design is an optimum of the model, and relevance is shared rightly") {
  const Function bowl = [](const VectorXd& x) { return -(x.array() - 0.37).square().sum(); };
  const mfed::Study study = searched(cube(6, mfed::Goal::maximum), bowl, 120);
  const std::vector<mfed::Best> top = study.top(10);
  CHECK((top.front().design.values.array() - 0.37).matrix().norm() < 0.08);
  CHECK(std::ranges::is_sorted(top, std::ranges::greater(), &mfed::Best::mean));

  const Function plane = [](const VectorXd& x) { return 2 * x[0] + x[1]; };
  const std::vector<double> shares = searched(cube(3, mfed::Goal::gain), plane, 30).relevance();
  CHECK_THAT(shares[0], WithinAbs(0.8, 0.04));
  CHECK_THAT(shares[1], WithinAbs(0.2, 0.04));
  CHECK(shares[2] < 0.001);
}

TEST_CASE("an integral is over the range itself") {
  const Function growth = [](const VectorXd& x) { return std::exp(x.sum()); };
  const mfed::Estimate sum = searched(cube(3, mfed::Goal::integral), growth, 150).integral();
  CHECK(std::abs(sum.mean - 5.073214) < 3 * sum.sd);
  CHECK(sum.sd < 0.01);
}

TEST_CASE("a noise-free run is not repeated, and a shorter batch says why") {
  mfed::Study study(cube(1, mfed::Goal::minimum));
  std::set<double> designs;
  for (int i = 0; i <= 8; ++i) {
    designs.insert(i / 8.0);
    study.tell({{vec({i / 8.0})}}, std::pow(i / 8.0 - 0.3, 2));
  }
  const mfed::Batch batch = study.ask({.count = 8});
  CHECK_THAT(batch.picks.at(0).design[0], WithinAbs(0.3, 0.02));
  for (const mfed::Pick& pick : batch.picks) {
    CHECK(designs.insert(std::round(pick.design[0] * 1000) / 1000).second);
  }
  REQUIRE(batch.picks.size() < 8);
  CHECK_THAT(batch.notes.back(), says("almost no noise"));
}

TEST_CASE("ten fractions give distinct blends that sum to 1, on ranges and on a grid") {
  mfed::StudySpec spec = cube(10, mfed::Goal::maximum);
  spec.constraints = {{.coefficients = std::vector(10, 1.0), .equals = 1}};
  if (GENERATE(false, true)) {
    for (mfed::Input& input : spec.inputs) {
      input = mfed::levels(input.name, {0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1});
    }
  }
  mfed::Study study(spec);
  std::set<std::vector<double>> blends;
  for (int round = 0; round < 2; ++round) {
    for (const mfed::Trial& trial : study.ask({.count = 4}).experiments) {
      const VectorXd& x = trial.design.values;
      CHECK_THAT(x.sum(), WithinAbs(1, 1e-9));
      blends.emplace(x.begin(), x.end());
      study.tell(trial, x.dot(VectorXd::LinSpaced(10, 0, 1)) - x.squaredNorm());
    }
  }
  CHECK(blends.size() == 8);
  CHECK_THAT(study.best().design.values.sum(), WithinAbs(1, 1e-9));
}

TEST_CASE("a rate that spans decades is searched in its logarithm") {
  mfed::StudySpec spec = cube(1, mfed::Goal::maximum);
  spec.inputs = {mfed::log_range("rate", 1e-6, 1)};
  const Function peak = [](const VectorXd& x) { return -std::pow(std::log10(x[0]) + 3.2, 2); };
  const double found = searched(spec, peak, 0, 12).best().design.values[0];
  CHECK(std::abs(std::log10(found) + 3.2) < std::log10(1.4));
}

TEST_CASE("a search that is told to stop is within the tolerance of the best") {
  const Function hills = [](const VectorXd& x) {
    return std::sin(7 * x[0]) * std::cos(5 * x[1]) + x[0];  // From -0.8 to 1.68.
  };
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    mfed::Study study = searched(cube(2, mfed::Goal::maximum, seed), hills, 4);
    CHECK_THAT(study.advice().reason, says("Go on"));
    int rounds = 0;
    for (; rounds < 20 && !study.advice().stop; ++rounds) {
      for (const mfed::Trial& trial : study.ask({.count = 3}).experiments) {
        run(study, trial, hills);
      }
    }
    CHECK(rounds < 20);
    CHECK(study.best_measured().value().result > 1.68 - 0.03 * 2.48);
  }
  CHECK_THROWS_WITH(mfed::Study(cube(1, mfed::Goal::gain)).advice(), says("maximum or a minimum"));
  CHECK_THROWS_WITH(mfed::Study(cube(1, mfed::Goal::maximum)).advice(0), says("tolerance is 0"));
}

}  // namespace test::search_test
