/// @file
/// The snippets of docs/ecbnn.md. Change both together.
#include <algorithm>
#include <filesystem>
#include <vector>

#include "mfed/ecbnn.hpp"
#include "mfed/io/ecbnn.hpp"
#include "support/catch.hpp"
#include "support/numeric.hpp"

namespace test::manual_test {

/// Two sequences of 40 frames. The first lies about -1, and the second about 1.
MatrixXd two_clusters(mfed::Rng& rng) {
  MatrixXd frames = uniform(rng, 2, 80, 0.5, 1.5);
  frames.leftCols(40) *= -1;
  return frames;
}

TEST_CASE("The manual's classifier is trained, saved, loaded and streamed") {
  mfed::Rng rng(1);
  const MatrixXd source = two_clusters(rng);
  const MatrixXd target = two_clusters(rng);
  const std::vector<Index> labels{0, 1};
  const mfed::ecbnn::Architecture architecture{.width = 8};
  const mfed::ecbnn::TrainOptions options{.steps = 40, .rate = 0.01, .streams = 4};
  Index frames = 0;
  Index right = 0;
  const auto read_frame = [&](VectorXd& frame) {
    frame = target.col(40 + frames);
    return ++frames <= 15;
  };
  const auto act = [&](Index label, const auto& probabilities, float disagreement) {
    right += label == 1 && probabilities(1) > 0.5 && disagreement < 0.7 ? 1 : 0;
  };

  namespace ecbnn = mfed::ecbnn;

  ecbnn::Trainer trainer(ecbnn::sequences_of(source, 40, labels), ecbnn::sequences_of(target, 40),
                         architecture, options);
  trainer.run();
  ecbnn::save(trainer.model(), "model.ecbnn");

  const ecbnn::Model model = ecbnn::load_model("model.ecbnn");
  ecbnn::Stream stream(model);
  for (Eigen::VectorXd frame; read_frame(frame);) {
    const auto answer = stream.push(frame);
    act(answer.label(), answer.probabilities, answer.disagreement(0));
    stream.prepare();
  }
  std::filesystem::remove("model.ecbnn");
  CHECK(right == 15);
}

TEST_CASE("The manual's front end is passed again on loading") {
  namespace ecbnn = mfed::ecbnn;
  mfed::Rng rng(1);
  const ecbnn::Sequences source = ecbnn::sequences_of(two_clusters(rng), 40, {0, 1});
  const ecbnn::Sequences target = ecbnn::sequences_of(two_clusters(rng), 40);

  const auto own = [](mfed::nn::Parameters<float>& parameters, const ecbnn::FrameShape& frame) {
    const mfed::nn::Linear layer(parameters, "own", frame.size(), 64, {.leak = 0});
    return ecbnn::FrontEnd<float>{.channels = 16, .positions = 4, .apply = layer};
  };
  ecbnn::Trainer<> trainer(source, target, {}, {}, own);
  ecbnn::save(trainer.model(), "model.ecbnn");
  const ecbnn::Model model = ecbnn::load_model("model.ecbnn", own);
  CHECK(std::ranges::equal(model.parameters().values, trainer.model().parameters().values));
  CHECK_THROWS_WITH(ecbnn::load_model("model.ecbnn"), says("front end"));
  std::filesystem::remove("model.ecbnn");
}

TEST_CASE("The manual's trainer takes a changed setting") {
  namespace ecbnn = mfed::ecbnn;
  mfed::Rng rng(1);
  const ecbnn::Sequences source = ecbnn::sequences_of(two_clusters(rng), 40, {0, 1});
  const ecbnn::Sequences target = ecbnn::sequences_of(two_clusters(rng), 40);

  ecbnn::TrainOptions options = ecbnn::options_for(source.shape);
  options.seed = 7;
  ecbnn::Trainer trainer(source, target, ecbnn::architecture_for(source.shape), options);
  CHECK(trainer.checkpoint().options.seed == 7U);
}

}  // namespace test::manual_test
