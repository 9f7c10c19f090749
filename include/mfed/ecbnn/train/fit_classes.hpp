/// @file
/// Fits the map of the source's classes, in which a filter follows their movement.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "mfed/ecbnn/data/frame_axes.hpp"
#include "mfed/ecbnn/network/drift.hpp"

namespace mfed::detail {

inline Index nearest_column(const Eigen::MatrixXd& means, Index first, Index count,
                            const double* point) {
  Index best = first;
  double least = HUGE_VAL;
  for (Index c = first; c < first + count; ++c) {
    const double square = square_distance(means.rows(), &means(0, c), point);
    best = square < least ? c : best;
    least = std::min(least, square);
  }
  return best;
}

/// Prototypes by k-means within each class, and the covariance that they share.
template <class = void>
struct Prototypes {
  Eigen::MatrixXd means;
  std::vector<Index> owners;  ///< Each frame's prototype.
  std::vector<double> counts;
  Eigen::MatrixXd whitening;  ///< A column for each coordinate.
  Eigen::MatrixXd colouring;  ///< The transpose of its inverse.
  double error = 0;           ///< The share of frames whose nearest prototype is another class's.

  Prototypes(const Eigen::MatrixXd& frames, const std::vector<Index>& labels, Index classes,
             Index each)
      : owners(labels.size()) {
    Rng rng;
    for (Index i = 0; i < frames.cols(); ++i) {
      at(owners, i) = at(labels, i) * each + rng.below(each);
    }
    average(frames, classes * each);
    for (int round = 0; round < 12 && each > 1; ++round) {
      for (Index i = 0; i < frames.cols(); ++i) {
        at(owners, i) = nearest_column(means, at(labels, i) * each, each, &frames(0, i));
      }
      average(frames, classes * each);
    }
    const auto count = static_cast<double>(frames.cols());
    const Eigen::MatrixXd noise = residuals(frames);
    const Spectrum<> spectrum(product_of(noise, noise, {.right = true}) / count);
    // Quiet directions are often the ones that drift least, so the ridge is as small as it can be.
    const double ridge =
        std::max(0.003, 0.3 * std::pow(static_cast<double>(frames.rows()) / count, 2)) *
            spectrum.values.mean() +
        1e-6;
    whitening = spectrum.scaled(ridge, -0.5);
    colouring = spectrum.scaled(ridge, 0.5);
    const Eigen::MatrixXd white = product_of(whitening, frames, {.left = true});
    const Eigen::MatrixXd centres = product_of(whitening, means, {.left = true});
    for (Index i = 0; i < frames.cols(); ++i) {
      const Index nearest = nearest_column(centres, 0, centres.cols(), &white(0, i));
      error += nearest / each == at(labels, i) ? 0 : 1 / count;
    }
  }

  Eigen::MatrixXd residuals(Eigen::MatrixXd frames) const {
    for (Index i = 0; i < frames.cols(); ++i) {
      frames.col(i) -= means.col(at(owners, i));
    }
    return frames;
  }

 private:
  void average(const Eigen::MatrixXd& frames, Index count) {
    means.setZero(frames.rows(), count);
    counts.assign(static_cast<std::size_t>(count), 0);
    for (Index i = 0; i < frames.cols(); ++i) {
      const Index c = at(owners, i);
      means.col(c) += (frames.col(i) - means.col(c)) / ++at(counts, c);
    }
  }
};

/// The directions in which the whitened prototypes differ, and then those in which they have moved
/// through the source or along its sequences, as the leading columns of a rotation.
template <class = void>
Eigen::MatrixXd telling_directions(const Prototypes<>& prototypes, const Eigen::MatrixXd& frames,
                                   const std::vector<FramePlace>& places) {
  const Index count = prototypes.means.cols();
  const auto total = static_cast<double>(frames.cols());
  const Eigen::MatrixXd noise = prototypes.residuals(frames);
  Eigen::MatrixXd columns = Eigen::MatrixXd::Zero(frames.rows(), 3 * count);
  columns.leftCols(count) = 30 * prototypes.means;
  for (Index i = 0; i < frames.cols(); ++i) {
    const FramePlace& place = at(places, i);
    const auto length = static_cast<double>(place.data->length_of(place.sequence));
    const Index c = at(prototypes.owners, i);
    columns.col(count + c) += (static_cast<double>(i) / total - 0.5) / total * noise.col(i);
    columns.col(2 * count + c) +=
        (static_cast<double>(place.time) / length - 0.5) / total * noise.col(i);
  }
  columns = product_of(prototypes.whitening, columns, {.left = true});
  return Spectrum<>(product_of(columns, columns, {.right = true})).vectors;
}

/// Measures how the source's frames lie about their prototypes. Their whitened noise is `noise`.
template <class = void>
void measure_noise(ClassMap& map, const Eigen::MatrixXd& noise) {
  const auto count = static_cast<double>(noise.cols());
  const auto size = static_cast<double>(map.leading());
  map.scale = noise.topRows(map.leading()).squaredNorm() / count / size + 1e-6;
  double mean = 0;
  double squares = 0;
  for (Index i = 0; i < noise.cols(); ++i) {
    const double inside = noise.col(i).head(map.leading()).squaredNorm();
    const double log_misfit = std::log(inside + 0.01 * map.scale * size);
    mean += log_misfit / count;
    squares += log_misfit * log_misfit / count;
    // As if the frame had been left out of the covariance.
    const double outside = std::max(noise.col(i).squaredNorm() - inside, 0.0);
    map.outside += std::log1p(outside / std::max(1 - outside / count, 0.1)) / count;
  }
  map.excess = (squares - mean * mean) / (2 / size + 2 / size / size);
}

/// A class has more than one prototype only if that classifies the source clearly better.
template <class = void>
ClassMap fit_class_map(const ecbnn::Sequences& source, const ecbnn::Scaling& scaling,
                       Index classes) {
  const std::vector<FramePlace> places = spread_places(source, 4096);
  const FrameAxes<> axes(scaling, places);
  const Eigen::MatrixXd frames = axes.coordinates(places);
  std::vector<Index> labels(places.size());
  std::ranges::transform(places, labels.begin(), [&](const FramePlace& place) {
    return source.label(place.sequence, place.time);
  });
  Prototypes<> best(frames, labels, classes, 1);
  const auto total = static_cast<double>(frames.cols());
  for (Index each = 2; each <= 8 && each * classes <= ClassMap::kMaxPrototypes; each *= 2) {
    const double better = best.error - 0.01 - 2 * std::sqrt(best.error / total);
    if (better > 0 && 20 * each * classes <= frames.cols()) {
      Prototypes<> more(frames, labels, classes, each);
      best = more.error < better ? more : best;
    }
  }
  const Index count = best.means.cols();
  const Index leading = frames.rows() <= 16
                            ? frames.rows()
                            : std::min(std::clamp<Index>(count - 1, 8, 32), frames.rows());
  const Eigen::MatrixXd directions = telling_directions(best, frames, places);
  const Eigen::MatrixXd to = product_of(best.whitening, directions);
  ClassMap map{.to = axes.expanded(to).transpose(),
               .from = axes.expanded(product_of(best.colouring, directions.leftCols(leading))),
               .origin = axes.origin,
               .means = product_of(to.leftCols(leading), best.means, {.left = true}),
               .shares = Eigen::MatrixXd(count, 1)};
  for (Index c = 0; c < count; ++c) {
    const auto members = std::ranges::count(labels, c / (count / classes));
    map.shares(c, 0) = at(best.counts, c) / std::max(static_cast<double>(members), 1.0);
  }
  measure_noise(map, product_of(to, best.residuals(frames), {.left = true}));
  return map;
}

}  // namespace mfed::detail
