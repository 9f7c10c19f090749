/// @file
/// What can be chosen about a model and its training.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "mfed/core/eigen.hpp"
#include "mfed/core/error.hpp"

namespace mfed::detail {

/// In the order of `Method`.
inline constexpr std::array<std::string_view, 10> kMethodNames{
    "ecbnn", "source-only", "dann", "adda", "cida", "paper", "dsan", "eda", "running-norm", "t3a"};

}  // namespace mfed::detail

namespace mfed::ecbnn {

/// How a model is trained to adapt. The baselines have ECBNN's encoder, with one learned matrix in
/// place of the particles.
enum class Method : std::uint8_t {
  ecbnn,         ///< The paper's network, behind a filter that the frames correct.
  source_only,   ///< No adaptation.
  dann,          ///< A domain discriminator behind a gradient reversal.
  adda,          ///< The source alone at first; then the encoder learns to fool a discriminator.
  cida,          ///< The encoder is told the domain and frame number, which an adversary regresses.
  paper,         ///< ECBNN as it was published, with no filter.
  dsan,          ///< DANN with an encoder that is told the domain, and a decoder.
  eda,           ///< The last layer goes on training in the stream, towards the source's logits.
  running_norm,  ///< Source-only training; the stream then normalises by its own statistics.
  t3a,           ///< Source-only training; the stream then classifies by its own surest frames.
};

/// As the programs and the saved files spell it.
inline std::string_view to_string(Method method) {
  return detail::kMethodNames.at(static_cast<std::size_t>(method));
}

inline Method method_named(std::string_view name) {
  for (std::size_t i = 0; i < detail::kMethodNames.size(); ++i) {
    if (detail::kMethodNames[i] == name) {
      return static_cast<Method>(i);
    }
  }
  detail::reject("the method is '", name.substr(0, 40),
                 "'; it must be ecbnn, paper, source-only, dann, adda, cida, dsan, eda, "
                 "running-norm or t3a");
}

enum class Domain : std::uint8_t { source, target };

/// The size of a frame: a vector of `width` features, or a grey image laid out row by row.
struct FrameShape {
  Index width = 0;
  Index height = 0;  ///< 0 for a vector.

  bool image() const { return height > 0; }
  Index size() const { return image() ? width * height : width; }
  bool operator==(const FrameShape&) const = default;
};

/// The method and the sizes of a model.
struct Architecture {
  FrameShape frame{};
  Index classes = 0;
  Method method = Method::ecbnn;
  Index chunk = 10;                ///< Frames whose weights are prepared together.
  Index width = 64;                ///< Of each recurrent branch.
  Index particles = 4;             ///< A baseline has one, whatever this says.
  double variance = 0.018;         ///< Of each Bayesian weight, before training.
  double mean_gain = 0.1;          ///< The size of the mean surrogate's last layer, likewise.
  double dropout = 0;              ///< On the front end's features.
  bool chunk_statistics = false;   ///< The history also holds the last chunk's mean features.
  bool bypass = true;              ///< The classifier sees the deterministic branch too.
  bool domain_statistics = false;  ///< Batch norm keeps each domain's statistics apart.
  double pace = 1;  ///< Multiplies how fast EDA, running statistics and T3A adapt in a stream.
};

/// How much each term counts in the training loss. A weight of 0 switches its term off.
struct LossWeights {
  double label = 1;
  double adversarial = 0.2;
  double kl = 1;
  double pfde = 0.01;
  double invariance = 0.2;
  double self_training = 0;   ///< Needs one class to a sequence. See `with_self_training`.
  double reconstruction = 1;  ///< DSAN's.
};

/// The schedule, the batches and the loss of a training run.
struct TrainOptions {
  Index steps = 2000;
  double minutes = 0;  ///< If positive, the schedule is shortened to end within this time.
  std::uint64_t seed = 0;
  double rate = 4e-3;      ///< Adam's. It falls to zero over the second half.
  double critic_pace = 4;  ///< The discriminators and the prior learn this many times faster.
  double clip = 5;
  Index streams = 16;  ///< Of each domain, in each step.
  Index shards = 2;    ///< Parts of a step, which threads may share. Each is a batch to batch norm.
  Index window = 4;    ///< A stream starts at a random frame and lasts 1 to this many chunks.
  Index unroll = 1;    ///< Chunks in a step. The history is detached only between steps.
  Index pairs = 64;    ///< Sequences of each domain that give self-training single frames.
  double jitter = 0.35;  ///< Those frames are rescaled by up to this much, and shifted a little.
  bool jitter_streams = false;  ///< So are the streams' frames, with or without self-training.
  bool reframe = false;         ///< An image's figure is given a standard place, size and contrast.
  bool even_windows = false;    ///< Streams cover the ends of a sequence as well as its middle.
  bool target_from_start = false;  ///< A target stream starts at a multiple of the longest window.
  LossWeights weights{};
};

/// The recommended architecture. The struct's own defaults are those for vectors.
inline Architecture architecture_for(const FrameShape& frame) {
  return frame.image() ? Architecture{.frame = frame, .chunk = 2, .dropout = 0.1}
                       : Architecture{.frame = frame};
}

/// The options that go with it. Images learn best from many short chunks in each step.
inline TrainOptions options_for(const FrameShape& frame) {
  if (!frame.image()) {
    return {};
  }
  return {.steps = 2500,
          .rate = 2e-3,
          .streams = 80,
          .window = 20,
          .jitter = 0.15,
          .jitter_streams = true,
          .reframe = true,
          .even_windows = true,
          .target_from_start = true};
}

/// `options` with self-training switched on. It needs half the steps, and half the streams pay for
/// its single frames. The adversaries keep a quarter of their weight: where the domains' class
/// shares differ, they split a common class in two, and the teacher makes that permanent.
inline TrainOptions with_self_training(TrainOptions options = {}) {
  if (options.weights.self_training == 0) {
    options.streams -= options.streams / 2;
    options.steps -= options.steps / 2;
    options.weights.adversarial /= 4;
    options.weights.invariance /= 4;
    options.weights.self_training = 1;
  }
  return options;
}

/// Calls `visit(name, member, least, most)` for each number and switch that can be set by name.
template <class Visit>
void for_each_setting(Architecture& a, const Visit& visit) {
  visit("chunk", a.chunk, 1, 1000);
  visit("width", a.width, 1, 1024);
  visit("particles", a.particles, 1, 1024);
  visit("variance", a.variance, 1e-12, 100);
  visit("mean_gain", a.mean_gain, 0, 100);
  visit("dropout", a.dropout, 0, 0.99);
  visit("chunk_statistics", a.chunk_statistics, 0, 1);
  visit("bypass", a.bypass, 0, 1);
  visit("domain_statistics", a.domain_statistics, 0, 1);
  visit("pace", a.pace, 0.05, 20);
}

template <class Visit>
void for_each_setting(TrainOptions& o, const Visit& visit) {
  visit("steps", o.steps, 1, 1e9);
  visit("minutes", o.minutes, 0, 1e9);
  visit("rate", o.rate, 1e-12, 1e30);
  visit("critic_pace", o.critic_pace, 0, 1e6);
  visit("clip", o.clip, 0, 1e30);
  visit("streams", o.streams, 1, 4096);
  visit("shards", o.shards, 1, 64);
  visit("window", o.window, 1, 1e6);
  visit("unroll", o.unroll, 1, 16);
  visit("pairs", o.pairs, 1, 4096);
  visit("jitter", o.jitter, 0, 0.9);
  visit("jitter_streams", o.jitter_streams, 0, 1);
  visit("reframe", o.reframe, 0, 1);
  visit("even_windows", o.even_windows, 0, 1);
  visit("target_from_start", o.target_from_start, 0, 1);
  visit("label", o.weights.label, 0, 1e6);
  visit("adversarial", o.weights.adversarial, 0, 1e6);
  visit("kl", o.weights.kl, 0, 1e6);
  visit("pfde", o.weights.pfde, 0, 1e6);
  visit("invariance", o.weights.invariance, 0, 1e6);
  visit("self_training", o.weights.self_training, 0, 1e6);
  visit("reconstruction", o.weights.reconstruction, 0, 1e6);
}

}  // namespace mfed::ecbnn

namespace mfed::detail {

template <class Options>
void check_settings(Options options) {
  for_each_setting(options, [](std::string_view name, auto value, double least, double most) {
    check_within(name, static_cast<double>(value), least, most);
  });
}

/// Whether the method's training is that of `source_only`.
inline bool trains_on_source_alone(ecbnn::Method method) {
  using ecbnn::Method;
  return method == Method::source_only || method == Method::running_norm || method == Method::t3a;
}

inline bool has_bayesian_layer(ecbnn::Method method) {
  return method == ecbnn::Method::ecbnn || method == ecbnn::Method::paper;
}

inline constexpr Index kMaxFrameSize = Index{1} << 20U;
inline constexpr Index kMaxClasses = 10'000;

inline void check_frame_shape(const ecbnn::FrameShape& shape) {
  if (shape.width < 1 || shape.height < 0 ||
      shape.width > kMaxFrameSize / std::max<Index>(shape.height, 1)) {
    reject("a frame has width ", shape.width, " and height ", shape.height,
           "; it must hold from 1 to ", kMaxFrameSize, " numbers");
  }
}

template <class... Parts>
void check_class(Index label, Index classes, const Parts&... what) {
  if (label < 0 || label >= classes) {
    reject(what..., " is ", label, "; it must be a class from 0 to ", classes - 1);
  }
}

/// Returns the architecture, once it is known to be usable.
inline const ecbnn::Architecture& check_architecture(const ecbnn::Architecture& architecture) {
  check_frame_shape(architecture.frame);
  check_within("classes", architecture.classes, 2, kMaxClasses);
  check_settings(architecture);
  return architecture;  // NOLINT(bugprone-return-const-ref-from-parameter): used at once.
}

/// As in "9 features" or "16x16 pixels".
inline std::string describe(const ecbnn::FrameShape& shape) {
  return shape.image() ? concat(shape.height, "x", shape.width, " pixels")
                       : concat(shape.width, " features");
}

}  // namespace mfed::detail
