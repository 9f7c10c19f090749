/// @file
/// Standardised frames in at most a few hundred coordinates, which is how a filter is fitted to
/// them.
#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <vector>

#include "mfed/autodiff/reverse/multiply.hpp"
#include "mfed/ecbnn/data/scaling.hpp"
#include "mfed/ecbnn/data/sequences.hpp"

namespace mfed::detail {

inline Eigen::MatrixXd product_of(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b,
                                  ad::Transposes transposes = {}) {
  Eigen::MatrixXd result(transposes.left ? a.cols() : a.rows(),
                         transposes.right ? b.rows() : b.cols());
  ad::assign_product(result, a, b, transposes);
  return result;
}

/// The eigenvalues of a symmetric matrix from the largest down, and their vectors.
template <class = void>
struct Spectrum {
  Eigen::VectorXd values;
  Eigen::MatrixXd vectors;

  explicit Spectrum(const Eigen::MatrixXd& symmetric) {
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
    values = solver.eigenvalues().reverse().cwiseMax(0);
    vectors = solver.eigenvectors().rowwise().reverse();
  }

  /// The vectors, each times its value plus `ridge`, to `power`.
  Eigen::MatrixXd scaled(double ridge, double power) const {
    Eigen::MatrixXd result = vectors;
    for (Index k = 0; k < values.size(); ++k) {
      result.col(k) *= std::pow(values[k] + ridge, power);
    }
    return result;
  }
};

/// A frame's place in a data set.
struct FramePlace {
  const ecbnn::Sequences* data = nullptr;
  Index sequence = 0;
  Index time = 0;
};

/// Reads frames as the encoder sees them, less their mean. Large ones are reduced to their leading
/// principal components.
template <class = void>
class FrameAxes {
 public:
  static constexpr Index kMostAxes = 256;

  /// The mean and the components are those of the frames at `places`.
  FrameAxes(const ecbnn::Scaling& scaling, const std::vector<FramePlace>& places)
      : origin(Eigen::VectorXd::Zero(std::ssize(scaling.centre))), scaling_(&scaling) {
    const Index count = std::min(std::ssize(places), kSampledNumbers / origin.size());
    Eigen::MatrixXd sample(origin.size(), count);
    for (Index i = 0; i < count; ++i) {
      read(at(places, i * std::ssize(places) / count), &sample(0, i));
    }
    origin = sample.rowwise().mean();
    if (origin.size() <= kMostAxes) {
      return;
    }
    // Subspace iteration, from a random start.
    sample.colwise() -= origin;
    axes_.resize(origin.size(), std::min(kMostAxes, count));
    Rng rng;
    std::generate_n(axes_.data(), axes_.size(), [&] { return rng.normal(); });
    for (int iteration = 0; iteration < 3; ++iteration) {
      axes_ = product_of(sample, product_of(sample, axes_, {.left = true}));
      const Spectrum<> gram(product_of(axes_, axes_, {.left = true}));
      axes_ = product_of(axes_, gram.scaled(1e-13 * gram.values[0] + 1e-100, -0.5));
    }
  }

  bool reduced() const { return axes_.size() > 0; }

  /// The coordinates of the frames that come `later` than those at `places`, a column each.
  Eigen::MatrixXd coordinates(const std::vector<FramePlace>& places, Index later = 0) const {
    constexpr Index kBlock = 64;
    Eigen::MatrixXd result(reduced() ? axes_.cols() : origin.size(), std::ssize(places));
    Eigen::MatrixXd frames;
    for (Index first = 0; first < result.cols(); first += kBlock) {
      frames.resize(origin.size(), std::min(kBlock, result.cols() - first));
      for (Index i = 0; i < frames.cols(); ++i) {
        const FramePlace& place = at(places, first + i);
        read({place.data, place.sequence, place.time + later}, &frames(0, i));
      }
      frames.colwise() -= origin;
      result.middleCols(first, frames.cols()) =
          reduced() ? product_of(axes_, frames, {.left = true}) : frames;
    }
    return result;
  }

  /// Directions in these coordinates, a column each, as directions among frames.
  Eigen::MatrixXd expanded(const Eigen::MatrixXd& directions) const {
    return reduced() ? product_of(axes_, directions) : directions;
  }

  /// Writes a standardised frame, mean and all.
  void read(const FramePlace& place, double* out) const {
    raw_.resize(scaling_->centre.size());
    read_frame(*place.data, place.sequence, place.time, raw_, "the training data");
    scaling_->apply(raw_.data(), out);
  }

  Eigen::VectorXd origin;

 private:
  static constexpr Index kSampledNumbers = Index{1} << 23U;

  const ecbnn::Scaling* scaling_;
  Eigen::MatrixXd axes_;
  mutable std::vector<double> raw_;
};

/// Up to `most` frames of the data in their order, each with at least `room` frames after it. They
/// are spread evenly, with a random offset so as not to fall into step with the data.
inline std::vector<FramePlace> spread_places(const ecbnn::Sequences& data, Index most,
                                             Index room = 0) {
  double total = 0;
  for (Index i = 0; i < data.count; ++i) {
    total += static_cast<double>(std::max<Index>(data.length_of(i) - room, 0));
  }
  const double stride = std::max(total / static_cast<double>(most), 1.0);
  std::vector<FramePlace> places;
  Rng rng;
  Index sequence = 0;
  Index passed = 0;
  for (Index k = 0; k < most && static_cast<double>(k) < total; ++k) {
    const auto frame =
        static_cast<Index>(std::min((static_cast<double>(k) + rng.uniform()) * stride, total - 1));
    while (frame - passed >= data.length_of(sequence) - room) {
      passed += std::max<Index>(data.length_of(sequence++) - room, 0);
    }
    places.push_back({&data, sequence, frame - passed});
  }
  return places;
}

}  // namespace mfed::detail
