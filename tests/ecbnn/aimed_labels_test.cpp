/// @file
/// Labels that are aimed at the predictions, from annotators who make mistakes.
#include "ecbnn/drifts.hpp"
#include "support/catch.hpp"

namespace test::aimed_labels_test {

using namespace drifts;
using ecbnn::LabelPosterior;

/// A network that knows the classes as they were a fifth of a turn ago.
struct Outdated {
  Turning pool{200, 0.2, 0.2, 2};
  ecbnn::Model<double> model =
      trained(Turning(800, 0, 0, 1).cut(40), pool.whole(), ecbnn::Method::source_only);
  ecbnn::Stream<double> stream{model};
  LabelPosterior prior = LabelPosterior::for_predictions(stream, pool.whole());
  MatrixXd designs = prior.designs(stream, pool.whole());

  double right(const LabelPosterior& posterior) const {
    const std::vector<Index> said = posterior.labels(designs);
    return std::inner_product(said.begin(), said.end(), pool.labels.begin(), 0.0, std::plus{},
                              std::equal_to{}) /
           200;
  }
};

TEST_CASE("An annotator's mistakes are those that calibrate to its zeta") {
  std::vector<Index> truth;
  std::vector<Index> answers;
  for (Index i = 0; i < 400; ++i) {
    truth.push_back(i % 4);
    answers.push_back((i + (i < 120 ? 1 : 0)) % 4);
  }
  const mfed::detail::Mistakes mistakes(ecbnn::calibrate_zeta(truth, answers, 4), 4);
  CHECK_THAT(mistakes.hit, WithinAbs(0.7, 1e-9));
  CHECK_THAT(mistakes.miss, WithinAbs(0.1, 1e-9));
}

TEST_CASE("The gain is the expected change in the predictions, found by trying each answer") {
  Outdated scene;
  // The gain is of second order in the change, so it is exact only under a narrow prior.
  const mfed::detail::AimedLayer before(scene.stream, scene.pool.whole(),
                                        {.particles = 512, .spread = 0.2});
  std::vector<Index> frames(200);
  std::iota(frames.begin(), frames.end(), 0);
  std::ranges::sort(frames, {}, [&](Index i) {
    return scene.prior.probabilities(scene.designs.row(i)).maxCoeff();
  });
  for (const Index frame : {frames[0], frames[10], frames[40]}) {
    for (const double zeta : {0.3, 1.0}) {
      const mfed::detail::Mistakes mistakes(zeta, 2);
      double expected = 0;
      for (const Index answer : {0, 1}) {
        mfed::detail::AimedLayer after = before;
        after.observe(scene.designs.row(frame), answer, zeta);
        const double chance =
            std::lerp(mistakes.miss, mistakes.hit,
                      before.class_probabilities(scene.designs.row(frame)).probabilities()[answer]);
        for (Index i = 0; i < 200; ++i) {
          const Eigen::ArrayXd p = after.class_probabilities(scene.designs.row(i)).probabilities();
          const Eigen::ArrayXd q = before.class_probabilities(scene.designs.row(i)).probabilities();
          expected += chance * (p * (p / q).log()).sum() / 200;
        }
      }
      CHECK_THAT(before.gain(scene.designs.row(frame), zeta), WithinRel(expected, 0.15));
    }
  }
}

TEST_CASE("Labels mend the predictions despite mistakes, and fade back to the prior") {
  const Outdated scene;
  LabelPosterior posterior = scene.prior;
  const double zeta = 1 + (0.8 * std::log(0.8) + 0.2 * std::log(0.2)) / std::numbers::ln2;
  for (Index i = 0; i < 200; ++i) {
    const Index truth = mfed::detail::at(scene.pool.labels, i);
    posterior.observe(scene.designs.row(i), i % 5 == 0 ? 1 - truth : truth, zeta);
  }
  CHECK(scene.right(posterior) > scene.right(scene.prior) + 0.03);
  posterior.fade(0);
  CHECK(distance(posterior.probabilities(scene.designs.row(7)),
                 scene.prior.probabilities(scene.designs.row(7))) < 1e-12);
  CHECK_THAT(posterior.gain(scene.designs.row(7)),
             WithinRel(scene.prior.gain(scene.designs.row(7)), 1e-9));
  CHECK_THROWS_WITH(posterior.fade(1.5), says("1.5"));
}

}  // namespace test::aimed_labels_test
