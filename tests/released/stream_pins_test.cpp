/// @file
/// Pins of the names in mfed/ecbnn.hpp that came with Study.
#include "mfed/ecbnn.hpp"
#include "released/pins.hpp"

namespace test::stream_pins_test {

extern const mfed::ecbnn::Sequences kSomeSequences;
GIVES(void, mfed::ecbnn::validate(kSomeSequences, std::string_view()));
GIVES(void, mfed::ecbnn::validate(kSomeSequences, std::string_view(), mfed::ecbnn::FrameShape{}));

extern const mfed::ecbnn::LabelPosterior kSomePosterior;
GIVES(pins::Indices, kSomePosterior.labels(pins::kMatrix));

namespace ecbnn = mfed::ecbnn;

COMPILES(std::vector{ecbnn::Method::paper, ecbnn::Method::dsan, ecbnn::Method::eda,
                     ecbnn::Method::running_norm, ecbnn::Method::t3a});
COMPILES(std::vector{ecbnn::Follows::nothing, ecbnn::Follows::flow, ecbnn::Follows::classes});
COMPILES(ecbnn::Architecture{.pace = pins::Only<double>{}});
COMPILES(ecbnn::LossWeights{.reconstruction = pins::Only<double>{}});
COMPILES(ecbnn::Losses{.reconstruction = pins::Only<double>{}});
COMPILES(ecbnn::Scaling{.limits = pins::Only<std::vector<double>>{}});
COMPILES(ecbnn::StreamOptions{.filter = pins::Only<bool>{}});
COMPILES(mfed::nn::Pass<float>{.adaptation = pins::Only<double>{}});
COMPILES(ecbnn::Sequences{.lengths = pins::Only<pins::Indices>{}});
COMPILES(ecbnn::Sequences{.names = pins::Only<std::vector<std::string>>{}});
COMPILES(ecbnn::Scaling{.names = pins::Only<std::vector<std::string>>{}});
GIVES(mfed::Index, kSomeSequences.length_of(0));

extern const ecbnn::Model<> kSomeModel;
GIVES(ecbnn::Follows, kSomeModel.follows());

extern const ecbnn::Prediction<> kSomePrediction;
GIVES(std::span<const float>, kSomePrediction.misfit);
GIVES(bool, kSomePrediction.lost());
GIVES(bool, kSomePrediction.lost(3));

extern ecbnn::Stream<> some_stream;
static_assert(std::copyable<ecbnn::Stream<>>);
GIVES(void, some_stream.observe(1));
GIVES(void, some_stream.observe(1, 0.5));

extern ecbnn::LabelPosterior some_posterior;
GIVES(ecbnn::LabelPosterior, ecbnn::LabelPosterior::for_predictions(some_stream, kSomeSequences));
GIVES(ecbnn::LabelPosterior,
      ecbnn::LabelPosterior::for_predictions(some_stream, kSomeSequences, {.particles = 64}));
GIVES(void, some_posterior.fade(0.5));

}  // namespace test::stream_pins_test
