/// @file
/// A greedy plan from a table of candidates, with its bound. See workloads/plan.py.

#include <string>

#include "benchmarks/design_problem.hpp"

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, [](const benchmark::Run& run) {
    const benchmark::TableProblem problem(run);
    const mfed::Options options{.count = std::stol(run.arguments().at(0))};
    mfed::Plan plan;
    run.measure([&] {
      plan = mfed::plan(problem.posterior(), problem.candidates(), problem.instruments(), options);
    });
    benchmark::save_picks(run, plan.picks);
  });
}
