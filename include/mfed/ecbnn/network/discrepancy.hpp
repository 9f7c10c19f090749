/// @file
/// EDA's adaptation of the last layer, which is the same in training and in a stream.
#pragma once

#include <algorithm>
#include <cmath>

#include "mfed/nn/functions.hpp"

namespace mfed::detail {

/// The squared maximum mean discrepancy between two sets of columns, under the mean of five
/// Gaussian kernels whose widths lie around the columns' mean square distance.
template <ad::Real T>
Var<T> mean_discrepancy(const Var<T>& a, const Var<T>& b) {
  Tape<T>& tape = a.tape();
  const Var<T> all = hstack(a, b);
  const Var<T> squares = repeat(column_sums(square(all)), all.cols(), 1);
  const Var<T> distances =
      relu(squares + transpose(squares) - 2 * matmul(all, all, {.left = true}));
  Var<T> kernel = exp(-0.25 * distances / (stop_gradient(mean(distances)) + 1e-3));
  Var<T> kernels = kernel;
  for (int narrower = 0; narrower < 4; ++narrower) {
    kernel = square(kernel);
    kernels = kernels + kernel;
  }
  const Var<T> signs = vstack(tape.constant(1 / static_cast<T>(a.cols()), a.cols(), 1),
                              tape.constant(-1 / static_cast<T>(b.cols()), b.cols(), 1));
  return sum(signs * matmul(kernels, signs)) / 5;
}

/// The logits under a last layer whose bias is its last column.
template <ad::Real T>
Var<T> head_logits(const Var<T>& head, const Var<T>& features) {
  return matmul(head, vstack(features, features.tape().constant(1, 1, features.cols())));
}

/// Three clipped gradient steps of `head` on the source's loss, plus half the discrepancy between
/// the logits of the source and of the target. `tape` is reset.
template <ad::Real T>
void adapt_head(Tape<T>& tape, Matrix<T>& head, const ad::ConstView<T>& source,
                const ad::ConstView<T>& labels, const ad::ConstView<T>& target, double pace) {
  for (int step = 0; step < 3; ++step) {
    tape.reset();
    const Var<T> weights = tape.variable(head);
    const Var<T> known = head_logits(weights, tape.reference(source));
    tape.backward(mean(nn::cross_entropy(known, tape.reference(labels))) +
                  mean_discrepancy(known, head_logits(weights, tape.reference(target))) / 2);
    const T* gradient = weights.gradient().data();
    const double length =
        std::sqrt(sweep_sum<T>(head.size(), [](auto g) { return g * g; }, gradient));
    const auto rate = static_cast<T>(0.1 * pace / std::max(length, 1.0));
    sweep_add(head.data(), head.size(), [rate](auto g) { return -rate * g; }, gradient);
  }
}

}  // namespace mfed::detail
