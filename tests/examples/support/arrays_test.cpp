#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "examples/support/scratch_files.hpp"
#include "support/arrays/array.hpp"
#include "support/catch.hpp"

namespace test::arrays_test {

using namespace std::string_literals;
using Numbers = std::vector<double>;

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran = "False", char version = 1) {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

Numbers all_of(const support::Array& array) {
  Numbers values(array.size());
  array.read(0, values);
  return values;
}

Numbers parsed(const std::string& bytes) {
  return all_of(support::parse_array(bytes, "x.npy"));
}

TEST_CASE("Every common .npy type is read, in either byte order") {
  CHECK(parsed(npy("|b1", "(2,)", "\1\0"s)) == Numbers{1, 0});
  CHECK(parsed(npy("|i1", "(1,)", "\xfe")) == Numbers{-2});
  CHECK(parsed(npy("|u1", "()", "\xfe")) == Numbers{254});
  CHECK(parsed(npy("<i2", "(1,)", "\xfe\xff")) == Numbers{-2});
  CHECK(parsed(npy(">u2", "(1L,)", "\1\2", "False", 2)) == Numbers{258});
  CHECK(parsed(npy(">i4", "(1,)", "\xff\xff\xff\xfd", "False", 3)) == Numbers{-3});
  CHECK(parsed(npy("<u8", "(1,)", "\0\0\0\0\0\0\0\x80"s)) == Numbers{0x1p63});
  CHECK(parsed(npy(">f2", "(3,)", "\xc1\0\0\1\x7c\0"s)) == Numbers{-2.5, 0x1p-24, HUGE_VAL});
  CHECK(parsed(npy(">f4", "(1,)", "\x3f\xc0\0\0"s)) == Numbers{1.5});
  CHECK(parsed(npy("<f8", "(1,)", "\0\0\0\0\0\0\xf8\xbf"s)) == Numbers{-1.5});
}

TEST_CASE("A Fortran-ordered array comes back with its last index fastest") {
  CHECK(parsed(npy("|u1", "(2, 3, 2)", "\0\6\2\10\4\12\1\7\3\11\5\13"s, "True")) ==
        Numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
}

TEST_CASE("A written .npy file reads back, gzipped too") {
  ScratchFiles files;
  const std::string bytes =
      support::to_npy(std::array<std::size_t, 2>{1, 3}, std::array{1.0F, -2.0F, 0.5F});
  CHECK(bytes.size() % 64 == 12);
  const support::Array array = support::read_array(files.write("x.npy.gz", bytes));
  CHECK(array.describe() == "1 x 3");
  CHECK(all_of(array) == Numbers{1, -2, 0.5});
  CHECK_THROWS_WITH(array.at(3), says("position 3"));
  CHECK_THROWS_WITH(support::read_array(files.write("x.zip", "PK\3\4")), says("zip archive"));
  CHECK_THROWS_WITH(support::read_array(files.write("x.npz", "PK\3\4")), says("damaged"));
  CHECK_THROWS_WITH(support::read_array(files.write("empty", "")), says("neither"));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_WITH(parsed(bytes.substr(0, size)), says("x.npy"));
  }
}

TEST_CASE("An unusable .npy header is refused") {
  CHECK_THROWS_WITH(parsed(npy("<c8", "(1,)", "")), says("'<c8'"));
  CHECK_THROWS_WITH(parsed(npy("|O", "(1,)", "")), says("'|O'"));
  CHECK_THROWS_WITH(parsed(npy("<f1", "(1,)", "")), says("'<f1'"));
  CHECK_THROWS_WITH(parsed(npy("<f4", "(-1,)", "")), says("whole numbers"));
  CHECK_THROWS_WITH(parsed(npy("<f4", "(1,1,1,1,1,1,1,1,1)", "")), says("at most 8"));
  CHECK_THROWS_WITH(parsed(npy("<f4", "(4294967296, 4294967296)", "")), says("over the limit"));
  CHECK_THROWS_WITH(parsed(npy("|u1", "(1,)", "ab")), says("too long"));
  CHECK_THROWS_WITH(parsed(npy("|u1", "(1,)", "a", "Maybe")), says("fortran_order"));
  CHECK_THROWS_WITH(parsed(npy("|u1", "(1,)", "a", "False", 4)), says("version 4"));
}

TEST_CASE("IDX files are big-endian") {
  ScratchFiles files;
  const auto array =
      support::read_array(files.write("x.gz", "\0\0\x0b\2\0\0\0\1\0\0\0\2\1\0\xff\xff"s));
  CHECK(array.describe() == "1 x 2");
  CHECK(all_of(array) == Numbers{256, -1});
  CHECK_THROWS_WITH(support::parse_array("\0\0\x08\1\0\0\0\3a"s, "x"), says("cut short"));
  CHECK_THROWS_WITH(support::parse_array("\0\0\x0a\1"s, "x"), says("IDX"));
  CHECK_THROWS_WITH(support::parse_array("\0\0\x08\3\0"s, "x"), says("3 dimensions"));
}

TEST_CASE("USPS text is a label and 256 pixels to a line") {
  std::string pixels;
  for (int i = 0; i < 255; ++i) {
    pixels += " -1.0000";
  }
  const auto digits =
      support::parse_usps("6.0000" + pixels + " 0.5 \r\n\n3" + pixels + " 1", "zip");
  CHECK(digits.images.describe() == "2 x 16 x 16");
  CHECK(all_of(digits.labels) == Numbers{6, 3});
  CHECK(digits.images.at(255) == 0.5);
  CHECK_THROWS_WITH(support::parse_usps("\n6" + pixels, "zip"), says("line 2: there are 256"));
  CHECK_THROWS_WITH(support::parse_usps("6 nan", "zip"), says("'nan'"));
  CHECK_THROWS_WITH(support::parse_usps("12 1", "zip"), says("label is 12"));
  CHECK_THROWS_WITH(support::parse_usps("", "zip"), says("no images"));
}

}  // namespace test::arrays_test
