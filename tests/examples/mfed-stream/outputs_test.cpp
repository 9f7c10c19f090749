/// @file
/// Outputs that cannot be finished.
#include <string>
#include <vector>

#include "examples/support/scratch_files.hpp"
#include "support/arrays/array.hpp"
#include "support/catch.hpp"
#include "support/child.hpp"
#include "support/read/text.hpp"

namespace test::outputs_test {

TEST_CASE("A full disk or a kill leaves the earlier model and predictions") {
  using Shape = std::vector<std::size_t>;
  using Words = std::vector<std::string>;
  ScratchFiles files;
  const std::string fixture = MFED_TEST_DIR "/fixtures/ecbnn_v1/";
  const std::string out = files.write("old", "earlier").string();
  const std::string x =
      files.write("x.npy", support::to_npy(Shape{2, 2, 1}, std::vector<float>{1, 2, 3, 4}))
          .string();
  const std::string y =
      files.write("y.npy", support::to_npy(Shape{2}, std::vector<float>{0, 1})).string();
  for (const Words& words : {Words{MFED_PROGRAM, "predict", fixture + "model.ecbnn",
                                   fixture + "frames.npy", "--out", out},
                             Words{MFED_PROGRAM, "train", "--source", x, "--labels", y, "--target",
                                   x, "--out", out, "--steps", "1", "--set", "width=2"}}) {
    CHECK_THAT(program_in_child(Hardship::kFullDisk, words), says(out) && says("[exit 1]"));
    CHECK_THAT(program_in_child(Hardship::kKilled, words), says("[killed]"));
    CHECK(support::read_text(out) == "earlier");
  }
}

}  // namespace test::outputs_test
