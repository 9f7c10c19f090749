/// @file
/// The coordinates in which parameters are fitted, and their priors.
///
/// Each coordinate is a logarithm or a standard score relative to the spread of the inputs or of
/// the readings, so nothing depends on a unit or an origin, and each has a weak prior about zero.
///
/// A biased instrument is described by the variance of its signal and that signal's correlation
/// with the true function. The readings fix the first at once, and only the second is in doubt.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "mfed/models/fit/fit_data.hpp"
#include "mfed/models/fit/warm_starts.hpp"
#include "mfed/models/gaussian/process_base.hpp"

namespace mfed::detail {

/// A Bias whose kernel's type is erased.
struct GivenBias {
  Index instrument;
  KernelFamily discrepancy;
  double scale, offset, offset_variance, discrepancy_scale, noise_scale;
};

/// A prior on the logarithm of a variance. Its centre is a share of the variance of the outcomes.
struct VariancePrior {
  double centre = 1;
  double width = 1.2;
};

/// The priors on a process's parameters.
struct ProcessPriors {
  VariancePrior first{};  ///< Of the kernel's first term.
  VariancePrior others{};
  VariancePrior white{0.05, 1.5};
  VariancePrior noise{0.01, 2};
  double length_level = 1;   ///< The width of the prior on the mean logarithm of the length scales.
  double each_length = 0.8;  ///< That of each one about it.
  double length_factor = 1;  ///< On their usual centres.
  std::optional<double> outcomes{};  ///< In place of the variance of the outcomes.
};

/// The Hyperparameters before a fit, with the kernel's type erased. It refers to them.
struct FitStart {
  template <ParametricKernel K>
  FitStart(const Hyperparameters<K>& given, const FitOptions& options,
           const ProcessPriors& own = {})
      : priors(own),
        kernel(given.kernel, {}),
        noise_variance(given.noise_variance),
        mean(given.prior_mean) {
    for (const Bias<K>& bias : given.biases) {
      biases.push_back({bias.instrument, KernelFamily(bias.discrepancy, {}), bias.scale,
                        bias.offset, bias.offset_variance, bias.discrepancy_scale,
                        bias.noise_scale});
    }
    for (const KernelShape shape : {KernelShape::squared_exponential, KernelShape::matern52,
                                    KernelShape::matern32, KernelShape::matern12}) {
      if (K copy = given.kernel; KernelFit<K>::reshape(copy, shape)) {
        other_shapes.emplace_back(given.kernel, shape);
      }
    }
    if (const std::vector<Index>& sizes = options.tied_parameters; !sizes.empty()) {
      const auto tie = [&](KernelFamily& family) {
        Index left = family.given.size();
        for (const Index size : sizes) {
          check_within("the size of a group of tied_parameters", size, 1, left);
          left -= size;
        }
        family.tie(sizes);
      };
      tie(kernel);
      std::ranges::for_each(other_shapes, tie);
      std::ranges::for_each(biases, tie, &GivenBias::discrepancy);
    }
  }

  ProcessPriors priors;
  KernelFamily kernel;
  double noise_variance;
  double mean;
  std::vector<GivenBias> biases;
  std::vector<KernelFamily> other_shapes;
  WarmStarts* warm_starts = nullptr;  ///< If there are any.
};

/// How a biased instrument follows the true function.
enum class Link : std::uint8_t {
  linear,     ///< With a scale, an offset and a discrepancy.
  exact,      ///< The discrepancy is smaller by orders of magnitude.
  trend,      ///< It is so smooth as to be nearly linear, and may be large.
  nonlinear,  ///< No BiasedProcess has this link.
  none,
};

/// What is assumed about one biased source while the other parameters are optimised.
struct Hypothesis {
  std::optional<double> correlation{};  ///< Fixed at this; or else fitted, with the sign below.
  double sign = 1;
  bool own_shape = false;  ///< Whether the discrepancy has length scales of its own.
  Link link = Link::linear;

  friend bool operator==(const Hypothesis&, const Hypothesis&) = default;
};

/// Maps the optimiser's coordinates to the model's parameters, and gives their prior.
template <class T = FitDual>
class ParameterMap {
 public:
  // The coordinates are the kernel's, then the mean and the noise, then these for each source.
  static constexpr Index kOwnNoise = 0;
  static constexpr Index kSignal = 1;
  static constexpr Index kCorrelation = 2;
  static constexpr Index kOwnLength = 3;  ///< The level of the discrepancy's length scales.
  static constexpr Index kOwnWhite = 4;   ///< The white share of its variance.
  static constexpr Index kEach = 5;

  /// `data` holds every reading. `start` and `options` must outlive the map.
  ParameterMap(const FitStart& start, const FitData& data, const Points& domain,
               const FitOptions& options)
      : start_(start),
        options_(options),
        sources_(data.sources),
        given_(start.kernel.given),
        probes_(std::min<Index>(8, domain.rows()), domain.cols()) {
    for (Index i = 0; i < probes_.rows(); ++i) {
      probes_.row(i) = domain.row(i * domain.rows() / probes_.rows());
    }
    for (const Source& source : sources_) {
      moments_.emplace_back(data.outcomes.segment(source.first, source.count));
    }
    set_guesses(data, input_scales(domain, data.designs));
  }

  Index size() const { return block(std::ssize(sources_)); }
  Index block(Index source) const { return given_.size() + 2 + source * kEach; }
  Index noise_coordinate() const { return given_.size() + 1; }
  ParameterKind kind(Index parameter) const { return at(guesses_, parameter).kind; }

  /// Whether a source has a bias to fit.
  bool has_free_bias(Index source) const {
    return at(sources_, source).biased &&
           !contains(options_.fixed_biases, at(sources_, source).instrument);
  }

  const GivenBias& given_bias(Index source) const {
    return *std::ranges::find(start_.biases, at(sources_, source).instrument,
                              &GivenBias::instrument);
  }

  static Vector<T> constants(const Eigen::VectorXd& u) { return u.cast<T>(); }

  /// The parameters, as Layout orders them. A coordinate that is not in use has no effect.
  Vector<T> parameters(const Vector<T>& u, const std::vector<Hypothesis>& assumed) const {
    const Layout layout{given_.size()};
    Vector<T> out(layout.block(std::ssize(sources_)));
    const Vector<T> kernel = kernel_parameters(u);
    out.head(kernel.size()) = kernel;
    for (Index s = 0; s < std::ssize(sources_); ++s) {
      Vector<T> own = Vector<T>::Constant(Layout::kDiscrepancy + kernel.size(), T(0.0));
      own[Layout::kMean] = mean(u);
      own[Layout::kNoise] = noise(u);
      own[Layout::kScale] = 1.0;
      own.tail(kernel.size()) = kernel;
      if (has_free_bias(s)) {
        fitted_bias(u, s, at(assumed, s), own);
      } else {
        if (at(sources_, s).biased) {
          fixed_bias(given_bias(s), own);
        }
        if (contains(options_.unknown_zetas, at(sources_, s).instrument)) {
          own[Layout::kNoise] /= sigmoid(u[block(s) + kOwnNoise]);
        }
      }
      out.segment(layout.block(s), own.size()) = own;
    }
    return out;
  }

  /// Zero at its peak. Length scales share a level, about which each has heavy tails, so that the
  /// readings can switch off an input that does not matter.
  T log_prior(const Vector<T>& u) const {
    const auto normal = [](const T& value, double sd) -> T {
      return -0.5 * value * value / (sd * sd);
    };
    const auto heavy = [](const T& value, double sd) -> T {
      return -2.5 * log1p(value * value / (4 * sd * sd));
    };
    const T level = length_level(u);
    T sum = normal(level, start_.priors.length_level) + normal(u[given_.size()], 2) +
            heavy(u[noise_coordinate()], start_.priors.noise.width);
    for (Index j = 0; j < given_.size(); ++j) {
      sum += contains(lengths_, j) ? heavy(u[j] - level, start_.priors.each_length)
                                   : heavy(u[j], prior_of(j).width);
    }
    for (Index s = 0, first = block(0); s < std::ssize(sources_); ++s, first += kEach) {
      sum += heavy(u[first + kOwnNoise], start_.priors.noise.width) + heavy(u[first + kSignal], 1) +
             normal(u[first + kCorrelation], 0.5) + heavy(u[first + kOwnLength], 1) +
             heavy(u[first + kOwnWhite], 2);
    }
    return sum;
  }

  T mean(const Vector<T>& u) const {
    return options_.fixed_mean ? start_.mean : centre_ + std::sqrt(variance_) * u[given_.size()];
  }

  /// The floor keeps exact readings from making the covariance singular.
  T noise(const Vector<T>& u) const {
    return options_.fixed_noise ? start_.noise_variance
                                : variance_ * noise_share(u[noise_coordinate()]);
  }

  T correlation(const Vector<T>& u, Index source, const Hypothesis& assumed) const {
    const T own = u[block(source) + kCorrelation];
    T angle = 1.7 + own;
    if (assumed.link != Link::linear) {
      angle = assumed.link == Link::exact ? 5.5 + 3.0 * own : 1.3 + 1.5 * own;
    }
    return assumed.correlation ? *assumed.correlation : assumed.sign * tanh(angle);
  }

  /// Sets a discrepancy's own coordinates so that it has the function's shape.
  void match_shape(Eigen::VectorXd& u, Index source) const {
    const Vector<T> values = kernel_parameters(constants(u));
    u[block(source) + kOwnLength] = length_level(constants(u)).value;
    for (Index j = 0; j < values.size(); ++j) {
      if (kind(j) == ParameterKind::white) {
        const T share = values[j] / prior_variance(values) * variance_ / at(guesses_, j).value;
        u[block(source) + kOwnWhite] = std::log(std::max(share.value, 1e-9));
      }
    }
  }

 private:
  /// That of a kernel's parameter. Its centre is a factor on the guess.
  VariancePrior prior_of(Index parameter) const {
    if (kind(parameter) == ParameterKind::length) {
      return {start_.priors.length_factor, 1.5};
    }
    if (kind(parameter) != ParameterKind::variance) {
      return kind(parameter) == ParameterKind::white ? start_.priors.white : VariancePrior{1, 1.5};
    }
    const auto first = std::ranges::find(guesses_, ParameterKind::variance, &Guess::kind);
    return first - guesses_.begin() == parameter ? start_.priors.first : start_.priors.others;
  }

  T length_level(const Vector<T>& u) const {
    T level = 0.0;
    for (const Index j : lengths_) {
      level += u[j] / static_cast<double>(lengths_.size());
    }
    return level;
  }

  T noise_share(const T& coordinate) const {
    return 1e-9 + start_.priors.noise.centre * exp(coordinate);
  }

  /// Without two different readings, the scale comes from what is given, or is 1.
  void set_guesses(const FitData& data, Scales scales) {
    std::vector<Index> unbiased;
    for (const Source& source : sources_) {
      for (Index i = 0; i < source.count && !source.biased; ++i) {
        unbiased.push_back(source.first + i);
      }
    }
    const Moments own(gather(data.outcomes, unbiased));
    const auto other =
        std::ranges::find_if(moments_, [](const Moments& m) { return m.variance.has_value(); });
    const Moments& borrowed = other == moments_.end() ? own : *other;
    guesses_ = start_.kernel.guesses(scales);
    double fallback =
        options_.fixed_noise ? 100 * start_.noise_variance : borrowed.variance.value_or(1);
    for (const Index parameter : options_.fixed_parameters) {
      const Index j = fixed_.emplace_back(start_.kernel.group_of(parameter));
      fallback = kind(j) == ParameterKind::variance ? given_[j] / at(guesses_, j).value : fallback;
    }
    centre_ = options_.fixed_mean ? start_.mean : own.mean.value_or(borrowed.mean.value_or(0));
    const double off_centre = std::pow(own.mean.value_or(centre_) - centre_, 2);
    variance_ = own.variance.value_or(off_centre > 0 ? 0 : fallback) + off_centre;
    scales.variance = variance_ = start_.priors.outcomes.value_or(variance_);
    guesses_ = start_.kernel.guesses(scales);
    for (Index parameter = 0; parameter < options_.typical.size(); ++parameter) {
      Guess& guess = at(guesses_, start_.kernel.group_of(parameter));
      guess.value = guess.kind == ParameterKind::other ? options_.typical[parameter] : guess.value;
    }
    for (Index j = 0; j < given_.size(); ++j) {
      at(guesses_, j).value *= prior_of(j).centre;
      if (!contains(fixed_, j)) {
        check_positive(at(guesses_, j).value, "the typical value of kernel parameter ", j);
        if (kind(j) == ParameterKind::length) {
          lengths_.push_back(j);
        }
      }
    }
  }

  Vector<T> kernel_parameters(const Vector<T>& u) const {
    Vector<T> values(given_.size());
    for (Index j = 0; j < values.size(); ++j) {
      values[j] = contains(fixed_, j) ? given_[j] : at(guesses_, j).value * exp(u[j]);
    }
    return values;
  }

  /// The kernel's prior variance, averaged over a few designs.
  T prior_variance(const Vector<T>& values) const {
    T sum = 1e-300;
    for (Index i = 0; i < probes_.rows(); ++i) {
      sum += start_.kernel.variance(span_of(values), probes_.row(i));
    }
    return sum / static_cast<double>(probes_.rows());
  }

  /// `own` comes in as an unbiased source's block.
  void fitted_bias(const Vector<T>& u, Index source, const Hypothesis& assumed,
                   Vector<T>& own) const {
    const Index first = block(source);
    const double spread = at(moments_, source).variance.value_or(variance_);
    const T signal = spread * exp(u[first + kSignal]);
    const T c = correlation(u, source, assumed);
    Vector<T> shape = own.tail(given_.size());
    const T latent = prior_variance(shape);
    own[Layout::kScale] = c * sqrt(signal / latent);
    for (Index j = 0; j < shape.size() && assumed.own_shape; ++j) {
      if (kind(j) == ParameterKind::length) {
        shape[j] *= exp(u[first + kOwnLength] - length_level(u));
      } else if (kind(j) == ParameterKind::white) {
        shape[j] = at(guesses_, j).value / variance_ * latent * exp(u[first + kOwnWhite]);
      }
    }
    constexpr double kLogTrendLength = 2.3;
    // Over the domain, a process varies by its variance over the square of its stretch.
    const T stretch =
        assumed.link == Link::trend ? exp(kLogTrendLength + u[first + kOwnLength]) : T(1.0);
    for (Index j = 0; j < shape.size() && assumed.link == Link::trend; ++j) {
      if (kind(j) == ParameterKind::length) {
        shape[j] = at(guesses_, j).value * stretch;
      } else if (kind(j) == ParameterKind::white) {
        shape[j] /= stretch * stretch;
      }
    }
    own.tail(shape.size()) = shape;
    own[Layout::kDiscrepancyWeight] =
        (1.0 - c * c) * signal * stretch * stretch / prior_variance(shape);
    own[Layout::kOffsetVariance] = spread;
    own[Layout::kMean] = at(moments_, source).mean.value_or(centre_);
    if (contains(options_.unknown_zetas, at(sources_, source).instrument)) {
      own[Layout::kNoise] = spread * noise_share(u[first + kOwnNoise]);
    } else {
      own[Layout::kNoise] *=
          own[Layout::kScale] * own[Layout::kScale] + own[Layout::kDiscrepancyWeight];
    }
  }

  static void fixed_bias(const GivenBias& bias, Vector<T>& own) {
    own[Layout::kMean] = bias.scale * own[Layout::kMean] + bias.offset;
    own[Layout::kNoise] *= bias.noise_scale * bias.noise_scale;
    own[Layout::kScale] = bias.scale;
    own[Layout::kDiscrepancyWeight] = bias.discrepancy_scale * bias.discrepancy_scale;
    own[Layout::kOffsetVariance] = bias.offset_variance;
    const Eigen::VectorXd& shape = bias.discrepancy.given;
    if (Layout::kDiscrepancy + shape.size() != own.size()) {
      reject("the fixed discrepancy of instrument ", bias.instrument, " has ", shape.size(),
             " parameters; it needs as many as the kernel, ", own.size() - Layout::kDiscrepancy);
    }
    std::copy(shape.begin(), shape.end(), own.data() + Layout::kDiscrepancy);
  }

  const FitStart& start_;
  const FitOptions& options_;
  std::vector<Source> sources_;
  Eigen::VectorXd given_;         // The kernel's parameters at the start.
  Eigen::MatrixXd probes_;        // A few designs of the domain.
  std::vector<Moments> moments_;  // Of each source's readings.
  std::vector<Guess> guesses_;
  std::vector<Index> fixed_;
  std::vector<Index> lengths_;  // The length scales that are fitted.
  double centre_ = 0;           // Of the unbiased readings.
  double variance_ = 1;
};

}  // namespace mfed::detail
