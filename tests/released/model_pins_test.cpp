/// @file
/// Pins of the models' names that came with Study.
#include "released/pins.hpp"

namespace test::model_pins_test {

using namespace pins;
using Kernel = mfed::Matern52;
using Biases = std::vector<mfed::Bias<Kernel>>;
extern const Kernel kKernel;
extern const mfed::Observations kObservations;

COMPILES(mfed::Hyperparameters<Kernel>{.kernel = Only<Kernel>{},
                                       .noise_variance = Only<double>{},
                                       .prior_mean = Only<double>{},
                                       .biases = Only<Biases>{}});

/// What mfed::GaussianProcess, mfed::SparseGaussianProcess, mfed::BiasedProcess and
/// mfed::SparseBiasedProcess have for `fit`.
template <class M>
struct Fittable {
  static M model;
  static_assert(mfed::FittableModel<M>);
  GIVES(mfed::Hyperparameters<Kernel>, std::as_const(model).hyperparameters());
  GIVES(void, model.reset(model.hyperparameters(), kObservations));
};
COMPILES(Fittable<mfed::GaussianProcess<Kernel>>{}, Fittable<mfed::BiasedProcess<Kernel>>{},
         Fittable<mfed::SparseGaussianProcess<Kernel>>{},
         Fittable<mfed::SparseBiasedProcess<Kernel>>{});
static_assert(mfed::SparseGaussianProcess<Kernel>::kSparse);

using SparseBiased = mfed::SparseBiasedProcess<Kernel>;
extern const SparseBiased kSparseBiased;
static_assert(std::copyable<SparseBiased> && mfed::JointlyGaussianModel<SparseBiased>);
static_assert(SparseBiased::kSparse);
GIVES(SparseBiased, mfed::SparseBiasedProcess{kKernel, {{.instrument = 0}}});
GIVES(SparseBiased, mfed::SparseBiasedProcess{kKernel, Biases{}, {.max_inducing_points = 100}});
GIVES(mfed::Prediction, kSparseBiased.predict_signal(kMatrix, kFidelity));
GIVES(mfed::Gains, kSparseBiased.gains(kMatrix, kFidelities));
GIVES(const Biases&, kSparseBiased.biases());
GIVES(MatrixXd, kSparseBiased.inducing_points());
GIVES(Notes, kSparseBiased.notes());
GIVES(const mfed::SparseProcessOptions&, kSparseBiased.options());
GIVES(mfed::FastPaths, kSparseBiased.fast_paths());

COMPILES(mfed::ParticleOptions{.max_sweeps = Only<Index>{}, .relative_error = Only<double>{}});
COMPILES(mfed::LikelihoodCheck{.agrees = Only<bool>{}, .message = Only<std::string>{}});
using Counts = mfed::likelihoods::Poisson<mfed::likelihoods::Linear>;
extern const Counts kCounts;
extern const mfed::IndependentPrior kPrior;
GIVES(mfed::LikelihoodCheck, mfed::check_likelihood(kCounts, kPrior, kMatrix));
GIVES(mfed::LikelihoodCheck, mfed::check_likelihood(kCounts, kPrior, kMatrix, kFidelity));

}  // namespace test::model_pins_test
