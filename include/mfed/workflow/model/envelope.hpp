/// @file
/// What the members of a study's model expect at some designs, in four numbers for each.
#pragma once

#include "mfed/workflow/model/output_scale.hpp"

namespace mfed::detail {

/// It is made once for a fit and the candidates. It gives the best of them, and bounds what any
/// could add to a search.
struct Envelope {
  Eigen::VectorXd expected;  ///< The true value, in the user's units.
  Eigen::VectorXd lowest;    ///< Of the members' means, on the model's scale.
  Eigen::VectorXd highest;
  Eigen::VectorXd sd;  ///< The greatest of the members'.
};

template <JointlyGaussianModel M>
Envelope envelope_of(const Mixture<M>& model, const OutputScale& scale, const Points& designs) {
  const Eigen::VectorXd blank = Eigen::VectorXd::Zero(designs.rows());
  Envelope all{blank, blank, blank, blank};
  parallel_blocks(designs.rows(), 512, [&](Index first, Index count) {
    NormalMixtures each = model.latent(designs.middleRows(first, count));
    all.lowest.segment(first, count) = each.mean.rowwise().minCoeff();
    all.highest.segment(first, count) = each.mean.rowwise().maxCoeff();
    all.sd.segment(first, count) = each.variance.rowwise().maxCoeff().cwiseSqrt();
    each.variance *= scale.widening;
    all.expected.segment(first, count) = scale.in_units(std::move(each)).moments().mean;
  });
  return all;
}

}  // namespace mfed::detail
