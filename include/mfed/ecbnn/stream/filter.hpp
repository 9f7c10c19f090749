/// @file
/// The filter that stands before a stream's encoder. It runs the particles of whichever state the
/// model follows, remembers labels, and says when the stream has lost track.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "mfed/ecbnn/data/scaling.hpp"
#include "mfed/ecbnn/labelling/annotator.hpp"
#include "mfed/ecbnn/stream/class_particles.hpp"
#include "mfed/ecbnn/stream/flow_particles.hpp"

namespace mfed::detail {

/// Whether every value of a frame is missing.
inline bool is_blank(std::span<const double> frame) {
  return std::ranges::all_of(frame, [](double value) { return std::isnan(value); });
}

/// All that the filter carries from frame to frame. It is a value of constant size, and reads
/// nothing of the encoder's, so the grouping of frames into calls cannot change it.
class Filter {
 public:
  void reset(const Drift& drift, ecbnn::Domain domain, Index frame_size) {
    if (drift.follows == ecbnn::Follows::flow) {
      flow_.reset(drift.flow, domain);
    } else {
      classes_.reset(drift, domain);
    }
    frame_.assign(static_cast<std::size_t>(frame_size), 0);
    verdict_.probabilities.assign(static_cast<std::size_t>(drift.shares.size()), 0);
    verdict_.encoder = 1;
    emphasis_.assign(verdict_.probabilities.size(), 1);
    misfit_ = 0;
    frames_ = 0;
    gap_ = 0;
  }

  /// Takes a frame in the user's units, and writes what the encoder is to see. In place of a frame
  /// that is wholly missing it sees the one before, and is believed as far as classes persist.
  template <class T>
  void push(const Drift& drift, const ecbnn::Scaling& scaling, std::uint64_t seed,
            std::span<const double> raw, T* out) {
    constexpr double kMisfitPace = 0.2;
    constexpr double kMostPersistence = 0.98;  // So that every label fades.
    const double kept = std::min(drift.persistence, kMostPersistence);
    for (double& emphasis : emphasis_) {
      emphasis = std::lerp(1.0, emphasis, kept);
    }
    const bool flows = drift.follows == ecbnn::Follows::flow;
    gap_ = is_blank(raw) ? 1 : 0;
    if (gap_ > 0) {
      flows ? flow_.predict(drift.flow) : classes_.predict();
      const double share = frames_ > 0 ? kept : 0;
      verdict_.encoder *= share;
      for (Index c = 0; c < drift.shares.size(); ++c) {
        double& probability = at(verdict_.probabilities, c);
        probability = std::lerp(drift.shares(c, 0), probability, share);
      }
    } else {
      standardise(scaling, raw.data(), frame_.data());
      flows ? flow_.push(drift.flow, frame_, seed, verdict_)
            : classes_.push(drift, scaling.limits, frame_, verdict_);
      settle(scaling, frame_.data(), frame_.data());
      frames_ = std::min<Index>(frames_ + 1, 1000);
      misfit_ +=
          std::max(kMisfitPace, 1 / static_cast<double>(frames_)) * (verdict_.misfit - misfit_);
    }
    std::ranges::transform(frame_, out, [](double value) { return static_cast<T>(value); });
  }

  /// Takes a label of the latest frame. It also raises that class in the frames to come, for as
  /// long as the source's classes tend to last.
  void observe(const Drift& drift, Index label, double zeta) {
    constexpr double kLeastEmphasis = 1e-4;
    if (frames_ + gap_ == 0) {
      reject("the stream has taken no frame for the label to belong to");
    }
    const Mistakes mistakes(zeta, drift.shares.size());
    std::vector<double> chances(emphasis_.size(), mistakes.miss);
    at(chances, label) = mistakes.hit;
    if (gap_ == 0) {  // The particles know nothing of a frame that was missing.
      drift.follows == ecbnn::Follows::flow ? flow_.observe(chances) : classes_.observe(chances);
    }
    double mean = 0;
    for (Index c = 0; c < drift.shares.size(); ++c) {
      at(emphasis_, c) *= at(chances, c) + kLeastEmphasis;
      mean += at(emphasis_, c) / static_cast<double>(emphasis_.size());
    }
    for (double& emphasis : emphasis_) {
      emphasis /= mean;
    }
  }

  const Verdict& verdict() const { return verdict_; }
  /// The factor by which the labels so far multiply each class's probability.
  std::span<const double> emphasis() const { return emphasis_; }
  /// The verdicts' misfit, smoothed over the last few frames.
  double misfit() const { return misfit_; }
  const FlowParticles& flow() const { return flow_; }
  const ClassParticles& classes() const { return classes_; }

  /// Calls `visit(numbers)` with a span of each part that must be saved.
  template <class Self, class Visit>
  static void for_each_part(Self& self, const Visit& visit) {
    FlowParticles::for_each_part(self.flow_, visit);
    ClassParticles::for_each_part(self.classes_, visit);
    visit(std::span(self.frame_));
    visit(std::span(self.verdict_.probabilities));
    visit(std::span(&self.verdict_.encoder, 1));
    visit(std::span(self.emphasis_));
    visit(std::span(&self.misfit_, 1));
    visit(std::span(&self.frames_, 1));
    visit(std::span(&self.gap_, 1));
  }

 private:
  FlowParticles flow_;
  ClassParticles classes_;
  std::vector<double> frame_;  // As the encoder last saw it.
  Verdict verdict_;
  std::vector<double> emphasis_;
  double misfit_ = 0;
  Index frames_ = 0;  // Those that were not missing, counted no further than is needed.
  Index gap_ = 0;     // 1 if the latest frame was missing.
};

}  // namespace mfed::detail
