/// @file
/// Takes frames from the user's units to the network's, and fills in what is missing.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "mfed/ecbnn/data/framing.hpp"

namespace mfed::detail {

/// An outlier is held to this many standard deviations, so that no finite frame can overflow.
inline constexpr double kFarthestValue = 1000;

/// The mean of the pixels around pixel i that are present, or else the background.
template <class Pixel>
double mean_of_neighbours(const Framing& framing, const Pixel& pixel, Index i) {
  const Index width = framing.shape.width;
  double sum = 0;
  double count = 0;
  for (Index k = 0; k < 9; ++k) {
    const Index row = i / width + k / 3 - 1;
    const Index column = i % width + k % 3 - 1;
    if (std::min(row, column) >= 0 && row < framing.shape.height && column < width) {
      const double value = pixel(row * width + column);
      sum += std::isnan(value) ? 0 : value;
      count += std::isnan(value) ? 0 : 1;
    }
  }
  return count > 0 ? sum / count : framing.background;
}

/// The first half of `Scaling::apply`. A missing value stays NaN, unless the frame is reframed.
template <class Scaling, class From, class To>
void standardise(const Scaling& scaling, const From* frame, To* out) {
  const auto standard = [&](Index i) -> double {
    const double change = static_cast<double>(frame[i]) - at(scaling.centre, i);
    return std::min(std::max(change / at(scaling.spread, i), -kFarthestValue), kFarthestValue);
  };
  if (scaling.framing.shape.image()) {
    scaling.framing.apply(
        [&](Index i) -> double {
          const double value = standard(i);
          return std::isnan(value) ? mean_of_neighbours(scaling.framing, standard, i) : value;
        },
        out);
    return;
  }
  for (Index i = 0; i < std::ssize(scaling.centre); ++i) {
    out[i] = static_cast<To>(standard(i));
  }
}

/// The second half. A value that is missing, or beyond its limit, becomes the training mean.
template <class Scaling, class From, class To>
void settle(const Scaling& scaling, const From* frame, To* out) {
  for (Index i = 0; i < std::ssize(scaling.centre); ++i) {
    out[i] = std::isnan(frame[i]) ? 0 : static_cast<To>(frame[i]);
  }
  for (Index i = 0; i < std::ssize(scaling.limits); ++i) {
    out[i] = std::abs(out[i]) > at(scaling.limits, i) ? 0 : out[i];
  }
}

}  // namespace mfed::detail

namespace mfed::ecbnn {

/// Takes frames from the user's units to the network's.
struct Scaling {
  std::vector<double> centre{};
  std::vector<double> spread{};
  Index horizon = 1;          ///< CIDA's frame numbers are divided by this.
  detail::Framing framing{};  ///< For the library's own use. See `TrainOptions::reframe`.
  /// If given, a value counts as missing when it is more than this many spreads from its centre.
  std::vector<double> limits{};
  std::vector<std::string> names{};  ///< Of the features, if they have any.

  template <class From, class To>
  void apply(const From* frame, To* out) const {
    detail::standardise(*this, frame, out);
    detail::settle(*this, out, out);
  }
};

}  // namespace mfed::ecbnn
