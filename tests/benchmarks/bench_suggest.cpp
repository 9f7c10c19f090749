/// @file
/// The best of a table of candidates, factorisation included. The arguments are the number of
/// calls and, to time dense scoring too, any word. See workloads/suggest.py.

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "benchmarks/design_problem.hpp"

namespace {

/// The engine does not know that this criterion only shrinks, and so scores every candidate.
struct Unpruned : mfed::InformationGain {};

}  // namespace

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, [](const benchmark::Run& run) {
    const benchmark::TableProblem problem(run);
    const int calls = std::stoi(run.arguments().at(0));
    mfed::Pick best;
    const auto work = [&](const auto& criterion) {
      for (int call = 0; call < calls; ++call) {
        best = mfed::suggest(problem.posterior(), problem.candidates(), problem.instruments(), {},
                             criterion);
      }
    };
    run.measure([&] { work(mfed::InformationGain{}); });
    benchmark::save_picks(run, std::vector{best});
    if (run.arguments().size() > 1) {
      // In turns, since a shared machine's speed drifts by more than the two differ.
      double pruned = std::numeric_limits<double>::infinity();
      double dense = pruned;
      for (int turn = 0; turn < 3; ++turn) {
        pruned = std::min(pruned, run.best_time([&] { work(mfed::InformationGain{}); }));
        dense = std::min(dense, run.best_time([&] { work(Unpruned{}); }));
      }
      benchmark::Run::report("pruned_over_dense", pruned / dense);
    }
  });
}
