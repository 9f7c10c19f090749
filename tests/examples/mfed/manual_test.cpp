/// @file
/// The study of docs/first-study.md, which is also the fixture of the study format.
#include "examples/mfed/harness.hpp"

namespace test::manual_test {

TEST_CASE("a study of version 1 gives the plan that the manual shows") {
  const json plan =
      run_for_json({"suggest", MFED_TEST_DIR "/fixtures/study_v1/study.json", "--budget", "8"});
  Words picks;
  for (const json& pick : plan.at("picks")) {
    picks.push_back(pick.at("index").dump() + " " + pick.at("fidelity").get<std::string>());
  }
  CHECK(picks == Words{"5 yield_screen", "3 yield_screen", "7 yield_screen", "6 yield_bench"});
  check_near(plan.at("gain"), 0.7256, 0.005);
  CHECK(plan.at("recommended").at("index") == 4);
  check_near(plan.at("recommended").at("mean"), 57.95, 0.05);
}

}  // namespace test::manual_test
