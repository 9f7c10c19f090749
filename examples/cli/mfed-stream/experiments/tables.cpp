#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>

#include "mfed-stream/experiments/results.hpp"
#include "support/common.hpp"
#include "support/write/outputs.hpp"

namespace stream {
namespace {

constexpr std::array kActivityParts{&ecbnn::Activity::within_chunks,
                                    &ecbnn::Activity::between_chunks, &ecbnn::Activity::noise,
                                    &ecbnn::Activity::sample_size, &ecbnn::Activity::disagreement};

std::vector<std::string> with_activity(std::vector<std::string> columns) {
  columns.insert(columns.end(),
                 {"m within chunks", "m between chunks", "noise", "sample size", "disagreement"});
  return columns;
}

std::vector<std::string> with_tests(std::vector<std::string> columns, const Task& task) {
  for (const TestSet& test : task.tests) {
    columns.push_back(test.name);
  }
  return columns;
}

std::string median_and_range(std::vector<double> scores) {
  std::ranges::sort(scores);
  const std::string median =
      to_tenths((scores[scores.size() / 2] + scores[(scores.size() - 1) / 2]) / 2);
  return scores.size() == 1
             ? median
             : median + " (" + to_tenths(scores.front()) + "-" + to_tenths(scores.back()) + ")";
}

}  // namespace

std::filesystem::path make_folder(const std::string& out, const std::string& otherwise) {
  const std::string& folder = out.empty() ? otherwise : out;
  if (std::error_code error; !std::filesystem::create_directories(folder, error) && error) {
    support::reject("cannot make the folder ", folder, ": ", error.message());
  }
  support::check_outputs(
      {std::filesystem::path(folder) / "runs.csv", std::filesystem::path(folder) / "report.html"});
  return folder;
}

void show(const char* heading, const support::ResultTable& table, support::Report& report,
          std::ostream& results) {
  if (table.rows() > 0) {
    write_text(results << '\n' << heading << '\n', table);
    report.heading(heading).table(table);
  }
}

std::string to_tenths(double percent) {
  const auto tenths = std::lround(10 * percent);
  return support::concat(tenths / 10, ".", tenths % 10);
}

support::ResultTable run_table(const Task& task, const std::vector<Variant>& variants) {
  support::ResultTable table(with_activity(with_tests({"method", "seed", "seconds"}, task)));
  for (const Variant& variant : variants) {
    for (const Run& run : variant.runs) {
      std::vector<support::ResultCell> row{variant.name, run.seed, run.seconds};
      row.insert(row.end(), run.scores.begin(), run.scores.end());
      for (const auto part : kActivityParts) {
        row.emplace_back(run.activity.*part);
      }
      table.add_row(row);
    }
  }
  return table;
}

support::ResultTable summary_table(const Task& task, const std::vector<Variant>& variants) {
  support::ResultTable table(with_tests({"method"}, task));
  for (const Variant& variant : variants) {
    std::vector<support::ResultCell> row{variant.name};
    for (std::size_t test = 0; test < task.tests.size(); ++test) {
      std::vector<double> scores;
      scores.reserve(variant.runs.size());
      for (const Run& run : variant.runs) {
        scores.push_back(run.scores[test]);
      }
      row.emplace_back(median_and_range(scores));
    }
    table.add_row(row);
  }
  return table;
}

support::ResultTable activity_table(const std::vector<Variant>& variants) {
  support::ResultTable table(with_activity({"method"}));
  for (const Variant& variant : variants) {
    if (variant.runs.front().activity.noise == 0) {
      continue;
    }
    std::vector<support::ResultCell> row{variant.name};
    for (const auto part : kActivityParts) {
      double sum = 0;
      for (const Run& run : variant.runs) {
        sum += run.activity.*part;
      }
      table.set_digits(row.size(), 3);
      row.emplace_back(sum / static_cast<double>(variant.runs.size()));
    }
    table.add_row(row);
  }
  return table;
}

}  // namespace stream
