#include <cmath>

#include "mfed/ecbnn/data/growing_circle.hpp"
#include "mfed/ecbnn/train/batch_part.hpp"
#include "support/finite_differences.hpp"
#include "support/reference.hpp"

namespace test::loss_test {

namespace ecbnn = mfed::ecbnn;
namespace detail = mfed::detail;
using Eigen::MatrixXd;
using mfed::Index;
using Var = mfed::Var<double>;
using Jet = mfed::TimeJet<double>;

TEST_CASE("The density's second derivative matches the reference") {
  const nlohmann::json cases = load_reference("pfde").at("second_derivative");
  REQUIRE(cases.size() == 3);
  for (const nlohmann::json& known : cases) {
    mfed::Tape<double> tape;
    const auto get = [&](const char* name) { return tape.constant(vector_of(known.at(name))); };
    const Jet mean{get("m"), get("dm"), get("d2m")};
    const Jet variance{get("s"), get("ds"), get("d2s")};
    const Var noise = (get("theta") - mean.value) / sqrt(variance.value);
    CHECK_THAT(detail::density_curvature(mean, log(variance), noise, 1).scalar(),
               WithinRel(known.at("f").get<double>(), 1e-12));
  }
}

TEST_CASE("The invariance quadrature matches the reference") {
  const nlohmann::json cases = load_reference("pfde").at("bound");
  REQUIRE(cases.size() == 6);
  for (const nlohmann::json& known : cases) {
    const bool decay = known.at("integrand") == "exp(-t/3)";
    double sum = 0;
    for (const auto [t, weight] :
         detail::invariance_nodes(known.at("alpha"), known.at("epsilon"))) {
      sum += weight * (decay ? std::exp(-t / 3) : t * std::exp(-t * t / 36));
    }
    CHECK_THAT(sum, WithinRel(known.at("value").get<double>(), 1e-10));
  }
  const detail::InvarianceRule<double> rule(10);
  CHECK_THAT(rule.weights.sum(), WithinAbs(1, 1e-14));
  CHECK_THAT(rule.shares.col(3).dot(Eigen::VectorXd::LinSpaced(10, 1, 10)),
             WithinAbs(6 * std::sqrt(-std::log(0.6)), 1e-13));
}

/// A user's own front end, small enough to difference every parameter.
ecbnn::FrontEnd<double> tiny_front_end(mfed::nn::Parameters<double>& parameters,
                                       const ecbnn::FrameShape& frame) {
  const mfed::nn::Linear layer(parameters, "layer", frame.size(), 4);
  const mfed::nn::BatchNorm norm(parameters, "norm", 2);
  return {2, 2, [=](const mfed::nn::Pass<double>& pass, const Var& x) {
            return norm(pass, tanh(layer(pass, x)));
          }};
}

/// One part's loss, as a function of the parameters.
struct Problem {
  explicit Problem(ecbnn::Method method)
      : model({.frame = {2},
               .classes = 2,
               .method = method,
               .chunk = 3,
               .width = 3,
               .particles = 2,
               .mean_gain = 3,
               .chunk_statistics = true},
              {}, 1, tiny_front_end),
        stage(detail::stage_at(0.6, method, options)) {
    stage.reversal = -1;
    part.cursors.resize(4);
    part.memory.setZero(network_of(model).memory_size(), 4);
    for (int step = 0; step < 2; ++step) {  // The second starts with a history.
      part.draw();
      part.set_pseudo_labels(pseudo_labels.data());
      loss();
      part.memory = part.next_memory;
    }
  }

  double loss() {
    part.differentiate();
    return part.losses.total / static_cast<double>(options.unroll);
  }

  static MatrixXd column(const std::vector<double>& values) {
    return Eigen::Map<const MatrixXd>(values.data(), std::ssize(values), 1);
  }

  ecbnn::Sequences source = ecbnn::growing_circle(ecbnn::Domain::source, 5, 1);
  ecbnn::Sequences target = ecbnn::growing_circle(ecbnn::Domain::target, 5, 1);
  ecbnn::TrainOptions options{.shards = 1,
                              .window = 10,
                              .unroll = 2,
                              .pairs = 2,
                              .weights = {.pfde = 1, .self_training = 1}};
  ecbnn::Model<double> model;
  mfed::nn::Parameters<double> critics{mfed::Rng(2)};
  mfed::nn::Parameters<double> source_encoder = model.parameters();
  detail::Objective<double> objective{critics, network_of(model)};
  detail::Decoder<double> decoder{critics, model.architecture()};
  std::vector<std::vector<float>> ways_back;
  detail::Stage stage;
  detail::StepInputs<double> inputs{model,   critics,   source_encoder, objective,
                                    decoder, ways_back, options,        stage};
  detail::BatchPart<double> part{source, target, inputs};
  MatrixXd pseudo_labels = Eigen::Vector2d(0.3, 0.7).replicate(1, 6);
};

TEST_CASE("The gradient of the whole loss matches finite differences") {
  for (const ecbnn::Method method : {ecbnn::Method::ecbnn, ecbnn::Method::cida}) {
    Problem problem(method);
    problem.loss();
    const ecbnn::Losses terms = problem.part.losses;
    CHECK(std::min({terms.label, terms.adversarial, terms.self_training}) > 0);
    CHECK((std::min({terms.kl, terms.pfde, terms.invariance}) > 0) ==
          (method == ecbnn::Method::ecbnn));
    const MatrixXd by_model = Problem::column(problem.part.gradient);
    const MatrixXd by_critics = Problem::column(problem.part.critic_gradient);
    Eigen::Map<MatrixXd> model(problem.model.parameters().values.data(), by_model.rows(), 1);
    Eigen::Map<MatrixXd> critics(problem.critics.values.data(), by_critics.rows(), 1);
    check_gradient([&] { return problem.loss(); }, model, by_model, {1e-6, 1e-6});
    check_gradient([&] { return problem.loss(); }, critics, by_critics, {1e-6, 1e-6});
  }
}

TEST_CASE("Reversal turns the encoder's adversarial gradient, and not the discriminator's") {
  Problem problem(ecbnn::Method::ecbnn);
  problem.stage.weights = {.label = 0, .kl = 0, .pfde = 0};
  problem.loss();
  const MatrixXd encoder = Problem::column(problem.part.gradient);
  const std::vector<double> critics = problem.part.critic_gradient;
  problem.stage.reversal = 0.5;
  problem.loss();
  CHECK(encoder.norm() > 1e-4);
  CHECK((Problem::column(problem.part.gradient) + 0.5 * encoder).norm() < 1e-14);
  CHECK(problem.part.critic_gradient == critics);
  CHECK(problem.part.losses.label + problem.part.losses.kl + problem.part.losses.pfde == 0);
}

TEST_CASE("The history from an earlier step counts, but as a constant") {
  Problem problem(ecbnn::Method::ecbnn);
  const double loss = problem.loss();
  const std::vector<double> gradient = problem.part.gradient;
  problem.part.memory *= 0.5;
  CHECK(problem.loss() != loss);
  // Only its numbers matter, and not the pass that made them.
  problem.part.memory *= 2;
  CHECK(problem.loss() == loss);
  CHECK(problem.part.gradient == gradient);
}

TEST_CASE("ADDA's second stage leaves the classifier alone") {
  Problem problem(ecbnn::Method::adda);
  REQUIRE(problem.stage.adapting);
  const MatrixXd gradient = Problem::column(problem.part.gradient);
  constexpr Index kHead = 2 * (3 * 3 + 3) + 2 * 3 + 2;
  constexpr Index kOffset = 4;  // The one matrix after the head.
  CHECK(gradient.middleRows(gradient.rows() - kOffset - kHead, kHead).norm() == 0);
  CHECK(gradient.norm() > 1e-4);
}

TEST_CASE("The residual holds true time derivatives, with the particle fixed") {
  // A long chunk makes one frame a small step, so second differences are derivatives.
  constexpr Index kSteps = 300;
  mfed::nn::Parameters<double> parameters;
  const detail::Surrogates<double> surrogates(parameters, {.chunk = kSteps, .mean_gain = 2}, 2, 4);
  const auto slot = [&](Index from_end, Index rows, Index cols) {
    return Eigen::Map<MatrixXd>(&parameters.values.back() + 1 - from_end, rows, cols);
  };
  mfed::Tape<double> tape;
  const mfed::nn::Pass<double> pass{&tape, &parameters};
  const Var history = tape.constant(Eigen::Vector2d(0.3, -0.8));
  const Var noise = tape.constant(Eigen::Vector4d(0.5, -1, 2, 0.1));
  const detail::Particles<double> made = surrogates.particles<Jet>(pass, history, noise, kSteps);
  const Eigen::VectorXd theta = made.offsets.value().col(100);
  const auto log_ratio = [&](Index t) {
    const Eigen::ArrayXd l = made.log_variance.value().col(t);
    const Eigen::ArrayXd r = theta - made.mean.value().col(t);
    // The weight network's matrices are the last to be added.
    const Eigen::VectorXd inner = slot(160, 16, 2) * history.value() + slot(128, 16, 1) +
                                  slot(112, 16, 1) * (static_cast<double>(t + 1) / kSteps) +
                                  slot(96, 16, 4) * theta + slot(32, 16, 1);
    return -(l + r.square() / l.exp()).sum() / 2 -
           (slot(16, 16, 1).array() * inner.array().tanh()).sum();
  };
  CHECK_THAT(made.residual.value()(100),
             WithinRel(log_ratio(99) - 2 * log_ratio(100) + log_ratio(101), 1e-4));
  CHECK(surrogates.particles(pass, history, noise, kSteps)
            .offsets.value()
            .isApprox(made.offsets.value()));
}

TEST_CASE("The teacher's labels are balanced to the source's classes") {
  MatrixXd labels{{0.9, 0.8, 0.7, 0.6}, {0.1, 0.2, 0.3, 0.4}};
  detail::balance_classes(labels, std::vector{0.25, 0.75});
  CHECK_THAT(labels.row(0).sum(), WithinAbs(1, 0.02));
  CHECK_THAT(labels.col(2).sum(), WithinAbs(1, 1e-12));
  CHECK(labels(0, 0) > labels(0, 3));
}

}  // namespace test::loss_test
