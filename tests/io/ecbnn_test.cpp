#include "mfed/io/ecbnn.hpp"

#include <functional>
#include <random>

#include "support/catch.hpp"
#include "support/child.hpp"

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

/// The file with another header, and a length and a checksum to match.
std::string with_header(const std::function<void(nlohmann::json&)>& change) {
  const ecbnn::Checkpoint<> checkpoint = example();
  nlohmann::json header = detail::ecbnn_header(checkpoint.model, &checkpoint);
  const std::size_t length = header.dump().size();
  change(header);
  std::string part;
  detail::put_number(part, static_cast<std::uint32_t>(header.dump().size()));
  return resealed([&](std::string& bytes) { bytes.replace(12, 4 + length, part + header.dump()); });
}

TEST_CASE("The framing of images comes back from a file, and must suit the model") {
  ecbnn::Scaling scaling{.framing = {{2, 3}, -0.1, 1.0 / 3, 0.7}};
  const auto model = [&] {
    return ecbnn::Model<>({.frame = {2, 3}, .classes = 2, .width = 2}, scaling, 0, front_end());
  };
  const detail::Framing loaded =
      detail::decode_ecbnn(detail::encode_ecbnn(model(), nullptr), front_end())
          .model.scaling()
          .framing;
  CHECK(loaded.shape == scaling.framing.shape);
  CHECK((loaded.background == -0.1 && loaded.radius == 1.0 / 3 && loaded.contrast == 0.7));
  scaling.framing.radius = 0;
  CHECK_THROWS_WITH(model(), says("radius"));
  scaling.framing.shape = {3, 2};
  CHECK_THROWS_WITH(model(), says("reframes 2x3 pixels"));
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
  CHECK_THROWS_WITH(decode_with("ECBN", "ECBN\3"), says("format version is 3"));
  CHECK_THROWS_WITH(decode_with("\"chunk\":7", "\"chunk\":0"), says("chunk is 0"));
  CHECK_THROWS_WITH(decode_with("\"horizon\":40", "\"horizon\":-4"), says("\"horizon\" is -4"));
  CHECK_THROWS_WITH(decode_with("\"classes\"", "\"clashes\""), says("\"classes\" is missing"));
  CHECK_THROWS_WITH(decode_with("{", std::string(65, '[')), says("more than 64 deep"));
  CHECK_THROWS_WITH(decode_with("}}\2", "}}\2\2\2\2\2\2"), says("centres, but only"));
  CHECK_THROWS_WITH(
      detail::decode_ecbnn(resealed([](std::string& bytes) { bytes += "x"; }), front_end()),
      says("goes on"));
}

TEST_CASE("A file that is huge, cut short or of a later version is refused in little memory") {
  const std::filesystem::path path = "refused.ecbnn";
  const auto refusal = [&](const std::string& bytes, std::uintmax_t size = 0) {
    mfed::atomic_write(path, bytes);
    std::filesystem::resize_file(path, std::max<std::uintmax_t>(size, bytes.size()));
    return in_child(Hardship::kLittleMemory, [&] { ecbnn::load_model(path, front_end()); });
  };
  const auto claiming = [&](const char* key, const nlohmann::json& value) {
    return refusal(
        with_header([&](auto& json) { json[nlohmann::json::json_pointer(key)] = value; }));
  };
  CHECK(claiming("/classes", 3) == "[exit 0]");
  CHECK_THAT(claiming("/architecture/width", 1024), says("claims a width of 1024"));
  CHECK_THAT(claiming("/classes", 10'000), says("10000 classes, but holds only"));
  CHECK_THAT(claiming("/classes", 10'001), says("from 2 to 10000"));
  CHECK_THAT(claiming("/frame_width", 1 << 20), says("but holds 2 centres"));
  CHECK_THAT(claiming("/frame_width", (1 << 20) + 1), says("from 1 to 1048576"));
  CHECK_THAT(claiming("/note", std::string(std::size_t{1} << 20U, 'x')), says("from 2 to 1048576"));
  const std::string whole = encoded(example());
  CHECK_THAT(refusal(whole.substr(0, whole.size() / 2)), says("cut short"));
  CHECK_THAT(refusal("MFEDECBN\3", std::uintmax_t{1} << 31U), says("format version is 3"));
  CHECK_THAT(refusal(whole, (std::uintmax_t{1} << 31U) + 1), says("the limit is 2147483648"));
  std::filesystem::remove(path);
}

// A parser that takes quadratic time in the objects of a list would stall here.
TEST_CASE("A header full of empty objects is read") {
  const std::string bytes = with_header(
      [](auto& json) { json["note"] = std::vector(200'000, nlohmann::json::object()); });
  CHECK(encoded(detail::decode_ecbnn(bytes, front_end())) == encoded(example()));
}

TEST_CASE("A full disk or a kill during a save leaves the earlier checkpoint") {
  const std::filesystem::path folder = "interrupted_checkpoint";
  std::filesystem::create_directory(folder);
  save(example(), folder / "m");
  ecbnn::Checkpoint<> later = example();
  ++later.state.step;
  const std::function<void()> save_all = [&] { save(later, folder / "m"); };
  const std::function<void()> save_model = [&] { save(later.model, folder / "m"); };
  for (const auto& saving : {save_all, save_model}) {
    CHECK_THAT(in_child(Hardship::kFullDisk, saving), says("cannot write"));
    CHECK(in_child(Hardship::kKilled, saving) == "[killed]");
    CHECK(encoded(ecbnn::load_checkpoint(folder / "m", front_end())) == encoded(example()));
  }
  std::filesystem::remove_all(folder);
}

}  // namespace test::ecbnn_test
