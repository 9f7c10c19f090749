/// @file
/// A flow x' = A x + b that frames follow, with A skew, and what the source looks like along it.
///
/// A skew matrix turns each of some orthogonal planes at its own frequency w. A frame's place in a
/// plane is a complex number z, and a move of s along the flow takes it to exp(i w s) z. A plane
/// that does not turn may slide instead, to z + s b. No move changes a length, so it is safe to go
/// any distance past the positions of training.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "mfed/autodiff/reverse/multiply.hpp"

namespace mfed::detail {

template <class T>
T square_distance(Index count, const T* one, const T* other) {
  return sweep_sum<T>(count, [](auto a, auto b) { return (a - b) * (a - b); }, one, other);
}

/// What training learnt of a flow. Positions are in frames at the usual speed, and 0 is the middle
/// of the source's. A point holds two numbers for each plane, and the planes of most variance
/// first.
struct Flow {
  /// Speeds and likelihoods use this many planes, and moving a frame uses them all.
  static constexpr Index kMeasuredPlanes = 24;
  static constexpr Index kMaxPlanes = 64;
  static constexpr Index kParticles = 64;

  Matrix<float> to{};       ///< From a frame, less `origin`, to its point,
  Matrix<float> from{};     ///< and back.
  Matrix<double> origin{};  ///< One column.
  Matrix<double> planes{};  ///< A column each: the frequency, and the two parts of the slide.
  /// For each class, one below another: what whitens its points at position 0, followed by a 1.
  Matrix<float> whiteners{};
  Matrix<double> log_heights{};  ///< Of each class's density, in one column.
  /// A column for each particle: where it starts, and its log weight in the source and the target.
  Matrix<double> starts{};
  double period = 0;  ///< After which the flow is back where it began; 0 if it never is.
  double low = 0;     ///< The source's positions lie from here
  double high = 0;    ///< to here.
  double speed = 1;   ///< The mean,
  double speed_variance = 0;
  double speed_noise = 0;  ///< and the variance of a speed that is read from two frames.
  double variance = 1;     ///< Of a point's measured part, in all.
  double tails = 10;       ///< The degrees of freedom of each class's Student density.
  double power = 1;        ///< Tempers that density, which is less exact the more planes it has.

  Index measured() const { return 2 * std::min(planes.cols(), kMeasuredPlanes); }
  Index classes() const { return log_heights.rows(); }
  double spacing() const { return starts(0, 1) - starts(0, 0); }

  /// The same position, as near 0 as it can be written.
  double wrapped(double position) const {
    return period > 0 ? position - period * std::round(position / period) : position;
  }

  /// Moves the first `count` numbers of a point by `distance`.
  void move(const float* point, Index count, double distance, float* out) const {
    constexpr double kTurn = 2 * std::numbers::pi;
    for (Index i = 0; i < count; i += 2) {
      const double turns = planes(0, i / 2) * distance / kTurn;
      const auto angle = static_cast<float>(kTurn * (turns - std::rint(turns)));
      const float cosine = std::cos(angle);
      const float sine = std::sin(angle);
      const float a = point[i];
      const float b = point[i + 1];
      out[i] = cosine * a - sine * b + static_cast<float>(distance * planes(1, i / 2));
      out[i + 1] = sine * a + cosine * b + static_cast<float>(distance * planes(2, i / 2));
    }
  }

  /// How far to move a frame at this position for the encoder to know it. That is 0 among the
  /// source's positions. Elsewhere it stays the same for a while, so that the encoder sees frames
  /// move as they did in the source, and keeps clear of the ends of the source's range.
  double way_back(double position) const {
    constexpr double kMargin = 0.2;
    if (std::abs(wrapped(position - (low + high) / 2)) <= (high - low + spacing()) / 2) {
      return 0;
    }
    const double width = (1 - 2 * kMargin) * (high - low);
    const double first = low + kMargin * (high - low);
    return width > 0 ? -width * std::floor((position - first) / width) : first - position;
  }

  /// Writes a standardised frame's point. `centred` has room for a frame.
  template <class T>
  void project(const T* frame, float* centred, float* point, Index count) const {
    for (Index i = 0; i < origin.rows(); ++i) {
      centred[i] = static_cast<float>(frame[i] - origin(i, 0));
    }
    Multiplier<float>::run({point, 1, count}, {to.data(), 1, to.rows()}, {centred, 1, 1}, count, 1,
                           to.cols(), false);
  }

  /// Writes the frame of a whole point, once that has been moved in place by `distance`.
  template <class T>
  void restore(float* point, double distance, float* centred, T* frame) const {
    move(point, to.rows(), distance, point);
    Multiplier<float>::run({centred, 1, from.rows()}, {from.data(), 1, from.rows()}, {point, 1, 1},
                           from.rows(), 1, from.cols(), false);
    for (Index i = 0; i < origin.rows(); ++i) {
      frame[i] = static_cast<T>(centred[i] + origin(i, 0));
    }
  }
};

/// What two consecutive frames say of the speed between them.
struct SpeedReading {
  double speed = 0;
  double variance = 0;  ///< That which comes of the frames' differing in other ways.
  double novelty = 0;   ///< The size of that difference: 0 for none, and 1 as between any two.
};

/// One step of Gauss and Newton from the speed that is `expected`. `before` is moved by that.
inline SpeedReading read_speed(const Flow& flow, float* before, const float* now, double expected) {
  flow.move(before, flow.measured(), expected, before);
  double along = 0;
  double slope = 1e-12;
  double change = 0;
  for (Index i = 0; i < flow.measured(); ++i) {
    const Index other = i ^ 1;
    const double turn = flow.planes(0, i / 2) * (before[other] + now[other]) / 2;
    const double direction = flow.planes(1 + i % 2, i / 2) + (i % 2 == 0 ? -turn : turn);
    const double step = now[i] - before[i];
    along += direction * step;
    slope += direction * direction;
    change += step * step;
  }
  const double rest = std::max(change - along * along / slope, 0.0);
  return {expected + along / slope, (rest + 1e-6 * flow.variance) / slope / 4,
          std::min(rest / (2 * flow.variance), 1.0)};
}

/// A Kalman filter for the speed, which wanders about its mean in training.
struct Speedometer {
  double speed = 0;
  double variance = 0;

  void reset(const Flow& flow) { *this = {flow.speed, flow.speed_variance}; }

  void predict(const Flow& flow) {
    constexpr double kKept = 0.98;
    speed = flow.speed + kKept * (speed - flow.speed);
    variance = flow.speed_variance + kKept * kKept * (variance - flow.speed_variance);
  }

  /// Returns the novelty of the later frame.
  double correct(const Flow& flow, float* before, const float* now) {
    const SpeedReading reading = read_speed(flow, before, now, speed);
    const double gain = variance / (variance + reading.variance + flow.speed_noise);
    speed += gain * (reading.speed - speed);
    variance *= 1 - gain;
    return reading.novelty;
  }
};

}  // namespace mfed::detail
