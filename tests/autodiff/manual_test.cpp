/// @file
/// The snippets of docs/autodiff.md. Change both together.
#include <cmath>
#include <vector>

#include "mfed/autodiff.hpp"
#include "support/catch.hpp"
#include "support/numeric.hpp"

namespace test::manual_test {

TEST_CASE("the manual's Hessian is that of the closed form") {
  const auto f = []<class T>(const mfed::Vector<T>& x) -> T { return exp(x[0]) * x.squaredNorm(); };
  const auto result = mfed::hessian(f, Eigen::Vector2d{0.5, 2});
  CHECK(distance(result.hessian, std::exp(0.5) * MatrixXd{{8.25, 4}, {4, 2}}) < 1e-12);
}

TEST_CASE("the manual's training loop takes a step down the gradient") {
  struct Batch {
    Eigen::MatrixXd inputs;
    Eigen::MatrixXd one_hot;
  };
  const std::vector<Batch> batches{{MatrixXd::Identity(2, 2), MatrixXd::Identity(2, 2)}};
  MatrixXd weights = MatrixXd::Zero(2, 2);
  MatrixXd gradient = weights;

  mfed::Tape<double> tape;
  for (const Batch& batch : batches) {
    tape.reset();
    gradient.setZero();
    const auto w = tape.parameter(weights, gradient);
    const auto scores = log_softmax(matmul(w, tape.reference(batch.inputs)));
    tape.backward(-mean(column_sums(scores * tape.reference(batch.one_hot))));
    weights -= 0.1 * gradient;
  }
  // The gradient is the mean of (probabilities - one_hot) inputs'.
  CHECK(distance(weights, 0.025 * MatrixXd{{1, -1}, {-1, 1}}) < 1e-12);
}

TEST_CASE("the manual's loss on a time derivative has its gradient") {
  mfed::Tape<double> tape;
  const MatrixXd times{{0.5}};
  const MatrixXd three{{3.0}};
  const auto w = tape.variable(three);
  const auto b = tape.constant(2);
  const auto c = tape.constant(-0.25);

  const auto t = mfed::TimeJet<double>::time(tape.constant(times));
  const auto m = matmul(w, tanh(b * t + c));
  tape.backward(mean(square(m.second)));
  const double u = std::tanh(0.75);
  const double curvature = -8 * u * (1 - u * u);
  CHECK_THAT(w.gradient()(0, 0), WithinRel(2 * 3 * curvature * curvature, 1e-12));
}

}  // namespace test::manual_test
