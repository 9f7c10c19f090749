/// @file
/// Reads the source's classes, from an array or a table.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <utility>

#include "mfed-stream/data/frame_table.hpp"
#include "support/arrays/array.hpp"
#include "support/common.hpp"
#include "support/read/names.hpp"

namespace stream {
namespace {

using mfed::Index;
using support::at;

/// For each sequence, one class or a class for each frame.
using ClassLists = std::vector<std::vector<std::int32_t>>;

template <class... Parts>
std::int32_t checked_class(double label, const Parts&... where) {
  if (label != std::floor(label) || label < 0 || label > std::numeric_limits<std::int32_t>::max()) {
    support::reject(where..., " is ", label, "; it must be the number of a class, counted from 0");
  }
  return static_cast<std::int32_t>(label);
}

/// The place of the 1 among `count` numbers from `first`, or NaN unless the others are all 0.
double hot_place(const support::Array& array, std::size_t first, std::size_t count) {
  std::vector<double> row(count);
  array.read(first, row);
  const bool one_hot =
      std::ranges::count(row, 1.0) == 1 && std::ranges::count(row, 0.0) + 1 == std::ssize(row);
  return one_hot ? static_cast<double>(std::ranges::find(row, 1.0) - row.begin()) : std::nan("");
}

ClassLists array_classes(const mfed::ecbnn::Sequences& data, const std::filesystem::path& path) {
  const support::Array array = support::read_array(path, {"y", "labels", "arr_1"});
  const std::vector<std::size_t>& shape = array.shape;
  const auto count = static_cast<std::size_t>(data.count);
  const auto length = static_cast<std::size_t>(data.length);
  const bool listed = !shape.empty() && shape.size() <= 3 && shape[0] == count && array.size() > 0;
  bool hot_rows = listed && shape.size() == 2 && shape[1] > 1;
  for (std::size_t i = 0; i < count && hot_rows; ++i) {
    hot_rows = !std::isnan(hot_place(array, i * shape[1], shape[1]));
  }
  const bool each_frame = listed && shape.size() > 1 && shape[1] == length;
  if (hot_rows && each_frame) {
    support::reject(path.string(), " has a single 1 in each row of ", length,
                    ", so it could be one-hot, or a class for each frame; save it as ", count,
                    " class numbers for the first, or as ", count, " x ", length,
                    " x 1 for the second");
  }
  if (!listed || (!each_frame && !hot_rows && array.size() != count)) {
    support::reject(path.string(), " is ", array.describe(), "; it must be ", count,
                    " for a class to each sequence, or ", count, " x ", length,
                    " for a class to each frame, as numbers or one-hot");
  }
  const std::size_t each = each_frame ? length : 1;
  const std::size_t width = array.size() / count / each;
  ClassLists classes(count);
  for (Index i = 0; i < data.count; ++i) {
    for (Index t = 0; t < (each_frame ? data.length_of(i) : 1); ++t) {
      const std::size_t first =
          (static_cast<std::size_t>(i) * each + static_cast<std::size_t>(t)) * width;
      const double label = width > 1 ? hot_place(array, first, width) : array.at(first);
      if (width > 1 && std::isnan(label)) {
        support::reject(path.string(), ": the label of frame ", t, " of sequence ", i,
                        " is not one-hot; it must have a single 1 among zeros");
      }
      at(classes, i).push_back(checked_class(label, path.string(), ": a label of sequence ", i));
    }
  }
  return classes;
}

/// The table's rows for each sequence. They are matched by name if the table names the sequences,
/// and otherwise by order. An array's sequences are named by their numbers, from 0 or from 1.
std::vector<std::vector<std::size_t>> label_rows(const Frames& frames,
                                                 const support::Table& table) {
  const Frames groups = group_rows(table);
  std::vector<std::vector<std::size_t>> rows;
  if (frames.data.count == 1 && groups.rows.size() == 1) {
    return groups.rows;
  }
  if (!groups.names.empty()) {
    std::map<std::string, std::size_t> places;
    for (const std::string& name : groups.names) {
      places.emplace(name, places.size());
    }
    for (Index i = 0; i < frames.data.count; ++i) {
      const std::string name = frames.names.empty()
                                   ? support::concat(places.contains("0") ? i : i + 1)
                                   : at(frames.names, i);
      if (!places.contains(name)) {
        support::reject(table.source(), " has no label for the sequence ",
                        support::in_quotes(name));
      }
      rows.push_back(groups.rows[places[name]]);
    }
    return rows;
  }
  if (std::cmp_not_equal(table.rows(), frames.data.count)) {
    support::reject(
        table.source(), " has ", table.rows(), " rows for ", frames.data.count,
        " sequences; it needs one row for each, or a \"sequence\" column that names them all");
  }
  rows.resize(table.rows());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row] = {row};
  }
  return rows;
}

ClassLists table_classes(const Frames& frames, const std::filesystem::path& path) {
  const support::Table table =
      support::read_table(path, {.columns = {"label"}, .header_optional = true});
  const std::size_t column = table.column("label");
  ClassLists classes;
  for (const std::vector<std::size_t>& rows : label_rows(frames, table)) {
    const Index length = frames.data.length_of(std::ssize(classes));
    if (rows.size() > 1 && std::ssize(rows) < length) {
      support::reject(table.location(rows.front()), ": this sequence has ", rows.size(),
                      " labels for ", length, " frames; it needs one, or one for each frame");
    }
    std::vector<std::int32_t>& own = classes.emplace_back();
    for (Index t = 0; t < std::min(length, std::ssize(rows)); ++t) {
      own.push_back(
          checked_class(table.number(at(rows, t), column), table.location(at(rows, t), column)));
    }
  }
  return classes;
}

}  // namespace

void attach_labels(Frames& frames, const std::filesystem::path& path) {
  const auto classes = std::make_shared<const ClassLists>(
      is_table(path) ? table_classes(frames, path) : array_classes(frames.data, path));
  frames.data.label = [classes](Index i, Index t) -> Index {
    const std::vector<std::int32_t>& own = at(*classes, i);
    return at(own, own.size() > 1 ? t : 0);
  };
}

}  // namespace stream
