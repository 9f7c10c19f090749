/// @file
/// A Bayesian correction to the last layer, which labels update with no gradient.
///
/// Class c's logit is log p_c + a_c . phi, where p is the network's answer and phi its whitened
/// features with a constant. Each a_c is N(m_c, S_c), independently. Importance weights on all of a
/// would collapse within a few labels. But one label depends on a only through the frame's logits,
/// so only those are sampled: particle j has the logit mu_c + sd_c e_jc, with its draw e_j fixed.
///
/// A label reweights the particles by its likelihood. If e_c then has mean u and variance
/// v, regression on the logit carries that to the weights, with g = S_c phi / sd_c:
///
///     m_c += u g,     S_c -= (1 - v) g g'.
///
/// The particles have thereby moved, and are equally weighted again. Given the logits the label
/// says nothing of a, so the drop in their entropy is the drop in that of a.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "mfed/ecbnn/labelling/annotator.hpp"
#include "mfed/ecbnn/labelling/class_probabilities.hpp"
#include "mfed/ecbnn/labelling/whitening.hpp"

namespace mfed::ecbnn {

/// The prior of a `LabelPosterior` over the last layer, and the particles that stand for it.
struct LastLayerOptions {
  Index particles = 256;   ///< From 32 to 65,536, and several to a class.
  double spread = 4;       ///< The prior standard deviation of a logit at a typical frame.
  std::uint64_t seed = 0;  ///< Of the particles' draws.
};

}  // namespace mfed::ecbnn

namespace mfed::detail {

/// Normal draws, a particle to a row, in opposite pairs. Each column has mean 0 and variance 1
/// exactly, and no correlation with the others as far as there are pairs enough. The draws are used
/// for every label, so an error in those moments would add up.
inline Eigen::MatrixXd balanced_draws(Index particles, Index columns, std::uint64_t seed) {
  const Index pairs = particles / 2;
  const double length = static_cast<double>(particles) / 2;
  Rng rng(seed);
  Eigen::MatrixXd draws = Eigen::MatrixXd::Zero(particles, columns);
  for (Index c = 0; c < columns; ++c) {
    auto half = draws.col(c).head(pairs);
    for (double& value : half) {
      value = rng.normal();
    }
    for (Index other = c - c % pairs; other < c; ++other) {
      half -= half.dot(draws.col(other).head(pairs)) / length * draws.col(other).head(pairs);
    }
    half *= std::sqrt(length / half.squaredNorm());
    draws.col(c).tail(pairs) = -half;
  }
  return draws;
}

/// The posterior over the correction. A design holds the network's log probabilities, and then its
/// whitened features.
class LastLayer {
 public:
  struct Logits {
    Eigen::ArrayXd mean;
    Eigen::ArrayXd sd;
    Eigen::MatrixXd slopes;  ///< g, a column for each class.
  };

  /// What a label does to the draws e: their new means and standard deviations.
  struct Lesson {
    Eigen::ArrayXd shift;
    Eigen::ArrayXd scale;
    double sample_size = 0;  ///< Effective, under the label's whole likelihood at once.
  };

  LastLayer() = default;

  template <ad::Real T>
  LastLayer(ecbnn::Stream<T>& stream, const ecbnn::Sequences& unlabelled,
            const ecbnn::LastLayerOptions& options) {
    const Index classes = stream.model().architecture().classes;
    const Index inputs = stream.model().architecture().width + 1;
    check_within("particles", static_cast<double>(options.particles), 32, 65'536);
    check_within("spread", options.spread, 1e-3, 1e3);
    if (classes * (inputs * inputs + options.particles) > kMaxNumbers) {
      reject("a last layer of ", classes, " classes, ", inputs, " inputs and ", options.particles,
             " particles would hold over ", kMaxNumbers, " numbers");
    }
    whitening_ = whitening_of(stream, unlabelled);
    draws_ = balanced_draws(options.particles, classes, options.seed);
    log_density_ = draws_.rowwise().squaredNorm() / -2;
    mean_.setZero(inputs, classes);
    covariance_.setZero(inputs, inputs * classes);
    set_spread(options.spread);
  }

  double spread() const { return spread_; }

  /// Starts afresh, from a prior of this spread.
  void set_spread(double spread) {
    spread_ = spread;
    fade(0);
  }

  Index size() const { return draws_.rows(); }
  Index classes() const { return mean_.cols(); }
  Index width() const { return mean_.rows() - 1; }
  Index dimension() const { return classes() + width(); }
  const Eigen::MatrixXd& draws() const { return draws_; }

  template <ad::Real T>
  Eigen::VectorXd design(const ecbnn::Prediction<T>& answer, Index frame) const {
    if (answer.features.rows() != width()) {
      reject("the prediction has ", answer.features.rows(), " features, but the posterior takes ",
             width());
    }
    const Eigen::VectorXd centred =
        answer.features.col(frame).template cast<double>() - whitening_.centre;
    Eigen::VectorXd row(dimension());
    for (Index c = 0; c < classes(); ++c) {
      row[c] = floored_log(answer.probabilities(c, frame));
    }
    row.tail(width()) = whitening_.matrix * centred;
    return row;
  }

  ClassProbabilities class_probabilities(const Eigen::VectorXd& design) const {
    const Logits logits = logits_at(design);
    return {log_likelihood(logits.mean, logits.sd),
            Eigen::VectorXd::Constant(size(), 1 / static_cast<double>(size())), log_density_};
  }

  /// A label's likelihood is its chance under the annotator's `mistakes`, to the power `zeta`. A
  /// surprising one would leave a few particles with all the weight, so the power is then applied
  /// in stages, with a move after each.
  Lesson lesson(const Logits& before, Index label, double zeta, const Mistakes& mistakes) const {
    Lesson result{Eigen::ArrayXd::Zero(classes()), Eigen::ArrayXd::Ones(classes())};
    auto& [shift, scale, sample_size] = result;
    for (int stage = 0; stage < kMaxStages && zeta > 0; ++stage) {
      Eigen::VectorXd logs =
          log_likelihood(before.mean + before.sd * shift, before.sd * scale).col(label);
      for (Index j = 0; j < size() && mistakes.miss > 0; ++j) {
        logs[j] = std::log(std::lerp(mistakes.miss, mistakes.hit, std::exp(logs[j])));
      }
      sample_size = stage == 0 ? sample_size_from_logs(zeta * logs) : sample_size;
      double power = zeta;
      while (sample_size_from_logs(power * logs) < kKeptShare * static_cast<double>(size())) {
        power /= 2;
      }
      const Eigen::ArrayXd weights = weights_from_logs(power * logs);
      for (Index c = 0; c < classes(); ++c) {
        const double mean = (weights * draws_.col(c).array()).sum();
        shift[c] += scale[c] * mean;
        scale[c] *= std::sqrt((weights * (draws_.col(c).array() - mean).square()).sum());
      }
      zeta -= power;
    }
    return result;
  }

  void learn(const Logits& before, const Lesson& lesson) {
    const Index inputs = mean_.rows();
    for (Index c = 0; c < classes(); ++c) {
      const auto slope = before.slopes.col(c);
      mean_.col(c) += lesson.shift[c] * slope;
      for (Index k = 0; k < inputs; ++k) {
        covariance_.col(c * inputs + k) -=
            (1 - lesson.scale[c] * lesson.scale[c]) * slope[k] * slope;
      }
    }
  }

  double gain(const Eigen::VectorXd& design, double zeta) const {
    return class_probabilities(design).gain(zeta);
  }

  /// Takes a label to the power zeta, and returns the effective sample size.
  double observe(const Eigen::VectorXd& design, Index label, double zeta) {
    const Logits before = logits_at(design);
    const Lesson taught = lesson(before, label, zeta, {1, classes()});
    learn(before, taught);
    return taught.sample_size;
  }

  /// The weights wander, and keep the correlation `kept` with what they were.
  void fade(double kept) {
    mean_ *= kept;
    covariance_ *= kept * kept;
    for (Index k = 0; k < covariance_.cols(); ++k) {
      const Index row = k % mean_.rows();
      covariance_(row, k) +=
          (1 - kept * kept) * spread_ * spread_ * (row == 0 ? kBiasShare : 1 - kBiasShare);
    }
  }

  /// Calls `visit(part)` with each matrix, vector and number that must be saved.
  template <class Self, class Visit>
  static void for_each_part(Self& self, const Visit& visit) {
    visit(self.whitening_.centre);
    visit(self.whitening_.matrix);
    visit(self.spread_);
    visit(self.draws_);
    visit(self.log_density_);
    visit(self.mean_);
    visit(self.covariance_);
  }

  /// Whether parts that were loaded fit together.
  bool sound() const {
    return classes() >= 2 && width() >= 1 && size() >= 1 && whitening_.centre.size() == width() &&
           whitening_.matrix.rows() == width() && whitening_.matrix.cols() == width() &&
           draws_.cols() == classes() && log_density_.size() == size() &&
           covariance_.rows() == mean_.rows() && covariance_.cols() == mean_.size();
  }

  Logits logits_at(const Eigen::VectorXd& design) const {
    Eigen::VectorXd phi = Eigen::VectorXd::Ones(width() + 1);
    phi.tail(width()) = design.tail(width());
    Logits logits{design.head(classes()), Eigen::ArrayXd(classes()),
                  Eigen::MatrixXd(phi.size(), classes())};
    for (Index c = 0; c < classes(); ++c) {
      auto slope = logits.slopes.col(c);
      slope.noalias() = covariance_.middleCols(c * phi.size(), phi.size()) * phi;
      logits.mean[c] += mean_.col(c).dot(phi);
      logits.sd[c] = std::sqrt(std::max(slope.dot(phi), 0.0));
      slope *= logits.sd[c] > 0 ? 1 / logits.sd[c] : 0;
    }
    return logits;
  }

  Eigen::MatrixXd log_likelihood(const Eigen::ArrayXd& mean, const Eigen::ArrayXd& sd) const {
    Eigen::MatrixXd logits(size(), classes());
    for (Index c = 0; c < classes(); ++c) {
      logits.col(c) = mean[c] + sd[c] * draws_.col(c).array();
    }
    normalise_logits(logits);
    return logits;
  }

 private:
  static constexpr Index kMaxNumbers = Index{1} << 27U;
  static constexpr double kBiasShare = 0.1;   // Of a logit's prior variance.
  static constexpr double kKeptShare = 0.25;  // Of the particles, by each stage.
  static constexpr int kMaxStages = 100;      // Any power left after these is dropped.

  Whitening whitening_;
  double spread_ = 0;
  Eigen::MatrixXd draws_;
  Eigen::VectorXd log_density_;
  Eigen::MatrixXd mean_;        // A column for each class. The constant's weight comes first.
  Eigen::MatrixXd covariance_;  // The classes' matrices, side by side.
};

}  // namespace mfed::detail
