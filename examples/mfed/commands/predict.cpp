/// @file
/// `mfed predict`: the latent function at every candidate.
#include "mfed/commands/commands.hpp"
#include "mfed/commands/open_study.hpp"
#include "mfed/output/listing.hpp"
#include "mfed/reports/study_report.hpp"

namespace cli {

void predict_command(const std::filesystem::path& study, const Output& output) {
  const OpenStudy open(study, output);
  const mfed::Prediction prediction = open.model().predict(open.problem().candidates.designs);
  if (output.report) {
    output.save(prediction_report(open.problem(), open.model(), prediction, open.notes()));
  }
  list_predictions(open.problem(), prediction).print(output, "predictions", open.notes());
}

}  // namespace cli
