/// @file
/// A trained classifier as a model for the design engine: a design is a frame, an instrument is an
/// annotator, and an outcome is a label.
#pragma once

#include <cmath>
#include <utility>
#include <variant>
#include <vector>

#include "mfed/core/concepts.hpp"
#include "mfed/ecbnn/labelling/annotator.hpp"
#include "mfed/ecbnn/labelling/stream_particles.hpp"
#include "mfed/ecbnn/labelling/weighed_layers.hpp"

namespace mfed::detail {

struct PosteriorParts;  // Saves and loads a posterior.

}  // namespace mfed::detail

namespace mfed::ecbnn {

/// Lets the design engine choose frames to label, and folds the labels in with no gradient step. It
/// is a `PlannableModel`, and a value that refers to neither the stream nor its model.
///
/// A design is what the stream made of a frame, so the frame's history is in it. Designs serve this
/// posterior and its copies, before and after any label.
class LabelPosterior {
 public:
  using outcome_type = Index;

  /// Over a correction to the last layer of any model. A label's gain is what it would teach about
  /// the classes of `unlabelled`, a sample of the frames to come, and an annotator below zeta 1 is
  /// one who makes mistakes. Streaming the sample replaces the stream's history.
  template <ad::Real T>
  static LabelPosterior for_predictions(Stream<T>& stream, const Sequences& unlabelled,
                                        const LastLayerOptions& options = {}) {
    return LabelPosterior(detail::WeighedLayers(stream, unlabelled, options));
  }

  /// The same correction as a power posterior: the gain is about its weights, and a label's
  /// likelihood is raised to zeta. Frames chosen so are no better than random ones.
  template <ad::Real T>
  static LabelPosterior over_last_layer(Stream<T>& stream, const Sequences& unlabelled,
                                        const LastLayerOptions& options = {}) {
    return LabelPosterior(detail::LastLayer(stream, unlabelled, options));
  }

  /// Over ECBNN's own particles. Every design must come from a stream of this model and seed. A
  /// trained model's particles are usually too alike for labels to help.
  template <ad::Real T>
  static LabelPosterior over_particles(const Stream<T>& stream) {
    return LabelPosterior(detail::StreamParticles(stream));
  }

  /// A row for each frame of one `push`.
  template <ad::Real T>
  Eigen::MatrixXd designs(const Prediction<T>& answer) const {
    if (answer.probabilities.rows() != classes_) {
      detail::reject("the prediction has ", answer.probabilities.rows(),
                     " classes, but the posterior has ", classes_);
    }
    Eigen::MatrixXd rows(answer.probabilities.cols(), dimension());
    for (Index t = 0; t < rows.rows(); ++t) {
      rows.row(t) = std::visit([&](const auto& own) { return own.design(answer, t); }, particles_);
    }
    return rows;
  }

  /// Streams each sequence from an empty history. The rows are the frames, sequence by sequence.
  template <ad::Real T>
  Eigen::MatrixXd designs(Stream<T>& stream, const Sequences& data) const {
    detail::check_sequences(data, stream.model().architecture().frame, "the data");
    Eigen::MatrixXd rows(detail::frames_in(data), dimension());
    Index done = 0;
    predict(stream, data, [&](Index i, const Prediction<T>& answer) {
      rows.middleRows(done, data.length_of(i)) = designs(answer);
      done += data.length_of(i);
    });
    return rows;
  }

  /// Of each class at a frame, given the labels so far.
  Eigen::VectorXd probabilities(const Point& design) const {
    return class_probabilities(design).probabilities();
  }

  /// The most probable class of a frame.
  Index label(const Point& design) const {
    Index best = 0;
    probabilities(design).maxCoeff(&best);
    return best;
  }

  /// The most probable class for each row of `rows`, found on several threads.
  std::vector<Index> labels(const Points& rows) const {
    std::vector<Index> best(static_cast<std::size_t>(rows.rows()));
    detail::parallel_for(rows.rows(), [&](Index i) { detail::at(best, i) = label(rows.row(i)); });
    return best;
  }

  /// The expected information from a label for the frame, in nats.
  double gain(const Point& design, Fidelity fidelity = {}) const {
    detail::check_zeta(fidelity.zeta, "zeta");
    const Eigen::VectorXd row = checked(design);
    return std::visit([&](const auto& own) { return own.gain(row, fidelity.zeta); }, particles_);
  }

  /// Multiplies each particle's weight by the likelihood of `answer`.
  void observe(const Point& design, Index answer, Fidelity fidelity = {}) {
    detail::check_class(answer, classes_, "the label");
    detail::check_zeta(fidelity.zeta, "zeta");
    const Eigen::VectorXd row = checked(design);
    sample_size_ =
        std::visit([&](auto& own) { return own.observe(row, answer, fidelity.zeta); }, particles_);
  }

  /// Lets the labels so far count for less, as the stream drifts on. `kept` is the share of their
  /// correction that stays, from 0 to 1.
  void fade(double kept) {
    detail::check_within("the share kept", kept, 0, 1);
    std::visit([&](auto& own) { own.fade(kept); }, particles_);
  }

  /// Draws a label from `probabilities`, with the annotator's mistakes if those are modelled.
  Index simulate(const Point& design, Fidelity fidelity, Rng& rng) const {
    Eigen::VectorXd shares = probabilities(design);
    if (std::holds_alternative<detail::WeighedLayers>(particles_)) {
      const detail::Mistakes mistakes(fidelity.zeta, classes_);
      shares = mistakes.miss + (mistakes.hit - mistakes.miss) * shares.array();
    }
    double left = rng.uniform();
    Index drawn = 0;
    for (; drawn < classes_ - 1 && left > shares[drawn]; ++drawn) {
      left -= shares[drawn];
    }
    return drawn;
  }

  /// 1 / sum w^2 just after the latest label's reweighting; before any, the number of particles.
  double effective_sample_size() const { return sample_size_; }

 private:
  friend struct detail::PosteriorParts;

  /// A saved file holds the position in this list.
  using Posterior = std::variant<detail::LastLayer, detail::StreamParticles, detail::WeighedLayers>;

  explicit LabelPosterior(Posterior particles)
      : particles_(std::move(particles)),
        classes_(std::visit([](const auto& own) { return own.classes(); }, particles_)),
        sample_size_(std::visit([](const auto& own) { return static_cast<double>(own.size()); },
                                particles_)) {}

  Index dimension() const {
    return std::visit([](const auto& own) { return own.dimension(); }, particles_);
  }

  Eigen::VectorXd checked(const Point& design) const {
    constexpr double kLargest = 1e12;  // Far above any that `designs` makes, and safe to square.
    if (design.size() != dimension()) {
      detail::reject("the design has ", design.size(), " inputs, but the posterior takes ",
                     dimension(), "; its member designs makes them from frames");
    }
    for (Index i = 0; i < design.size(); ++i) {
      if (std::isnan(design[i]) || std::abs(design[i]) > kLargest) {
        detail::reject("input ", i, " of the design is ", design[i], "; it must be from ",
                       -kLargest, " to ", kLargest);
      }
    }
    return design;
  }

  detail::ClassProbabilities class_probabilities(const Point& design) const {
    const Eigen::VectorXd row = checked(design);
    return std::visit([&](const auto& own) { return own.class_probabilities(row); }, particles_);
  }

  Posterior particles_;
  Index classes_;
  double sample_size_;
};

}  // namespace mfed::ecbnn
