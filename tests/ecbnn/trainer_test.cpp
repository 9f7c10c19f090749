#include <cmath>

#include "ecbnn/allocations.hpp"
#include "mfed/ecbnn.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

// These run in double, as the folder's other tests do. The program's tests train in float.
namespace test::trainer_test {

namespace ecbnn = mfed::ecbnn;
using ecbnn::Domain;
using ecbnn::Method;
using mfed::Index;
using Trainer = ecbnn::Trainer<double>;

ecbnn::Sequences circle(Domain domain, std::uint64_t seed = 1) {
  return ecbnn::growing_circle(domain, 200, seed);
}

/// Images of 3 x 4 with one class to a sequence, and a length that is no multiple of the chunk.
ecbnn::Sequences blobs(double shift) {
  mfed::Rng rng(3);
  Eigen::MatrixXd frames(12, 20 * 7);
  mfed::detail::fill_normal(frames.data(), frames.size(), rng);
  std::vector<Index> labels(20);
  for (Index i = 0; i < 20; ++i) {
    frames.middleCols(7 * i, 7).row(i % 2).array() += 3 + shift;
    mfed::detail::at(labels, i) = i % 2;
  }
  return ecbnn::sequences_of(frames, 7, labels, {4, 3});
}

const ecbnn::TrainOptions kShort{
    .steps = 8, .streams = 4, .pairs = 4, .weights = {.self_training = 1}};

ecbnn::Architecture tiny(Method method = Method::ecbnn) {
  return {.method = method, .chunk = 3, .width = 5, .particles = 2, .dropout = 0.1};
}

std::vector<double> trained(Trainer&& trainer) {
  REQUIRE(trainer.run());
  std::vector<double> numbers = trainer.model().parameters().values;
  numbers.push_back(mfed::detail::norm(trainer.model().parameters().statistics));
  return numbers;
}

TEST_CASE("A tiny model learns the circle") {
  Trainer trainer(circle(Domain::source), circle(Domain::target), {.width = 12, .particles = 2},
                  {.steps = 150, .rate = 0.01, .streams = 4, .shards = 1});
  ecbnn::Stream stream(trainer.model());
  const ecbnn::Sequences unseen = circle(Domain::source, 2).part(40, 0, 40);
  CHECK(accuracy(stream, unseen).frames < 0.7);
  trainer.run();
  CHECK(accuracy(stream, unseen).frames > 0.85);
  CHECK_THROWS_WITH(trainer.step(), says("done"));
}

TEST_CASE("Every method resumes exactly, whatever the threads, and never reads target labels") {
  ecbnn::Sequences target = blobs(1);
  target.label = [](Index, Index) -> Index { throw std::logic_error("a target label was read"); };
  for (const std::string_view name : mfed::detail::kMethodNames) {
    CAPTURE(name);
    const ecbnn::Architecture shape = tiny(ecbnn::method_named(name));
    const auto whole =
        on_threads(1, [&] { return trained(Trainer(blobs(0), target, shape, kShort)); });
    for (const Index stop : {2, 4, 6}) {
      Trainer first(blobs(0), target, shape, kShort);
      CHECK_FALSE(first.run([&](const ecbnn::Progress& progress) { return progress.step < stop; }));
      CHECK(on_threads(2, [&] { return trained(Trainer(blobs(0), target, first.checkpoint())); }) ==
            whole);
      CHECK_THROWS_WITH(Trainer(blobs(0), blobs(2), first.checkpoint()), says("data differ"));
    }
  }
}

TEST_CASE("Source-only training does not depend on the target") {
  const ecbnn::TrainOptions options{.steps = 3, .streams = 2};
  CHECK(trained(Trainer(blobs(0), blobs(1), tiny(Method::source_only), options)) ==
        trained(Trainer(blobs(0), blobs(9), tiny(Method::source_only), options)));
}

TEST_CASE("The units of the data do not matter") {
  const auto rescaled = [](ecbnn::Sequences data) {
    data.read = [read = data.read](Index i, Index t, std::span<double> frame) {
      read(i, t, frame);
      frame[0] = 1e200 * frame[0];
      frame[1] = 1e9 + 1e3 * frame[1];
    };
    return data;
  };
  const ecbnn::TrainOptions options{.steps = 3, .streams = 2};
  Trainer plain(circle(Domain::source), circle(Domain::target), tiny(), options);
  Trainer other(rescaled(circle(Domain::source)), rescaled(circle(Domain::target)), tiny(),
                options);
  CHECK_THAT(plain.step().losses.total, WithinRel(other.step().losses.total, 1e-7));
}

TEST_CASE("A step that fails changes nothing") {
  Trainer trainer(blobs(0), blobs(1), tiny(), kShort);
  trainer.step();
  ecbnn::Checkpoint<double> spoilt = trainer.checkpoint();
  std::ranges::fill(spoilt.state.critics, 1e200);
  Trainer doomed(blobs(0), blobs(1), spoilt);
  CHECK_THROWS_WITH(doomed.step(), says("diverged at step 2"));
  ecbnn::Checkpoint<double> after = doomed.checkpoint();
  after.state.critics = trainer.checkpoint().state.critics;
  const std::vector<double> unbroken = trained(Trainer(blobs(0), blobs(1), tiny(), kShort));
  CHECK(trained(Trainer(blobs(0), blobs(1), after)) == unbroken);
  spoilt.state.cursors[1] = 1000;
  CHECK_THROWS_WITH(Trainer(blobs(0), blobs(1), spoilt), says("does not fit"));
}

TEST_CASE("A time limit that has passed ends the schedule") {
  Trainer trainer(blobs(0), blobs(1), tiny(), {.steps = 1000, .minutes = 1e-12, .streams = 2});
  CHECK(trainer.step().steps == 1);
  CHECK(trainer.done());
}

TEST_CASE("Unusable data and options are refused by name") {
  const ecbnn::Sequences source = circle(Domain::source);
  ecbnn::Sequences changed = source;
  CHECK_THROWS_WITH(Trainer(source, blobs(0)), says("3x4 pixels, but the model takes 2 features"));
  CHECK_THROWS_WITH(Trainer(source, source, {.particles = 0}), says("particles is 0"));
  CHECK_THROWS_WITH(Trainer(source, source, {}, {.rate = std::nan("")}), says("rate is nan"));
  CHECK_THROWS_WITH(Trainer(source, source, {}, ecbnn::with_self_training()),
                    says("class changes"));
  changed.label = [](Index, Index) -> Index { return 1; };
  CHECK_THROWS_WITH(Trainer(changed, source), says("at least two classes"));
  changed.label = {};
  CHECK_THROWS_WITH(Trainer(changed, source), says("no labels"));
  changed.read = [](Index, Index, std::span<double> frame) { std::ranges::fill(frame, HUGE_VAL); };
  CHECK_THROWS_WITH(Trainer(source, changed), says("of the target is inf"));
  CHECK(Trainer(source.part(9, 0, 4), source).model().architecture().chunk == 4);
}

#ifdef MFED_TEST_COUNTS_ALLOCATIONS
TEST_CASE("Validation reads every frame, and names the data") {
  Eigen::MatrixXd frames = Eigen::MatrixXd::Zero(2, 15);
  CHECK_NOTHROW(validate(ecbnn::sequences_of(frames, 5), "day 1"));
  CHECK_NOTHROW(validate(ecbnn::sequences_of(frames, 5), "day 1", {2}));
  CHECK_THROWS_WITH(validate(ecbnn::sequences_of(frames, 5), "day 1", {3}),
                    says("a frame of day 1 has 2 features, but the model takes 3"));
  CHECK_THROWS_WITH(validate(ecbnn::Sequences{}, "day 1"), says("day 1 has 0 sequences"));
  frames(0, 3) = std::nan("");
  frames(1, 14) = HUGE_VAL;
  CHECK_THROWS_WITH(validate(ecbnn::sequences_of(frames, 5), "day 1"),
                    says("value 1 of frame 4 of sequence 2 of day 1"));
}

TEST_CASE("A warm training step allocates nothing") {
  Trainer trainer(
      blobs(0), blobs(1), tiny(),
      {.steps = 30, .streams = 2, .shards = 1, .pairs = 4, .weights = {.self_training = 1}});
  trainer.run([](const ecbnn::Progress& progress) { return progress.step < 20; });
  const long before = allocations;
  trainer.run();
  const long after = allocations;
  CHECK(after == before);
}
#endif

}  // namespace test::trainer_test
