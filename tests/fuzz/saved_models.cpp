/// @file
/// The target for saved models and label posteriors. What loads must save, and load again the same.
#include <array>
#include <string>

#include "fuzz/targets.hpp"
#include "mfed/io/ecbnn.hpp"
#include "mfed/io/ecbnn_streams.hpp"
#include "mfed/io/models.hpp"

namespace fuzz {
namespace {

namespace detail = mfed::detail;
namespace likelihoods = mfed::likelihoods;

template <class M>
void check_if_named(const nlohmann::json& document) {
  const auto name = document.find("model");
  if (name == document.end() || *name != detail::Stored<M>::kModel) {
    return;
  }
  const M model = mfed::load_json<M>(document);
  try {
    const nlohmann::json saved = mfed::save_json(model);
    require(mfed::save_json(mfed::load_json<M>(saved)) == saved, "a model loads as it was saved");
  } catch (const mfed::InputError& error) {
    require(false, error.what());
  }
}

/// Parts are read without a model around them, which would take long to compile.
template <class... Parts>
void check_parts(const nlohmann::json& list) {
  detail::saved::Given<> nothing({});
  mfed::Index i = 0;
  const detail::saved::Field field(list);
  field.length(sizeof...(Parts));
  (detail::saved::check_document(
       detail::saved::write(detail::Stored<Parts>::read(field.entry(i++), nothing))),
   ...);
}

void check_design_model(std::string_view input) {
  using Noise = likelihoods::Gaussian<likelihoods::Linear>;
  using Chance = likelihoods::LogOdds<likelihoods::Linear>;
  using Count = likelihoods::LogMean<likelihoods::Linear>;
  const nlohmann::json document = mfed::parse_json(input);
  if (document.is_array()) {
    check_parts<decltype(mfed::Matern12{} * mfed::DotProduct{} + mfed::White{}),
                likelihoods::StudentT<likelihoods::Linear>, likelihoods::Binomial<Chance>,
                likelihoods::NegativeBinomial<Count>>(document);
  }
  check_if_named<mfed::GaussianProcess<mfed::Stationary<>>>(document);
  check_if_named<mfed::SparseGaussianProcess<mfed::Stationary<>>>(document);
  check_if_named<mfed::SparseBiasedProcess<mfed::Stationary<>>>(document);
  check_if_named<mfed::BiasedProcess<mfed::Stationary<>>>(document);
  check_if_named<mfed::LinearModel<>>(document);
  check_if_named<mfed::ParticleModel<Noise, mfed::IndependentPrior>>(document);
  check_if_named<mfed::LaplaceModel<Noise, mfed::IndependentPrior>>(document);
}

/// The standard front ends have thousands of numbers, on which most mutations would be spent.
mfed::ecbnn::FrontEnd<float> small_front_end(mfed::nn::Parameters<float>& parameters,
                                             const mfed::ecbnn::FrameShape& frame) {
  parameters.add("own", 2, frame.size());
  parameters.add_statistic("level", 1, 1, 0);
  return {.channels = 1, .positions = 2};
}

/// Mends the header's length and the checksum, which nearly every mutation would break. The header
/// is taken to end with the last brace before the first zero byte.
std::string resealed(std::string_view input) {
  constexpr std::size_t kHeader = 16;
  const std::size_t last = input.rfind('}', input.find('\0', kHeader));
  std::string bytes(input.substr(0, input.size() - 4));
  if (last >= kHeader && last < bytes.size()) {
    std::string length;
    detail::put_number(length, static_cast<std::uint32_t>(last + 1 - kHeader));
    bytes.replace(kHeader - 4, 4, length);
  }
  detail::put_number(bytes, detail::crc32_of(bytes));
  return bytes;
}

void check_ecbnn(std::string_view input) {
  const auto loaded = detail::decode_ecbnn(
      input.size() % 16 == 0 ? std::string(input) : resealed(input), small_front_end);
  try {
    const std::string saved = detail::encode_ecbnn(loaded.model, &loaded);
    const auto again = detail::decode_ecbnn(saved, small_front_end);
    require(detail::encode_ecbnn(again.model, &again) == saved, "an ECBNN loads as it was saved");
  } catch (const mfed::InputError& error) {
    require(false, error.what());
  }
}

void check_posterior(std::string_view input) {
  using detail::PosteriorParts;
  const std::string saved = PosteriorParts::encode(
      PosteriorParts::decode(detail::seal_file(std::string(input.substr(0, input.size() - 4)))));
  require(PosteriorParts::encode(PosteriorParts::decode(saved)) == saved,
          "a posterior loads as it was saved");
}

/// A stream's state is loaded for each of the two kinds of filter.
void check_stream(std::string_view input) {
  using mfed::ecbnn::load_model;
  static const std::array models{
      load_model(MFED_TEST_DIR "/fixtures/ecbnn_v2/flow/model.ecbnn"),
      load_model(MFED_TEST_DIR "/fixtures/ecbnn_v2/classes/model.ecbnn")};
  // Their files differ in length.
  const mfed::ecbnn::Model<>& model = models.at(input.size() > 3800 ? 1 : 0);
  auto stream = detail::StreamParts::decode(
      detail::seal_file(std::string(input.substr(0, input.size() - 4))), model);
  const std::string saved = detail::StreamParts::encode(stream);
  require(detail::StreamParts::encode(detail::StreamParts::decode(saved, model)) == saved,
          "a stream loads as it was saved");
}

}  // namespace

void saved_models(std::string_view input) {
  if (input.starts_with(detail::kStreamFile.magic)) {
    check_stream(input);
    return;
  }
  if (input.starts_with(detail::kPosteriorFile.magic)) {
    check_posterior(input);
    return;
  }
  (input.starts_with(detail::kEcbnnMagic) ? check_ecbnn : check_design_model)(input);
}

}  // namespace fuzz
