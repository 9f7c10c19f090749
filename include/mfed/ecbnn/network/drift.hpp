/// @file
/// What training learns for a stream's filter: which state to follow, and what is needed for it.
#pragma once

#include <cstdint>

#include "mfed/ecbnn/network/flow.hpp"

namespace mfed::ecbnn {

/// The state that a model's filter follows.
enum class Follows : std::uint8_t {
  nothing,  ///< The encoder adapts alone.
  flow,     ///< The position along a flow that was learnt from consecutive frames.
  classes,  ///< Where each class has moved.
};

}  // namespace mfed::ecbnn

namespace mfed::detail {

/// The source's classes as equally many prototypes each, in coordinates where their noise is white.
/// Movement is followed in the leading coordinates, which hold what tells the prototypes apart.
struct ClassMap {
  static constexpr Index kMaxPrototypes = 64;

  Matrix<double> to{};      ///< From a frame, less `origin`, to all the coordinates.
  Matrix<double> from{};    ///< From the leading ones back to a frame.
  Matrix<double> origin{};  ///< One column.
  Matrix<double> means{};   ///< The leading coordinates of each prototype, class by class.
  Matrix<double> shares{};  ///< Of each prototype within its class, in one column.
  Matrix<double> start{};   ///< The means where the target's sequences begin. It may be empty.
  double scale = 1;         ///< The variance of a leading coordinate about its prototype.
  double outside = 0;       ///< The mean log square length of the other coordinates.
  double say = 0;           ///< The prototypes' share of the answer while nothing has moved.
  double tails = 5;         ///< The degrees of freedom of each prototype's Student density.
  double excess = 1;  ///< The variance of the source's log misfits, over that of normal noise.

  Index leading() const { return means.rows(); }
  Index prototypes() const { return means.cols(); }
};

/// All of it. A model has a flow or a map of the classes, or with no filter neither. The map may be
/// there and not be followed, and then serves only to say when the stream is lost.
struct Drift {
  ecbnn::Follows follows = ecbnn::Follows::nothing;
  /// Whether the encoder is trained against the discriminators. They force the target to have the
  /// source's class shares, so they are kept for a drift that the filter does not follow.
  bool adversarial = true;
  Flow flow{};
  ClassMap map{};
  Matrix<double> shares{};  ///< Of the source's classes, in one column.
  double persistence = 0;   ///< See `DataSummary`.
  double limit = 0;         ///< A stream is lost while its smoothed log misfit is above this.

  bool empty() const { return shares.size() == 0; }
};

}  // namespace mfed::detail
