/// @file
/// Puts the last layer's features on the scale of its prior.
#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "mfed/ecbnn/stream/evaluate.hpp"
#include "mfed/numeric/cholesky.hpp"

namespace mfed::detail {

/// An affine map after which the features of some frames have mean 0, a mean square length of 1,
/// and more nearly the same variance in every direction.
struct Whitening {
  Eigen::VectorXd centre;
  Eigen::MatrixXd matrix;
};

template <ad::Real T>
Whitening whitening_of(ecbnn::Stream<T>& stream, const ecbnn::Sequences& data) {
  constexpr double kRidge = 0.3;  // Of the mean variance, so that faint directions stay faint.
  const Index width = stream.model().architecture().width;
  Eigen::VectorXd centre = Eigen::VectorXd::Zero(width);
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(width, width);
  Eigen::VectorXd step(width);
  double count = 0;
  ecbnn::predict(stream, data, [&](Index /*sequence*/, const ecbnn::Prediction<T>& answer) {
    for (Index t = 0; t < answer.features.cols(); ++t) {
      ++count;
      step = answer.features.col(t).template cast<double>() - centre;
      centre += step / count;
      for (Index k = 0; k < width; ++k) {
        covariance.col(k) += (1 - 1 / count) * step[k] * step;
      }
    }
  });
  covariance /= count;
  if (!std::isnormal(covariance.trace())) {
    reject("the model gives the same features for all ", count,
           " unlabelled frames; the last layer's prior needs frames that differ");
  }
  Eigen::MatrixXd ridged = covariance;
  ridged.diagonal().array() += kRidge * covariance.trace() / static_cast<double>(width);
  const Cholesky factor =
      factorise(ridged, width, [](Index /*row*/, double pivot) { return pivot; });
  Eigen::MatrixXd matrix(width, width);
  double square = 0;
  for (Index k = 0; k < width; ++k) {
    std::vector<double> unit(static_cast<std::size_t>(width));
    at(unit, k) = 1;
    const Eigen::VectorXd row = factor.solve_transposed(unit);
    square += row.dot(covariance * row);
    matrix.row(k) = row;
  }
  return {std::move(centre), matrix / std::sqrt(square)};
}

}  // namespace mfed::detail
