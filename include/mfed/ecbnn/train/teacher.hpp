/// @file
/// Self-training's pseudo-labels. A target sequence has one class and starts nearest the source, so
/// the model's prediction for its first frame can serve as the label of the later ones.
#pragma once

#include <cmath>
#include <span>

#include "mfed/ecbnn/train/checkpoint.hpp"
#include "mfed/ecbnn/train/sampler.hpp"

namespace mfed::detail {

/// Three Sinkhorn iterations towards columns that sum to 1 and rows in proportion to `shares`,
/// which keep a poor teacher from losing a class. At a `strength` of 0 only the columns are scaled.
template <class T>
void balance_classes(Matrix<T>& probabilities, std::span<const double> shares,
                     double strength = 1) {
  constexpr T kTiny = static_cast<T>(1e-30);
  for (int iteration = 0; iteration < 3; ++iteration) {
    for (Index c = 0; c < probabilities.rows(); ++c) {
      const double ratio = at(shares, c) / static_cast<double>(probabilities.row(c).sum() + kTiny);
      probabilities.row(c) *= static_cast<T>(std::pow(ratio, strength));
    }
    for (Index i = 0; i < probabilities.cols(); ++i) {
      probabilities.col(i) /= probabilities.col(i).sum() + kTiny;
    }
  }
}

/// The model's class probabilities for target sequences, squared, as the columns of `out`.
/// Each is read from the first frame and, with weight `trust`, two random ones. No frame has a
/// history. `frames` is a buffer.
template <ad::Real T>
Doubts predict_pseudo_labels(T* out, std::span<const Index> sequences, double trust,
                             const ecbnn::Model<T>& model, Sampler<T>& sampler, Chunk<T>& frames,
                             Tape<T>& tape, Rng& rng) {
  const Network<T>& network = network_of(model);
  const Index count = std::ssize(sequences);
  const Index views = trust > 0 ? 3 : 1;
  frames.resize(network, count, count * views, 1);
  const ecbnn::Sequences& source = sampler.data(ecbnn::Domain::source);
  const ecbnn::Sequences& target = sampler.data(ecbnn::Domain::target);
  for (Index i = 0; i < count; ++i) {
    const Index sequence = rng.below(source.count);
    sampler.put(frames, i, sequence, rng.below(source.length_of(sequence)));
  }
  for (Index i = 0; i < count * views; ++i) {
    const Index time = i < count ? 0 : rng.below(target.length_of(at(sequences, i % count)));
    sampler.put(frames, count + i, at(sequences, i % count), time);
  }
  fill_normal(frames.noise.data(), frames.noise.size(), rng);
  tape.reset();
  const nn::Pass<T> pass{&tape, &model.parameters()};
  const EncodedChunk<T> encoded =
      encode_chunk(network, pass, frames, tape.constant(0, network.memory_size(), frames.streams));
  const Var<T> each =
      exp(log_softmax(network.logits(pass, network.features(pass, encoded.encoding))));
  const Index size = network.shape().classes * count;
  const Var<T> mixture =
      reshape(row_sums(reshape(each * encoded.weights, size * (1 + views), network.particles())),
              size, 1 + views);
  const T* known = mixture.value().data();
  const T* p = known + size;
  Doubts doubts{1, 1};
  for (Index i = 0; i < size; ++i) {
    doubts.source -= known[i] * known[i] / static_cast<double>(count);
    doubts.target -= p[i] * p[i] / static_cast<double>(count);
    double sum = p[i];
    for (Index view = 1; view < views; ++view) {
      sum += trust * p[view * size + i];
    }
    out[i] = static_cast<T>(std::pow(sum / (1 + trust * static_cast<double>(views - 1)), 2));
  }
  return doubts;
}

}  // namespace mfed::detail
