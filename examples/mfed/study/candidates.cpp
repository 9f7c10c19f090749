/// @file
/// Reads the candidates, with their ids and costs.
#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "mfed/study/tables.hpp"
#include "support/read/names.hpp"
#include "support/read/table.hpp"

namespace cli {
namespace {

mfed::Cost read_cost(const support::Table& table, const FidelitySpec& fidelity) {
  if (const auto* constant = std::get_if<double>(&fidelity.cost)) {
    return *constant;
  }
  const std::size_t column = table.column(std::get<std::string>(fidelity.cost));
  std::vector<double> costs = table.numbers(column);
  for (std::size_t row = 0; row < costs.size(); ++row) {
    if (costs[row] <= 0) {
      mfed::detail::check_positive(costs[row], table.location(row, column), ": the cost");
    }
  }
  return costs;
}

/// Says why `ids` do not tell the candidates apart, if they do not.
std::optional<std::string> fault_of_ids(const support::Table& table, std::size_t column,
                                        const std::vector<std::string>& ids) {
  std::unordered_map<std::string_view, std::size_t> rows(ids.size());
  for (std::size_t row = 0; row < ids.size(); ++row) {
    if (ids[row].empty()) {
      return table.location(row, column) + ": the id is empty";
    }
    if (const auto [first, is_new] = rows.emplace(ids[row], row); !is_new) {
      return mfed::detail::concat(table.location(row, column), ": the id ",
                                  support::in_quotes(ids[row]), " is also on line ",
                                  table.line(first->second));
    }
  }
  return std::nullopt;
}

/// A column called `id` serves if the study names none, and has no other use for it.
void read_ids(const Study& study, const support::Table& table, Candidates& candidates,
              Notes& notes) {
  const auto is_id = [](const std::string& name) { return support::fold_name(name) == "id"; };
  if (!study.id && (is_id(study.output) || std::ranges::any_of(study.inputs, is_id))) {
    return;
  }
  const auto column = study.id ? table.column(*study.id) : table.find_column("id");
  if (!column) {
    return;
  }
  std::vector<std::string> ids(table.rows());
  for (std::size_t row = 0; row < ids.size(); ++row) {
    ids[row] = table.text(row, *column);
  }
  if (const auto fault = fault_of_ids(table, *column, ids)) {
    if (study.id) {
      mfed::detail::reject(*fault);
    }
    notes.push_back(*fault + ", so observations are matched by their inputs.");
    return;
  }
  candidates.id_column = study.id.value_or("id");
  candidates.ids = std::move(ids);
}

}  // namespace

Candidates read_candidates(const Study& study, Notes& notes) {
  const support::Table table = support::read_table(study.candidates, {.columns = study.inputs});
  std::vector<std::size_t> columns;
  for (const std::string& input : study.inputs) {
    const std::size_t column = table.column(input);
    if (std::ranges::count(columns, column) > 0) {
      mfed::detail::reject(table.source(), ": two inputs name the column ",
                           support::in_quotes(table.names()[column]));
    }
    columns.push_back(column);
  }
  Candidates candidates{.designs = Eigen::MatrixXd(table.rows(), columns.size())};
  for (Index row = 0; row < candidates.designs.rows(); ++row) {
    for (Index input = 0; input < candidates.designs.cols(); ++input) {
      candidates.designs(row, input) =
          table.number(static_cast<std::size_t>(row), at(columns, input));
    }
  }
  for (const FidelitySpec& fidelity : study.fidelities) {
    candidates.costs.push_back(read_cost(table, fidelity));
  }
  read_ids(study, table, candidates, notes);
  return candidates;
}

}  // namespace cli
