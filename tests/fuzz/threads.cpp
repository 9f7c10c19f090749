/// @file
/// Takes every threaded path once, for ThreadSanitizer. Built and run by threads.sh.
#include <cmath>
#include <functional>
#include <iostream>
#include <mfed/ecbnn.hpp>
#include <mfed/mfed.hpp>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using mfed::Index;
using Kernel = mfed::Stationary<>;

/// Runs `work` on three threads at once, each of which may start an OpenMP team.
void together(std::string_view name, const std::function<void()>& work) {
  std::cout << name << '\n' << std::flush;
  const std::jthread first(work);
  const std::jthread second(work);
  work();
}

Eigen::MatrixXd scattered(Index count, Index dimension = 2) {
  mfed::Rng rng(static_cast<std::uint64_t>(count));
  return Eigen::MatrixXd::NullaryExpr(count, dimension, [&] { return rng.uniform(-2, 2); });
}

mfed::Instruments assays() {
  return {{.name = "quick", .zeta = 0.4, .cost = 1}, {.name = "exact", .zeta = 1, .cost = 2}};
}

void gaussian_models() {
  const Eigen::MatrixXd designs = scattered(70);
  const Eigen::VectorXd outcomes = designs.col(0).array().sin();
  const Eigen::MatrixXd many = scattered(5000);
  const Eigen::MatrixXd few = scattered(600);
  mfed::GaussianProcess<Kernel> process{Kernel{0.8}, {.noise_variance = 0.01}};
  process.observe(designs, outcomes, 1.0);
  mfed::LinearModel linear(Eigen::MatrixXd::Identity(2, 2));
  linear.observe(designs, outcomes, 1.0);

  together("scores, pruning and lazy plans", [&] {
    mfed::score(process, many, assays());
    mfed::suggest(process, many, assays());
    mfed::plan(process, many, assays(), {.budget = 8});
    mfed::score(linear, many, assays());
  });
  together("a sparse process", [&] {
    mfed::SparseGaussianProcess<Kernel> sparse{Kernel{0.8}, {.max_inducing_points = 40}};
    sparse.observe(many, Eigen::VectorXd(many.col(0)), 1.0);
    sparse.predict(many);
  });
  together("criteria", [&] {
    mfed::plan(process, few, assays(), {.count = 2}, mfed::VarianceReduction{});
    mfed::plan(process, few, assays(), {.count = 2}, mfed::Integral{});
    mfed::plan(process, few, assays(), {.count = 2}, mfed::Maximum{});
  });
  together("fits of copies", [&] {
    auto copy = process;
    mfed::fit(copy, few, {.restarts = 0});
  });
  const mfed::Technologies technologies{{.name = "sparse", .zeta = 0.5, .cost_per_spot = 0.5},
                                        {.name = "full", .zeta = 1, .cost_per_spot = 1}};
  for (const bool exact : {true, false}) {
    const mfed::Slices slices(few, {.candidates = 40, .fragments = exact, .exact = exact});
    together(exact ? "slices" : "screened slices", [&] {
      mfed::score(process, slices, technologies);
      mfed::plan(process, slices, technologies, {.count = 3});
    });
  }
}

template <class Model>
void use_particles(std::string_view name, const Model& model) {
  const Eigen::MatrixXd doses = scattered(6, 1);
  together(name, [&] {
    mfed::score(model, doses, assays());
    Model copy = model;
    copy.observe(doses, Eigen::VectorXd(0.7 * doses), std::vector<mfed::Fidelity>(6));
  });
}

void particle_models() {
  const mfed::likelihoods::Gaussian noise{mfed::likelihoods::Linear{.intercept = false}, 0.1};
  const mfed::IndependentPrior prior{mfed::priors::Normal{0, 1}};
  use_particles("particles", mfed::ParticleModel{noise, prior, {.particles = 512}});
  use_particles("Laplace", mfed::LaplaceModel{noise, prior, {.particles = 512}});
}

void networks() {
  for (const mfed::ecbnn::FrameShape frame : {mfed::ecbnn::FrameShape{9}, {3, 3}}) {
    mfed::ecbnn::Sequences data =
        mfed::ecbnn::sequences_of(Eigen::MatrixXd(scattered(9, 32)), 8, {0, 1, 1, 0});
    data.shape = frame;
    auto options = mfed::ecbnn::with_self_training({.steps = 6, .shards = 4, .pairs = 8});
    mfed::ecbnn::Trainer<> trainer(data, data, {.chunk = 3, .width = 4}, options);
    trainer.run();
    together("shards, and streams that share a model", [&] {
      mfed::ecbnn::Stream stream(trainer.model());
      stream.push(scattered(9, 7));
    });
  }
}

}  // namespace

/// With an argument it races on purpose, in the smallest loop there is.
int main(int count, char** /*words*/) try {
  if (count > 1) {
    Index sum = 0;
    mfed::detail::parallel_for(2, [&](Index i) { sum += i + 1; });
    std::cout << sum << '\n';
    return 0;
  }
  gaussian_models();
  particle_models();
  networks();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
