/// @file
/// A plan that lowers the variance at points of interest. See workloads/variance.py.

#include <string>

#include "benchmarks/design_problem.hpp"

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, [](const benchmark::Run& run) {
    const benchmark::TableProblem problem(run);
    const mfed::VarianceReduction criterion{.points = run.load("targets")};
    const mfed::Options options{.count = std::stol(run.arguments().at(0))};
    mfed::Plan plan;
    run.measure([&] {
      plan = mfed::plan(problem.posterior(), problem.candidates(), problem.instruments(), options,
                        criterion);
    });
    benchmark::save_picks(run, plan.picks);

    // The first pick takes two solves and a covariance with each target. A later one takes sums of
    // kernel values.
    const auto size = static_cast<double>(problem.observations());
    const auto targets = static_cast<double>(criterion.points.rows());
    const double value = benchmark::kernel_operations(problem.candidates().cols());
    const double first = 2 * size * (size + value) + targets * (2 * size + value);
    const double later = (targets + 2 * size) * (value + 2);
    benchmark::Run::report("operations",
                           static_cast<double>(problem.candidates().rows()) *
                               (first + static_cast<double>(plan.picks.size() - 1) * later));
  });
}
