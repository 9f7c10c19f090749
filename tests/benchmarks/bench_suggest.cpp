/// @file
/// The best of a table of candidates, factorisation included. See workloads/suggest.py.

#include <string>
#include <vector>

#include "benchmarks/design_problem.hpp"

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, [](const benchmark::Run& run) {
    const benchmark::TableProblem problem(run, std::stol(run.arguments().at(0)));
    mfed::Pick best;
    run.measure([&] {
      best = mfed::suggest(problem.posterior(), problem.candidates(), problem.instruments());
    });
    benchmark::save_picks(run, std::vector{best});
  });
}
