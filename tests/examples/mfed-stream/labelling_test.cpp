#include <sstream>
#include <string>
#include <vector>

#include "examples/support/scratch_files.hpp"
#include "mfed-stream/program.hpp"
#include "mfed/core/random.hpp"
#include "support/arrays/array.hpp"
#include "support/catch.hpp"
#include "support/read/table.hpp"

namespace test::labelling_test {

using Words = std::vector<std::string>;
using Shape = std::vector<std::size_t>;

/// Data for the views experiment. A class raises one value in the source, and another in the
/// target.
struct Views : ScratchFiles {
  Views() {
    constexpr std::size_t kCount = 180;
    mfed::Rng rng;
    std::vector<float> values;
    std::vector<float> labels;
    std::vector<float> views;
    std::vector<float> people;
    for (std::size_t i = 0; i < kCount; ++i) {
      const std::size_t view = i / 3 % 5;
      labels.push_back(static_cast<float>(i % 3));
      views.push_back(static_cast<float>(view));
      people.push_back(i < 135 ? 0 : 6);
      for (std::size_t k = 0; k < 15; ++k) {
        const bool raised = k % 3 == (view == 0 ? i : i + 1) % 3;
        values.push_back(static_cast<float>(rng.normal(raised ? 8 : 0)));
      }
    }
    write("sequences.npy", support::to_npy(Shape{kCount, 5, 3}, values));
    write("labels.npy", support::to_npy(Shape{kCount}, labels));
    write("views.npy", support::to_npy(Shape{kCount}, views));
    write("subjects.npy", support::to_npy(Shape{kCount}, people));
  }

  [[nodiscard]] std::string label(const Words& more, int status) const {
    Words words{"labelling", "views", "--data", root().string(), "--out", root().string()};
    words.insert(words.end(), more.begin(), more.end());
    std::ostringstream results;
    std::ostringstream messages;
    CHECK(stream::run(words, results, messages) == status);
    return (status == 0 ? results : messages).str();
  }
};

TEST_CASE("Bought labels raise accuracy, and a saved model gives the same figures") {
  const Views data;
  const std::string trained = data.label(
      {"--seeds", "4", "--budget", "30", "--dear", "0,2", "--steps", "2", "--set", "width=16"}, 0);
  CHECK_THAT(trained, says("simulated expensive annotator is wrong 0% of the time and costs 2"));
  CHECK_THAT(trained, says("predictions"));

  // The rows are seven spends for each strategy. The second is chosen frames with the expensive
  // annotator.
  const auto accuracy = support::read_table(data.root() / "runs.csv").numbers(4);
  REQUIRE(accuracy.size() == 56);
  CHECK(accuracy[7] == accuracy[0]);
  CHECK(accuracy[13] > accuracy[7] + 20);

  const std::string model = (data.root() / "model-4.ecbnn").string();
  CHECK(data.label({"--seeds", "4", "--budget", "30", "--dear", "0,2", "--models", model}, 0) ==
        trained);
  CHECK_THAT(data.label({"--models", model}, 2), says("buys too many cheap labels"));
  CHECK_THAT(data.label({"--models", model, "--cheap", "0.9,1"}, 2), says("chance"));
  CHECK_THAT(data.label({"--models", model, "--steps", "3"}, 2), says("nothing is trained"));
  CHECK_THAT(data.label({"--models", "a,b"}, 2), says("2 models for 5 seeds"));
  CHECK_THAT(data.label({"--dear", "0.1,0"}, 2), says("the cost in --dear"));
  CHECK_THAT(data.label({"--cheap", "30,1"}, 2), says("wrong answers in --cheap"));
}

}  // namespace test::labelling_test
