/// @file
/// Pins of the engine's names that came with Study.
#include "released/pins.hpp"

namespace test::engine_pins_test {

using namespace pins;

template <class Signature>
using Path = Only<std::function<Signature>>;
using Fidelities = std::span<const mfed::Fidelity>;
using Designs = const mfed::Points&;

COMPILES(mfed::FastPaths{
    .gains = Path<mfed::Gains(Designs, Fidelities)>{},
    .variance_above = Path<VectorXd(Designs, const VectorXd&)>{},
    .noise_variance = Only<double>{},
    .gain_growth = Path<mfed::GainGrowth(Designs, Fidelities)>{},
    .calibration_values = Path<std::optional<MatrixXd>(Designs, Fidelities)>{},
    .covariance_against = Path<mfed::CrossCovariance(mfed::Fidelity, Designs)>{},
    .covariance_with_sum = Path<VectorXd(Designs, mfed::Fidelity, Designs, const VectorXd&)>{},
    .observed_designs = Path<MatrixXd()>{},
    .process_view = nullptr,
    .check_against_gain = Only<bool>{}});

extern const mfed::GaussianProcess<mfed::Matern52> kProcess;
GIVES(mfed::FastPaths, kProcess.fast_paths());
GIVES(mfed::FastPaths, mfed::fast_paths_of(kProcess));

GIVES(mfed::FastPaths, std::declval<const mfed::BiasedProcess<mfed::Matern52>&>().fast_paths());
GIVES(mfed::FastPaths,
      std::declval<const mfed::SparseGaussianProcess<mfed::Matern52>&>().fast_paths());
GIVES(mfed::FastPaths, std::declval<const mfed::LinearModel<>&>().fast_paths());

template <class L, class P>
concept Declare = requires(mfed::ParticleModel<L, P> particles, mfed::LaplaceModel<L, P> laplace) {
  { particles.fast_paths() } -> std::same_as<mfed::FastPaths>;
  { laplace.fast_paths() } -> std::same_as<mfed::FastPaths>;
};
static_assert(
    Declare<mfed::likelihoods::Poisson<mfed::likelihoods::Linear>, mfed::IndependentPrior>);

extern const mfed::Space kSpace;
GIVES(mfed::SpaceScores, mfed::score(kProcess, kSpace, kInstruments));
GIVES(mfed::SpaceScores, mfed::score(kProcess, kSpace, kInstruments, {}, mfed::Maximum{}));

GIVES(mfed::Factor, mfed::Factor::log_range(1, 10));
GIVES(bool, mfed::Factor::log_range(1, 10).is_logarithmic());

GIVES(mfed::Space, kSpace.subject_to({{.coefficients = {1, 1}, .equals = 1}}));
GIVES(std::vector<mfed::Constraint>, kSpace.constraints());

static_assert(std::same_as<mfed::DesignFunction, std::function<VectorXd(Designs)>>);
GIVES(mfed::SpaceOptimum, mfed::maximise(kSpace, mfed::DesignFunction{}));
GIVES(mfed::SpaceOptimum, mfed::maximise(kSpace, mfed::DesignFunction{}, kMatrix));
COMPILES(mfed::SpaceOptimum{.design = Only<VectorXd>{}, .value = Only<double>{}});

static_assert(std::derived_from<mfed::SpaceScores, mfed::Scores>);
GIVES(MatrixXd, mfed::SpaceScores::designs);
GIVES(Indices, mfed::SpaceScores::indices);

COMPILES(mfed::Instrument{.lowest_zeta = 0.01});
GIVES(std::optional<double>, mfed::LowestZeta{}.value());
GIVES(MatrixXd, mfed::Scores::zeta);

extern const std::function<double(const VectorXd&)> kQuantity;
GIVES(mfed::About, mfed::About::parameters(Indices{}));
GIVES(mfed::About, mfed::About::function(kQuantity));
GIVES(mfed::About, mfed::About::function(kQuantity, kMatrix));
GIVES(mfed::About, mfed::About::predictions(kMatrix));
GIVES(mfed::Scorer, mfed::About::member().prepare(kProcess, kMatrix));

GIVES(MatrixXd, std::declval<const mfed::LinearModel<>&>().covariance_with_parameters(kMatrix));

GIVES(MatrixXd,
      std::declval<const mfed::LatentLinearModel<>&>().covariance_with_parameters(kMatrix));

COMPILES(mfed::Joint<mfed::Maximum>{.criterion = Only<mfed::Maximum>{},
                                    .histories = Only<Index>{}});
GIVES(mfed::Joint<mfed::About>, mfed::Joint{mfed::About::member(), 64});
GIVES(mfed::Plan, mfed::plan(kProcess, kMatrix, kInstruments, {}, mfed::Joint{}));
GIVES(mfed::Plan, mfed::plan(kProcess, kSpace, kInstruments, {}, mfed::Joint{mfed::Integral{}}));

GIVES(std::optional<double>, mfed::BasicPlan<mfed::Pick>::standard_error);

extern const std::function<MatrixXd(Designs)> kTransform;
GIVES(mfed::FastPaths, mfed::with_input_transform(mfed::FastPaths{}, kTransform));

}  // namespace test::engine_pins_test
