/// @file
/// `replay`, `init --from`, progress and interrupts.
#include <cmath>
#include <csignal>

#include "examples/mfed/harness.hpp"
#include "mfed/output/interrupt.hpp"
#include "mfed/output/progress.hpp"

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace test::replay_test {

/// Forty rows. The cheap column is the dear one with a scale and an offset.
std::string measured_table() {
  std::string table = "name,x,kind,gain_rough,gain_fine,gain_fine_sd,minutes_rough,minutes_fine\n";
  for (int i = 0; i < 40; ++i) {
    const double value = std::sin(i / 3.0) + i / 40.0;
    table += "n" + std::to_string(i) + "," + std::to_string(i) +
             (i % 2 == 0 ? ",<script>," : ",=1+1,") +
             csv_row({2 * value + 5, value, 0.1, 1, 10 + i % 3}) + "\n";
  }
  return table;
}

TEST_CASE("with independent sites, a replay's error and costs follow by hand") {
  StudyFiles files;
  files.candidates = "x,y\n0,1\n100,-1\n200,-1\n300,1\n";
  files.study["model"]["noise_variance"] = 1e-9;
  const json result = files.result({"replay", "--budget", "2", "--rounds", "2", "--starts", "1"});
  REQUIRE(result["strategies"].size() == 2);  // The study is itself "dear only".
  CHECK(result["strategies"][1]["name"] == "random");
  for (const json& strategy : result["strategies"]) {
    for (int round = 0; round < 3; ++round) {
      const json& row = strategy["rounds"].at(static_cast<std::size_t>(round));
      check_near(row["cost"], round);
      check_near(row["error"], std::sqrt((3 - round) / 4.0));
      check_near(row["ratio"], 1);
      check_near(row["coverage"], 1);
      CHECK(row["errors"].size() == 10);
    }
  }
}

TEST_CASE("the search for the best pays each candidate's cost, past the budget if need be") {
  StudyFiles files;
  files.candidates = "x,y,price\n0,1,1\n100,2,2\n200,-5,4\n";
  files.study["fidelities"][0]["cost"] = "price";
  files.study["criterion"] = "minimum";
  const json study =
      files.result({"replay", "--budget", "1", "--starts", "0", "--seeds", "1"})["strategies"][0];
  CHECK(study["cost_to_find"] == 7);
  CHECK(study["rounds"][4]["cost"] == 1);
  CHECK(study["rounds"][4]["regret"] == 7);
}

TEST_CASE("a replay says what it lacks") {
  StudyFiles files;
  check_refused(files.run({"replay"}), "--budget");
  check_refused(files.run({"replay", "--budget", "1"}), "a \"column\"");
  files.candidates = "x,y\n0,1\n1,\n";
  check_refused(files.run({"replay", "--budget", "1"}), "line 3, column \"y\"");
  files.candidates = "x,y\n0,1\n1,2\n";
  check_refused(files.run({"replay", "--budget", "1"}), "--starts is 3");
  check_refused(files.run({"replay", "--budget", "1", "--seeds", "0"}), "--seeds is 0");
}

TEST_CASE("init guesses a table's roles aloud, and its study runs and replays") {
  ScratchFiles files;
  const std::string folder = (files.root() / "new").string();
  const Words init{"init", folder, "--from", files.write("mine.csv", measured_table()).string()};
  CHECK_THAT(run_mfed(init).err,
             says(R"(inputs: "x", "kind")") && says(R"(Left out: "gain_fine_sd")"));
  check_refused(run_mfed(init), "never overwrites");
  const std::string study = folder + "/study.json";
  const json written = json::parse(support::read_text(study));
  CHECK(written["id"] == "name");
  CHECK(written["fidelities"][0] == json{{"name", "gain_rough"},
                                         {"column", "gain_rough"},
                                         {"cost", "minutes_rough"},
                                         {"biased", true}});
  CHECK_THAT(support::read_text(folder + "/candidates.csv"), says(",'=1+1,"));
  check_near(run_for_json({"predict", study})["predictions"][3]["mean"], std::sin(1) + 0.075, 0.01);
  const json result = run_for_json({"replay", study, "--budget", "40", "--seeds", "2", "--rounds",
                                    "2", "--report", folder + "/r.html"});
  REQUIRE(result["strategies"].size() == 4);
  for (const json& strategy : result["strategies"]) {
    CHECK(strategy["rounds"][2]["cost"] <= 40);
  }
  CHECK(result["strategies"][0]["rounds"][2]["ratio"] < 1);
  CHECK(result["strategies"][2]["rounds"][2]["error"] > 5);  // The cheap column's offset.
  CHECK_THAT(support::read_text(folder + "/r.html"), says("Error against cost"));
}

TEST_CASE("init takes the roles that it is given, and a table with gaps") {
  ScratchFiles files;
  const std::string folder = (files.root() / "new").string();
  const std::string table = files.write("mine.csv", "y;a;b\n1,5;1;7\n;2;8\nfailed;3;9\n").string();
  check_refused(run_mfed({"init", folder, "--from", table, "--outputs", "y", "--costs", "1,2"}),
                "one for each output");
  CHECK_FALSE(std::filesystem::exists(folder));
  REQUIRE(
      run_mfed({"init", folder, "--from", table, "--inputs", "a", "--output", "y", "--costs", "b"})
          .status == 0);
  CHECK(support::read_text(folder + "/observations.csv") == "a,fidelity,y\n1,y,1.5\n3,y,failed\n");
  CHECK(run_for_json({"suggest", folder + "/study.json"})["cost"] == 8);
}

TEST_CASE("progress goes to a terminal only, and is wiped") {
  for (const bool terminal : {false, true}) {
    std::ostringstream err;
    cli::ProgressLine({.messages = &err, .terminal = terminal}, {}).show("busy");
    CHECK(err.str() == (terminal ? "\rbusy\r    \r" : ""));
  }
}

#ifndef _WIN32
TEST_CASE("an interrupt lets a file be finished, and then ends the process") {
  ScratchFiles files;
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    static_cast<void>(std::signal(SIGINT, SIG_DFL));
    cli::stop_on_interrupt();
    {
      const cli::Uninterrupted writing;
      static_cast<void>(std::raise(SIGINT));
      files.write("late.txt", "whole");
    }
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGINT));  // So that a shell stops its loop.
  CHECK(support::read_text(files.root() / "late.txt") == "whole");
}
#endif

}  // namespace test::replay_test
