/// @file
/// The limits on a study, and outputs that cannot be finished.
#include <numeric>

#include "harness.hpp"
#include "support/child.hpp"

namespace test::limits_test {

/// "v0", "v1" and so on.
Words names(int count) {
  Words words;
  for (int i = 0; i < count; ++i) {
    words.push_back("v" + std::to_string(i));
  }
  return words;
}

std::string lines(const Words& words) {
  return std::accumulate(
      words.begin(), words.end(), std::string(),
      [](std::string all, const std::string& word) { return all += word + "\n"; });
}

TEST_CASE("a study file has at most 1 MiB and 64 levels") {
  StudyFiles files;
  const Words command = files.words({"score"});
  const auto run = [&](const std::string& text) {
    files.files.write("study.json", text);
    return run_mfed(command);
  };
  std::string text = files.study.dump();
  text.resize(std::size_t{1} << 20U, ' ');
  CHECK(run(text).status == 0);
  check_refused(run(text + " "), "is too large");
  check_refused(run(std::string(64, '[') + "1" + std::string(64, ']')), "must be an object");
  check_refused(run(std::string(65, '[') + "1" + std::string(65, ']')), "more than 64 deep");
  check_refused(run(std::string(1'000'000, '[')), "more than 64 deep");
  check_refused(run(R"({"a": [{"a": 1}, {"a": 2}], "\u0061": 3})"), "\"a\" is given twice");
}

TEST_CASE("a study's lists have limits") {
  StudyFiles files;
  std::string message;
  const auto space = [&](const json& factor) {
    files.study["candidates"] = {{"factors", {{"x", factor}}}};
  };
  SECTION("inputs") {
    files.study["inputs"] = names(1001);
    message = "a list of 1 to 1000 entries";
  }
  SECTION("levels of a category") {
    files.candidates = "x\n" + lines(names(1001));
    message = "at most 1000 levels";
  }
  SECTION("levels of a category in a space") {
    space(names(1001));
    message = "come to 1001";
  }
  SECTION("levels of a number") {
    space({{"low", 0}, {"high", 1}, {"levels", 10'001}});
    message = "from 2 to 10000";
  }
  SECTION("constraints") {
    space({1, 2});
    files.study["candidates"]["constraints"] = std::vector(1001, 0);
    message = "a list of 1 to 1000 entries";
  }
  SECTION("fidelities") {
    for (const std::string& name : names(100)) {
      files.add_fidelity(name, 1, 1);
    }
    message = "a list of 1 to 100 entries";
  }
  SECTION("inducing points") {
    files.study["model"]["inducing_points"] = 10'001;
    message = "from 1 to 10000";
  }
  SECTION("results of an exact model") {
    files.study["model"]["sparse"] = false;
    files.observations += lines(Words(20'001, "7,exact,1"));
    message = "20000";
  }
  check_refused(files.run({"score"}), message);
}

TEST_CASE("a space may have all of its 1,000 constraints") {
  StudyFiles files;
  files.study["candidates"] = {{"factors", {{"x", {1, 2, 3}}}}};
  files.study["candidates"]["constraints"] =
      std::vector(1000, json{{"sum", {{"x", 1}}}, {"at_most", 2}});
  const auto ran = files.run({"score"});
  CHECK(ran.status == 0);
}

TEST_CASE("an output that cannot be written is refused before the study is read") {
  const std::string flag = GENERATE("--report", "--save-model");
  check_refused(run_mfed({"suggest", "no-such-study.json", flag, "no-such-folder/out"}),
                "cannot write");
  StudyFiles files;
  const std::string out = (files.files.root() / "out").string();
  check_refused(files.run({"suggest", "--report", out, "--save-model", out}), "also given");
}

TEST_CASE("brackets in a list of names are kept") {
  StudyFiles files;
  const std::string table =
      files.files.write("rates.csv", "[S],[E],rate\n1,2,3\n2,1,4\n3,3,9\n").string();
  const std::filesystem::path folder = files.files.root() / "new";
  REQUIRE(run_mfed({"init", folder.string(), "--from", table, "--inputs", "[S],[E]", "--outputs",
                    "rate"})
              .status == 0);
  CHECK(json::parse(support::read_text(folder / "study.json"))["inputs"] == json{"[S]", "[E]"});
}

TEST_CASE("a replay has at most 1,000 seeds and rounds") {
  const std::string flag = GENERATE("--seeds", "--rounds");
  StudyFiles files;
  files.candidates = "x,y\n1,2\n3,4\n5,7\n";
  files.study["fidelities"][0]["column"] = "y";
  check_refused(files.run({"replay", "--budget", "2", flag, "1001"}), "1 to 1000");
}

TEST_CASE("a full disk or a kill leaves the earlier report and model") {
  StudyFiles files;
  const std::string flag = GENERATE("--report", "--save-model");
  const std::string out =
      files.files.write(flag == "--report" ? "old.html" : "old.json", "earlier").string();
  Words words = files.words({"suggest", flag, out});
  words.insert(words.begin(), MFED_PROGRAM);
  CHECK_THAT(program_in_child(Hardship::kFullDisk, words), says(out) && says("[exit 1]"));
  CHECK_THAT(program_in_child(Hardship::kKilled, words), says("[killed]"));
  CHECK(support::read_text(out) == "earlier");
}

}  // namespace test::limits_test
