/// @file
/// Writes results, notes and reports.
#include "mfed/output/output.hpp"

#include <ostream>

#include "mfed/output/interrupt.hpp"
#include "support/common.hpp"
#include "support/read/table.hpp"
#include "support/write/format.hpp"
#include "support/write/outputs.hpp"
#include "support/write/report.hpp"

namespace cli {
namespace {

bool is_within(const std::filesystem::path& file, const std::filesystem::path& folder) {
  std::error_code ignored;
  const std::filesystem::path route = std::filesystem::relative(file, folder, ignored);
  return std::filesystem::is_directory(folder, ignored) && !route.empty() && *route.begin() != "..";
}

}  // namespace

void Output::protect(const std::vector<std::filesystem::path>& inputs) const {
  namespace fs = std::filesystem;
  std::error_code ignored;
  support::check_outputs({report.value_or(""), model.value_or(""), map.value_or("")});
  for (const fs::path& input : inputs) {
    if (model && fs::equivalent(support::table_file(input), *model, ignored)) {
      support::reject("--save-model ", model->string(), " would overwrite the input ",
                      input.string(), "; choose another name, such as model.json");
    }
    if (map && (fs::equivalent(support::table_file(input), *map, ignored) ||
                (fs::exists(*map, ignored) && is_within(*map, input)))) {
      support::reject("--map ", map->string(), " could overwrite the input ", input.string(),
                      "; choose another name or folder");
    }
  }
  if (!report || !fs::exists(*report, ignored)) {
    return;
  }
  // A folder's files may be links to anywhere, but none that is read is a web page.
  const fs::path extension = fs::canonical(*report, ignored).extension();
  const bool is_page = extension == ".html" || extension == ".htm";
  for (const fs::path& input : inputs) {
    if (fs::equivalent(support::table_file(input), *report, ignored) ||
        (!is_page && fs::is_directory(input, ignored))) {
      support::reject("--report ", report->string(), " could overwrite the input ", input.string(),
                      "; choose another name, such as report.html");
    }
  }
}

void Output::notes(const std::vector<std::string>& sentences) const {
  for (const std::string& sentence : sentences) {
    *messages << "Note: " << support::printable(sentence) << '\n';
  }
}

void Output::warnings(const std::vector<std::string>& sentences) const {
  for (const std::string& sentence : sentences) {
    *messages << "Warning: " << support::printable(sentence) << '\n';
  }
}

void Output::table(const support::ResultTable& rows) const {
  (format == Format::csv ? support::write_csv : support::write_text)(*results, rows);
}

void Output::save(const support::Report& page) const {
  const Uninterrupted writing;
  page.save(*report);
  *messages << "Wrote " << support::printable(report->string()) << '\n';
}

}  // namespace cli
