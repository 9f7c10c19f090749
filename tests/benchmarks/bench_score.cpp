/// @file
/// Every candidate of a table scored, and the rate of Eigen's matrix product for comparison. See
/// workloads/score.py.

#include <cstddef>
#include <vector>

#include "benchmarks/design_problem.hpp"

namespace {

/// Floating-point operations a second, with every thread multiplying matrices of this order.
double product_rate(const benchmark::Run& run, mfed::Index order) {
  constexpr int kProducts = 5;
  const Eigen::MatrixXd factor = Eigen::MatrixXd::Constant(order, order, 0.5);
  std::vector<Eigen::MatrixXd> products(static_cast<std::size_t>(run.threads()), factor);
  const double seconds = run.best_time([&] {
    mfed::detail::parallel_for(run.threads(), [&](mfed::Index thread) {
      for (int i = 0; i < kProducts; ++i) {
        products[static_cast<std::size_t>(thread)].noalias() += factor * factor;
      }
    });
  });
  return 2.0 * kProducts * run.threads() * static_cast<double>(order * order * order) / seconds;
}

}  // namespace

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, [](const benchmark::Run& run) {
    const benchmark::TableProblem problem(run);
    mfed::Scores scores;
    run.measure([&] {
      scores = mfed::score(problem.posterior(), problem.candidates(), problem.instruments());
    });
    run.save("rates", scores.rate);
    benchmark::Run::report("product_rate", product_rate(run, problem.observations()));
    const auto size = static_cast<double>(problem.observations());
    // A Matérn value takes four operations for each input, then the root, the series and the rest.
    const double value = 4 * static_cast<double>(problem.candidates().cols()) + 40;
    benchmark::Run::report(
        "operations", static_cast<double>(problem.candidates().rows()) * size * (size + value));
  });
}
