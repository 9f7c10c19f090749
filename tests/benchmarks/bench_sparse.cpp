/// @file
/// A sparse process's best pick, from the raw observations. See workloads/sparse.py.

#include <vector>

#include "benchmarks/design_problem.hpp"

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, [](const benchmark::Run& run) {
    const Eigen::MatrixXd candidates = run.load("sparse_candidates");
    const Eigen::MatrixXd designs = run.load("sparse_designs");
    const Eigen::VectorXd outcomes = run.load("sparse_outcomes");
    const Eigen::VectorXd zetas = run.load("sparse_zetas");
    const std::vector<mfed::Fidelity> fidelities(zetas.begin(), zetas.end());
    const Eigen::VectorXd parameters = run.load("length_and_noise");
    const Eigen::MatrixXd offered = run.load("instruments");
    mfed::Instruments instruments;
    for (const auto& row : offered.rowwise()) {
      instruments.push_back({.zeta = row[0], .cost = row[1]});
    }
    const mfed::SparseGaussianProcess prior{mfed::Matern52{.lengthscale = parameters[0]},
                                            {.noise_variance = parameters[1]}};
    auto model = prior;
    mfed::Plan plan;
    run.measure([&] {
      model = prior;
      model.observe(designs, outcomes, fidelities);
      plan = mfed::plan(model, candidates, instruments, {.count = 1});
    });
    benchmark::save_picks(run, plan.picks);
    const mfed::Prediction some = model.predict(candidates.topRows(1000));
    run.save("means", some.mean);
    run.save("variances", some.variance);
    run.save("inducing_points", model.inducing_points());
  });
}
