/// @file
/// Trains ECBNN, or a baseline, on labelled source sequences and unlabelled target ones.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "mfed/core/parallel.hpp"
#include "mfed/ecbnn/train/batch_part.hpp"
#include "mfed/ecbnn/train/checkpoint.hpp"
#include "mfed/ecbnn/train/fit_drift.hpp"

namespace mfed::ecbnn {

/// How far training has come, as reported after each step.
struct Progress {
  Index step = 0;   ///< Steps done.
  Index steps = 0;  ///< Steps expected in all: fewer than asked for if time is short.
  double seconds = 0;
  double seconds_left = 0;
  Losses losses{};  ///< Of the latest step.
};

/// Trains a model, a step at a time.
///
/// The same data and options give the same model, bit for bit, on any number of threads, unless
/// `minutes` cuts the schedule short. A trainer cannot be copied or moved; a `Checkpoint` can.
template <ad::Real T = float>
class Trainer {
 public:
  /// With `architecture_for` and `options_for` the source's frames.
  Trainer(const Sequences& source, Sequences target)
      : Trainer(source, std::move(target), architecture_for(source.shape),
                options_for(source.shape)) {}

  /// The frame shape and, if it is 0, the number of classes are taken from the source. The chunk is
  /// shortened if the sequences are shorter. Labels of the target are never read.
  /// For `Method::ecbnn` this fits the filter, which can take some seconds.
  Trainer(Sequences source, Sequences target, const Architecture& architecture,
          const TrainOptions& options = {},
          const FrontEndMaker<T>& front_end = standard_front_end<T>)
      : source_(std::move(source)),
        target_(std::move(target)),
        summary_(source_, target_, uses_target(architecture, options), options.reframe),
        model_(completed(architecture), summary_.scaling, options.seed, front_end),
        options_(options) {
    const auto start = std::chrono::steady_clock::now();
    set_up();
    if (architecture.method == Method::ecbnn) {
      drift_of(model_) =
          detail::fit_drift(source_, target_, summary_,
                            [&](const detail::Drift& drift) { return trial(drift, front_end); });
    }
    follow_target();
    state_.seconds = seconds_since(start);
    state_.fingerprint = summary_.fingerprint;
    state_.cursors.resize(static_cast<std::size_t>(3 * stream_count()));
    state_.memory.resize(static_cast<std::size_t>(stream_count() * memory_size()));
  }

  /// Resumes. @throws InputError if the data are not those that training began with.
  Trainer(Sequences source, Sequences target, Checkpoint<T> checkpoint)
      : source_(std::move(source)),
        target_(std::move(target)),
        summary_(source_, target_, true),
        model_(std::move(checkpoint.model)),
        options_(checkpoint.options),
        state_(std::move(checkpoint.state)) {
    set_up();
    follow_target();
    check_state();
    critics_.values = state_.critics;
    source_encoder_.values = state_.source_encoder;
  }

  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  const Model<T>& model() const { return model_; }
  bool done() const { return state_.progress >= 1; }

  Checkpoint<T> checkpoint() const {
    Checkpoint<T> copy{model_, options_, state_};
    copy.state.critics = critics_.values;
    copy.state.source_encoder = source_encoder_.values;
    return copy;
  }

  /// Steps until done, or until `observe` returns false. Returns whether training is done.
  bool run(const std::function<bool(const Progress&)>& observe = {}) {
    while (!done()) {
      const Progress progress = step();
      if (observe && !observe(progress)) {
        break;
      }
    }
    return done();
  }

  /// One update. It allocates nothing once warm. If it throws, nothing has changed.
  /// @throws NumericalError if the loss or its gradient is not finite.
  Progress step() {
    if (done()) {
      detail::reject("training is done, after ", state_.step, " steps");
    }
    const auto start = std::chrono::steady_clock::now();
    stage_ = detail::stage_at(state_.progress, model_.architecture().method, options_,
                              drift_of(model_).adversarial);
    const Losses losses = differentiate();
    commit();
    const double seconds = seconds_since(start);
    state_.seconds += seconds;
    ++state_.step;
    pace_ += (seconds - pace_) / static_cast<double>(++timed_steps_);
    auto left = static_cast<double>(std::max<Index>(options_.steps - state_.step, 0));
    if (options_.minutes > 0) {
      // Two seconds in each minute are left for whatever the caller does between steps.
      const double spare = 58 * options_.minutes - state_.seconds;
      // The first steps are slow, and no guide to the rest.
      if (timed_steps_ >= 10 || spare < state_.seconds) {
        left = std::clamp(std::floor(spare / pace_), 0.0, left);
      }
    }
    state_.progress = left == 0 ? 1 : state_.progress + (1 - state_.progress) / (left + 1);
    return {state_.step, state_.step + static_cast<Index>(left), state_.seconds, left * pace_,
            losses};
  }

 private:
  static double seconds_since(std::chrono::steady_clock::time_point start) {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  static bool uses_target(const Architecture& architecture, const TrainOptions& options) {
    return !detail::trains_on_source_alone(architecture.method) ||
           options.weights.self_training > 0;
  }

  Index memory_size() const { return network_of(model_).memory_size(); }
  /// Of each domain, in each part of a step.
  Index part_streams() const { return detail::ceil_div(options_.streams, options_.shards); }
  Index stream_count() const { return 2 * part_streams() * options_.shards; }

  Architecture completed(Architecture architecture) const {
    architecture.frame = source_.shape;
    architecture.classes =
        architecture.classes == 0 ? std::ssize(summary_.shares) : architecture.classes;
    architecture.chunk = std::min({architecture.chunk, source_.length, target_.length});
    return architecture;
  }

  void set_up() {
    detail::check_settings(options_);
    const Architecture& shape = model_.architecture();
    detail::check_sequences(source_, shape.frame, "the source");
    if (std::ssize(summary_.shares) > shape.classes) {
      detail::reject("a source label is ", summary_.shares.size() - 1, ", but there are only ",
                     shape.classes, " classes");
    }
    summary_.shares.resize(static_cast<std::size_t>(shape.classes));
    if (options_.weights.self_training > 0 && summary_.changing_sequence >= 0) {
      detail::reject("self-training needs one class to a sequence, but the class changes within ",
                     "source sequence ", summary_.changing_sequence);
    }
    const detail::StepInputs<T> inputs{model_,   critics_,   source_encoder_, objective_,
                                       decoder_, ways_back_, options_,        stage_};
    for (Index i = 0; i < options_.shards; ++i) {
      parts_.emplace_back(source_, target_, inputs);
    }
  }

  /// Trains an encoder briefly on most of the source, and sets the prototypes against it on the
  /// rest.
  detail::TrialResult trial(const detail::Drift& drift, const FrontEndMaker<T>& front_end) const {
    constexpr Index kShortening = 4;
    const detail::TrialData data(source_);
    if (!data.usable()) {
      return {};
    }
    Architecture architecture = model_.architecture();
    architecture.method = Method::source_only;
    TrainOptions options = options_;
    options.steps = detail::ceil_div(options.steps, kShortening);
    options.minutes /= 2 * kShortening;
    options.weights.self_training = 0;
    Trainer pilot(data.taught, data.taught, architecture, options, front_end);
    try {
      pilot.run();
    } catch (const NumericalError&) {
      return {};  // The training proper will diverge too, and report it.
    }
    return detail::compare_on(data.held_out, pilot.model(), drift, model_.scaling());
  }

  /// The encoder learns the target as the filter will show it. That takes a pass over the frames,
  /// so of a huge target only as many sequences are used as training could draw on.
  void follow_target() {
    constexpr Index kMostFrames = Index{1} << 20U;
    if (model_.follows() == Follows::flow &&
        (drift_of(model_).adversarial || options_.weights.self_training > 0)) {
      target_ = detail::evenly_chosen(
          target_, detail::ceil_div(kMostFrames, detail::typical_length(target_)));
      ways_back_ = detail::ways_back(drift_of(model_), target_, model_.scaling());
    }
  }

  void check_state() const {
    if (state_.fingerprint != summary_.fingerprint) {
      detail::reject("the data differ from those that the checkpoint was trained on");
    }
    const std::size_t size = model_.parameters().values.size();
    const auto suits = [](const nn::Adam<T>& adam, std::size_t count) {
      return adam.steps >= 0 && adam.first.size() == (adam.steps > 0 ? count : 0) &&
             adam.second.size() == adam.first.size();
    };
    const Index chunk = model_.architecture().chunk;
    bool sound = std::ssize(state_.cursors) == 3 * stream_count() &&
                 std::ssize(state_.memory) == stream_count() * memory_size() &&
                 state_.critics.size() == critics_.values.size() &&
                 (state_.source_encoder.empty() || state_.source_encoder.size() == size) &&
                 suits(state_.optimiser, size) &&
                 suits(state_.critic_optimiser, state_.critics.size()) &&
                 chunk <= std::min(source_.length, target_.length) && state_.step >= 0;
    for (Index i = 0; sound && i < stream_count(); ++i) {
      const Sequences& data = i / part_streams() % 2 == 0 ? source_ : target_;
      const Index* cursor = &detail::at(state_.cursors, 3 * i);
      sound = std::min({cursor[0], cursor[1], cursor[2]}) >= 0 && cursor[0] < data.count &&
              cursor[2] <= (data.length - cursor[1]) / chunk;
    }
    if (!sound) {
      detail::reject("the checkpoint's training state does not fit its model and options");
    }
  }

  void load(detail::BatchPart<T>& part, Index number) const {
    const Index count = 2 * part_streams();
    part.rng =
        Rng(options_.seed, static_cast<std::uint64_t>(2 + state_.step * options_.shards + number));
    part.cursors.clear();
    for (Index i = number * count; i < (number + 1) * count; ++i) {
      const Index* cursor = &detail::at(state_.cursors, 3 * i);
      part.cursors.push_back({cursor[0], cursor[1], cursor[2]});
    }
    part.memory = ad::ConstView<T>(state_.memory.data() + number * count * memory_size(),
                                   memory_size(), count);
  }

  /// Leaves the gradients in the first part.
  Losses differentiate() {
    if (stage_.adapting && source_encoder_.values.empty()) {
      source_encoder_.values = model_.parameters().values;
    }
    source_encoder_.statistics = model_.parameters().statistics;  // Their values are never read.
    const Index count = options_.shards;
    const bool labelling = stage_.weights.self_training > 0;
    const Index unlabelled = options_.unroll * part_streams() + stage_.pairs;
    pseudo_labels_.resize(model_.architecture().classes, labelling ? count * unlabelled : 0);
    detail::parallel_for(count, [&](Index i) {
      detail::BatchPart<T>& part = detail::at(parts_, i);
      load(part, i);
      part.draw();
      labelling ? part.predict_labels(&pseudo_labels_(0, i * unlabelled)) : part.differentiate();
    });
    if (labelling) {
      constexpr double kMostStrength = 0.4;  // At 1, a common class's surplus is taught as others.
      detail::balance_classes(pseudo_labels_, summary_.shares,
                              kMostStrength * next_doubts().distrust());
      detail::parallel_for(count, [&](Index i) {
        detail::at(parts_, i).set_pseudo_labels(&pseudo_labels_(0, i * unlabelled));
        detail::at(parts_, i).differentiate();
      });
    }
    return gather();
  }

  /// A fading sum over the first steps of self-training.
  detail::Doubts next_doubts() const {
    constexpr double kSettled = 0.27;  // As a share of the schedule.
    detail::Doubts doubts = state_.doubts;
    if (stage_.weights.self_training > 0 && state_.progress < kSettled) {
      for (const detail::BatchPart<T>& part : parts_) {
        doubts = {0.97 * doubts.source + part.doubts.source,
                  0.97 * doubts.target + part.doubts.target};
      }
    }
    return doubts;
  }

  Losses gather() {
    detail::BatchPart<T>& first = parts_.front();
    const auto add = [](std::vector<T>& sum, const std::vector<T>& part) {
      detail::add_run(sum.data(), std::ssize(sum), part.data());
    };
    Losses losses;
    for (const detail::BatchPart<T>& part : parts_) {
      for (const auto term :
           {&Losses::label, &Losses::adversarial, &Losses::kl, &Losses::pfde, &Losses::invariance,
            &Losses::self_training, &Losses::total, &Losses::reconstruction}) {
        losses.*term += part.losses.*term / static_cast<double>(options_.shards * options_.unroll);
      }
      if (&part != &first) {
        add(first.gradient, part.gradient);
        add(first.critic_gradient, part.critic_gradient);
        add(first.running, part.running);
      }
    }
    const double length =
        std::hypot(detail::norm(first.gradient), detail::norm(first.critic_gradient));
    if (!std::isfinite(losses.total + length + detail::norm(first.running))) {
      throw NumericalError(detail::concat(
          "training diverged at step ", state_.step + 1, ": the loss is ", losses.total,
          " and its gradient's length ", length, "; a lower rate may help"));
    }
    return losses;
  }

  void commit() {
    nn::Parameters<T>& parameters = model_.parameters();
    const detail::BatchPart<T>& first = parts_.front();
    state_.doubts = next_doubts();
    nn::AdamOptions adam{.rate = stage_.rate, .beta1 = 0.5, .clip = options_.clip};
    state_.optimiser.update(parameters.values, first.gradient, adam);
    adam.rate *= options_.critic_pace * (stage_.adapting ? 5 : 1);
    state_.critic_optimiser.update(critics_.values, first.critic_gradient, adam);
    for (std::size_t i = 0; i < first.running.size(); ++i) {
      parameters.statistics[i] = first.running[i] / static_cast<T>(parts_.size());
    }
    if (model_.architecture().method == Method::eda) {
      first.episode.keep_source(model_, state_.step);
    }
    auto cursors = state_.cursors.begin();
    auto memory = state_.memory.begin();
    for (const detail::BatchPart<T>& part : parts_) {
      for (const detail::StreamCursor& cursor : part.cursors) {
        const std::array fields{cursor.sequence, cursor.time, cursor.chunks_left};
        cursors = std::ranges::copy(fields, cursors).out;
      }
      memory = std::copy_n(part.next_memory.data(), part.next_memory.size(), memory);
    }
  }

  Sequences source_;
  Sequences target_;
  detail::DataSummary summary_;
  Model<T> model_;
  TrainOptions options_;
  detail::TrainingState<T> state_;  // Its copies of the next two are out of date.
  nn::Parameters<T> critics_{Rng(options_.seed, 1)};
  nn::Parameters<T> source_encoder_;
  detail::Objective<T> objective_{critics_, network_of(model_)};
  detail::Decoder<T> decoder_{critics_, model_.architecture()};
  std::vector<std::vector<float>> ways_back_;
  Index timed_steps_ = 0;  // Those that this trainer has made,
  double pace_ = 0;        // and their mean time.
  detail::Stage stage_;    // Of the step in hand.
  std::deque<detail::BatchPart<T>> parts_;
  Matrix<T> pseudo_labels_;
};

}  // namespace mfed::ecbnn
