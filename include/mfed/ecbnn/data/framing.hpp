/// @file
/// Brings the figure in an image to a standard place, size and contrast, and never turns it.
///
/// A pixel's weight is its squared distance from the background. The weights' centroid moves to the
/// middle, their root-mean-square radius becomes a set one, and so does their sum.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "mfed/core/random.hpp"
#include "mfed/ecbnn/data/sequences.hpp"

namespace mfed::detail {

/// The place, size and contrast of an image's figure. Lengths are in pixels, from the middle.
struct FigureMoments {
  double across = 0;
  double down = 0;
  double radius = 0;
  double contrast = 0;  ///< The root mean square, over the whole image.
};

/// `ink(i)` is pixel i less the background. A blank image gives zeros.
template <class Ink>
FigureMoments measure_figure(const ecbnn::FrameShape& shape, const Ink& ink) {
  FigureMoments sums;
  for (Index row = 0; row < shape.height; ++row) {
    const double y = static_cast<double>(2 * row + 1 - shape.height) / 2;
    for (Index column = 0; column < shape.width; ++column) {
      const double x = static_cast<double>(2 * column + 1 - shape.width) / 2;
      const double value = ink(row * shape.width + column);
      const double weight = value * value;
      sums.across += weight * x;
      sums.down += weight * y;
      sums.radius += weight * (x * x + y * y);
      sums.contrast += weight;
    }
  }
  if (sums.contrast == 0) {
    return {};
  }
  const double x = sums.across / sums.contrast;
  const double y = sums.down / sums.contrast;
  // A square pixel's own spread adds a sixth.
  return {x, y, std::sqrt(sums.radius / sums.contrast - x * x - y * y + 1.0 / 6),
          std::sqrt(sums.contrast / static_cast<double>(shape.size()))};
}

/// The standard that figures are brought to, in the network's units.
struct Framing {
  /// The most that a figure is enlarged, shrunk or brightened.
  static constexpr double kMaxChange = 3;
  static constexpr double kMinContrast = 1e-6;

  ecbnn::FrameShape shape{};  ///< Not an image's if frames are left as they are.
  double background = 0;
  double radius = 1;
  double contrast = 1;

  void check(const ecbnn::FrameShape& frame) const {
    if (shape.image() && shape != frame) {
      reject("the scaling reframes ", describe(shape), ", but a frame has ", describe(frame));
    }
    check_within("the background of the framing", background, -1e6, 1e6);
    check_positive(radius, "the radius of the framing");
    check_within("the contrast of the framing", contrast, kMinContrast, 1e6);
  }

  /// `pixel(i)` reads the image. What lies beyond its edges is background.
  template <class Pixel, class T>
  void apply(const Pixel& pixel, T* out) const {
    const auto ink = [&](Index i) -> double { return pixel(i) - background; };
    const FigureMoments figure = measure_figure(shape, ink);
    const double zoom = std::clamp(figure.radius / radius, 1 / kMaxChange, kMaxChange);
    double squares = 0;
    for (Index row = 0; row < shape.height; ++row) {
      const Interpolation v(row, shape.height, zoom, figure.down);
      for (Index column = 0; column < shape.width; ++column) {
        const Interpolation h(column, shape.width, zoom, figure.across);
        const auto along = [&](Index line) {
          return h.shares[0] * ink(line * shape.width + h.pixels[0]) +
                 h.shares[1] * ink(line * shape.width + h.pixels[1]);
        };
        const double value = v.shares[0] * along(v.pixels[0]) + v.shares[1] * along(v.pixels[1]);
        out[row * shape.width + column] = static_cast<T>(value);
        squares += value * value;
      }
    }
    const double found = std::sqrt(squares / static_cast<double>(shape.size()));
    const double gain = contrast / std::max(found, contrast / kMaxChange);
    for (Index i = 0; i < shape.size(); ++i) {
      out[i] = static_cast<T>(background + gain * out[i]);
    }
  }

 private:
  /// Linear interpolation along one side. A pixel outside the image has no share.
  struct Interpolation {
    std::array<Index, 2> pixels{};
    std::array<double, 2> shares{};

    Interpolation(Index i, Index side, double zoom, double shift) {
      const double middle = static_cast<double>(side - 1) / 2;
      const double place = middle + shift + zoom * (static_cast<double>(i) - middle);
      const double low = std::floor(place);
      for (const std::size_t k : {0U, 1U}) {
        const Index pixel = static_cast<Index>(low) + static_cast<Index>(k);
        pixels[k] = std::clamp<Index>(pixel, 0, side - 1);
        shares[k] = pixel != pixels[k] ? 0 : k == 0 ? 1 - (place - low) : place - low;
      }
    }
  };
};

/// The share of the variance of `values` that lies between the classes.
inline double share_between(std::span<const double> values, std::span<const Index> labels) {
  const auto classes = static_cast<std::size_t>(std::ranges::max(labels) + 1);
  std::vector<double> sums(classes);
  std::vector<double> counts(classes);
  double mean = 0;
  for (const double value : values) {
    mean += value / static_cast<double>(values.size());
  }
  double total = 1e-12;  // Rounding alone is no variance.
  for (std::size_t i = 0; i < values.size(); ++i) {
    at(sums, labels[i]) += values[i] - mean;
    ++at(counts, labels[i]);
    total += (values[i] - mean) * (values[i] - mean);
  }
  double between = 0;
  for (std::size_t c = 0; c < classes; ++c) {
    between += sums[c] * sums[c] / std::max(counts[c], 1.0);
  }
  return between / total;
}

/// The median of the edge pixels of some frames. `read(sequence, time)` gives a frame's pixels.
template <class Read>
double background_of(const ecbnn::Sequences& data, const Read& read, Rng& rng) {
  std::vector<double> edge;
  for (int sample = 0; sample < 32; ++sample) {
    const Index sequence = rng.below(data.count);
    const std::span<const double> frame = read(sequence, rng.below(data.length_of(sequence)));
    for (Index i = 0; i < std::ssize(frame); ++i) {
      if (std::min(i, std::ssize(frame) - 1 - i) < data.shape.width ||
          (i + 1) % data.shape.width < 2) {
        edge.push_back(at(frame, i));
      }
    }
  }
  std::ranges::nth_element(edge, edge.begin() + std::ssize(edge) / 2);
  return edge[edge.size() / 2];
}

/// The standard for the source's images. There is none if a figure's place, size or contrast, or
/// the change of one from frame to frame, owes over half its variance to the class: framing would
/// then erase what tells the classes apart.
template <class Read>
Framing fit_framing(const ecbnn::Sequences& source, const Read& read) {
  constexpr Index kSamples = 512;
  Rng rng;
  Framing framing{source.shape, background_of(source, read, rng), 0, 0};
  const auto figure_at = [&](Index sequence, Index time) {
    const std::span<const double> frame = read(sequence, time);
    const FigureMoments f =
        measure_figure(source.shape, [&](Index i) { return at(frame, i) - framing.background; });
    return std::array{f.across, f.down, f.radius, f.contrast};
  };
  std::array<std::vector<double>, 8> measures;
  std::vector<Index> labels;
  for (Index sample = 0; sample < kSamples; ++sample) {
    const Index sequence = rng.below(source.count);
    const Index time = rng.below(source.length_of(sequence));
    const std::array now = figure_at(sequence, time);
    const std::array before = figure_at(sequence, std::max<Index>(time - 1, 0));
    for (std::size_t i = 0; i < now.size(); ++i) {
      measures[i].push_back(now[i]);
      measures[now.size() + i].push_back(now[i] - before[i]);
    }
    labels.push_back(source.label(sequence, time));
    framing.radius += now[2] / kSamples;
    framing.contrast += now[3] / kSamples;
  }
  if (framing.contrast < Framing::kMinContrast || std::ranges::any_of(
                                                      measures,
                                                      [&](const std::vector<double>& measure) {
                                                        return share_between(measure, labels) > 0.5;
                                                      })) {
    return {};
  }
  // A small figure grows by up to a quarter, towards the radius at which it would fill the frame.
  const double filling = 0.2 * std::hypot(static_cast<double>(source.shape.width),
                                          static_cast<double>(source.shape.height));
  const double growth = std::clamp(filling / framing.radius, 1.0, 1.25);
  framing.radius *= growth;
  framing.contrast *= growth;
  return framing;
}

}  // namespace mfed::detail
