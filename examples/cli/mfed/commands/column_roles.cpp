/// @file
/// Guesses the roles of columns from their names and contents.
#include "mfed/commands/column_roles.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "mfed/tables/inputs.hpp"
#include "support/common.hpp"
#include "support/read/names.hpp"
#include "support/read/number.hpp"

namespace cli {
namespace {

using Columns = std::vector<std::size_t>;

/// The parts of a name before and after its last underscore or space.
std::pair<std::string, std::string> stem_and_tag(const std::string& name) {
  const std::size_t gap = name.find_last_of("_ ");
  if (gap == std::string::npos) {
    return {"", support::fold_name(name)};
  }
  return {support::fold_name(name.substr(0, gap)), support::fold_name(name.substr(gap + 1))};
}

class RoleGuesser {
 public:
  RoleGuesser(const support::Table& table, Notes& notes) : table_(&table), notes_(&notes) {}

  Roles assign(const InitArguments& arguments) {
    Roles roles{.inputs = claim(arguments.inputs), .outputs = {}};
    for (const std::string& output : arguments.outputs) {
      roles.outputs.push_back(table_->find_column(output)
                                  ? result_column(claim({output}).front())
                                  : ResultColumn{std::string(support::trim(output))});
    }
    if (arguments.id) {
      roles.id = claim({*arguments.id}).front();
    }
    for (const std::string& cost : arguments.costs) {
      if (const auto number = support::read_c_number(cost)) {
        support::check_positive(*number, "a cost in --costs");
        roles.costs.emplace_back(*number);
      } else {
        roles.costs.emplace_back(*taken_.insert(table_->column(cost)).first);
      }
    }
    check_new_outputs(roles.outputs);
    roles.id = roles.id ? roles.id : guess_id();
    set_aside_row_numbers(roles);
    for (const std::size_t column : arguments.outputs.empty() ? guess_outputs() : Columns{}) {
      roles.outputs.push_back(result_column(column));
    }
    const bool one_run = !arguments.responses.empty();  // It measures all the outputs.
    const std::vector<ResultColumn> priced =
        one_run ? std::vector{roles.outputs.front()} : roles.outputs;
    if (roles.costs.empty()) {
      guess_costs(roles, priced);
    } else if (roles.costs.size() != priced.size()) {
      support::reject("--costs has ", roles.costs.size(), " entries; give one for ",
                      one_run ? "the whole experiment" : "each output: " + listed(roles.outputs));
    }
    roles.inputs = roles.inputs.empty() ? guess_inputs() : roles.inputs;
    if (const Columns rest = unclaimed([](std::size_t) { return true; }); !rest.empty()) {
      notes_->push_back("Left out: " + listed(rest) + ".");
    }
    if (!one_run && !arguments.outputs.empty() && seem_different_quantities(roles.outputs)) {
      warn_of_quantities(roles);
    }
    return roles;
  }

 private:
  [[nodiscard]] const std::string& name(std::size_t column) const {
    return table_->names()[column];
  }

  [[nodiscard]] static const std::string& name(const ResultColumn& output) { return output.name; }

  [[nodiscard]] ResultColumn result_column(std::size_t column) const {
    return {name(column), column};
  }

  template <class Column>
  [[nodiscard]] std::string listed(const std::vector<Column>& columns) const {
    std::string text;
    for (const Column& column : columns) {
      text += (text.empty() ? "" : ", ") + support::in_quotes(name(column));
    }
    return text;
  }

  Columns claim(const std::vector<std::string>& names) {
    Columns columns;
    for (const std::string& wanted : names) {
      if (!taken_.insert(columns.emplace_back(table_->column(wanted))).second) {
        support::reject("the column ", support::in_quotes(wanted), " is named twice");
      }
    }
    return columns;
  }

  /// A misspelt output must not pass for a new one, or its results would be taken for an input.
  void check_new_outputs(const std::vector<ResultColumn>& outputs) {
    std::vector<std::string> spare;
    for (const std::size_t column : unclaimed([&](std::size_t each) { return !is_cost(each); })) {
      spare.push_back(name(column));
    }
    std::set<std::string> used{"", kFidelityColumn};
    std::vector<ResultColumn> absent;
    for (const ResultColumn& output : outputs) {
      if (output.position) {
        continue;
      }
      if (!used.insert(support::fold_name(output.name)).second) {
        support::reject("--outputs has ", support::in_quotes(output.name),
                        "; each needs a name of its own, other than \"fidelity\"");
      }
      // Any short name is close to any other.
      if (const auto similar = support::nearest_name(output.name, spare);
          similar && output.name.size() > 3) {
        support::reject(table_->source(), ": there is no column ", support::in_quotes(output.name),
                        "; did you mean ", support::in_quotes(*similar),
                        "? If not, add it as an empty column");
      }
      absent.push_back(output);
    }
    if (!absent.empty()) {
      notes_->push_back("The table has no column for " + listed(absent) +
                        ", so nothing is taken as measured there yet.");
    }
  }

  Columns announce(const Columns& columns, const std::string& role, const std::string& flag) {
    taken_.insert(columns.begin(), columns.end());
    notes_->push_back("Guessed " + role + ": " + listed(columns) + ". If not, give " + flag + ".");
    return columns;
  }

  [[nodiscard]] Columns unclaimed(const std::function<bool(std::size_t)>& suits) const {
    Columns columns;
    for (std::size_t column = 0; column < table_->columns(); ++column) {
      if (!taken_.contains(column) && !name(column).empty() && suits(column)) {
        columns.push_back(column);
      }
    }
    return columns;
  }

  /// How many different cells a column has, or 0 if one is missing.
  [[nodiscard]] std::size_t variety(std::size_t column) const {
    const bool text = holds_text(*table_, column);
    std::set<std::string> cells;
    for (std::size_t row = 0; row < table_->rows(); ++row) {
      if (text ? table_->text(row, column).empty() : table_->is_missing(row, column)) {
        return 0;
      }
      cells.insert(table_->text(row, column));
    }
    return cells.size();
  }

  [[nodiscard]] bool is_cost(std::size_t column) const {
    return mentions(name(column), {"cost", "price", "minutes", "hours", "seconds", "runtime"}) &&
           table_->is_numeric(column) && variety(column) > 0 &&
           std::ranges::min(table_->numbers(column)) > 0;
  }

  [[nodiscard]] bool is_error_bar(std::size_t column) const {
    const std::string tag = stem_and_tag(name(column)).second;
    return mentions(name(column), {"uncertainty", "stderr", "stdev"}) || tag == "sd" ||
           tag == "std" || tag == "err";
  }

  /// Over the rows that have both; NaN if there are fewer than three.
  [[nodiscard]] double correlation(std::size_t first, std::size_t second) const {
    Eigen::ArrayX2d both(table_->rows(), 2);
    Index count = 0;
    for (std::size_t row = 0; row < table_->rows(); ++row) {
      if (!table_->is_missing(row, first) && !table_->is_missing(row, second)) {
        both.row(count++) << table_->number(row, first), table_->number(row, second);
      }
    }
    if (count < 3) {
      return std::nan("");
    }
    const Eigen::ArrayXd a = both.col(0).head(count) - both.col(0).head(count).mean();
    const Eigen::ArrayXd b = both.col(1).head(count) - both.col(1).head(count).mean();
    return (a * b).sum() / std::sqrt(a.square().sum() * b.square().sum());
  }

  std::optional<std::size_t> guess_id() {
    const Columns found = unclaimed([&](std::size_t column) {
      const bool named =
          stem_and_tag(name(column)).second == "id" || support::fold_name(name(column)) == "index";
      return (named || (table_->rows() > 1 && !table_->is_numeric(column))) &&
             variety(column) == table_->rows();
    });
    return found.empty() ? std::nullopt
                         : std::optional(announce({found.front()}, "the id", "--id").front());
  }

  /// The first column that numbers the rows is the id, unless there is one.
  void set_aside_row_numbers(Roles& roles) {
    for (const std::size_t column :
         unclaimed([&](std::size_t each) { return numbers_the_rows(*table_, each); })) {
      taken_.insert(column);
      notes_->push_back("The column " + support::in_quotes(name(column)) +
                        " only numbers the rows, so it is " +
                        (roles.id ? "left out." : "the id and not an input."));
      roles.id = roles.id.value_or(column);
    }
  }

  /// Whether the first column holds 1, 2, 3 and so on, for too long to be chance.
  [[nodiscard]] bool first_column_counts() const {
    for (std::size_t row = 0; row < table_->rows(); ++row) {
      if (table_->text(row, 0) != std::to_string(row + 1)) {
        return false;
      }
    }
    return table_->rows() >= 6;
  }

  /// Readings of one quantity rise and fall together, and are not named after two quantities.
  [[nodiscard]] bool seem_different_quantities(const std::vector<ResultColumn>& outputs) const {
    const auto quantity = [](const ResultColumn& output) {
      static constexpr std::array kQuantities{
          "impurit",  "purity",  "yield",    "conversion", "selectivity", "recovery", "cost",
          "strength", "density", "hardness", "viscosity",  "stability",   "toxicity", "solubility"};
      const auto* found = std::ranges::find_if(
          kQuantities, [&](const char* word) { return mentions(output.name, {word}); });
      return std::string(found == kQuantities.end() ? "" : *found);
    };
    const ResultColumn& last = outputs.back();
    return std::ranges::any_of(outputs, [&](const ResultColumn& output) {
      if (!quantity(output).empty() && !quantity(last).empty()) {
        return quantity(output) != quantity(last);
      }
      return output.position && last.position && table_->is_numeric(*output.position) &&
             table_->is_numeric(*last.position) &&
             correlation(*output.position, *last.position) < 0.5;
    });
  }

  void warn_of_quantities(Roles& roles) const {
    std::string names;
    for (const ResultColumn& output : roles.outputs) {
      names += (names.empty() ? "" : ",") + output.name;
    }
    roles.warnings.push_back("--outputs takes " + listed(roles.outputs) +
                             " for one quantity on several instruments, but they look like "
                             "different quantities. If they are, start again with --responses " +
                             names + " in place of --outputs.");
  }

  /// The last column of results, after any that is named like it and does not disagree with it.
  Columns guess_outputs() {
    Columns found = unclaimed([&](std::size_t column) {
      const bool blank = variety(column) == 0 && !holds_text(*table_, column) &&
                         !mentions(name(column), {"note", "comment", "remark"});
      return (table_->is_numeric(column) || blank) && !is_cost(column) && !is_error_bar(column);
    });
    if (found.empty()) {
      support::reject(table_->source(), ": no column looks like a result; name it with --outputs");
    }
    const std::size_t last = found.back();
    const std::string stem = stem_and_tag(name(last)).first;
    std::erase_if(found, [&](std::size_t column) {
      return column != last && (stem.empty() || stem_and_tag(name(column)).first != stem ||
                                std::abs(correlation(column, last)) < 0.5);
    });
    return announce(found, found.size() == 1 ? "the output" : "the outputs, the truest last",
                    "--outputs");
  }

  void guess_costs(Roles& roles, const std::vector<ResultColumn>& outputs) {
    const Columns priced = unclaimed([&](std::size_t column) { return is_cost(column); });
    Columns chosen;
    for (const ResultColumn& output : outputs) {
      const auto match = std::ranges::find_if(priced, [&](std::size_t column) {
        return mentions(name(column), {stem_and_tag(name(output)).second.c_str()});
      });
      if (match != priced.end() && std::ranges::count(chosen, *match) == 0) {
        chosen.push_back(*match);
      }
    }
    chosen = chosen.size() == outputs.size() ? chosen : priced;
    if (chosen.size() == outputs.size()) {
      announce(chosen, "the costs", "--costs");
      roles.costs.assign(chosen.begin(), chosen.end());
      return;
    }
    roles.costs.assign(outputs.size(), 0.1);
    roles.costs.back() = 1.0;
    notes_->push_back(
        std::string("No costs were found, so an experiment costs 1") +
        (roles.costs.size() > 1 ? " on the last instrument and 0.1 on any other" : "") +
        ". If not, give --costs.");
  }

  Columns guess_inputs() {
    const std::size_t most_levels = std::clamp<std::size_t>(table_->rows() / 2, 2, 50);
    Columns found = unclaimed([&](std::size_t column) {
      const std::size_t different = variety(column);
      return different > 1 && !is_error_bar(column) &&
             (table_->is_numeric(column) ||
              (holds_text(*table_, column) && different <= most_levels));
    });
    if (found.empty()) {
      support::reject(table_->source(),
                      ": no column is left that could be an input; name them with --inputs");
    }
    if (found.size() > 1 && found.front() == 0 && first_column_counts()) {
      found.erase(found.begin());
    }
    return announce(found, "the inputs", "--inputs");
  }

  const support::Table* table_;
  Notes* notes_;
  std::set<std::size_t> taken_;
};

}  // namespace

Roles assign_roles(const support::Table& table, const InitArguments& arguments, Notes& notes) {
  return RoleGuesser(table, notes).assign(arguments);
}

}  // namespace cli
