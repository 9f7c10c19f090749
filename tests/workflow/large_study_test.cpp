/// @file
/// Studies with many candidates, results, levels or inputs.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "mfed/io.hpp"
#include "workflow/studies.hpp"

namespace test::large_study_test {

void measure(mfed::Study& study, Index row, const std::string& instrument, mfed::Rng& rng) {
  const mfed::Design design = study.candidate(row);
  const double truth = std::sin(4 * design.values[0]) + design.values[1] * design.values[1];
  study.tell({design, instrument},
             rng.normal(instrument == "bench" ? truth : 0.7 * truth + design.values[0] / 3, 0.05));
}

mfed::Study study_of(mfed::Goal goal, Index candidates, Index dear, Index cheap) {
  mfed::Rng rng(5);
  mfed::Study study{{.inputs = {{.name = "a"}, {.name = "b"}},
                     .instruments = {{.name = "simulation", .cost = 1, .biased = true},
                                     {.name = "bench", .cost = 3}},
                     .goal = goal,
                     .candidates = uniform(rng, candidates, 2)}};
  for (Index row = 0; row < std::max(dear, cheap); ++row) {
    if (row < dear) {
      measure(study, row, "bench", rng);
    }
    if (row < cheap) {
      measure(study, row, "simulation", rng);
    }
  }
  return study;
}

TEST_CASE("each pick from a large table is the best of all, given those before it") {
  using mfed::Goal;
  const Goal goal = GENERATE(Goal::maximum, Goal::minimum, Goal::variance);
  mfed::Study study = study_of(goal, goal == Goal::variance ? 8200 : 2500, 12, 20);
  const mfed::Batch batch = mfed::Study(study).ask({.count = goal == Goal::variance ? 4 : 8});
  REQUIRE(batch.picks.size() >= 4);
  for (std::size_t i = 0; i < batch.picks.size(); ++i) {
    const mfed::Pick& pick = batch.picks[i];
    const MatrixXd rates = study.score().rate;
    CHECK_THAT(pick.rate, WithinRel(rates(pick.index, pick.fidelity.instrument), 1e-6));
    CHECK((pick.calibrates || pick.rate >= rates.maxCoeff() * (1 - 1e-6)));
    study.add(batch.experiments[i]);
  }
}

TEST_CASE("the best design and the advice do not hang on the size of the table") {
  const mfed::Study study = study_of(mfed::Goal::maximum, 2500, 12, 20);
  Index best = 0;
  means_of(study).maxCoeff(&best);
  CHECK(study.best().design.candidate == best);
  // A reading on the bench that removed all doubt would be worth what the advice expects.
  CHECK(study.advice().improvement >= study.score().gain.col(1).maxCoeff());
}

TEST_CASE("a study with many results refits from its last fit, and resumes alike when loaded") {
  mfed::Study study = study_of(mfed::Goal::maximum, 200, 30, 90);
  const auto steps_of = [](const mfed::Study& which) {
    Index steps = 0;
    which.fit([&](const mfed::FitProgress&) { ++steps; });
    return steps;
  };
  const Index cold = steps_of(study);
  mfed::Rng rng(6);
  auto loaded = mfed::load_json<mfed::Study>(mfed::save_json(study));
  for (mfed::Study* each : {&study, &loaded}) {
    mfed::Rng same = rng;
    measure(*each, 100, "bench", same);
    measure(*each, 101, "simulation", same);
  }
  CHECK(3 * steps_of(study) < 2 * cold);
  CHECK(means_of(loaded) == means_of(study));
  CHECK(means_of(mfed::load_json<mfed::Study>(mfed::save_json(study))) == means_of(study));

  const auto afresh = [&] {
    nlohmann::json json = mfed::save_json(study);
    CHECK(json.erase("searched") == 1);
    return means_of(mfed::load_json<mfed::Study>(json));
  };
  CHECK((afresh() - means_of(study)).cwiseQuotient(means_of(study, &mfed::Forecast::sd)).norm() <
        0.3 * std::sqrt(200));
  for (Index row = 102; row < 105; ++row) {  // That makes over a tenth more on the bench.
    measure(study, row, "bench", rng);
  }
  CHECK(afresh() == means_of(study));

  nlohmann::json damaged = mfed::save_json(study);
  damaged["searched"] = {5000};
  CHECK_THROWS_WITH(mfed::load_json<mfed::Study>(damaged), says("searched[0]"));
}

TEST_CASE("a category of many levels is encoded a block at a time") {
  constexpr Index kLevels = 500;
  std::vector<std::string> names(kLevels);
  std::ranges::generate(names, [level = 0]() mutable { return std::to_string(level++); });
  mfed::Rng rng(7);
  MatrixXd table = uniform(rng, 10'000, 2);
  for (Index row = 0; row < table.rows(); ++row) {
    table(row, 1) = static_cast<double>(row % kLevels);
  }
  mfed::Study study{{.inputs = {{.name = "a"}, mfed::category("kind", names)},
                     .instruments = {{.name = "bench"}},
                     .candidates = table,
                     .model = mfed::ProcessSpec{{.lengthscale = {0.3, 2}}}}};
  for (Index row = 0; row < 6; ++row) {
    study.tell({study.candidate(row)}, std::sin(4 * table(row, 0)));
  }
  const MatrixXd gains = study.score().gain;
  for (const Index row : {0, 9000, 9999}) {
    // Each gain must belong to its own row: the first is measured, and the others rise with the sd.
    CHECK((gains(row) < gains(9500)) ==
          (study.predict(study.candidate(row)).sd < study.predict(study.candidate(9500)).sd));
  }
  Index best = 0;
  gains.col(0).maxCoeff(&best);
  CHECK(study.ask().picks.at(0).index == best);
}

TEST_CASE("logistic regression on many inputs matches each weight's exact posterior") {
  constexpr Index kInputs = 20;
  mfed::StudySpec spec{.instruments = {{.name = "assay", .zeta = 1}},
                       .candidates = MatrixXd::Identity(kInputs, kInputs),
                       .model = mfed::CountSpec{.prior_variance = 2, .intercept = false}};
  for (Index j = 0; j < kInputs; ++j) {
    spec.inputs.push_back({.name = std::to_string(j)});
  }
  mfed::Study study(spec);
  for (Index j = 0; j < kInputs; ++j) {  // Input j has j % 7 successes in six trials.
    for (Index trial = 0; trial < 6; ++trial) {
      study.tell({study.candidate(j)}, trial < j % 7 ? 1 : 0);
    }
  }
  const Eigen::ArrayXd weight = Eigen::ArrayXd::LinSpaced(2001, -10, 10);
  for (Index j = 0; j < kInputs; ++j) {
    const Eigen::ArrayXd density =
        (static_cast<double>(j % 7) * weight - 6 * weight.exp().log1p() - weight.square() / 4)
            .exp();
    const double mean = (density * weight).sum() / density.sum();
    const double sd = std::sqrt((density * (weight - mean).square()).sum() / density.sum());
    CHECK_THAT(study.predict(study.candidate(j)).mean, WithinAbs(mean, 0.02));
    CHECK_THAT(study.predict(study.candidate(j)).sd, WithinRel(sd, 0.05));
  }
  CHECK(study.ask({.count = 3}).picks.size() == 3);
}

}  // namespace test::large_study_test
