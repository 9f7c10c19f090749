/// @file
/// A particle filter for a stream's position along a flow.
///
/// Every frame moves the particles by the speed that it and the frame before imply. A particle is
/// weighed by the source's density at the frame, moved back by that particle's position.
///
/// Frames that show the same thing are not new evidence of where it is. So with l the log density
/// and n the novelty since the last weighing, from 0 to 1, a log weight gains l - (1 - n) l_last.
/// That is Bayes' rule for independent frames, and counts an unchanging object once.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "mfed/core/random.hpp"
#include "mfed/ecbnn/network/flow.hpp"
#include "mfed/ecbnn/options.hpp"
#include "mfed/ecbnn/stream/verdict.hpp"

namespace mfed::detail {

/// The filter's state. It is a value, whose size does not change once it has been reset.
class FlowParticles {
 public:
  void reset(const Flow& flow, ecbnn::Domain domain) {
    const auto size = [](Index count) { return static_cast<std::size_t>(count); };
    for (Index j = 0; j < kCount; ++j) {
      at(positions_, j) = flow.starts(0, j);
      at(log_weights_, j) = flow.starts(domain == ecbnn::Domain::source ? 1 : 2, j);
    }
    log_densities_.fill(0);
    class_shares_.assign(size(kCount * flow.classes()), 0);
    before_.assign(size(flow.to.rows()), 0);
    point_.resize(before_.size());
    centred_.resize(size(flow.to.cols()));
    moved_.resize(flow.measured() + 1, kCount);
    whitened_.resize(flow.whiteners.rows(), kCount);
    speed_.reset(flow);
    tally_ = {};
  }

  /// Moves on by one frame. Call it alone for a frame that is missing.
  void predict(const Flow& flow) {
    speed_.predict(flow);
    flow.move(before_.data(), std::ssize(before_), speed_.speed, before_.data());
    advance(flow, tally_.weighings > 0 ? speed_.speed : 0);
  }

  /// Takes a standardised frame, and moves it back to where the encoder knows it.
  void push(const Flow& flow, std::span<double> frame, std::uint64_t seed, Verdict& verdict) {
    fill_gaps(flow, frame);
    flow.project(frame.data(), centred_.data(), point_.data(), std::ssize(point_));
    if (tally_.weighings > 0) {
      speed_.predict(flow);
      tally_.novelty += kLeastNovelty + speed_.correct(flow, before_.data(), point_.data());
      advance(flow, speed_.speed);
    }
    if (tally_.weighings == 0 || tally_.waited >= kLongestWait || tally_.novelty >= kMostNovelty) {
      if (tally_.weighings > 0) {
        resample(flow, Rng(seed, static_cast<std::uint64_t>(tally_.weighings)));
      }
      weigh(flow);
    }
    before_ = point_;
    summarise(flow, verdict);
    if (const double distance = flow.way_back(tally_.position); distance != 0) {
      flow.restore(point_.data(), distance, centred_.data(), frame.data());
    }
  }

  /// Weighs by a label of the latest frame, which has these chances under each class.
  void observe(std::span<const double> chances) {
    const Index classes = std::ssize(chances);
    for (Index j = 0; j < kCount; ++j) {
      double chance = 0;
      for (Index c = 0; c < classes; ++c) {
        chance += at(chances, c) * at(class_shares_, j * classes + c);
      }
      at(log_weights_, j) += std::log(chance + kLeastLabelChance);
    }
    normalise_logs(log_weights_);
  }

  /// The mean of the particles around the best one.
  double position() const { return tally_.position; }
  std::span<const double> positions() const { return positions_; }
  std::span<const double> log_weights() const { return log_weights_; }
  std::span<const double> log_densities() const { return log_densities_; }

  /// Calls `visit(numbers)` with a span of each part that must be saved.
  template <class Self, class Visit>
  static void for_each_part(Self& self, const Visit& visit) {
    visit(entries_of(self.positions_));
    visit(entries_of(self.log_weights_));
    visit(entries_of(self.log_densities_));
    visit(std::span(self.class_shares_));
    visit(std::span(self.before_));
    auto& tally = self.tally_;
    for (auto* number : {&self.speed_.speed, &self.speed_.variance, &tally.novelty,
                         &tally.uncertainty, &tally.position, &tally.misfit}) {
      visit(std::span(number, 1));
    }
    visit(std::span(&tally.weighings, 1));
    visit(std::span(&tally.waited, 1));
  }

 private:
  static constexpr Index kCount = Flow::kParticles;
  static constexpr Index kFresh = 6;             // Particles that are drawn anew at each weighing,
  static constexpr double kFreshLogWeight = -9;  // with this log weight against the best one's.
  static constexpr Index kLongestWait = 8;       // The frames from one weighing to the next,
  static constexpr double kMostNovelty = 0.2;    // unless this much is new before then.
  static constexpr double kLeastNovelty = 0.002;
  static constexpr double kSelection = 0.3;  // See `resample`.
  static constexpr double kReach = 3;        // Of "around the best one", in starting spacings.
  static constexpr double kLeastLabelChance = 1e-3;

  using Numbers = std::array<double, kCount>;

  struct Tally {
    Index weighings = 0;
    Index waited = 0;  // This and the next two are since the last weighing.
    double novelty = 0;
    double uncertainty = 0;  // The variance of the distance moved.
    double position = 0;
    double misfit = 0;
  };

  Index leader() const { return std::ranges::max_element(log_weights_) - log_weights_.begin(); }

  void advance(const Flow& flow, double distance) {
    for (double& position : positions_) {
      position = flow.wrapped(position + distance);
    }
    ++tally_.waited;
    tally_.uncertainty += speed_.variance;
  }

  /// A missing value is taken from the frame before.
  void fill_gaps(const Flow& flow, std::span<double> frame) const {
    for (Index i = 0; i < std::ssize(frame); ++i) {
      if (std::isnan(at(frame, i))) {
        at(frame, i) = flow.origin(i, 0);
        for (Index k = 0; k < std::ssize(before_); ++k) {
          at(frame, i) += flow.from(i, k) * at(before_, k);
        }
      }
    }
  }

  /// Draws systematically by a power of the weights, and leaves the rest of each weight with its
  /// copies, so that an unlikely mode lives on for a label or a new object to revive. The last few
  /// are new: the first of them says that nothing has moved, and the others may be anywhere.
  void resample(const Flow& flow, Rng rng) {
    const Numbers positions = positions_;
    const Numbers logs = log_weights_;
    const Numbers densities = log_densities_;
    Numbers chances{};
    std::ranges::transform(logs, chances.begin(), [](double log) { return kSelection * log; });
    normalise_logs(chances);
    const Index best = leader();
    const double jitter = std::sqrt(tally_.uncertainty + std::pow(flow.spacing() / 8, 2));
    const double offset = rng.uniform();
    const double reach = flow.spacing() * kCount / 2;
    double passed = std::exp(chances[0]);
    Index parent = 0;
    for (Index j = 0; j < kCount - kFresh; ++j) {
      while (parent < kCount - 1 && passed * (kCount - kFresh) < static_cast<double>(j) + offset) {
        passed += std::exp(at(chances, ++parent));
      }
      at(positions_, j) = rng.normal(at(positions, parent), jitter);
      at(log_weights_, j) = (1 - kSelection) * at(logs, parent);
      at(log_densities_, j) = at(densities, parent);
    }
    for (Index j = kCount - kFresh; j < kCount; ++j) {
      const double around = j % 2 == 0 ? 0 : at(positions, best);
      at(positions_, j) = j == kCount - kFresh ? rng.uniform(flow.low, flow.high)
                                               : around + rng.uniform(-reach, reach);
      at(log_weights_, j) = (1 - kSelection) * at(logs, best) + kFreshLogWeight;
      at(log_densities_, j) = at(densities, best);
    }
  }

  void weigh(const Flow& flow) {
    const Index size = flow.measured();
    const Index classes = flow.classes();
    for (Index j = 0; j < kCount; ++j) {
      flow.move(point_.data(), size, -at(positions_, j), &moved_(0, j));
      moved_(size, j) = 1;
    }
    ad::assign_product(whitened_, flow.whiteners, moved_);
    const double kept = 1 - std::min(tally_.novelty, 1.0);
    const double exponent = (flow.tails + static_cast<double>(size)) / 2;
    Numbers misfits{};
    for (Index j = 0; j < kCount; ++j) {
      const std::span shares(&at(class_shares_, j * classes), static_cast<std::size_t>(classes));
      at(misfits, j) = HUGE_VAL;
      for (Index c = 0; c < classes; ++c) {
        const double square =
            sweep_sum<float>(size, [](auto v) { return v * v; }, &whitened_(c * size, j));
        at(misfits, j) = std::fmin(at(misfits, j), square);
        at(shares, c) =
            flow.power * (flow.log_heights(c, 0) - exponent * std::log1p(square / flow.tails));
      }
      const double log_density = exponentiate_logs(shares);
      at(log_weights_, j) += log_density - kept * at(log_densities_, j);
      at(log_densities_, j) = log_density;
    }
    normalise_logs(log_weights_);
    tally_ = {.weighings = tally_.weighings + 1, .misfit = std::log1p(at(misfits, leader()))};
  }

  /// The encoder speaks for the particles around the best one, and the densities for the others.
  void summarise(const Flow& flow, Verdict& verdict) {
    const double best = at(positions_, leader());
    double around = 0;
    double offset = 0;
    std::ranges::fill(verdict.probabilities, 0);
    for (Index j = 0; j < kCount; ++j) {
      if (at(log_weights_, j) < kNegligibleLog) {
        continue;
      }
      const double weight = std::exp(at(log_weights_, j));
      if (const double gap = flow.wrapped(at(positions_, j) - best);
          std::abs(gap) <= kReach * flow.spacing()) {
        around += weight;
        offset += weight * gap;
        continue;
      }
      for (Index c = 0; c < flow.classes(); ++c) {
        at(verdict.probabilities, c) += weight * at(class_shares_, j * flow.classes() + c);
      }
    }
    tally_.position = flow.wrapped(best + (around > 0 ? offset / around : 0));
    verdict.encoder = around;
    verdict.misfit = tally_.misfit;
  }

  Numbers positions_{};
  Numbers log_weights_{};
  Numbers log_densities_{};           // At the last weighing, like
  std::vector<double> class_shares_;  // each particle's class probabilities.
  std::vector<float> before_;         // The last frame's point.
  Speedometer speed_;
  Tally tally_;
  std::vector<float> point_;  // The rest is room to work in.
  std::vector<float> centred_;
  Matrix<float> moved_;
  Matrix<float> whitened_;
};

}  // namespace mfed::detail
