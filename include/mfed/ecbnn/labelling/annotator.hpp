/// @file
/// An annotator's fidelity, from its answers on frames whose classes are known.
///
/// The annotator is taken to be right at one rate, and otherwise to name any other class alike.
/// With k(a | c) that law and p the classes' shares, zeta is the part of a true label's information
/// that an answer carries:
///
///     zeta = mean[log k(a | c) - log sum_c' p(c') k(a | c')] / H(p)
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "mfed/core/checks.hpp"
#include "mfed/ecbnn/options.hpp"

namespace mfed::detail {

/// The chances that an annotator names the true class, and that it names a given other one.
struct Mistakes {
  double hit = 1;
  double miss = 0;

  /// Of the annotator who has this zeta where the classes have equal shares.
  Mistakes(double zeta, Index classes) {
    const auto others = static_cast<double>(classes - 1);
    double low = 1 / (others + 1);
    for (int halving = 0; halving < 50 && zeta < 1; ++halving) {
      const double middle = (low + hit) / 2;
      const double entropy =
          -middle * std::log(middle) - (1 - middle) * std::log((1 - middle) / others);
      (entropy > (1 - zeta) * std::log(others + 1) ? low : hit) = middle;
    }
    miss = (1 - hit) / others;
  }
};

}  // namespace mfed::detail

namespace mfed::ecbnn {

/// The zeta of an annotator who gave `answers` for held-out frames of the classes `truth`. It is 1
/// for one who made no mistake, and falls to 0 at chance.
/// @throws InputError if the answers are no better than chance, or the frames are all of one class.
inline double calibrate_zeta(std::span<const Index> truth, std::span<const Index> answers,
                             Index classes) {
  detail::check_within("classes", classes, 2, detail::kMaxClasses);
  if (truth.empty() || truth.size() != answers.size()) {
    detail::reject("there are ", truth.size(), " true labels and ", answers.size(),
                   " answers; calibration needs one answer for each of several frames");
  }
  const auto count = static_cast<double>(truth.size());
  std::vector<double> frames(static_cast<std::size_t>(classes));
  double right = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    detail::check_class(truth[i], classes, "true label ", i);
    detail::check_class(answers[i], classes, "answer ", i);
    ++detail::at(frames, truth[i]);
    right += truth[i] == answers[i] ? 1 : 0;
  }
  if (detail::at(frames, truth[0]) == count) {
    detail::reject("every true label is ", truth[0], "; calibration needs at least two classes");
  }
  const double hit = right / count;
  const double miss = (1 - hit) / static_cast<double>(classes - 1);
  double information = 0;
  double entropy = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const double named = detail::at(frames, answers[i]) / count;
    information += std::log((truth[i] == answers[i] ? hit : miss) / (miss + named * (hit - miss)));
    entropy += std::log(count / detail::at(frames, truth[i]));
  }
  if (hit <= miss || information <= 1e-12 * entropy) {
    detail::reject("the annotator is right on ", right, " of ", count,
                   " frames, which is no better than chance");
  }
  return right == count ? 1 : std::min(information / entropy, 1.0);
}

}  // namespace mfed::ecbnn
