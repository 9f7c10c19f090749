/// @file
/// Spaces with linear constraints and log scales, and the maximum of a function over a space.
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "mfed/design/space/maximise.hpp"
#include "support/catch.hpp"
#include "support/numeric.hpp"

namespace test::constraints_test {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using mfed::Constraint;
using mfed::Factor;
using mfed::Index;
using mfed::Point;
using mfed::Space;

Space parts(std::size_t count, const Factor& factor = Factor::range(0, 1)) {
  return Space(std::vector(count, factor));
}

Constraint total(std::size_t count, double sum = 1) {
  return {.coefficients = std::vector(count, 1.0), .equals = sum};
}

Factor in_steps(int steps) {
  std::vector<double> levels;
  for (int level = 0; level <= steps; ++level) {
    levels.push_back(static_cast<double>(level) / steps);
  }
  return Factor::levels(levels);
}

double share_of(const MatrixXd& sample, const std::function<bool(const Point&)>& holds) {
  double count = 0;
  for (Index row = 0; row < sample.rows(); ++row) {
    count += holds(sample.row(row)) ? 1 : 0;
  }
  return count / static_cast<double>(sample.rows());
}

/// Fails if the function is asked about a design outside the space.
mfed::SpaceOptimum top(const Space& space, const std::function<double(const Point&)>& height,
                       const MatrixXd& starts = {}) {
  Index outside = 0;
  const auto heights = [&](const mfed::Points& designs) {
    VectorXd values(designs.rows());
    for (Index row = 0; row < designs.rows(); ++row) {
      values[row] = height(designs.row(row));
      outside += space.contains(designs.row(row)) ? 0 : 1;
    }
    return values;
  };
  mfed::SpaceOptimum best = mfed::maximise(space, heights, starts);
  CHECK(outside == 0);
  CHECK(best.value == height(best.design));
  return best;
}

TEST_CASE("a mixture is sampled as a flat Dirichlet") {
  const MatrixXd sample = parts(12).subject_to({total(12)}).sample(4000);
  REQUIRE(sample.rows() == 4000);
  CHECK(share_of(sample, [](const Point& x) { return std::abs(x.sum() - 1) < 1e-10; }) == 1);
  for (Index j = 0; j < 12; ++j) {
    CHECK_THAT(share_of(sample, [&](const Point& x) { return x[j] > 0.1; }),
               WithinAbs(std::pow(0.9, 11), 0.03));
  }
}

TEST_CASE("inequalities that leave a sliver of the box are sampled evenly") {
  const std::vector ones(12, 1.0);
  const MatrixXd corner = parts(12).subject_to({{ones, 11.99}}).sample(2000);
  CHECK_THAT(share_of(corner, [](const Point& x) { return x.sum() > 11.991; }),
             WithinAbs(std::pow(0.9, 12), 0.04));
  const MatrixXd flat = parts(12).subject_to({{ones, 1}}).subject_to({{ones, {}, 1}}).sample(2000);
  CHECK_THAT(share_of(flat, [](const Point& x) { return x[3] > 0.1; }),
             WithinAbs(std::pow(0.9, 11), 0.04));
}

TEST_CASE("a log range is sampled and searched by decades") {
  const Factor rate = Factor::log_range(1e-6, 1);
  const auto is_low = [](const Point& x) { return x[0] < 1e-4; };
  CHECK_THAT(share_of(Space({rate}).sample(600), is_low), WithinAbs(1.0 / 3, 0.01));
  const Space doped = Space({rate, Factor::range(0, 1)}).subject_to({total(2)});
  CHECK_THAT(share_of(doped.sample(2000), is_low), WithinAbs(1.0 / 3, 0.04));
  const auto peak = [](const Point& x) { return -std::pow(std::log10(x[0]) + 5.2, 2); };
  CHECK_THAT(top(Space({rate}), peak).design[0], WithinRel(std::pow(10, -5.2), 1e-5));
  CHECK_THAT(top(doped, peak).design[0], WithinRel(std::pow(10, -5.2), 1e-4));
  CHECK(top(Space({rate}), [](const Point& x) { return -x[0]; }).design[0] == 1e-6);
  CHECK_THROWS_WITH(Factor::log_range(0, 1), says("ends must be positive"));
}

TEST_CASE("a grid of mixtures is listed if it has few, and otherwise sampled") {
  const Space five = parts(5, in_steps(10)).subject_to({total(5)});
  REQUIRE(five.is_enumerated());
  const MatrixXd all = five.domain();
  CHECK(all.rows() == 1001);  // 14 choose 4.
  CHECK(five.index_of(all.row(7)) < five.index_of(all.row(8)));

  const Space ten = parts(10, in_steps(10)).subject_to({total(10)});
  CHECK_FALSE(ten.is_enumerated());
  const MatrixXd sample = ten.sample(2000);
  REQUIRE(sample.rows() == 2000);
  CHECK(share_of(sample, [](const Point& x) { return std::abs(x.sum() - 1) < 1e-12; }) == 1);
  for (const Index j : {0, 9}) {
    CHECK_THAT(share_of(sample, [&](const Point& x) { return x[j] == 0; }),
               WithinAbs(9.0 / 19, 0.05));
  }
}

TEST_CASE("the best blend of a large grid is found exactly") {
  const Space space = parts(12, in_steps(20)).subject_to({total(12)});
  const VectorXd blend = VectorXd{{0, 7, 0, 1, 0, 0, 3, 0, 5, 0, 0, 4}} / 20;
  CHECK(top(space, [&](const Point& x) { return -(x - blend).squaredNorm(); }).design == blend);
}

TEST_CASE("a maximum under random constraints meets the conditions for one") {
  // A design is chosen first, and then a concave function whose slope there is a sum of the
  // outward normals of the faces that it lies on.
  mfed::Rng rng(GENERATE(1U, 2U, 3U, 4U, 5U, 6U));
  const auto random = [&](double low, double high) -> VectorXd {
    return VectorXd::NullaryExpr(12, [&] { return rng.uniform(low, high); });
  };
  const VectorXd best = random(-0.1, 0.3).cwiseMax(0).cwiseMin(0.25);
  const VectorXd price = random(0, 3);
  const VectorXd density = random(1, 2);
  VectorXd slope = rng.uniform() * price + rng.normal() * density;
  for (Index j = 0; j < 12; ++j) {
    slope[j] += best[j] == 0 ? -rng.uniform() : (best[j] == 0.25 ? rng.uniform() : 0);
  }
  const Space space =
      parts(12, Factor::range(0, 0.25))
          .subject_to({total(12, best.sum()),
                       {{price.begin(), price.end()}, {}, price.dot(best)},
                       {{density.begin(), density.end()}, {}, {}, density.dot(best)}});
  const VectorXd ridge = random(-5, 5);
  const auto height = [&](const Point& x) {
    return slope.dot(x) - (x - best).squaredNorm() - std::pow(ridge.dot(x - best), 2);
  };
  CHECK((top(space, height).design - best).norm() < 1e-3);
}

TEST_CASE("levels, ranges and categories share a constraint's space") {
  const Space space =
      Space({in_steps(4), Factor::range(0, 0.3), Factor::categories(3), in_steps(10)})
          .subject_to({{.coefficients = {1, 1, 0, 1}, .equals = 1}});
  const auto height = [](const Point& x) {
    return x[3] - std::pow(x[0] - 0.25, 2) - std::pow(x[1] - 0.16, 2);
  };
  CHECK((space.values(top(space, height).design) - VectorXd{{0.25, 0.15, 1, 0.6}}).norm() < 1e-12);
}

TEST_CASE("maximise follows a curved ridge, whatever is added to the function") {
  const double offset = GENERATE(0.0, 1e4);
  const auto rosenbrock = [&](const Point& x) {
    double height = offset;
    for (Index j = 0; j + 1 < x.size(); ++j) {
      height -= 100 * std::pow(x[j + 1] - x[j] * x[j], 2) + std::pow(1 - x[j], 2);
    }
    return height;
  };
  CHECK((top(parts(6, Factor::range(-2, 2)), rosenbrock).design.array() - 1).abs().sum() < 1e-3);
}

TEST_CASE("maximise climbs from the starts that it is given, and heeds what is ruled out") {
  const auto needle = [](const Point& x) {
    return std::exp(-1e5 * (x.array() - 0.3).square().sum());
  };
  const MatrixXd starts{{0.301, 0.299, 0.302, 0.3}, {7, 7, 7, 7}};
  CHECK_THAT(top(parts(4), needle, starts).value, WithinAbs(1, 1e-8));
  const double infinity = std::numeric_limits<double>::infinity();
  CHECK_THAT(top(parts(1), [&](const Point& x) { return x[0] < 0.6 ? x[0] : -infinity; }).value,
             WithinAbs(0.6, 1e-4));
  CHECK_THROWS_WITH(top(parts(1), [&](const Point&) { return infinity; }), says("must be finite"));
  CHECK_THROWS_WITH(mfed::maximise(parts(1), [](const mfed::Points&) { return VectorXd(); }),
                    says("gave 0 values for 1024 designs"));
}

TEST_CASE("the manual's blend") {
  const auto fraction = mfed::Factor::range(0, 1);
  const mfed::Space blends =
      mfed::Space({fraction, fraction, fraction, mfed::Factor::log_range(1e-6, 1)})
          .subject_to({{.coefficients = {1, 1, 1, 0}, .equals = 1},
                       {.coefficients = {10, 2, 1, 0}, .at_most = 4}});

  const auto strength = [](const mfed::Points& designs) -> Eigen::VectorXd {
    return designs.col(0).array() - (designs.col(3).array() / 1e-3).log().square();
  };
  const mfed::SpaceOptimum best = mfed::maximise(blends, strength);
  CHECK((best.design - VectorXd{{1.0 / 3, 0, 2.0 / 3, 1e-3}}).norm() < 1e-7);
}

TEST_CASE("constraints that are malformed or cannot be met are refused") {
  CHECK_THROWS_WITH(parts(3).subject_to({total(2)}), says("constraint 0 has 2 coefficients"));
  CHECK_THROWS_WITH(parts(1).subject_to({{{1}, 0, 1, 1}}), says("either equals, or"));
  CHECK_THROWS_WITH(parts(1).subject_to({total(1, std::nan(""))}), says("must be finite"));
  CHECK_THROWS_WITH(parts(1, Factor::categories(2)).subject_to({total(1)}), says("has categories"));
  CHECK_THROWS_WITH(parts(101).subject_to({total(101)}), says("the most is 100"));
  CHECK_THROWS_WITH(parts(3).subject_to({total(3, 4)}).domain(), says("meets the constraints"));
  CHECK_THROWS_WITH(parts(12, in_steps(10)).subject_to({total(12, 3.05)}).domain(),
                    says("meets the constraints"));
  CHECK(parts(3).subject_to({total(3, 3)}).domain() == MatrixXd::Ones(1, 3));
}

}  // namespace test::constraints_test
