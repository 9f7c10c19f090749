/// @file
/// Learns a flow from consecutive frames of both domains, with no label.
///
/// With m the mean of two consecutive frames, d their difference and v the speed between them, the
/// model is d = v (A m + b). For given speeds, least squares over skew A is C A + A C = R - R',
/// with C = E[v^2 m m'] and R = E[v d m']. Each speed is then read from the next pair of frames,
/// whose noise is its own, and the two steps alternate. So sequences may differ in speed and
/// direction.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <vector>

#include "mfed/ecbnn/data/frame_axes.hpp"
#include "mfed/ecbnn/network/flow.hpp"

namespace mfed::detail {

/// Four consecutive frames and a later one, from many places. A column is a place.
struct FrameWindows {
  std::array<Eigen::MatrixXd, 5> frames{};
  Index lag = 1;  ///< From the fourth frame to the last.
};

/// The moments of the true speed, from two readings of it at each place.
struct SpeedMoments {
  double mean = 0;
  double variance = 0;
  double noise = 0;  ///< Of a reading.

  SpeedMoments(const std::vector<double>& first, const std::vector<double>& second) {
    const auto count = static_cast<double>(first.size());
    for (std::size_t i = 0; i < first.size(); ++i) {
      mean += (first[i] + second[i]) / count / 2;
      variance += first[i] * second[i] / count;
      noise += std::pow(first[i] - second[i], 2) / count / 2;
    }
    variance = std::max(variance - mean * mean, 0.0);
  }

  double expected(double reading) const {
    return mean + variance / (variance + noise + 1e-100) * (reading - mean);
  }
};

/// A and b, in the coordinates of some windows.
template <class = void>
struct Generator {
  Eigen::MatrixXd skew;
  Eigen::VectorXd slide;

  explicit Generator(const FrameWindows& windows) {
    const auto& x = windows.frames;
    std::vector<double> speeds(static_cast<std::size_t>(x[0].cols()), 1);
    for (int round = 0; round < 6; ++round) {
      fit(x[0], x[1], speeds);
      speeds = readings(x[2], x[3]);
      const SpeedMoments moments(readings(x[0], x[1]), speeds);
      const double unit = std::sqrt(moments.mean * moments.mean + moments.variance) + 1e-12;
      for (double& speed : speeds) {
        speed = moments.expected(speed) / unit;
      }
    }
    fit(x[0], x[1], speeds);
  }

 private:
  void fit(const Eigen::MatrixXd& before, const Eigen::MatrixXd& after,
           const std::vector<double>& speeds) {
    const Eigen::MatrixXd steps = after - before;
    Eigen::MatrixXd middles = (before + after) / 2;
    Eigen::VectorXd centre = Eigen::VectorXd::Zero(before.rows());
    slide = centre;
    const double total = std::inner_product(speeds.begin(), speeds.end(), speeds.begin(), 1e-12);
    for (Index i = 0; i < before.cols(); ++i) {
      centre += at(speeds, i) * at(speeds, i) / total * middles.col(i);
      slide += at(speeds, i) / total * steps.col(i);
    }
    for (Index i = 0; i < before.cols(); ++i) {
      middles.col(i) = at(speeds, i) * (middles.col(i) - centre);
    }
    const Spectrum<> c(product_of(middles, middles, {.right = true}));
    const Eigen::MatrixXd r =
        product_of(c.vectors, product_of(product_of(steps, middles, {.right = true}), c.vectors),
                   {.left = true});
    const double ridge = 1e-4 * c.values.mean() + 1e-12;
    skew = r;
    for (Index j = 0; j < r.cols(); ++j) {
      for (Index i = 0; i < r.rows(); ++i) {
        skew(i, j) = (r(i, j) - r(j, i)) / (c.values[i] + c.values[j] + ridge);
      }
    }
    skew = product_of(product_of(c.vectors, skew), c.vectors, {.right = true});
    slide -= product_of(skew, centre).col(0);
  }

  std::vector<double> readings(const Eigen::MatrixXd& before, const Eigen::MatrixXd& after) const {
    Eigen::MatrixXd directions = product_of(skew, (before + after) / 2);
    directions.colwise() += slide;
    const double least = 0.02 * directions.squaredNorm() / static_cast<double>(before.cols());
    std::vector<double> speeds(static_cast<std::size_t>(before.cols()));
    for (Index i = 0; i < before.cols(); ++i) {
      at(speeds, i) = directions.col(i).dot(after.col(i) - before.col(i)) /
                      (directions.col(i).squaredNorm() + least + 1e-100);
    }
    return speeds;
  }
};

/// One plane that a generator turns.
struct FlowPlane {
  Eigen::MatrixXd axes{};  ///< Two columns. The second is zero in a space's odd dimension out.
  double frequency = 0;
  std::array<double, 2> slide{};
  double variance = 0;  ///< Of the frames within it.

  double slide_energy() const { return slide[0] * slide[0] + slide[1] * slide[1]; }
  double energy() const { return variance * frequency * frequency + slide_energy(); }
};

/// The planes of most variance. A'A has each frequency's square twice, and A takes either
/// eigenvector to the other.
template <class = void>
std::vector<FlowPlane> planes_of(const Generator<>& generator, const Eigen::MatrixXd& frames) {
  const Spectrum<> squares(product_of(generator.skew, generator.skew, {.left = true}));
  const Eigen::MatrixXd covariance = product_of(frames, frames, {.right = true});
  std::vector<FlowPlane> planes;
  const auto unused_part = [&](Eigen::VectorXd v) -> Eigen::VectorXd {
    for (const FlowPlane& plane : planes) {
      v -= plane.axes.col(0).dot(v) * plane.axes.col(0) +
           plane.axes.col(1).dot(v) * plane.axes.col(1);
    }
    return v;
  };
  for (Index k = 0; k < frames.rows(); ++k) {
    Eigen::VectorXd u = unused_part(squares.vectors.col(k));
    if (u.norm() < 0.3) {
      continue;
    }
    u.normalize();
    Eigen::VectorXd v = unused_part(product_of(generator.skew, u));
    const double rate = v.norm() > 1e-6 * std::sqrt(squares.values[0]) ? v.norm() : 0;
    v *= rate > 0 ? 1 / rate : 0;
    // The midpoint rule overstates a turn.
    FlowPlane& plane = planes.emplace_back(Eigen::MatrixXd(u.size(), 2), 2 * std::atan(rate / 2));
    plane.axes.col(0) = u;
    plane.axes.col(1) = v;
    const double shrink = rate > 0 ? plane.frequency / rate : 1;
    plane.slide = {shrink * u.dot(generator.slide), shrink * v.dot(generator.slide)};
    plane.variance =
        product_of(plane.axes, product_of(covariance, plane.axes), {.left = true}).trace() /
        static_cast<double>(frames.cols());
  }
  std::ranges::sort(planes, std::greater{}, &FlowPlane::variance);
  planes.resize(std::min(planes.size(), static_cast<std::size_t>(Flow::kMaxPlanes)));
  return planes;
}

/// The shortest distance after which nearly all the planes have made whole turns, or 0 if there is
/// none within twelve turns of the busiest, or if the flow slides.
inline double period_of(const std::vector<FlowPlane>& planes) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const double busiest = std::ranges::max_element(planes, {}, &FlowPlane::energy)->frequency;
  for (int turns = 1; turns <= 12 && busiest > 0; ++turns) {
    double above = 0;
    double below = 0;
    for (const FlowPlane& plane : planes) {
      const double whole = std::round(plane.frequency / busiest * turns);
      above += plane.variance * whole * whole / (1 + whole * whole);
      below += plane.variance * whole * plane.frequency / (1 + whole * whole);
    }
    const double period = kTurn * above / (below + 1e-100);
    double turning = 0;
    double returned = 0;
    double energy = 0;
    double sliding = 0;
    for (const FlowPlane& plane : planes) {
      const double angle = plane.frequency * period;
      turning += plane.variance * std::min(angle * angle, 1.0);
      returned += plane.variance * std::min(angle * angle, 1.0) * std::cos(angle);
      energy += plane.energy();
      sliding += angle < kTurn / 2 ? plane.slide_energy() : 0;
    }
    if (returned > 0.9 * turning && sliding < 0.1 * energy) {
      return period;
    }
  }
  return 0;
}

/// Puts the planes into a flow whose frames are the windows' coordinates. Where there is a period,
/// each frequency becomes an exact multiple of it, so that no error builds up over many turns.
template <class = void>
Flow flow_of(const std::vector<FlowPlane>& planes) {
  constexpr double kTurn = 2 * std::numbers::pi;
  Flow flow{.period = period_of(planes), .variance = 1e-12};
  double energy = 1e-100;
  for (Index p = 0; p < std::min(std::ssize(planes), Flow::kMeasuredPlanes); ++p) {
    flow.variance += at(planes, p).variance;
    energy += at(planes, p).energy();
  }
  // Neighbouring particles must start near enough to see much the same frame.
  const double widest = std::min(std::sqrt(flow.variance / energy), 1e9);
  flow.period = flow.period / Flow::kParticles <= widest ? flow.period : 0;
  const double spacing = flow.period > 0 ? flow.period / Flow::kParticles : widest / 4;
  flow.starts.setZero(3, Flow::kParticles);
  for (Index j = 0; j < Flow::kParticles; ++j) {
    flow.starts(0, j) = spacing * (static_cast<double>(j) - Flow::kParticles / 2.0);
  }
  Eigen::MatrixXd from(planes.front().axes.rows(), 2 * std::ssize(planes));
  flow.origin.setZero(from.rows(), 1);
  flow.planes.setZero(3, std::ssize(planes));
  for (Index p = 0; p < flow.planes.cols(); ++p) {
    const FlowPlane& plane = at(planes, p);
    from.middleCols(2 * p, 2) = plane.axes;
    const double w = flow.period > 0
                         ? std::round(plane.frequency * flow.period / kTurn) * kTurn / flow.period
                         : plane.frequency;
    if (w * spacing * Flow::kParticles > 1) {  // A turn with a slide is one about another centre.
      flow.planes(0, p) = w;
      flow.origin.col(0) +=
          (plane.slide[0] * plane.axes.col(1) - plane.slide[1] * plane.axes.col(0)) /
          plane.frequency;
    } else if (flow.period == 0) {
      flow.planes(1, p) = plane.slide[0];
      flow.planes(2, p) = plane.slide[1];
    }
  }
  flow.power = std::min(std::sqrt(8 / static_cast<double>(flow.measured())), 1.0);
  flow.from = from.cast<float>();
  flow.to = flow.from.transpose();
  return flow;
}

/// Sets the flow's speeds, and returns the share of the change from each window's fourth frame to
/// its last that the flow foresees.
inline double measure_speeds(Flow& flow, const FrameWindows& windows) {
  const auto size = static_cast<std::size_t>(flow.to.rows());
  std::vector<float> centred(static_cast<std::size_t>(flow.to.cols()));
  std::vector<float> before(size);
  std::vector<float> now(size);
  const auto load = [&](std::size_t frame, Index i) {
    flow.project(&windows.frames[frame](0, i), centred.data(), before.data(), flow.measured());
    flow.project(&windows.frames[frame + 1](0, i), centred.data(), now.data(), flow.measured());
  };
  const Index count = windows.frames[0].cols();
  std::array<std::vector<double>, 2> speeds;
  for (Index i = 0; i < 2 * count; ++i) {
    load(i < count ? 0 : 2, i % count);
    const SpeedReading reading = read_speed(flow, before.data(), now.data(), 0);
    at(speeds, i / count).push_back(std::clamp(reading.speed, -100.0, 100.0));
  }
  const SpeedMoments moments(speeds[0], speeds[1]);
  flow.speed = moments.mean;
  flow.speed_variance =
      std::max(moments.variance, 0.1);  // A stream's speed need not be training's.
  flow.speed_noise = moments.noise + 1e-6;
  double unmoved = 1e-100;
  double moved = 1e-100;
  for (Index i = 0; i < count; ++i) {
    load(3, i);
    const auto square = [&] { return square_distance(flow.measured(), before.data(), now.data()); };
    unmoved += square();
    const double speed = moments.expected(at(speeds[0], i));
    flow.move(before.data(), flow.measured(), speed * static_cast<double>(windows.lag),
              before.data());
    moved += square();
  }
  return 1 - moved / unmoved;
}

/// The flow's movement, if it foresees enough of what frames do next to be trusted. A vector's
/// features are tried as standardised and in their own units, since a turn is one in either alone.
template <class = void>
std::optional<Flow> fit_flow(const ecbnn::Sequences& source, const ecbnn::Sequences& target,
                             const ecbnn::Scaling& scaling) {
  constexpr Index kPlaces = 3000;  // In each domain.
  constexpr Index kFewestPlaces = 50;
  FrameWindows windows{.lag = std::clamp<Index>(
                           std::min(typical_length(source), typical_length(target)) / 4, 1, 10)};
  std::vector<FramePlace> places = spread_places(source, kPlaces, 3 + windows.lag);
  std::ranges::copy(spread_places(target, kPlaces, 3 + windows.lag), std::back_inserter(places));
  if (std::ssize(places) < kFewestPlaces) {
    return {};
  }
  const FrameAxes<> axes(scaling, places);
  for (Index k = 0; k < 5; ++k) {
    at(windows.frames, k) = axes.coordinates(places, k < 4 ? k : 3 + windows.lag);
  }
  const auto [narrowest, broadest] = std::ranges::minmax(scaling.spread);
  const bool own_units = !axes.reduced() && narrowest < broadest && broadest / 20 < narrowest;
  Eigen::VectorXd units = Eigen::VectorXd::Ones(axes.origin.size());
  std::optional<Flow> best;
  double most = 0.3;
  for (int attempt = 0; attempt < (own_units ? 2 : 1); ++attempt) {
    for (Index i = 0; i < units.size() && attempt > 0; ++i) {
      units[i] = at(scaling.spread, i) / broadest;
      for (Eigen::MatrixXd& frames : windows.frames) {
        frames.row(i) *= units[i];
      }
    }
    Flow flow = flow_of(planes_of(Generator<>(windows), windows.frames[0]));
    if (const double foreseen = measure_speeds(flow, windows); foreseen > most) {
      most = foreseen;
      const Eigen::MatrixXd from = axes.expanded(flow.from.cast<double>());
      flow.origin = axes.origin + axes.expanded(flow.origin).col(0).cwiseQuotient(units);
      flow.to = (units.asDiagonal() * from).transpose().cast<float>();
      flow.from = (units.cwiseInverse().asDiagonal() * from).cast<float>();
      best = std::move(flow);
    }
  }
  return best;
}

}  // namespace mfed::detail
