/// @file
/// A study's model after fitting, and its account of itself.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mfed/core/lazy.hpp"
#include "mfed/workflow/model/any_model.hpp"
#include "mfed/workflow/model/envelope.hpp"
#include "mfed/workflow/model/fit_input.hpp"

namespace mfed {

/// The model that a study has fitted to its results.
struct ModelSummary {
  /// Where a parameter's value came from.
  enum class Source : std::uint8_t { given, fitted, assumed };

  /// One number of the model.
  struct Parameter {
    std::string name{};
    double value = 0;
    Source source = Source::given;
  };

  std::string description{};  ///< A sentence.
  std::vector<Parameter> parameters{};
  std::vector<double> zetas{};  ///< Of each instrument, given or fitted.
  std::vector<Trust> trust{};   ///< For each instrument whose bias is fitted.
  std::vector<std::string> notes{};
  std::vector<std::string> warnings{};

  Index members = 1;                      ///< Of the weighted set of models.
  Transform transform = Transform::none;  ///< Given, or chosen.
  std::vector<std::string> log_inputs{};  ///< Those that the model reads by their logarithms.

  /// The results that are probably wrong and so hardly count, by position among the measured
  /// trials.
  std::vector<Index> discounted{};
};

namespace detail {

using Origin = ModelSummary::Source;

template <class T>
Origin source_of(const std::optional<T>& value) {
  return value ? Origin::given : Origin::fitted;
}

/// One account of the results: a link for each instrument, a kernel and an optimum.
struct Structure {
  double log_weight = 0;
  std::vector<Link> links{};

  /// Makes so many models, drawn around the optimum. The first may be at it.
  std::function<std::vector<AnyModel>(Index count, bool at_optimum, Rng& rng)> make{};

  /// For each biased instrument, the log evidence of its results alone at that optimum.
  std::vector<double> alone{};
};

/// What a ModelFitter gives.
struct FitResult {
  AnyModel model;  ///< The most probable one.
  ModelSummary summary{};
  FitSummary search{};
  double log_evidence = 0;              ///< Of that model.
  std::vector<Structure> structures{};  ///< None, for FitEffort::single.
  double sample_evidence = 0;  ///< As `log_evidence`, of the results that those were fitted on.
};

/// A study's fit. The models have seen every result, on `scale`, and nothing pending.
struct Fitted {
  Mixture<AnyModel> model;
  std::optional<AnyModel> likeliest;  // With linear links. It is empty if the set is just that.
  OutputScale scale;
  ModelSummary summary;
  Index searched = 0;  // The number of results, unless it started from another fit's optima.
  Optima optima{};
  std::shared_ptr<Lazy<Envelope>> at_candidates = std::make_shared<Lazy<Envelope>>();

  /// The model that the summary's parameters describe.
  const AnyModel& principal() const { return likeliest ? *likeliest : model.members().front(); }
};

/// The zeta of each instrument: as `found`, or else as given, or 1.
inline std::vector<double> zetas_of(const FitInput& input,
                                    const std::vector<Fidelity>& found = {}) {
  std::vector<double> zetas(input.instruments.size());
  std::ranges::transform(input.instruments, zetas.begin(),
                         [](const InstrumentSpec& each) { return each.zeta.value_or(1); });
  for (const auto [zeta, instrument] : found) {
    at(zetas, instrument) = zeta;
  }
  return zetas;
}

/// Adds the zetas to the summary. Those in `found` were fitted.
inline void add_zetas(ModelSummary& summary, const FitInput& input,
                      const std::vector<Fidelity>& found = {}) {
  summary.zetas = zetas_of(input, found);
  for (Index k = 0; k < std::ssize(summary.zetas); ++k) {
    const Origin otherwise =
        std::ranges::count(found, k, &Fidelity::instrument) > 0 ? Origin::fitted : Origin::assumed;
    summary.parameters.push_back({"zeta of " + at(input.instruments, k).name, at(summary.zetas, k),
                                  at(input.instruments, k).zeta ? Origin::given : otherwise});
  }
}

}  // namespace detail
}  // namespace mfed
