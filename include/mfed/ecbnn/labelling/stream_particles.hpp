/// @file
/// A stream's own particles as a posterior that labels reweight.
///
/// Particle j has the weights theta = m + sqrt(s) e_j in every frame, with its draw e_j fixed, so
/// log N(theta; m, s) is -|e_j|^2 / 2 and a term that all particles share. Its weight at a frame is
/// the network's w_j times the tempered likelihood of all labels so far.
#pragma once

#include <utility>

#include "mfed/ecbnn/labelling/class_probabilities.hpp"
#include "mfed/ecbnn/stream/stream.hpp"

namespace mfed::detail {

/// The posterior over a stream's own particles. A design holds the particles' log weights, and then
/// their log probabilities of each class.
class StreamParticles {
 public:
  StreamParticles() = default;

  template <ad::Real T>
  explicit StreamParticles(const ecbnn::Stream<T>& stream)
      : classes_(stream.model().architecture().classes),
        log_density_(stream.draws().cols()),
        evidence_(Eigen::VectorXd::Zero(log_density_.size())) {
    if (size() < 2) {
      reject("the model has one particle, which labels cannot reweight; use over_last_layer");
    }
    for (Index j = 0; j < size(); ++j) {
      log_density_[j] = -static_cast<double>(stream.draws().col(j).squaredNorm()) / 2;
    }
  }

  Index size() const { return evidence_.size(); }
  Index classes() const { return classes_; }
  Index dimension() const { return size() * (1 + classes_); }

  template <ad::Real T>
  Eigen::VectorXd design(const ecbnn::Prediction<T>& answer, Index frame) const {
    if (answer.log_weights.rows() != size()) {
      reject("the prediction has ", answer.log_weights.rows(), " particles, but the posterior has ",
             size());
    }
    Eigen::VectorXd row(dimension());
    for (Index j = 0; j < size(); ++j) {
      row[j] = answer.log_weights(j, frame);
      for (Index c = 0; c < classes_; ++c) {
        row[(1 + c) * size() + j] = floored_log(answer.by_particle(j * classes_ + c, frame));
      }
    }
    return row;
  }

  ClassProbabilities class_probabilities(const Eigen::VectorXd& design) const {
    Eigen::MatrixXd logits = Eigen::MatrixXd::Map(design.data() + size(), size(), classes_);
    normalise_logits(logits);
    const Eigen::VectorXd log_weights = design.head(size()) + evidence_;
    return {std::move(logits), weights_from_logs(log_weights), log_density_ + log_weights};
  }

  double gain(const Eigen::VectorXd& design, double zeta) const {
    return class_probabilities(design).gain(zeta);
  }

  void fade(double kept) { evidence_ *= kept; }

  /// Calls `visit(part)` with each vector and number that must be saved.
  template <class Self, class Visit>
  static void for_each_part(Self& self, const Visit& visit) {
    visit(self.classes_);
    visit(self.log_density_);
    visit(self.evidence_);
  }

  /// Whether parts that were loaded fit together.
  bool sound() const {
    return classes_ >= 2 && classes_ <= kMaxClasses && size() >= 2 && log_density_.size() == size();
  }

  /// Returns the effective sample size at the frame.
  double observe(const Eigen::VectorXd& design, Index label, double zeta) {
    Eigen::VectorXd evidence =
        evidence_ + zeta * class_probabilities(design).log_likelihood.col(label);
    evidence.array() -= evidence.maxCoeff();
    const double sample_size = sample_size_from_logs(design.head(size()) + evidence);
    evidence_.swap(evidence);
    return sample_size;
  }

 private:
  Index classes_ = 0;
  Eigen::VectorXd log_density_;
  Eigen::VectorXd evidence_;  // The sum of zeta log p over the labels, up to a constant.
};

}  // namespace mfed::detail
