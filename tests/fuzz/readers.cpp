/// @file
/// Targets for the readers of examples/cli/support. Each checks what the reader's header promises.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include "fuzz/targets.hpp"
#include "mfed-stream/data/frame_table.hpp"
#include "mfed/core/error.hpp"
#include "support/arrays/array.hpp"
#include "support/counts/matrix_market.hpp"
#include "support/read/table.hpp"
#include "support/read/text.hpp"
#include "support/tissue/image.hpp"
#include "support/tissue/tissue.hpp"

namespace fuzz {
namespace {

/// Files are slow, so only gzip and a share of the other inputs go through one.
bool goes_through_file(std::string_view input) {
  return input.starts_with("\x1f\x8b") || input.size() % 16 == 0;
}

/// Runs `read`, and says whether it accepted its input.
bool accepts(const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const mfed::InputError&) {
    return false;
  }
}

void check_column(const support::Table& table, std::size_t column) {
  accepts([&] { static_cast<void>(table.column(table.names()[column] + "s")); });
  const bool numeric = table.is_numeric(column);
  bool any_number = false;
  const bool all_read = accepts([&] {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      static_cast<void>(table.text(row, column));
      const auto number = table.optional_number(row, column);
      require(number.has_value() != table.is_missing(row, column), "a number is not missing");
      require(std::isfinite(number.value_or(0)), "numbers are finite");
      any_number = any_number || number;
    }
  });
  require(!all_read || numeric == any_number, "a column of numbers is numeric");
}

void check_table(const support::Table& table) {
  for (std::size_t row = 1; row < table.rows(); ++row) {
    require(table.line(row) > table.line(row - 1), "rows are in the order of their lines");
  }
  for (std::size_t column = 0; column < std::min<std::size_t>(table.columns(), 16); ++column) {
    check_column(table, column);
  }
  accepts([&] {
    std::size_t rows = 0;
    for (const std::vector<std::size_t>& sequence : stream::frames_of(table, {}).rows) {
      rows += sequence.size();
    }
    require(rows == table.rows(), "each row is a frame of one sequence");
  });
}

void check_matrix(const std::filesystem::path& path) {
  support::MatrixMarketReader reader(path);
  while (const auto entry = reader.next()) {
    require(entry->row < reader.rows() && entry->column < reader.columns(), "entries lie inside");
    require(std::isfinite(entry->value), "entries are finite");
  }
}

void check_tissue(const support::Tissue& tissue) {
  require(tissue.spots.allFinite(), "positions are finite");
  require(tissue.values.rows() == tissue.spots.rows() &&
              tissue.values.cols() == std::ssize(tissue.value_names),
          "each spot has a place for each value");
}

void check_section(const support::Tissue& section) {
  check_tissue(section);
  const std::set<std::string> barcodes(section.barcodes.begin(), section.barcodes.end());
  require(std::ssize(barcodes) == section.spots.rows(), "barcodes are distinct");
  require(!section.values.array().isInf().any(), "counts are finite or unknown");
  require(!barcodes.empty(), "a section has spots");
}

void check_array(const support::Array& array) {
  require(array.shape.size() <= support::kMaxDimensions, "the dimensions are within their limit");
  double extent = 1;
  for (const std::size_t each : array.shape) {
    extent *= static_cast<double>(std::max<std::size_t>(each, 1));
  }
  require(extent <= support::kMaxArrayBytes, "no product of extents is beyond the limit");
  require(std::reduce(array.shape.begin(), array.shape.end(), array.type.bytes,
                      std::multiplies()) == array.bytes.size(),
          "the shape accounts for every byte");
  std::vector<double> values(array.size());
  array.read(0, values);
  const std::vector<float> floats(values.begin(), values.end());
  const support::Array copy = support::parse_array(support::to_npy(array.shape, floats), "copy");
  require(copy.shape == array.shape && copy.size() == array.size(), "an array can be written");
}

}  // namespace

void tables(std::string_view input) {
  if (input.starts_with("PK\x03\x04")) {
    check_table(support::read_table(file_holding("book.xlsx", input)));
    return;
  }
  const std::string text = goes_through_file(input)
                               ? support::read_text(file_holding("table.csv", input))
                               : support::decode_text(std::string(input), "table");
  require(text.find('\r') == std::string::npos && text.find('\0') == std::string::npos,
          "text holds no CR or NUL");
  accepts([&] { check_table({text, "table"}); });
  check_table(
      {text, "table", {.columns = {"x", "dose rate"}, .header_optional = input.size() % 2 == 0}});
}

/// A matrix alone, or followed by the positions, features and barcodes of a Space Ranger folder.
void matrix_market(std::string_view input) {
  if (input.starts_with("\x1f\x8b") || input.find('\f') == std::string_view::npos) {
    check_matrix(file_holding("matrix.mtx", input));
    return;
  }
  const std::vector<std::string_view> files = split_files(input, 4);
  file_holding("matrix.mtx", files[0]);
  file_holding("tissue_positions.csv", files[1]);
  file_holding("features.tsv", files[2]);
  file_holding("barcodes.tsv", files[3]);
  const std::vector<std::string> genes(input.size() % 4 == 0 ? 0 : 1, "Actb");
  accepts([&] { check_tissue(support::read_tissue(folder() / "tissue_positions.csv")); });
  check_section(support::read_tissue(folder(), {.values = genes, .normalise = false}));
}

void npy(std::string_view input) {
  if (input.starts_with("PK")) {
    check_array(support::read_array(file_holding("arrays.npz", input), {"x"}));
    return;
  }
  check_array(goes_through_file(input) ? support::read_array(file_holding("array", input))
                                       : support::parse_array(std::string(input), "array"));
}

void pictures(std::string_view input) {
  const support::TissueImage image = support::read_image(file_holding("picture", input));
  require(std::max(image.width, image.height) <= support::kMaxImageSide, "a picture is shrunk");
  require(std::ssize(image.rgb) == 3 * image.width * image.height, "each pixel has its colours");
}

/// What is no IDX file is tried as USPS text.
void idx(std::string_view input) {
  const bool file = goes_through_file(input);
  const bool is_idx = accepts([&] {
    check_array(file ? support::read_array(file_holding("array", input))
                     : support::parse_array(std::string(input), "array"));
  });
  if (is_idx) {
    return;
  }
  const auto [images, labels] =
      file ? support::read_usps(folder() / "array") : support::parse_usps(input, "digits");
  check_array(images);
  require(labels.size() == images.shape.at(0), "each image has a label");
}

}  // namespace fuzz
