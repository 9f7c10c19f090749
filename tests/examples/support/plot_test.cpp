/// @file
/// Ticks, geometry, legends and the size of large plots.
#include "support/plot/plot.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <set>

#include "support/catch.hpp"
#include "support/plot/figure.hpp"
#include "support/plot/scale.hpp"

namespace test::plot_test {
namespace {

using support::Plot;
using support::Range;
using support::Xy;
namespace plotting = support::plotting;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

std::string labels(const support::Axis& axis, Range shown) {
  std::string text;
  for (const plotting::Tick& tick : plotting::make_ticks(axis, shown, 5).marks) {
    text += tick.label + " ";
  }
  return text;
}

std::size_t count(const std::string& text, const std::string& part) {
  std::size_t found = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) {
    ++found;
  }
  return found;
}

/// The inner `<svg>`, which holds the data.
std::string frame_of(const Plot& plot) {
  const std::string svg = plot.svg();
  const std::size_t start = svg.find("<svg", 1);
  return svg.substr(start, svg.find("</svg>") - start);
}

Xy size_of(const std::string& svg) {
  return {std::stod(svg.substr(svg.find("width=") + 7)),
          std::stod(svg.substr(svg.find("height=") + 8))};
}

/// The vertices of a plot's first line, as fractions of the frame from its top left.
std::vector<Xy> vertices(const Plot& plot) {
  const std::string frame = frame_of(plot);
  const Xy size = size_of(frame);
  std::vector<Xy> points;
  for (auto at = frame.find_first_of("ML"); at != std::string::npos;
       at = frame.find_first_of("ML", at + 1)) {
    const std::string pair = frame.substr(at + 1, 24);
    points.push_back({std::stod(pair) / size.x, std::stod(pair.substr(pair.find(' '))) / size.y});
  }
  return points;
}

}  // namespace

TEST_CASE("Ticks are round numbers") {
  CHECK(labels({}, {-0.2, 0.61}) == "−0.2 0 0.2 0.4 0.6 ");
  CHECK(labels({}, {0, 2e-9}) == "0 0.5×10⁻⁹ 1.0×10⁻⁹ 1.5×10⁻⁹ 2.0×10⁻⁹ ");
  CHECK(labels({.integer = true}, {0.9, 2.1}) == "1 2 ");
  CHECK(labels({.log = true}, {0, 3}) == "1 10 100 1000 ");
  CHECK(labels({.log = true}, {-9, -1}) == "10⁻⁸ 10⁻⁶ 10⁻⁴ 10⁻² ");
  const plotting::Ticks shifted = plotting::make_ticks({}, {1.7e9, 1.7e9 + 4}, 5);
  CHECK(shifted.marks.back().label == "4");
  CHECK(plotting::axis_title({.label = "t", .unit = "s"}, shifted.offset) == "t − 1700000000 (s)");
}

TEST_CASE("Any range has a few short, distinct ticks inside it") {
  std::mt19937_64 random(2);
  const auto uniform = [&random] { return std::ldexp(static_cast<double>(random() >> 11U), -53); };
  for (int trial = 0; trial < 4000; ++trial) {
    const support::Axis axis{.log = trial % 2 == 0};
    const double low = std::pow(10, (60 * uniform()) - 30) * (trial % 4 == 1 ? -1 : 1);
    const double high = low + (std::abs(low) * std::pow(10, (28 * uniform()) - 18));
    const Range shown = plotting::shown_range(
        axis, {plotting::axis_position(low, axis.log), plotting::axis_position(high, axis.log)});
    const plotting::Scale scale{.shown = shown, .log = axis.log};
    const plotting::Ticks ticks = plotting::make_ticks(axis, shown, 2 + (8 * uniform()));
    std::set<std::string> distinct;
    CAPTURE(trial);
    for (const auto& [value, label] : ticks.marks) {
      REQUIRE_THAT(scale(value), WithinAbs(0.5, 0.505));
      REQUIRE(label.size() <= 24);
      distinct.insert(label);
    }
    REQUIRE(distinct.size() == ticks.marks.size());
    REQUIRE(!distinct.empty());
    REQUIRE(distinct.size() <= 12);
  }
}

TEST_CASE("Points land where the axes say") {
  for (const bool flip : {false, true}) {
    Plot plot({.x = {.limits = Range{1, 10000}, .log = true},
               .y = {.limits = Range{0, 10}, .flip = flip}});
    const std::vector<Xy> points = vertices(plot.line({10, 1000}, {2, 5}));
    REQUIRE(points.size() == 2);
    CHECK_THAT(points[0].x, WithinAbs(0.25, 1e-4));
    CHECK_THAT(points[0].y, WithinAbs(flip ? 0.2 : 0.8, 1e-4));
    CHECK_THAT(points[1].x, WithinAbs(0.75, 1e-4));
  }
}

TEST_CASE("Equal aspect makes a square square") {
  for (const Xy distant : {Xy{3, 1}, Xy{1, 3}, Xy{20, 1}, Xy{1, 20}}) {
    Plot plot({.equal_aspect = true});
    const std::vector<Xy> points = vertices(plot.line({0, 1, distant.x}, {0, 1, distant.y}));
    const Xy size = size_of(frame_of(plot));
    CHECK_THAT((points.at(1).x - points[0].x) * size.x,
               WithinAbs((points[0].y - points[1].y) * size.y, 0.03));
  }
}

TEST_CASE("An infinite line spans the frame, or is left out") {
  const Plot axes({.x = {.limits = Range{0, 10}}, .y = {.limits = Range{0, 10}}});
  for (const Xy normal : {Xy{1, 0}, Xy{0, 1}, Xy{0.6, 0.8}, Xy{0.8, -0.1}, Xy{1, 1e-17}}) {
    const std::vector<Xy> ends = vertices(Plot(axes).infinite_line(normal, 4));
    REQUIRE(ends.size() == 2);
    for (const Xy end : ends) {
      CHECK_THAT((normal.x * 10 * end.x) + (normal.y * 10 * (1 - end.y)), WithinAbs(4, 1e-3));
      CHECK_THAT(std::max(std::abs(end.x - 0.5), std::abs(end.y - 0.5)), WithinAbs(0.5, 0.02));
    }
  }
  CHECK(vertices(Plot(axes).infinite_line({1, 1}, 50)).empty());
}

TEST_CASE("A missing value breaks a line") {
  CHECK(count(frame_of(Plot().line({0, 1, 2, 3, 4}, {0, 1, kNan, 1, 0})), "M") == 2);
}

TEST_CASE("Awkward data still gives a finite drawing") {
  const std::vector<Plot::Values> cases{{},
                                        {0},
                                        {5, 5},
                                        {kNan, HUGE_VAL},
                                        {1, kNan, -1},
                                        {-1.7e308, 1.7e308},
                                        {5e-324, 1e-323},
                                        {1e15, 1e15 + 1},
                                        {1e-300, 1e300}};
  for (const Plot::Values& v : cases) {
    for (const int mode : {0, 1, 2, 3}) {
      Plot plot({.x = {.log = mode % 2 == 1}, .y = {.log = mode == 3}, .equal_aspect = mode >= 2});
      plot.line(v, v).band(v, v, v).points(v, v, {.errors = v}).colored_points(v, v, v);
      plot.horizontal_line(kNan).infinite_line({0, 0}, 1);
      const std::string svg = plot.svg() + plot.bars(std::vector<std::string>(v.size()), v).svg();
      CAPTURE(v, mode);
      CHECK(count(svg, "nan") + count(svg, "inf") == 0);
    }
  }
}

TEST_CASE("Large layers stay small and keep their outliers") {
  std::mt19937_64 random(3);
  Plot::Values order;
  Plot::Values noise;
  for (int i = 0; i < 100000; ++i) {
    order.push_back(i);
    noise.push_back(static_cast<double>(random() % 1000));
  }
  noise[54321] = 2000;
  Plot plot;
  plot.line(order, noise).line(noise, order).band(noise, order, order).points(order, noise);
  CHECK(plot.colored_points(order, noise, noise).svg().size() < 2000000);
  for (const Plot& one : {Plot().line(order, noise), Plot().points(order, noise)}) {
    CHECK(std::ranges::min(vertices(one), {}, &Xy::y).y < 0.05);
  }
}

TEST_CASE("Colours follow the given range, and unknown values are grey") {
  const auto colored = [](double value) {
    return frame_of(Plot().colored_points({0}, {0}, {value}, {.range = Range{0, 10}}));
  };
  CHECK_THAT(colored(0), says("#440154"));
  CHECK_THAT(colored(99), says("#fde725"));
  CHECK_THAT(colored(kNan), says("#d6d6d6"));
}

TEST_CASE("A legend adds height, and lists a label once") {
  Plot plot;
  const double bare = plot.draw().height;
  plot.band({0, 1}, {0, 0}, {1, 1}, {.label = "fit"}).line({0, 1}, {0, 1}, {.label = "fit"});
  CHECK(plot.draw().height > bare);
  CHECK(count(plot.svg(), ">fit<") == 1);
  CHECK(count(frame_of(plot), "#0072b2") == 2);

  support::Figure figure({.columns = 2, .shared_legend = true});
  figure.add(plot).add(plot).add(plot);
  CHECK(count(figure.svg(), ">fit<") == 1);
  CHECK(figure.draw().width == 2 * plot.draw().width);
  CHECK(figure.draw().height > 2 * bare);
}

TEST_CASE("Bars of the same name share a row") {
  const std::string svg = Plot().bars({"a", "b", "b"}, {1, 2, 3}).bars({"c", "a"}, {4, 5}).svg();
  CHECK(count(svg, ">a<") == 1);
  CHECK(count(svg, ">b<") == 2);
  CHECK(count(svg, ">c<") == 1);
}

TEST_CASE("A plot refuses unusable arguments") {
  CHECK_THROWS_WITH(Plot().line({1, 2}, {1}), says("number 1; there must be 2"));
  CHECK_THROWS_WITH(Plot({.x = {.limits = Range{2, 1}}}), says("x axis are 2 and 1"));
  CHECK_THROWS_WITH(Plot({.width = 0}), says("width is 0"));
  CHECK_THROWS_WITH(Plot({.y = {.log = true}}).infinite_line({1, 1}, 0), says("logarithmic"));
  CHECK_THROWS_WITH(support::Figure({.columns = 0}), says("0 columns"));
}

}  // namespace test::plot_test
