/// @file
/// What training learns about its data beforehand: the scale, the classes and a fingerprint.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include "mfed/core/random.hpp"
#include "mfed/ecbnn/data/scaling.hpp"
#include "mfed/ecbnn/data/sequences.hpp"

namespace mfed::detail {

/// The mean and standard deviation of those values that are present.
struct FeatureScale {
  double centre = 0;
  double deviation = 0;
  double unit = 0;  ///< The largest size of a value. Sums are in this unit, so as not to overflow.

  FeatureScale(const double* values, Index count, Index stride) {
    for (Index i = 0; i < count; ++i) {
      unit = std::fmax(unit, std::abs(values[i * stride]));
    }
    unit = unit > 0 ? unit : 1;
    double mean = 0;
    double squares = 0;
    double present = 0;
    for (Index i = 0; i < count; ++i) {
      if (const double value = values[i * stride] / unit; !std::isnan(value)) {
        const double change = value - mean;
        mean += change / ++present;
        squares += change * (value - mean);
      }
    }
    centre = unit * mean;
    deviation = unit * std::sqrt(squares / std::max(present, 1.0));
  }

  /// A constant gets a spread of its own size.
  double spread() const { return deviation > 0 ? deviation : unit; }
  double standard(double value) const {
    return std::isnan(value) ? 0 : (value - centre) / spread();
  }
};

/// Measures the training data before training: their scale, class shares and fingerprint.
class DataSummary {
 public:
  /// Reads every source label, and a fixed sample of frames. Target labels are never read.
  DataSummary(const ecbnn::Sequences& source, const ecbnn::Sequences& target, bool scale_by_target,
              bool reframe = false) {
    check_sequences(source, source.shape, "the source");
    check_sequences(target, source.shape, "the target");
    count_labels(source);
    const Index frames = std::clamp<Index>(kSampled / source.shape.size(), 8, 4096);
    Eigen::MatrixXd sample(source.shape.size(), 2 * frames);
    const std::vector<Index> labels = draw(source, true, sample.data(), frames);
    draw(target, false, sample.data() + frames * sample.rows(), frames);
    const Index used = scale_by_target ? 2 * frames : frames;
    if (source.shape.image()) {
      const FeatureScale scale(sample.data(), used * sample.rows(), 1);
      scaling.centre.assign(static_cast<std::size_t>(sample.rows()), scale.centre);
      scaling.spread.assign(scaling.centre.size(), scale.spread());
    } else {
      const std::vector<std::vector<double>> standard = standardised(sample, frames);
      for (Index row = 0; row < sample.rows(); ++row) {
        add_feature(sample.data() + row, used, sample.rows(), frames,
                    is_idle(standard, row, labels));
      }
    }
    scaling.names = source.names;
    scaling.horizon = std::max(source.length, target.length);
    if (reframe && source.shape.image()) {
      std::vector<double> frame(scaling.centre.size());
      scaling.framing = fit_framing(source, [&](Index sequence, Index time) {
        read_frame(source, sequence, time, frame, "the source");
        scaling.apply(frame.data(), frame.data());
        return std::span<const double>(frame);
      });
    }
  }

  ecbnn::Scaling scaling;
  std::vector<double> shares;    ///< Of each class among the source's frames.
  Index changing_sequence = -1;  ///< A source sequence whose class changes, if there is one.
  /// By how much a source frame's class is likelier than chance to be that of the frame before:
  /// 0 if they are independent, and 1 if it never changes.
  double persistence = 0;
  std::uint64_t fingerprint = 0;

 private:
  static constexpr Index kSampled = Index{1} << 20U;

  void absorb(std::uint64_t bits) {
    fingerprint = std::rotl((fingerprint ^ bits) * 0x9e3779b97f4a7c15U, 29) + 1;
  }

  void count_labels(const ecbnn::Sequences& source) {
    if (!source.label) {
      reject("the source has no labels");
    }
    double frames = 0;
    double repeats = 0;
    for (Index i = 0; i < source.count; ++i) {
      Index before = -1;
      for (Index t = 0; t < source.length_of(i); ++t) {
        const Index label = source.label(i, t);
        check_class(label, kMaxClasses, "the label of frame ", t, " of sequence ", i);
        shares.resize(std::max(shares.size(), static_cast<std::size_t>(label + 1)));
        ++at(shares, label);
        ++frames;
        repeats += label == before ? 1 : 0;
        if (changing_sequence < 0 && t > 0 && label != before) {
          changing_sequence = i;
        }
        before = label;
        absorb(static_cast<std::uint64_t>(label));
      }
    }
    if (std::ranges::count_if(shares, [](double part) { return part > 0; }) < 2) {
      reject("every source label is ", shares.size() - 1, "; there must be at least two classes");
    }
    double chance = 0;
    for (double& share : shares) {
      share /= frames;
      chance += share * share;
    }
    const double pairs = std::max(frames - static_cast<double>(source.count), 1.0);
    persistence = changing_sequence < 0 && source.length > 1
                      ? 1
                      : std::clamp((repeats / pairs - chance) / (1 - chance), 0.0, 1.0);
  }

  /// Returns the labels of the source's frames.
  std::vector<Index> draw(const ecbnn::Sequences& data, bool source, double* out, Index frames) {
    absorb(static_cast<std::uint64_t>(data.count));
    absorb(static_cast<std::uint64_t>(data.length));
    for (const Index length : data.lengths) {
      absorb(static_cast<std::uint64_t>(length));
    }
    Rng rng;
    std::vector<Index> labels;
    for (Index i = 0; i < frames; ++i, out += data.shape.size()) {
      const std::span frame(out, static_cast<std::size_t>(data.shape.size()));
      const Index sequence = rng.below(data.count);
      const Index time = rng.below(data.length_of(sequence));
      read_frame(data, sequence, time, frame, source ? "the source" : "the target");
      for (const double value : frame) {
        absorb(std::bit_cast<std::uint64_t>(value));
      }
      if (source) {
        labels.push_back(data.label(sequence, time));
      }
    }
    return labels;
  }

  /// The first `count` values of each feature, in its own standard deviations.
  static std::vector<std::vector<double>> standardised(const Eigen::MatrixXd& sample, Index count) {
    std::vector<std::vector<double>> features(static_cast<std::size_t>(sample.rows()));
    for (Index row = 0; row < sample.rows(); ++row) {
      const FeatureScale own(sample.data() + row, count, sample.rows());
      at(features, row).resize(static_cast<std::size_t>(count));
      for (Index i = 0; i < count; ++i) {
        at(at(features, row), i) = own.standard(sample(row, i));
      }
    }
    return features;
  }

  /// Whether a feature says nothing of the classes: not by its value, nor by its size, nor by being
  /// correlated with another, whose noise it could cancel.
  bool is_idle(const std::vector<std::vector<double>>& features, Index row,
               std::span<const Index> labels) const {
    constexpr Index kMostCompared = 512;
    const std::vector<double>& own = at(features, row);
    std::vector<double> sizes(own.size());
    std::ranges::transform(own, sizes.begin(), [](double value) { return std::abs(value); });
    const auto count = static_cast<double>(own.size());
    if (std::max(share_between(own, labels), share_between(sizes, labels)) >=
        0.01 + 3 * static_cast<double>(shares.size()) / count) {
      return false;
    }
    const Index first = row / kMostCompared * kMostCompared;
    for (Index other = first; other < std::min(first + kMostCompared, std::ssize(features));
         ++other) {
      const double correlation =
          std::inner_product(own.begin(), own.end(), at(features, other).begin(), 0.0) / count;
      if (other != row && correlation * correlation > 0.1 + 15 / count) {
        return false;
      }
    }
    return true;
  }

  /// Scales one feature of a vector. The first `sources` values are the source's.
  ///
  /// The network learns nothing of what an idle feature's other values mean. So it is ignored
  /// wherever it leaves the range of training, which is the source's alone if the target goes far
  /// outside that.
  void add_feature(const double* values, Index count, Index stride, Index sources, bool idle) {
    constexpr double kFarOutside = 5;
    constexpr double kMargin = 1.5;
    const FeatureScale own(values, sources, stride);
    FeatureScale scale(values, count, stride);
    if (idle && scale.deviation > kFarOutside * own.deviation) {
      scale = own;
      count = sources;
    }
    double farthest = idle ? 0 : kFarthestValue;
    for (Index i = 0; i < count; ++i) {
      farthest = std::max(farthest, std::abs(scale.standard(values[i * stride])));
    }
    scaling.centre.push_back(scale.centre);
    scaling.spread.push_back(scale.spread());
    scaling.limits.push_back(kMargin * std::min(farthest, kFarthestValue));
  }
};

}  // namespace mfed::detail
