/// @file
/// Pins of mfed/study.hpp, and of its saving.
#include "mfed/study.hpp"

#include "mfed/io.hpp"
#include "released/pins.hpp"

namespace test::study_pins_test {

using namespace pins;
using Number = std::optional<double>;
using Numbers = std::vector<double>;
using Text = std::string;

GIVES(mfed::Input, mfed::range("a", 0, 1));
GIVES(mfed::Input, mfed::log_range("a", 1, 10));
GIVES(mfed::Input, mfed::levels("a", {0, 1}));
GIVES(mfed::Input, mfed::category("a", {"b", "c"}));
COMPILES(mfed::Input{.name = Only<Text>{},
                     .numbers = Only<Numbers>{},
                     .is_range = Only<bool>{},
                     .categories = Only<Notes>{},
                     .logarithmic = Only<std::optional<bool>>{}});

COMPILES(mfed::Constraint{.coefficients = Only<Numbers>{},
                          .at_least = Only<Number>{},
                          .at_most = Only<Number>{},
                          .equals = Only<Number>{}});

GIVES(Text, mfed::Setting("a", 1).input);
GIVES(double, mfed::Setting::number);
GIVES(std::optional<Text>, mfed::Setting("a", "b").level);

extern const mfed::Design kDesign;
COMPILES(mfed::Design{.values = Only<VectorXd>{},
                      .candidate = Only<std::optional<Index>>{},
                      .inputs = Only<std::shared_ptr<const std::vector<mfed::Input>>>{}});
GIVES(double, kDesign.number("a"));
GIVES(Text, kDesign.level("a"));

COMPILES(mfed::Trial{.design = Only<mfed::Design>{},
                     .instrument = Only<Text>{},
                     .status = Only<mfed::Trial::Status>{},
                     .result = Only<double>{},
                     .error = Only<Number>{}});
COMPILES(std::array{mfed::Trial::Status::measured, mfed::Trial::Status::pending,
                    mfed::Trial::Status::failed});

COMPILES(std::array{mfed::Goal::gain, mfed::Goal::variance, mfed::Goal::integral,
                    mfed::Goal::minimum});
static_assert(mfed::to_string(mfed::Goal::maximum) == "maximum");
static_assert(mfed::to_string(mfed::KernelShape::matern32) == "matern32");

GIVES(bool, mfed::Cost().is_constant());

COMPILES(mfed::KernelSpec{.shape = Only<std::optional<mfed::KernelShape>>{},
                          .lengthscale = Only<Numbers>{},
                          .variance = Only<Number>{},
                          .white_variance = Only<Number>{}});
COMPILES(mfed::ProcessSpec{.kernel = Only<mfed::KernelSpec>{},
                           .noise_variance = Only<Number>{},
                           .mean = Only<Number>{},
                           .sparse = Only<std::optional<bool>>{},
                           .inducing_points = Only<std::optional<Index>>{}});
COMPILES(mfed::LinearSpec{
    .prior_variance = Only<Number>{}, .noise_variance = Only<Number>{}, .intercept = Only<bool>{}});
COMPILES(mfed::CountSpec{
    .logistic = Only<bool>{}, .prior_variance = Only<Number>{}, .intercept = Only<bool>{}});
static_assert(std::convertible_to<mfed::LinearSpec, mfed::ModelSpec>);
GIVES(const mfed::ModelSpec::Variant&, mfed::ModelSpec().variant());

COMPILES(mfed::BiasSpec{.scale = Only<double>{},
                        .offset = Only<double>{},
                        .offset_variance = Only<double>{},
                        .noise_scale = Only<double>{},
                        .discrepancy = Only<std::optional<mfed::KernelSpec>>{}});
COMPILES(mfed::InstrumentSpec{.name = Only<Text>{},
                              .cost = Only<mfed::Cost>{},
                              .biased = Only<bool>{},
                              .zeta = Only<Number>{},
                              .bias = Only<std::optional<mfed::BiasSpec>>{}});

COMPILES(mfed::StudySpec{.inputs = Only<std::vector<mfed::Input>>{},
                         .instruments = Only<std::vector<mfed::InstrumentSpec>>{},
                         .goal = Only<mfed::Goal>{},
                         .candidates = Only<MatrixXd>{},
                         .constraints = Only<std::vector<mfed::Constraint>>{},
                         .points = Only<MatrixXd>{},
                         .weights = Only<VectorXd>{},
                         .model = Only<mfed::ModelSpec>{},
                         .repeats = Only<bool>{},
                         .seed = Only<std::uint64_t>{},
                         .transform = Only<std::optional<mfed::Transform>>{},
                         .limits = Only<std::optional<std::array<double, 2>>>{}});

COMPILES(mfed::AskOptions{.count = Only<std::optional<Index>>{},
                          .budget = Only<Number>{},
                          .on_progress = Only<std::function<bool(const mfed::Progress&)>>{}});
static_assert(std::derived_from<mfed::Batch, mfed::Plan>);
GIVES(std::vector<mfed::Trial>, mfed::Batch::experiments);

COMPILES(mfed::Forecast{
    .mean = Only<double>{}, .sd = Only<double>{}, .low = Only<double>{}, .high = Only<double>{}});
static_assert(std::derived_from<mfed::Best, mfed::Forecast>);
GIVES(mfed::Design, mfed::Best::design);

COMPILES(std::array{mfed::Transform::none, mfed::Transform::log});
static_assert(mfed::to_string(mfed::Transform::logit) == "logit");

using Source = mfed::ModelSummary::Source;
COMPILES(std::array{Source::given, Source::fitted, Source::assumed});
COMPILES(mfed::ModelSummary::Parameter{
    .name = Only<Text>{}, .value = Only<double>{}, .source = Only<Source>{}});
COMPILES(mfed::ModelSummary{.description = Only<Text>{},
                            .parameters = Only<std::vector<mfed::ModelSummary::Parameter>>{},
                            .zetas = Only<Numbers>{},
                            .trust = Only<std::vector<mfed::Trust>>{},
                            .notes = Only<Notes>{},
                            .warnings = Only<Notes>{},
                            .members = Only<Index>{},
                            .transform = Only<mfed::Transform>{},
                            .log_inputs = Only<Notes>{},
                            .discounted = Only<Indices>{}});

COMPILES(mfed::Checks::Outliers{.instrument = Only<Index>{},
                                .low = Only<double>{},
                                .high = Only<double>{},
                                .warning = Only<Text>{}});
COMPILES(mfed::Checks{.outliers = Only<std::vector<mfed::Checks::Outliers>>{},
                      .leave_one_out = Only<std::optional<mfed::Diagnostics>>{},
                      .warnings = Only<Notes>{}});

COMPILES(mfed::ReplayOptions{
    .budget = Only<double>{},
    .seeds = Only<Index>{},
    .rounds = Only<Index>{},
    .starts = Only<Index>{},
    .on_progress = Only<std::function<void(Index, const Text&, Index)>>{}});

using Spread = Only<mfed::Estimate>;
COMPILES(mfed::Strategy::Round{.cost = Spread{},
                               .error = Spread{},
                               .coverage = Spread{},
                               .regret = Spread{},
                               .ratio = Only<double>{},
                               .errors = Only<Numbers>{}});
COMPILES(mfed::Strategy{.name = Only<Text>{},
                        .rounds = Only<std::vector<mfed::Strategy::Round>>{},
                        .costs_to_find = Only<std::vector<Number>>{},
                        .cost_to_find = Spread{}});

extern mfed::Study study;
extern const mfed::Study kStudy;
extern const mfed::Trial kTrial;
static_assert(std::copyable<mfed::Study> && std::constructible_from<mfed::Study, mfed::StudySpec>);
GIVES(const mfed::StudySpec&, kStudy.spec());
GIVES(const MatrixXd&, kStudy.candidates());
GIVES(bool, kStudy.is_sampled());
GIVES(std::optional<Index>, kStudy.reference());
GIVES(mfed::Design, kStudy.candidate(0));
GIVES(mfed::Design, kStudy.design({{"a", 0}, {"b", "c"}}));
GIVES(mfed::Batch, study.ask());
GIVES(void, study.tell(kTrial, 1), study.fail(kTrial), study.cancel(kTrial), study.add(kTrial));
GIVES(std::vector<mfed::Trial>, kStudy.trials());
GIVES(mfed::ModelSummary, kStudy.fit());
GIVES(mfed::Forecast, kStudy.predict(kDesign));
GIVES(std::vector<mfed::Forecast>, kStudy.predict(kMatrix));
GIVES(mfed::Scores, kStudy.score());
GIVES(mfed::Best, kStudy.best());
GIVES(std::optional<mfed::Trial>, kStudy.best_measured());
GIVES(mfed::Estimate, kStudy.integral());
GIVES(mfed::Checks, kStudy.checks(10));
GIVES(std::vector<mfed::Strategy>, kStudy.replay(kMatrix, {}));

COMPILES(mfed::Input{.descriptors = Only<MatrixXd>{}, .withdrawn = Only<Notes>{}});
COMPILES(mfed::InstrumentSpec{.responses = Only<Notes>{},
                              .setup_cost = Only<double>{},
                              .batch_size = Only<std::optional<Index>>{},
                              .shared = Only<Notes>{}});
COMPILES(mfed::Response{.name = Only<Text>{},
                        .goal = Only<std::optional<mfed::Goal>>{},
                        .at_least = Only<Number>{},
                        .at_most = Only<Number>{},
                        .target = Only<Number>{},
                        .transform = Only<std::optional<mfed::Transform>>{},
                        .limits = Only<std::optional<std::array<double, 2>>>{}});
COMPILES(mfed::Advice{.stop = Only<bool>{}, .reason = Only<Text>{}, .improvement = Only<double>{}});
GIVES(std::vector<mfed::Response>, mfed::StudySpec::responses);
GIVES(Text, mfed::Trial::response);
GIVES(Indices, mfed::Batch::batches);
GIVES(std::vector<mfed::Forecast>, mfed::Best::responses);
GIVES(double, mfed::Best::chance);
GIVES(void, study.tell(kTrial, {{"a", 1}, {"b", 2}}));
GIVES(mfed::Study, kStudy.response("a"));
GIVES(bool, kStudy.seeks_best());
GIVES(Text, kStudy.gain_unit());
GIVES(std::vector<mfed::Best>, kStudy.top(1));
GIVES(std::vector<mfed::Best>, kStudy.front());
GIVES(mfed::Advice, kStudy.advice(0.1));
GIVES(Numbers, kStudy.relevance());
GIVES(Indices, mfed::FitOptions::tied_parameters);

using Member = mfed::GaussianProcess<mfed::Matern52>;
extern mfed::Mixture<Member> mixture;
static_assert(mfed::PlannableModel<mfed::Mixture<Member>>);
GIVES(const std::vector<Member>&, mixture.members());
GIVES(const VectorXd&, mixture.weights());
GIVES(void, mixture.observe(kVector, 1, kFidelity), mixture.anticipate(kVector, kFidelity));
GIVES(mfed::Prediction, mixture.predict(kMatrix));
GIVES(VectorXd, mixture.quantile(kMatrix, 0.5));
GIVES(double, mixture.gain(kVector, kFidelity));
GIVES(mfed::FastPaths, mixture.fast_paths());
GIVES(mfed::Maximum, mfed::Averaged<mfed::Maximum>::criterion);
GIVES(mfed::Scorer, mfed::Averaged{mfed::Maximum{}}.prepare(mixture, kMatrix));

GIVES(VectorXd, mfed::FitOptions::known_variances);

using Kind = std::optional<mfed::LikelihoodKind>;
COMPILES(std::array{mfed::LikelihoodKind::gaussian, mfed::LikelihoodKind::student_t,
                    mfed::LikelihoodKind::bernoulli, mfed::LikelihoodKind::binomial,
                    mfed::LikelihoodKind::negative_binomial});
static_assert(mfed::to_string(mfed::LikelihoodKind::poisson) == "poisson");
COMPILES(std::array{mfed::Censoring::none, mfed::Censoring::below, mfed::Censoring::above});
GIVES(Kind, mfed::ProcessSpec::likelihood);
GIVES(Kind, mfed::InstrumentSpec::likelihood);
GIVES(Kind, mfed::Response::likelihood);
GIVES(std::optional<Index>, mfed::Trial::trials);
GIVES(Number, mfed::Trial::exposure);
GIVES(mfed::Censoring, mfed::Trial::censoring);

static_assert(mfed::kStudyFormatVersion >= 1);
GIVES(nlohmann::json, mfed::save_json(kStudy));
GIVES(nlohmann::json, mfed::save_model_json(kStudy));
GIVES(mfed::Study, mfed::load_json<mfed::Study>(nlohmann::json()));

}  // namespace test::study_pins_test
