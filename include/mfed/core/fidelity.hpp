/// @file
/// How far a reading is to be trusted, and which instrument took it.
#pragma once

#include "mfed/core/eigen.hpp"
#include "mfed/core/error.hpp"

namespace mfed {

/// Stands for the instrument where no particular one is meant.
inline constexpr Index kAnyInstrument = -1;

/// The power on a reading's likelihood, and the instrument's position in its list.
struct Fidelity {
  /// A bare number is a fidelity. Not explicit, so that `model.observe(x, y, 0.5)` compiles.
  constexpr Fidelity(double power = 1, Index which = kAnyInstrument)
      : zeta(power), instrument(which) {}

  double zeta;       ///< In (0, 1]. At 1 the reading counts in full.
  Index instrument;  ///< Counts from 0. Only models with a term per instrument look at it.

  friend constexpr bool operator==(const Fidelity&, const Fidelity&) = default;
};

namespace detail {

template <class... Parts>
void check_zeta(double zeta, const Parts&... what) {
  if (!std::isfinite(zeta) || zeta <= 0 || zeta > 1) {
    reject(what..., " is ", zeta, "; it must be above 0 and at most 1");
  }
}

template <class... Parts>
void check_fidelity(Fidelity fidelity, const Parts&... whose) {
  check_zeta(fidelity.zeta, "zeta", whose...);
  if (fidelity.instrument < kAnyInstrument) {
    reject("the instrument", whose..., " is ", fidelity.instrument, "; it must be from 0 up");
  }
}

}  // namespace detail
}  // namespace mfed
