/// @file
/// A Study's `ask` and `score` with the candidates shared out over MPI ranks. See docs/mpi.md.
///
/// Every rank holds the same study, makes the same call, and gets the result of one process. If any
/// rank throws, all throw the same, and every study is unchanged.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "mfed/mpi.hpp"
#include "mfed/study.hpp"

namespace mfed {
namespace detail {

/// Searches a study's table over the ranks of a team.
class SharedStudy final : public TableEngine {
 public:
  /// Checks that every rank has the same study and options.
  SharedStudy(Team& team, Team::Step call, const Study& study, const AskOptions& options)
      : team_(&team) {
    const Knowledge known = study.knowledge();
    const Instruments instruments = known.problem->instruments();
    const Points candidates = study.candidates();
    const Options limits{.count = options.count,
                         .budget = options.budget,
                         .repeats = study.spec().repeats,
                         .seed = study.spec().seed};
    Checksum trials;
    for (const Records* records : {known.finished, known.pending}) {
      for (const TrialRecord& record : *records) {
        trials.table(record.design).index(record.instrument).number(record.result);
        trials.index(record.response).word(static_cast<std::uint64_t>(record.status));
      }
    }
    const Prediction latent = known.fit(0).model.predict(spread_sample(candidates));
    const Answers answers{latent.mean.cwiseAbs().sum(), latent.variance.sum(),
                          static_cast<double>(trials.value() >> 40U)};
    Checksum aim;
    aim.text(to_string(known.problem->goal()))
        .table(study.spec().points)
        .table(study.spec().weights);
    check_agreement(team, call,
                    fingerprint(Offers(candidates, instruments, {}), limits, aim, answers));
  }

  Batch ask(Study& study, const AskOptions& options) const {
    const Options shared = with_shared_progress(*team_, {.on_progress = options.on_progress});
    return study.ask({options.count, options.budget, shared.on_progress}, this);
  }

  Scores score(const Study& study) const { return score_study(study.knowledge(), this); }

  Plan plan(const TableQuestion& question) const override {
    return question.criterion != nullptr ? plan(question, *question.criterion)
                                         : plan(question, InformationGain{});
  }

  Scores score(const TableQuestion& question) const override {
    return question.criterion != nullptr ? search(question, *question.criterion, 1)->scores()
                                         : search(question, InformationGain{}, 1)->scores();
  }

 private:
  template <Criterion<Campaign> C>
  std::unique_ptr<SharedSearch<Campaign, C>> search(const TableQuestion& question,
                                                    const C& criterion, Index picks) const {
    return std::make_unique<SharedSearch<Campaign, C>>(
        *team_, *question.campaign,
        Offers(*question.candidates, *question.instruments, *question.options), *question.options,
        criterion, picks);
  }

  template <Criterion<Campaign> C>
  Plan plan(const TableQuestion& question, const C& criterion) const {
    const Index picks = question.options->count.value_or(kMaxPicks);
    return plan_for<Campaign>([&] { return search(question, criterion, picks); },
                              *question.options);
  }

  Team* team_;
};

}  // namespace detail

namespace mpi {

/// As `study.ask(options)`, but the `bound` may differ. `on_progress` is called on each rank that
/// gives one, and stops all if it stops any.
inline Batch ask(MPI_Comm communicator, Study& study, const AskOptions& options = {}) {
  detail::Team team(communicator);
  Study asked = study;
  Batch batch = team.together([&] {
    return detail::SharedStudy(team, detail::Team::Step::plan, asked, options).ask(asked, options);
  });
  study = std::move(asked);
  return batch;
}

/// As `study.score()`. Every rank gets the whole table.
inline Scores score(MPI_Comm communicator, const Study& study) {
  detail::Team team(communicator);
  return team.together(
      [&] { return detail::SharedStudy(team, detail::Team::Step::score, study, {}).score(study); });
}

}  // namespace mpi
}  // namespace mfed
