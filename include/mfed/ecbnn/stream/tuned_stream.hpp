/// @file
/// Test-time fine-tuning: the baseline that adapts by training, and pays for it in latency.
#pragma once

#include <algorithm>
#include <vector>

#include "mfed/ecbnn/stream/stream.hpp"
#include "mfed/ecbnn/train/objective.hpp"
#include "mfed/nn/adam.hpp"

namespace mfed::ecbnn {

/// How much a `TunedStream` trains on each chunk.
struct TuningOptions {
  Index steps = 1;  ///< Of Adam, on each chunk.
  double rate = 1e-4;
  StreamOptions stream{};
};

/// A stream that fine-tunes its own copy of the model. Before it classifies a chunk, it lowers the
/// entropy of its predictions for it, starting from an empty history. So it looks ahead within a
/// chunk, and can prepare nothing.
template <ad::Real T = float>
class TunedStream {
 public:
  explicit TunedStream(const Model<T>& model, const TuningOptions& options = {})
      : original_(model.parameters().values),
        model_(model),
        options_(options),
        stream_(model_, options.stream) {
    detail::check_within("the number of tuning steps", static_cast<double>(options.steps), 0, 1e6);
    detail::check_positive(options.rate, "the tuning rate");
  }

  TunedStream(const TunedStream&) = delete;
  TunedStream& operator=(const TunedStream&) = delete;

  /// As tuned so far.
  const Model<T>& model() const { return model_; }

  /// Forgets the history and the tuning.
  void reset() {
    model_.parameters().values = original_;
    optimiser_ = {};
    stream_.reset();
  }

  /// Tunes on the frames a chunk at a time, and classifies each chunk before it tunes on the next.
  /// Returns the class probabilities, which serve until the next call.
  Classification<T> push(const Eigen::Ref<const Eigen::MatrixXd>& frames) {
    const Architecture& a = model_.architecture();
    if (frames.rows() != a.frame.size() || frames.array().isInf().any()) {
      stream_.push(frames);  // It throws, saying what is wrong.
    }
    probabilities_.resize(a.classes, frames.cols());
    for (Index first = 0; first < frames.cols(); first += a.chunk) {
      const Index count = std::min(a.chunk, frames.cols() - first);
      load(frames.middleCols(first, count));
      for (Index step = 0; step < options_.steps; ++step) {
        tune();
      }
      probabilities_.middleCols(first, count) =
          stream_.push(frames.middleCols(first, count)).probabilities;
    }
    return {{probabilities_.data(), a.classes, frames.cols()}};
  }

 private:
  void load(const Eigen::Ref<const Eigen::MatrixXd>& frames) {
    const Index sources = options_.stream.domain == Domain::source ? 1 : 0;
    chunk_.resize(network_of(model_), sources, 1 - sources, frames.cols());
    Rng rng(options_.stream.seed);
    detail::fill_normal(chunk_.noise.data(), chunk_.noise.size(), rng);
    for (Index t = 0; t < frames.cols(); ++t) {
      model_.scaling().apply(frames.col(t).data(), &chunk_.frames(0, t));
      detail::write_index(&chunk_.index(0, t), options_.stream.domain, stream_.frames() + t,
                          model_.scaling().horizon);
    }
  }

  void tune() {
    const detail::Network<T>& network = network_of(model_);
    gradient_.assign(original_.size(), 0);
    tape_.reset();
    const nn::Pass<T> pass{&tape_, &model_.parameters(), gradient_.data()};
    const detail::EncodedChunk<T> encoded =
        detail::encode_chunk(network, pass, chunk_, tape_.constant(0, network.memory_size(), 1));
    const Var<T> logits = network.logits(pass, network.features(pass, encoded.encoding));
    tape_.backward(mean(nn::cross_entropy(logits, exp(log_softmax(logits))) * encoded.weights));
    optimiser_.update(model_.parameters().values, gradient_, {.rate = options_.rate});
  }

  std::vector<T> original_;
  Model<T> model_;
  TuningOptions options_;
  Stream<T> stream_;
  Tape<T> tape_;
  detail::Chunk<T> chunk_;
  Matrix<T> probabilities_;
  std::vector<T> gradient_;
  nn::Adam<T> optimiser_;
};

}  // namespace mfed::ecbnn
