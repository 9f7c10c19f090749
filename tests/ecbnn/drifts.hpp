/// @file
/// Drifting streams whose truth is known, and a small model of each.
#pragma once

#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "mfed/ecbnn.hpp"
#include "support/numeric.hpp"

namespace test::drifts {

namespace ecbnn = mfed::ecbnn;

/// Independent frames of two classes at radius 2.5, which go from `first` to `last` turns.
struct Turning {
  MatrixXd frames;
  std::vector<Index> labels;

  Turning(Index count, double first, double last, std::uint64_t seed, double share = 0.5)
      : frames(4, count) {
    mfed::Rng rng(seed);
    mfed::detail::fill_normal(frames.data(), frames.size(), rng);
    for (Index t = 0; t < count; ++t) {
      labels.push_back(rng.uniform() < share ? 0 : 1);
      const double turns =
          std::lerp(first, last, static_cast<double>(t) / static_cast<double>(count));
      const std::complex centre =
          std::polar(2.5, std::numbers::pi * (2 * turns + static_cast<double>(labels.back())));
      frames(0, t) += centre.real();
      frames(1, t) += centre.imag();
    }
  }

  ecbnn::Sequences cut(Index length) const { return ecbnn::sequences_of(frames, length, labels); }
  ecbnn::Sequences whole() const { return cut(frames.cols()); }
};

inline constexpr double kSpin = 0.05;  // Radians in a frame.

/// Each sequence is one object, whose first plane turns at `kSpin` and whose second at twice that.
/// The class is the sign of the second plane when the first points along its axis.
inline ecbnn::Sequences spinning(Index count, Index first, Index length, std::uint64_t seed) {
  mfed::Rng rng(seed);
  MatrixXd frames(4, count * length);
  std::vector<Index> labels;
  for (Index i = 0; i < count; ++i) {
    labels.push_back(i % 2);
    const std::complex one{rng.normal(3, 0.3), rng.normal(0, 0.3)};
    const std::complex other{rng.normal(i % 2 == 0 ? 2 : -2, 0.3), rng.normal(0, 0.3)};
    for (Index t = 0; t < length; ++t) {
      const std::complex turn = std::polar(1.0, kSpin * static_cast<double>(first + t));
      const std::complex a = one * turn;
      const std::complex b = other * turn * turn;
      frames.col(i * length + t) =
          vec({a.real(), a.imag(), b.real(), b.imag()}) + uniform(rng, 4, 1, -0.02, 0.02);
    }
  }
  return ecbnn::sequences_of(frames, length, labels);
}

inline ecbnn::Model<double> trained(const ecbnn::Sequences& source, const ecbnn::Sequences& target,
                                    ecbnn::Method method = ecbnn::Method::ecbnn) {
  ecbnn::Trainer<double> trainer(source, target,
                                 {.method = method, .chunk = 5, .width = 8, .particles = 2},
                                 {.steps = 120, .rate = 0.01, .streams = 6, .shards = 1});
  trainer.run();
  return trainer.model();
}

inline const ecbnn::Model<double>& turning_model() {
  static const ecbnn::Model<double> model =
      trained(Turning(800, -0.05, 0, 1).cut(40), Turning(100, 0, 0.05, 2).whole());
  return model;
}

inline const ecbnn::Model<double>& spinning_model() {
  static const ecbnn::Model<double> model =
      trained(spinning(60, 0, 12, 1), spinning(60, 25, 12, 2));
  return model;
}

inline double score(const ecbnn::Model<double>& model, const ecbnn::Sequences& data,
                    bool filter = true) {
  ecbnn::Stream stream(model, {.filter = filter});
  return accuracy(stream, data).frames;
}

inline MatrixXd frames_of(const ecbnn::Sequences& data) {
  MatrixXd frames;
  mfed::detail::read_frames(frames, data, 0, 0, data.length);
  return frames;
}

}  // namespace test::drifts
