/// @file
/// The saved form of a Study: its description and its trials, from which all else follows. These
/// functions need mfed/study.hpp too, and cost nothing to compile without it.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mfed/io/stored_gaussian_models.hpp"
#include "mfed/io/stored_latent_models.hpp"
#include "mfed/io/stored_particle_models.hpp"
#include "mfed/workflow/spec.hpp"

namespace mfed {

class Study;

/// The version of a Study's format that is written, and the latest that is read.
inline constexpr Index kStudyFormatVersion = 1;

namespace detail {

template <Model M>
class PosteriorOf;

namespace saved {

/// Calls `each(key, member)` on the members of a part of a study. Writing and reading both follow
/// these lists. A member that is an empty optional is left out of the file.
template <class Part, class Each>
void for_members(Part& part, const Each& each) {
  const auto all = [&](std::initializer_list<const char*> keys, auto&... members) {
    const auto* key = keys.begin();
    (each(*key++, members), ...);
  };
  if constexpr (requires { part.categories; }) {
    all({"name", "numbers", "is_range", "categories", "logarithmic", "descriptors", "withdrawn"},
        part.name, part.numbers, part.is_range, part.categories, part.logarithmic, part.descriptors,
        part.withdrawn);
  } else if constexpr (requires { part.target; }) {
    all({"name", "goal", "at_least", "at_most", "target", "transform", "limits", "likelihood"},
        part.name, part.goal, part.at_least, part.at_most, part.target, part.transform, part.limits,
        part.likelihood);
  } else if constexpr (requires { part.coefficients; }) {
    all({"coefficients", "at_least", "at_most", "equals"}, part.coefficients, part.at_least,
        part.at_most, part.equals);
  } else if constexpr (requires { part.lengthscale; }) {
    all({"shape", "lengthscale", "variance", "white_variance"}, part.shape, part.lengthscale,
        part.variance, part.white_variance);
  } else if constexpr (requires { part.kernel; }) {
    all({"kernel", "noise_variance", "mean", "sparse", "inducing_points", "likelihood"},
        part.kernel, part.noise_variance, part.mean, part.sparse, part.inducing_points,
        part.likelihood);
  } else if constexpr (requires { part.logistic; }) {
    all({"logistic", "prior_variance", "intercept"}, part.logistic, part.prior_variance,
        part.intercept);
  } else if constexpr (requires { part.intercept; }) {
    all({"prior_variance", "noise_variance", "intercept"}, part.prior_variance, part.noise_variance,
        part.intercept);
  } else if constexpr (requires { part.discrepancy; }) {
    all({"scale", "offset", "offset_variance", "noise_scale", "discrepancy"}, part.scale,
        part.offset, part.offset_variance, part.noise_scale, part.discrepancy);
  } else if constexpr (requires { part.cost; }) {
    all({"name", "cost", "biased", "zeta", "bias", "responses", "setup_cost", "batch_size",
         "shared", "likelihood"},
        part.name, part.cost, part.biased, part.zeta, part.bias, part.responses, part.setup_cost,
        part.batch_size, part.shared, part.likelihood);
  } else if constexpr (requires { part.design; }) {
    all({"values", "candidate", "instrument", "status", "result", "error", "response", "trials",
         "exposure", "censoring"},
        part.design.values, part.design.candidate, part.instrument, part.status, part.result,
        part.error, part.response, part.trials, part.exposure, part.censoring);
  } else {
    all({"inputs", "instruments", "goal", "candidates", "constraints", "points", "weights", "model",
         "repeats", "seed", "transform", "limits", "responses"},
        part.inputs, part.instruments, part.goal, part.candidates, part.constraints, part.points,
        part.weights, part.model, part.repeats, part.seed, part.transform, part.limits,
        part.responses);
  }
}

/// Whether a file may leave out a member that is not an optional, which then keeps its default.
inline bool has_default(std::string_view key) {
  return key == "descriptors" || key == "withdrawn" || key == "responses" || key == "response" ||
         key == "setup_cost" || key == "shared" || key == "censoring";
}

/// The names of an enumeration's values, in order.
template <class Enum>
std::vector<std::string_view> names_of() {
  if constexpr (std::same_as<Enum, Trial::Status>) {
    return {"measured", "pending", "failed"};
  } else if constexpr (std::same_as<Enum, Censoring>) {
    return {"none", "below", "above"};
  } else if constexpr (std::same_as<Enum, LikelihoodKind>) {
    return {"gaussian", "student_t", "bernoulli", "binomial", "poisson", "negative_binomial"};
  } else {
    std::vector<std::string_view> names(
        std::same_as<Enum, Goal> ? 5 : (std::same_as<Enum, Transform> ? 3 : 4));
    for (std::size_t i = 0; i < names.size(); ++i) {
      names[i] = to_string(static_cast<Enum>(i));
    }
    return names;
  }
}

}  // namespace saved

template <std::same_as<Study> S>
struct Stored<S> {
  using Json = saved::Json;

  /// `study` gives the candidates at which a cost is listed.
  template <class T>
  static Json write(const T& value, const S& study) {
    if constexpr (std::is_enum_v<T>) {
      return saved::names_of<T>().at(static_cast<std::size_t>(value));
    } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
      return value;
    } else if constexpr (std::same_as<T, Eigen::MatrixXd>) {
      return {{"columns", value.cols()}, {"rows", saved::rows_of(value)}};
    } else if constexpr (std::same_as<T, Cost>) {
      return write_cost(value, study);
    } else if constexpr (std::same_as<T, ModelSpec>) {
      Json json = std::visit([&](const auto& spec) { return write(spec, study); }, value.variant());
      json["type"] = model_types().at(value.variant().index());
      return json;
    } else if constexpr (requires { value.has_value(); }) {
      return value ? write(*value, study) : Json();
    } else if constexpr (requires { value.begin(); }) {
      Json list = Json::array();
      for (const auto& entry : value) {
        list.push_back(write(entry, study));
      }
      return list;
    } else {
      Json object = Json::object();
      saved::for_members(value, [&](const char* key, const auto& member) {
        if (Json json = write(member, study); !json.is_null()) {
          object[key] = std::move(json);
        }
      });
      return object;
    }
  }

  template <class T>
  static T read(const JsonField& field) {
    if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(field.choice(saved::names_of<T>()));
    } else if constexpr (std::same_as<T, bool>) {
      return field.flag();
    } else if constexpr (std::integral<T>) {
      return field.whole<T>();
    } else if constexpr (std::same_as<T, double>) {
      return field.number();
    } else if constexpr (std::same_as<T, std::string>) {
      return field.text();
    } else if constexpr (std::same_as<T, Eigen::VectorXd>) {
      return field.numbers();
    } else if constexpr (std::same_as<T, Eigen::MatrixXd>) {
      return field["rows"].matrix(JsonField::kAnyLength, field["columns"].whole(0, 1'000'000));
    } else if constexpr (std::same_as<T, std::array<double, 2>>) {
      return {field.numbers(2)[0], field.numbers(2)[1]};
    } else if constexpr (std::same_as<T, Cost>) {
      return field.json().is_array() ? Cost(field.numbers()) : Cost(field.number());
    } else if constexpr (std::same_as<T, ModelSpec>) {
      const Index type = field["type"].choice(model_types());
      return type == 0 ? T(read<ProcessSpec>(field))
                       : (type == 1 ? T(read<LinearSpec>(field)) : T(read<CountSpec>(field)));
    } else if constexpr (requires(T list) { list.begin(); }) {
      T list;
      for (Index i = 0, count = field.length(); i < count; ++i) {
        list.push_back(read<typename T::value_type>(field.entry(i)));
      }
      return list;
    } else {
      return read_members<T>(field);
    }
  }

  template <class T>
  static T read_members(const JsonField& field) {
    T part;
    saved::for_members(part, [&]<class Member>(const char* key, Member& member) {
      if constexpr (!requires { member.has_value(); }) {
        if (!saved::has_default(key) || field.find(key)) {
          member = read<Member>(field[key]);
        }
      } else if (const std::optional<JsonField> given = field.find(key)) {
        member = read<typename Member::value_type>(*given);
      }
    });
    return part;
  }

  /// For each response, the number of results at the last full search for its model. It is left
  /// out while there was none that a fit could start from. See LazyFit.
  static void write_searches(const S& study, Json& json) {
    std::vector<Index> counts(study.fits_.size());
    std::ranges::transform(study.fits_, counts.begin(),
                           [](const auto& fit) { return fit.next().searched(); });
    if (std::ranges::max(counts) > 0) {
      json["searched"] = counts;
    }
  }

  static void read_searches(S& study, const JsonField& counts) {
    counts.numbers(std::ssize(study.fits_));
    for (Index r = 0; r < std::ssize(study.fits_); ++r) {
      at(study.fits_, r) = typename decltype(study.fits_)::value_type(
          counts.entry(r).whole(Index{0}, std::ssize(study.finished_)));
    }
  }

  /// The study's fitted model, if that is one of `Models`. `Recent` is used only where none of them
  /// can hold the results, since programs from before it cannot load it.
  template <class Recent, class... Models>
  static Json write_model(const S& all) {
    const S study = all.part(0);
    const auto& whole = study.fitted();
    const bool portable =
        whole.summary.transform == Transform::none && whole.summary.log_inputs.empty() &&
        std::ranges::none_of(study.spec().inputs,
                             [](const Input& each) { return each.descriptors.size() > 0; }) &&
        (dynamic_cast<const PosteriorOf<Models>*>(&whole.principal().posterior()) || ...);
    const auto plain = portable
                           ? std::nullopt
                           : std::optional(fit_study(*study.problem_, study.finished_, {}, true));
    const auto& fitted = plain ? *plain : whole;
    const auto& model = fitted.principal();
    Json json;
    const auto try_as = [&](const auto* held) {
      json = held ? save_json(held->model()) : std::move(json);
    };
    try_as(dynamic_cast<const PosteriorOf<Recent>*>(&model.posterior()));
    (try_as(dynamic_cast<const PosteriorOf<Models>*>(&model.posterior())), ...);
    for (const auto& column : model.encoding().columns()) {
      Json entry{{"input", nullptr}, {"centre", column.centre}, {"spread", column.spread}};
      if (column.input) {
        const Input& input = at(study.spec().inputs, *column.input);
        entry["input"] = input.name;
        if (column.level) {
          entry["level"] = at(input.categories, *column.level);
        }
      }
      json["columns"].push_back(std::move(entry));
    }
    for (std::size_t k = 0; k < fitted.summary.zetas.size(); ++k) {
      json["fidelities"].push_back(
          {{"name", study.spec().instruments[k].name}, {"zeta", fitted.summary.zetas[k]}});
    }
    return json;
  }

 private:
  static std::vector<std::string_view> model_types() { return {"process", "linear", "counts"}; }

  static Json write_cost(const Cost& cost, const S& study) {
    const std::vector<InstrumentSpec>& all = study.spec().instruments;
    const Index k =
        std::ranges::find(all, &cost, [](const auto& each) { return &each.cost; }) - all.begin();
    if (cost.is_constant()) {
      return cost.of(Eigen::MatrixXd::Zero(1, 1), {})[0];
    }
    if (study.is_sampled()) {
      reject("the cost of ", label(all, k), " is a function, which a file cannot hold");
    }
    return saved::list_of(study.problem_->costs(k));
  }
};

}  // namespace detail

/// A study as a JSON value: its description and all its trials.
/// @throws InputError if a cost is a function and the candidates cannot be listed.
template <std::same_as<Study> S>
nlohmann::json save_json(const S& study) {
  nlohmann::json json = detail::Stored<S>::write(study.spec(), study);
  json["format"] = "mfed-study";
  json["version"] = kStudyFormatVersion;
  json["trials"] = detail::Stored<S>::write(study.trials(), study);
  detail::Stored<S>::write_searches(study, json);
  return json;
}

/// The study that `save_json` gave.
/// @throws InputError naming what is wrong, unless `json` is a valid study.
template <std::same_as<Study> S>
S load_json(const nlohmann::json& json) {
  detail::saved::check_document(json);
  const JsonField root(json);
  detail::saved::check_format(root, "mfed-study", kStudyFormatVersion);
  S study(detail::Stored<S>::template read<StudySpec>(root));
  const JsonField trials = root["trials"];
  for (Index i = 0; i < trials.length(); ++i) {
    const auto trial = detail::Stored<S>::template read<Trial>(trials.entry(i));
    trials.entry(i).blame([&] { study.add(trial); });
  }
  if (const std::optional<JsonField> counts = root.find("searched")) {
    detail::Stored<S>::read_searches(study, *counts);
  }
  return study;
}

/// The likeliest of a study's models that has no transform and only linear links, which `load_json`
/// reads as a model of the engine. The key `columns` says how its inputs are made from the study's,
/// and `fidelities` lists the instruments.
template <std::same_as<Study> S>
nlohmann::json save_model_json(const S& study) {
  using K = KernelSum<Stationary<>, White>;
  namespace of = likelihoods;
  using Prior = IndependentPrior;
  return detail::Stored<S>::template write_model<
      SparseBiasedProcess<K>, GaussianProcess<K>, BiasedProcess<K>, SparseGaussianProcess<K>,
      GaussianProcess<DotProduct>, BiasedProcess<DotProduct>, LinearModel<RawInputs>,
      LatentProcess<K>, ParticleModel<decltype(of::Bernoulli{of::LogOdds{of::Linear{}}}), Prior>,
      ParticleModel<decltype(of::Poisson{of::LogMean{of::Linear{}}}), Prior>>(study);
}

}  // namespace mfed
