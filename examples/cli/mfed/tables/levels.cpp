/// @file
/// Reads withdrawn levels and descriptors.
#include "mfed/tables/levels.hpp"

#include <algorithm>
#include <set>

#include "mfed/tables/inputs.hpp"
#include "support/read/names.hpp"

namespace cli {
namespace {

/// The row of the table for each level of the input.
std::vector<std::size_t> rows_of_levels(const support::Table& table, std::size_t id,
                                        const mfed::Input& input) {
  std::vector<std::string> names(table.rows());
  for (std::size_t row = 0; row < names.size(); ++row) {
    names[row] = table.text(row, id);
  }
  IdIndex index(names);
  std::vector<std::size_t> rows;
  for (const std::string& level : input.categories) {
    const std::optional<Index> row = index.find(level);
    if (!row || std::ranges::count(names, at(names, *row)) > 1) {
      support::reject(table.source(), ": the column ", support::in_quotes(table.names()[id]),
                      " needs exactly one row for the level ", support::in_quotes(level), " of ",
                      support::in_quotes(input.name), row ? "" : support::name_hint(level, names));
    }
    rows.push_back(static_cast<std::size_t>(*row));
  }
  return rows;
}

Eigen::MatrixXd descriptors_of(const DescriptorTable& source, const mfed::Input& input,
                               Notes& notes) {
  constexpr std::size_t kMostNamed = 5;
  const support::Table table = support::read_table(
      source.table, {.columns = source.id ? std::vector{*source.id} : std::vector<std::string>{}});
  const std::size_t id = table.find_column(source.id.value_or(input.name)).value_or(0);
  const std::vector<std::size_t> rows = rows_of_levels(table, id, input);
  Eigen::MatrixXd descriptors(rows.size(), table.columns());
  Index used = 0;
  std::size_t skipped = 0;
  std::string left_out;
  for (std::size_t column = 0; column < table.columns(); ++column) {
    if (column == id || table.names()[column].empty() || numbers_the_rows(table, column)) {
      continue;
    }
    if (table.is_numeric(column) && std::ranges::none_of(rows, [&](std::size_t row) {
          return table.is_missing(row, column);
        })) {
      std::ranges::transform(rows, descriptors.col(used++).data(),
                             [&](std::size_t row) { return table.number(row, column); });
    } else if (++skipped <= kMostNamed) {
      left_out += (skipped > 1 ? ", " : "") + support::in_quotes(table.names()[column]);
    }
  }
  if (used == 0) {
    support::reject(table.source(), ": no column has a number for every level of ",
                    support::in_quotes(input.name));
  }
  if (skipped > 0) {
    notes.push_back(support::concat(
        table.source(), ": ", used, used == 1 ? " column describes " : " columns describe ",
        support::in_quotes(input.name), ". Left out, for holding text or gaps: ", left_out,
        skipped > kMostNamed ? support::concat(" and ", skipped - kMostNamed, " more.") : "."));
  }
  return descriptors.leftCols(used);
}

}  // namespace

void add_withdrawn_levels(const support::Table& observations, Candidates& candidates,
                          mfed::StudySpec& spec, Notes& notes, Notes& warnings) {
  for (std::size_t j = 0; j < spec.inputs.size(); ++j) {
    mfed::Input& input = spec.inputs[j];
    const Levels offered = input.categories;
    const auto column = offered.empty() ? std::nullopt : observations.find_column(input.name);
    std::set<std::string> known;
    std::ranges::transform(offered, std::inserter(known, known.end()), loose_id);
    for (std::size_t row = 0; column && row < observations.rows(); ++row) {
      const std::string level = observations.text(row, *column);
      if (observations.is_missing(row, *column) || !known.insert(loose_id(level)).second) {
        continue;
      }
      const std::string place = observations.location(row, *column);
      if (input.categories.size() >= kMaxInputs) {
        support::reject(place, ": a category has at most ", kMaxInputs, " levels");
      }
      const auto similar = support::nearest_name(level, offered);
      (similar ? warnings : notes)
          .push_back(place + ": no candidate has the level " + support::in_quotes(level) +
                     ", so its results inform the model and it is not offered." +
                     (similar
                          ? " If it is a typo for " + support::in_quotes(*similar) + ", correct it."
                          : ""));
      input.categories.push_back(level);
      input.withdrawn.push_back(level);
    }
    candidates.levels[j] = input.categories;
  }
}

void read_descriptors(const StudyFile& study, mfed::StudySpec& spec, Notes& notes) {
  for (const DescriptorTable& source : study.descriptors) {
    mfed::Input& input = *std::ranges::find(spec.inputs, source.input, &mfed::Input::name);
    input.descriptors = descriptors_of(source, input, notes);
  }
}

}  // namespace cli
