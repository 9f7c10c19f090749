/// @file
/// Sequences and labels as people have them.
#include <cmath>

#include "examples/support/scratch_files.hpp"
#include "mfed-stream/data/data.hpp"
#include "support/arrays/array.hpp"
#include "support/catch.hpp"

namespace test::files_test {

using Sizes = std::vector<std::size_t>;

/// Each frame's first value and its label, as in "1:0 2:0 | 5:1 ".
std::string listed(const mfed::ecbnn::Sequences& data) {
  std::string text;
  std::vector<double> frame(static_cast<std::size_t>(data.shape.size()));
  for (mfed::Index i = 0; i < data.count; ++i) {
    text += i > 0 ? "| " : "";
    for (mfed::Index t = 0; t < data.length_of(i); ++t) {
      data.read(i, t, frame);
      text += (std::isnan(frame[0]) ? "?" : std::to_string(std::lround(frame[0]))) + ":" +
              std::to_string(data.label(i, t)) + " ";
    }
  }
  return text;
}

std::string read(const std::filesystem::path& frames, const std::filesystem::path& labels,
                 const std::filesystem::path& lengths = {}) {
  stream::Frames result = stream::read_frames(frames, lengths);
  stream::attach_labels(result, labels);
  return listed(result.data);
}

struct Arrays : ScratchFiles {
  std::filesystem::path array(const std::string& name, const Sizes& shape,
                              const std::vector<float>& values) {
    return write(name + ".npy", support::to_npy(shape, values));
  }
};

TEST_CASE("Padding is dropped, by its NaNs or by given lengths, and a gap is kept") {
  Arrays files;
  const auto x = files.array("x", {2, 3, 1}, {1, NAN, 3, 4, 5, NAN});
  const auto y = files.array("y", {2, 3}, {0, 1, 1, 1, 2, -1});
  CHECK(read(x, y) == "1:0 ?:1 3:1 | 4:1 5:2 ");
  CHECK(read(x, y, files.array("l", {2}, {1, 2})) == "1:0 | 4:1 5:2 ");
  CHECK(read(x, y, files.write("l.txt", "3\n1\n")) == "1:0 ?:1 3:1 | 4:1 ");
  CHECK_THROWS_WITH(read(x, y, files.array("l", {2}, {1, 4})), says("sequence 1 is 4"));
  CHECK_THROWS_WITH(read(x, y, files.array("l", {1}, {1})), says("1 lengths"));
}

TEST_CASE("One-hot labels are read, or refused where they could be a class for each frame") {
  Arrays files;
  const auto x = files.array("x", {2, 2, 1}, {1, 2, 3, 4});
  CHECK(read(x, files.write("y.csv", "sequence,label\n2,5\n1,4\n")) == "1:4 2:4 | 3:5 4:5 ");
  CHECK(read(x, files.array("y", {2, 3}, {0, 0, 1, 1, 0, 0})) == "1:2 2:2 | 3:0 4:0 ");
  CHECK(read(x, files.array("y", {2, 2, 2}, {0, 1, 1, 0, 1, 0, 1, 0})) == "1:1 2:0 | 3:0 4:0 ");
  CHECK_THROWS_WITH(read(x, files.array("y", {2, 2}, {0, 1, 1, 0})), says("could be one-hot"));
  CHECK(read(x, files.array("y", {2, 2, 1}, {0, 1, 1, 0})) == "1:0 2:1 | 3:1 4:0 ");
  CHECK_THROWS_WITH(read(x, files.array("y", {2, 2, 2}, {0, 1, 1, 1, 1, 0, 1, 0})),
                    says("frame 1 of sequence 0"));
}

TEST_CASE("A table's rows are grouped by sequence and ordered by time") {
  ScratchFiles files;
  const auto table = files.write("t.csv",
                                 ",Sequence,time,a,label,b\n0,z,2,12,1,0\n1,y,1,NA,0,0\n2,z,1,11,0,"
                                 "0\n3,y,2,22,2,\n4,y,3,23,2,0\n");
  CHECK(read(table, table) == "11:0 12:1 | ?:0 22:2 23:2 ");
  CHECK(stream::read_frames(table).data.names == std::vector<std::string>{"a", "b"});
  CHECK(read(table, files.write("y.csv", "sequence,label\ny,3\nz,4\n")) ==
        "11:4 12:4 | ?:3 22:3 23:3 ");
  CHECK(read(table, files.write("y.txt", "3\n4\n")) == "11:3 12:3 | ?:4 22:4 23:4 ");
  CHECK_THROWS_WITH(read(table, files.write("y.csv", "sequence,label\ny,3\n")),
                    says("sequence \"z\""));
  CHECK_THROWS_WITH(read(table, files.write("y.csv", "label\n3\nwalk\n")), says("line 3"));
  const auto one = files.write("one.csv", "a,label\n5,1\n6,0\n");
  CHECK(read(one, one) == "5:1 6:0 ");
  CHECK_THROWS_WITH(stream::read_frames(files.write("runs.csv", "run,time,a\n1,1,5\n2,1,6\n")),
                    says("repeats the time"));
}

TEST_CASE("A .npz file gives its frames, labels and lengths by their names") {
  const std::string file = MFED_TEST_DIR "/fixtures/streams.npz";
  CHECK(read(file, file) == "0:1 2:1 4:1 | 6:0 8:0 ");
  CHECK(read(file + "#later", file + "#y") == "100:1 102:1 104:1 | 106:0 108:0 110:0 ");
  CHECK_THROWS_WITH(support::read_array(file), says("several arrays") && says("later"));
  CHECK_THROWS_WITH(support::read_array(file + "#latter"), says("did you mean \"later\""));
}

}  // namespace test::files_test
