/// @file
/// Streams whole sets of sequences through a model, to predict, to score, or to see what its
/// Bayesian layer does.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "mfed/ecbnn/stream/stream.hpp"

namespace mfed::ecbnn {

/// Calls `visit(sequence, prediction)` for each sequence, streamed from an empty history.
/// `stream` is a `Stream` or a `TunedStream`.
template <class AnyStream, class Visit>
void predict(AnyStream& stream, const Sequences& data, const Visit& visit) {
  detail::check_sequences(data, stream.model().architecture().frame, "the data");
  Eigen::MatrixXd frames;
  for (Index i = 0; i < data.count; ++i) {
    detail::read_frames(frames, data, i, 0, data.length_of(i));
    stream.reset();
    visit(i, stream.push(frames));
  }
}

/// How often a model is right, as shares from 0 to 1.
struct Accuracy {
  double frames = 0;
  double sequences = 0;  ///< The frames vote, and the winner is set against the last frame's label.
  std::vector<double> by_time{};  ///< Among the sequences that reach each frame.
};

template <class AnyStream>
Accuracy accuracy(AnyStream& stream, const Sequences& data) {
  if (!data.label) {
    detail::reject("the data have no labels to measure accuracy against");
  }
  Accuracy result;
  std::vector<Index> votes;
  std::vector<double> reached;
  double frames = 0;
  predict(stream, data, [&](Index i, const auto& prediction) {
    result.by_time.resize(static_cast<std::size_t>(data.length));
    reached.resize(result.by_time.size());
    votes.assign(static_cast<std::size_t>(prediction.probabilities.rows()), 0);
    for (Index t = 0; t < data.length_of(i); ++t) {
      ++frames;
      ++detail::at(reached, t);
      ++detail::at(votes, prediction.label(t));
      if (prediction.label(t) == data.label(i, t)) {
        ++detail::at(result.by_time, t);
        ++result.frames;
      }
    }
    const Index winner = std::ranges::max_element(votes) - votes.begin();
    result.sequences += winner == data.label(i, data.length_of(i) - 1) ? 1 : 0;
  });
  result.frames /= frames;
  result.sequences /= static_cast<double>(data.count);
  for (std::size_t t = 0; t < reached.size(); ++t) {
    result.by_time[t] /= std::max(reached[t], 1.0);
  }
  return result;
}

/// What the Bayesian layer does. The first three are root mean squares over its weights.
struct Activity {
  double within_chunks = 0;   ///< How far m(t) lies from its mean over the chunk.
  double between_chunks = 0;  ///< How far that mean lies from the mean over all chunks.
  double noise = 0;           ///< The particles' standard deviation about m(t).
  double sample_size = 1;     ///< The effective number of particles, 1 / sum w^2, on average.
  double disagreement = 0;    ///< On average, in nats.
};

/// Measures it over the whole chunks of `data`. No label is needed. A baseline does nothing.
template <ad::Real T>
Activity activity(Stream<T>& stream, const Sequences& data) {
  const Model<T>& model = stream.model();
  const Index steps = model.architecture().chunk;
  detail::check_sequences(data, model.architecture().frame, "the data");
  std::vector<std::pair<Index, Index>> chunks;  // The sequence and first frame of each.
  for (Index i = 0; i < data.count; ++i) {
    for (Index first = 0; first + steps <= data.length_of(i); first += steps) {
      chunks.emplace_back(i, first);
    }
  }
  if (!network_of(model).bayesian() || chunks.empty()) {
    return {};
  }
  const Index size = network_of(model).weight_count();
  const double share = 1 / static_cast<double>(chunks.size());
  const double frame_share = share / static_cast<double>(steps);
  Activity sums{.sample_size = 0};
  std::vector<double> overall(static_cast<std::size_t>(size));
  Eigen::MatrixXd frames;
  for (const auto& [sequence, first] : chunks) {
    if (first == 0) {
      stream.reset();
    }
    const ChunkWeights<T>& weights = stream.prepare();
    for (Index d = 0; d < size; ++d) {
      const double centre = weights.mean.row(d).mean();
      detail::at(overall, d) += share * centre;
      sums.between_chunks += share * centre * centre;
      for (Index t = 0; t < steps; ++t) {
        sums.within_chunks += frame_share * std::pow(weights.mean(d, t) - centre, 2);
        sums.noise += frame_share * std::exp(weights.log_variance(d, t));
      }
    }
    for (Index t = 0; t < steps; ++t) {
      sums.sample_size += frame_share / (2 * weights.log_weights.row(t)).array().exp().sum();
    }
    detail::read_frames(frames, data, sequence, first, steps);
    sums.disagreement += frame_share * stream.push(frames).disagreement.sum();
  }
  for (const double centre : overall) {
    sums.between_chunks -= centre * centre;
  }
  for (double* square : {&sums.within_chunks, &sums.between_chunks, &sums.noise}) {
    *square = std::sqrt(std::max(*square, 0.0) / static_cast<double>(size));
  }
  return sums;
}

}  // namespace mfed::ecbnn
