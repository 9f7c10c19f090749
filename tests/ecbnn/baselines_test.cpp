/// @file
/// The baselines that adapt in a stream, DSAN, and self-training's class shares.
#include "ecbnn/drifts.hpp"
#include "support/catch.hpp"

namespace test::baselines_test {

using namespace drifts;

TEST_CASE("The discrepancy is its double sum over five kernels") {
  mfed::Rng rng(1);
  const MatrixXd all = uniform(rng, 3, 7);
  const auto square = [&](Index k) { return (all.col(k / 7) - all.col(k % 7)).squaredNorm(); };
  double width = 1e-3;
  for (Index k = 0; k < 49; ++k) {
    width += square(k) / 49;
  }
  const auto sign = [](Index i) { return i < 4 ? 1.0 / 4 : -1.0 / 3; };
  double expected = 0;
  for (Index k = 0; k < 49; ++k) {
    for (const double factor : {0.25, 0.5, 1.0, 2.0, 4.0}) {
      expected += sign(k / 7) * sign(k % 7) * std::exp(-square(k) / width / factor) / 5;
    }
  }
  mfed::Tape<double> tape;
  CHECK_THAT(mfed::detail::mean_discrepancy(tape.constant(all.leftCols(4)),
                                            tape.constant(all.rightCols(3)))
                 .scalar(),
             WithinRel(expected, 1e-10));
}

TEST_CASE("Running statistics follow a shift that source-only training cannot") {
  const ecbnn::Sequences source = Turning(800, 0, 0, 1).cut(40);
  Turning shifted(1500, 0, 0, 2);
  shifted.frames.row(0) += VectorXd::LinSpaced(1500, 0, 4).transpose();
  const auto with = [&](ecbnn::Method method) {
    return score(trained(source, shifted.whole().part(1, 0, 200), method), shifted.whole());
  };
  const double alone = with(ecbnn::Method::source_only);
  CHECK(alone < 0.85);
  CHECK(with(ecbnn::Method::running_norm) > 0.95);
}

TEST_CASE("EDA's steps bring a shifted target's logits to the source's") {
  const MatrixXd source = Turning(32, 0, 0, 1).frames;
  const std::vector<Index> classes = Turning(32, 0, 0, 1).labels;
  MatrixXd labels = MatrixXd::Zero(2, 32);
  for (Index i = 0; i < 32; ++i) {
    labels(mfed::detail::at(classes, i), i) = 1;
  }
  MatrixXd target = source;
  target.row(2).array() += 6;  // A feature that says nothing, but which the head has weight on.
  MatrixXd head{{1, 0, 0.4, 0, 0}, {-1, 0, -0.4, 0, 0}};
  mfed::Tape<double> tape;
  for (int stage = 0; stage < 30; ++stage) {
    mfed::detail::adapt_head<double>(tape, head, {source.data(), 4, 32}, {labels.data(), 2, 32},
                                     {target.data(), 4, 32}, 1);
  }
  CHECK(std::abs(head(0, 2) - head(1, 2)) < 0.1);
  CHECK(head(0, 0) - head(1, 0) > 1.5);
}

TEST_CASE("Adapting batch norm ends at the stream's own mean and variance") {
  mfed::nn::Parameters<double> parameters;
  const mfed::nn::BatchNorm norm(parameters, "norm", 1);
  std::vector<double> running = parameters.statistics;
  MatrixXd answer;
  for (int t = 0; t < 3000; ++t) {
    mfed::Tape<double> tape;
    const mfed::nn::Pass<double> pass{
        .tape = &tape, .parameters = &parameters, .running = running.data(), .adaptation = 0.01};
    // Two pixels, from 4, 6, 8 and 10: the mean is 7 and the variance 5.
    answer = norm(pass, tape.constant(t % 2 == 0 ? vec({4, 6}) : vec({8, 10}))).value();
  }
  CHECK(distance(answer, vec({1, 3}) / std::sqrt(5)) < 0.01);
}

TEST_CASE("T3A classifies by the sum of each class's surest features") {
  const ecbnn::Model<double> model =
      trained(Turning(800, 0, 0, 1).cut(40), Turning(40, 0, 0, 1).whole(), ecbnn::Method::t3a);
  ecbnn::Architecture plain = model.architecture();
  plain.method = ecbnn::Method::source_only;
  ecbnn::Model<double> network(plain, model.scaling());
  network.parameters() = model.parameters();
  const MatrixXd frames = Turning(15, 0.1, 0.1, 2).frames;  // Too few for any to be dropped.
  ecbnn::Stream<double> stream(network);
  const ecbnn::Prediction<double> said = stream.push(frames);
  MatrixXd templates = MatrixXd::Map(
      network.parameters().values.data() + network_of(network).output().weight.offset, 2, 8);
  templates.rowwise().normalize();
  for (Index t = 0; t < 15; ++t) {
    templates.row(said.label(t)) += said.features.col(t).normalized();
  }
  templates.rowwise().normalize();
  const VectorXd odds = product(templates, said.features.col(14)).array().exp();
  CHECK(distance(ecbnn::Stream<double>(model).push(frames).probabilities.col(14),
                 odds / odds.sum()) < 1e-9);
}

TEST_CASE("DSAN learns to rebuild its frames, and reads the domain") {
  const Turning data(800, 0, 0, 1);
  ecbnn::Trainer<double> trainer(data.cut(40), Turning(800, 0.1, 0.1, 2).cut(40),
                                 {.method = ecbnn::Method::dsan, .width = 12},
                                 {.steps = 150, .rate = 0.01, .streams = 4, .shards = 1});
  const double first = trainer.step().losses.reconstruction;
  double last = first;
  trainer.run(
      [&](const ecbnn::Progress& progress) { return last = progress.losses.reconstruction, true; });
  CHECK(last < 0.6 * first);
  const auto answers = [&](ecbnn::Domain domain) -> MatrixXd {
    return ecbnn::Stream(trainer.model(), {.domain = domain}).push(data.frames).probabilities;
  };
  CHECK(distance(answers(ecbnn::Domain::source), answers(ecbnn::Domain::target)) > 1e-3);
}

TEST_CASE("Self-training does not teach a common class's surplus as another class") {
  const auto objects = [](Index every, std::uint64_t seed) {
    mfed::Rng rng(seed);
    MatrixXd frames(2, 1000);
    mfed::detail::fill_normal(frames.data(), frames.size(), rng);
    std::vector<Index> labels;
    for (Index i = 0; i < 200; ++i) {
      labels.push_back(i % every == 0 ? 1 : 0);
      frames.middleCols(5 * i, 5).row(0).array() += i % every == 0 ? 1.5 : -1.5;
    }
    return ecbnn::sequences_of(frames, 5, labels);
  };
  for (const ecbnn::Method method : {ecbnn::Method::ecbnn, ecbnn::Method::source_only}) {
    ecbnn::Trainer<double> trainer(
        objects(2, 1), objects(8, 2), {.method = method, .width = 8, .particles = 2},
        ecbnn::with_self_training(
            {.steps = 400, .rate = 0.01, .streams = 8, .shards = 1, .pairs = 32}));
    trainer.run();
    CHECK(score(trainer.model(), objects(8, 3)) > 0.95);
  }
}

}  // namespace test::baselines_test
