/// @file
/// When the program's Gaussian process is sparse, and that it then answers as the exact one does.
#include <cmath>

#include "examples/mfed/harness.hpp"

namespace test::sparse_test {

/// Readings of sin(x) from 0 to 5, a pending experiment, and two candidates far from them all.
void fill(StudyFiles& files, int results) {
  files.candidates = "x\n0.5\n5.5\n100\n200\n300\n";
  files.observations = "x,fidelity,y\n100,exact,\n";
  for (int i = 0; i < results; ++i) {
    const double x = 5.0 * i / results;
    files.observations += csv_row({x}) + ",exact," + csv_row({std::sin(x)}) + "\n";
  }
}

TEST_CASE("a study can ask for a sparse model, which answers as the exact one does") {
  StudyFiles files;
  fill(files, 200);
  files.study["criterion"] = GENERATE("gain", "variance");
  const json exact = files.result({"suggest", "--count", "3"});
  files.study["model"]["inducing_points"] = 30;
  const json sparse = files.result({"suggest", "--count", "3", "--report", files.path("r.html")});
  CHECK_THAT(sparse.at("notes").dump(), says("sparse Gaussian process, with up to 30"));
  CHECK(parameter(sparse, "inducing_points").at("value") < 30);
  CHECK(files.picks(3) == std::vector{3, 4, 1});
  check_near(sparse.at("gain"), exact.at("gain"), 0.02);
  check_near(files.result({"predict"}).at("predictions")[0].at("mean"), std::sin(0.5), 0.01);

  files.study["model"]["inducing_points"] = 2;
  CHECK_THAT(files.run({"score"}).err, says("2 inducing points are too few"));
}

TEST_CASE("the model turns sparse above 5,000 results, and says so") {
  StudyFiles files;
  fill(files, 5001);
  CHECK_THAT(files.run({"suggest"}).err, says("With over 5000 results, the model is a sparse"));
}

TEST_CASE("a study that neither form of the model can serve is refused") {
  StudyFiles files;
  files.study["model"]["inducing_points"] = 2.5;
  check_refused(files.run({"suggest"}), "a whole number from 1 to 10000");
  files.study["model"]["inducing_points"] = 20;
  files.study["model"]["sparse"] = false;
  check_refused(files.run({"suggest"}), "only a sparse model has them");
  files.study["model"].erase("inducing_points");
  fill(files, 20001);
  check_refused(files.run({"suggest"}), "20001 results, but an exact model takes at most 20000");
  files.study["model"].erase("sparse");
  files.study["fidelities"].push_back({{"name", "rough"}, {"cost", 1}, {"biased", true}});
  check_refused(files.run({"suggest"}), "only that can have biased instruments");
  files.study["model"]["sparse"] = true;
  check_refused(files.run({"suggest"}), "a sparse model cannot have biased instruments");
}

}  // namespace test::sparse_test
