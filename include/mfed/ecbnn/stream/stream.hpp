/// @file
/// Runs a model on a live stream, with no training.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "mfed/core/fidelity.hpp"
#include "mfed/ecbnn/stream/adapters.hpp"
#include "mfed/ecbnn/stream/filter.hpp"
#include "mfed/ecbnn/stream/prediction.hpp"

namespace mfed::detail {

struct StreamParts;  // Saves and loads a stream.

}  // namespace mfed::detail

namespace mfed::ecbnn {

/// The random draws of a stream, and the domain that its frames come from.
struct StreamOptions {
  std::uint64_t seed = 0;          ///< Of the particles' draws, which last as long as the stream.
  Domain domain = Domain::target;  ///< Where the filter starts. CIDA and DSAN are told it too.
  bool filter = true;              ///< Without it, the encoder sees the frames as they are.
};

/// Classifies the frames of one sequence as they arrive, and keeps their history.
///
/// It takes frames one at a time or several at once; their grouping changes only the rounding.
/// Once a call of each size has been made, nothing is allocated. One thread may use it at a time.
/// It is a value of constant size, which can be copied, and saved with mfed/io.hpp.
template <ad::Real T = float>
class Stream {
 public:
  /// The model must outlast the stream.
  explicit Stream(const Model<T>& model, const StreamOptions& options = {})
      : model_(&model),
        options_(options),
        noise_(network_of(model).weight_count(), model.particles()),
        memory_(network_of(model).memory_size(), 1),
        sum_(model.architecture().width, 1) {
    Rng rng(options.seed);
    detail::fill_normal(noise_.data(), noise_.size(), rng);
    reset();
  }

  explicit Stream(const Model<T>&& model, const StreamOptions& options = {}) = delete;

  /// Forgets the history, as for a new sequence. The particles' draws stay.
  void reset() {
    memory_.setZero();
    history_ = memory_;
    sum_.setZero();
    frames_ = 0;
    prepared_ = false;
    if (filtered()) {
      filter_.reset(drift_of(*model_), options_.domain, model_->architecture().frame.size());
    }
    adapter_.reset(*model_);
  }

  const Model<T>& model() const { return *model_; }

  /// Each particle's standard normal draw e, a column each: its weights are m + sqrt(s) e.
  const Matrix<T>& draws() const { return noise_; }

  /// The frames taken since the last reset.
  Index frames() const { return frames_; }

  /// Computes the weights of the chunk that the next frame belongs to, if that has not been done.
  /// Call it while waiting for data; otherwise `push` does.
  const ChunkWeights<T>& prepare() {
    if (!prepared_) {
      const Index steps = model_->architecture().chunk;
      const nn::Pass<T> pass = begin();
      const detail::Particles<T> made = network_of(*model_).prepare(
          pass, pass.tape->reference(history_), pass.tape->reference(noise_), steps);
      if (network_of(*model_).bayesian()) {
        weights_.mean = made.mean.value();
        weights_.log_variance = made.log_variance.value();
      }
      weights_.offsets = made.offsets.value();
      weights_.log_weights = reshape(made.log_weights, steps, model_->particles()).value();
      prepared_ = true;
    }
    return weights_;
  }

  /// Classifies the columns of `frames`, in the units of the training data. A vector is one frame.
  /// NaN is a missing value.
  /// @throws InputError, and takes none of them, if one has the wrong size or an infinite value.
  template <class Derived>
    requires std::is_arithmetic_v<typename Derived::Scalar>
  Prediction<T> push(const Eigen::MatrixBase<Derived>& frames) {
    const FrameShape& shape = model_->architecture().frame;
    if (frames.rows() != shape.size()) {
      detail::reject("a frame has ", frames.rows(), " numbers, but the model takes ",
                     detail::describe(shape), " in each column");
    }
    raw_.resize(static_cast<std::size_t>(frames.size()));
    // A plain loop, since GCC 12 falsely warns of Eigen's vectorised copy from a small vector.
    const Eigen::Ref<const Matrix<typename Derived::Scalar>> view(frames);
    for (Index t = 0; t < view.cols(); ++t) {
      for (Index i = 0; i < view.rows(); ++i) {
        detail::at(raw_, t * view.rows() + i) = static_cast<double>(view(i, t));
      }
    }
    return classify(frames.cols());
  }

  /// Corrects the filter with a label of the latest frame. `fidelity` is the annotator's, as from
  /// `calibrate_zeta`. The label's effect fades as frames go by.
  /// @throws InputError if the stream has no filter, or has taken no frame.
  void observe(Index label, Fidelity fidelity = {}) {
    detail::check_class(label, model_->architecture().classes, "the label");
    detail::check_zeta(fidelity.zeta, "zeta");
    if (!filtered()) {
      detail::reject("this stream has no filter for a label to correct; use a LabelPosterior");
    }
    filter_.observe(drift_of(*model_), label, fidelity.zeta);
  }

 private:
  friend struct detail::StreamParts;

  bool filtered() const { return options_.filter && !drift_of(*model_).empty(); }

  nn::Pass<T> begin() {
    tape_.get().reset();
    const bool apart =
        model_->architecture().domain_statistics && options_.domain == Domain::source;
    return {.tape = &tape_.get(),
            .parameters = &model_->parameters(),
            .split = apart ? std::numeric_limits<Index>::max() : 0};
  }

  /// The parts of a Prediction, in its order.
  enum Part : std::uint8_t {
    kClasses,
    kInformation,
    kLogWeights,
    kByParticle,
    kFeatures,
    kMisfit,
    kParts
  };

  /// The rows of each part of a prediction, in the order of its members.
  std::array<Index, kParts> heights() const {
    const Architecture& a = model_->architecture();
    return {a.classes, 1, model_->particles(), a.classes * model_->particles(), a.width, 1};
  }

  Prediction<T> classify(Index count) {
    const Index size = model_->architecture().frame.size();
    for (Index i = 0; i < size * count; ++i) {
      if (std::isinf(detail::at(raw_, i))) {
        detail::check_finite(detail::at(raw_, i), "value ", i % size, " of frame ",
                             frames_ + i / size);
      }
    }
    const std::array<Index, kParts> rows = heights();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      parts_[i].assign(static_cast<std::size_t>(rows[i] * count), 0);
    }
    const Index chunk = model_->architecture().chunk;
    const Index most = adapter_.takes_single_frames(model_->architecture()) ? 1 : chunk;
    for (Index done = 0; done < count;) {
      const Index steps = std::min({count - done, chunk - frames_ % chunk, most});
      advance(done, steps);
      done += steps;
    }
    const auto part = [&](std::size_t i) {
      return ad::ConstView<T>(parts_[i].data(), rows[i], count);
    };
    return {{part(kClasses)},  part(kInformation), part(kLogWeights),
            part(kByParticle), part(kFeatures),    parts_[kMisfit]};
  }

  /// Writes what the encoder sees of the call's frame `column`, which is step t of its chunk. What
  /// the filter says of it is kept until the encoder has answered.
  void take(Index column, Index t, T* out) {
    const Architecture& a = model_->architecture();
    const std::span raw(raw_.data() + column * a.frame.size(),
                        static_cast<std::size_t>(a.frame.size()));
    if (!filtered()) {
      model_->scaling().apply(raw.data(), out);
      return;
    }
    filter_.push(drift_of(*model_), model_->scaling(), options_.seed, raw, out);
    verdicts_.resize(2 * a.classes + 1, a.chunk);
    double* kept = std::ranges::copy(filter_.verdict().probabilities, &verdicts_(0, t)).out;
    *std::ranges::copy(filter_.emphasis(), kept).out = filter_.verdict().encoder;
    detail::at(parts_[kMisfit], column) =
        static_cast<T>(std::exp(filter_.misfit() - drift_of(*model_).limit));
  }

  /// Joins the encoder's class probabilities at step t to the filter's, or to a baseline's own.
  void join(Index t, const T* features, std::span<double> probabilities) {
    adapter_.classify(*model_, features, probabilities);
    if (!filtered()) {
      return;
    }
    const Index classes = std::ssize(probabilities);
    double sum = 0;
    for (Index c = 0; c < classes; ++c) {
      double& p = detail::at(probabilities, c);
      p = (verdicts_(2 * classes, t) * p + verdicts_(c, t)) * verdicts_(classes + c, t);
      sum += p;
    }
    for (double& p : probabilities) {
      p /= sum;
    }
  }

  /// Runs `steps` frames from column `first` of the call. They lie within one chunk.
  void advance(Index first, Index steps) {
    prepare();
    const Architecture& a = model_->architecture();
    const detail::Network<T>& network = network_of(*model_);
    const Index size = a.frame.size();
    scaled_.resize(static_cast<std::size_t>((size + 2) * a.chunk));
    T* index = scaled_.data() + size * a.chunk;
    for (Index t = 0; t < steps; ++t) {
      take(first + t, t, scaled_.data() + t * size);
      detail::write_index(index + 2 * t, options_.domain, frames_ + t, model_->scaling().horizon);
    }
    nn::Pass<T> pass = begin();
    Tape<T>& tape = *pass.tape;
    if (adapter_.takes_single_frames(a)) {
      adapter_.normalise(a, scaled_.data(), pass);
    }
    const Index start = frames_ % a.chunk;
    Var<T> offsets = tape.reference(weights_.offsets);
    if (network.bayesian()) {
      const Index d = offsets.rows();
      const Index k = model_->particles();
      offsets = reshape(block(reshape(offsets, d * a.chunk, k), d * start, 0, d * steps, k), d,
                        steps * k);
    }
    const detail::Encoding<T> encoding = network.encode(
        pass, tape.reference(ad::ConstView<T>(scaled_.data(), size, steps)),
        tape.reference(ad::ConstView<T>(index, 2, steps)), tape.reference(memory_), offsets);
    const Var<T> features = network.features(pass, encoding);
    const Var<T> probabilities = exp(log_softmax(network.logits(pass, features)));
    for (Index t = 0; t < steps; ++t) {
      report(first + t, t, probabilities.value(), features.value());
    }
    detail::add_run(sum_.data(), a.width, row_sums(encoding.inputs).value().data());
    memory_ = network.next_memory(encoding, steps).value();
    frames_ += steps;
    if (frames_ % a.chunk == 0) {
      memory_.middleRows(a.width, a.width) = sum_ / static_cast<T>(a.chunk);
      history_ = memory_;
      sum_.setZero();
      prepared_ = false;
    }
  }

  /// Mixes the particles at step t into one column of the answer.
  void report(Index column, Index t, const ad::ConstView<T>& probabilities,
              const ad::ConstView<T>& features) {
    const std::array<Index, kParts> rows = heights();
    const auto out = [&](std::size_t i) { return parts_[i].data() + column * rows[i]; };
    const Index steps = probabilities.cols() / rows[kLogWeights];
    T information = 0;
    for (Index j = 0; j < rows[kLogWeights]; ++j) {
      const Index own = j * steps + t;
      out(kLogWeights)[j] = weights_.log_weights(frames_ % weights_.log_weights.rows() + t, j);
      const T weight = std::exp(out(kLogWeights)[j]);
      const T* said = probabilities.data() + own * rows[kClasses];
      joined_.assign(said, said + rows[kClasses]);
      join(t, features.data() + own * rows[kFeatures], joined_);
      for (Index c = 0; c < rows[kClasses]; ++c) {
        const T p = out(kByParticle)[j * rows[kClasses] + c] =
            static_cast<T>(detail::at(joined_, c));
        out(kClasses)[c] += weight * p;
        information += p > 0 ? weight * p * std::log(p) : 0;
      }
      detail::sweep_add(
          out(kFeatures), rows[kFeatures], [weight](auto v) { return weight * v; },
          features.data() + own * rows[kFeatures]);
    }
    for (Index c = 0; c < rows[kClasses]; ++c) {
      information -= out(kClasses)[c] > 0 ? out(kClasses)[c] * std::log(out(kClasses)[c]) : 0;
    }
    *out(kInformation) = rows[kLogWeights] > 1 ? std::max(information, T{0}) : 0;
  }

  const Model<T>* model_;
  StreamOptions options_;
  Matrix<T> noise_;
  Matrix<T> memory_;
  Matrix<T> history_;  // The memory as the chunk began.
  Matrix<T> sum_;      // Of the plain branch's inputs, over the chunk so far.
  Index frames_ = 0;
  bool prepared_ = false;
  ChunkWeights<T> weights_;
  detail::Filter filter_;
  detail::Adapter<T> adapter_;
  detail::OwnTape<T> tape_;  // The rest is room to work in.
  Eigen::MatrixXd verdicts_;
  std::vector<double> joined_;
  std::vector<double> raw_;
  std::vector<T> scaled_;
  std::array<std::vector<T>, kParts> parts_;
};

}  // namespace mfed::ecbnn
