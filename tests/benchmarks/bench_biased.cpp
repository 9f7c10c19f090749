/// @file
/// A plan in which the first instrument is biased. See workloads/biased.py.

#include <string>

#include "benchmarks/design_problem.hpp"

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, [](const benchmark::Run& run) {
    const benchmark::TableProblem problem(run);
    const mfed::Options options{.count = std::stol(run.arguments().at(0))};
    mfed::Matern52 discrepancy = problem.kernel();
    discrepancy.variance = std::stod(run.arguments().at(1));
    const mfed::BiasedProcess<mfed::Matern52> prior(
        problem.kernel(), {{.instrument = 0, .discrepancy = discrepancy}}, problem.options());
    mfed::Plan plan;
    run.measure([&] {
      plan = mfed::plan(problem.conditioned(prior), problem.candidates(), problem.instruments(),
                        options);
    });
    benchmark::save_picks(run, plan.picks);
  });
}
