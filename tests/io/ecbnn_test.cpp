#include "mfed/io/ecbnn.hpp"

#include <functional>
#include <random>

#include "support/catch.hpp"

// That a saved run resumes exactly is tested through the program, which has a trainer compiled.
namespace test::ecbnn_test {

namespace ecbnn = mfed::ecbnn;
namespace detail = mfed::detail;

/// A front end of the user's own, which also spares this file from compiling the standard ones.
ecbnn::FrontEndMaker<float> front_end(mfed::Index channels = 1) {
  return [channels](mfed::nn::Parameters<float>& parameters, const ecbnn::FrameShape& frame) {
    parameters.add_statistic("level", 1, 1, 0.5);
    return ecbnn::FrontEnd<float>{channels, 2,
                                  mfed::nn::Linear(parameters, "own", frame.size(), 2 * channels)};
  };
}

ecbnn::Checkpoint<> example() {
  return {
      ecbnn::Model<>(
          {.frame = {2}, .classes = 3, .chunk = 7, .width = 2, .variance = 0.1, .bypass = false},
          {{1e200, 0.1}, {3, 1e-200}, 40}, 5, front_end()),
      {.steps = 9, .seed = ~std::uint64_t{0}, .weights = {.pfde = 1.0 / 3}},
      {4,
       4.0 / 9,
       1.5,
       ~std::uint64_t{1},
       {1, 2, 3},
       {0.25F},
       {1, 2},
       {},
       {4, {3}, {4}},
       {4, {5}, {6}}}};
}

std::string encoded(const ecbnn::Checkpoint<>& checkpoint) {
  return detail::encode_ecbnn(checkpoint.model, &checkpoint);
}

/// The file with a change, and a checksum to match.
std::string resealed(const std::function<void(std::string&)>& change) {
  std::string bytes = encoded(example());
  bytes.resize(bytes.size() - 4);
  change(bytes);
  detail::put_number(bytes, detail::crc32_of(bytes));
  return bytes;
}

void decode_with(const std::string& from, const std::string& to) {
  detail::decode_ecbnn(
      resealed([&](std::string& bytes) { bytes.replace(bytes.find(from), to.size(), to); }),
      front_end());
}

TEST_CASE("A checkpoint and a model come back from their files exactly") {
  const std::filesystem::path path = std::filesystem::temp_directory_path() /
                                     ("mfed-ecbnn-" + std::to_string(std::random_device{}()));
  const ecbnn::Checkpoint<> saved = example();
  save(saved, path);
  const ecbnn::Checkpoint<> loaded = ecbnn::load_checkpoint(path, front_end());
  CHECK(encoded(loaded) == encoded(saved));
  CHECK(loaded.model.scaling().spread == saved.model.scaling().spread);
  CHECK(loaded.options.weights.pfde == 1.0 / 3);
  CHECK(loaded.state.critic_optimiser.steps == 4);
  CHECK_FALSE(loaded.done());
  save(saved.model, path);
  CHECK(ecbnn::load_checkpoint(path, front_end()).done());
  CHECK(ecbnn::load_model(path, front_end()).parameters().values ==
        saved.model.parameters().values);
  CHECK_THROWS_WITH(ecbnn::load_model(path, front_end(2)), says("front end"));

  ecbnn::Model<> spoilt = saved.model;
  spoilt.parameters().values[3] = std::nanf("");
  CHECK_THROWS_WITH(save(spoilt, path), says("nan"));
  CHECK(ecbnn::load_model(path, front_end()).architecture().chunk == 7);
  std::filesystem::remove(path);
  CHECK_THROWS_WITH(ecbnn::load_model(path, front_end()), says(path.string()));
}

TEST_CASE("The checksum is CRC-32, and catches damage anywhere") {
  CHECK(detail::crc32_of("123456789") == 0xcbf43926U);
  const std::string bytes = encoded(example());
  for (std::size_t i = 0; i < bytes.size(); i += i < 20 ? 1 : 53) {
    std::string damaged = bytes;
    damaged[i] ^= 4;
    CHECK_THROWS_AS(detail::decode_ecbnn(damaged, front_end()), mfed::InputError);
    CHECK_THROWS_AS(detail::decode_ecbnn(bytes.substr(0, i), front_end()), mfed::InputError);
  }
}

TEST_CASE("A file with a right checksum and wrong contents is refused") {
  CHECK_THROWS_WITH(decode_with("ECBN", "ECBN\2"), says("format version is 2"));
  CHECK_THROWS_WITH(decode_with("\"chunk\":7", "\"chunk\":0"), says("chunk is 0"));
  CHECK_THROWS_WITH(decode_with("\"horizon\":40", "\"horizon\":-4"), says("'horizon'"));
  CHECK_THROWS_WITH(decode_with("\"classes\"", "\"clashes\""), says("header is unusable"));
  CHECK_THROWS_WITH(decode_with("{", "[[[[[[[["), says("depth"));
  CHECK_THROWS_WITH(decode_with("}}\2", "}}\2\2\2\2\2\2"), says("centres, but only"));
  CHECK_THROWS_WITH(
      detail::decode_ecbnn(resealed([](std::string& bytes) { bytes += "x"; }), front_end()),
      says("goes on"));
}

}  // namespace test::ecbnn_test
