/// @file
/// What a stream answers.
#pragma once

#include <algorithm>
#include <span>

#include "mfed/autodiff/reverse/step.hpp"

namespace mfed::ecbnn {

/// Class probabilities, a column to a frame. They are valid until the stream's next `push`.
template <ad::Real T = float>
struct Classification {
  ad::ConstView<T> probabilities;  ///< Of each class.

  /// The most probable class of a frame.
  Index label(Index frame = 0) const {
    const T* column = probabilities.data() + checked(frame) * probabilities.rows();
    return std::max_element(column, column + probabilities.rows()) - column;
  }

 protected:
  Index checked(Index frame) const {
    if (frame < 0 || frame >= probabilities.cols()) {
      detail::reject("there is no frame ", frame, " among the ", probabilities.cols(),
                     " predicted");
    }
    return frame;
  }
};

/// A classification, together with the particles whose weighted mean it is.
template <ad::Real T = float>
struct Prediction : Classification<T> {
  ad::ConstView<T>
      disagreement;              ///< One row: the information that particle and class share (nats).
  ad::ConstView<T> log_weights;  ///< Of each particle. The weights sum to 1.
  ad::ConstView<T> by_particle;  ///< Each particle's class probabilities, one below another.
  ad::ConstView<T> features;     ///< What the last layer saw, as a weighted mean.
  /// How far the last few frames are from any class, wherever the filter thinks it has moved. It is
  /// below 1 for frames like those of training, and 0 with no filter.
  std::span<const T> misfit{};

  /// Whether the stream had lost track at a frame, so that its answer should not be relied on.
  bool lost(Index frame = 0) const {
    return this->checked(frame) < std::ssize(misfit) && misfit[static_cast<std::size_t>(frame)] > 1;
  }

  /// A frame's probabilities as classes x particles.
  ad::ConstView<T> particles(Index frame = 0) const {
    return {by_particle.data() + this->checked(frame) * by_particle.rows(),
            this->probabilities.rows(), log_weights.rows()};
  }
};

/// The Bayesian layer through one chunk, as offsets from the identity. For a baseline `mean` and
/// `log_variance` are empty, and `offsets` is one column.
template <ad::Real T = float>
struct ChunkWeights {
  Matrix<T> mean{};          ///< A column for each frame.
  Matrix<T> log_variance{};  ///< Likewise.
  Matrix<T> offsets{};       ///< The first particle's frames, then the second's, and so on.
  Matrix<T> log_weights{};   ///< Frames x particles.
};

}  // namespace mfed::ecbnn
