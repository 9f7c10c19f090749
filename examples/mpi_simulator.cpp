/// @file
/// Which batch cultures to grow, when each reading's likelihood takes a simulation. The ranks share
/// out the candidates, and any number of them gives the same plan. See docs/mpi.md.
///
/// Usage: mpirun -n 2 mpi_simulator [PARTICLES]

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <mfed/mfed.hpp>
#include <mfed/mpi.hpp>
#include <string>

#include "support/write/result_table.hpp"

/// Yeast growing on sugar. The parameters are its top growth rate, the sugar level at which it
/// grows half as fast, and its death rate. A design is the starting sugar and the hours to wait.
struct Culture {
  double inoculum = 0.05;  ///< In g/l, as are sugar and yeast.
  double yield = 0.5;      ///< Yeast made for each gram of sugar.
  double noise = 0.15;     ///< The sd of the logarithm of a reading.
  double step = 0.1;       ///< Of the solver, in hours.
};

template <>
struct mfed::likelihood_traits<Culture> {
  /// The simulator: the log of the living yeast, by Runge-Kutta steps. Longer waits take longer.
  static double forward(const Culture& culture, const mfed::Vector<double>& theta,
                        const mfed::Point& x) {
    using State = Eigen::Vector2d;  // Yeast and sugar.
    const auto slope = [&](const State& now) -> State {
      const double growth = now[0] * theta[0] * now[1] / (theta[1] + std::abs(now[1]));
      return {growth - theta[2] * now[0], -growth / culture.yield};
    };
    const int steps = static_cast<int>(std::ceil(x[1] / culture.step));
    const double h = x[1] / steps;
    State state{culture.inoculum, x[0]};
    for (int i = 0; i < steps; ++i) {
      const State a = slope(state);
      const State b = slope(state + h / 2 * a);
      const State c = slope(state + h / 2 * b);
      state += h / 6 * (a + 2 * b + 2 * c + slope(state + h * c));
    }
    return std::log(state[0]);
  }

  static double log_density(const Culture& culture, double y, double level,
                            const mfed::Point& /*x*/) {
    const double z = (y - level) / culture.noise;
    return -z * z / 2;
  }

  static double sample(const Culture& culture, double level, const mfed::Point& /*x*/,
                       mfed::Rng& rng) {
    return rng.normal(level, culture.noise);
  }
};

namespace {

/// Every rank builds the same problem, and gets the same plan.
void plan_cultures(mfed::Index particles, bool print) {
  using mfed::priors::LogNormal;
  const mfed::IndependentPrior prior{LogNormal{std::log(0.35), 0.15}, LogNormal{std::log(2.5), 0.3},
                                     LogNormal{std::log(0.02), 0.4}};
  const mfed::ParticleModel model{Culture{}, prior, {.particles = particles, .seed = 1}};

  Eigen::MatrixXd cultures(10 * 24, 2);
  cultures.col(0) = Eigen::VectorXd::LinSpaced(10, 1, 10).replicate(24, 1);
  cultures.col(1) = Eigen::RowVectorXd::LinSpaced(24, 2, 48).replicate(10, 1).reshaped();
  const Eigen::VectorXd incubator = cultures.col(1) / 24;
  const mfed::Instruments assays{{.name = "turbidity", .zeta = 0.3, .cost = incubator.array() + 1},
                                 {.name = "plate count", .zeta = 1, .cost = incubator.array() + 2}};

  const mfed::Plan plan =
      mfed::mpi::plan(MPI_COMM_WORLD, model, cultures, assays, {.count = 3, .repeats = false});

  if (print) {
    support::ResultTable table{"sugar", "hours", "assay", "gain", "standard error"};
    for (const mfed::Pick& pick : plan.picks) {
      const std::string& assay = assays[static_cast<std::size_t>(pick.fidelity.instrument)].name;
      table.add_row({pick.design[0], pick.design[1], assay, pick.gain, pick.standard_error});
    }
    support::write_text(std::cout, table);
    for (const std::string& note : plan.notes) {
      std::cerr << note << '\n';
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  int granted = 0;  // Other threads may score, but only this one calls MPI.
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = 0;
  try {
    plan_cultures(argc > 1 ? std::atol(argv[1]) : 1000, /*print=*/rank == 0);
  } catch (const mfed::Error& error) {  // On every rank, so all can end in good order.
    if (rank == 0) {
      std::cerr << error.what() << '\n';
    }
    status = 1;
  }
  MPI_Finalize();
  return status;
}
