/// @file
/// The last layer's posterior, with a gain that is aimed at the predictions on the target.
///
/// An answer a moves the mean of the draws by u(a), and with it the logits of another frame x by
/// d_c = u_c phi(x) . g_c. To second order that frame's prediction then changes by a divergence of
/// k d' (diag(p) - p p') d / 2, where k = 1 / (1 + pi v / 8) allows for the variance v of its own
/// logits. The gain is the mean of this over the answers, and over a sample of the target's frames.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "mfed/ecbnn/labelling/last_layer.hpp"

namespace mfed::detail {

/// The posterior, with the frames that its gain is about. An annotator's zeta sets its mistakes.
class AimedLayer {
 public:
  AimedLayer() = default;

  /// Frames that the network is sure of add little to the gain, so few of those are kept, and each
  /// stands for many.
  template <ad::Real T>
  AimedLayer(ecbnn::Stream<T>& stream, const ecbnn::Sequences& unlabelled,
             const ecbnn::LastLayerOptions& options)
      : layer_(stream, unlabelled, options) {
    constexpr double kLeastDoubt = 0.02;
    const ecbnn::Sequences sample =
        evenly_chosen(unlabelled, ceil_div(kSampled, typical_length(unlabelled)));
    std::vector<Eigen::VectorXd> designs;
    std::vector<double> doubts;
    ecbnn::predict(stream, sample, [&](Index /*sequence*/, const ecbnn::Prediction<T>& answer) {
      for (Index t = 0; t < answer.features.cols(); ++t) {
        designs.push_back(layer_.design(answer, t));
        doubts.push_back(kLeastDoubt +
                         std::sqrt(std::abs(1.0 - answer.probabilities(answer.label(t), t))));
      }
    });
    const Index count = std::min(kKept, std::ssize(designs));
    const double step =
        std::accumulate(doubts.begin(), doubts.end(), 0.0) / static_cast<double>(count);
    designs_.resize(count, dimension());
    weights_.resize(count);
    double passed = doubts.front();
    for (Index k = 0, i = 0; k < count; ++k) {
      while (passed < (static_cast<double>(k) + 0.5) * step && i + 1 < std::ssize(doubts)) {
        passed += at(doubts, ++i);
      }
      designs_.row(k) = at(designs, i);
      weights_[k] = step / at(doubts, i) / static_cast<double>(doubts.size());
    }
    measure();
  }

  Index size() const { return layer_.size(); }
  Index classes() const { return layer_.classes(); }
  Index dimension() const { return layer_.dimension(); }

  template <ad::Real T>
  Eigen::VectorXd design(const ecbnn::Prediction<T>& answer, Index frame) const {
    return layer_.design(answer, frame);
  }

  ClassProbabilities class_probabilities(const Eigen::VectorXd& design) const {
    return layer_.class_probabilities(design);
  }

  double gain(const Eigen::VectorXd& design, double zeta) const {
    const LastLayer::Logits logits = layer_.logits_at(design);
    const Mistakes mistakes(zeta, classes());
    const Eigen::MatrixXd chances = layer_.log_likelihood(logits.mean, logits.sd).array().exp();
    // The draws have mean 0, so only the part of an answer's chance that varies moves them.
    Eigen::MatrixXd moves(classes(), classes());
    ad::assign_product(moves, layer_.draws(), chances, {.left = true});
    const auto count = static_cast<double>(size());
    for (Index a = 0; a < classes(); ++a) {
      const double chance = std::lerp(mistakes.miss, mistakes.hit, chances.col(a).sum() / count);
      moves.col(a) *= (mistakes.hit - mistakes.miss) / count / std::sqrt(chance + 1e-300);
    }
    const Eigen::MatrixXd reach = reach_of(logits);
    const Eigen::MatrixXd pulls = reach.cwiseProduct(probabilities_);
    Eigen::MatrixXd together(reach.rows(), classes());
    ad::assign_product(together, pulls, moves);
    double sum = 0;
    for (Index c = 0; c < classes(); ++c) {
      sum += (stakes_.array() *
              (moves.row(c).squaredNorm() * reach.col(c).array() * pulls.col(c).array() -
               together.col(c).array().square()))
                 .sum();
    }
    return std::max(sum / 2, 0.0);
  }

  /// Returns the effective sample size.
  double observe(const Eigen::VectorXd& design, Index label, double zeta) {
    const LastLayer::Logits before = layer_.logits_at(design);
    const LastLayer::Lesson lesson = layer_.lesson(before, label, 1, {zeta, classes()});
    const Eigen::MatrixXd reach = reach_of(before);
    for (Index c = 0; c < classes(); ++c) {
      means_.col(c) += lesson.shift[c] * reach.col(c);
      variances_.col(c) -= (1 - lesson.scale[c] * lesson.scale[c]) * reach.col(c).cwiseAbs2();
    }
    layer_.learn(before, lesson);
    summarise();
    return lesson.sample_size;
  }

  /// Starts afresh, with a prior whose spread is `factor` times as large.
  void narrow(double factor) {
    layer_.set_spread(factor * layer_.spread());
    measure();
  }

  void fade(double kept) {
    layer_.fade(kept);
    measure();
  }

  /// Calls `visit(part)` with each matrix, vector and number that must be saved.
  template <class Self, class Visit>
  static void for_each_part(Self& self, const Visit& visit) {
    LastLayer::for_each_part(self.layer_, visit);
    for (auto* part : {&self.designs_, &self.means_, &self.variances_, &self.probabilities_}) {
      visit(*part);
    }
    visit(self.weights_);
    visit(self.stakes_);
  }

  /// Whether parts that were loaded fit together.
  bool sound() const {
    const auto suits = [&](const Eigen::MatrixXd& part) {
      return part.rows() == weights_.size() && part.cols() == classes();
    };
    return layer_.sound() && suits(means_) && suits(variances_) && suits(probabilities_) &&
           designs_.rows() == weights_.size() && designs_.cols() == dimension() &&
           stakes_.size() == weights_.size() && weights_.size() > 0;
  }

 private:
  static constexpr Index kSampled = 40'000;
  static constexpr Index kKept = 512;

  /// phi(x) . g_c, with a row for each frame that is kept.
  Eigen::MatrixXd reach_of(const LastLayer::Logits& logits) const {
    Eigen::MatrixXd reach(designs_.rows(), classes());
    ad::assign_product(reach, designs_.rightCols(layer_.width()),
                       logits.slopes.bottomRows(layer_.width()));
    for (Index c = 0; c < classes(); ++c) {
      reach.col(c).array() += logits.slopes(0, c);
    }
    return reach;
  }

  void measure() {
    means_.resize(designs_.rows(), classes());
    variances_ = means_.setZero();
    for (Index k = 0; k < designs_.rows(); ++k) {
      const LastLayer::Logits logits = layer_.logits_at(designs_.row(k));
      means_.row(k) = logits.mean;
      variances_.row(k) = logits.sd.square();
    }
    summarise();
  }

  void summarise() {
    probabilities_ = means_;
    stakes_ = weights_;
    for (Index k = 0; k < designs_.rows(); ++k) {
      const double damping = 1 / (1 + std::numbers::pi / 8 * std::abs(variances_.row(k).mean()));
      probabilities_.row(k) *= std::sqrt(damping);
      stakes_[k] *= damping;
    }
    normalise_logits(probabilities_);
    probabilities_ = probabilities_.array().exp();
  }

  LastLayer layer_;
  Eigen::MatrixXd designs_;        // A row for each frame that is kept, like the rest:
  Eigen::VectorXd weights_;        // the share of the target that it stands for,
  Eigen::MatrixXd means_;          // its logits' means
  Eigen::MatrixXd variances_;      // and variances,
  Eigen::MatrixXd probabilities_;  // p,
  Eigen::VectorXd stakes_;         // and its weight times k.
};

}  // namespace mfed::detail
