/// @file
/// A trained classifier: everything that a stream needs, and nothing that only training does.
#pragma once

#include <cstdint>
#include <utility>

#include "mfed/ecbnn/data/scaling.hpp"
#include "mfed/ecbnn/network/drift.hpp"
#include "mfed/ecbnn/network/network.hpp"

namespace mfed::ecbnn {

/// A classifier with its parameters: a value that any number of streams and threads may read.
template <ad::Real T = float>
class Model {
 public:
  /// An untrained model. An empty `scaling` leaves frames as they are.
  explicit Model(const Architecture& architecture, Scaling scaling = {}, std::uint64_t seed = 0,
                 const FrontEndMaker<T>& front_end = standard_front_end<T>)
      : parameters_(Rng(seed)),
        network_(parameters_, detail::check_architecture(architecture), front_end),
        scaling_(std::move(scaling)) {
    const auto size = static_cast<std::size_t>(architecture.frame.size());
    if (scaling_.centre.empty() && scaling_.spread.empty()) {
      scaling_.centre.assign(size, 0);
      scaling_.spread.assign(size, 1);
    }
    if (scaling_.centre.size() != size || scaling_.spread.size() != size) {
      detail::reject("the scaling has ", scaling_.centre.size(), " centres and ",
                     scaling_.spread.size(), " spreads, but a frame has ", size, " numbers");
    }
    for (std::size_t i = 0; i < size; ++i) {
      detail::check_finite(scaling_.centre[i], "centre ", i, " of the scaling");
      detail::check_positive(scaling_.spread[i], "spread ", i, " of the scaling");
    }
    detail::check_within("the horizon", static_cast<double>(scaling_.horizon), 1, 1e15);
    for (const std::size_t count : {scaling_.limits.size(), scaling_.names.size()}) {
      if (count != 0 && count != size) {
        detail::reject("the scaling has ", scaling_.limits.size(), " limits and ",
                       scaling_.names.size(), " names, but a frame has ", size, " numbers");
      }
    }
    scaling_.framing.check(architecture.frame);
  }

  const Architecture& architecture() const { return network_.shape(); }
  const Scaling& scaling() const { return scaling_; }

  /// 1 for a baseline.
  Index particles() const { return network_.particles(); }

  /// What its streams' filter follows. Training decides this, for `Method::ecbnn` only.
  Follows follows() const { return drift_.follows; }

  /// The numbers may be changed, but not how many there are.
  nn::Parameters<T>& parameters() { return parameters_; }
  const nn::Parameters<T>& parameters() const { return parameters_; }

 private:
  friend const detail::Network<T>& network_of(const Model& model) { return model.network_; }
  friend const detail::Drift& drift_of(const Model& model) { return model.drift_; }
  friend detail::Drift& drift_of(Model& model) { return model.drift_; }

  nn::Parameters<T> parameters_;
  detail::Network<T> network_;
  Scaling scaling_;
  detail::Drift drift_;
};

}  // namespace mfed::ecbnn
