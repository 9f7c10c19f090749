/// @file
/// Ten steps of ECBNN's training, drawing the batches included. See workloads/ecbnn_step.py.

#include <vector>

#include "benchmarks/ecbnn_problem.hpp"

namespace {

namespace ecbnn = mfed::ecbnn;

/// Saves one batch with its loss and gradient, which the peer must reproduce.
void save_one_batch(const benchmark::Run& run, const ecbnn::Sequences& data) {
  const ecbnn::Model<> model(benchmark::kDigitModel);
  const ecbnn::TrainOptions options;
  const ecbnn::LossWeights& weights = options.weights;
  mfed::nn::Parameters<float> critics;
  const mfed::detail::Objective<float> objective(critics, network_of(model));
  mfed::detail::Chunk<float> chunk;
  chunk.resize(network_of(model), 32, 32, 10);
  std::vector<mfed::detail::StreamCursor> cursors(64);
  mfed::Rng rng;
  const std::vector<std::vector<float>> unmoved;
  mfed::detail::Sampler<float>(data, data, unmoved, model, options).advance(chunk, cursors, rng);

  mfed::Tape<float> tape;
  std::vector<float> gradient(model.parameters().values.size());
  const mfed::nn::Pass<float> pass{&tape, &model.parameters(), gradient.data(), nullptr, &rng};
  const mfed::nn::Pass<float> critic{&tape, &critics};
  const auto encoded = mfed::detail::encode_chunk(
      network_of(model), pass, chunk, tape.constant(0, network_of(model).memory_size(), 64), true);
  mfed::detail::LossSum<float> loss{tape.constant(0)};
  mfed::detail::Objective<float>::add_labels(loss, weights, network_of(model), pass, chunk,
                                             encoded);
  objective.add_adversaries(loss, weights, 1, network_of(model), critic, chunk, encoded);
  objective.add_bayesian_terms(loss, weights, critic, encoded);
  tape.backward(loss.total);

  run.save("values", benchmark::as_column(model.parameters().values));
  run.save("critics", benchmark::as_column(critics.values));
  run.save("frames", chunk.frames.cast<double>());
  run.save("targets", chunk.targets.cast<double>());
  run.save("noise", chunk.noise.cast<double>());
  run.save("loss", Eigen::MatrixXd::Constant(1, 1, loss.losses.total));
  run.save("gradient", benchmark::as_column(gradient));
}

}  // namespace

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, [](const benchmark::Run& run) {
    ecbnn::Sequences data = ecbnn::sequences_of(run.load("ecbnn_frames"), 40, {}, {16, 16});
    data.label = [](mfed::Index sequence, mfed::Index /*time*/) { return sequence % 10; };
    ecbnn::Trainer<> trainer(data, data, benchmark::kDigitModel, {.steps = 100'000, .streams = 32});
    trainer.step();
    run.measure([&] {
      for (int step = 0; step < 10; ++step) {
        trainer.step();
      }
    });
    save_one_batch(run, data);
  });
}
