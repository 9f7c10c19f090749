#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>
#include <vector>

#include "mfed/autodiff.hpp"
#include "support/finite_differences.hpp"

namespace test::tape_test {

thread_local std::size_t allocations = 0;

}  // namespace test::tape_test

// Eigen bypasses operator new, so the count is taken at malloc. Sanitizers need it for themselves.
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define TAPE_TEST_SANITIZED
#endif
#endif
#if defined(__GLIBC__) && !defined(TAPE_TEST_SANITIZED) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define TAPE_TEST_COUNTS
extern "C" void* __libc_malloc(std::size_t size);  // NOLINT(readability-identifier-naming)

extern "C" void* malloc(std::size_t size) noexcept {
  ++test::tape_test::allocations;
  return __libc_malloc(size);
}
#endif

namespace test::tape_test {

using Eigen::MatrixXd;
using mfed::Index;
using Tape = mfed::Tape<double>;
using Var = mfed::Var<double>;
using Forward = mfed::ad::ForwardStep<double>;
using Backward = mfed::ad::BackwardStep<double>;

MatrixXd waves(Index rows, Index cols) {
  MatrixXd x(rows, cols);
  for (Index i = 0; i < x.size(); ++i) {
    x(i) = std::sin(static_cast<double>(i + rows));
  }
  return x;
}

/// sin(w x) as one node: the example in docs/autodiff.md.
struct SineLayer {
  std::span<double> slopes{};

  void forward(const Forward& step) {
    if (step.input(0).cols() != step.input(1).rows()) {
      step.reject_shapes(0, 1, "the weights need a column for each row of the input");
    }
    auto y = step.output(step.input(0).rows(), step.input(1).cols());
    mfed::ad::assign_product(y, step.input(0), step.input(1));
    slopes = step.keep(y.size());
    for (Index i = 0; i < y.size(); ++i) {
      slopes[static_cast<std::size_t>(i)] = std::cos(y(i));
      y(i) = std::sin(y(i));
    }
  }

  void backward(const Backward& step) const {
    const auto g = step.output_gradient();
    mfed::ad::View<double> inner(step.scratch(g.size()).data(), g.rows(), g.cols());
    inner = g.cwiseProduct(mfed::ad::ConstView<double>(slopes.data(), g.rows(), g.cols()));
    if (step.needs_gradient(0)) {
      mfed::ad::add_product(step.input_gradient(0), inner, step.input(1), {.right = true});
    }
    if (step.needs_gradient(1)) {
      mfed::ad::add_product(step.input_gradient(1), step.input(0), inner, {.left = true});
    }
  }
};

TEST_CASE("a user's operation passes the finite-difference check") {
  MatrixXd w = waves(4, 3);
  MatrixXd x = waves(3, 5);
  MatrixXd by_w = MatrixXd::Zero(4, 3);
  MatrixXd by_x = MatrixXd::Zero(3, 5);
  Tape tape;
  const auto loss = [&] {
    tape.reset();
    return sum(tape.apply("sine", SineLayer{}, {tape.parameter(w, by_w), tape.parameter(x, by_x)}));
  };
  tape.backward(loss());
  check_gradient([&] { return loss().scalar(); }, w, by_w);
  check_gradient([&] { return loss().scalar(); }, x, by_x);
}

TEST_CASE("an operation that breaks the rules is told so") {
  struct Careless {
    bool writes;
    void forward(const Forward& step) const {
      if (writes) {
        step.output(1, 1)(0) = step.input(1)(0);
      }
    }
    static void backward(const Backward& step) { step.input_gradient(1); }
  };
  Tape tape;
  const Var c = tape.constant(1);
  const Var x = tape.variable(c.value());
  CHECK_THROWS_WITH(tape.apply("mine", Careless{false}, {x}), says("mine: forward made no output"));
  CHECK_THROWS_WITH(tape.apply("mine", Careless{true}, {x}), says("mine: there is no input 1"));
  CHECK_THROWS_WITH(tape.backward(tape.apply("mine", Careless{true}, {x, c})),
                    says("mine: input 1 is constant"));
}

void check_refusal(const std::function<void()>& call, const char* message) {
  CHECK_THROWS_AS(call(), mfed::InputError);
  CHECK_THROWS_WITH(call(), says(message));
}

TEST_CASE("shape errors name the operation and the shapes, and leave the tape usable") {
  Tape tape;
  MatrixXd x = waves(2, 3);
  MatrixXd y = waves(4, 5);
  const Var a = tape.variable(x);
  const Var b = tape.variable(y);
  constexpr Index kHuge = Index{1} << 62;
  check_refusal([&] { a + b; }, "add: the shapes 2x3 and 4x5");
  check_refusal([&] { b / a; }, "divide: the shapes 4x5 and 2x3");
  check_refusal([&] { matmul(a, b); }, "matmul: the shapes 2x3 and 4x5");
  check_refusal([&] { vstack(a, a, b); }, "vstack: the shapes 2x3 and 4x5");
  check_refusal([&] { hstack(a, b); }, "hstack: the shapes 2x3 and 4x5");
  check_refusal([&] { hstack(std::vector<Var>{}); }, "hstack: there are 0 parts");
  check_refusal([&] { reshape(a, 4, 2); }, "reshape: the entries of 2x3 do not make 4x2");
  check_refusal([&] { block(a, 1, 0, 2, 1); },
                "2x1 block at row 1, column 0 does not lie within 2x3");
  check_refusal([&] { repeat(a, -1, 2); }, "repeat: cannot lay out -1x2 copies of 2x3");
  check_refusal([&] { repeat(a, kHuge, kHuge); }, "has over");
  check_refusal([&] { mean(tape.constant(0, 0, 3)); }, "mean: a 0x3 matrix");
  check_refusal([&] { tape.constant(0, -1, 3); }, "constant: the shape -1x3");
  check_refusal([&] { tape.backward(a); }, "backward: the loss is 2x3");
  check_refusal([&] { a.scalar(); }, "scalar: the shape is 2x3");
  check_refusal([&] { tape.parameter(x, y); }, "the value is 2x3 but the gradient is 4x5");
  check_refusal([&] { tape.variable(y.topRows(2)); }, "variable: the 2x5 matrix must be");
  check_refusal([&] { mfed::ad::add_product(x, x, y); }, "2x3 times 4x5 does not give 2x3");
  CHECK(tape.size() == 2);
  tape.backward(sum(a));
  CHECK(a.gradient().sum() == 6);
}

TEST_CASE("a handle from elsewhere is refused") {
  Tape tape;
  Tape other;
  const Var old = tape.constant(1);
  tape.reset();
  const Var fresh = tape.constant(1);
  check_refusal([&] { fresh + old; }, "add: a Var is from an earlier pass");
  check_refusal([&] { old.value(); }, "value: a Var is from an earlier pass");
  check_refusal([&] { fresh - other.constant(1); }, "subtract: a Var is from another tape");
  check_refusal([&] { other.backward(fresh); }, "backward: a Var is from another tape");
  check_refusal([&] { exp(Var{}); }, "exp: a Var is empty");
  check_refusal([&] { fresh.gradient(); }, "is a constant");
  STATIC_REQUIRE_FALSE(mfed::detail::ReferableMatrix<MatrixXd, double>);
}

TEST_CASE("parameters are referenced, constants skipped and gradients stopped") {
  const MatrixXd value = MatrixXd::Constant(1, 1, 3);
  MatrixXd gradient = MatrixXd::Zero(1, 1);
  Tape tape;
  const Var w = tape.parameter(value, gradient);
  CHECK(w.value().data() == value.data());
  const Var c = square(stop_gradient(w)) + 1;
  CHECK_FALSE(c.needs_gradient());
  CHECK(tape.size() == 0);
  const Var inner = w * c;
  const Var unused = log(w - 3);
  tape.backward(inner);
  CHECK(gradient(0) == 10);
  CHECK(unused.gradient()(0) == 0);
  tape.backward(2 * inner);
  CHECK(gradient(0) == 30);
  CHECK(inner.gradient()(0) == 2);
}

TEST_CASE("empty matrices pass through") {
  Tape tape;
  const MatrixXd none(0, 3);
  const MatrixXd row = waves(1, 3);
  const Var b = tape.variable(row);
  const Var y = log_softmax(tanh(tape.variable(none) * b));
  const Var loss = sum(matmul(y, y, {.left = true})) + sum(column_sums(repeat(vstack(y, y), 2, 2)));
  tape.backward(loss);
  CHECK(loss.scalar() == 0);
  CHECK(b.gradient()(2) == 0);
}

TEST_CASE("a warm tape allocates nothing, in whatever order the shapes come") {
  const std::array<MatrixXd, 3> inputs{waves(3, 7), waves(60, 50), waves(260, 130)};
  Tape tape;
  std::array<double, 3> results{};
  const auto pass = [&](const std::array<std::size_t, 3>& order) {
    for (const std::size_t i : order) {
      const Var x = tape.variable(inputs[i]);
      const Var y = softplus(matmul(x, x, {.right = true})) - row_means(x);
      tape.backward(mean(log_softmax(vstack(transpose(y), tanh(y)))));
      results[i] = x.gradient()(1);
    }
    tape.reset();
  };
  std::array<std::size_t, 3> order{0, 1, 2};
  [[maybe_unused]] const std::size_t cold = allocations;
  pass(order);
  const std::array<double, 3> first = results;
  const std::size_t capacity = tape.capacity();
  const std::size_t warm = allocations;
  while (std::ranges::next_permutation(order).found) {
    pass(order);
  }
  const std::size_t last = allocations;
  CHECK(last == warm);
  CHECK(tape.capacity() == capacity);
  CHECK(results == first);
#ifdef TAPE_TEST_COUNTS
  CHECK(warm > cold);
#endif
}

/// The derivative of x factor^length by x.
double chain(double factor, int length) {
  Tape tape;
  const Var x = tape.variable(tape.constant(1).value());
  Var y = x;
  for (int i = 0; i < length; ++i) {
    y = y * factor;
  }
  tape.backward(y);
  return x.gradient()(0);
}

TEST_CASE("chains of 100,000 nodes run on two tapes on two threads") {
  constexpr int kLength = 100'000;
  double theirs = 0;
  std::thread worker([&] { theirs = chain(1.00001, kLength); });
  const double ours = chain(0.99999, kLength);
  worker.join();
  CHECK_THAT(theirs, WithinRel(std::pow(1.00001, kLength), 1e-10));
  CHECK_THAT(ours, WithinRel(std::pow(0.99999, kLength), 1e-10));
}

}  // namespace test::tape_test
