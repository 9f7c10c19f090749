/// @file
/// How a biased instrument departs from the truth, and the kernel of all instruments together.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "mfed/core/fidelity.hpp"
#include "mfed/models/kernels/kernel.hpp"

namespace mfed {

/// How a biased instrument departs from the true function f.
///
/// The instrument reads  scale f(x) + offset + discrepancy_scale delta(x) + noise_scale e,  where
/// delta is a Gaussian process independent of f, and e has variance noise_variance / zeta.
/// `fit` sets every member but `instrument`.
template <Kernel K>
struct Bias {
  Index instrument = 0;  ///< Its position in the list of instruments.
  K discrepancy{};       ///< The kernel of delta.
  double scale = 1;
  double offset = 0;           ///< The offset's prior mean.
  double offset_variance = 0;  ///< Its prior variance.
  double discrepancy_scale = 1;
  double noise_scale = 1;

  /// Until this many designs have been measured on both this instrument and an unbiased one, a
  /// plan starts with such pairs. No gain counts what they teach about the numbers above.
  Index pairs_wanted = 0;
};

namespace detail {

template <class B>
std::vector<Index> instruments_of(const std::vector<B>& biases) {
  std::vector<Index> instruments(biases.size());
  std::ranges::transform(biases, instruments.begin(), &B::instrument);
  return instruments;
}

/// Throws if a parameter is invalid; otherwise returns the number of inputs, or kAnyDimension.
template <Kernel K>
Index check_kernels(const K& latent, const std::vector<Bias<K>>& biases) {
  Index inputs = KernelOps<K>::check(latent);
  for (Index b = 0; b < std::ssize(biases); ++b) {
    const Bias<K>& bias = at(biases, b);
    if (bias.instrument < 0 ||
        &*std::ranges::find(biases, bias.instrument, &Bias<K>::instrument) != &bias) {
      reject("bias ", b, " is for instrument ", bias.instrument,
             "; that must be from 0 up, and have one bias only");
    }
    check_finite(bias.scale, "the scale of bias ", b);
    check_finite(bias.offset, "the offset of bias ", b);
    check_not_negative(bias.offset_variance, "the offset_variance of bias ", b);
    check_not_negative(bias.discrepancy_scale, "the discrepancy_scale of bias ", b);
    check_positive(bias.noise_scale, "the noise_scale of bias ", b);
    const Index own = KernelOps<K>::check(bias.discrepancy);
    if (own != kAnyDimension && inputs != kAnyDimension && own != inputs) {
      reject("wrong dimension: the discrepancy of bias ", b, " has ", own,
             " inputs, but the model has ", inputs);
    }
    inputs = std::max(inputs, own);
  }
  return inputs;
}

/// The joint kernel of every instrument's signal, and the only place where a kernel knows of
/// instruments. It takes sites: designs with one more input, which is 0 for the latent function
/// and b + 1 for the signal of bias b.
template <Kernel K>
struct SignalKernel {
  K latent;
  std::vector<Bias<K>> biases;
  bool with_latent = true;  ///< If false, f counts as known and only the discrepancies are left.

  const Bias<K>& bias(double signal) const { return at(biases, static_cast<Index>(signal) - 1); }
  double scale(double signal) const {
    return !with_latent ? 0 : (signal == 0 ? 1 : bias(signal).scale);
  }

  double signal_of(Fidelity fidelity) const {
    const auto found = std::ranges::find(biases, fidelity.instrument, &Bias<K>::instrument);
    return found == biases.end() ? 0 : static_cast<double>(found - biases.begin() + 1);
  }

  /// `fidelities` has one for each design, or one for all.
  Eigen::MatrixXd sites(const Points& designs, std::span<const Fidelity> fidelities) const {
    Eigen::MatrixXd rows(designs.rows(), designs.cols() + 1);
    rows.leftCols(designs.cols()) = designs;
    for (Index row = 0; row < rows.rows(); ++row) {
      rows(row, designs.cols()) = signal_of(at(fidelities, fidelities.size() == 1 ? 0 : row));
    }
    return rows;
  }
  Eigen::MatrixXd sites(const Points& designs, Fidelity all) const {
    return sites(designs, std::span(&all, 1));
  }

  double operator()(const Point& a, const Point& b) const {
    const Index inputs = a.size() - 1;
    const Point x = a.head(inputs);
    const Point y = b.head(inputs);
    double value = scale(a[inputs]) * scale(b[inputs]) * latent(x, y);
    if (a[inputs] == b[inputs] && a[inputs] != 0) {
      const Bias<K>& own = bias(a[inputs]);
      value += own.discrepancy_scale * own.discrepancy_scale * own.discrepancy(x, y) +
               own.offset_variance;
    }
    return value;
  }
};

template <class K>
struct KernelOps<SignalKernel<K>> {
  static constexpr bool kBuiltIn = false;

  static Index check(const SignalKernel<K>& kernel) {
    const Index inputs = check_kernels(kernel.latent, kernel.biases);
    return inputs == kAnyDimension ? inputs : inputs + 1;
  }

  static Eigen::VectorXd variances(const SignalKernel<K>& kernel, const Points& points) {
    const Points designs = points.leftCols(points.cols() - 1);
    Eigen::VectorXd values = prior_variances(kernel.latent, designs);
    std::vector<Eigen::VectorXd> discrepancies(kernel.biases.size());
    for (Index row = 0; row < points.rows(); ++row) {
      const double signal = points(row, designs.cols());
      values[row] *= kernel.scale(signal) * kernel.scale(signal);
      if (signal != 0) {
        const Bias<K>& bias = kernel.bias(signal);
        Eigen::VectorXd& own = at(discrepancies, static_cast<Index>(signal) - 1);
        if (own.size() == 0) {
          own = prior_variances(bias.discrepancy, designs);
        }
        values[row] +=
            bias.discrepancy_scale * bias.discrepancy_scale * own[row] + bias.offset_variance;
      }
    }
    return values;
  }

  static void fill(const SignalKernel<K>& kernel, const double* points, Sites sites, double* out) {
    const Sites inputs{sites.data, sites.count, sites.dimension - 1, sites.stride};
    const double* signals = points + inputs.dimension * kLanes;
    if (kernel.with_latent) {
      std::array<double, kLanes> scales{};
      std::transform(signals, signals + kLanes, scales.begin(),
                     [&](double signal) { return kernel.scale(signal); });
      KernelOps<K>::fill(kernel.latent, points, inputs, out);
      for (Index i = 0; i < sites.count; ++i) {
        const double scale = kernel.scale(sites[i][inputs.dimension]);
        for (const Index half : {Index{0}, kPackSize}) {
          double* values = out + i * kLanes + half;
          store(values, load(values) * (load(scales.data() + half) * scale));
        }
      }
    } else {
      std::fill_n(out, sites.count * kLanes, 0.0);
    }
    for (Index b = 0; b < std::ssize(kernel.biases); ++b) {
      const auto signal = static_cast<double>(b + 1);
      if (std::find(signals, signals + kLanes, signal) != signals + kLanes) {
        add_discrepancy(at(kernel.biases, b), signal, points, inputs, out);
      }
    }
  }

 private:
  /// Works through runs that start and end at sites of this signal. Points and sites have their
  /// signal just after their inputs.
  static void add_discrepancy(const Bias<K>& bias, double signal, const double* points, Sites sites,
                              double* out) {
    constexpr Index kRun = 48;
    const auto is_own = [&](Index site) { return sites[site][sites.dimension] == signal; };
    const double* signals = points + sites.dimension * kLanes;
    const double weight = bias.discrepancy_scale * bias.discrepancy_scale;
    std::array<double, kRun * kLanes> own{};
    for (Index first = 0; first < sites.count; ++first) {
      if (!is_own(first)) {
        continue;
      }
      Sites run = sites.part(first, kRun);
      while (!is_own(first + run.count - 1)) {
        --run.count;
      }
      KernelOps<K>::fill(bias.discrepancy, points, run, own.data());
      for (Index i = 0; i < run.count; ++i) {
        for (Index half = 0; half < kLanes && is_own(first + i); half += kPackSize) {
          const Pack term = load(own.data() + i * kLanes + half) * weight + bias.offset_variance;
          double* values = out + (first + i) * kLanes + half;
          store(values, load(values) + (load(signals + half) == signal ? term : Pack{}));
        }
      }
      first += run.count - 1;
    }
  }
};

}  // namespace detail
}  // namespace mfed
