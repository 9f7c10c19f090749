/// @file
/// A study saves and loads whole.
#include <filesystem>

#include "mfed/io.hpp"
#include "workflow/studies.hpp"

namespace test::saving_test {

using Json = nlohmann::json;

/// Between them, these use every member of a description.
mfed::StudySpec varied_spec(int kind) {
  mfed::StudySpec spec = kind == 0 ? table_spec(mfed::Goal::minimum) : given_spec();
  spec.seed = 18'000'000'000'000'000'000U;
  if (kind == 0) {
    spec.instruments[1].cost = [](const mfed::Point& x, mfed::Fidelity) { return x[0] / 10; };
    spec.repeats = false;
    spec.inputs[0].logarithmic = true;
    spec.transform = mfed::Transform::logit;
    spec.limits = {-2, 2};
  } else if (kind == 1) {
    spec.inputs[0] = mfed::range("temperature", 20, 100);
    spec.points = std::exchange(spec.candidates, {}).topRows(3);
    spec.weights = vec({1, 2, 0.5});
    spec.goal = mfed::Goal::integral;
    spec.constraints = {{{1, 0}, 30, 90}};
    spec.instruments[0].bias = {0.7, 0.4, 0.1, 2, {{mfed::KernelShape::matern32, {9}, 0.1, 0.01}}};
  } else if (kind == 2) {
    spec.inputs[0] = mfed::levels("temperature", {20, 35, 60});
    spec.candidates = {};
    spec.model = mfed::LinearSpec{3, 0.2, false};
  } else {
    spec.model = mfed::ProcessSpec{.sparse = true, .inducing_points = 5};
  }
  return spec;
}

TEST_CASE("a loaded study goes on as the saved one does") {
  mfed::Study study = started(varied_spec(GENERATE(0, 1, 2, 3)));
  study.fail(study.ask({.count = 2}).experiments.at(0));
  study.fail({study.candidate(8)});
  study.tell({study.candidate(7), "bench"}, 0.5, 0.25);
  mfed::save(study, "study.json");
  auto loaded = mfed::load<mfed::Study>("study.json");
  CHECK(mfed::save_json(loaded) == mfed::save_json(study));
  CHECK(means_of(loaded) == means_of(study));
  CHECK(loaded.score().rate == study.score().rate);
  CHECK(loaded.ask().picks.at(0).design == study.ask().picks.at(0).design);
}

TEST_CASE("a study keeps its likelihoods, and each result's trials, exposure and limit") {
  using Kind = mfed::LikelihoodKind;
  mfed::Study study{{.inputs = {mfed::levels("dose", {1, 2, 3})},
                     .instruments = {{.name = "wells"},
                                     {.name = "plate", .likelihood = Kind::poisson},
                                     {.name = "assay", .cost = 9, .likelihood = Kind::gaussian}},
                     .model = mfed::ProcessSpec{.likelihood = Kind::binomial}}};
  study.tell({.design = study.candidate(0), .instrument = "wells", .trials = 8}, 3);
  study.tell({.design = study.candidate(1), .instrument = "plate", .exposure = 0.5}, 12);
  study.tell(
      {.design = study.candidate(2), .instrument = "assay", .censoring = mfed::Censoring::above},
      50);
  const auto loaded = mfed::load_json<mfed::Study>(mfed::save_json(study));
  CHECK(loaded.trials().at(0).trials == 8);
  CHECK(loaded.trials().at(1).exposure == 0.5);
  CHECK(loaded.trials().at(2).censoring == mfed::Censoring::above);
  CHECK(means_of(loaded) == means_of(study));
  CHECK_THROWS_WITH(study.tell({study.candidate(0), "wells"}, 3),
                    says("needs the number of trials"));
}

TEST_CASE("a study of counts keeps its kind of model") {
  const mfed::Study study{{.inputs = {mfed::levels("dose", {1, 2})},
                           .instruments = {{.name = "plate"}},
                           .model = mfed::CountSpec{.logistic = false, .prior_variance = 0.5}}};
  auto loaded = mfed::load_json<mfed::Study>(mfed::save_json(study));
  CHECK_THAT(loaded.predict(loaded.candidate(1)).sd, WithinRel(std::sqrt(0.5 * (1 + 4)), 0.05));
  CHECK_THROWS_WITH(loaded.tell({loaded.candidate(0)}, 1.5), says("a poisson model needs"));
}

TEST_CASE("a study of format version 1 opens whole") {
  const auto study = mfed::load<mfed::Study>(MFED_TEST_DIR "/fixtures/saved_study_v1.json");
  const std::vector<mfed::Trial> trials = study.trials();
  REQUIRE(trials.size() == 14);
  mfed::Study expected(varied_spec(1));
  for (const mfed::Trial& trial : std::span(trials).first(12)) {
    expected.tell(trial, reading(trial));
  }
  expected.add({expected.design({{"temperature", 50}, {"solvent", "acetone"}}), "bench"});
  expected.fail({expected.design({{"temperature", 85}, {"solvent", "water"}})});
  CHECK(trials[12].status == mfed::Trial::Status::failed);
  CHECK(study.spec().seed == expected.spec().seed);
  CHECK_THAT(study.integral().mean, WithinRel(expected.integral().mean, 1e-9));
  CHECK(distance(study.score().rate, expected.score().rate) < 1e-9);
}

TEST_CASE("a study that was saved between full searches opens whole") {
  const auto study = mfed::load<mfed::Study>(MFED_TEST_DIR "/fixtures/refitted_study_v1.json");
  CHECK(study.trials().size() == 103);
  CHECK_THAT(study.predict(study.design({{"x", 0.5}})).mean, WithinAbs(std::sin(2), 0.03));
  CHECK(mfed::save_json(study)["searched"] == Json{100});
}

TEST_CASE("a damaged study is refused, with the place named") {
  const Json whole = mfed::save_json(started(table_spec()));
  const auto refused = [&](const std::string& place, const Json& value,
                           const std::string& message) {
    Json damaged = whole;
    damaged[Json::json_pointer(place)] = value;
    CHECK_THROWS_WITH(mfed::load_json<mfed::Study>(damaged), says(message));
  };
  refused("/version", 2, "reads up to 1");
  refused("/format", "mfed-model", "must be \"mfed-study\"");
  refused("/goal", "best", R"("goal" is "best")");
  refused("/instruments/1/cost", {1, 2}, "has 2 costs");
  refused("/candidates/rows/3", {1}, "candidates.rows[3]");
  refused("/trials/2/instrument", "lab", R"("trials[2]": there is no instrument "lab")");
  refused("/trials/2/candidate", 99, "candidate is 99");
  refused("/trials/2/values/1", 7, "\"solvent\" of trial is 7");
}

TEST_CASE("a cost that a file cannot hold is refused, and nothing is written") {
  mfed::StudySpec spec = varied_spec(1);
  spec.instruments[1].cost = [](const mfed::Point& x, mfed::Fidelity) { return x[0]; };
  CHECK_THROWS_WITH(mfed::save(mfed::Study(spec), "unsaved.json"), says("\"bench\" is a function"));
  CHECK(!std::filesystem::exists("unsaved.json"));
}

}  // namespace test::saving_test
