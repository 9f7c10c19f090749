#include "mfed/models/fit/fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "mfed/design/criteria/variance_criteria.hpp"
#include "mfed/design/table/table_engine.hpp"
#include "mfed/models/fit/diagnostics.hpp"
#include "support/catch.hpp"
#include "support/design.hpp"
#include "support/numeric.hpp"

namespace test::fit_test {

namespace detail = mfed::detail;
using Kernel = mfed::Stationary<>;
using Biased = mfed::BiasedProcess<Kernel>;

/// A user's kernel: parameters are a period and a variance.
struct Cosine {
  double period = 1;
  double variance = 1;

  VectorXd parameters() const { return vec({period, variance}); }
  void set_parameters(std::span<const double> values) {
    period = values[0];
    variance = values[1];
  }
  template <class T>
  static T evaluate(std::span<const T> values, const mfed::Point& a, const mfed::Point& b) {
    return values[1] * cos(2 * std::numbers::pi * (a[0] - b[0]) / values[0]);
  }
  double operator()(const mfed::Point& a, const mfed::Point& b) const {
    return evaluate<double>(std::array{period, variance}, a, b);
  }
};

VectorXd truth(const MatrixXd& x) {
  return (5 * x.col(0).array()).sin() * (1 + x.col(1).array());
}

VectorXd noise(mfed::Rng& rng, Index count, double sd) {
  return VectorXd::NullaryExpr(count, [&] { return rng.normal(0, sd); });
}

double rmse(const VectorXd& a, const VectorXd& b) {
  return std::sqrt((a - b).squaredNorm() / static_cast<double>(a.size()));
}

bool mentions(const std::vector<std::string>& notes, const std::string& text) {
  return std::ranges::any_of(
      notes, [&](const std::string& note) { return note.find(text) != std::string::npos; });
}

template <class K>
void check_gradient(const K& kernel, mfed::Rng& rng) {
  MatrixXd x = uniform(rng, 85, 2);  // More than one run of sites, and no whole number of tiles.
  x.row(84) = x.row(0);
  const detail::FitData data{
      x, uniform(rng, 85, 1), uniform(rng, 85, 1, 1, 3), {{0, 0, 8, false}, {1, 8, 77, true}}};
  const detail::Layout layout{kernel.parameters().size()};
  VectorXd at = uniform(rng, layout.block(2), 1, 0.3, 1);
  const detail::KernelFamily family(kernel, {});
  detail::Evidence<> evidence;
  const auto slope = [&] { return evidence.slope(family, {&family, &family}, data, at); };
  const VectorXd gradient = slope().gradient;
  for (Index j = 0; j < at.size(); ++j) {
    at[j] += 1e-6;
    const double above = slope().value;
    at[j] -= 2e-6;
    const double below = slope().value;
    at[j] += 1e-6;
    if (j != layout.block(0) + detail::Layout::kScale) {  // An unbiased source's is always 1.
      CHECK_THAT(gradient[j], WithinAbs((above - below) / 2e-6, 1e-6));
    }
  }
}

TEST_CASE("the gradient of the evidence matches finite differences") {
  mfed::Rng rng(1);
  for (int shape = 0; shape < 4; ++shape) {
    check_gradient(Kernel{{1, 1}, 1, static_cast<mfed::KernelShape>(shape)}, rng);
  }
  check_gradient(Kernel{} * Cosine{} + mfed::White{} + mfed::DotProduct{}, rng);
}

TEST_CASE("BFGS finds the top of a curved ridge") {
  const auto ridge = [](const VectorXd& p) {
    const double gap = p[1] - p[0] * p[0];
    return detail::ValueAndGradient{-100 * gap * gap - std::pow(1 - p[0], 2),
                                    vec({400 * gap * p[0] + 2 * (1 - p[0]), -200 * gap})};
  };
  const detail::Optimum optimum = detail::maximise_bfgs(ridge, {vec({-1.2, 1})}, 1e-12);
  CHECK(optimum.converged);
  CHECK(distance(optimum.point, vec({1, 1})) < 1e-4);
}

TEST_CASE("a fit finds the noise, an idle input and an unknown zeta") {
  mfed::Rng rng(2);
  const MatrixXd x = uniform(rng, 240, 3);
  mfed::Instruments instruments{{.zeta = 1}, {.zeta = 1}};
  Process model{{{1, 1, 1}}};
  model.observe(x.topRows(120), truth(x.topRows(120)) + noise(rng, 120, 0.05), {1, 0});
  model.observe(x.bottomRows(120), truth(x.bottomRows(120)) + noise(rng, 120, 0.2), {1, 1});
  const mfed::FitSummary summary = mfed::fit(model, x, instruments, {.unknown_zetas = {1}});
  CHECK(summary.converged);
  CHECK_THAT(std::sqrt(model.noise_variance()), WithinRel(0.05, 0.25));
  CHECK_THAT(instruments[1].zeta, WithinRel(1.0 / 16, 0.45));
  CHECK(instruments[0].zeta == 1);
  CHECK(model.observations().fidelities.back().zeta == instruments[1].zeta);
  CHECK(model.kernel().lengthscale[2] > 10 * model.kernel().lengthscale[0]);
  CHECK(mfed::diagnose(model).notes.empty());
}

TEST_CASE("the evidence tells a smooth function from a rough one") {
  const VectorXd x = VectorXd::LinSpaced(120, 0, 6);
  for (const auto shape : {mfed::KernelShape::squared_exponential, mfed::KernelShape::matern12}) {
    mfed::Rng rng(9);
    Process model{{}, {.noise_variance = 1e-4}};  // Unknown noise could pass for roughness.
    model.observe(x, VectorXd(Process{{0.5, 1, shape}}.sample(x, 1, rng)) + noise(rng, 120, 0.01));
    mfed::fit(model, x, {.fixed_noise = true, .choose_shape = true});
    CHECK(model.kernel().shape == shape);
  }
}

TEST_CASE("given values stay fixed, and a stopped fit changes nothing") {
  mfed::Rng rng(3);
  const MatrixXd x = uniform(rng, 30, 2);
  Process model{{{0.77, 9}, 1.5}, {.noise_variance = 0.02, .prior_mean = 3}};
  model.observe(x, truth(x));
  const double before = model.log_evidence();
  CHECK(mfed::fit(model, x, {.on_progress = [](const auto& done) { return done.evaluations < 5; }})
            .stopped);
  CHECK(model.log_evidence() == before);
  const auto summary = mfed::fit(model, x,
                                 {.fixed_parameters = {0, 2},
                                  .fixed_noise = true,
                                  .fixed_mean = true,
                                  .max_observations = 25});
  CHECK(model.kernel().lengthscale[0] == 0.77);
  CHECK(model.kernel().variance == 1.5);
  CHECK(model.noise_variance() == 0.02);
  CHECK(model.prior_mean() == 3);
  CHECK(model.log_evidence() > before);
  CHECK(model.size() == 30);
  CHECK(mentions(summary.notes, "25 of the 30"));
  CHECK_THROWS_WITH(mfed::fit(model, x, {.fixed_parameters = {3}}),
                    says("holds 3, but there are 3"));
  CHECK_THROWS_WITH(mfed::fit(model, x, {.unknown_zetas = {0}}), says("0 instruments"));
  CHECK_THROWS_WITH(mfed::fit(model, MatrixXd(0, 2)), says("at least one candidate"));
}

TEST_CASE("a fit takes const instruments, and refuses positions that mean nothing") {
  const MatrixXd x = VectorXd::LinSpaced(5, 0, 1);
  const mfed::Instruments two{{}, {}};
  Biased model{{}, {{.instrument = 1}}};
  CHECK(mfed::fit(model, x, two).converged);
  CHECK_THROWS_WITH(mfed::fit(model, x, two, {.unknown_zetas = {1}}), says("must not be const"));
  CHECK_THROWS_WITH(mfed::fit(model, x, two, {.fixed_biases = {0}}), says("fixed_biases holds 0"));
  model = {{}, {{.instrument = 2}}};
  CHECK_THROWS_WITH(mfed::fit(model, x, two), says("a bias for instrument 2"));
}

TEST_CASE("a user's kernel is fitted through autodiff") {
  mfed::Rng rng(4);
  const VectorXd x = uniform(rng, 40, 1, 0, 5);
  mfed::GaussianProcess model{Cosine{.period = 2.6}};
  model.observe(x,
                VectorXd(3 * (2 * std::numbers::pi / 2.3 * x.array()).sin()) + noise(rng, 40, 0.1));
  mfed::fit(model, x);
  CHECK_THAT(model.kernel().period, WithinAbs(2.3, 0.02));
}

/// A user's model of a positive outcome, whose logarithm is a Gaussian process.
class LogModel {
 public:
  void observe(const mfed::Point& x, double y, mfed::Fidelity fidelity) {
    logs_.observe(x, std::log(y), fidelity);
  }
  double gain(const mfed::Point& x, mfed::Fidelity fidelity) const {
    return logs_.gain(x, fidelity);
  }

  // These four make it a FittableModel.
  mfed::Hyperparameters<mfed::Matern52> hyperparameters() const { return logs_.hyperparameters(); }
  mfed::Observations observations() const { return logs_.observations(); }
  mfed::Index size() const { return logs_.size(); }
  void reset(const mfed::Hyperparameters<mfed::Matern52>& values, const mfed::Observations& seen) {
    logs_.reset(values, seen);
  }

 private:
  mfed::GaussianProcess<mfed::Matern52> logs_{mfed::Matern52{}};
};

/// A user's model with none of ours inside.
struct Notebook {
  mfed::Hyperparameters<Kernel> values{};
  mfed::Observations readings{};

  mfed::Hyperparameters<Kernel> hyperparameters() const { return values; }
  mfed::Observations observations() const { return readings; }
  Index size() const { return readings.outcomes.size(); }
  void reset(const mfed::Hyperparameters<Kernel>& fitted, const mfed::Observations& seen) {
    *this = {fitted, seen};
  }
};

static_assert(mfed::FittableModel<LogModel> && !mfed::FittableModel<Opaque>);

TEST_CASE("a user's model is fitted, and refitted during a run") {
  mfed::Rng rng(11);
  const MatrixXd x = uniform(rng, 60, 2);
  const VectorXd logs = truth(x) + noise(rng, 60, 0.1);
  const mfed::Instruments instruments{{}};
  LogModel model;
  mfed::run(model, x, instruments,
            [&](const mfed::Pick& pick) { return std::exp(logs[pick.index]); },
            {.count = 60, .repeats = false, .on_progress = mfed::Refit(10, model, x, instruments)});
  CHECK_THAT(std::sqrt(model.hyperparameters().noise_variance), WithinRel(0.1, 0.3));

  Notebook own{.readings = model.observations()};
  mfed::fit(own, x);
  CHECK(own.values.kernel.parameters() == model.hyperparameters().kernel.parameters());
  own.values.biases = {{.instrument = 0}, {.instrument = 0}};
  CHECK_THROWS_WITH(mfed::fit(own, x), says("have one bias only"));
  own.values.biases.pop_back();
  CHECK_THROWS_WITH(model.reset(own.values, own.readings), says("this model takes none"));
  CHECK(model.size() == 60);
}

TEST_CASE("no choice depends on a unit or an origin, from no observations upward") {
  mfed::Rng rng(5);
  const MatrixXd x = uniform(rng, 40, 2);
  const VectorXd cheap = 0.7 * truth(x) + 0.2 * x.col(1);
  const auto study = [&](double input, double expensive_unit, double cheap_unit, double origin,
                         double money) {
    MatrixXd candidates = x;
    candidates.col(0) = x.col(0).array() * input + origin;
    mfed::Instruments instruments{{.cost = money}, {.cost = money / 8}};
    Biased model{{{1, 1}}, {{.instrument = 1}}};
    const mfed::FitOptions fitting{.unknown_zetas = {1}};
    mfed::fit(model, candidates, instruments, fitting);
    const auto measure = [&](const mfed::Pick& pick) {
      return origin + (pick.fidelity.instrument == 0 ? expensive_unit * truth(x)[pick.index]
                                                     : cheap_unit * cheap[pick.index]);
    };
    const auto log =
        mfed::run(model, candidates, instruments, measure,
                  {.count = 22,
                   .repeats = false,
                   .on_progress = mfed::Refit(4, model, candidates, instruments, fitting)},
                  mfed::VarianceReduction{});
    CHECK(rmse((model.predict(candidates).mean.array() - origin) / expensive_unit, truth(x)) < 0.3);
    return experiments(log);
  };
  CHECK(study(1, 1, 1, 0, 1) == study(1e6, 1e3, 1e-2, 50, 37));
}

TEST_CASE("a biased source is used if it is related, and ignored if it is not") {
  mfed::Rng rng(6);
  const MatrixXd x = uniform(rng, 80, 2);
  const auto fitted = [&](const VectorXd& cheap) {
    mfed::Instruments instruments{{.name = "expensive"}, {.name = "cheap"}};
    Biased model{{{1, 1}}, {{.instrument = 1}}};
    model.observe(x.topRows(8), truth(x.topRows(8)), {1, 0});
    model.observe(x, cheap, {1, 1});
    const mfed::FitSummary summary = mfed::fit(model, x, instruments, {.unknown_zetas = {1}});
    CHECK(summary.trust.at(0).pairs == 8);
    CHECK(!mentions(mfed::diagnose(model).notes, "biased"));
    return std::pair(summary, rmse(model.predict(x).mean, truth(x)));
  };
  Process alone{{{1, 1}}};
  alone.observe(x.topRows(8), truth(x.topRows(8)));
  mfed::fit(alone, x);
  const double error_alone = rmse(alone.predict(x).mean, truth(x));

  const auto [related, error] = fitted((100 - 40 * truth(x).array()).matrix() + noise(rng, 80, 2));
  CHECK(related.trust[0].correlation < -0.95);
  CHECK(error < 0.5 * error_alone);
  const auto [unrelated, error_unrelated] = fitted(noise(rng, 80, 1));
  CHECK(mentions(unrelated.notes, "\"cheap\" seems to say nothing"));
  CHECK(error_unrelated < 1.5 * error_alone);
}

TEST_CASE("a biased source with a given zeta may be in any unit") {
  mfed::Rng rng(10);
  const MatrixXd x = uniform(rng, 30, 2);
  const VectorXd cheap = truth(x) + noise(rng, 30, 0.1);
  const auto mean_with = [&](double unit) {
    Biased model{{{1, 1}}, {{.instrument = 1}}};
    model.observe(x.topRows(8), truth(x.topRows(8)), {1, 0});
    model.observe(x, VectorXd(unit * cheap), {0.5, 1});
    mfed::fit(model, x);
    return model.predict(x).mean;
  };
  CHECK(distance(mean_with(1), mean_with(1e-3)) < 1e-4);
}

TEST_CASE("equal readings and constant inputs fit to something finite") {
  MatrixXd x = MatrixXd::Constant(6, 2, 4);
  x.col(0) = VectorXd::LinSpaced(6, 0, 1);
  Process model{{{1, 1}}};
  model.observe(x.topRows(4), VectorXd::Constant(4, 7));
  mfed::fit(model, x);
  CHECK(distance(model.predict(x).mean, VectorXd::Constant(6, 7)) < 1e-6);
  CHECK(mfed::suggest(model, x, {{}}).index == 5);
}

TEST_CASE("leave-one-out predictions equal refits without each reading") {
  mfed::Rng rng(7);
  const MatrixXd x = uniform(rng, 27, 2);
  Process model{{0.4}, {.prior_mean = 0.3}};
  const Process prior = model;
  model.observe(x, truth(x), 0.5);
  const mfed::Diagnostics checks = mfed::diagnose(model);
  for (const Index left : {0, 13, 26}) {
    Process others = prior;
    for (Index i = 0; i < 27; ++i) {
      if (i != left) {
        others.observe(x.row(i), truth(x)[i], 0.5);
      }
    }
    CHECK_THAT(checks.left_out.mean[left], WithinAbs(others.predict(x.row(left)).mean[0], 1e-9));
    CHECK_THAT(checks.left_out.variance[left],
               WithinAbs(others.reading_variance(x.row(left), 0.5)[0], 1e-9));
  }
  CHECK(mfed::diagnose(prior).instruments.empty());
}

TEST_CASE("the diagnostics see overconfidence, an offset and a scale") {
  mfed::Rng rng(8);
  const MatrixXd x = uniform(rng, 90, 2);
  const auto notes = [&](double scale, double offset, double sd, bool refit) {
    mfed::Instruments instruments{{.name = "expensive"}, {.name = "cheap", .zeta = 0.5}};
    Process model{{{0.5, 2}, 2}, {.noise_variance = 0.0025}};
    model.observe(x.topRows(20), truth(x.topRows(20)) + noise(rng, 20, sd), {1, 0});
    model.observe(x.bottomRows(70),
                  (scale * truth(x.bottomRows(70)).array() + offset).matrix() + noise(rng, 70, sd),
                  {0.5, 1});
    if (refit) {
      mfed::fit(model, x, instruments);
    }
    return mfed::diagnose(model, instruments).notes;
  };
  CHECK(notes(1, 0, 0.05, true).empty());
  CHECK(mentions(notes(1, 0, 0.4, false), "overconfident"));
  CHECK(mentions(notes(1, 0.5, 0.05, true), "\"cheap\" differ from the others by an offset"));
  CHECK(mentions(notes(1.6, 0, 0.05, true), "\"cheap\" differ from the others by a scale"));
}

}  // namespace test::fit_test
