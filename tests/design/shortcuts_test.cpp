/// @file
/// The shortcuts of large tables and long plans give what scoring everything anew gives.
#include <algorithm>
#include <vector>

#include "mfed/design/criteria/averaged.hpp"
#include "mfed/design/table/table_engine.hpp"
#include "mfed/models/gaussian/biased_process.hpp"
#include "mfed/models/gaussian/mixture.hpp"
#include "support/catch.hpp"
#include "support/design.hpp"
#include "support/numeric.hpp"

namespace test::shortcuts_test {

using Biased = mfed::BiasedProcess<mfed::Stationary<>>;

/// The engine knows nothing of this criterion, so it takes no shortcut.
struct Exhaustive : mfed::InformationGain {};

const mfed::Instruments kInstruments{
    {.zeta = 0.3, .cost = 1}, {.cost = 3}, {.zeta = 0.5, .cost = 2}};

Biased biased(double length, double noise, Index observations, mfed::Rng& rng) {
  Biased model{
      {length},
      {{.instrument = 0, .discrepancy = {2 * length, 0.2}, .scale = -0.8, .pairs_wanted = 1}},
      {.noise_variance = noise}};
  for (const Index k : {0, 1}) {
    model.observe(uniform(rng, observations / 2, 3), uniform(rng, observations / 2, 1), {1, k});
  }
  return model;
}

TEST_CASE("landmarks bound the squared covariances of any signal, before and after readings") {
  mfed::Rng rng(1);
  Process model{{GENERATE(0.4, 1.5)}};
  const MatrixXd points = uniform(rng, 301, 3);
  VectorXd weights = uniform(rng, 301, 1, 0, 3);
  weights[5] = 0;
  const auto found = mfed::detail::choose_landmarks(model.covariance(points), weights, 99, 0.01);
  REQUIRE(found);
  for (int round = 0; round < 3; ++round) {
    const MatrixXd designs = uniform(rng, 70, 3, -0.5, 1.5);
    const VectorXd exact = model.covariance(designs, points).cwiseAbs2().lazyProduct(weights);
    const VectorXd bound =
        found->rest * model.predict(designs).variance +
        mfed::detail::quadratic_forms(
            model.covariance(designs, mfed::detail::gather(points, found->rows)), found->form);
    CHECK((bound - exact).minCoeff() >= 0);
    CHECK(bound.mean() <= 1.5 * exact.mean() + found->rest);
    model.observe(uniform(rng, 10, 3), VectorXd::Zero(10));
  }
}

/// Each pick must have the best rate of a table that is scored anew.
template <class M, class C>
void check_anew(M model, const MatrixXd& candidates, const C& criterion, Index count) {
  const std::vector<mfed::Fidelity> fidelities{{0.3, 0}, {1, 1}, {0.5, 2}};
  const mfed::Plan plan = mfed::plan(model, candidates, kInstruments, {.count = count}, criterion);
  REQUIRE(std::ssize(plan.picks) == count);
  for (const mfed::Pick& pick : plan.picks) {
    const MatrixXd gains = criterion.prepare(model, candidates)(candidates, fidelities).value;
    CHECK_THAT(pick.gain, WithinRel(gains(pick.index, pick.fidelity.instrument), 1e-7));
    const double best =
        gains.colwise().maxCoeff().cwiseQuotient(vec({1, 3, 2}).transpose()).maxCoeff();
    CHECK((pick.calibrates || pick.rate >= best * (1 - 1e-7)));
    model.anticipate(pick.design, pick.fidelity);
  }
}

TEST_CASE("a large table is planned by variance as if it were scored anew") {
  mfed::Rng rng(2);
  const MatrixXd candidates = uniform(rng, 4000, 3);
  const mfed::VarianceReduction criterion{uniform(rng, 1000, 3), uniform(rng, 1000, 1)};
  // Landmarks serve for the first length. For the others they wear out, or are of no use.
  check_anew(biased(GENERATE(0.8, 0.15, 0.03), 0.01, 20, rng), candidates, criterion, 7);
}

TEST_CASE("a mixture is planned by variance as if it were scored anew") {
  mfed::Rng rng(3);
  const mfed::Mixture<Biased> mixture{{biased(0.9, 0.01, 10, rng), biased(0.5, 0.1, 10, rng)},
                                      vec({1, 2})};
  const mfed::Averaged criterion{mfed::VarianceReduction{uniform(rng, 1000, 3)}};
  check_anew(mixture, uniform(rng, GENERATE(60, 4000), 3), criterion, 5);
}

TEST_CASE("a pruned plan with a biased instrument equals an exhaustive one") {
  mfed::Rng rng(GENERATE(4U, 5U, 6U));
  const Biased model = biased(rng.uniform(0.1, 0.6), std::pow(10, rng.uniform(-6, 0)), 400, rng);
  const MatrixXd candidates = uniform(rng, 1500, 3, -0.2, 1.2);
  const mfed::Options options{.budget = 15, .repeats = rng.below(2) == 0};
  const mfed::Plan pruned = mfed::plan(model, candidates, kInstruments, options);
  const mfed::Plan dense = mfed::plan(model, candidates, kInstruments, options, Exhaustive{});
  CHECK(experiments(pruned) == experiments(dense));
  CHECK(pruned.gain == dense.gain);
}

TEST_CASE("a copy's later readings do not tighten the bounds of the original") {
  mfed::Rng rng(7);
  Process model{{0.3}, {.noise_variance = 1e-4}};
  model.observe(uniform(rng, 400, 2, 0, 0.05), VectorXd::Zero(400));
  const MatrixXd designs = uniform(rng, 50, 2);
  const VectorXd floor = VectorXd::Constant(50, 0.9);
  Process copy = model;
  copy.observe(designs, VectorXd::Zero(50));
  CHECK(copy.variance_above(designs, floor).maxCoeff() < 0.9);
  const VectorXd exact = model.predict(designs).variance;
  const VectorXd bound = model.variance_above(designs, floor);
  for (Index i = 0; i < 50; ++i) {
    CHECK((exact[i] >= 0.9 ? bound[i] == exact[i] : bound[i] >= exact[i] && bound[i] < 0.9));
  }
}

TEST_CASE("among candidates that are nearly all tied, pruning finds the first of the best") {
  mfed::Rng rng(8);
  Process model{{GENERATE(0.002, 0.004, 0.008)}};
  model.observe(uniform(rng, 400, 2), VectorXd::Zero(400));
  const MatrixXd candidates = uniform(rng, 3000, 2);
  CHECK(mfed::suggest(model, candidates, kInstruments).index ==
        mfed::suggest(model, candidates, kInstruments, {}, Exhaustive{}).index);
}

template <class M>
void check_long_plan(const M& model, const MatrixXd& candidates) {
  const mfed::Plan merged = mfed::plan(model, candidates, kInstruments, {.count = 150});
  const mfed::Plan whole =
      mfed::plan(model, candidates, kInstruments, {.count = 150}, Exhaustive{});
  CHECK(experiments(merged) == experiments(whole));
  CHECK_THAT(merged.gain, WithinRel(whole.gain, 1e-9));
}

TEST_CASE("merging repeats does not change a long plan") {
  mfed::Rng rng(9);
  const MatrixXd candidates = uniform(rng, 6, 3);
  check_long_plan(Process{{0.5}}, candidates);
  check_long_plan(biased(0.5, 0.1, 4, rng), candidates);
  check_long_plan(
      mfed::Mixture<Biased>{{biased(0.9, 0.1, 4, rng), biased(0.5, 0.2, 4, rng)}, vec({1, 1})},
      candidates);

  Process repeated{{0.5}};
  repeated.observe(candidates.replicate(5, 1), uniform(rng, 30, 1), 0.7);
  const mfed::Prediction before = repeated.predict(candidates);
  CHECK(merge_repeats(mfed::detail::ForPlanning{}, repeated));
  CHECK(repeated.size() == 6);
  CHECK(distance(repeated.predict(candidates).mean, before.mean) < 1e-12);
  CHECK(distance(repeated.predict(candidates).variance, before.variance) < 1e-12);
}

}  // namespace test::shortcuts_test
