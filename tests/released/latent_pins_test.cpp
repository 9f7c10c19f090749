/// @file
/// Pins of the models with a latent likelihood.
#include "released/pins.hpp"

namespace test::latent_pins_test {

using namespace pins;
using Kernel = mfed::Matern52;
extern const Kernel kKernel;
extern const mfed::LatentLikelihood kLikelihood;
using Likelihoods = std::vector<mfed::LatentLikelihood>;
using OwnLikelihoods = std::vector<mfed::InstrumentLikelihood>;

COMPILES(mfed::latent::Bernoulli{}, mfed::latent_traits<mfed::latent::Bernoulli>{});
COMPILES(mfed::latent::Binomial{.trials = Only<Index>{}});
COMPILES(mfed::latent::Poisson{.exposure = Only<double>{}});
COMPILES(mfed::latent::NegativeBinomial{.size = Only<double>{}, .exposure = Only<double>{}});
COMPILES(mfed::latent::StudentT{.scale = Only<double>{}, .degrees_of_freedom = Only<double>{}});
COMPILES(mfed::latent::Gaussian{.sd = Only<double>{},
                                .lower = Only<double>{},
                                .upper = Only<double>{},
                                .known_variance = Only<double>{}});

static_assert(std::convertible_to<mfed::latent::Poisson, mfed::LatentLikelihood>);
GIVES(mfed::LatentLikelihood, mfed::LatentLikelihood(mfed::latent::Poisson{}));
GIVES(const mfed::latent::Poisson*, kLikelihood.target<mfed::latent::Poisson>());
GIVES(mfed::LatentLikelihood, kLikelihood.with_parameter(1.0));

COMPILES(mfed::InstrumentLikelihood{.instrument = Only<Index>{},
                                    .likelihood = kLikelihood,
                                    .scale = Only<double>{},
                                    .offset = Only<double>{},
                                    .calibrate = Only<bool>{}});
COMPILES(mfed::LatentOptions{.prior_mean = Only<double>{}, .instruments = Only<OwnLikelihoods>{}});
COMPILES(mfed::LatentLinearOptions{.prior_mean = Only<VectorXd>{},
                                   .instruments = Only<OwnLikelihoods>{}});
COMPILES(mfed::ResponsePrediction{.mean = Only<VectorXd>{},
                                  .sd = Only<VectorXd>{},
                                  .low = Only<VectorXd>{},
                                  .high = Only<VectorXd>{}});

extern const mfed::LatentObservations kReadings;
static_assert(std::derived_from<mfed::LatentObservations, mfed::Observations>);
GIVES(Likelihoods, kReadings.likelihoods);
GIVES(OwnLikelihoods, kReadings.instruments);

/// What mfed::LatentProcess and mfed::LatentLinearModel share.
template <class M>
struct Latent {
  static M model;
  static const M kModel;
  static_assert(std::copyable<M> && mfed::JointlyGaussianModel<M>);
  GIVES(void, model.observe(kVector, 1.0, kFidelity));
  GIVES(void, model.observe(kMatrix, kVector, kFidelity));
  GIVES(void, model.observe(kMatrix, kVector, kFidelities, Likelihoods{}));
  GIVES(void, model.anticipate(kVector, kFidelity));
  GIVES(double, kModel.gain(kVector, kFidelity));
  GIVES(mfed::Gains, kModel.gains(kMatrix, kFidelities));
  GIVES(mfed::Prediction, kModel.predict(kMatrix));
  GIVES(mfed::ResponsePrediction, kModel.predict_response(kMatrix, 0));
  GIVES(MatrixXd, kModel.covariance(kMatrix));
  GIVES(MatrixXd, kModel.covariance(kMatrix, kMatrix));
  GIVES(MatrixXd, kModel.signal_covariance(kMatrix, kFidelity, kMatrix, kFidelity));
  GIVES(VectorXd, kModel.reading_variance(kMatrix, kFidelity));
  GIVES(const mfed::InstrumentLikelihood&, kModel.likelihood(0));
  GIVES(mfed::LatentObservations, kModel.observations());
  GIVES(double, kModel.log_evidence());
  GIVES(bool, kModel.converged());
  GIVES(Index, kModel.size());
  GIVES(Index, kModel.dimension());
  GIVES(mfed::FastPaths, kModel.fast_paths());
};
COMPILES(Latent<mfed::LatentProcess<Kernel>>{}, Latent<mfed::LatentLinearModel<>>{});

extern mfed::LatentProcess<Kernel> process;
static_assert(mfed::FittableModel<mfed::LatentProcess<Kernel>>);
GIVES(mfed::LatentProcess<Kernel>, mfed::LatentProcess{kKernel, kLikelihood, {.prior_mean = 1}});
GIVES(const Kernel&, process.kernel());
GIVES(double, process.prior_mean());
GIVES(mfed::Hyperparameters<Kernel>, process.hyperparameters());
GIVES(void, process.reset(process.hyperparameters(), kReadings));

extern const mfed::LatentLinearModel<> kLinear;
GIVES(mfed::LatentLinearModel<mfed::WithIntercept>,
      mfed::LatentLinearModel{kMatrix, kLikelihood, {}, mfed::WithIntercept{}});
GIVES(VectorXd, kLinear.parameter_mean());
GIVES(MatrixXd, kLinear.parameter_covariance());

extern const mfed::FastPaths kPaths;
GIVES(MatrixXd, kPaths.gains_above(kMatrix, kFidelities, kMatrix));

}  // namespace test::latent_pins_test
