#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "mfed-stream/experiments/results.hpp"
#include "mfed/ecbnn/data/growing_circle.hpp"
#include "support/common.hpp"

namespace stream {
namespace {

using support::concat;
using Values = support::Plot::Values;

/// A variant has one colour in every plot, even those that leave others out.
support::LineStyle style_of(const Variant& variant, const std::vector<Variant>& variants) {
  return {.label = variant.name,
          .color = support::palette(static_cast<std::size_t>(&variant - variants.data()))};
}

/// The radius at which the model's answer for frame `time` changes, after a random history from
/// frame 50 at this angle. It is found by bisection.
double boundary_radius(ecbnn::Stream<>& live, double angle, Index time, mfed::Rng& rng) {
  Eigen::MatrixXd frames(2, time - 49);
  const auto place = [&](Index column, double radius) {
    frames(0, column) = radius * std::cos(angle);
    frames(1, column) = radius * std::sin(angle);
  };
  for (Index t = 50; t < time; ++t) {
    place(t - 50, ecbnn::growing_circle_point(t, rng.below(2), rng));
  }
  double inside = 0.8;
  double outside = 2.8;
  for (int halving = 0; halving < 8; ++halving) {
    const double middle = (inside + outside) / 2;
    place(time - 50, middle);
    live.reset();
    (live.push(frames).label(time - 50) == 1 ? outside : inside) = middle;
  }
  return (inside + outside) / 2;
}

template <class Radius>
void draw_arc(support::Plot& plot, const Radius& radius_at, const support::LineStyle& style) {
  Values x;
  Values y;
  for (int step = 0; step <= 10; ++step) {
    const double angle = (1 + step / 10.0) * std::numbers::pi / 2;
    const double radius = radius_at(angle);
    x.push_back(radius * std::cos(angle));
    y.push_back(radius * std::sin(angle));
  }
  plot.line(x, y, style);
}

/// The columns' coordinates along their leading axis, which is then taken out of them.
Values take_principal_axis(Eigen::MatrixXd& centred) {
  Eigen::VectorXd along = Eigen::VectorXd::LinSpaced(centred.cols(), 1, 2);
  Eigen::VectorXd axis;
  for (int iteration = 0; iteration < 100; ++iteration) {
    axis.noalias() = centred * along;
    axis.normalize();
    along.noalias() = centred.transpose() * axis;
  }
  centred.noalias() -= axis * along.transpose();
  return {along.begin(), along.end()};
}

support::Plot projection_at(const Task& task, const ecbnn::Model<>& model, Index time) {
  constexpr Index kClasses = 4;
  constexpr Index kEach = 25;
  Eigen::MatrixXd features(model.architecture().width, 2 * kClasses * kEach);
  std::vector<Index> ends{0};  // Of the columns of each domain and class.
  for (Index group = 0; group < 2 * kClasses; ++group) {
    const TestSet& test = support::at(task.tests, group / kClasses);
    ecbnn::Stream<> live(model, {.domain = test.domain});
    const ecbnn::Sequences members =
        chosen(test.data, [&](Index i) { return test.data.label(i, time) == group % kClasses; });
    if (members.count > 0) {
      predict(live, members.part(kEach, 0, time + 1),
              [&](Index i, const ecbnn::Prediction<>& answer) {
                features.col(ends.back() + i) = answer.features.col(time).cast<double>();
              });
    }
    ends.push_back(ends.back() + std::min(members.count, kEach));
  }
  features.conservativeResize(Eigen::NoChange, ends.back());
  features.colwise() -= Eigen::VectorXd(features.rowwise().mean());
  const Values x = take_principal_axis(features);
  const Values y = take_principal_axis(features);
  support::Plot plot({.title = concat("After ", time + 1, time == 0 ? " frame" : " frames"),
                      .x = {.label = "first axis"},
                      .y = {.label = "second axis"},
                      .width = 380,
                      .height = 320});
  for (std::size_t group = 0; group + 1 < ends.size(); ++group) {
    const bool source = group < kClasses;
    plot.points({x.begin() + ends[group], x.begin() + ends[group + 1]},
                {y.begin() + ends[group], y.begin() + ends[group + 1]},
                {.label = concat(source ? "source " : "target ", group % kClasses),
                 .color = support::palette(group % kClasses),
                 .marker = source ? support::Marker::kCircle : support::Marker::kTriangle,
                 .hollow = source});
  }
  return plot;
}

}  // namespace

support::Figure row_of_plots(const std::string& title) {
  return support::Figure({.title = title, .columns = 3, .shared_legend = true});
}

support::Figure accuracy_by_frame(const Task& task, const std::vector<Variant>& variants) {
  support::Figure figure = row_of_plots("Accuracy at each frame, averaged over seeds");
  for (std::size_t test = 0; test < std::min<std::size_t>(task.tests.size(), task.voting ? 2 : 3);
       ++test) {
    support::Plot plot({.title = task.tests[test].name,
                        .x = {.label = "frame", .integer = true},
                        .y = {.label = "accuracy", .unit = "%"},
                        .width = 400,
                        .height = 320});
    for (const Variant& variant : variants) {
      // A long stream is shown in stretches.
      const std::size_t frames = variant.runs.front().by_time[test].size();
      const std::size_t stretch = frames > 200 ? frames / 40 : 1;
      const auto each = static_cast<double>(stretch);
      Values x(frames / stretch);
      Values y(x.size());
      for (std::size_t t = 0; t < stretch * x.size(); ++t) {
        x[t / stretch] +=
            (static_cast<double>(task.tests[test].first_frame) + static_cast<double>(t)) / each;
        for (const Run& run : variant.runs) {
          y[t / stretch] +=
              100 * run.by_time[test][t] / each / static_cast<double>(variant.runs.size());
        }
      }
      plot.line(x, y, style_of(variant, variants));
    }
    figure.add(plot);
  }
  return figure;
}

support::Figure accuracy_by_history(const Task& task, const std::vector<Variant>& variants) {
  support::Plot plot({.title = "Accuracy on frames 80-89, first seed",
                      .x = {.label = "frames of history", .integer = true},
                      .y = {.label = "accuracy", .unit = "%"}});
  const ecbnn::Sequences& target = task.tests[1].data;
  for (const Variant& variant : variants) {
    if (!variant.model) {
      continue;
    }
    ecbnn::Stream<> live(*variant.model);
    Values x;
    Values y;
    for (const Index history : {0, 2, 5, 10, 20, 30}) {
      const Values by_time =
          accuracy(live, target.part(target.count, 30 - history, history + 10)).by_time;
      x.push_back(static_cast<double>(history));
      y.push_back(10 * std::accumulate(by_time.end() - 10, by_time.end(), 0.0));
    }
    plot.line(x, y, style_of(variant, variants));
  }
  return support::Figure({.columns = 1}).add(plot);
}

support::Figure decision_boundaries(const std::vector<Variant>& variants) {
  support::Figure figure = row_of_plots("Decision boundaries on the target, first seed");
  for (const Index time : {55, 70, 89}) {
    support::Plot plot({.title = concat("Frame ", time),
                        .x = {.label = "x", .limits = support::Range{-2.9, 0.1}},
                        .y = {.label = "y", .limits = support::Range{-0.1, 2.9}},
                        .equal_aspect = true,
                        .width = 360,
                        .height = 360});
    for (const Variant& variant : variants) {
      if (variant.model) {
        ecbnn::Stream<> live(*variant.model);
        draw_arc(
            plot,
            [&](double angle) {
              mfed::Rng rng(1);  // The same history at every angle.
              return boundary_radius(live, angle, time, rng);
            },
            style_of(variant, variants));
      }
    }
    draw_arc(plot, [&](double /*angle*/) { return ecbnn::growing_circle_radius(time); },
             {.label = "truth", .color = support::colors::kBlack, .dashed = true});
    figure.add(plot);
  }
  return figure;
}

support::Figure projected_features(const Task& task, const Variant& variant) {
  support::Figure figure = row_of_plots("Features of classes 0-3 under " + variant.name);
  const Index last = task.tests[1].data.length - 1;
  for (const Index time : {Index{0}, last / 2, last}) {
    figure.add(projection_at(task, *variant.model, time));
  }
  return figure;
}

}  // namespace stream
