/// @file
/// What training decides to follow, and what the filter then does for a stream.
#include "ecbnn/allocations.hpp"
#include "ecbnn/drifts.hpp"
#include "support/catch.hpp"

namespace test::filter_test {

using namespace drifts;
using Stream = ecbnn::Stream<double>;

TEST_CASE("Classes are followed through turns that training never saw") {
  const ecbnn::Model<double>& model = turning_model();
  REQUIRE(model.follows() == ecbnn::Follows::classes);
  for (const double turns : {1.0, -3.0}) {
    const ecbnn::Sequences stream = Turning(2000, 0, turns, 3).whole();
    CHECK(score(model, stream) > 0.95);
    CHECK(score(model, stream, false) < 0.6);
  }
}

TEST_CASE("The filter does no harm where nothing has moved, whatever the classes' shares") {
  for (const double share : {0.5, 0.85, 1.0}) {
    const ecbnn::Sequences stream = Turning(1500, -0.02, -0.02, 4, share).whole();
    CHECK(score(turning_model(), stream) > score(turning_model(), stream, false) - 0.005);
  }
  CHECK(score(spinning_model(), spinning(40, 0, 12, 5)) > 0.97);
}

TEST_CASE("A flow is learnt from consecutive frames, and followed for many turns") {
  const ecbnn::Model<double>& model = spinning_model();
  REQUIRE(model.follows() == ecbnn::Follows::flow);
  const mfed::detail::Flow& flow = drift_of(model).flow;
  CHECK_THAT(flow.period / flow.speed, WithinRel(2 * std::numbers::pi / kSpin, 0.05));
  const ecbnn::Sequences stream = spinning(6, 80, 1000, 3);
  CHECK(score(model, stream) > 0.97);
  CHECK(score(model, stream, false) < 0.6);
}

TEST_CASE("Classes that the prototypes cannot tell apart are left to the encoder") {
  // The class is whether a frame is larger than the one before, which no single frame says.
  mfed::Rng rng(1);
  MatrixXd frames = uniform(rng, 1, 4000, -1, 1);
  std::vector<Index> labels{0};
  for (Index t = 1; t < frames.cols(); ++t) {
    labels.push_back(frames(0, t) > frames(0, t - 1) ? 1 : 0);
  }
  const ecbnn::Sequences data = ecbnn::sequences_of(frames, 40, labels);
  const ecbnn::Trainer<double> trainer(data, data, {.width = 12},
                                       {.steps = 1000, .rate = 0.01, .streams = 4, .shards = 1});
  CHECK(trainer.model().follows() == ecbnn::Follows::nothing);
  CHECK(trained(data, data, ecbnn::Method::paper).follows() == ecbnn::Follows::nothing);
}

TEST_CASE("A filtered stream is causal, ignores grouping, and copies as a value") {
  for (const bool flow : {false, true}) {
    const ecbnn::Model<double>& model = flow ? spinning_model() : turning_model();
    const MatrixXd frames =
        flow ? frames_of(spinning(1, 50, 60, 3)) : Turning(60, 0.1, 0.2, 3).frames;
    const MatrixXd whole = Stream(model).push(frames).probabilities;
    Stream stream(model);
    for (Index t = 0; t < 23; ++t) {
      CHECK(distance(stream.push(frames.col(t)).probabilities, whole.col(t)) < 1e-12);
    }
    Stream copy = stream;
    stream.push(MatrixXd(-frames));
    CHECK(distance(copy.push(frames.rightCols(37)).probabilities, whole.rightCols(37)) < 1e-12);
    stream.reset();
    CHECK(distance(stream.push(frames).probabilities, whole) < 1e-12);
  }
}

TEST_CASE("A filter stays bounded through a long run of one class, and allocates nothing") {
  const mfed::detail::Drift& drift = drift_of(turning_model());
  const MatrixXd frames = Turning(1000, 0, 0, 5, 1).frames;
  mfed::detail::Filter filter;
  filter.reset(drift, ecbnn::Domain::target, 4);
  std::array<double, 4> seen{};
  for (Index t = 0; t < 100'000; ++t) {
    filter.push(drift, turning_model().scaling(), 0, {&frames(0, t % 1000), 4}, seen.data());
  }
  double largest = 0;
  mfed::detail::Filter::for_each_part(filter, [&](auto numbers) {
    for (const auto number : numbers) {
      largest = std::abs(static_cast<double>(number)) <= largest
                    ? largest
                    : std::abs(static_cast<double>(number));
    }
  });
  CHECK(largest <= 1000);
  const Turning both(300, 0, 0, 6);  // The absent class is known when it comes back.
  double right = 0;
  for (Index t = 0; t < 300; ++t) {
    filter.push(drift, turning_model().scaling(), 0, {&both.frames(0, t), 4}, seen.data());
    const std::span<const double> said = filter.classes().latest();
    right += mfed::detail::at(said, mfed::detail::at(both.labels, t)) > 0.5 ? 1 : 0;
  }
  CHECK(right / 300 > 0.9);
#ifdef MFED_TEST_COUNTS_ALLOCATIONS
  for (const ecbnn::Model<double>* model : {&turning_model(), &spinning_model()}) {
    Stream stream(*model);
    stream.push(frames);
    const long before = allocations;
    stream.push(frames);
    const long after = allocations;
    CHECK(after == before);
  }
#endif
}

TEST_CASE("A stream says when it has lost track, and when it has found it again") {
  for (const bool flow : {false, true}) {
    Stream stream(flow ? spinning_model() : turning_model());
    const MatrixXd frames =
        flow ? frames_of(spinning(1, 25, 80, 3)) : Turning(80, 0, 0.02, 3).frames;
    mfed::Rng rng(1);
    CHECK(std::ranges::max(stream.push(frames).misfit) < 1);
    CHECK(stream.push(uniform(rng, 4, 15, -40, 40)).lost(14));
    CHECK_FALSE(stream.push(frames).lost(79));
  }
  CHECK_FALSE(Stream(turning_model(), {.filter = false}).push(vec({99, 99, 99, 99})).lost());
}

TEST_CASE("Labels put right classes that have changed places, and a wrong one does not last") {
  const auto right_after = [](double turns, int labels, double zeta, Index error) {
    Stream stream(turning_model());
    stream.push(Turning(100, 0, 0, 1).frames);
    const Turning asked(labels, turns, turns, 2);
    for (Index t = 0; t < labels; ++t) {
      stream.push(asked.frames.col(t));
      stream.observe((mfed::detail::at(asked.labels, t) + error) % 2, zeta);
    }
    const Turning later(200, turns, turns, 3);
    const ecbnn::Prediction<double> answer = stream.push(later.frames);
    double right = 0;
    for (Index t = 0; t < 200; ++t) {
      right += answer.label(t) == mfed::detail::at(later.labels, t) ? 1.0 / 200 : 0;
    }
    return right;
  };
  CHECK(right_after(0.5, 0, 1, 0) < 0.1);
  CHECK(right_after(0.5, 4, 1, 0) > 0.95);
  CHECK(right_after(0.5, 10, 0.3, 0) > 0.95);
  CHECK(right_after(0, 1, 0.3, 1) > 0.95);
}

TEST_CASE("A label counts for the rest of its object, and fades") {
  const MatrixXd frames = frames_of(spinning(1, 25, 600, 3));
  Stream told(spinning_model());
  CHECK_THROWS_WITH(told.observe(0), says("no frame"));
  Stream blind = told;
  blind.push(vec({kNaN, kNaN, kNaN, kNaN}));
  blind.observe(1);
  CHECK(blind.push(vec({kNaN, kNaN, kNaN, kNaN})).label() == 1);
  told.push(frames.col(0));
  Stream untold = told;
  told.observe(1, 0.5);
  const MatrixXd with = told.push(frames.rightCols(599)).probabilities;
  const MatrixXd without = untold.push(frames.rightCols(599)).probabilities;
  CHECK(with(1, 0) > 3 * without(1, 0));
  CHECK(with.rightCols(100).row(1).mean() < 1.5 * without.rightCols(100).row(1).mean() + 1e-3);
  CHECK_THROWS_WITH(told.observe(2), says("the label is 2"));
  CHECK_THROWS_WITH(Stream(spinning_model(), {.filter = false}).observe(0), says("no filter"));
}

TEST_CASE("Missing values and missing frames cost little") {
  Turning gappy(2000, 0, 1, 3);
  mfed::Rng rng(1);
  for (Index i = 0; i < gappy.frames.size(); ++i) {
    gappy.frames(i) = rng.uniform() < 0.03 || i / 4 % 50 == 0 ? kNaN : gappy.frames(i);
  }
  CHECK(score(turning_model(), gappy.whole()) > 0.92);
  MatrixXd frames = frames_of(spinning(1, 60, 100, 3));
  frames.middleCols(20, 30).setConstant(kNaN);
  frames(2, 70) = kNaN;
  CHECK(Stream(spinning_model()).push(frames).probabilities.row(0).minCoeff() > 0.6);
}

TEST_CASE("A gap takes the value that its correlated features imply") {
  // The second and third coordinates are 20 (a - b) and 20 (b - c). The first has variance 2.
  const mfed::detail::ClassMap map{.to = MatrixXd{{1, 1, 1}, {20, -20, 0}, {0, 20, -20}},
                                   .means = MatrixXd{{-1, 1}}};
  std::vector frame{0.0, 0.0, 3.0};
  std::vector point{3.0, 0.0, -60.0};
  mfed::detail::GapFiller gaps;
  gaps.clear(3, 3);
  gaps.add(0);
  gaps.add(1);
  gaps.fill(map, map.means, frame, point);
  const VectorXd expected =
      product(invert(MatrixXd{{401.5, -399.5}, {-399.5, 801.5}}).matrix, vec({-1.5, 1198.5}));
  CHECK(distance(vec({frame[0], frame[1]}), expected) < 1e-9);
  CHECK_THAT(point[0], WithinAbs(expected.sum() + 3, 1e-9));
}

TEST_CASE("A feature that is nearly constant in the source does no harm when it moves") {
  Turning source(800, 0, 0, 1);
  Turning target(800, 0, 0, 2);
  source.frames.row(3) = 5 + 1e-4 * source.frames.row(3).array();
  target.frames.row(3) = VectorXd::LinSpaced(800, 5, 9);
  for (const ecbnn::Method method : {ecbnn::Method::ecbnn, ecbnn::Method::source_only}) {
    CHECK(score(trained(source.cut(40), target.cut(40), method), target.whole()) > 0.96);
  }
}

TEST_CASE(
    "Features that tell the classes apart only together have no limit, and fill each other in") {
  Turning data(800, 0, 0, 1);
  data.frames.row(0) += 30 * data.frames.row(1);
  data.frames.row(2) = data.frames.row(1);
  const ecbnn::Model<double> model = trained(data.cut(40), data.cut(40));
  CHECK(std::min(model.scaling().limits[0], model.scaling().limits[1]) > 1000);
  CHECK(model.scaling().limits[3] < 10);
  data.frames.row(1).setConstant(kNaN);
  CHECK(score(model, data.whole()) > 0.85);
}

TEST_CASE("Samples of sequences depend on neither their padding nor the order of their classes") {
  ecbnn::Sequences padded = spinning(60, 0, 40, 1);
  padded.lengths.assign(60, 12);
  const mfed::detail::DataSummary summary(padded, padded, true);
  CHECK(mfed::detail::fit_flow(padded, padded, summary.scaling).has_value());
  const ecbnn::Sequences half = mfed::detail::evenly_chosen(padded, 30);
  Index ones = 0;
  for (Index i = 0; i < half.count; ++i) {
    ones += half.label(i, 0);
  }
  CHECK((ones > 7 && ones < 23));
}

TEST_CASE("No frame or label past a sequence's end is read") {
  ecbnn::Sequences data = spinning(30, 0, 12, 1);
  for (Index i = 0; i < data.count; ++i) {
    data.lengths.push_back(1 + i % 12);
  }
  const auto check = [lengths = data.lengths](Index i, Index t) {
    if (t >= mfed::detail::at(lengths, i)) {
      throw std::logic_error("padding was read");
    }
  };
  data.read = [check, read = data.read](Index i, Index t, std::span<double> frame) {
    check(i, t);
    read(i, t, frame);
  };
  data.label = [check](Index i, Index t) { return check(i, t), i % 2; };
  ecbnn::Trainer<double> trainer(
      data, data, {.chunk = 5, .width = 8, .particles = 2},
      {.steps = 60, .rate = 0.01, .streams = 4, .pairs = 8, .weights = {.self_training = 1}});
  trainer.run();
  CHECK(score(trainer.model(), data) > 0.9);
  Stream stream(trainer.model());
  CHECK(activity(stream, data).noise > 0);
  CHECK(ecbnn::LabelPosterior::for_predictions(stream, data).designs(stream, data).rows() == 177);
  data.lengths[4] = 13;
  CHECK_THROWS_WITH(validate(data, "day 1"), says("length of sequence 4 of day 1 is 13"));
}

}  // namespace test::filter_test
