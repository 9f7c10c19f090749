/// @file
/// The three baselines that adapt in a stream: running normalisation statistics, T3A and EDA.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "mfed/ecbnn/network/discrepancy.hpp"
#include "mfed/ecbnn/network/model.hpp"
#include "mfed/ecbnn/stream/verdict.hpp"

namespace mfed::detail {

/// A tape for a class that is a value. It holds nothing between calls, so a copy starts empty.
template <ad::Real T>
class OwnTape {
 public:
  OwnTape() = default;
  OwnTape(const OwnTape& /*other*/) {}
  OwnTape(OwnTape&&) noexcept = default;
  OwnTape& operator=(const OwnTape& /*other*/) { return *this; }  // NOLINT: nothing is assigned.
  OwnTape& operator=(OwnTape&&) noexcept = default;
  ~OwnTape() = default;

  Tape<T>& get() { return *(tape_ ? tape_ : tape_ = std::make_unique<Tape<T>>()); }

 private:
  std::unique_ptr<Tape<T>> tape_;
};

/// What such a baseline has learnt from the stream. For any other method it is empty.
template <ad::Real T>
class Adapter {
 public:
  void reset(const ecbnn::Model<T>& model) {
    const ecbnn::Architecture& a = model.architecture();
    const nn::Parameters<T>& parameters = model.parameters();
    seen_ = 0;
    if (a.method == ecbnn::Method::running_norm) {
      statistics_ = parameters.statistics;
      store_.resize(a.frame.image() ? 0 : a.frame.size(), 2);
      std::fill_n(std::fill_n(store_.data(), store_.rows(), 0), store_.rows(), 1);
    } else if (a.method == ecbnn::Method::eda || a.method == ecbnn::Method::t3a) {
      // The bias follows the weights among the parameters.
      const T* weights = parameters.values.data() + network_of(model).output().weight.offset;
      head_.resize(a.classes, a.width + 1);
      std::copy_n(weights, head_.size(), head_.data());
      const bool eda = a.method == ecbnn::Method::eda;
      store_.resize(eda ? a.width : a.width + 1, eda ? kStage : a.classes * supports(a));
      std::fill_n(store_.data(), store_.size(), 0);
      if (!eda) {
        start_templates(a);
      }
    }
  }

  /// Running statistics take a frame at a time, so that the grouping of frames does not matter.
  static bool takes_single_frames(const ecbnn::Architecture& a) {
    return a.method == ecbnn::Method::running_norm;
  }

  /// Images are normalised in the front end's batch norm. Vectors have none, so they are here.
  void normalise(const ecbnn::Architecture& a, T* frame, nn::Pass<T>& pass) {
    pass.running = statistics_.data();
    pass.adaptation = kMomentum * a.pace;
    for (Index i = 0; i < store_.rows(); ++i) {
      follow_moments<T>(store_(i, 0), store_(i, 1), frame[i], 0, static_cast<T>(pass.adaptation));
      frame[i] = (frame[i] - store_(i, 0)) / std::sqrt(store_(i, 1) + static_cast<T>(1e-5));
    }
  }

  /// Replaces a frame's class probabilities, if the method has a classifier of its own.
  void classify(const ecbnn::Model<T>& model, const T* features, std::span<double> probabilities) {
    const ecbnn::Architecture& a = model.architecture();
    if (a.method == ecbnn::Method::t3a) {
      add_support(a, features, probabilities);
    } else if (a.method != ecbnn::Method::eda) {
      return;
    }
    for (Index c = 0; c < a.classes; ++c) {
      at(probabilities, c) = head_(c, a.width);
      for (Index i = 0; i < a.width; ++i) {
        at(probabilities, c) += head_(c, i) * features[i];
      }
    }
    exponentiate_logs(probabilities);
    if (a.method == ecbnn::Method::eda) {
      train_head(model, features);
    }
  }

  /// Calls `visit(numbers)` with a span of each part that must be saved.
  template <class Self, class Visit>
  static void for_each_part(Self& self, const Visit& visit) {
    visit(std::span(self.statistics_));
    visit(entries_of(self.head_));
    visit(entries_of(self.store_));
    visit(std::span(&self.seen_, 1));
  }

 private:
  static constexpr double kMomentum = 0.01;
  static constexpr Index kStage = 10;    // EDA trains after this many frames,
  static constexpr Index kSources = 32;  // beside this many of the source's.

  /// How many frames T3A keeps for each class. The fewer, the more each one counts.
  static Index supports(const ecbnn::Architecture& a) { return 1 + std::lround(20 / a.pace); }

  /// A column of `store_` holds a frame's features at unit length, above how sure the network was
  /// of it: a positive number that falls with the entropy. A class starts with its own weights.
  void start_templates(const ecbnn::Architecture& a) {
    for (Index c = 0; c < a.classes; ++c) {
      T* support = &store_(0, c * supports(a));
      for (Index i = 0; i < a.width; ++i) {
        support[i] = head_(c, i);
      }
      set_support(a, c, support, support, 2);
    }
  }

  void add_support(const ecbnn::Architecture& a, const T* features, std::span<const double> p) {
    double entropy = 0;
    for (const double probability : p) {
      entropy -= probability > 0 ? probability * std::log(probability) : 0;
    }
    const Index c = std::ranges::max_element(p) - p.begin();
    Index least = c * supports(a);
    for (Index k = least; k < (c + 1) * supports(a); ++k) {
      least = store_(a.width, k) < store_(a.width, least) ? k : least;
    }
    if (const auto sure = static_cast<T>(1 / (1 + entropy)); sure > store_(a.width, least)) {
      set_support(a, c, &store_(0, least), features, sure);
    }
  }

  /// Writes one of a class's supports. The class's template is their sum, at unit length.
  void set_support(const ecbnn::Architecture& a, Index c, T* support, const T* features, T sure) {
    const auto square = [](auto v) { return v * v; };
    const T length = std::sqrt(sweep_sum<T>(a.width, square, features)) + static_cast<T>(1e-12);
    sweep(support, a.width, [length](auto v) { return v / length; }, features);
    support[a.width] = sure;
    T squares = static_cast<T>(1e-24);
    for (Index i = 0; i < a.width; ++i) {
      head_(c, i) = 0;
      for (Index k = c * supports(a); k < (c + 1) * supports(a); ++k) {
        head_(c, i) += store_(i, k);
      }
      squares += square(head_(c, i));
    }
    for (Index i = 0; i <= a.width; ++i) {
      head_(c, i) = i < a.width ? head_(c, i) / std::sqrt(squares) : 0;
    }
  }

  void train_head(const ecbnn::Model<T>& model, const T* features) {
    const ecbnn::Architecture& a = model.architecture();
    std::copy_n(features, a.width, &store_(0, seen_ % kStage));
    if (++seen_ % kStage == 0) {
      const nn::Slot& kept = network_of(model).kept_source();
      const T* source = model.parameters().statistics.data() + kept.offset;
      const Index first = seen_ / kStage % (kept.cols / kSources) * kSources;
      adapt_head<T>(tape_.get(), head_, {source + first * a.width, a.width, kSources},
                    {source + kept.cols * a.width + first * a.classes, a.classes, kSources},
                    {store_.data(), a.width, kStage}, a.pace);
    }
  }

  std::vector<T> statistics_;  // Batch norm's.
  Matrix<T> head_;             // EDA's last layer, or T3A's templates. The bias is the last column.
  Matrix<T> store_;  // The inputs' means and variances, T3A's supports, or EDA's latest features.
  Index seen_ = 0;
  OwnTape<T> tape_;
};

}  // namespace mfed::detail
