/// @file
/// The encoder and classifier that every method shares, in training and in a stream.
///
/// The front end feeds two recurrent branches. The plain one is deterministic, and its state is the
/// history. The other runs once for each particle, behind the Bayesian layer.
#pragma once

#include "mfed/ecbnn/network/front_end.hpp"
#include "mfed/ecbnn/network/surrogates.hpp"
#include "mfed/nn/functions.hpp"
#include "mfed/nn/gru.hpp"

namespace mfed::detail {

/// What the two recurrent branches made of some frames of some streams.
template <ad::Real T>
struct Encoding {
  Var<T> inputs{};  ///< Of the plain branch's GRU.
  Var<T> plain{};
  Var<T> mixed{};  ///< The other branch: a column for each particle and frame.
};

/// The layers of a classifier. Their numbers are held apart, in `nn::Parameters`.
///
/// A stream's memory is one column: the plain state, the last chunk's mean input, and then each
/// particle's state. Zeros are the empty history.
template <ad::Real T>
class Network {
 public:
  Network(nn::Parameters<T>& p, const ecbnn::Architecture& a, const ecbnn::FrontEndMaker<T>& make)
      : shape_(a), front_(make(p, a.frame)) {
    check_within("the number of the front end's positions", static_cast<double>(front_.positions),
                 1, 256);
    const Index features = front_.channels * front_.positions;
    plain_input_ = nn::Linear(p, "plain.input", features, a.width, {.leak = 0});
    plain_ = nn::Gru(p, "plain.gru", a.width, a.width);
    mixed_input_ = nn::Linear(p, "mixed.input", features, a.width, {.leak = 0});
    mixed_ = nn::Gru(p, "mixed.gru", a.width, a.width);
    plain_head_ = nn::Linear(p, "head.plain", a.width, a.width);
    mixed_head_ = nn::Linear(p, "head.mixed", a.width, a.width);
    output_ = nn::Linear(p, "head.output", a.width, a.classes);
    if (bayesian()) {
      surrogates_ = Surrogates<T>(p, a, history_size(), weight_count());
    } else {
      offset_ = p.add("mixed.offset", weight_count(), 1);
    }
    if (told() > 0) {
      index_ = nn::Linear(p, "index", told(), features, {.gain = 0.3});
    }
    if (a.method == ecbnn::Method::eda) {
      kept_source_ = p.add_statistic("source", a.width + a.classes, kKeptSourceFrames, 0);
    }
  }

  const ecbnn::Architecture& shape() const { return shape_; }
  bool bayesian() const { return has_bayesian_layer(shape_.method); }
  bool indexed() const { return shape_.method == ecbnn::Method::cida; }
  /// How many rows of a frame's index the encoder reads: DSAN's the domain, and CIDA's both.
  Index told() const { return indexed() ? 2 : shape_.method == ecbnn::Method::dsan ? 1 : 0; }
  const nn::Linear& output() const { return output_; }
  /// Among EDA's statistics: the features of some source frames, and then their classes.
  const nn::Slot& kept_source() const { return kept_source_; }
  Index particles() const { return bayesian() ? shape_.particles : 1; }
  Index weight_count() const { return front_.positions * front_.positions; }
  Index memory_size() const { return (2 + particles()) * shape_.width; }

  /// The weights for the next `steps` frames. A baseline has one offset, and log weights of 0.
  /// `Time` is as for `Surrogates::particles`.
  template <class Time = Var<T>>
  Particles<T> prepare(const nn::Pass<T>& pass, const Var<T>& memory, const Var<T>& noise,
                       Index steps) const {
    if (!bayesian()) {
      return {.offsets = pass[offset_],
              .log_weights = pass.tape->constant(0, 1, memory.cols() * steps)};
    }
    const Var<T> history = block(memory, 0, 0, history_size(), memory.cols());
    return surrogates_.template particles<Time>(pass, history, noise, steps);
  }

  /// `index` holds each frame's domain and number.
  Encoding<T> encode(const nn::Pass<T>& pass, const Var<T>& frames, const Var<T>& index,
                     const Var<T>& memory, const Var<T>& offsets) const {
    const Index w = shape_.width;
    Var<T> features = nn::dropout(pass, front_.apply(pass, frames), shape_.dropout);
    if (told() > 0) {
      features = features + index_(pass, block(index, 0, 0, told(), index.cols()));
    }
    const Var<T> mixture = record(
        "bayesian layer", MixPositions<T>{front_.channels, front_.positions}, features, offsets);
    const Var<T> inputs = plain_input_(pass, features);
    const Var<T> states =
        transpose_cells(block(memory, 2 * w, 0, particles() * w, memory.cols()), w, particles(), w);
    return {inputs, plain_(pass, inputs, block(memory, 0, 0, w, memory.cols())),
            mixed_(pass, mixed_input_(pass, mixture), states)};
  }

  /// The memory after the frames encoded, which must be all of a chunk for its mean to be right.
  Var<T> next_memory(const Encoding<T>& encoding, Index steps) const {
    const Index w = shape_.width;
    const auto last = [&](const Var<T>& x) {
      return block(reshape(x, w * steps, x.cols() / steps), w * (steps - 1), 0, w,
                   x.cols() / steps);
    };
    const Var<T> shares = encoding.inputs.tape().constant(1 / static_cast<T>(steps), steps, 1);
    const Var<T> plain = last(encoding.plain);
    const Var<T> summary = combine_steps(encoding.inputs, shares);
    return vstack(plain, summary,
                  transpose_cells(last(encoding.mixed), w, plain.cols(), w * particles()));
  }

  /// What the last layer sees, for each particle and frame.
  Var<T> features(const nn::Pass<T>& pass, const Encoding<T>& encoding) const {
    const Var<T> own = mixed_head_(pass, encoding.mixed);
    return relu(shape_.bypass ? own + repeat(plain_head_(pass, encoding.plain), 1, particles())
                              : own);
  }

  Var<T> logits(const nn::Pass<T>& pass, const Var<T>& seen) const { return output_(pass, seen); }

 private:
  static constexpr Index kKeptSourceFrames = 256;

  Index history_size() const { return (shape_.chunk_statistics ? 2 : 1) * shape_.width; }

  ecbnn::Architecture shape_;
  ecbnn::FrontEnd<T> front_;
  nn::Linear plain_input_;
  nn::Gru plain_;
  nn::Linear mixed_input_;
  nn::Gru mixed_;
  nn::Linear plain_head_;
  nn::Linear mixed_head_;
  nn::Linear output_;
  Surrogates<T> surrogates_;
  nn::Slot offset_;
  nn::Linear index_;
  nn::Slot kept_source_;
};

/// CIDA's two inputs for a frame. Frame numbers past those of training are held at the last.
template <class T>
void write_index(T* out, ecbnn::Domain domain, Index time, Index horizon) {
  out[0] = domain == ecbnn::Domain::source ? -1 : 1;
  out[1] = static_cast<T>(2 * std::min(time, horizon)) / static_cast<T>(horizon) - 1;
}

}  // namespace mfed::detail
