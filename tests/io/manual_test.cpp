/// @file
/// The snippets of docs/saving.md. Change both together.
#include <filesystem>

#include "mfed/io/models.hpp"
#include "support/catch.hpp"
#include "support/numeric.hpp"

namespace test::manual_test {

TEST_CASE("the manual's model comes back from a file and from JSON") {
  mfed::GaussianProcess model{mfed::Matern52{0.8}};
  const VectorXd x = vec({0, 1});
  model.observe(x, vec({3, -1}));

  using Model = mfed::GaussianProcess<mfed::Matern52>;
  mfed::save(model, "model.json");
  auto resumed = mfed::load<Model>("model.json");

  nlohmann::json study = {{"model", mfed::save_json(model)}, {"spent", 12.5}};
  auto again = mfed::load_json<Model>(study.at("model"));
  std::filesystem::remove("model.json");
  CHECK(resumed.predict(x).mean == model.predict(x).mean);
  CHECK(again.predict(x).mean == model.predict(x).mean);
}

TEST_CASE("the manual's model comes back with the code that is passed again") {
  const MatrixXd prior_covariance = MatrixXd::Identity(1, 1);
  const double dose = 2;

  const auto features = [dose](const mfed::Point& x) -> Eigen::VectorXd { return dose * x; };
  mfed::LinearModel model(prior_covariance, {.noise_variance = 0.01}, features);
  mfed::save(model, "model.json");
  auto resumed = mfed::load<decltype(model)>("model.json", features);
  std::filesystem::remove("model.json");
  CHECK(resumed.predict(vec({3})).variance[0] == 36);
}

}  // namespace test::manual_test
