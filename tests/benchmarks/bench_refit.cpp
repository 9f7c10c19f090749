/// @file
/// A study's fit after a few more results, beside its first. See workloads/refit.py.

#include <string>

#include "benchmarks/harness.hpp"
#include "mfed/study.hpp"

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, [](const benchmark::Run& run) {
    const Eigen::MatrixXd results = run.load("results");
    const mfed::Index first = results.rows() - std::stol(run.arguments().at(0));
    mfed::StudySpec spec{.instruments = {{.name = "0"}, {.name = "1", .biased = true}},
                         .candidates = run.load("candidates")};
    for (mfed::Index j = 0; j < spec.candidates.cols(); ++j) {
      spec.inputs.push_back({.name = std::to_string(j)});
    }
    const auto told = [&](mfed::Study study, mfed::Index begin, mfed::Index end) {
      for (const auto& row : results.middleRows(begin, end - begin).rowwise()) {
        study.tell({study.candidate(static_cast<mfed::Index>(row[0])), row[1] == 0 ? "0" : "1"},
                   row[2]);
      }
      study.fit();
      return study;
    };
    mfed::Study study(spec);
    benchmark::Run::report("afresh",
                           run.best_time([&] { study = told(mfed::Study(spec), 0, first); }));
    run.measure([&] { told(study, first, results.rows()); });
  });
}
