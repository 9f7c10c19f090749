/// @file
/// The part of a saved ECBNN that holds what training learnt for its filter.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "mfed/ecbnn/network/drift.hpp"
#include "mfed/ecbnn/options.hpp"
#include "mfed/io/ecbnn_container.hpp"

namespace mfed::detail {

/// Calls `visit(part)` with each matrix and number of a `Drift`, in the file's order.
template <class AnyDrift, class Visit>
void for_each_drift_part(AnyDrift& drift, const Visit& visit) {
  const auto each = [&](auto&... parts) { (visit(parts), ...); };
  each(drift.adversarial, drift.shares, drift.persistence, drift.limit);
  auto& flow = drift.flow;
  each(flow.to, flow.from, flow.origin, flow.planes, flow.whiteners, flow.log_heights, flow.starts,
       flow.period, flow.low, flow.high, flow.speed, flow.speed_variance, flow.speed_noise,
       flow.variance, flow.tails, flow.power);
  auto& map = drift.map;
  each(map.to, map.from, map.origin, map.means, map.shares, map.start, map.scale, map.outside,
       map.say, map.tails, map.excess);
}

inline void put_drift(std::string& bytes, const Drift& drift) {
  put_part(bytes, static_cast<std::int64_t>(drift.follows));
  for_each_drift_part(drift, [&](const auto& part) { put_part(bytes, part); });
}

template <class T>
bool has_shape(const Matrix<T>& matrix, Index rows, Index cols) {
  return matrix.rows() == rows && matrix.cols() == cols && matrix.size() > 0;
}

inline bool suits(const Flow& flow, Index size, Index classes) {
  const Index planes = flow.planes.cols();
  return planes <= Flow::kMaxPlanes && has_shape(flow.planes, 3, planes) &&
         has_shape(flow.to, 2 * planes, size) && has_shape(flow.from, size, 2 * planes) &&
         has_shape(flow.origin, size, 1) && has_shape(flow.log_heights, classes, 1) &&
         has_shape(flow.whiteners, classes * flow.measured(), flow.measured() + 1) &&
         has_shape(flow.starts, 3, Flow::kParticles) && flow.spacing() > 0 && flow.period >= 0 &&
         flow.low <= flow.high && flow.speed_variance >= 0 && flow.speed_noise > 0 &&
         flow.variance > 0 && flow.tails > 0 && flow.power > 0;
}

inline bool suits(const ClassMap& map, Index size, Index classes) {
  const Index count = map.prototypes();
  return count <= ClassMap::kMaxPrototypes && count % classes == 0 &&
         map.to.rows() >= map.leading() && has_shape(map.to, map.to.rows(), size) &&
         has_shape(map.from, size, map.leading()) && has_shape(map.origin, size, 1) &&
         has_shape(map.shares, count, 1) &&
         (map.start.size() == 0 || has_shape(map.start, map.leading(), count)) && map.scale > 0 &&
         map.tails > 0 && map.say >= 0 && map.say <= 1;
}

inline Drift read_drift(ByteReader& reader, const ecbnn::Architecture& a) {
  const auto follows = reader.number<std::int64_t>();
  check_within("what its filter follows", follows, 0, 2);
  Drift drift{static_cast<ecbnn::Follows>(follows)};
  for_each_drift_part(drift, [&](auto& part) { reader.part(part); });
  const bool sound = drift.empty() ? drift.follows == ecbnn::Follows::nothing
                                   : has_shape(drift.shares, a.classes, 1) &&
                                         (drift.follows == ecbnn::Follows::flow
                                              ? suits(drift.flow, a.frame.size(), a.classes)
                                              : suits(drift.map, a.frame.size(), a.classes));
  if (!sound) {
    reject("its filter does not fit frames of ", describe(a.frame), " in ", a.classes, " classes");
  }
  check_within("its filter's persistence", drift.persistence, 0, 1);
  return drift;
}

}  // namespace mfed::detail
