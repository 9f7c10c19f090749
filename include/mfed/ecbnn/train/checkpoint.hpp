/// @file
/// Training, frozen between two steps.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "mfed/ecbnn/network/model.hpp"
#include "mfed/nn/adam.hpp"

namespace mfed::detail {

/// How unsure self-training's teacher is of single frames: the chance that two of its guesses would
/// differ.
struct Doubts {
  double source = 0;
  double target = 0;  ///< Of the target's first frames.

  /// How far the teacher's class shares are put down to its mistakes, from 0 to 1. One that is
  /// nearly as sure of the target as of the source is believed, whatever shares it finds there.
  double distrust() const { return source > 0 ? std::clamp(target / source - 1.5, 0.0, 1.0) : 1; }
};

/// All that training carries from step to step, apart from the model. Each step's random numbers
/// follow from the seed and the step's number.
template <ad::Real T>
struct TrainingState {
  Index step = 0;
  double progress = 0;  ///< Through the schedule, from 0 to 1.
  double seconds = 0;
  std::uint64_t fingerprint = 0;  ///< Of the data.
  std::vector<Index> cursors{};   ///< The sequence, time and chunks left of each stream.
  std::vector<T> memory{};
  std::vector<T> critics{};         ///< The discriminators and the prior.
  std::vector<T> source_encoder{};  ///< ADDA's source encoder, once it is frozen.
  nn::Adam<T> optimiser{};
  nn::Adam<T> critic_optimiser{};
  Doubts doubts{};  ///< As they were before self-training made the teacher sure of itself.
};

}  // namespace mfed::detail

namespace mfed::ecbnn {

/// A saved point of training. A `Trainer` made from it and the same data goes on as if unbroken.
template <ad::Real T = float>
struct Checkpoint {
  Model<T> model;
  TrainOptions options{};
  detail::TrainingState<T> state{};  ///< The library's own, and not API.

  /// The steps done, and the time that they took.
  Index step() const { return state.step; }
  double seconds() const { return state.seconds; }

  bool done() const { return state.progress >= 1; }
};

}  // namespace mfed::ecbnn
