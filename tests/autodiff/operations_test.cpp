#include <array>
#include <limits>

#include "mfed/autodiff.hpp"
#include "mfed/core/random.hpp"
#include "support/finite_differences.hpp"

namespace test::operations_test {

using Eigen::MatrixXd;
using mfed::Index;
using mfed::Tape;
using mfed::Var;
using TimeJet = mfed::TimeJet<double>;

struct Shape {
  Index rows;
  Index cols;
};

/// Enough rows for whole SIMD packs and a remainder.
constexpr Shape kUsual{19, 2};

/// Entries from 0.5 to 1.5, none near 1, so that x - 1 stays clear of kinks.
MatrixXd draw(Shape shape, std::uint64_t seed) {
  mfed::Rng rng(seed);
  MatrixXd x(shape.rows, shape.cols);
  for (Index i = 0; i < x.size(); ++i) {
    x(i) = 1 + (rng.below(2) == 0 ? -1 : 1) * rng.uniform(0.05, 0.5);
  }
  return x;
}

template <class V>
using Binary = V (*)(const V&, const V&);

/// One function of two matrices, in every mode that it has.
struct Case {
  template <class F>
  Case(const char* label, F f) : name(label), precise(f), single(f) {
    if constexpr (std::invocable<F, TimeJet, TimeJet>) {
      timed = f;
    }
  }

  const char* name;
  Binary<Var<double>> precise;
  Binary<Var<float>> single;
  Binary<TimeJet> timed = nullptr;
};

#define TAPE_CASE(...)                                                                    \
  Case(#__VA_ARGS__,                                                                      \
       []<class V>(const V& a, [[maybe_unused]] const V& b) -> decltype(V{__VA_ARGS__}) { \
         return __VA_ARGS__;                                                              \
       })

/// A sum in which every entry has its own weight.
template <class T>
Var<T> weigh(const Var<T>& y, std::uint64_t seed = 9) {
  return sum(y * y.tape().constant(draw({y.rows(), y.cols()}, seed).template cast<T>()));
}

void check_close(const MatrixXd& found, const MatrixXd& expected, double tolerance) {
  REQUIRE((found.rows() == expected.rows() && found.cols() == expected.cols()));
  for (Index i = 0; i < found.size(); ++i) {
    CHECK_THAT(found(i), WithinAbs(expected(i), tolerance * (1 + std::abs(expected(i)))));
  }
}

/// Checks the gradient of `loss`. Half of it comes from each of two calls, so that an operation
/// which assigns to a gradient where it should add is caught.
void check_loss(const std::function<Var<double>(Var<double>, Var<double>)>& loss, MatrixXd& a,
                MatrixXd& b) {
  Tape<double> tape;
  const Var<double> left = tape.variable(a);
  const Var<double> right = tape.variable(b);
  tape.backward((loss(left, right) + loss(left, right)) / 2);
  Tape<double> other;
  const auto value = [&] {
    other.reset();
    return loss(other.reference(a), other.reference(b)).scalar();
  };
  check_gradient(value, a, left.gradient());
  check_gradient(value, b, right.gradient());
}

/// The value and both gradients in one column. Each input takes its turn beside a constant.
template <class T>
MatrixXd outcome(Binary<Var<T>> f, const MatrixXd& a, const MatrixXd& b) {
  Tape<T> tape;
  const Var<T> fixed_a = tape.constant(a.cast<T>());
  const Var<T> fixed_b = tape.constant(b.cast<T>());
  const Var<T> left = tape.variable(fixed_a.value());
  const Var<T> right = tape.variable(fixed_b.value());
  const Var<T> y = f(left, fixed_b);
  tape.backward(weigh(y) + weigh(f(fixed_a, right)));
  const auto flat = [&](const mfed::ad::ConstView<T>& x) {
    return reshape(tape.reference(x), x.size(), 1);
  };
  const Var<T> all = vstack(flat(y.value()), flat(left.gradient()), flat(right.gradient()));
  return all.value().template cast<double>();
}

/// A curve that passes through x at time 0.
TimeJet curve(const Var<double>& x, double t) {
  const Var<double> rate = sqrt(x) - 0.7;
  const Var<double> bend = 0.4 * x;
  return {x + t * rate + t * t / 2 * bend, rate + t * bend, bend};
}

void check_in_time(const Case& f, MatrixXd& a, MatrixXd& b) {
  Tape<double> tape;
  const auto at = [&](double t) {
    return f.timed(curve(tape.reference(a), t), curve(tape.reference(b), t));
  };
  const TimeJet now = at(0);
  check_close(now.value.value(), f.precise(tape.reference(a), tape.reference(b)).value(), 1e-14);
  check_derivative([&](double t) { return weigh(at(t).value).scalar(); },
                   weigh(now.first).scalar());
  check_derivative([&](double t) { return weigh(at(t).first).scalar(); },
                   weigh(now.second).scalar());
  const auto loss = [&](Var<double> left, Var<double> right) {
    const TimeJet y = f.timed(curve(left, 0), curve(right, 0));
    return weigh(y.value, 3) + weigh(y.first, 4) + weigh(y.second, 5);
  };
  check_loss(loss, a, b);
}

void check_cases(std::initializer_list<Case> cases, Shape left = kUsual, Shape right = kUsual) {
  MatrixXd a = draw(left, 1);
  MatrixXd b = draw(right, 2);
  for (const Case& f : cases) {
    CAPTURE(f.name, left.rows, left.cols, right.rows, right.cols);
    check_loss([&](Var<double> x, Var<double> y) { return weigh(f.precise(x, y)); }, a, b);
    check_close(outcome(f.single, a, b), outcome(f.precise, a, b), 2e-5);
    if (f.timed != nullptr) {
      check_in_time(f, a, b);
    }
  }
}

TEST_CASE("arithmetic on a tape matches finite differences under every broadcast") {
  const std::array<Shape, 4> shapes{{kUsual, {19, 1}, {1, 2}, {1, 1}}};
  for (const Shape left : shapes) {
    for (const Shape right : shapes) {
      check_cases({TAPE_CASE(a + b), TAPE_CASE(a - b), TAPE_CASE(a * b), TAPE_CASE(a / b)}, left,
                  right);
    }
  }
  check_cases({TAPE_CASE(-a * a), TAPE_CASE((a + 1) * (2.5 + b) - (a - 1.5F) * (2 - b)),
               TAPE_CASE(a * 3 + 0.5 * b + a / 3 + 2 / b)});
}

TEST_CASE("products on a tape match finite differences") {
  check_cases({TAPE_CASE(matmul(a, b))}, {5, 3}, {3, 4});
  check_cases({TAPE_CASE(matmul(a, b, {.left = true}))}, {3, 5}, {3, 4});
  check_cases({TAPE_CASE(matmul(a, b, {.right = true}))}, {5, 3}, {4, 3});
  check_cases({TAPE_CASE(matmul(a, b, {.left = true, .right = true}))}, {3, 5}, {4, 3});
  check_cases({TAPE_CASE(matmul(a, a))}, {3, 3});
  check_cases({TAPE_CASE(matmul(a, b))}, {67, 5}, {5, 1});
}

TEST_CASE("functions on a tape match finite differences") {
  check_cases({TAPE_CASE(exp(a)), TAPE_CASE(log(a)), TAPE_CASE(sqrt(a)), TAPE_CASE(square(a)),
               TAPE_CASE(tanh(a - b)), TAPE_CASE(sigmoid(a - b)), TAPE_CASE(softplus(a - b)),
               TAPE_CASE(abs(a - 1)), TAPE_CASE(relu(a - 1)), TAPE_CASE(relu(a - 1, 0.2)),
               TAPE_CASE(log_softmax(a))});
}

TEST_CASE("sums and rearrangements on a tape match finite differences") {
  check_cases({TAPE_CASE(sum(a)), TAPE_CASE(mean(a)), TAPE_CASE(row_sums(a)),
               TAPE_CASE(row_means(a)), TAPE_CASE(column_sums(a)), TAPE_CASE(column_means(a)),
               TAPE_CASE(block(a, 2, 0, 9, 2)), TAPE_CASE(block(a, 0, 1, 19, 1)),
               TAPE_CASE(reshape(a, 2, 19)), TAPE_CASE(transpose(a)), TAPE_CASE(repeat(a, 2, 3)),
               TAPE_CASE(vstack(a, b, a)), TAPE_CASE(hstack(a, b, a))});
}

#undef TAPE_CASE

TEST_CASE("a Var beside a TimeJet is constant in time") {
  Tape<double> tape;
  const TimeJet x = curve(tape.constant(draw({3, 1}, 1)), 0);
  const Var<double> c = tape.constant(draw({3, 3}, 2));
  const auto mix = [&](const auto& k) {
    return hstack(x + k, k + x, x - k, k - x, x * k, k * x, x / k, k / x, matmul(k, x),
                  transpose(matmul(x, k, {.left = true})));
  };
  const TimeJet found = mix(c);
  const TimeJet expected = stop_gradient(mix(TimeJet::steady(c)));
  check_close(found.value.value(), expected.value.value(), 1e-13);
  check_close(found.first.value(), expected.first.value(), 1e-13);
  check_close(found.second.value(), expected.second.value(), 1e-13);
}

TEST_CASE("one backward pass differentiates a loss with second time derivatives") {
  MatrixXd rates = draw({4, 1}, 1);
  MatrixXd weights = draw({2, 4}, 2);
  const auto loss = [](Var<double> b, Var<double> w) {
    const TimeJet t = TimeJet::time(b.tape().constant(draw({1, 3}, 3)));
    const TimeJet u = tanh(b * t - 1);
    const TimeJet m = matmul(w, u);
    const TimeJet s = softplus(matmul(square(w), u));
    return mean(square(column_sums(log(s) + square(0.3 - m) / s).second));
  };
  check_loss(loss, rates, weights);
}

TEST_CASE("values on a tape match their definitions") {
  const MatrixXd x = draw({19, 18}, 1);
  const MatrixXd y = draw({19, 18}, 2);
  Tape<double> tape;
  const Var<double> a = tape.reference(x);
  const Var<double> b = tape.reference(y);
  using Entry = std::function<double(Index, Index)>;
  const auto expect = [](const Var<double>& found, Shape shape, const Entry& entry) {
    MatrixXd expected(shape.rows, shape.cols);
    for (Index i = 0; i < expected.size(); ++i) {
      expected(i) = entry(i % shape.rows, i / shape.rows);
    }
    check_close(found.value(), expected, 1e-13);
  };
  const auto each = [&](const Var<double>& found, double (*f)(double)) {
    expect(found, {19, 18}, [&](Index i, Index j) { return f(x(i, j)); });
  };
  each(exp(a) - log(a) * sqrt(a), [](double v) { return exp(v) - log(v) * sqrt(v); });
  each(tanh(a) / square(a) + abs(1 - a), [](double v) { return tanh(v) / v / v + abs(1 - v); });
  each(sigmoid(a - 1), [](double v) { return 1 / (1 + exp(1 - v)); });
  each(softplus(a - 1), [](double v) { return log(1 + exp(v - 1)); });
  each(relu(a - 1) + relu(1 - a, 0.25), [](double v) { return v > 1 ? 0.75 * (v - 1) : 1 - v; });
  expect(block(a, 0, 3, 19, 1) - block(b, 2, 0, 1, 18), {19, 18},
         [&](Index i, Index j) { return x(i, 3) - y(2, j); });
  expect(vstack(sum(a), mean(a)), {2, 1},
         [&](Index i, Index) { return x.sum() / (i == 0 ? 1 : 342); });
  expect(row_sums(a) + row_means(a), {19, 1},
         [&](Index i, Index) { return x.row(i).sum() * 19 / 18; });
  expect(column_sums(a) + column_means(a), {1, 18},
         [&](Index, Index j) { return x.col(j).sum() * 20 / 19; });
  expect(column_sums(exp(log_softmax(a))), {1, 18}, [](Index, Index) { return 1.0; });
  expect(transpose(a), {18, 19}, [&](Index i, Index j) { return x(j, i); });
  expect(reshape(a, 38, 9), {38, 9}, [&](Index i, Index j) { return x(i + 38 * j); });
  expect(repeat(a, 2, 3), {38, 54}, [&](Index i, Index j) { return x(i % 19, j % 18); });
  expect(vstack(std::array{a, b}), {38, 18},
         [&](Index i, Index j) { return i < 19 ? x(i, j) : y(i - 19, j); });
  expect(hstack(std::vector{a, b}), {19, 36},
         [&](Index i, Index j) { return j < 18 ? x(i, j) : y(i, j - 18); });
}

TEMPLATE_TEST_CASE("products of every size match a plain loop", "", float, double) {
  mfed::Rng rng(1);
  Tape<TestType> tape;
  for (int trial = 0; trial < 48; ++trial) {
    const Index rows = rng.below(trial % 3 == 0 ? 150 : 40);
    const Index cols = trial % 9 == 6 ? 1 : rng.below(trial % 3 == 1 ? 450 : 14);
    const Index depth = trial == 0 ? 0 : rng.below(trial % 3 == 1 ? 20 : 600);
    const mfed::ad::Transposes flip{trial % 2 == 1, trial % 4 >= 2};
    CAPTURE(rows, cols, depth, flip.left, flip.right);
    const MatrixXd x = draw({rows, depth}, 1);
    const MatrixXd y = draw({depth, cols}, 2);
    tape.reset();
    const Var<TestType> a = tape.constant(x.cast<TestType>());
    const Var<TestType> b = tape.constant(y.cast<TestType>());
    const Var<TestType> c =
        matmul(flip.left ? transpose(a) : a, flip.right ? transpose(b) : b, flip);
    MatrixXd expected = MatrixXd::Zero(rows, cols);
    for (Index i = 0; i < expected.size(); ++i) {
      for (Index k = 0; k < depth; ++k) {
        expected(i) += x(i % rows, k) * y(k, i / rows);
      }
    }
    check_close(c.value().template cast<double>(), expected,
                50 * std::numeric_limits<TestType>::epsilon());
  }
}

TEMPLATE_TEST_CASE("the tape copes with extremes and hides no NaN", "", float, double) {
  Tape<TestType> tape;
  const Var<TestType> large = tape.constant(1000, 19, 1);
  const Var<TestType> nan = tape.constant(std::numeric_limits<TestType>::quiet_NaN(), 19, 1);
  for (const Index row : {0, 18}) {
    const auto at = [&](const Var<TestType>& y) -> double { return y.value()(row, 0); };
    CHECK(at(mfed::softplus(large)) == 1000);
    CHECK(at(mfed::sigmoid(large)) == 1);
    CHECK_THAT(at(softplus(-large) + sigmoid(-large)), WithinAbs(0, 1e-37));
    CHECK_THAT(at(softplus(large / -25)), WithinRel(std::exp(-40), 1e-5));
    CHECK_THAT(at(log_softmax(large)), WithinRel(-std::log(19), 1e-6));
    for (const Var<TestType>& y : {exp(nan), log(nan), sqrt(nan), tanh(nan), sigmoid(nan),
                                   softplus(nan), relu(nan), abs(nan), log_softmax(nan)}) {
      CHECK(std::isnan(at(y)));
    }
  }
  CHECK_THAT(mean(tape.constant(TestType{0.1F}, 1000, 1000)).scalar(), WithinAbs(0.1, 1e-7));
}

}  // namespace test::operations_test
