/// @file
/// One part of a training step. It has its own streams, random numbers, tape and gradient, so the
/// result does not depend on which thread runs it.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "mfed/ecbnn/train/baseline_terms.hpp"
#include "mfed/ecbnn/train/teacher.hpp"
#include "mfed/nn/adam.hpp"

namespace mfed::detail {

/// What the schedule asks of one step.
struct Stage {
  ecbnn::LossWeights weights{};
  double rate = 0;
  double reversal = 0;
  double trust = 0;       ///< How much frames after the first count in a pseudo-label.
  bool source = true;     ///< The encoder sees source streams,
  bool target = true;     ///< and target streams.
  bool adapting = false;  ///< ADDA's second stage has begun.
  Index pairs = 0;        ///< Sequences that give each part its single frames.

  bool self_training() const { return pairs > 0; }
};

inline Stage stage_at(double progress, ecbnn::Method method, const ecbnn::TrainOptions& options,
                      bool adversarial = true) {
  using ecbnn::Method;
  Stage stage{.weights = options.weights};
  ecbnn::LossWeights& w = stage.weights;
  stage.adapting = method == Method::adda && progress >= 0.5;
  if (!has_bayesian_layer(method)) {
    w.kl = w.pfde = w.invariance = 0;
  }
  if (!adversarial || trains_on_source_alone(method) ||
      (method == Method::adda && !stage.adapting)) {
    w.adversarial = w.invariance = 0;
  }
  stage.source = !stage.adapting;
  stage.target = w.adversarial + w.invariance + w.self_training > 0 || stage.adapting;
  stage.pairs = w.self_training > 0 ? ceil_div(options.pairs, options.shards) : 0;
  w.self_training *= ramp(progress, 0.2, 0.45);
  stage.trust = ramp(progress, 0.4, 0.6);
  stage.reversal = ramp(progress, 0, 0.2);
  stage.rate = options.rate * (1 - ramp(progress, 0.5, 1));
  if (method == Method::adda) {
    // The first stage has a whole schedule, and the second adapts gently.
    stage.rate = stage.adapting ? stage.rate / 20 : options.rate * (1 - ramp(progress, 0.25, 0.5));
  }
  return stage;
}

/// What every part of a step reads, and none changes.
template <ad::Real T>
struct StepInputs {
  const ecbnn::Model<T>& model;
  const nn::Parameters<T>& critics;
  const nn::Parameters<T>& source_encoder;  ///< ADDA's.
  const Objective<T>& objective;
  const Decoder<T>& decoder;
  const std::vector<std::vector<float>>& ways_back;  ///< See `Sampler`.
  const ecbnn::TrainOptions& options;
  const Stage& stage;
};

/// Draws one part of a step's batch, and finds its loss and gradient. `shards` sets how many run.
template <ad::Real T>
class BatchPart {
 public:
  BatchPart(const ecbnn::Sequences& source, const ecbnn::Sequences& target, const StepInputs<T>& in)
      : in_(in),
        network_(network_of(in.model)),
        sampler_(source, target, in.ways_back, in.model, in.options) {}

  /// Draws the step's data. `cursors`, `memory` and `rng` must have been set.
  void draw() {
    const Index half = std::ssize(cursors) / 2;
    const Index steps = network_.shape().chunk;
    chunks_.resize(static_cast<std::size_t>(in_.options.unroll));
    real_chunks_.resize(in_.stage.adapting ? chunks_.size() : 0);
    unlabelled_.clear();
    for (Chunk<T>& chunk : chunks_) {
      chunk.resize(network_, in_.stage.source ? half : 0, in_.stage.target ? half : 0, steps);
      sampler_.advance(
          chunk, std::span(cursors).last(in_.stage.source ? cursors.size() : cursors.size() / 2),
          rng);
      for (Index b = half; b < 2 * half && in_.stage.self_training(); ++b) {
        unlabelled_.push_back(at(cursors, b).sequence);
      }
    }
    for (Chunk<T>& chunk : real_chunks_) {
      chunk.resize(network_, half, 0, steps);
      sampler_.advance(chunk, cursors, rng);
    }
    if (in_.stage.self_training()) {
      draw_single_frames(in_.stage.pairs);
    }
  }

  /// Writes the teacher's probabilities for the target sequences that were drawn.
  void predict_labels(T* out) {
    doubts = predict_pseudo_labels(out, unlabelled_, in_.stage.trust, in_.model, sampler_,
                                   teacher_frames_, tape_, rng);
  }

  /// Takes those probabilities, once balanced, as the targets of those sequences' frames.
  void set_pseudo_labels(const T* probabilities) {
    const auto fill = [&](Chunk<T>& chunk, Index count) {
      const Index classes = chunk.targets.rows();
      for (Index b = chunk.streams - count; b < chunk.streams; ++b, probabilities += classes) {
        for (Index t = 0; t < chunk.steps; ++t) {
          std::copy_n(probabilities, classes, &chunk.targets(0, b * chunk.steps + t));
        }
      }
    };
    for (Chunk<T>& chunk : chunks_) {
      fill(chunk, std::ssize(cursors) / 2);
    }
    fill(singles_, singles_.streams - singles_.source_streams);
  }

  /// Finds the losses and both gradients, and moves `memory` and `running` on.
  void differentiate() {
    gradient.assign(in_.model.parameters().values.size(), 0);
    critic_gradient.assign(in_.critics.values.size(), 0);
    running = in_.model.parameters().statistics;
    tape_.reset();
    const nn::Pass<T> pass{&tape_, &in_.model.parameters(), gradient.data(), running.data(), &rng};
    LossSum<T> loss{tape_.constant(0)};
    const Index half = memory.cols() / 2;
    const Index first = in_.stage.source ? 0 : half;
    Var<T> state = block(tape_.reference(memory), 0, first, memory.rows(), chunks_.front().streams);
    Var<T> source_state = block(tape_.reference(memory), 0, 0, memory.rows(), half);
    for (std::size_t i = 0; i < chunks_.size(); ++i) {
      const EncodedChunk<T> encoded =
          encode_chunk(network_, pass, chunks_[i], state, in_.stage.weights.pfde > 0);
      add_terms(loss, pass, chunks_[i], encoded);
      state = network_.next_memory(encoded.encoding, chunks_[i].steps);
      if (in_.stage.adapting) {
        const nn::Pass<T> frozen{&tape_, &in_.source_encoder, nullptr, nullptr, &rng};
        const Encoding<T> real =
            encode_chunk(network_, frozen, real_chunks_[i], source_state).encoding;
        in_.objective.add_adda_terms(loss, in_.stage.weights.adversarial, critic(), real,
                                     encoded.encoding);
        source_state = network_.next_memory(real, chunks_[i].steps);
      }
    }
    if (in_.stage.self_training()) {
      const Var<T> empty = tape_.constant(0, memory.rows(), singles_.streams);
      Objective<T>::add_labels(loss, in_.stage.weights, network_, head(pass), singles_,
                               encode_chunk(network_, pass, singles_, empty));
    }
    losses = loss.losses;
    if (loss.total.needs_gradient()) {
      tape_.backward(loss.total / (in_.options.shards * in_.options.unroll));
    }
    next_memory = memory;
    std::copy_n(source_state.value().data(), source_state.value().size(), next_memory.data());
    std::copy_n(state.value().data(), state.value().size(), &next_memory(0, first));
  }

  Rng rng;
  std::vector<StreamCursor> cursors;  ///< The source's, then equally many of the target's.
  Matrix<T> memory;                   ///< A column for each cursor.
  Matrix<T> next_memory;
  std::vector<T> gradient;
  std::vector<T> critic_gradient;
  std::vector<T> running;
  ecbnn::Losses losses;
  Doubts doubts;
  Episode<T> episode;

 private:
  /// Two jittered frames from each of `pairs` source sequences, and one from as many of the target.
  void draw_single_frames(Index pairs) {
    singles_.resize(network_, 2 * pairs, pairs, 1);
    Index sequence = 0;
    for (Index i = 0; i < 3 * pairs; ++i) {
      const bool labelled = i < 2 * pairs;
      const ecbnn::Sequences& data =
          sampler_.data(labelled ? ecbnn::Domain::source : ecbnn::Domain::target);
      sequence = labelled && i % 2 == 1 ? sequence : rng.below(data.count);
      sampler_.put(singles_, i, sequence, rng.below(data.length_of(sequence)), &rng);
      if (!labelled) {
        unlabelled_.push_back(sequence);
      }
    }
    fill_normal(singles_.noise.data(), singles_.noise.size(), rng);
  }

  nn::Pass<T> critic() { return {&tape_, &in_.critics, critic_gradient.data()}; }

  /// ADDA's classifier stays as the source left it.
  nn::Pass<T> head(const nn::Pass<T>& pass) const {
    return in_.stage.adapting ? nn::Pass<T>{pass.tape, &in_.source_encoder} : pass;
  }

  void add_terms(LossSum<T>& loss, const nn::Pass<T>& pass, const Chunk<T>& chunk,
                 const EncodedChunk<T>& encoded) {
    const ecbnn::LossWeights& weights = in_.stage.weights;
    Objective<T>::add_labels(loss, weights, network_, head(pass), chunk, encoded);
    const ecbnn::Method method = network_.shape().method;
    if (method == ecbnn::Method::eda) {
      episode.add_terms(loss, weights.adversarial * in_.stage.reversal, in_.model, chunk,
                        network_.features(pass, encoded.encoding));
      return;
    }
    if (method == ecbnn::Method::dsan && weights.reconstruction > 0) {
      in_.decoder.add_terms(loss, weights.reconstruction, critic(), chunk,
                            network_.features(pass, encoded.encoding));
    }
    if (!in_.stage.adapting) {
      in_.objective.add_adversaries(loss, weights, in_.stage.reversal, network_, critic(), chunk,
                                    encoded);
    }
    in_.objective.add_bayesian_terms(loss, weights, critic(), encoded);
  }

  StepInputs<T> in_;
  const Network<T>& network_;
  std::vector<Index> unlabelled_;  // The target sequences that need a pseudo-label.
  Sampler<T> sampler_;
  Chunk<T> teacher_frames_;
  Tape<T> tape_;
  std::vector<Chunk<T>> chunks_;
  std::vector<Chunk<T>> real_chunks_;  // The source's, for ADDA's frozen encoder.
  Chunk<T> singles_;                   // Self-training's single frames.
};

}  // namespace mfed::detail
