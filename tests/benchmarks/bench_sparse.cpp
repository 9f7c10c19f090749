/// @file
/// A sparse process's best pick, from the raw observations. See workloads/sparse.py.

#include "benchmarks/design_problem.hpp"

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, [](const benchmark::Run& run) {
    const benchmark::TableProblem problem(run);
    const mfed::SparseGaussianProcess prior{problem.kernel(),
                                            {.noise_variance = problem.options().noise_variance}};
    auto model = prior;
    mfed::Plan plan;
    run.measure([&] {
      model = problem.conditioned(prior);
      plan = mfed::plan(model, problem.candidates(), problem.instruments(), {.count = 1});
    });
    benchmark::save_picks(run, plan.picks);
    const mfed::Prediction some = model.predict(problem.candidates().topRows(1000));
    run.save("means", some.mean);
    run.save("variances", some.variance);
    run.save("inducing_points", model.inducing_points());
  });
}
