#include <cmath>
#include <functional>

#include "mfed/nn/adam.hpp"
#include "mfed/nn/batch_norm.hpp"
#include "mfed/nn/convolution.hpp"
#include "mfed/nn/functions.hpp"
#include "mfed/nn/gru.hpp"
#include "support/finite_differences.hpp"

namespace test::layers_test {

namespace nn = mfed::nn;
using Eigen::MatrixXd;
using mfed::Index;
using Var = mfed::Var<double>;
using Pass = nn::Pass<double>;
using Layer = std::function<Var(const Pass&, const Var&)>;

MatrixXd random_matrix(Index rows, Index cols, std::uint64_t seed = 1) {
  MatrixXd result(rows, cols);
  mfed::Rng rng(seed);
  mfed::detail::fill_normal(result.data(), result.size(), rng);
  return result;
}

struct Bench {
  nn::Parameters<double> parameters;
  mfed::Tape<double> tape;
  mfed::Rng rng;
  bool training = false;
  Index split = 0;

  Pass begin(double* gradient = nullptr) {
    tape.reset();
    rng = mfed::Rng(5);
    return {&tape, &parameters, gradient, nullptr, training ? &rng : nullptr, split};
  }

  MatrixXd run(const Layer& layer, const MatrixXd& x) {
    const Pass pass = begin();
    return layer(pass, tape.reference(x)).value();
  }

  double entry(const nn::Slot& slot, Index row, Index column = 0) const {
    return mfed::detail::at(parameters.values, slot.offset + column * slot.rows + row);
  }

  /// Checks the gradients of a random projection of the result, by parameters and by input.
  void check_gradients(const Layer& layer, MatrixXd x) {
    const MatrixXd y = run(layer, x);
    const MatrixXd projection = random_matrix(y.rows(), y.cols(), 9);
    MatrixXd gradient = MatrixXd::Zero(std::ssize(parameters.values), 1);
    const Pass pass = begin(gradient.data());
    const Var input = tape.variable(x);
    tape.backward(sum(layer(pass, input) * tape.reference(projection)));
    const MatrixXd by_input = input.gradient();
    const auto loss = [&] { return run(layer, x).cwiseProduct(projection).sum(); };
    Eigen::Map<MatrixXd> values(parameters.values.data(), gradient.rows(), 1);
    check_gradient(loss, values, gradient, {.step = 1e-6, .tolerance = 1e-6});
    check_gradient(loss, x, by_input, {.step = 1e-6, .tolerance = 1e-6});
  }
};

TEST_CASE("A linear layer is W x + b, rectified") {
  for (const double leak : {0.0, 0.2, 1.0}) {
    Bench bench;
    const nn::Linear layer(bench.parameters, "layer", 3, 9, {.leak = leak});
    const MatrixXd x = random_matrix(3, 4);
    const MatrixXd y = bench.run(layer, x);
    for (Index i = 0; i < y.size(); ++i) {
      double sum = bench.entry(layer.bias, i % 9);
      for (Index k = 0; k < 3; ++k) {
        sum += bench.entry(layer.weight, i % 9, k) * x(k, i / 9);
      }
      CHECK_THAT(y(i), WithinAbs(sum < 0 ? leak * sum : sum, 1e-14));
    }
    bench.check_gradients(layer, x);
    CHECK_THROWS_WITH(bench.run(layer, random_matrix(4, 4)), says("9x3 and 4x4"));
  }
}

double convolved(const Bench& bench, const nn::Convolution& layer, const double* image,
                 Index entry) {
  const auto [channels, kernel, stride] = layer.options;
  const nn::ImageShape& in = layer.input;
  double sum = 0;
  for (Index k = 0; k < layer.weight.cols; ++k) {
    const Index y =
        entry / channels / layer.output.width * stride + k / in.channels / kernel - kernel / 2;
    const Index x =
        entry / channels % layer.output.width * stride + k / in.channels % kernel - kernel / 2;
    if (y >= 0 && y < in.height && x >= 0 && x < in.width) {
      sum += bench.entry(layer.weight, entry % channels, k) *
             image[(y * in.width + x) * in.channels + k % in.channels];
    }
  }
  return sum;
}

TEST_CASE("A convolution equals the plain sum over each patch") {
  for (const nn::ConvolutionOptions options :
       {nn::ConvolutionOptions{3, 3, 1}, {2, 5, 2}, {2, 1, 3}}) {
    Bench bench;
    const nn::Convolution layer(bench.parameters, "layer", {3, 4, 2}, options);
    const MatrixXd x = random_matrix(24, 13);
    const MatrixXd y = bench.run(layer, x);
    REQUIRE(y.rows() == layer.output.size());
    for (Index i = 0; i < y.size(); ++i) {
      CHECK_THAT(y(i),
                 WithinAbs(convolved(bench, layer, &x(0, i / y.rows()), i % y.rows()), 1e-13));
    }
    bench.check_gradients(layer, x);
    CHECK_THROWS_WITH(bench.run(layer, random_matrix(23, 1)), says("3x4x2"));
  }
  nn::Parameters<double> parameters;
  CHECK_THROWS_WITH(nn::Convolution(parameters, "even", {4, 4}, {.kernel = 2}), says("odd"));
  CHECK_THROWS_WITH(nn::Linear(parameters, "huge", 1 << 20, 1 << 20), says("at most"));
}

TEST_CASE("Pooling averages whole and partial blocks") {
  Bench bench;
  const Layer pool = [](const Pass&, const Var& x) { return nn::average_pool(x, {3, 3}, 2, 2); };
  const MatrixXd pooled = bench.run(pool, Eigen::VectorXd::LinSpaced(9, 1, 9));
  CHECK(pooled == MatrixXd(Eigen::Vector4d(3, 4.5, 7.5, 9)));
  bench.check_gradients(pool, random_matrix(9, 2));
}

TEST_CASE("Batch norm standardises each channel of each group") {
  Bench bench;
  const nn::BatchNorm layer(bench.parameters, "norm", 2);
  const nn::BatchNorm rectified(bench.parameters, "rectified", 2, 0.1);
  MatrixXd x = 3 * random_matrix(6, 7);
  x.leftCols(3).array() += 10;
  bench.training = true;
  bench.split = 3;
  const MatrixXd y = bench.run(layer, x);
  for (const auto& [first, count] : {std::pair<Index, Index>{0, 3}, {3, 4}}) {
    const Eigen::Map<const MatrixXd> channels(&y(0, first), 2, 3 * count);
    CHECK(channels.rowwise().mean().norm() < 1e-12);
    CHECK_THAT(channels.row(1).squaredNorm(), WithinRel(3.0 * static_cast<double>(count), 1e-4));
  }
  bench.parameters.values = {1, 1, 0, 0, 0.7, -1.2, 0.3, 0.1};
  bench.check_gradients(rectified, x);

  // The running statistics converge on the batch's, and then serve outside training.
  for (int step = 0; step < 500; ++step) {
    Pass pass = bench.begin();
    pass.running = bench.parameters.statistics.data();
    layer(pass, bench.tape.reference(x));
  }
  bench.training = false;
  CHECK((bench.run(layer, x) - y).norm() < 1e-6);
  bench.check_gradients(rectified, x);
}

TEST_CASE("A GRU follows its equations") {
  constexpr Index kWidth = 5;
  Bench bench;
  const nn::Gru gru(bench.parameters, "gru", 3, kWidth);
  const nn::Slot start = bench.parameters.add("start", kWidth, 2, {.spread = 1});
  mfed::detail::at(bench.parameters.values, gru.bias.offset) = 0.4;
  const Layer layer = [&](const Pass& pass, const Var& x) { return gru(pass, x, pass[start]); };
  const MatrixXd x = random_matrix(3, 8);
  const MatrixXd y = bench.run(layer, x);
  const MatrixXd a = bench.run(gru.input, x);
  for (Index column = 0; column < 8; ++column) {
    const auto h = [&](Index i) {
      return column % 4 == 0 ? bench.entry(start, i, column / 4) : y(i, column - 1);
    };
    const auto echo = [&](Index row) {
      double sum = 0;
      for (Index k = 0; k < kWidth; ++k) {
        sum += bench.entry(gru.recurrent, row, k) * h(k);
      }
      return sum;
    };
    for (Index i = 0; i < kWidth; ++i) {
      const double r = mfed::ad::sigmoid(a(i, column) + echo(i));
      const double z = mfed::ad::sigmoid(a(kWidth + i, column) + echo(kWidth + i));
      const double n = std::tanh(a(2 * kWidth + i, column) +
                                 r * (echo(2 * kWidth + i) + bench.entry(gru.bias, i)));
      CHECK_THAT(y(i, column), WithinAbs((1 - z) * n + z * h(i), 1e-13));
    }
  }
  bench.check_gradients(layer, x);
  CHECK_THROWS_WITH(bench.run(layer, random_matrix(3, 7)), says("equally many steps"));
}

TEST_CASE("Dropout keeps the mean, and acts in training only") {
  Bench bench;
  const Layer layer = [](const Pass& pass, const Var& x) { return nn::dropout(pass, x, 0.25); };
  const MatrixXd ones = MatrixXd::Ones(200, 200);
  CHECK(bench.run(layer, ones) == ones);
  bench.training = true;
  const MatrixXd y = bench.run(layer, ones);
  CHECK_THAT(y.mean(), WithinAbs(1, 0.015));
  CHECK_THAT(y.maxCoeff(), WithinAbs(4.0 / 3, 1e-12));
  bench.check_gradients(layer, random_matrix(3, 3));
}

TEST_CASE("Gradient reversal keeps the value and turns the gradient") {
  mfed::Tape<double> tape;
  const MatrixXd x = random_matrix(3, 2);
  const Var input = tape.variable(x);
  const Var reversed = nn::reverse_gradient(input, 0.25);
  tape.backward(sum(square(reversed)));
  CHECK(reversed.value() == x);
  CHECK((input.gradient() + 0.5 * x).norm() < 1e-15);
}

TEST_CASE("Cross-entropy is the negative log probability of the target") {
  mfed::Tape<double> tape;
  const MatrixXd logits{{1, 1000}, {3, 0}};
  const MatrixXd targets{{1, 0}, {0, 1}};
  const Var loss = nn::cross_entropy(tape.reference(logits), tape.reference(targets));
  CHECK_THAT(loss.value()(0), WithinRel(std::log(1 + std::exp(2)), 1e-13));
  CHECK_THAT(loss.value()(1), WithinRel(1000.0, 1e-13));
}

TEST_CASE("The vectorised normals have a normal's moments") {
  const Eigen::ArrayXXd draws = random_matrix(1001, 200);
  CHECK_THAT(draws.mean(), WithinAbs(0, 0.01));
  CHECK_THAT(draws.square().mean(), WithinAbs(1, 0.015));
  CHECK_THAT(draws.square().square().mean(), WithinAbs(3, 0.1));
}

TEST_CASE("Adam follows its equations, clips, and refuses a gradient that is not finite") {
  nn::Adam<double> adam;
  std::vector<double> values(9, 1.0);
  double expected = 1;
  double first = 0;
  double second = 0;
  for (int step = 1; step <= 4; ++step) {
    const double slope = step - 1.5;
    adam.update(values, std::vector(9, slope), {.rate = 0.1, .beta1 = 0.5, .clip = 3});
    const double clipped = std::min(slope, 1.0);
    first = 0.5 * first + 0.5 * clipped;
    second = 0.999 * second + 0.001 * clipped * clipped;
    expected -= 0.1 * first / (1 - std::pow(0.5, step)) /
                (std::sqrt(second / (1 - std::pow(0.999, step))) + 1e-8);
    CHECK_THAT(values.front(), WithinAbs(expected, 1e-12));
  }
  CHECK_THROWS_AS(adam.update(values, std::vector(9, std::nan("")), {}), mfed::NumericalError);
  CHECK_THAT(values.back(), WithinAbs(expected, 1e-12));
  CHECK(adam.steps == 4);
  CHECK(mfed::detail::ramp(0.1, 0.2, 0.6) == 0);
  CHECK_THAT(mfed::detail::ramp(0.3, 0.2, 0.6), WithinAbs(0.25, 1e-15));
  CHECK(mfed::detail::ramp(0.7, 0.2, 0.6) == 1);
}

}  // namespace test::layers_test
