/// @file
/// Writes a user's table as a study, its candidates and its observations.
#include "mfed/commands/init_from_table.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "mfed/output/json_writer.hpp"
#include "mfed/study/inputs.hpp"
#include "mfed/study/roles.hpp"
#include "support/read/names.hpp"
#include "support/write/result_table.hpp"

namespace cli {
namespace {

/// Every cell is checked as it is copied, so that an error names the user's own file.
class TableCopier {
 public:
  TableCopier(const InitArguments& arguments, Notes& notes)
      : table_(read(arguments)),
        roles_(assign_roles(table_, arguments, notes)),
        criterion_(arguments.criterion) {
    if (roles_.id) {
      check_ids();
      described_.push_back(*roles_.id);
      text_.insert(*roles_.id);
    }
    for (const std::size_t input : roles_.inputs) {
      described_.push_back(input);
      if (holds_text(table_, input)) {
        text_.insert(input);
      }
      study_.inputs.push_back(name(input));
    }
    static_cast<void>(find_levels(study_, table_, roles_.inputs, notes));
    study_.output = output_name();
    if (roles_.outputs.size() > 1) {
      notes.push_back("Every fidelity but " + support::in_quotes(name(roles_.outputs.back())) +
                      " is marked as biased. If one is only noisy, remove that from the study.");
    }
  }

  [[nodiscard]] std::string study() const {
    std::ostringstream text;
    JsonWriter json(text);
    json.field("version", 1).field("inputs", study_.inputs);
    json.field("output", study_.output);
    if (roles_.id) {
      json.field("id", name(*roles_.id));
    }
    json.field("candidates", "candidates.csv").field("observations", "observations.csv");
    json.open_list("fidelities");
    for (std::size_t k = 0; k < roles_.outputs.size(); ++k) {
      json.open_entry()
          .field("name", name(roles_.outputs[k]))
          .field("column", name(roles_.outputs[k]));
      if (const auto* column = std::get_if<std::size_t>(&roles_.costs[k])) {
        json.field("cost", name(*column));
      } else {
        json.field("cost", std::get<double>(roles_.costs[k]));
      }
      json.flag("biased", k + 1 < roles_.outputs.size()).close();
    }
    json.close().field("criterion", criterion_).close();
    return std::move(text).str();
  }

  [[nodiscard]] std::string candidates() const {
    std::vector<std::size_t> columns = described_;
    for (const auto& cost : roles_.costs) {
      if (const auto* column = std::get_if<std::size_t>(&cost)) {
        check_costs(*column);
        if (std::ranges::count(columns, *column) == 0) {
          columns.push_back(*column);
        }
      }
    }
    support::ResultTable rows(names(columns, names(roles_.outputs, {})));
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      std::vector<support::ResultCell> line = cells(row, columns);
      for (const std::size_t output : roles_.outputs) {
        line.push_back(result(row, output));
      }
      rows.add_row(line);
    }
    return csv_text(rows);
  }

  [[nodiscard]] std::string observations(Notes& notes) const {
    support::ResultTable rows(names(described_, {kFidelityColumn, study_.output}));
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      for (const std::size_t output : roles_.outputs) {
        if (!table_.is_missing(row, output)) {
          std::vector<support::ResultCell> line = cells(row, described_);
          line.insert(line.end(), {name(output), result(row, output)});
          rows.add_row(line);
        }
      }
    }
    const bool complete = rows.rows() == table_.rows() * roles_.outputs.size();
    notes.push_back(mfed::detail::concat(
        "The table's ", rows.rows(), " results are the observations.",
        complete ? " Everything in it was measured, so it also suits mfed replay." : ""));
    return csv_text(rows);
  }

 private:
  static support::Table read(const InitArguments& arguments) {
    std::vector<std::string> wanted = arguments.inputs;
    wanted.insert(wanted.end(), arguments.outputs.begin(), arguments.outputs.end());
    support::Table table = support::read_table(*arguments.table, {.columns = wanted});
    if (table.rows() == 0) {
      mfed::detail::reject(table.source(), " has no rows");
    }
    if (table.find_column(kFidelityColumn)) {
      mfed::detail::reject(table.source(),
                           " has a column \"fidelity\", but --from needs a row for each design and "
                           "a column for each "
                           "instrument. This table can serve as a study's observations as it is");
    }
    return table;
  }

  [[nodiscard]] const std::string& name(std::size_t column) const { return table_.names()[column]; }

  [[nodiscard]] std::vector<std::string> names(const std::vector<std::size_t>& columns,
                                               const std::vector<std::string>& after) const {
    std::vector<std::string> all;
    std::ranges::transform(columns, std::back_inserter(all),
                           [&](std::size_t column) { return name(column); });
    all.insert(all.end(), after.begin(), after.end());
    return all;
  }

  /// What the outputs' names have in common, or else the last of them.
  [[nodiscard]] std::string output_name() const {
    const std::string& last = name(roles_.outputs.back());
    const std::string stem(support::trim(last.substr(0, last.find_last_of("_ "))));
    const bool shared = std::ranges::all_of(
        roles_.outputs, [&](std::size_t column) { return name(column).starts_with(stem); });
    return roles_.outputs.size() > 1 && shared && !stem.empty() && !table_.find_column(stem) ? stem
                                                                                             : last;
  }

  [[nodiscard]] std::vector<support::ResultCell> cells(
      std::size_t row, const std::vector<std::size_t>& columns) const {
    std::vector<support::ResultCell> line;
    line.reserve(columns.size());
    for (const std::size_t column : columns) {
      line.push_back(text_.contains(column) ? support::ResultCell(table_.text(row, column))
                                            : support::ResultCell(table_.number(row, column)));
    }
    return line;
  }

  [[nodiscard]] support::ResultCell result(std::size_t row, std::size_t column) const {
    if (support::fold_name(table_.text(row, column)) == "failed") {
      return "failed";
    }
    const std::optional<double> value = table_.optional_number(row, column);
    return value ? support::ResultCell(*value) : support::ResultCell();
  }

  void check_ids() const {
    std::set<std::string> seen{""};
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      if (const std::string id = table_.text(row, *roles_.id); !seen.insert(id).second) {
        mfed::detail::reject(table_.location(row, *roles_.id), ": the id ", support::in_quotes(id),
                             " is empty or given twice");
      }
    }
  }

  void check_costs(std::size_t column) const {
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      if (const double cost = table_.number(row, column); cost <= 0) {
        mfed::detail::check_positive(cost, table_.location(row, column), ": the cost");
      }
    }
  }

  support::Table table_;
  Roles roles_;
  std::string criterion_;
  Study study_;                         // Its names only.
  std::vector<std::size_t> described_;  // The id and the inputs.
  std::set<std::size_t> text_;          // Those of them that are not numbers.
};

}  // namespace

Starter starter_from_table(const InitArguments& arguments) {
  Notes guesses;
  const TableCopier copier(arguments, guesses);
  return {copier.study(), copier.candidates(), copier.observations(guesses), guesses};
}

}  // namespace cli
