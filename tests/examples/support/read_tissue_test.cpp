/// @file
/// A tissue from a table, and the stained image.
#include <cmath>
#include <string>

#include "scratch_files.hpp"
#include "support/catch.hpp"
#include "support/common.hpp"
#include "support/tissue/image.hpp"
#include "support/tissue/tissue.hpp"

namespace test::read_tissue_test {

using support::concat;
using support::read_tissue;
using Names = std::vector<std::string>;

constexpr const char* kHeader =
    "barcode,in_tissue,array_row,array_col,pxl_row_in_fullres,pxl_col_in_fullres\n";
/// Neighbours are 200 pixels apart.
constexpr const char* kSpots =
    "A-1,1,0,0,1000,1000\nC-1,1,0,2,1000,1200\nG-1,1,1,1,1173,1100\nT-1,0,1,3,1173,1300\n";

TEST_CASE("a table of positions gives the spots under tissue, and the slide's scale") {
  ScratchFiles files;
  const auto tissue = read_tissue(GENERATE(false, true)
                                      ? files.write("tissue_positions.csv", concat(kHeader, kSpots))
                                      : files.write("tissue_positions_list.csv", kSpots));
  CHECK(tissue.barcodes == Names{"A-1", "C-1", "G-1"});
  CHECK(std::abs(tissue.microns.value_or(0) - 0.5) < 1e-3);
  CHECK(tissue.y_down);
  CHECK_FALSE(read_tissue(files.write("a.csv", concat(kHeader, kSpots)),
                          {.coordinates = {"array_col", "array_row"}})
                  .microns);
}

TEST_CASE("a table's gaps are unknown, and only its counts are normalised") {
  ScratchFiles files;
  const auto path =
      files.write("a.csv", "x,y,total_counts,Abc,level\n0,0,10,2,0.5\n1,0,,,NA\n0,1,30,3,2\n");
  const auto tissue = read_tissue(path, {.values = {"level", "abc"}});
  CHECK(tissue.value_names == Names{"level", "Abc"});
  CHECK(tissue.log_normalised == std::vector{false, true});
  CHECK(tissue.values(0, 0) == 0.5);
  CHECK(tissue.values(0, 1) == std::log1p(4.0));
  CHECK((std::isnan(tissue.values(1, 0)) && std::isnan(tissue.values(1, 1))));
  CHECK_THROWS_WITH(read_tissue(path, {.values = {"abc", "ABC"}}), says("named twice"));
}

TEST_CASE("one section of a table is chosen by its barcodes or by a column") {
  ScratchFiles files;
  const auto path =
      files.write("a.csv", "barcode,sample,x,y\nAC-1,s,0,0\nGT-1,s,1,0\nAC-2,t,0,1\n");
  CHECK_THROWS_WITH(read_tissue(path), says("holds 2 samples"));
  CHECK(read_tissue(path, {.sample = GENERATE("2", "t")}).barcodes == Names{"AC-2"});
  CHECK(read_tissue(files.write("b.csv", "barcode,x,y\nspot-1,0,0\nspot-2,1,0\n")).spots.rows() ==
        2);
}

TEST_CASE("spots that are given twice, a little apart, are read as the clean table") {
  std::string clean = "x,y,v\n";
  std::string again;
  for (int i = 0; i < 30; ++i) {
    const int x = i % 6 * 100;
    const int y = i / 6 * 100;
    clean += concat(x, ",", y, ",", i, "\n");
    again += concat(x - 0.3, ",", y + 0.2, ",", i % 2 == 0 ? concat(i) : "", "\n");
  }
  ScratchFiles files;
  const auto once = read_tissue(files.write("a.csv", clean), {.values = {"v"}});
  const auto twice = read_tissue(files.write("b.csv", clean + again), {.values = {"v"}});
  REQUIRE((once.spots.rows() == 30 && twice.spots.rows() == 30));
  CHECK((twice.spots == once.spots && twice.values == once.values));
  CHECK_THAT(twice.notes.back(), says("30 rows repeat"));
}

#ifdef MFED_HAS_STB

/// Its columns have the levels 10 and 30 in turn.
std::string striped_png(Eigen::Index width, Eigen::Index height) {
  support::TissueImage image{.width = width, .height = height};
  for (Eigen::Index i = 0; i < 3 * width * height; ++i) {
    image.rgb.push_back(i / 3 % 2 == 0 ? 10 : 30);
  }
  return support::png_bytes(image);
}

double scale_of(const support::Tissue& tissue) {
  return tissue.image ? tissue.image->scale : 0;
}

TEST_CASE("a picture is read back, and a long one is shrunk") {
  ScratchFiles files;
  CHECK(support::read_image(files.write("a.png.gz", striped_png(2, 1))).rgb ==
        std::vector<std::uint8_t>{10, 10, 10, 30, 30, 30});
  const auto shrunk = support::read_image(files.write("b.png", striped_png(2002, 3)));
  CHECK((shrunk.width == 1001 && shrunk.height == 2 && shrunk.scale == 0.5));
  CHECK(shrunk.rgb == std::vector<std::uint8_t>(6006, 20));
}

TEST_CASE("a damaged picture is refused") {
  ScratchFiles files;
  std::string bytes = striped_png(40, 40);
  CHECK_THROWS_WITH(support::read_image(files.write("a.tif", "II*")), says("not a PNG or JPEG"));
  CHECK_THROWS_WITH(support::read_image(files.write("a.png", bytes.substr(0, 60))),
                    says("truncated"));
  bytes[18] = bytes[22] = '\x30';  // In the width and the height.
  CHECK_THROWS_WITH(support::read_image(files.write("a.png", bytes)), says("claims 12328 x 12328"));
  bytes.replace(33, 4, "4096");  // The length of the chunk of pixels.
  CHECK_THROWS_WITH(support::read_image(files.write("a.png", bytes)),
                    says("byte 33 claims 875575606 bytes"));
}

TEST_CASE("a folder's own image is found, and one that cannot be used is left out") {
  ScratchFiles files;
  files.write("spatial/tissue_positions.csv", kSpots);
  files.write("spatial/tissue_hires_image.png", striped_png(40, 40));
  CHECK_THAT(read_tissue(files.root()).notes.at(0), says("has no scale factor"));
  files.write("spatial/scalefactors_json.json",
              R"({"tissue_lowres_scalef": 0.01, "tissue_hires_scalef": 0.025})");
  CHECK(scale_of(read_tissue(files.root())) == 0.025);
  files.write("spatial/tissue_lowres_image.png", striped_png(16, 16));
  CHECK(scale_of(read_tissue(files.root())) == 0.01);
  CHECK_FALSE(read_tissue(files.root(), {.find_image = false}).image);
  files.write("spatial/tissue_lowres_image.png", striped_png(8, 8));
  CHECK_THAT(read_tissue(files.root()).notes.at(0), says("does not cover the spots"));
}

TEST_CASE("a user's picture gets the scale that fits it") {
  ScratchFiles files;
  const auto scale = [&](const std::filesystem::path& data, Eigen::Index width,
                         Eigen::Index height) {
    return scale_of(
        read_tissue(data, {.image = files.write("my/picture.png", striped_png(width, height))}));
  };
  const auto table = files.write("a.csv", "x,y\n0,0\n3000,30\n");
  CHECK(scale(table, 3002, 32) == 0.5);
  CHECK_THROWS_WITH(scale(table, 600, 8), says("picture.png does not cover the spots"));
  files.write("my/scalefactors_json.json",
              R"({"tissue_lowres_scalef": 0.15, "tissue_hires_scalef": 0.5})");
  CHECK(scale(table, 600, 8) == 0.15);
  CHECK(scale(table, 2000, 20) == 0.5);
  CHECK(std::abs(scale(table, 1000, 10) - 0.25) < 1e-12);
  CHECK(scale(files.write("b.csv", "imagecol,imagerow\n0,0\n450,5\n"), 600, 8) == 1);

  files.write("tissue_positions.csv", kSpots);
  files.write("scalefactors_json.json",
              R"({"tissue_lowres_scalef": 0.01, "tissue_hires_scalef": 0.025})");
  CHECK(scale(files.root(), 16, 16) == 0.01);
  CHECK(scale(files.root(), 40, 40) == 0.025);
  CHECK_THROWS_WITH(scale(files.root(), 8, 8), says("does not cover the spots"));
}

#endif

}  // namespace test::read_tissue_test
