/// @file
/// The training loss of every method, and the networks that exist only for it.
///
/// For ECBNN it is the negative ELBO (the particle-weighted class and adversarial losses, and the
/// KL to a prior that sees the current chunk), the squared PFDE residual, and the invariance term.
#pragma once

#include <array>
#include <string>

#include "mfed/ecbnn/network/network.hpp"
#include "mfed/ecbnn/train/invariance.hpp"

namespace mfed::ecbnn {

/// The terms of the loss, before they are weighted. One that is switched off is 0.
struct Losses {
  double label = 0;
  double adversarial = 0;
  double kl = 0;
  double pfde = 0;
  double invariance = 0;
  double self_training = 0;
  double total = 0;  ///< The weighted sum.
  double reconstruction = 0;
};

}  // namespace mfed::ecbnn

namespace mfed::detail {

/// A training batch, with equally many frames of each stream. The source's streams come first.
template <ad::Real T>
struct Chunk {
  Index streams = 0;
  Index source_streams = 0;
  Index steps = 0;
  Matrix<T> frames{};
  Matrix<T> index{};    ///< Each frame's domain, as -1 or 1, above its number.
  Matrix<T> targets{};  ///< Class probabilities: the labels, or on the target pseudo-labels.
  Matrix<T> keep{};     ///< One row: 0 for a stream that starts here, or else 1.
  Matrix<T> noise{};    ///< A column for each particle and stream.

  void resize(const Network<T>& network, Index sources, Index others, Index length) {
    streams = sources + others;
    source_streams = sources;
    steps = length;
    frames.resize(network.shape().frame.size(), streams * steps);
    index.resize(2, frames.cols());
    targets.setZero(network.shape().classes, frames.cols());
    keep.setZero(1, streams);
    noise.resize(network.bayesian() ? network.weight_count() : 0, network.particles() * streams);
  }
};

/// The result of a forward pass over a chunk: its particles and its encoding.
template <ad::Real T>
struct EncodedChunk {
  Particles<T> particles{};
  Encoding<T> encoding{};
  Var<T> weights{};  ///< Of the particles, as one row.
};

template <ad::Real T>
EncodedChunk<T> encode_chunk(const Network<T>& network, nn::Pass<T> pass, const Chunk<T>& chunk,
                             const Var<T>& memory, bool residual = false) {
  Tape<T>& tape = *pass.tape;
  pass.split = network.shape().domain_statistics ? chunk.source_streams * chunk.steps : 0;
  const Var<T> start = memory * tape.reference(chunk.keep);
  const Var<T> noise = tape.reference(chunk.noise);
  const Particles<T> particles =
      residual ? network.template prepare<TimeJet<T>>(pass, start, noise, chunk.steps)
               : network.prepare(pass, start, noise, chunk.steps);
  return {particles,
          network.encode(pass, tape.reference(chunk.frames), tape.reference(chunk.index), start,
                         particles.offsets),
          exp(particles.log_weights)};
}

/// Adds up the loss on the tape, and records the value of each term.
template <ad::Real T>
struct LossSum {
  Var<T> total{};
  ecbnn::Losses losses{};

  void add(double ecbnn::Losses::* term, double weight, const Var<T>& value) {
    losses.*term += value.scalar();
    total = total + weight * value;
    losses.total = total.scalar();
  }
};

/// Computes the terms of the loss. It holds the discriminators and the learned prior: the critics.
template <ad::Real T>
class Objective {
 public:
  Objective(nn::Parameters<T>& p, const Network<T>& network)
      : plain_(discriminator(p, "plain", network)),
        mixed_(discriminator(p, "mixed", network)),
        rule_(network.shape().chunk) {
    if (network.bayesian()) {
      const ecbnn::Architecture& a = network.shape();
      prior_mean_ = nn::Linear(p, "prior.mean", a.width, network.weight_count(), {.gain = 0.1});
      prior_log_variance_ = nn::Linear(p, "prior.log_variance", a.width, network.weight_count(),
                                       {.gain = 0.1, .bias = std::log(a.variance)});
    }
  }

  /// The particle-weighted cross-entropy, as a mean over each domain's frames.
  static void add_labels(LossSum<T>& loss, const ecbnn::LossWeights& weights,
                         const Network<T>& network, const nn::Pass<T>& head, const Chunk<T>& chunk,
                         const EncodedChunk<T>& encoded) {
    const Index frames = chunk.frames.cols();
    const Index sources = chunk.source_streams * chunk.steps;
    const Var<T> logits = network.logits(head, network.features(head, encoded.encoding));
    const Var<T> targets = repeat(head.tape->reference(chunk.targets), 1, network.particles());
    const Var<T> each = row_sums(
        reshape(nn::cross_entropy(logits, targets) * encoded.weights, frames, network.particles()));
    if (weights.label > 0 && sources > 0) {
      loss.add(&ecbnn::Losses::label, weights.label, mean(block(each, 0, 0, sources, 1)));
    }
    if (weights.self_training > 0 && sources < frames) {
      loss.add(&ecbnn::Losses::self_training, weights.self_training,
               mean(block(each, sources, 0, frames - sources, 1)));
    }
  }

  /// The discriminators minimise these terms. The encoder gets their gradient times `-reversal`.
  void add_adversaries(LossSum<T>& loss, const ecbnn::LossWeights& weights, double reversal,
                       const Network<T>& network, const nn::Pass<T>& critic, const Chunk<T>& chunk,
                       const EncodedChunk<T>& encoded) const {
    Tape<T>& tape = *critic.tape;
    const Index frames = chunk.frames.cols();
    const Var<T> index =
        block(tape.reference(chunk.index), 0, 0, network.indexed() ? 2 : 1, frames);
    const Var<T> indices = repeat(index, 1, network.particles());
    const Var<T> mixed = nn::reverse_gradient(encoded.encoding.mixed, reversal);
    const Var<T> shares = nn::reverse_gradient(encoded.weights, reversal);
    if (weights.adversarial > 0) {
      const Var<T> plain = nn::reverse_gradient(encoded.encoding.plain, reversal);
      const Var<T> first = mean(domain_loss(plain_, critic, plain, index));
      loss.add(&ecbnn::Losses::adversarial, weights.adversarial,
               first + sum(domain_loss(mixed_, critic, mixed, indices) * shares) / frames);
    }
    if (weights.invariance > 0 && network.bayesian()) {
      const Var<T> nodes = tape.reference(rule_.shares);
      const Var<T> between = combine_steps(mixed, nodes);
      const Var<T> losses = domain_loss(mixed_, critic, between, combine_steps(indices, nodes));
      const Var<T> each = losses * combine_steps(shares, nodes);
      const Var<T> by_node = reshape(each, nodes.cols(), each.cols() / nodes.cols());
      loss.add(&ecbnn::Losses::invariance, weights.invariance,
               sum(matmul(tape.reference(rule_.weights), by_node)) / chunk.streams);
    }
  }

  /// The KL is a mean over coordinates and frames, and the residual over particles and frames.
  void add_bayesian_terms(LossSum<T>& loss, const ecbnn::LossWeights& weights,
                          const nn::Pass<T>& critic, const EncodedChunk<T>& encoded) const {
    if (weights.kl > 0) {
      const Var<T> centre = prior_mean_(critic, encoded.encoding.plain);
      loss.add(&ecbnn::Losses::kl, weights.kl,
               record("kl", GaussianDivergence<T>{}, encoded.particles.mean,
                      encoded.particles.log_variance, centre,
                      prior_log_variance_(critic, encoded.encoding.plain)));
    }
    if (weights.pfde > 0) {
      loss.add(&ecbnn::Losses::pfde, weights.pfde, mean(square(encoded.particles.residual)));
    }
  }

  /// ADDA's second stage. The discriminators learn to tell the target's features from those of the
  /// frozen source encoder, and the target encoder learns to have its own called the source's.
  void add_adda_terms(LossSum<T>& loss, double weight, const nn::Pass<T>& critic,
                      const Encoding<T>& source, const Encoding<T>& target) const {
    const Var<T> as_source = critic.tape->constant(-1);
    const Var<T> as_target = critic.tape->constant(1);
    const auto add = [&](const Discriminator& layers, const Var<T>& real, const Var<T>& fake) {
      const Var<T> on_real = mean(domain_loss(layers, critic, real, as_source));
      const Var<T> on_fake = mean(domain_loss(layers, critic, stop_gradient(fake), as_target));
      const Var<T> fooling = mean(domain_loss(layers, critic.frozen(), fake, as_source));
      loss.add(&ecbnn::Losses::adversarial, weight, (on_real + on_fake) / 2 + fooling);
    };
    add(plain_, source.plain, target.plain);
    add(mixed_, source.mixed, target.mixed);
  }

 private:
  using Discriminator = std::array<nn::Linear, 3>;

  static Discriminator discriminator(nn::Parameters<T>& p, const std::string& name,
                                     const Network<T>& network) {
    const Index w = network.shape().width;
    return {nn::Linear(p, name + ".first", w, w, {.leak = 0.2}),
            nn::Linear(p, name + ".second", w, w, {.leak = 0.2}),
            nn::Linear(p, name + ".output", w, network.indexed() ? 2 : 1)};
  }

  /// Each column's loss: logistic for a domain, or for CIDA's two indices their squared error.
  static Var<T> domain_loss(const Discriminator& layers, const nn::Pass<T>& pass,
                            const Var<T>& features, const Var<T>& truth) {
    const Var<T> guess = layers[2](pass, layers[1](pass, layers[0](pass, features)));
    return truth.rows() == 1 ? softplus(-(guess * truth)) : column_means(square(guess - truth));
  }

  Discriminator plain_;
  Discriminator mixed_;
  nn::Linear prior_mean_;
  nn::Linear prior_log_variance_;
  InvarianceRule<T> rule_;
};

}  // namespace mfed::detail
