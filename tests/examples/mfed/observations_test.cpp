/// @file
/// Pending and failed rows, and which candidate a row belongs to.
#include <algorithm>

#include "examples/mfed/harness.hpp"

namespace test::observations_test {

using Indices = std::vector<int>;

/// The candidates that a study without repeats still offers.
Indices offered(StudyFiles& files) {
  files.study["repeats"] = false;
  Indices indices = files.picks(100);
  std::ranges::sort(indices);
  return indices;
}

TEST_CASE("a missing result is pending: it lowers the gain and leaves the prediction") {
  StudyFiles files;
  files.study["model"]["mean"] = 7;
  // The last is close to the first candidate, but is not that candidate.
  files.observations += GENERATE("0.5,exact,\n", "0.5,exact,NA\n", "0.50006,exact,\n");
  check_near(files.result({"score"})["scores"][0]["gain"], 0.344092);
  CHECK(files.picks(1) == Indices{1});
  const json first = files.result({"predict"})["predictions"][0];
  CHECK(first["mean"] == 7);
  CHECK(first["sd"] == 1);
  CHECK_THAT(files.run({"suggest"}).err, says("line 2: no result yet"));
}

TEST_CASE("a failed experiment is not offered again") {
  StudyFiles files;
  files.add_fidelity("quick", 0.1, 1);
  files.candidates = "x\n0.5\n";
  files.observations += "0.5,Exact,FAILED\n";
  CHECK(files.result({"suggest"})["picks"][0]["fidelity"] == "quick");
  files.observations += "0.5,,failed\n";
  CHECK(files.result({"suggest"})["stop"] == "exhausted");
}

TEST_CASE("inputs match within rounding, and no further") {
  StudyFiles files;
  files.candidates = "x\n0.333333333333\n0.30000000000000004\n5.5e-17\n1.23456789\n2\n";
  files.observations += "0.3333,exact,1\n0.3,exact,1\n0,exact,1\n1.23457,exact,1\n2.001,exact,1\n";
  CHECK(offered(files) == Indices{4});
  files.candidates = "x\n1700000001\n1700000002\n1700000003\n";
  files.observations = "x,fidelity,y\n1700000002,exact,1\n1700000002,exact,1\n1700000004,exact,1\n";
  CHECK(offered(files) == Indices{0, 2});
}

TEST_CASE("each observation uses up one of the equal candidates") {
  StudyFiles files;
  files.candidates = "x\n1\n5\n1\n1\n";
  files.observations += "1,exact,0.2\n";
  CHECK(offered(files) == Indices{1, 2, 3});
  files.observations += "1,exact,\n";
  CHECK(offered(files) == Indices{1, 3});
  files.observations += "1,exact,failed\n1,exact,0.3\n";
  CHECK(offered(files) == Indices{1});
}

TEST_CASE("an id names its candidate, and can stand in for the inputs") {
  StudyFiles files;
  files.candidates = "ID,x\na,1\n007,1\nc,1\n";
  files.observations = "id,x,fidelity,y\n,1,exact,0\na,1,exact,0\n";
  CHECK(offered(files) == Indices{2});
  files.study["id"] = "well";
  files.candidates.replace(0, 2, "well");
  files.observations = "well,y\n7,2\n";
  CHECK(offered(files) == Indices{0, 2});
  check_near(files.result({"predict"})["predictions"][0]["mean"], 2 / 1.01);
  files.observations += "d,2\n";
  check_refused(files.run({"suggest"}), R"(line 3, column "well": no candidate has the id "d")");
  files.candidates += "a,2\n";
  check_refused(files.run({"suggest"}), R"(the id "a" is also on line 2)");
}

TEST_CASE("the CSV of a plan pastes into the observations as pending rows") {
  StudyFiles files;
  files.study["repeats"] = false;
  files.candidates = "x,id\n0.30000000000000004,=1+1\n100,b\n200,c\n";
  files.observations = "Y,who,Fidelity,id,X\n";
  const std::string rows = files.run({"suggest", "--count", "2", "--format", "csv"}).out;
  CHECK(rows == files.observations + ",,exact,'=1+1,0.30000000000000004\n,,exact,b,100\n");
  files.observations += rows;
  CHECK(offered(files) == Indices{2});
}

TEST_CASE("a bad cell is named with its place") {
  StudyFiles files;
  files.observations = "x,fidelity,y\n1,exact,oops\n";
  check_refused(files.run({"score"}), "line 2, column \"y\"");
  files.observations = "x,fidelity,y\nNaN,exact,1\n";
  check_refused(files.run({"score"}), "line 2, column \"x\"");
  files.observations = "x,fidelity,y\n1,exakt,1\n";
  check_refused(files.run({"score"}), "did you mean \"exact\"?");
  files.study["fidelities"][0]["cost"] = "price";
  files.candidates = "x,price\n1,1\n2," + std::string(GENERATE("0", "-1", "NaN", "inf")) + "\n";
  check_refused(files.run({"score"}), "line 3, column \"price\"");
}

}  // namespace test::observations_test
