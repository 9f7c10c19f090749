/// @file
/// The numbers that the commands print, against reference values and closed forms.
#include <algorithm>
#include <cmath>

#include "examples/mfed/harness.hpp"

namespace test::values_test {

json reference(const std::string& name) {
  return json::parse(support::read_text(MFED_TEST_DIR "/reference/" + name));
}

/// Fills a study from a reference case, and checks every gain. Instruments are named by zeta.
void check_gains(StudyFiles& files, const json& data, const std::string& header, double share = 0,
                 double least = 1e-9) {
  files.study["fidelities"] = json::array();
  for (const json& zeta : data["zetas"]) {
    files.add_fidelity("z" + zeta.dump(), zeta, 2);
  }
  files.candidates = header + "\n";
  for (const json& design : data["candidates"]) {
    files.candidates += csv_row(design) + "\n";
  }
  files.observations = header + ",fidelity,y\n";
  for (std::size_t i = 0; i < data["y"].size(); ++i) {
    files.observations +=
        csv_row(data["x"][i]) + ",z" + data["zeta"][i].dump() + "," + data["y"][i].dump() + "\n";
  }
  const json scores = files.result({"score"})["scores"];
  const std::size_t fidelities = data["zetas"].size();
  REQUIRE(scores.size() == data["candidates"].size() * fidelities);
  for (std::size_t row = 0; row < scores.size(); ++row) {
    const double gain = data["gain"][row / fidelities][row % fidelities];
    CHECK(scores[row]["index"] == row / fidelities);
    CHECK(scores[row]["fidelity"] == "z" + data["zetas"][row % fidelities].dump());
    const double margin = std::max(least, share * std::abs(gain));
    check_near(scores[row]["gain"], gain, margin);
    check_near(scores[row]["rate"], gain / 2, margin);
  }
}

TEST_CASE("score and predict match the Gaussian-process reference") {
  for (const json& data : reference("gp.json")) {
    StudyFiles files;
    files.study["inputs"] = Words{"a", "b"};
    files.study["model"] = data["model"];
    check_gains(files, data, "a,b");
    const json predictions = files.result({"predict"})["predictions"];
    for (std::size_t i = 0; i < data["mean"].size(); ++i) {
      check_near(predictions.at(i)["mean"], data["mean"][i], 1e-9);
      check_near(predictions.at(i)["sd"], std::sqrt(data["variance"][i].get<double>()), 1e-9);
    }
  }
}

TEST_CASE("score matches the linear reference, once its prior is folded into the inputs") {
  json data = reference("linear.json");
  // Symmetric elimination turns the covariance into the identity, and x into L'x.
  auto rest = data["prior_covariance"].get<std::vector<std::vector<double>>>();
  for (std::size_t j = 0; j < 3; ++j) {
    const std::vector<double> column = rest[j];
    for (const char* key : {"x", "candidates"}) {
      for (json& x : data[key]) {
        double sum = 0;
        for (std::size_t i = j; i < 3; ++i) {
          sum += column[i] * x[i].get<double>();
        }
        x[j] = sum / std::sqrt(column[j]);
      }
    }
    for (std::size_t k = 0; k < 9; ++k) {
      rest[k / 3][k % 3] -= column[k / 3] * column[k % 3] / column[j];
    }
  }
  StudyFiles files;
  files.study["inputs"] = Words{"a", "b", "c"};
  files.study["model"] = {{"type", "linear"},
                          {"intercept", false},
                          {"prior_variance", 1},
                          {"noise_variance", data["noise_variance"]}};
  check_gains(files, data, "a,b,c");
}

TEST_CASE("logistic and poisson match the likelihood reference, with standard errors") {
  const bool logistic = GENERATE(true, false);
  const json data = reference("likelihoods.json")[logistic ? 2 : 3];
  StudyFiles files;
  files.study["inputs"] = Words{"a", "b"};
  files.study["model"] = {
      {"type", data["name"]}, {"intercept", false}, {"prior_variance", logistic ? 4 : 0.5}};
  check_gains(files, data, "a,b", 0.03, 0.001);
  files.candidates = "a,b\n1,0\n0,1\n";
  const json predictions = files.result({"predict"})["predictions"];
  check_near(predictions[0]["mean"], data["posterior_mean"][0], 0.03);
  check_near(predictions[1]["mean"], data["posterior_mean"][1], 0.03);
  CHECK(files.result({"suggest", "--count", "2"})["picks"][1]["standard_error"] > 0);
}

TEST_CASE("a bias that is given matches the discrepancy reference") {
  const json data = reference("discrepancy.json");
  StudyFiles files;
  files.study["model"].update(data["f"]);
  files.add_fidelity("cheap", data["cheap_zeta"], 1);
  files.study["fidelities"][1]["biased"] = {{"scale", data["rho"]},
                                            {"offset_variance", data["offset_variance"]},
                                            {"discrepancy", data["delta"]}};
  files.candidates = "x\n";
  for (const json& design : data["candidates"]) {
    files.candidates += csv_row(design) + "\n";
  }
  for (std::size_t i = 0; i < data["y"].size(); ++i) {
    files.observations += csv_row(data["x"][i]) +
                          (data["cheap"][i] == true ? ",cheap," : ",exact,") + data["y"][i].dump() +
                          "\n";
  }
  const json scores = files.result({"score"})["scores"];
  const json result = files.result({"predict"});
  for (std::size_t i = 0; i < data["mean"].size(); ++i) {
    check_near(scores.at(2 * i)["gain"], data["gain_dear"][i], 1e-9);
    check_near(scores.at(2 * i + 1)["gain"], data["gain_cheap"][i], 1e-9);
    check_near(result["predictions"][i]["mean"], data["mean"][i], 1e-9);
    check_near(result["predictions"][i]["sd"], std::sqrt(data["variance"][i].get<double>()), 1e-9);
  }
  CHECK_THAT(result["model"].dump(), !says("fitted"));
}

TEST_CASE("a linear model has an intercept unless told otherwise") {
  StudyFiles files;
  files.study["model"] = {{"type", "linear"}, {"prior_variance", 1}, {"noise_variance", 1}};
  files.candidates = "x\n1\n";
  check_near(files.result({"suggest"})["gain"], std::log(3) / 2);
  files.study["model"]["intercept"] = false;
  files.add_fidelity("rough", 0.25, 1);
  files.observations += "1,rough,3\n";
  check_near(files.result({"suggest"})["gain"], 0.293893);
}

TEST_CASE("with no observations, suggest gives one pick at the lowest index") {
  StudyFiles files;
  files.study.erase("observations");
  const json plan = files.result({"suggest"});
  REQUIRE(plan["picks"].size() == 1);
  CHECK(plan["picks"][0]["index"] == 0);
  CHECK(plan["stop"] == "count");
  check_near(plan["gain"], 2.307560);
}

TEST_CASE("repeated readings are averaged, and a jitter is reported") {
  StudyFiles files;
  files.observations += "0.5,exact,1\n0.5,exact,1.2\n0.5,exact,0.8\n";
  const json first = files.result({"predict"})["predictions"][0];
  check_near(first["mean"], 0.996678);
  check_near(first["sd"], std::sqrt(0.00332226));
  CHECK(files.run({"predict"}).err.empty());
  files.study["model"]["noise_variance"] = 1e-20;
  CHECK_THAT(files.run({"predict"}).err, says("jitter"));
}

TEST_CASE("the cheap instrument wins where its rate is better") {
  StudyFiles files;
  files.add_fidelity("quick", 0.1, 1);
  files.study["fidelities"][0]["cost"] = 10;
  CHECK_THAT(files.run({"suggest"}).err, says("always has a better rate"));
  files.study["fidelities"][0]["cost"] = 5;
  files.study["model"]["variance"] = 0.0353;
  CHECK(files.result({"suggest"})["picks"][0]["fidelity"] == "quick");
  files.study["model"]["variance"] = 0.0352;
  CHECK(files.result({"suggest"})["picks"][0]["fidelity"] == "exact");
}

TEST_CASE("a budget buys the one dear experiment when that beats the best rate") {
  StudyFiles files;
  files.study["inputs"] = Words{"a", "b"};
  files.study["repeats"] = false;
  files.study.erase("observations");
  files.study["fidelities"][0]["cost"] = "price";
  files.study["model"] = {
      {"type", "linear"}, {"intercept", false}, {"prior_variance", 1}, {"noise_variance", 1}};
  files.candidates = "a,b,price\n0.5,0,0.1\n0," + json(std::sqrt(9999)).dump() + ",10\n";
  const json plan = files.result({"suggest", "--budget", "10"});
  check_near(plan["gain"], 4.605170);
  CHECK(plan["bound"] >= plan["gain"]);
  const json none = files.result({"suggest", "--budget", "0.05"});
  CHECK(none["picks"] == json::array());
  CHECK(none["stop"] == "budget");
  CHECK_THAT(none["notes"].dump(), says("cheapest experiment costs 0.1"));
}

}  // namespace test::values_test
