/// @file
/// A criterion says what an experiment is worth. The engine divides that by the cost.
#pragma once

#include <cmath>
#include <concepts>
#include <functional>
#include <span>
#include <type_traits>

#include "mfed/design/search/lookahead.hpp"
#include "mfed/design/search/offers.hpp"

namespace mfed {

/// Gives the gains of some designs at some fidelities.
using Scorer = std::function<Gains(const Points& designs, std::span<const Fidelity> fidelities)>;

namespace detail {

template <class C, class M>
concept Prepares = requires(const C& criterion, const M& model, const Points& domain) {
  { criterion.prepare(model, domain) } -> std::convertible_to<Scorer>;
};

}  // namespace detail

/// One of:
///
/// - `criterion(model, designs, fidelities)` returns Gains.
/// - `criterion.prepare(model, domain)` returns a Scorer, for a criterion that depends on the whole
///   design space. `domain` holds the candidates, or a sample of the space. The model outlives it.
template <class C, class M>
concept Criterion =
    detail::Prepares<C, M> ||
    std::is_invocable_r_v<Gains, const C&, const M&, const Points&, std::span<const Fidelity>>;

namespace detail {

template <class C, class M>
consteval bool require_criterion() {
  if constexpr (Model<M>) {
    static_assert(
        Criterion<C, M>,
        "mfed: the criterion does not fit this model. Those that aim at a goal need a "
        "JointlyGaussianModel; your own needs mfed::Gains operator()(const M&, mfed::Points, "
        "std::span<const mfed::Fidelity>) const");
    return Criterion<C, M>;
  } else {
    return require_model<M>();
  }
}

/// Refuses a table of gains that has the wrong shape or a value that is not finite. The message
/// calls a row by the number that `index_of` gives it.
inline void check_gains(const Gains& gains, Index designs, Index instruments,
                        FunctionRef<Index(Index)> index_of) {
  if (gains.value.rows() != designs || gains.value.cols() != instruments) {
    reject("the table of gains is ", gains.value.rows(), " x ", gains.value.cols(),
           ", but there are ", designs, " candidates and ", instruments, " instruments");
  }
  for (Index i = 0; i < gains.value.size(); ++i) {
    if (!std::isfinite(gains.value(i))) {
      throw NumericalError(concat("the gain of candidate ", index_of(i % designs),
                                  " on instrument ", i / designs, " is ", gains.value(i)));
    }
  }
}

/// It refers to the criterion and the model, and holds until that changes.
template <Model M, Criterion<M> C>
Scorer scorer_for(const C& criterion, const Lookahead<M>& ahead, const Points& domain) {
  if constexpr (Prepares<C, M>) {
    return criterion.prepare(ahead.model(), domain);
  } else if constexpr (std::same_as<C, InformationGain>) {
    return [&, paths = ahead.paths()](const Points& designs, std::span<const Fidelity> fidelities) {
      return information_gains(ahead.model(), paths, designs, fidelities);
    };
  } else {
    return [&](const Points& designs, std::span<const Fidelity> fidelities) -> Gains {
      return criterion(ahead.model(), designs, fidelities);
    };
  }
}

/// Whether a criterion is known to read nothing of a model but its posterior. A search may then
/// merge the model's repeated readings.
template <class C>
inline constexpr bool kReadsPosteriorOnly = std::same_as<C, InformationGain>;

/// A criterion's gains for one table of candidates, pick after pick. This form starts afresh each
/// time; a criterion that can update them specialises it. So may one that has upper bounds which
/// are cheaper than its gains: `bounds(ahead, offers)` then gives those if it can, and until the
/// next pick `gains_above(ahead, designs, fidelities, floor)` is as in FastPaths.
template <class C>
class GainTable {
 public:
  explicit GainTable(const C& criterion) : criterion_(&criterion) {}

  template <Model M>
  Gains gains(const Lookahead<M>& ahead, const Offers& offers) {
    return scorer_for(*criterion_, ahead, offers.whole().candidates())(offers.candidates(),
                                                                       offers.fidelities());
  }

  /// Called with the model as it is before it takes account of `pick`.
  template <Model M>
  void foresee(const M& /*model*/, const Offers& /*offers*/, const Pick& /*pick*/) {}

 private:
  const C* criterion_;
};

}  // namespace detail
}  // namespace mfed
