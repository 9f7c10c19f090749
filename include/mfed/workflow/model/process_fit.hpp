/// @file
/// A study's default model: a Gaussian process, with whatever the study leaves out of it fitted.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "mfed/models/fit/fit.hpp"
#include "mfed/models/fit/mode_search.hpp"
#include "mfed/workflow/model/fitted.hpp"

namespace mfed::detail {

/// The kernel of a study's process, and of its discrepancies.
using StudyKernel = KernelSum<Stationary<>, White>;

/// Which of a process's numbers are to be fitted, beyond the instruments'.
struct ProcessUnknowns {
  ModelSummary summary{};  ///< Its parameters are the kernel's, in order.
  Origin noise = Origin::given;
  Origin mean = Origin::given;
  bool choose_shape = false;

  bool any(const FitInput& input) const {
    return noise == Origin::fitted || mean == Origin::fitted ||
           std::ranges::count(summary.parameters, Origin::fitted,
                              &ModelSummary::Parameter::source) > 0 ||
           std::ranges::any_of(input.instruments, [](const InstrumentSpec& instrument) {
             return !instrument.zeta || (instrument.biased && !instrument.bias);
           });
  }
};

/// The columns of a category share a length scale. One for each level would let a few results
/// declare some levels alike, and a search would then never try them.
inline FitOptions fit_options(const ProcessUnknowns& unknowns, const InputEncoding& encoding,
                              const FitInput& input) {
  const std::vector<InstrumentSpec>& instruments = input.instruments;
  FitOptions options{.fixed_noise = unknowns.noise != Origin::fitted,
                     .fixed_mean = unknowns.mean != Origin::fitted,
                     .choose_shape = unknowns.choose_shape,
                     .seed = input.seed,
                     .on_progress = [tell = input.on_progress](const FitProgress& progress) {
                       if (tell) {
                         tell(progress);
                       }
                       return true;
                     }};
  for (Index j = 0; j < std::ssize(unknowns.summary.parameters); ++j) {
    if (at(unknowns.summary.parameters, j).source != Origin::fitted) {
      options.fixed_parameters.push_back(j);
    }
  }
  if (std::holds_alternative<ProcessSpec>(input.model.variant()) &&
      encoding.size() > std::ssize(input.inputs)) {
    options.tied_parameters.resize(input.inputs.size());
    for (const InputEncoding::Column& column : encoding.columns()) {
      ++at(options.tied_parameters, column.input.value_or(0));
    }
  }
  for (Index k = 0; k < std::ssize(instruments); ++k) {
    if (!at(instruments, k).zeta && k != input.anchor) {
      options.unknown_zetas.push_back(k);
    }
    if (at(instruments, k).bias) {
      options.fixed_biases.push_back(k);
    }
  }
  return options;
}

/// `discrepancy(bias)` makes the kernel of a bias. That of one still to be fitted is not read.
template <Kernel K, std::invocable<const BiasSpec&> Discrepancy>
std::vector<Bias<K>> biases_of(const FitInput& input, const Discrepancy& discrepancy) {
  std::vector<Bias<K>> biases;
  for (Index k = 0; k < std::ssize(input.instruments); ++k) {
    if (at(input.instruments, k).biased) {
      const BiasSpec bias = at(input.instruments, k).bias.value_or(BiasSpec{});
      biases.push_back({k, discrepancy(bias), bias.scale, bias.offset, bias.offset_variance,
                        bias.discrepancy ? 1.0 : 0.0, bias.noise_scale});
    }
  }
  return biases;
}

/// The discrepancy's standard deviation is the one at `row`.
template <Kernel K>
void add_bias(ModelSummary& summary, const Bias<K>& bias, const InstrumentSpec& instrument,
              const Point& row) {
  const auto add = [&](const std::string& name, double value) {
    summary.parameters.push_back(
        {name + " of " + instrument.name, value, source_of(instrument.bias)});
  };
  add("scale", bias.scale);
  add("offset", bias.offset);
  add("offset_variance", bias.offset_variance);
  add("discrepancy sd", bias.discrepancy_scale * std::sqrt(bias.discrepancy(row, row)));
  add("noise_scale", bias.noise_scale);
}

/// A search for the modes of a process's hyperparameters, with all that it refers to.
template <FittableModel M>
class ProcessSearch {
 public:
  ProcessSearch(M empty, FitInput input, InputEncoding encoding, FitOptions options)
      : empty_(std::move(empty)),
        input_(std::move(input)),
        encoding_(std::move(encoding)),
        sample_(input_.seen.where([&](Index i) { return at(input_.seen.sampled, i); })),
        options_(std::move(options)),
        given_(empty_.hyperparameters()),
        start_(given_, options_, input_.priors),
        search_(start_, encoded_sample(), encoding_(*input_.domain), options_, false) {
    start_.warm_starts = input_.warm_starts.get();
  }
  ProcessSearch(const ProcessSearch&) = delete;
  ProcessSearch& operator=(const ProcessSearch&) = delete;

  ModeSearch<>& search() { return search_; }

  /// The model at a point, conditioned on all the results, and the zetas that are fitted there.
  std::pair<M, std::vector<Fidelity>> model_at(const Mode& mode, const Eigen::VectorXd& point) {
    auto values = given_;
    std::pair found(empty_, search_.write(mode, point, values));
    const Readings& seen = input_.seen;
    condition(found.first, values, {encoding_(seen.designs), seen.outcomes, seen.fidelities},
              found.second, seen.variances);
    return found;
  }

  /// The log evidence at a mode's optimum of the sampled results: one instrument's, or all.
  double evidence(const Mode& mode, Index instrument) {
    const Readings own = sample_.where([&](Index i) {
      return instrument == kAnyInstrument || at(sample_.fidelities, i).instrument == instrument;
    });
    auto values = given_;
    M model = empty_;
    const std::vector<Fidelity> zetas = search_.write(mode, mode.optimum.point, values);
    condition(model, values, own, zetas, own.variances);
    return model.log_evidence();
  }

  /// As Structure::make.
  std::vector<AnyModel> make(const Mode& mode, Index count, bool at_optimum, Rng& rng) {
    std::vector<Eigen::VectorXd> points = search_.draw(mode, count - (at_optimum ? 1 : 0), rng);
    if (at_optimum) {
      points.insert(points.begin(), mode.optimum.point);
    }
    std::vector<AnyModel> models;
    for (const Eigen::VectorXd& point : points) {
      auto [model, zetas] = model_at(mode, point);
      models.emplace_back(std::move(model), encoding_, input_.seen.designs,
                          zetas_of(input_, zetas));
    }
    return models;
  }

 private:
  const Observations& encoded_sample() {
    sample_.designs = encoding_(sample_.designs);
    options_.known_variances = sample_.variances;
    return sample_;
  }

  M empty_;
  FitInput input_;
  InputEncoding encoding_;
  Readings sample_;
  FitOptions options_;
  Hyperparameters<KernelOf<M>> given_;
  FitStart start_;
  ModeSearch<> search_;
};

/// Describes a fitted process, whose zetas `found` were fitted too, and makes it an AnyModel.
template <FittableModel M>
FitResult result_of(M model, const std::vector<Fidelity>& found, const ProcessUnknowns& unknowns,
                    const InputEncoding& encoding, const FitInput& input) {
  ModelSummary summary = unknowns.summary;
  if constexpr (requires { model.kernel().first.shape; }) {
    summary.description =
        concat(SparseProcess<M> ? "A sparse" : "A", " Gaussian process with the kernel ",
               to_string(model.kernel().first.shape),
               unknowns.choose_shape ? ", chosen by the evidence." : ".");
  }
  const Eigen::VectorXd values = model.kernel().parameters();
  for (Index j = 0; j < values.size(); ++j) {
    at(summary.parameters, j).value = values[j];
  }
  summary.parameters.push_back({"noise_variance", model.noise_variance(), unknowns.noise});
  summary.parameters.push_back({"mean", model.prior_mean(), unknowns.mean});
  if constexpr (SparseProcess<M>) {
    summary.parameters.push_back(
        {"inducing_points", static_cast<double>(model.inducing_points().rows()), Origin::fitted});
  }
  add_zetas(summary, input, found);
  if constexpr (requires { model.biases(); }) {
    const Eigen::VectorXd first = encoding(input.domain->topRows(1)).row(0);
    for (const auto& bias : model.biases()) {
      add_bias(summary, bias, at(input.instruments, bias.instrument), first);
    }
  }
  if (model.jitter() > 0) {
    summary.notes.push_back(
        concat("A jitter of up to ", brief(model.jitter(), 4),
               " was added to the noise variance to keep the arithmetic stable."));
  }
  const double log_evidence = model.log_evidence();
  return {{std::move(model), encoding, input.seen.designs, summary.zetas},
          std::move(summary),
          {},
          log_evidence};
}

/// The structures of a process, by its modes.
template <FittableModel M>
FitResult fit_modes(M model, const ProcessUnknowns& unknowns, const InputEncoding& encoding,
                    const FitInput& input) {
  constexpr Index kQuickSample = 160;
  const bool quick = input.effort == FitEffort::quick;
  FitOptions options = fit_options(unknowns, encoding, input);
  options.max_observations = quick ? kQuickSample : options.max_observations;
  options.restarts =
      std::same_as<KernelOf<M>, StudyKernel> ? options.restarts : 1;  // Links are many.
  const auto state = std::make_shared<ProcessSearch<M>>(std::move(model), input, encoding, options);
  const std::vector<Mode> modes =
      quick ? std::vector{state->search().quick_mode()} : state->search().modes();
  auto [best, zetas] = state->model_at(modes.front(), modes.front().optimum.point);
  FitResult result = result_of(std::move(best), zetas, unknowns, encoding, input);
  result.search = state->search().summary();
  result.sample_evidence = result.log_evidence;
  if (!quick && std::ranges::count(input.seen.sampled, false) > 0) {
    result.sample_evidence = state->evidence(modes.front(), kAnyInstrument);
  }
  for (const Mode& mode : modes) {
    std::vector<Link> links(input.instruments.size());
    std::vector<double> alone(links.size());
    auto assumed = mode.assumed.begin();  // The biased instruments come first, in order.
    for (std::size_t k = 0; k < links.size(); ++k) {
      if (input.instruments[k].biased) {
        links[k] = assumed->correlation == 0 ? Link::none : assumed->link;
        alone[k] = state->evidence(mode, static_cast<Index>(k));
        ++assumed;
      }
    }
    result.structures.push_back({mode.log_weight, links,
                                 [state, mode](Index count, bool at_optimum, Rng& rng) {
                                   return state->make(mode, count, at_optimum, rng);
                                 },
                                 alone});
  }
  return result;
}

/// Fits the unknowns of `model`, which holds the given values and has observed nothing.
template <FittableModel M>
FitResult fit_process(M model, const ProcessUnknowns& unknowns, const InputEncoding& encoding,
                      const FitInput& input) {
  if constexpr (!SparseProcess<M> && !std::same_as<KernelOf<M>, DotProduct>) {
    if (input.effort != FitEffort::single && unknowns.any(input)) {
      return fit_modes(std::move(model), unknowns, encoding, input);
    }
  }
  Observations readings{encoding(input.seen.designs), input.seen.outcomes, input.seen.fidelities};
  FitOptions options = fit_options(unknowns, encoding, input);
  options.known_variances = input.seen.variances;
  FitSummary search;
  std::vector<Fidelity> found;
  if (unknowns.any(input)) {
    Instruments instruments;
    for (const InstrumentSpec& each : input.instruments) {
      instruments.push_back({each.name, each.zeta.value_or(1)});
    }
    search = fit_to(model, std::move(readings), encoding(*input.domain), instruments, options,
                    input.warm_starts.get());
    for (const Index k : options.unknown_zetas) {
      found.emplace_back(at(instruments, k).zeta, k);
    }
  } else {
    condition(model, model.hyperparameters(), std::move(readings), {}, options.known_variances);
    if constexpr (SparseProcess<M>) {
      search.notes = model.notes();
    }
  }
  FitResult result = result_of(std::move(model), found, unknowns, encoding, input);
  result.search = std::move(search);
  return result;
}

/// The length scale of a category serves each of its levels. What is left out starts at 1.
inline StudyKernel kernel_of(const KernelSpec& spec, const InputEncoding& encoding) {
  const LengthScale given = spec.lengthscale.empty() ? LengthScale() : spec.lengthscale;
  std::vector<double> scales;
  for (const InputEncoding::Column& column : encoding.columns()) {
    scales.push_back(given[column.input.value_or(0)]);
  }
  return {{.lengthscale = scales,
           .variance = spec.variance.value_or(1),
           .shape = spec.shape.value_or(KernelShape::matern52)},
          White{spec.white_variance.value_or(0)}};
}

template <class Unused>
struct ModelFitter<ProcessSpec, Unused> {
  /// With more results than this the model is sparse, unless the study says otherwise.
  static constexpr Index kMostExactByDefault = 5000;

  static FitResult fit(const FitInput& input) {
    const auto& spec = std::get<ProcessSpec>(input.model.variant());
    const InputEncoding encoding(input.inputs, *input.domain);
    const bool sparse = is_sparse(spec, input);
    ProcessUnknowns unknowns{{},
                             source_of(spec.noise_variance),
                             source_of(spec.mean),
                             !spec.kernel.shape && spec.kernel.lengthscale.empty()};
    auto& parameters = unknowns.summary.parameters;
    for (const InputEncoding::Column& column : encoding.columns()) {
      parameters.push_back({"lengthscale of " + column.name, 0,
                            spec.kernel.lengthscale.empty() ? Origin::fitted : Origin::given});
    }
    parameters.push_back({"variance", 0, source_of(spec.kernel.variance)});
    // Inducing points cannot describe a white term.
    const bool white =
        spec.kernel.white_variance || (input.white && !spec.kernel.variance && !sparse);
    parameters.push_back(
        {"white_variance", 0, white ? source_of(spec.kernel.white_variance) : Origin::assumed});
    const StudyKernel kernel = kernel_of(spec.kernel, encoding);
    const GaussianProcessOptions start{spec.noise_variance.value_or(1), spec.mean.value_or(0)};
    const auto biases = biases_of<StudyKernel>(input, [&](const BiasSpec& bias) {
      return kernel_of(bias.discrepancy.value_or(spec.kernel), encoding);
    });
    if (sparse) {
      SparseProcessOptions options{start.noise_variance, start.prior_mean};
      options.max_inducing_points = spec.inducing_points.value_or(options.max_inducing_points);
      const bool asked = spec.sparse || spec.inducing_points;
      unknowns.summary.notes.push_back(concat(
          asked ? "As the study asks" : concat("With over ", kMostExactByDefault, " results"),
          ", the model is a sparse Gaussian process, with up to ", options.max_inducing_points,
          " inducing points and no leave-one-out check.",
          asked ? "" : R"( The keys "model.sparse" and "model.inducing_points" change that.)"));
      return biases.empty()
                 ? fit_process(SparseGaussianProcess(kernel, options), unknowns, encoding, input)
                 : fit_process(SparseBiasedProcess(kernel, biases, options), unknowns, encoding,
                               input);
    }
    if (!input.has_biased()) {
      return fit_process(GaussianProcess(kernel, start), unknowns, encoding, input);
    }
    return fit_process(BiasedProcess(kernel, biases, start), unknowns, encoding, input);
  }

  /// Fits the kind of model that the study names.
  static FitResult fit_any(const FitInput& input) {
    const auto named = input.model.fit_;
    return named != nullptr ? named(input) : fit(input);
  }

 private:
  static bool is_sparse(const ProcessSpec& spec, const FitInput& input) {
    const Index results = input.seen.outcomes.size();
    const bool exact = input.effort == FitEffort::quick ||
                       (input.portable && input.has_biased() && results <= kMaxExactObservations);
    const bool sparse =
        !exact && spec.sparse.value_or(spec.inducing_points || results > kMostExactByDefault);
    if (!sparse && results > kMaxExactObservations) {
      reject("there are ", results, " results, but an exact model takes at most ",
             kMaxExactObservations, "; leave out \"model.sparse\"");
    }
    return sparse;
  }
};

template <class Spec>
FitResult fit_model(const FitInput& input) {
  return ModelFitter<Spec>::fit(input);
}

template <class = void>
FitResult fit_quickly(FitInput input) {
  input.effort = FitEffort::quick;
  return ModelFitter<ProcessSpec>::fit(input);
}

}  // namespace mfed::detail
