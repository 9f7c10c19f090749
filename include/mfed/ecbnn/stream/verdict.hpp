/// @file
/// What either filter tells the stream about a frame, and the sums over weights that both need.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <type_traits>
#include <vector>

namespace mfed::detail {

/// A frame's class probabilities are `encoder` times the encoder's, plus `probabilities`.
struct Verdict {
  double encoder = 1;
  std::vector<double> probabilities{};
  double misfit = 0;  ///< log(1 + d), where d is the whitened square distance to the nearest class.
};

template <class M>
auto entries_of(M& matrix) -> std::span<std::remove_pointer_t<decltype(matrix.data())>> {
  return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

/// A weight whose logarithm is below this is left out of sums.
inline constexpr double kNegligibleLog = -16;

/// Turns logarithms into shares that sum to 1, and returns the logarithm of their sum before.
inline double exponentiate_logs(std::span<double> logs) {
  const double largest = std::ranges::max(logs);
  double sum = 0;
  for (double& value : logs) {
    value = value - largest < 2 * kNegligibleLog ? 0 : std::exp(value - largest);
    sum += value;
  }
  for (double& value : logs) {
    value /= sum;
  }
  return largest + std::log(sum);
}

/// Shifts logarithms so that their exponentials sum to 1.
inline void normalise_logs(std::span<double> logs) {
  const double largest = std::ranges::max(logs);
  double sum = 0;
  for (const double value : logs) {
    sum += std::exp(value - largest);
  }
  const double shift = largest + std::log(sum);
  for (double& value : logs) {
    value -= shift;
  }
}

}  // namespace mfed::detail
