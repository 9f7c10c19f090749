/// @file
/// The terms that DSAN and EDA add to the training loss.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "mfed/ecbnn/network/discrepancy.hpp"
#include "mfed/ecbnn/network/model.hpp"
#include "mfed/ecbnn/train/objective.hpp"

namespace mfed::detail {

/// DSAN's decoder, and its separate classifier of decoded frames. They live among the critics.
template <ad::Real T>
class Decoder {
 public:
  Decoder(nn::Parameters<T>& p, const ecbnn::Architecture& a) {
    if (a.method == ecbnn::Method::dsan) {
      layers_ = {nn::Linear(p, "decoder.first", a.width + 1, a.width, {.leak = 0.2}),
                 nn::Linear(p, "decoder.output", a.width, a.frame.size()),
                 nn::Linear(p, "reader.first", a.frame.size(), a.width, {.leak = 0.2}),
                 nn::Linear(p, "reader.output", a.width, a.classes)};
    }
  }

  /// The error of each frame as rebuilt with its own domain's code, and with a small weight the
  /// class loss of the source's frames as rebuilt with each domain's.
  void add_terms(LossSum<T>& loss, double weight, const nn::Pass<T>& critic, const Chunk<T>& chunk,
                 const Var<T>& features) const {
    constexpr double kReaderWeight = 0.1;
    Tape<T>& tape = *critic.tape;
    const auto decode = [&](const Var<T>& seen, const Var<T>& codes) {
      return layers_[1](critic, layers_[0](critic, vstack(seen, codes)));
    };
    const Index sources = chunk.source_streams * chunk.steps;
    const Var<T> rebuilt =
        decode(features, block(tape.reference(chunk.index), 0, 0, 1, features.cols()));
    const Var<T> error = sqrt(column_means(square(rebuilt - tape.reference(chunk.frames))) + 1e-6);
    const Var<T> both = hstack(
        block(rebuilt, 0, 0, rebuilt.rows(), sources),
        decode(block(features, 0, 0, features.rows(), sources), tape.constant(1, 1, sources)));
    const Var<T> labels = block(tape.reference(chunk.targets), 0, 0, chunk.targets.rows(), sources);
    const Var<T> misread =
        nn::cross_entropy(layers_[3](critic, layers_[2](critic, both)), repeat(labels, 1, 2));
    loss.add(&ecbnn::Losses::reconstruction, weight, mean(error) + kReaderWeight * mean(misread));
  }

 private:
  std::array<nn::Linear, 4> layers_{};
};

/// EDA's episode. The target's streams, in order of time, make up to ten stages. A copy of the last
/// layer adapts to each in turn, and the features then learn to suit that copy at every stage.
template <ad::Real T>
class Episode {
 public:
  void add_terms(LossSum<T>& loss, double weight, const ecbnn::Model<T>& model,
                 const Chunk<T>& chunk, const Var<T>& features) {
    constexpr Index kStages = 10;
    constexpr Index kSources = 32;
    constexpr double kScale = 5;  // So that the usual adversarial weight gives EDA's own, of 1.
    const Index width = features.rows();
    const Index count = std::min(chunk.source_streams * chunk.steps, kSources);
    Tape<T>& tape = features.tape();
    source_ = block(features, 0, 0, width, count);
    labels_ = block(tape.reference(chunk.targets), 0, 0, chunk.targets.rows(), count);
    if (weight == 0) {
      return;
    }
    order_.resize(static_cast<std::size_t>(chunk.streams - chunk.source_streams));
    std::iota(order_.begin(), order_.end(), chunk.source_streams);
    std::ranges::sort(order_, {},
                      [&](Index b) { return std::pair(chunk.index(1, b * chunk.steps), b); });
    streams_.clear();
    for (const Index b : order_) {
      streams_.push_back(block(features, 0, b * chunk.steps, width, chunk.steps));
    }
    const Var<T> target = hstack(streams_);
    const Index stages = std::min(kStages, std::ssize(order_));
    const auto stage = [&](Index k) {
      const Index first = k * target.cols() / stages;
      return block(target, 0, first, width, (k + 1) * target.cols() / stages - first);
    };
    head_.resize(labels_.rows(), width + 1);
    std::copy_n(model.parameters().values.data() + network_of(model).output().weight.offset,
                head_.size(), head_.data());
    for (Index k = 0; k < stages; ++k) {
      adapt_head(inner_, head_, source_.value(), labels_.value(), stage(k).value(),
                 model.architecture().pace);
    }
    const Var<T> head = tape.reference(head_);
    const Var<T> known = head_logits(head, source_);
    Var<T> total = mean(nn::cross_entropy(known, labels_));
    for (Index k = 0; k < stages; ++k) {
      total = total + mean_discrepancy(known, head_logits(head, stage(k))) / stages;
    }
    loss.add(&ecbnn::Losses::adversarial, kScale * weight, total);
  }

  /// Copies the latest step's first source frames into those that the model keeps for its streams.
  void keep_source(ecbnn::Model<T>& model, Index step) const {
    const nn::Slot& kept = network_of(model).kept_source();
    T* to = model.parameters().statistics.data() + kept.offset;
    for (Index i = 0; i < source_.cols(); ++i) {
      // Each run of the kept frames comes from many steps.
      const Index column = (step * source_.cols() + i) * 9 % kept.cols;
      std::copy_n(source_.value().col(i).data(), source_.rows(), to + column * source_.rows());
      std::copy_n(labels_.value().col(i).data(), labels_.rows(),
                  to + kept.cols * source_.rows() + column * labels_.rows());
    }
  }

 private:
  Var<T> source_;
  Var<T> labels_;
  std::vector<Index> order_;
  std::vector<Var<T>> streams_;
  Matrix<T> head_;
  Tape<T> inner_;
};

}  // namespace mfed::detail
