/// @file
/// Runs the program in-process, on a study in a scratch folder.
#pragma once

#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "examples/support/scratch_files.hpp"
#include "mfed/program.hpp"
#include "support/catch.hpp"
#include "support/read/text.hpp"

namespace test {

using nlohmann::json;
using Words = std::vector<std::string>;

struct Ran {
  int status = 0;
  std::string out;
  std::string err;
};

inline Ran run_mfed(const Words& words) {
  std::ostringstream out;
  std::ostringstream err;
  const int status = cli::run(words, out, err);
  return {status, out.str(), err.str()};
}

inline json run_for_json(Words words) {
  words.insert(words.end(), {"--format", "json"});
  const Ran ran = run_mfed(words);
  INFO(ran.err);
  REQUIRE(ran.status == 0);
  return json::parse(ran.out);
}

inline void check_refused(const Ran& ran, const std::string& message) {
  CHECK(ran.status == 2);
  CHECK(ran.out.empty());
  CHECK_THAT(ran.err, says(message));
}

inline void check_near(const json& value, double expected, double margin = 1e-6) {
  CHECK_THAT(value.get<double>(), WithinAbs(expected, margin));
}

/// A list of numbers as a line of CSV.
inline std::string csv_row(const json& numbers) {
  const std::string list = numbers.dump();
  return list.substr(1, list.size() - 2);
}

/// The entry of a result's `model.parameters` with this name.
inline json parameter(const json& result, const std::string& name) {
  for (const json& entry : result.at("model").at("parameters")) {
    if (entry.at("name") == name) {
      return entry;
    }
  }
  FAIL("no parameter " << name);
  return {};
}

/// A GP with prior variance 1 and noise 0.01, over three sites too far apart to inform each other.
struct StudyFiles {
  json study = json::parse(R"({
    "version": 1, "inputs": ["x"], "output": "y",
    "candidates": "candidates.csv", "observations": "observations.csv",
    "fidelities": [{"name": "exact", "zeta": 1, "cost": 1}],
    "model": {"type": "gp", "kernel": "squared_exponential", "lengthscale": 1, "variance": 1,
              "noise_variance": 0.01, "mean": 0}})");
  std::string candidates = "x\n0.5\n100\n200\n";
  std::string observations = "x,fidelity,y\n";
  ScratchFiles files;

  [[nodiscard]] std::string path(const std::string& name) const {
    return (files.root() / name).string();
  }

  /// Writes the files, and puts the study's path after the command.
  Words words(Words command) {
    files.write("candidates.csv", candidates);
    files.write("observations.csv", observations);
    command.insert(command.begin() + 1, files.write("study.json", study.dump()).string());
    return command;
  }

  Ran run(const Words& command) { return run_mfed(words(command)); }
  json result(const Words& command) { return run_for_json(words(command)); }

  /// The candidates of a plan, in order.
  std::vector<int> picks(int count) {
    const json plan = result({"suggest", "--count", std::to_string(count)});
    std::vector<int> indices;
    for (const json& pick : plan.at("picks")) {
      indices.push_back(pick.at("index"));
    }
    return indices;
  }

  void add_fidelity(const std::string& name, double zeta, const json& cost) {
    study["fidelities"].push_back({{"name", name}, {"zeta", zeta}, {"cost", cost}});
  }
};

}  // namespace test
