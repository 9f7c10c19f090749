/// @file
/// Batch normalisation, fused with the rectifier that follows it.
///
/// With z = (x - mean) / sd and y = scale z + shift, x receives
/// (scale / sd) (g - mean(g) - z mean(g z)), where the means run over a channel.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "mfed/autodiff/reverse/sweep.hpp"
#include "mfed/nn/parameters.hpp"

namespace mfed::detail {

/// Replaces a mean and a variance by those of a mixture, in which another part has `share`.
template <class T>
void follow_moments(T& mean, T& variance, T other_mean, T other_variance, T share) {
  const T change = other_mean - mean;
  mean += share * change;
  variance = (1 - share) * (variance + share * change * change) + share * other_variance;
}

/// Normalises a batch, from the inputs scale, shift and x. Sums are taken for each row of x and
/// then pooled by channel, so that every sweep is as long as a sample.
template <ad::Real T>
struct BatchNormOperation {
  static constexpr T kFloor = static_cast<T>(1e-5);
  static constexpr T kMomentum = static_cast<T>(0.05);

  const T* means;      // The running values, for each group and channel.
  const T* variances;  //
  T* new_means;
  T* new_variances;
  Index split;
  bool training;
  T leak;
  T adaptation = 0;
  T* kept = nullptr;  // For each group and row: the mean, then 1 / sd.

  /// Calls `visit(group, first entry, end)` for each group that has samples.
  template <class Visit>
  void for_each_group(const ad::ConstView<T>& x, const Visit& visit) const {
    const Index middle = std::min(split, x.cols()) * x.rows();
    if (middle > 0) {
      visit(0, 0, middle);
    }
    if (middle < x.size()) {
      visit(1, middle, x.size());
    }
  }

  /// Repeats the first `channels` numbers down all the rows.
  static void spread(T* values, Index channels, Index rows) {
    for (Index done = channels; done < rows; done *= 2) {
      std::copy_n(values, std::min(done, rows - done), values + done);
    }
  }

  /// Turns the rows' sums over `entries` numbers in all into their channels' means.
  static void pool(T* sums, Index channels, Index rows, Index entries) {
    for (Index first = channels; first < rows; first += channels) {
      add_run(sums, channels, sums + first);
    }
    const T share = static_cast<T>(channels) / static_cast<T>(entries);
    sweep(sums, channels, [share](auto v) { return share * v; }, sums);
    spread(sums, channels, rows);
  }

  static void measure(T* mean, T* variance, const T* x, Index entries, Index channels, Index rows) {
    std::fill_n(mean, rows, T{0});
    std::fill_n(variance, rows, T{0});
    for (Index i = 0; i < entries; i += rows) {
      add_run(mean, rows, x + i);
    }
    pool(mean, channels, rows, entries);
    for (Index i = 0; i < entries; i += rows) {
      sweep_add(variance, rows, [](auto v, auto m) { return (v - m) * (v - m); }, x + i, mean);
    }
    pool(variance, channels, rows, entries);
  }

  void forward(const ad::ForwardStep<T>& step) {
    const Index channels = step.input(0).rows();
    const ad::ConstView<T> x = step.input(2);
    const Index rows = x.rows();
    if (rows == 0 || rows % channels != 0) {
      step.reject_shapes(0, 2, "a sample must hold whole pixels of that many channels");
    }
    T* y = step.output(rows, x.cols()).data();
    kept = step.keep(4 * rows).data();
    T* gain = step.scratch(rows).data();
    T* offset = step.scratch(rows).data();
    for_each_group(x, [&](Index group, Index first, Index end) {
      T* mean = kept + 2 * group * rows;
      T* inverse = mean + rows;
      if (training || adaptation > 0) {
        measure(mean, inverse, x.data() + first, end - first, channels, rows);
      }
      for (Index c = 0, k = group * channels; c < channels; ++c, ++k) {
        if (adaptation > 0) {
          follow_moments(new_means[k], new_variances[k], mean[c], inverse[c], adaptation);
        }
        if (!training) {
          mean[c] = means[k];
          inverse[c] = variances[k];
        } else if (new_means != nullptr) {
          new_means[k] += kMomentum * (mean[c] - new_means[k]);
          new_variances[k] += kMomentum * (inverse[c] - new_variances[k]);
        }
        inverse[c] = 1 / std::sqrt(inverse[c] + kFloor);
        gain[c] = step.input(0).data()[c] * inverse[c];
        offset[c] = step.input(1).data()[c] - gain[c] * mean[c];
      }
      for (T* values : {mean, inverse, gain, offset}) {
        spread(values, channels, rows);
      }
      const auto apply = [low = leak](auto v, auto a, auto b) {
        const auto result = a * v + b;
        return result < 0 ? low * result : result;
      };
      for (Index i = first; i < end; i += rows) {
        sweep(y + i, rows, apply, x.data() + i, gain, offset);
      }
    });
  }

  void backward(const ad::BackwardStep<T>& step) const {
    const Index channels = step.input(0).rows();
    const ad::ConstView<T> x = step.input(2);
    const Index rows = x.rows();
    const T* y = step.output().data();
    const T* g = step.output_gradient().data();
    T* sums = step.scratch(3 * rows).data();
    T* moments = sums + rows;
    T* gain = moments + rows;
    const auto inner = [low = leak](auto d, auto result) { return result > 0 ? d : low * d; };
    const auto moment = [inner](auto d, auto r, auto v, auto m) { return inner(d, r) * (v - m); };
    const auto send = [inner](auto d, auto r, auto v, auto a, auto b, auto c) {
      return a * (inner(d, r) - b - c * v);
    };
    for_each_group(x, [&](Index group, Index first, Index end) {
      const T* mean = kept + 2 * group * rows;
      const T* inverse = mean + rows;
      std::fill_n(sums, 2 * rows, T{0});
      for (Index i = first; i < end; i += rows) {
        sweep_add(sums, rows, inner, g + i, y + i);
        sweep_add(moments, rows, moment, g + i, y + i, x.data() + i, mean);
      }
      pool(sums, channels, rows, end - first);
      pool(moments, channels, rows, end - first);
      const T count = static_cast<T>(end - first) / static_cast<T>(channels);
      for (Index c = 0; c < channels; ++c) {
        if (step.needs_gradient(0)) {
          step.input_gradient(0).data()[c] += count * moments[c] * inverse[c];
          step.input_gradient(1).data()[c] += count * sums[c];
        }
        gain[c] = step.input(0).data()[c] * inverse[c];
        moments[c] = training ? moments[c] * inverse[c] * inverse[c] : 0;
        sums[c] = training ? sums[c] - moments[c] * mean[c] : 0;
      }
      for (T* values : {sums, moments, gain}) {
        spread(values, channels, rows);
      }
      for (Index i = first; i < end && step.needs_gradient(2); i += rows) {
        sweep_add(step.input_gradient(2).data() + i, rows, send, g + i, y + i, x.data() + i, gain,
                  sums, moments);
      }
    });
  }
};

}  // namespace mfed::detail

namespace mfed::nn {

/// Standardises each channel, by the batch in training and by running statistics otherwise.
struct BatchNorm {
  Slot scale{};
  Slot shift{};
  Slot means{};  ///< A column for the samples before `Pass::split`, and one for the rest.
  Slot variances{};
  double leak = 1;  ///< As for `Linear`.

  template <ad::Real T>
  BatchNorm(Parameters<T>& parameters, const std::string& name, Index channels, double slope = 1)
      : scale(parameters.add(name + ".scale", channels, 1, {.centre = 1})),
        shift(parameters.add(name + ".shift", channels, 1)),
        means(parameters.add_statistic(name + ".mean", channels, 2, 0)),
        variances(parameters.add_statistic(name + ".variance", channels, 2, 1)),
        leak(slope) {
    detail::check_not_negative(leak, "the leak of ", name);
  }

  template <ad::Real T>
  Var<T> operator()(const Pass<T>& pass, const Var<T>& x) const {
    const bool update = pass.running != nullptr;
    const bool adapt = update && !pass.training() && pass.adaptation > 0;
    const T* known = adapt ? pass.running : pass.parameters->statistics.data();
    const detail::BatchNormOperation<T> operation{
        known + means.offset,
        known + variances.offset,
        update ? pass.running + means.offset : nullptr,
        update ? pass.running + variances.offset : nullptr,
        pass.split,
        pass.training(),
        static_cast<T>(leak),
        static_cast<T>(adapt ? pass.adaptation : 0)};
    return detail::record("batch_norm", operation, pass[scale], pass[shift], x);
  }
};

}  // namespace mfed::nn
