/// @file
/// A Study over ranks, and the models that came with it, give the results of one process.
#include <cmath>

#include "mpi/world.hpp"
#include "released/mpi_study_pins.hpp"
#include "workflow/studies.hpp"

namespace test::study_test {

void check_same(const mfed::Plan& got, const mfed::Plan& wanted) {
  CHECK(!got.picks.empty());
  CHECK(picks_of(got) == picks_of(wanted));
  CHECK_THAT(got.gain, WithinRel(wanted.gain, 1e-9));
}

TEST_CASE("a study asks and scores over ranks as it does alone") {
  using mfed::Goal;
  world();
  mfed::StudySpec spec = table_spec(GENERATE(Goal::gain, Goal::variance, Goal::maximum));
  if (GENERATE(false, true)) {
    spec.instruments[0].setup_cost = 2;
    spec.instruments[0].batch_size = 3;
  }
  mfed::Study study = started(spec);
  study.fail({study.candidate(9), "bench"});
  mfed::Study alone = study;
  CHECK(distance(mfed::mpi::score(MPI_COMM_WORLD, study).rate, alone.score().rate) < 1e-9);

  // The snippet of docs/mpi.md.
  const mfed::Batch batch = mfed::mpi::ask(MPI_COMM_WORLD, study, {.count = 6});
  check_same(batch, alone.ask({.count = 6}));
  CHECK(study.trials().size() == alone.trials().size());
  check_same(mfed::mpi::ask(MPI_COMM_WORLD, study, {.budget = 12}), alone.ask({.budget = 12}));
}

TEST_CASE("a search of a table that is large enough to be bounded agrees too") {
  mfed::StudySpec spec = table_spec(mfed::Goal::maximum);
  spec.candidates = spec.candidates.replicate(260, 1).eval();
  spec.candidates.col(0) += VectorXd::LinSpaced(spec.candidates.rows(), 0, 3);
  mfed::Study study = started(spec);
  mfed::Study alone = study;
  check_same(mfed::mpi::ask(everyone(), study, {.count = 4}), alone.ask({.count = 4}));
}

TEST_CASE("ranks whose studies differ are refused, and every study stays as it was") {
  mfed::Study study = started(table_spec());
  if (world().is_last()) {
    study.add({study.candidate(9), "bench"});
  }
  const std::size_t before = study.trials().size();
  const std::string failure = failure_of([&] { mfed::mpi::ask(everyone(), study); });
  if (world().size > 1) {
    CHECK_THAT(failure, says("were given different models"));
    CHECK(study.trials().size() == before);
  }
  const mfed::AskOptions stopped{.count = 5, .on_progress = [](const mfed::Progress& done) {
                                   return !world().is_last() || done.picks < 2;
                                 }};
  mfed::Study same = started(table_spec());
  CHECK(mfed::mpi::ask(everyone(), same, stopped).picks.size() == 2);
}

TEST_CASE("a process with any likelihood, and a mixture, plan over ranks") {
  const MatrixXd candidates = counting(1100) / 100;
  const auto check = [&](auto model) {
    model.observe(vec({2}), 1);
    model.observe(vec({7}), 0);
    check_same(mfed::mpi::plan(everyone(), model, candidates, two_instruments(), {.count = 4}),
               mfed::plan(model, candidates, two_instruments(), {.count = 4}));
  };
  check(mfed::LatentProcess{mfed::Matern52{2}, mfed::latent::Bernoulli{}});
  check(mfed::Mixture<Process>{{Process{{1.5}}, Process{{4}}}, vec({1, 2})});
}

}  // namespace test::study_test
