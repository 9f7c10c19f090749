#include "mfed-stream/data/frame_table.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <tuple>

#include "support/common.hpp"

namespace stream {
namespace {

using OptionalColumn = std::optional<std::size_t>;

OptionalColumn first_named(const support::Table& table, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const OptionalColumn column = table.find_column(name)) {
      return column;
    }
  }
  return {};
}

OptionalColumn sequence_column(const support::Table& table) {
  return first_named(table, {"sequence", "sequence id", "seq", "seq id"});
}

OptionalColumn time_column(const support::Table& table) {
  return first_named(table, {"time", "frame", "timestamp"});
}

}  // namespace

Frames group_rows(const support::Table& table) {
  const OptionalColumn sequence = sequence_column(table);
  Frames frames;
  std::map<std::string, std::size_t> places;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string name = sequence ? table.text(row, *sequence) : "";
    if (sequence && name.empty()) {
      support::reject(table.location(row, *sequence),
                      " is empty; every row must name its sequence");
    }
    const auto [place, is_new] = places.try_emplace(name, frames.rows.size());
    if (is_new && sequence) {
      frames.names.push_back(name);
    }
    frames.rows.resize(places.size());
    frames.rows[place->second].push_back(row);
  }
  if (const OptionalColumn time = time_column(table); time && table.is_numeric(*time)) {
    const std::vector<double> times = table.numbers(*time);
    for (std::vector<std::size_t>& rows : frames.rows) {
      std::ranges::sort(rows, {}, [&](std::size_t row) { return std::tuple(times[row], row); });
      const auto twice =
          std::ranges::adjacent_find(rows, {}, [&](std::size_t row) { return times[row]; });
      if (!sequence && twice != rows.end()) {
        support::reject(
            table.location(twice[1], *time), " repeats the time of line ", table.line(*twice),
            "; if the rows are of several sequences, call the column that says which \"sequence\"");
      }
    }
  }
  return frames;
}

Frames frames_of(const support::Table& table, const std::vector<std::string>& features) {
  Frames frames = group_rows(table);
  const std::array others{sequence_column(table), time_column(table), table.find_column("label")};
  std::vector<std::size_t> columns(features.size());
  std::ranges::transform(features, columns.begin(),
                         [&](const std::string& name) { return table.column(name); });
  frames.data.names = features;
  for (std::size_t column = 0; column < table.columns() && features.empty(); ++column) {
    // A column with no name is the index that pandas and R write.
    if (std::ranges::count(others, column) == 0 && !table.names()[column].empty()) {
      columns.push_back(column);
      frames.data.names.push_back(table.names()[column]);
    }
  }
  if (columns.empty() || table.rows() == 0) {
    support::reject(table.source(), " has ", table.rows(), " rows and ", columns.size(),
                    " columns of features; it needs at least one of each");
  }
  const auto values = std::make_shared<std::vector<std::vector<double>>>();
  for (const std::vector<std::size_t>& rows : frames.rows) {
    std::vector<double>& own = values->emplace_back();
    for (const std::size_t row : rows) {
      for (const std::size_t column : columns) {
        own.push_back(
            table.optional_number(row, column).value_or(std::numeric_limits<double>::quiet_NaN()));
      }
    }
    frames.data.lengths.push_back(std::ssize(rows));
  }
  frames.data.count = std::ssize(frames.rows);
  frames.data.length = std::ranges::max(frames.data.lengths);
  frames.data.shape = {std::ssize(columns)};
  frames.data.read = [values](mfed::Index i, mfed::Index t, std::span<double> frame) {
    std::copy_n(support::at(*values, i).begin() + t * std::ssize(frame), frame.size(),
                frame.begin());
  };
  return frames;
}

}  // namespace stream
