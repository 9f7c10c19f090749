/// @file
/// Lists picks, scores and predictions.
#include "mfed/output/listing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>

namespace cli {
namespace {

/// Its gains list a standard error even where they are not estimates, and that is zero.
bool is_count_regression(const Problem& problem) {
  return std::holds_alternative<mfed::CountSpec>(problem.file.model);
}

using support::ResultCell;
using support::ResultTable;

std::vector<std::string> experiment_columns(bool estimated) {
  std::vector<std::string> columns{"fidelity", "gain", "cost", "rate"};
  if (estimated) {
    columns.emplace_back("standard_error");
  }
  return columns;
}

/// Fills the cells under experiment_columns().
void fill_experiment(std::span<ResultCell> cells, const std::string& instrument,
                     std::initializer_list<double> numbers) {
  cells[0] = instrument;
  std::copy_n(numbers.begin(), std::min(numbers.size(), cells.size() - 1), cells.begin() + 1);
}

Json json_of(const ResultCell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
    return *whole;
  }
  const auto* text = std::get_if<std::string>(&cell);
  return text != nullptr ? Json(*text) : Json(std::get<double>(cell));
}

void set_inputs(Json& inputs, const Problem& problem, const mfed::Point& design) {
  for (Index input = 0; input < design.size(); ++input) {
    inputs[at(problem.file.inputs, input)] = json_of(input_cell(problem, input, design[input]));
  }
}

}  // namespace

ResultCell input_cell(const Problem& problem, Index input, double value) {
  const Levels& levels = at(problem.candidates.levels, input);
  return levels.empty() ? ResultCell(value) : ResultCell(at(levels, std::lround(value)));
}

Json inputs_of(const Problem& problem, const mfed::Point& design) {
  Json inputs;
  set_inputs(inputs, problem, design);
  return inputs;
}

Eigen::VectorXd Listing::design_of(Index row, Index candidate) const {
  return design ? design(row) : Eigen::VectorXd(problem->designs().row(candidate));
}

ResultTable Listing::table(Index first, Index count, Format format) const {
  const Candidates& candidates = problem->candidates;
  std::vector<std::string> names{"index"};
  const bool has_ids = ids == &candidates.ids ? candidates.id_column.has_value() : !ids->empty();
  if (has_ids) {
    names.push_back(*candidates.id_column);
  }
  const Index first_input = std::ssize(names);
  names.insert(names.end(), problem->file.inputs.begin(), problem->file.inputs.end());
  const std::size_t described = names.size();
  names.insert(names.end(), columns.begin(), columns.end());
  const bool moved = format == Format::table && columns.front() == kFidelityColumn;
  const auto arrange = [&](auto& line) {
    const auto own = line.begin() + static_cast<std::ptrdiff_t>(described);
    std::rotate(line.begin() + first_input, own, own + (moved ? 1 : 0));
  };
  arrange(names);
  ResultTable result(names);
  const int digits = problem->digits_of_inputs();
  for (std::size_t column = 0; column < described + (moved ? 1 : 0); ++column) {
    result.set_digits(column, digits);
  }
  std::vector<ResultCell> cells(names.size());
  for (Index row = first; row < std::min(rows, first + count); ++row) {
    const Index candidate = fill(row, std::span(cells).subspan(described));
    cells[0] = candidate < 0 ? ResultCell() : ResultCell(std::int64_t{candidate});
    if (has_ids) {
      cells[1] = at(*ids, candidate);
    }
    const Eigen::VectorXd inputs = design_of(row, candidate);
    for (Index input = 0; input < inputs.size(); ++input) {
      at(cells, first_input + input) = input_cell(*problem, input, inputs[input]);
    }
    arrange(cells);
    result.add_row(cells);
  }
  return result;
}

void Listing::write(const Output& output) const {
  if (output.format == Format::table) {
    output.table(table(0, rows, Format::table));  // Alignment depends on every row.
    return;
  }
  constexpr Index kBatch = 4096;
  const std::string header = csv_text(table(0, 0, Format::csv));
  *output.results << header;
  for (Index first = 0; first < rows && output.results->good(); first += kBatch) {
    *output.results
        << std::string_view(csv_text(table(first, kBatch, Format::csv))).substr(header.size());
  }
}

void Listing::write(std::ostream& out, const std::string& name, const Json& rest) const {
  std::vector<ResultCell> cells(columns.size());
  Json entry;  // Every row has the same keys, so they are made once.
  const auto entry_of = [&](Index row) -> const Json& {
    const Index candidate = fill(row, cells);
    entry["index"] = candidate < 0 ? Json() : Json(candidate);
    if (!ids->empty()) {
      entry["id"] = at(*ids, candidate);
    }
    if (to_json) {
      to_json(cells, entry);
    }
    for (std::size_t column = 0; column < cells.size() && !to_json; ++column) {
      entry[columns[column]] = json_of(cells[column]);
    }
    set_inputs(entry["inputs"], *problem, design_of(row, candidate));
    return entry;
  };
  print_json(out, name, rows, entry_of, rest);
}

Listing list_picks(const Problem& problem, const mfed::Batch& plan, Format format) {
  const bool estimated =
      is_count_regression(problem) ||
      std::ranges::any_of(plan.picks, [](const auto& pick) { return pick.standard_error > 0; });
  // A program that reads the JSON finds the same keys whatever the fit has concluded.
  const bool paired =
      format == Format::json || std::ranges::any_of(plan.picks, &mfed::Pick::calibrates);
  std::vector<std::string> columns = experiment_columns(estimated);
  const std::size_t batch_column = columns.size();
  const bool batched = problem.has_batches();
  if (batched) {
    columns.emplace_back("batch");
  }
  if (paired) {
    columns.emplace_back("chosen_for");
  }
  return {&problem, columns, std::ssize(plan.picks),
          [&problem, &plan, paired, batched, batch_column](Index row, std::span<ResultCell> cells) {
            const mfed::Pick& pick = at(plan.picks, row);
            fill_experiment(cells, at(problem.instruments(), pick.fidelity.instrument).name,
                            {pick.gain, pick.cost, pick.rate, pick.standard_error});
            if (batched) {
              cells[batch_column] = std::int64_t{at(plan.batches, row) + 1};
            }
            if (paired) {
              cells.back() = pick.calibrates ? "calibration" : "rate";
            }
            return pick.index;
          },
          [&plan](Index row) { return at(plan.picks, row).design; }};
}

Listing list_scores(const Problem& problem, const mfed::Scores& scores) {
  const bool estimated = scores.standard_error.size() > 0;
  return {&problem, experiment_columns(estimated || is_count_regression(problem)),
          scores.gain.size(),
          [&problem, &scores, estimated](Index row, std::span<ResultCell> cells) {
            const Index i = row / scores.gain.cols();
            const Index k = row % scores.gain.cols();
            fill_experiment(cells, at(problem.instruments(), k).name,
                            {scores.gain(i, k), scores.cost(i, k), scores.rate(i, k),
                             estimated ? scores.standard_error(i, k) : 0});
            return i;
          }};
}

Listing list_predictions(const Problem& problem,
                         const std::vector<std::vector<mfed::Forecast>>& predictions) {
  static const std::vector<std::string> fields{"mean", "sd", "low", "high"};
  Listing listing{
      &problem, fields, std::ssize(predictions.front()),
      [&](Index row, std::span<ResultCell> cells) {
        auto cell = cells.begin();
        for (const std::vector<mfed::Forecast>& prediction : predictions) {
          const mfed::Forecast& each = at(prediction, row);
          cell = std::ranges::copy(std::array{each.mean, each.sd, each.low, each.high}, cell).out;
        }
        return row;
      }};
  if (problem.file.responses.empty()) {
    return listing;
  }
  listing.columns.clear();
  for (const std::string& output : problem.file.outputs()) {
    for (const std::string& field : fields) {
      listing.columns.push_back(support::concat(output, "_", field));
    }
  }
  listing.to_json = [&problem](std::span<const ResultCell> cells, Json& entry) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      entry[fields[i]] = json_of(cells[i]);
    }
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string& response = problem.file.responses[i / fields.size()].name;
      entry["responses"][response][fields[i % fields.size()]] = json_of(cells[i]);
    }
  };
  return listing;
}

ResultTable as_observations(const Problem& problem, const mfed::Plan& plan) {
  const ObservationColumns& columns = problem.observations.columns;
  ResultTable table(columns.names);
  std::vector<ResultCell> cells(columns.names.size());
  for (const mfed::Pick& pick : plan.picks) {
    if (columns.id) {
      cells[*columns.id] = at(problem.candidates.ids, pick.index);
    }
    if (columns.fidelity) {
      cells[*columns.fidelity] = at(problem.instruments(), pick.fidelity.instrument).name;
    }
    for (Index input = 0; input < pick.design.size(); ++input) {
      if (const auto column = at(columns.inputs, input)) {
        cells[*column] = input_cell(problem, input, pick.design[input]);
      }
    }
    table.add_row(cells);
  }
  return table;
}

}  // namespace cli
