/// @file
/// `mfed score`: every candidate at every fidelity.
#include "mfed/commands/commands.hpp"
#include "mfed/commands/open_study.hpp"
#include "mfed/output/listing.hpp"
#include "mfed/reports/study_report.hpp"

namespace cli {

void score_command(const std::filesystem::path& study, const Output& output) {
  OpenStudy open(study, output);
  const mfed::Scores scores = open.model().score(open.problem().options());
  open.tell(scores.notes);
  if (output.report) {
    output.save(score_report(open.problem(), open.model(), scores, open.notes()));
  }
  list_scores(open.problem(), scores).print(output, "scores", open.notes());
}

}  // namespace cli
