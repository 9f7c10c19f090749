/// @file
/// `mfed suggest`: the next experiment, or a plan.
#include <ostream>

#include "mfed/commands/commands.hpp"
#include "mfed/commands/open_study.hpp"
#include "mfed/output/listing.hpp"
#include "mfed/output/totals.hpp"
#include "mfed/reports/study_report.hpp"

namespace cli {

void suggest_command(const std::filesystem::path& study, const Limits& limits,
                     const Output& output) {
  OpenStudy open(study, output);
  mfed::Options options = open.problem().options();
  options.count = limits.or_count(1).count;
  options.budget = limits.budget;
  const mfed::Plan plan = open.model().plan(options);
  open.tell(plan.notes);
  if (output.report) {
    output.save(plan_report(open.problem(), open.model(), plan, open.notes()));
  }
  const Listing picks = list_picks(open.problem(), plan);
  if (output.format == Format::json) {
    JsonWriter json(*output.results);
    picks.write(json, "picks", /*with_inputs=*/true);
    write_totals(json, plan);
    json.field("notes", open.notes()).close();
  } else if (output.format == Format::csv) {
    output.table(as_observations(open.problem(), plan));
  } else {
    picks.write(output);
    *output.results << '\n' << describe_totals(plan, "\n") << '\n';
  }
}

}  // namespace cli
