/// @file
/// Which frames are worth a label, and from whom? A briefly trained ECBNN meets the drifting target
/// of the Growing Circle, and the design engine spends a budget on two simulated annotators.
#include <iomanip>
#include <iostream>
#include <vector>

#include "mfed/design/table/table_engine.hpp"
#include "mfed/ecbnn.hpp"

namespace ecbnn = mfed::ecbnn;
using ecbnn::Domain;
using mfed::Index;

int main() try {
  ecbnn::Trainer trainer(ecbnn::growing_circle(Domain::source, 500, 1),
                         ecbnn::growing_circle(Domain::target, 500, 1), {.width = 16},
                         {.steps = 150});
  trainer.run();

  // A simulated annotator flips the true label at its own rate.
  const std::vector wrong{0.1, 0.0};
  mfed::Rng rng(1);
  const auto ask = [&](Index annotator, Index truth) {
    return rng.uniform() < wrong.at(static_cast<std::size_t>(annotator)) ? 1 - truth : truth;
  };

  // Each one's fidelity comes from its answers on held-out source frames.
  const ecbnn::Sequences known = ecbnn::growing_circle(Domain::source, 300, 2);
  const auto zeta_of = [&](Index annotator) {
    std::vector<Index> truth;
    std::vector<Index> answers;
    for (Index i = 0; i < known.count; ++i) {
      truth.push_back(known.label(i, 0));
      answers.push_back(ask(annotator, truth.back()));
    }
    return ecbnn::calibrate_zeta(truth, answers, 2);
  };
  const mfed::Instruments annotators{{.name = "cheap", .zeta = zeta_of(0), .cost = 1},
                                     {.name = "expensive", .zeta = zeta_of(1), .cost = 1.5}};

  // From here on nothing is trained. Frames become designs, and the engine chooses among them.
  const ecbnn::Sequences pool = ecbnn::growing_circle(Domain::target, 10, 2);
  ecbnn::Stream stream(trainer.model());
  auto posterior = ecbnn::LabelPosterior::for_predictions(stream, pool);
  const Eigen::MatrixXd candidates = posterior.designs(stream, pool);

  const ecbnn::Sequences unseen = ecbnn::growing_circle(Domain::target, 50, 3);
  const Eigen::MatrixXd held_out = posterior.designs(stream, unseen);
  const auto percent_right = [&] {
    double right = 0;
    for (Index row = 0; row < held_out.rows(); ++row) {
      const Index truth = unseen.label(row / unseen.length, row % unseen.length);
      right += posterior.label(held_out.row(row)) == truth ? 1 : 0;
    }
    return 100 * right / static_cast<double>(held_out.rows());
  };
  const double before = percent_right();

  std::cout << std::fixed << std::setprecision(2) << "frame  simulated annotator  gain\n";
  const auto measure = [&](const mfed::Pick& pick) {
    const Index annotator = pick.fidelity.instrument;
    std::cout << std::setw(5) << pick.index << std::setw(21)
              << annotators.at(static_cast<std::size_t>(annotator)).name << std::setw(6)
              << pick.gain << '\n';
    return ask(annotator, pool.label(pick.index / pool.length, pick.index % pool.length));
  };
  const auto log =
      mfed::run(posterior, candidates, annotators, measure, {.budget = 30, .repeats = false});
  std::cout << log.picks.size() << " labels took held-out accuracy from " << before << "% to "
            << percent_right() << "%.\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
