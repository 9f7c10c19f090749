/// @file
/// `score`, `suggest` and `plan` with the candidates shared out over MPI ranks. See docs/mpi.md.
///
/// Every rank of the communicator makes the same call with the same arguments, the whole table
/// among them, and gets the result of one process. If any rank throws, all throw the same: an
/// InputError, a NumericalError or else an Error, whose message names the rank.
#pragma once

#include <mpi.h>

#include <memory>

#include "mfed/design/table/table_engine.hpp"
#include "mfed/mpi/agreement.hpp"
#include "mfed/mpi/shared_search.hpp"

namespace mfed {
namespace detail {

/// Checks that every rank makes this call with the same arguments, and returns
/// `body(team, make_search)`, where `make_search(picks)` gives a fresh search.
template <class Result, Model M, Criterion<M> C, class Body>
Result over_ranks(MPI_Comm communicator, Team::Step call, const M& model, const Points& candidates,
                  const Instruments& instruments, const Options& options, const C& criterion,
                  const Body& body) {
  Team team(communicator);
  return team.together([&]() -> Result {
    const Offers offers(candidates, instruments, options);
    if (Tuner(instruments).has_ranges()) {
      reject(
          "an instrument with a range of fidelities cannot be used over MPI; list a few fidelities "
          "as instruments of their own");
    }
    check_agreement(team, call, fingerprint(model, offers, options, criterion));
    return body(team, [&](Index picks) {
      return std::make_unique<SharedSearch<M, C>>(team, model, offers, options, criterion, picks);
    });
  });
}

/// The options with a callback that stops every rank if it stops any.
inline Options with_shared_progress(Team& team, const Options& options) {
  Options shared = options;
  if (team.any(Team::Step::progress, options.on_progress != nullptr)) {
    shared.on_progress = [&team, &own = options.on_progress](const Progress& progress) {
      return !team.any(Team::Step::progress, own && !own(progress));
    };
  }
  return shared;
}

}  // namespace detail

namespace mpi {

/// As `mfed::score`. Every rank gets the whole table.
template <class M, class C = InformationGain>
Scores score(MPI_Comm communicator, const M& model, const Points& candidates,
             const Instruments& instruments, const Options& options = {}, const C& criterion = {}) {
  if constexpr (detail::require_criterion<C, M>()) {
    return detail::over_ranks<Scores>(
        communicator, detail::Team::Step::score, model, candidates, instruments, options, criterion,
        [](detail::Team&, const auto& make_search) { return make_search(1)->scores(); });
  } else {
    return {};
  }
}

/// As `mfed::suggest`.
template <class M, class C = InformationGain>
Suggestion suggest(MPI_Comm communicator, const M& model, const Points& candidates,
                   const Instruments& instruments, const Options& options = {},
                   const C& criterion = {}) {
  if constexpr (detail::require_criterion<C, M>()) {
    return detail::over_ranks<Suggestion>(
        communicator, detail::Team::Step::suggest, model, candidates, instruments, options,
        criterion, [&](detail::Team&, const auto& make_search) {
          return detail::best_or_throw<Suggestion>(*make_search(1), options);
        });
  } else {
    return {};
  }
}

/// As `mfed::plan`, but the `bound` may differ. `on_progress` is called on each rank that gives
/// one, and stops all if it stops any.
template <class M, class C = InformationGain>
Plan plan(MPI_Comm communicator, const M& model, const Points& candidates,
          const Instruments& instruments, const Options& options, const C& criterion = {}) {
  if constexpr (detail::require_plannable_model<M>() && detail::require_criterion<C, M>()) {
    return detail::over_ranks<Plan>(
        communicator, detail::Team::Step::plan, model, candidates, instruments, options, criterion,
        [&](detail::Team& team, const auto& make_search) {
          return detail::plan_for<M>(
              [&] { return make_search(options.count.value_or(detail::kMaxPicks)); },
              detail::with_shared_progress(team, options));
        });
  } else {
    return {};
  }
}

}  // namespace mpi
}  // namespace mfed
