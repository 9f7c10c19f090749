/// @file
/// What both ECBNN workloads share: the model for 16 x 16 images of ten classes, ten to a chunk.
#pragma once

#include <vector>

#include "benchmarks/harness.hpp"
#include "mfed/ecbnn.hpp"

namespace benchmark {

inline constexpr mfed::ecbnn::Architecture kDigitModel{
    .frame = {16, 16}, .classes = 10, .method = mfed::ecbnn::Method::paper};

inline Eigen::MatrixXd as_column(const std::vector<float>& values) {
  return Eigen::Map<const Eigen::MatrixXf>(values.data(), std::ssize(values), 1).cast<double>();
}

}  // namespace benchmark
