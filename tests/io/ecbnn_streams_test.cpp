/// @file
/// A stream or a label posterior that is saved goes on as one that was not.
#include "mfed/io/ecbnn_streams.hpp"

#include "mfed/io/ecbnn.hpp"
#include "support/catch.hpp"
#include "support/numeric.hpp"

namespace test::ecbnn_streams_test {

namespace ecbnn = mfed::ecbnn;

const std::string kFolder = MFED_TEST_DIR "/fixtures/ecbnn_v2/";

/// Frames of four features that go round, with a missing value and a missing frame.
MatrixXd circling() {
  MatrixXd frames(4, 60);
  for (Index t = 0; t < frames.cols(); ++t) {
    const double angle = 1 + 0.05 * static_cast<double>(t);
    frames.col(t) = vec({3 * std::cos(angle), 3 * std::sin(angle), 2 * std::cos(2 * angle),
                         2 * std::sin(2 * angle)});
  }
  frames(1, 5) = kNaN;
  frames.col(23).setConstant(kNaN);
  return frames;
}

MatrixXd rest_of(ecbnn::Stream<> stream) {
  return stream.push(circling().rightCols(37)).probabilities.cast<double>();
}

ecbnn::Stream<> begun(const ecbnn::Model<>& model) {
  ecbnn::Stream<> stream(model, {.seed = 9});
  stream.push(circling().leftCols(23));  // It ends within a chunk.
  if (model.follows() != ecbnn::Follows::nothing) {
    stream.observe(1, 0.5);
  }
  return stream;
}

TEST_CASE("A stream that is saved and resumed equals an unbroken one") {
  std::vector models{ecbnn::load_model(kFolder + "flow/model.ecbnn"),
                     ecbnn::load_model(kFolder + "classes/model.ecbnn")};
  CHECK(models[0].follows() == ecbnn::Follows::flow);
  CHECK(models[1].follows() == ecbnn::Follows::classes);
  for (const std::string_view name : mfed::detail::kMethodNames) {
    models.emplace_back(ecbnn::Architecture{
        .frame = {4}, .classes = 2, .method = ecbnn::method_named(name), .width = 4});
  }
  for (const ecbnn::Model<>& model : models) {
    save_stream(begun(model), "stream");
    const ecbnn::Stream<> resumed = load_stream(model, "stream");
    CHECK(resumed.frames() == 23);
    CHECK(distance(rest_of(resumed), rest_of(begun(model))) == 0);
  }
  CHECK_THROWS_WITH(load_stream(models[0], "stream"), says("another model"));
  CHECK_THROWS_WITH(load_stream(models[0], kFolder + "flow/model.ecbnn"),
                    says("not a saved stream"));
  std::filesystem::resize_file("stream", 100);
  CHECK_THROWS_WITH(load_stream(models.back(), "stream"), says("cut short"));
  std::filesystem::remove("stream");
}

std::vector<ecbnn::LabelPosterior> taught_posteriors(const ecbnn::Model<>& model) {
  ecbnn::Stream<> stream(model);
  const ecbnn::Sequences data = ecbnn::sequences_of(circling().leftCols(12), 12);
  std::vector all{ecbnn::LabelPosterior::for_predictions(stream, data, {.particles = 32}),
                  ecbnn::LabelPosterior::over_last_layer(stream, data),
                  ecbnn::LabelPosterior::over_particles(stream)};
  for (ecbnn::LabelPosterior& posterior : all) {
    posterior.observe(posterior.designs(stream, data).row(3), 1, 0.6);
  }
  return all;
}

/// What a posterior says of a frame after one more label.
VectorXd answers_of(ecbnn::LabelPosterior posterior, const ecbnn::Model<>& model) {
  const MatrixXd designs = posterior.designs(ecbnn::Stream<>(model).push(circling()));
  const double size = posterior.effective_sample_size();
  posterior.observe(designs.row(8), 1);
  return vec({size, posterior.probabilities(designs.row(9))[1], posterior.gain(designs.row(9))});
}

TEST_CASE("A label posterior comes back from its file exactly") {
  const ecbnn::Model<> model = ecbnn::load_model(kFolder + "classes/model.ecbnn");
  for (const ecbnn::LabelPosterior& posterior : taught_posteriors(model)) {
    save_posterior(posterior, "posterior");
    CHECK(distance(answers_of(ecbnn::load_posterior("posterior"), model),
                   answers_of(posterior, model)) == 0);
  }
  std::filesystem::remove("posterior");
}

TEST_CASE("Streams, posteriors and checkpoints of each format version still open") {
  for (const std::string kind : {"flow/", "classes/"}) {
    const ecbnn::Model<> model = ecbnn::load_model(kFolder + kind + "model.ecbnn");
    CHECK(distance(rest_of(load_stream(model, kFolder + kind + "stream_v1")),
                   rest_of(begun(model))) < 1e-3);
  }
  const ecbnn::Model<> model = ecbnn::load_model(kFolder + "classes/model.ecbnn");
  CHECK(distance(answers_of(ecbnn::load_posterior(kFolder + "classes/posterior_v1"), model),
                 answers_of(taught_posteriors(model).front(), model)) < 1e-2);
  const ecbnn::Checkpoint<> checkpoint = ecbnn::load_checkpoint(kFolder + "flow/checkpoint.ecbnn");
  CHECK((checkpoint.step() > 0 && !checkpoint.done() &&
         checkpoint.model.follows() == ecbnn::Follows::flow));
}

TEST_CASE("A filter that does not fit its model is refused") {
  ecbnn::Model<> model = ecbnn::load_model(kFolder + "flow/model.ecbnn");
  drift_of(model).flow.whiteners.conservativeResize(3, Eigen::NoChange);
  CHECK_THROWS_WITH(mfed::detail::decode_ecbnn(mfed::detail::encode_ecbnn(model, nullptr),
                                               ecbnn::standard_front_end<float>),
                    says("filter does not fit"));
}

}  // namespace test::ecbnn_streams_test
