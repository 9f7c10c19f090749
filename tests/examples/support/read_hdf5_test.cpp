/// @file
/// The HDF5 matrices of Visium, Visium HD and Xenium, and AnnData files.
#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>

#include "scratch_files.hpp"
#include "support/catch.hpp"
#include "support/child.hpp"
#include "support/hdf5/hdf5.hpp"
#include "support/hdf5_file.hpp"
#include "support/tissue/image.hpp"
#include "support/tissue/tissue.hpp"

#ifdef MFED_HAS_HDF5
namespace test::read_hdf5_test {

using support::read_tissue;
using Names = std::vector<std::string>;
using Numbers = std::vector<double>;

Numbers listed(const Eigen::MatrixXd& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

support::Tissue read_counts(const std::filesystem::path& path, const std::string& sample = "") {
  return read_tissue(path, {.values = {"b", "A"}, .normalise = false, .sample = sample});
}

/// The gene A has 1, 0 and 4, and B has 2, 3 and 0.
SparseCounts three_spots(const Names& barcodes) {
  return {.genes = {"A", "B"},
          .barcodes = barcodes,
          .starts = {0, 2, 3, 4},
          .gene_of_entry = {1, 0, 1, 0},
          .counts = {2, 1, 3, 4}};
}

constexpr const char* kPositions = "G-1,1,0,0,1,2\nA-1,1,0,2,3,4\nC-1,1,0,4,5,6\nT-1,0,0,6,7,8\n";

TEST_CASE("an .h5 matrix is read in both layouts, by its folder or its own name") {
  ScratchFiles files;
  files.write("spatial/tissue_positions.csv", kPositions);
  const auto path = files.root() / GENERATE("filtered_feature_bc_matrix.h5", "GSM1_brain.h5");
  const SparseCounts counts = three_spots({"A-1", "C-1", "G-1"});
  if (const Hdf5File file(path); GENERATE(false, true)) {
    write_10x_matrix(file, counts);
  } else {
    file.padded_texts("mm10/barcodes", counts.barcodes);
    file.texts("mm10/genes", {"G1", "G2"});
    file.texts("mm10/gene_names", {"A", "B"});
    file.integers("mm10/shape", {2, 3});
    file.integers("mm10/indptr", counts.starts);
    file.integers("mm10/indices", counts.gene_of_entry);
    file.integers("mm10/data", counts.counts);
  }
  CHECK(listed(read_counts(files.root()).values) == Numbers{0, 2, 3, 4, 1, 0});
  CHECK(read_counts(path).value_names == Names{"B", "A"});
}

TEST_CASE("a damaged .h5 matrix is refused with the place and the cause") {
  ScratchFiles files;
  files.write("tissue_positions.csv", kPositions);
  const auto path = files.root() / "matrix.h5";
  const auto read = [&](const std::string& name, const std::vector<int>& values,
                        hsize_t claimed = 0) {
    {
      const Hdf5File file(path);
      write_10x_matrix(file, three_spots({"A-1", "C-1", "G-1"}));
      file.dataset("matrix/" + name, H5T_NATIVE_INT, {claimed + values.size()}, values.data());
    }
    return read_counts(files.root());
  };
  CHECK_THROWS_WITH(read("indices", {1, 0, 2, 0}), says("matrix.h5, /matrix/indices: the index 2"));
  CHECK_THROWS_WITH(read("indices", {1, 0, -1, 0}), says("lies outside"));
  CHECK_THROWS_WITH(read("indices", {1, 0}), says("4 values and 2 indices"));
  CHECK_THROWS_WITH(read("indptr", {0, 3, 2, 4}), says("should rise"));
  CHECK_THROWS_WITH(read("shape", {2, 2'000'000'000}), says("2 features and 3 barcodes"));
  CHECK_THROWS_WITH(read("barcodes", {1, 2, 3}), says("should hold text"));
  CHECK_THROWS_WITH(read("data", {}, hsize_t{1} << 40), says("it claims"));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
  CHECK_THROWS_WITH(read_counts(files.root()), says("truncated"));
}

TEST_CASE("a matrix of several blocks is read whole") {
  constexpr int kEntries = 300'000;
  ScratchFiles files;
  files.write("tissue_positions.csv", kPositions);
  write_10x_matrix(Hdf5File(files.root() / "matrix.h5"), {.genes = {"A", "B"},
                                                          .barcodes = {"G-1", "A-1", "C-1"},
                                                          .starts = {0, 0, 250'000, kEntries},
                                                          .gene_of_entry = std::vector(kEntries, 1),
                                                          .counts = std::vector(kEntries, 1)});
  CHECK(listed(read_counts(files.root()).values) == Numbers{0, 250'000, 50'000, 0, 0, 0});
}

TEST_CASE("Visium HD bins are placed by their barcodes") {
  ScratchFiles files;
  const auto write = [&](const std::string& name, const std::string& last) {
    write_10x_matrix(Hdf5File(files.root() / "outs/binned_outputs" / name),
                     three_spots({"s_008um_00301_00020-1", "s_008um_00000_00001-1", last}));
  };
  write("square_008um/filtered_feature_bc_matrix.h5", "s_008um_00002_00000-1");
  files.write("outs/binned_outputs/square_008um/spatial/tissue_lowres_image.png", "");
  const auto bins = read_counts(files.root());
  CHECK(listed(bins.spots) == Numbers{164, 12, 4, 2412, 4, 20});
  CHECK(listed(bins.values) == Numbers{2, 3, 0, 1, 0, 4});
  CHECK(bins.microns == 1.0);
  CHECK_THAT(bins.notes.back(), says("image is left out"));
  write("square_016um/raw_feature_bc_matrix.h5", "s_016um_00002_00000-1");
  CHECK_THROWS_WITH(read_counts(files.root()), says("\"square_008um\", \"square_016um\""));
  CHECK_THROWS_WITH(read_counts(files.root(), "square_016um"), says("which bins are under tissue"));
  write("square_016um/filtered_feature_bc_matrix.h5", "s_016um_2-1");
  CHECK_THROWS_WITH(read_counts(files.root(), "square_016um"), says("not the barcode of a bin"));
}

TEST_CASE("Xenium cells are joined to their counts, and controls are not in the total") {
  ScratchFiles files;
  files.write("cells.parquet", "");
  {
    const Hdf5File file(files.root() / "cell_feature_matrix.h5");
    write_10x_matrix(file, three_spots({"aa-1", "ab-1", "ac-1"}));
    file.texts("matrix/features/feature_type", {"Gene Expression", "Negative Control Probe"});
  }
  CHECK_THROWS_WITH(read_counts(files.root()), says("add cells.csv.gz"));
  files.write("cells.csv.gz", "cell_id,x_centroid,y_centroid\nac-1,1.5,2\naa-1,3,4\n");
  const auto cells = read_tissue(files.root(), {.values = {"A"}});
  CHECK(listed(cells.spots) == Numbers{1.5, 3, 2, 4});
  CHECK(listed(cells.values) == Numbers{std::log1p(2.5), std::log1p(2.5)});
  CHECK(cells.microns == 1.0);
  CHECK(cells.notes == Names{"1 cell in the matrix had no position: left out"});
}

/// The counts of three_spots(), times `unit`.
void write_h5ad(const Hdf5File& file, const std::string& encoding = "dense", double unit = 1) {
  file.texts("obs/_index", {"p", "q", "r"});
  file.attribute("obs", "_index", "_index");
  file.texts("var/symbols", {"A", "B"});
  file.attribute("var", "_index", "symbols");
  file.reals("obsm/spatial", {3, 2}, {1, 2, 3, 0, 2, 1});
  if (encoding == "dense") {
    file.reals("X", {3, 2}, {unit, 2 * unit, 0, 3 * unit, 4 * unit, 0});
    return;
  }
  if (encoding == "csc_matrix") {
    file.integers("X/indptr", {0, 2, 4});
    file.integers("X/indices", {0, 2, 0, 1});
    file.reals("X/data", {4}, {unit, 4 * unit, 2 * unit, 3 * unit});
  } else {
    file.integers("X/indptr", {0, 2, 3, 4});
    file.integers("X/indices", {0, 1, 1, 0});
    file.reals("X/data", {4}, {unit, 2 * unit, 3 * unit, 4 * unit});
  }
  file.attribute("X", "encoding-type", encoding.c_str());
}

TEST_CASE("an .h5ad matrix is read in each form, and only counts are normalised") {
  ScratchFiles files;
  const auto path = files.root() / "a.h5ad";
  const std::string encoding = GENERATE("dense", "csr_matrix", "csc_matrix");
  write_h5ad(Hdf5File(path), encoding);
  CHECK(listed(read_counts(path).spots) == Numbers{1, 3, 2, 2, 0, 1});
  CHECK(listed(read_counts(path).values) == Numbers{2, 3, 0, 1, 0, 4});
  CHECK(read_tissue(path, {.values = {"A"}}).values(2, 0) == std::log1p(3.0));
  write_h5ad(Hdf5File(path), encoding, 0.5);
  const auto normalised = read_tissue(path, {.values = {"A"}});
  CHECK(listed(normalised.values) == Numbers{0.5, 0, 2});
  CHECK_FALSE(normalised.log_normalised.at(0));
  write_h5ad(Hdf5File(path), "coo_matrix");
  CHECK_THROWS_WITH(read_counts(path), says("should be csr_matrix or csc_matrix"));
}

TEST_CASE("a damaged heap of texts, on which the library would hang, is refused") {
  ScratchFiles files;
  const auto path = files.root() / "a.h5ad";
  write_h5ad(Hdf5File(path));
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  bytes.replace(bytes.find("GCOL") + 16, 16, 16, '\0');
  CHECK_THROWS_WITH(read_counts(files.write("b.h5ad", bytes)), says("b.h5ad, /obs is damaged"));
}

TEST_CASE("one section of an .h5ad file is chosen, with its own image") {
  ScratchFiles files;
  const auto path = files.root() / "a.h5ad";
  {
    const Hdf5File file(path);
    write_h5ad(file);
    const bool older = GENERATE(false, true);
    file.integers(older ? "obs/library_id" : "obs/library_id/codes", {1, 0, 1});
    file.texts(older ? "obs/__categories/library_id" : "obs/library_id/categories", {"s", "t"});
    file.reals("uns/spatial/s/images/hires", {1, 1, 3}, {0, 0, 0});
    file.reals("uns/spatial/t/images/lowres", {1, 2, 4}, {1, 0, 0.2, 1, 0, 1, 0, 1});
    file.reals("uns/spatial/t/scalefactors/tissue_lowres_scalef", {}, {0.25});
  }
  CHECK_THROWS_WITH(read_counts(path), says("holds 2 samples"));
  CHECK_THAT(read_counts(path, "s").notes.at(0), says("image is left out"));
  const auto section = read_counts(path, "t");
  CHECK(listed(section.values) == Numbers{2, 0, 1, 4});
  if (support::kReadsImages) {
    const auto image = section.image.value_or(support::TissueImage());
    CHECK(image.rgb == std::vector<std::uint8_t>{255, 0, 51, 0, 255, 0});
    CHECK(image.scale == 0.25);
  }
}

TEST_CASE("the columns of an .h5ad file give names, positions and the spots under tissue") {
  ScratchFiles files;
  const auto path = files.root() / "a.h5ad";
  {
    const Hdf5File file(path);
    write_h5ad(file);
    file.texts("var/feature_name/values", {"Actb", "Mbp"});
    file.integers("var/feature_name/mask", {0, 0});
    file.integers("obs/in_tissue", {1, 0, 1});
    file.reals("obs/u", {3}, {0.1, 0.2, 0.3});
    file.integers("obs/v", {7, 8, 9});
    file.integers("obs/short", {7, 8});
  }
  const auto tissue = read_tissue(path, {.values = {"mbp", "A"}, .coordinates = {"u", "v"}});
  CHECK(tissue.value_names == Names{"Mbp", "Actb"});
  CHECK(listed(tissue.spots) == Numbers{0.1, 0.3, 7, 9});
  CHECK_THROWS_WITH(read_tissue(path, {.coordinates = {"u", "w"}}), says("no column \"w\""));
  CHECK_THROWS_WITH(read_tissue(path, {.coordinates = {"u", "short"}}), says("2 elements for 3"));
}

TEST_CASE("a crash while an HDF5 file is open is reported as damage to that file") {
  ScratchFiles files;
  const auto path = files.root() / "a.h5ad";
  write_h5ad(Hdf5File(path));
  const std::string said = in_child(Hardship::kFullDisk, [&] {
    const auto member = support::open_hdf5(path)->get("obs");
    static_cast<void>(std::raise(SIGSEGV));
  });
  CHECK_THAT(said, says("a.h5ad is damaged: the HDF5 library crashed on it") && says("[exit 2]"));
}

}  // namespace test::read_hdf5_test
#endif
