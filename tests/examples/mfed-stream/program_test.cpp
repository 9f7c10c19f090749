#include "mfed-stream/program.hpp"

#include <array>
#include <cmath>
#include <csignal>
#include <fstream>
#include <sstream>

#include "examples/support/scratch_files.hpp"
#include "mfed-stream/experiments/tasks.hpp"
#include "mfed/core/random.hpp"
#include "support/catch.hpp"
#include "support/read/table.hpp"

namespace test::program_test {

using Words = std::vector<std::string>;
using Shape = std::vector<std::size_t>;

struct Ran {
  int status = 0;
  std::string text;
};

/// Presses Ctrl-C when the first line of progress is flushed.
struct Impatient : std::stringbuf {
  bool armed = false;

  int sync() override { return std::exchange(armed, false) ? std::raise(SIGINT) : 0; }
};

Ran run(const Words& words, bool interrupt = false) {
  Impatient buffer;
  buffer.armed = interrupt;
  std::ostream out(&buffer);
  const int status = stream::run(words, out, out);
  return {status, buffer.str()};
}

std::string contents(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// Thirty sequences of 13 frames in large units. A sequence's class raises one of its first values.
struct Study : ScratchFiles {
  explicit Study(const Shape& frame = {3}) {
    Shape shape{30, 13};
    shape.insert(shape.end(), frame.begin(), frame.end());
    const std::size_t size = frame.front() * (frame.size() > 1 ? frame.back() : 1);
    mfed::Rng rng;
    std::vector<float> labels(30);
    std::vector<float> values(size * 30 * 13);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t sequence = i / size / 13;
      labels[sequence] = static_cast<float>(sequence % 3);
      values[i] = static_cast<float>(rng.normal(i % size == sequence % 3 ? 56000 : 50000, 1000));
    }
    write("x.npy", support::to_npy(shape, values));
    write("y.npy", support::to_npy(Shape{30}, labels));
    write("other.npy", support::to_npy(Shape{1, 2, 7}, std::vector(14, 0.0F)));
    values[size * 14 + 1] = HUGE_VALF;
    write("inf.npy", support::to_npy(shape, values));
  }

  [[nodiscard]] std::string path(const std::string& name) const { return (root() / name).string(); }

  Ran train(const std::string& out, const Words& more, bool interrupt = false) const {
    Words words{"train",    "--source",    path("x.npy"), "--labels", path("y.npy"),
                "--target", path("x.npy"), "--out",       path(out),  "--set",
                "width=8",  "--set",       "streams=4"};
    words.insert(words.end(), more.begin(), more.end());
    return run(words, interrupt);
  }

  Ran predict(const std::string& frames, const std::string& out) const {
    return run(
        {"predict", path("m"), path(frames), "--out", path(out), "--disagreement", path("d.npy")});
  }
};

void check_refused(const Ran& ran, const std::string& reason) {
  CHECK(ran.status == 2);
  CHECK_THAT(ran.text, says(reason));
}

TEST_CASE("A model trained from files predicts their classes, the same every time") {
  for (const Shape& frame : {Shape{3}, Shape{2, 3}}) {
    const Study study(frame);
    CHECK_THAT(study.train("m", {"--steps", "80", "--set", "rate=0.01"}).text, says("0 s left"));
    REQUIRE(study.predict("x.npy", "p.npy").status == 0);
    const support::Array p = support::read_array(study.path("p.npy"));
    REQUIRE(p.shape == Shape{30, 13, 3});
    double right = 0;
    for (std::size_t i = 0; i < p.size() / 3; ++i) {
      right += p.at(3 * i + i / 13 % 3) / (30 * 13);
    }
    CHECK(right > 0.8);
    CHECK(support::read_array(study.path("d.npy")).shape == Shape{30, 13});
    study.predict("x.npy", "again.npy");
    CHECK(contents(study.path("again.npy")) == contents(study.path("p.npy")));
    check_refused(study.predict("inf.npy", "p.npy"), "value 1 of frame 1 of sequence 1");
    check_refused(study.predict("other.npy", "p.npy"), "other.npy has 7 features");
    check_refused(study.predict("x.npy", "x.npy"), "also given");
  }
}

TEST_CASE("A model that was trained on a table finds its columns by name") {
  Study study;
  const std::string table = study.write("t.csv", "a,b,label\n1,50,0\n2,70,1\n4,60,0\n").string();
  REQUIRE(
      run({"train", "--source", table, "--target", table, "--out", study.path("m"), "--steps", "2"})
          .status == 0);
  study.write("moved.csv", "B,remark,a\n50,ok,1\n70,,2\n60,ok,4\n");
  REQUIRE(study.predict("t.csv", "p.npy").status == 0);
  REQUIRE(study.predict("moved.csv", "q.npy").status == 0);
  CHECK((contents(study.path("p.npy")) == contents(study.path("q.npy"))));
  study.write("short.csv", "a,c\n1,50\n");
  check_refused(study.predict("short.csv", "q.npy"), "\"b\"");
}

TEST_CASE("Ctrl-C keeps a checkpoint, from which training resumes to the same bytes") {
  const Study study;
  const Words flags{"--steps", "8", "--seed", "3", "--self-train"};
  REQUIRE(study.train("whole", flags).status == 0);
  const Ran stopped = study.train("m", flags, true);
  CHECK(stopped.status == 1);
  CHECK_THAT(stopped.text, says("interrupted after step 1"));
  CHECK_THAT(study.predict("x.npy", "p.npy").text, says("stopped early"));
  check_refused(study.train("m", {"--resume", "--seed", "4"}), "begun with seed=3");
  REQUIRE(study.train("m", {"--resume"}).status == 0);
  CHECK((contents(study.path("m")) == contents(study.path("whole"))));
  CHECK_THAT(study.train("m", {"--resume"}).text, says("already"));
}

TEST_CASE("An interrupted run leaves a finished model as it is, and resumes from beside it") {
  const Study study;
  REQUIRE(study.train("m", {"--steps", "2"}).status == 0);
  const std::string finished = contents(study.path("m"));
  CHECK_THAT(study.train("m", {"--steps", "6"}, true).text, says("m.checkpoint"));
  CHECK(stream::interrupting_signal() == SIGINT);
  CHECK((contents(study.path("m")) == finished));
  CHECK_THAT(study.train("m", {"--resume"}).text, says("for 6 steps"));
  CHECK((contents(study.path("m")) != finished));
  CHECK_FALSE(std::filesystem::exists(study.path("m.checkpoint")));
}

TEST_CASE("A loss that is not finite stops training, and leaves a usable checkpoint") {
  const Study study;
  const Ran ran = study.train("m", {"--steps", "20", "--set", "rate=1e20"});
  CHECK(ran.status == 1);
  CHECK_THAT(ran.text, says("last good checkpoint"));
  CHECK(study.predict("x.npy", "p.npy").status == 0);
}

TEST_CASE("Mistakes are reported with status 2") {
  Study study;
  check_refused(run({}), "train");
  check_refused(study.train("m", {"--method", "best"}), "'best'");
  check_refused(study.train("m", {"--steps", "0"}), "steps is 0");
  check_refused(study.train("m", {"--seed", "-1"}), "seed is");
  check_refused(study.train("m", {"--set", "partciles=3"}), "\"particles\"");
  check_refused(study.train("nowhere/m", {}), "no folder");
  check_refused(run({"experiment", "digits"}), "--data");
  check_refused(run({"experiment", "circle", "--seeds", "1,-1"}), "--seeds is \"-1\"");
  check_refused(
      run({"predict", study.path("x.npy"), study.path("x.npy"), "--out", study.path("p")}),
      "not a saved ECBNN");
  study.write("y.npy", support::to_npy(Shape{30}, std::vector(30, 0.5F)));
  check_refused(study.train("m", {}), "is 0.5");
  study.write("y.npy", support::to_npy(Shape{30}, std::vector(30, 1e4F)));
  check_refused(study.train("m", {}), "is 10000; it must be a class from 0 to 9999");
  study.write("y.npy", support::to_npy(Shape{13, 30}, std::vector(390, 0.0F)));
  check_refused(study.train("m", {}), "30 x 13 for a class to each frame");
  study.write("x.npy", support::to_npy(Shape{13, 30}, std::vector(390, 0.0F)));
  check_refused(study.train("m", {}), "sequences x frames x features");
}

TEST_CASE("A model saved in any format version still gives its answers") {
  const std::string folder = GENERATE(as<std::string>(), MFED_TEST_DIR "/fixtures/ecbnn_v1/",
                                      MFED_TEST_DIR "/fixtures/ecbnn_v2/flow/",
                                      MFED_TEST_DIR "/fixtures/ecbnn_v2/classes/");
  const ScratchFiles files;
  const std::string out = (files.root() / "p.npy").string();
  REQUIRE(run({"predict", folder + "model.ecbnn", folder + "frames.npy", "--out", out}).status ==
          0);
  const support::Array expected = support::read_array(folder + "probabilities.npy");
  const support::Array actual = support::read_array(out);
  REQUIRE(actual.shape == expected.shape);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    CHECK_THAT(actual.at(i), WithinAbs(expected.at(i), 1e-4));
  }
}

TEST_CASE("An experiment writes its tables and plots") {
  const ScratchFiles files;
  const Ran ran =
      run({"experiment", "circle", "--out", files.root().string(), "--steps", "2", "--set",
           "width=4", "--set", "particles=2", "--methods", "ecbnn:pfde=0", "--seeds", "010"});
  REQUIRE(ran.status == 0);
  CHECK_THAT(contents(files.root() / "runs.csv"), says("ecbnn:pfde=0,10,"));
  CHECK_THAT(contents(files.root() / "boundaries.svg"), says("truth"));
  CHECK_THAT(contents(files.root() / "report.html"), says("sample size"));
}

TEST_CASE("The gas experiment runs on files of its layout") {
  ScratchFiles files;
  constexpr std::size_t kRows = 1600;
  mfed::Rng rng;
  std::vector<float> x;
  std::vector<float> y;
  std::vector<float> batch;
  for (std::size_t row = 0; row < kRows; ++row) {
    y.push_back(static_cast<float>(row / 7 % 2));
    batch.push_back(row < 1300 ? 1.0F : row < 1400 ? 3.0F : 4.0F);
    x.push_back(static_cast<float>(std::exp(rng.normal(5 + 3 * y.back(), 0.3))));
  }
  files.write("gas_x.npy", support::to_npy(Shape{kRows, 1}, x));
  files.write("gas_y.npy", support::to_npy(Shape{kRows}, y));
  files.write("gas_batch.npy", support::to_npy(Shape{kRows}, batch));
  const Words words{"experiment", "drift",
                    "--data",     files.root().string(),
                    "--out",      files.root().string(),
                    "--steps",    "2",
                    "--set",      "width=4",
                    "--methods",  "ecbnn,no-filter,t3a"};
  REQUIRE(run(words).status == 0);
  const support::Table runs = support::read_table(files.root() / "runs.csv");
  const std::vector<double> shuffled = runs.numbers(runs.column("shuffled"));
  CHECK(shuffled[0] > 95);  // After two steps only the filter knows the classes.
  CHECK(shuffled[1] < 90);
  std::ranges::reverse(batch);
  files.write("gas_batch.npy", support::to_npy(Shape{kRows}, batch));
  check_refused(run(words), "must be in order");
}

TEST_CASE("A digit turns anticlockwise by the stated angle") {
  CHECK(stream::digit_angle(0) == 0);
  CHECK_THAT(stream::digit_angle(40), WithinAbs(80, 1e-12));
  support::LabelledImages digits{
      {{1, 16, 16}, {support::NumberKind::kUnsigned, 1}, std::string(256, '\0')},
      {{1}, {support::NumberKind::kUnsigned, 1}, "\7"}};
  digits.images.bytes[7 * 16 + 12] = digits.images.bytes[8 * 16 + 12] = 1;  // Right of the centre.
  const mfed::ecbnn::Sequences turning = stream::rotating(digits, {0, 1}, 10, 50);
  CHECK(turning.label(0, 3) == 7);
  for (const mfed::Index time : {10, 33, 59}) {
    std::array<double, 256> frame{};
    turning.read(0, time - 10, frame);
    double right = 0;
    double up = 0;
    for (std::size_t i = 0; i < frame.size(); ++i) {
      const std::size_t row = i / 16;
      right += (frame[i] + 1) / 4 * (static_cast<double>(i % 16) - 7.5);
      up += (frame[i] + 1) / 4 * (7.5 - static_cast<double>(row));
    }
    CHECK_THAT(std::atan2(up, right) * 45 / std::atan(1),
               WithinAbs(stream::digit_angle(time), 0.5));
    CHECK_THAT(std::hypot(up, right), WithinAbs(4.5, 0.15));
  }
}

}  // namespace test::program_test
