/// @file
/// The first layers, which turn each frame into features. Users may supply their own.
#pragma once

#include <functional>

#include "mfed/ecbnn/options.hpp"
#include "mfed/nn/batch_norm.hpp"
#include "mfed/nn/convolution.hpp"
#include "mfed/nn/linear.hpp"

namespace mfed::ecbnn {

/// The layers that turn a frame into features, with the layout of those features.
template <ad::Real T>
struct FrontEnd {
  /// The Bayesian layer mixes the positions, and treats every channel alike.
  Index channels = 0;
  Index positions = 0;
  /// From standardised frames to features, a column each, with a position's channels together.
  /// Outside training a column of the result must depend on that column of the input alone.
  std::function<Var<T>(const nn::Pass<T>&, const Var<T>&)> apply{};
};

/// Adds a front end's layers to the parameters. It is needed again to load a saved model.
template <ad::Real T>
using FrontEndMaker = std::function<FrontEnd<T>(nn::Parameters<T>&, const FrameShape&)>;

/// Pooling to at most 20 pixels a side, then two strided convolutions with batch norm.
template <ad::Real T>
FrontEnd<T> image_front_end(nn::Parameters<T>& parameters, const FrameShape& frame) {
  const nn::ImageShape shape{frame.height, frame.width};
  const Index down = detail::ceil_div(shape.height, 20);
  const Index across = detail::ceil_div(shape.width, 20);
  const nn::Convolution first(parameters, "front.first", shape.reduced(down, across), {16, 5, 2});
  const nn::BatchNorm first_norm(parameters, "front.first_norm", 16, 0);
  const nn::Convolution second(parameters, "front.second", first.output, {32, 3, 2});
  const nn::BatchNorm second_norm(parameters, "front.second_norm", 32, 0);
  return {32, second.output.pixels(), [=](const nn::Pass<T>& pass, const Var<T>& x) {
            const Var<T> pooled = down * across > 1 ? nn::average_pool(x, shape, down, across) : x;
            return second_norm(pass, second(pass, first_norm(pass, first(pass, pooled))));
          }};
}

/// Two rectified linear layers. Batch norm here made adaptation on the circle fail.
template <ad::Real T>
FrontEnd<T> vector_front_end(nn::Parameters<T>& parameters, const FrameShape& frame) {
  const nn::Linear first(parameters, "front.first", frame.size(), 64, {.leak = 0});
  const nn::Linear second(parameters, "front.second", 64, 128, {.leak = 0});
  return {16, 8,
          [=](const nn::Pass<T>& pass, const Var<T>& x) { return second(pass, first(pass, x)); }};
}

template <ad::Real T>
FrontEnd<T> standard_front_end(nn::Parameters<T>& parameters, const FrameShape& frame) {
  return frame.image() ? image_front_end(parameters, frame) : vector_front_end(parameters, frame);
}

}  // namespace mfed::ecbnn
