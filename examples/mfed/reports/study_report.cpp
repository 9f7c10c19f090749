/// @file
/// Lays out the pages of a study.
#include "mfed/reports/study_report.hpp"

#include <algorithm>

#include "mfed/output/listing.hpp"
#include "mfed/output/totals.hpp"
#include "mfed/reports/study_plots.hpp"
#include "support/write/format.hpp"

namespace cli {
namespace {

using support::Report;

Report start_page(const std::string& title, const Problem& problem,
                  std::vector<support::KeyFigure> figures, const Notes& notes) {
  const auto rows = [&](Status status) {
    return std::to_string(
        std::ranges::count(problem.observations.rows, status, &Observation::status));
  };
  figures.push_back({"Candidates", std::to_string(problem.candidates.designs.rows())});
  figures.push_back({"Results so far", rows(Status::measured)});
  figures.push_back({"Pending", rows(Status::pending)});
  Report page(title + ": " + problem.study.output);
  page.key_figures(figures);
  for (const std::string& note : notes) {
    page.note(note);
  }
  return page;
}

void add_listing(Report& page, const Listing& listing) {
  constexpr Index kMostRows = 200;
  page.table(listing.table(0, kMostRows), kMostRows);
  if (listing.rows > kMostRows) {
    page.paragraph(mfed::detail::concat("These are the first ", kMostRows, " of ", listing.rows,
                                        " rows. The command prints them all."));
  }
}

void add_spend(Report& page, const Problem& problem, const mfed::Plan& plan) {
  support::ResultTable table{"fidelity", "zeta", "results so far", "planned", "cost", "gain"};
  for (Index k = 0; k < std::ssize(problem.instruments); ++k) {
    mfed::Plan share;
    for (const mfed::Pick& pick : plan.picks) {
      if (pick.fidelity.instrument == k) {
        share.picks.push_back(pick);
        share.cost += pick.cost;
        share.gain += pick.gain;
      }
    }
    const std::int64_t results =
        std::ranges::count_if(problem.observations.rows, [k](const Observation& row) {
          return row.instrument == k && row.status == Status::measured;
        });
    table.add_row({at(problem.instruments, k).name, at(problem.instruments, k).zeta, results,
                   std::int64_t{std::ssize(share.picks)}, share.cost, share.gain});
  }
  page.heading("Spend by instrument").table(table).plots(spend_plots(problem, plan));
}

void add_fit(Report& page, const Problem& problem, const StudyModel& model,
             const mfed::Plan& plan) {
  page.heading("What is known so far").plots(fit_plots(problem, model, plan));
}

void add_scores(Report& page, const Problem& problem, const mfed::Scores& scores) {
  page.heading("Gain and rate of the next experiment")
      .paragraph(
          "The gain is the information that one experiment is expected to give. The rate is its "
          "gain per unit of cost, and the highest rate is the next choice. Experiments that are no "
          "longer on offer are left out.")
      .plots(score_plots(problem, scores));
}

void add_model(Report& page, const StudyModel& model) {
  support::ResultTable table{"parameter", "value"};
  for (const Parameter& parameter : model.summary().parameters) {
    table.add_row({parameter.name, parameter.value});
  }
  page.heading("The model").table(table);
}

}  // namespace

Report plan_report(const Problem& problem, const StudyModel& model, const mfed::Plan& plan,
                   const Notes& notes) {
  Report page = start_page("What to measure next", problem,
                           {{"Experiments", std::to_string(plan.picks.size())},
                            {"Gain", support::format_number(plan.gain) + " nats"},
                            {"Cost", support::format_number(plan.cost, 6)}},
                           notes);
  page.heading("The plan").paragraph(describe_totals(plan, " "));
  if (!plan.picks.empty()) {
    add_listing(page, list_picks(problem, plan));
    add_spend(page, problem, plan);
  }
  add_fit(page, problem, model, plan);
  add_scores(page, problem, model.score(problem.options()));
  add_model(page, model);
  return page;
}

Report score_report(const Problem& problem, const StudyModel& model, const mfed::Scores& scores,
                    const Notes& notes) {
  Report page = start_page("Scores", problem, {}, notes);
  add_scores(page, problem, scores);
  add_fit(page, problem, model, {});
  add_model(page, model);
  add_listing(page.heading("Every experiment"), list_scores(problem, scores));
  return page;
}

Report prediction_report(const Problem& problem, const StudyModel& model,
                         const mfed::Prediction& prediction, const Notes& notes) {
  Report page = start_page("Predictions", problem, {}, notes);
  add_fit(page, problem, model, {});
  add_model(page, model);
  add_listing(page.heading("Every candidate"), list_predictions(problem, prediction));
  return page;
}

}  // namespace cli
