#include <array>
#include <cmath>
#include <limits>
#include <thread>

#include "ecbnn/allocations.hpp"
#include "mfed/ecbnn.hpp"
#include "support/catch.hpp"

#ifdef MFED_TEST_COUNTS_ALLOCATIONS
extern "C" void* __libc_malloc(std::size_t size);  // NOLINT(readability-identifier-naming)

extern "C" void* malloc(std::size_t size) noexcept {
  ++test::allocations;
  return __libc_malloc(size);
}
#endif

namespace test::stream_test {

namespace ecbnn = mfed::ecbnn;
using Eigen::MatrixXd;
using mfed::Index;
using Model = ecbnn::Model<double>;
using Stream = ecbnn::Stream<double>;

constexpr std::array kStreamMethods{ecbnn::Method::ecbnn,        ecbnn::Method::cida,
                                    ecbnn::Method::dsan,         ecbnn::Method::eda,
                                    ecbnn::Method::running_norm, ecbnn::Method::t3a};

Model model_of(ecbnn::Method method = ecbnn::Method::ecbnn) {
  return Model({.frame = {23, 5},
                .classes = 3,
                .method = method,
                .chunk = 4,
                .width = 6,
                .particles = 3,
                .variance = 0.3,
                .mean_gain = 3,
                .dropout = 0.5,
                .chunk_statistics = true},
               {.horizon = 20});
}

MatrixXd frames_of(std::uint64_t seed, Index count = 14) {
  MatrixXd frames(115, count);
  mfed::Rng rng(seed);
  mfed::detail::fill_normal(frames.data(), frames.size(), rng);
  return frames;
}

MatrixXd answers(const Model& model, const MatrixXd& frames) {
  return Stream(model).push(frames).probabilities;
}

TEST_CASE("No prediction depends on a later frame") {
  for (const ecbnn::Method method : kStreamMethods) {
    const Model model = model_of(method);
    const MatrixXd expected = answers(model, frames_of(1));
    for (Index t = 0; t < 14; ++t) {
      MatrixXd frames = frames_of(1);
      frames.rightCols(14 - t) = frames_of(2, 14 - t);
      const MatrixXd changed = answers(model, frames);
      CHECK(changed.leftCols(t) == expected.leftCols(t));
      CHECK(changed.col(t) != expected.col(t));
    }
  }
}

TEST_CASE("A chunk's particles depend on earlier chunks, and not on that chunk") {
  const Model model = model_of();
  Stream one(model);
  Stream other(model);
  for (std::uint64_t chunk = 0; chunk < 3; ++chunk) {
    other.reset();
    for (std::uint64_t earlier = 0; earlier < chunk; ++earlier) {
      other.push(frames_of(earlier, 4));
    }
    const ecbnn::ChunkWeights<double> ahead = one.prepare();
    // The other stream is never told to prepare, and sees different frames.
    const MatrixXd start = other.push(frames_of(99, 3)).log_weights;
    CHECK(other.prepare().offsets == ahead.offsets);
    CHECK(start == ahead.log_weights.topRows(3).transpose());
    CHECK(one.push(frames_of(chunk, 4)).log_weights == ahead.log_weights.transpose());
    other.push(frames_of(99, 1));
    CHECK(other.prepare().mean != one.prepare().mean);
  }
}

TEST_CASE("Frame by frame equals chunk by chunk, and equals training's pass") {
  for (const ecbnn::Method method : kStreamMethods) {
    const Model model = model_of(method);
    const MatrixXd frames = frames_of(1, 12);
    const MatrixXd expected = answers(model, frames);
    for (const Index size : {1, 3, 4}) {
      Stream stream(model);
      for (Index t = 0; t < 12; t += size) {
        const MatrixXd part = frames.middleCols(t, size);
        CHECK((stream.push(part).probabilities - expected.middleCols(t, size)).norm() < 1e-13);
      }
    }
  }
  // Training runs two streams side by side; the second has the same frames and draws.
  const Model model = model_of();
  const auto& network = network_of(model);
  mfed::detail::Chunk<double> chunk;
  chunk.resize(network, 1, 1, 4);
  chunk.keep.setOnes();
  MatrixXd draws(network.weight_count(), 3);
  mfed::Rng rng(0);
  mfed::detail::fill_normal(draws.data(), draws.size(), rng);
  for (Index column = 0; column < 6; ++column) {
    chunk.noise.col(column) = column % 2 == 1 ? draws.col(column / 2) : draws.col(0);
  }
  MatrixXd memory = MatrixXd::Zero(network.memory_size(), 2);
  Stream stream(model);
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    chunk.frames = frames_of(seed, 8);
    mfed::Tape<double> tape;
    const mfed::nn::Pass<double> pass{&tape, &model.parameters()};
    const auto seen = mfed::detail::encode_chunk(network, pass, chunk, tape.constant(memory));
    const auto each = exp(log_softmax(network.logits(pass, network.features(pass, seen.encoding))));
    const MatrixXd mixture = reshape(row_sums(reshape(each * seen.weights, 24, 3)), 3, 8).value();
    CHECK((stream.push(MatrixXd(chunk.frames.rightCols(4))).probabilities - mixture.rightCols(4))
              .norm() < 1e-13);
    memory = network.next_memory(seen.encoding, 4).value();
  }
}

TEST_CASE("A prediction is the particles' weighted mean, with their mutual information") {
  const Model model = model_of();
  Stream stream(model);
  const auto answer = stream.push(frames_of(1));
  const Eigen::VectorXd weights = answer.log_weights.col(9).array().exp();
  const MatrixXd each = answer.particles(9);
  const Eigen::VectorXd mixture = each * weights;
  const Eigen::VectorXd divergences =
      (each.array() * (each.array().colwise() / mixture.array()).log()).colwise().sum();
  CHECK_THAT(weights.sum(), WithinAbs(1, 1e-13));
  CHECK((answer.probabilities.col(9) - mixture).norm() < 1e-13);
  CHECK_THAT(answer.disagreement(9), WithinRel(divergences.dot(weights), 1e-6));
  CHECK(mixture[answer.label(9)] == mixture.maxCoeff());
  CHECK_THROWS_WITH(answer.label(14), says("no frame 14"));
}

TEST_CASE("A bad frame is refused, and the stream goes on as if it had not come") {
  const Model model = model_of();
  const MatrixXd frames = frames_of(1);
  Stream stream(model);
  Stream spared(model);
  stream.push(frames_of(2, 3));
  spared.push(frames_of(2, 3));
  MatrixXd bad = frames;
  bad(7, 6) = std::numeric_limits<double>::infinity();
  CHECK_THROWS_WITH(stream.push(bad), says("value 7 of frame 9 is inf"));
  CHECK_THROWS_WITH(stream.push(MatrixXd(3, 1)), says("5x23 pixels"));
  CHECK(stream.frames() == 3);
  CHECK(stream.push(frames).probabilities == spared.push(frames).probabilities);
  CHECK(stream.push(MatrixXd(1e300 * frames)).probabilities.allFinite());
}

TEST_CASE("Streams on several threads share a model") {
  const Model model = model_of();
  MatrixXd result;
  std::thread other([&] { result = answers(model, frames_of(1, 80)); });
  const MatrixXd own = answers(model, frames_of(1, 80));
  other.join();
  CHECK(result == own);
}

#ifdef MFED_TEST_COUNTS_ALLOCATIONS
TEST_CASE("A warm stream allocates nothing, however long it runs") {
  const Model model = model_of();
  Stream stream(model);
  const MatrixXd one = frames_of(1, 1);
  const MatrixXd several = frames_of(2, 5);
  const long cold = allocations;
  stream.push(several);
  stream.push(several);
  const long warm = allocations;
  for (int round = 0; round < 200; ++round) {
    stream.prepare();
    stream.push(one);
    stream.push(several);
  }
  const long after = allocations;
  CHECK(warm > cold);
  CHECK(after == warm);
}
#endif

TEST_CASE("Activity is zero for a mean that cannot move") {
  const Model model({.frame = {2}, .classes = 2, .width = 4, .variance = 0.04, .mean_gain = 0});
  Stream stream(model);
  const ecbnn::Activity seen = activity(stream, ecbnn::growing_circle(ecbnn::Domain::target, 3, 1));
  CHECK(seen.within_chunks + seen.between_chunks == 0);
  CHECK_THAT(seen.noise, WithinRel(0.2, 0.02));
  CHECK_THAT(seen.sample_size, WithinAbs(3.95, 0.05));
}

TEST_CASE("Fine-tuning sharpens the answers, and a reset undoes it") {
  const Model model = model_of(ecbnn::Method::dann);
  const MatrixXd frames = frames_of(1);
  ecbnn::TunedStream<double> tuned(model, {.steps = 5, .rate = 0.01});
  const MatrixXd sharpened = tuned.push(frames).probabilities;
  CHECK(sharpened.squaredNorm() > 1.05 * answers(model, frames).squaredNorm());
  tuned.reset();
  CHECK(tuned.push(frames).probabilities == sharpened);
}

}  // namespace test::stream_test
