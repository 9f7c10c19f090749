/// @file
/// Both filters, on linear Gaussian problems, against the textbook Kalman filter.
#include "ecbnn/drifts.hpp"
#include "support/catch.hpp"

namespace test::kalman_test {

namespace detail = mfed::detail;

TEST_CASE("A track of well separated classes is a Kalman filter") {
  const detail::ClassMap map{.means = MatrixXd{{-60, 60}, {5, -5}}, .tails = 1e12};
  const detail::Dynamics dynamics{0.01, 1e-4, 0.3, 0.2};
  const MatrixXd kin = detail::kinship(map, 2, dynamics);
  CHECK(distance(kin, MatrixXd{{1, 0.1}, {0.1, 1}}) < 1e-12);
  MatrixXd step = MatrixXd::Identity(4, 4);
  step.rightCols(2) = 0.998 * MatrixXd{{1, 0}, {0, 1}, {1, 0}, {0, 1}};
  MatrixXd noise = MatrixXd::Zero(4, 4);
  noise.topLeftCorner(2, 2) = dynamics.wander * kin;
  noise.bottomRightCorner(2, 2) = dynamics.acceleration * kin;
  MatrixXd state = MatrixXd::Zero(4, 2);
  state.topRows(2) = map.means.transpose();
  MatrixXd covariance = MatrixXd::Zero(4, 4);
  detail::ClassTrack track;
  track.reset(map, map.means);
  mfed::Rng rng(1);
  for (int t = 0; t < 200; ++t) {
    const Index c = rng.below(2);
    const VectorXd frame = map.means.col(c) + vec({rng.normal(0.02 * t), rng.normal()});
    state = product(step, state);
    covariance = product(product(step, covariance), step.transpose()) + noise;
    const VectorXd gain = covariance.col(c) / (covariance(c, c) + 1);
    state += product(gain, frame.transpose() - state.row(c));
    covariance -= product(gain, covariance.row(c));
    track.predict(dynamics, kin);
    track.weigh(map, frame.data(), std::vector{0.0, 0.0});
    track.correct(map, frame.data());
  }
  CHECK(distance(track.means.transpose(), state) < 1e-8);
  CHECK(distance(track.covariance, covariance) < 1e-8);
}

TEST_CASE("The particles along a slide have a Kalman filter's mean and variance") {
  // A frame is its position plus unit noise, beside a number that flips so that each is wholly new.
  constexpr double kSpacing = 0.25;
  constexpr double kSpeedVariance = 0.2;
  detail::Flow flow{.to = Eigen::MatrixXf::Identity(2, 2),
                    .from = Eigen::MatrixXf::Identity(2, 2),
                    .origin = MatrixXd::Zero(2, 1),
                    .planes = vec({0, 1, 0}),
                    .whiteners = Eigen::MatrixXf{{1, 0, 0}, {0, 0, 0}},
                    .log_heights = MatrixXd::Zero(1, 1),
                    .starts = MatrixXd(3, 64),
                    .speed = 0.5,
                    .speed_variance = kSpeedVariance,
                    .speed_noise = 1e12,
                    .tails = 1e6};
  for (Index j = 0; j < 64; ++j) {
    const double position = kSpacing * static_cast<double>(j - 32);
    flow.starts.col(j) = vec({position, 0, -position * position / 8});
  }
  detail::FlowParticles particles;
  particles.reset(flow, mfed::ecbnn::Domain::target);
  detail::Verdict verdict{.probabilities = {0}};
  mfed::Rng rng(2);
  const double wander = kSpeedVariance + kSpacing * kSpacing / 64;
  double truth = 1;
  double mean = 0;
  double variance = 4;
  double error = 0;
  double ratio = 0;
  constexpr int kFrames = 400;
  for (int t = 0; t < kFrames; ++t) {
    std::vector frame{rng.normal(truth), t % 2 == 0 ? 9.0 : -9.0};
    mean += variance / (variance + 1) * (frame[0] - mean);
    variance /= variance + 1;
    particles.push(flow, frame, 0, verdict);
    double first = 0;
    double second = 0;
    for (std::size_t j = 0; j < 64; ++j) {
      const double offset = particles.positions()[j] - mean;
      first += std::exp(particles.log_weights()[j]) * offset;
      second += std::exp(particles.log_weights()[j]) * offset * offset;
    }
    error += first * first / variance / kFrames;
    ratio += (second - first * first) / variance / kFrames;
    truth += rng.normal(flow.speed, std::sqrt(wander));
    mean += flow.speed;
    variance += wander;
  }
  CHECK(std::sqrt(error) < 0.25);  // In posterior standard deviations, with 64 particles.
  CHECK_THAT(ratio, WithinAbs(1, 0.1));
}

}  // namespace test::kalman_test
