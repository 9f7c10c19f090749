/// @file
/// What a study's model is fitted from, and the parts of that for some of its instruments.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "mfed/models/fit/parameter_map.hpp"
#include "mfed/workflow/model/encoding.hpp"
#include "mfed/workflow/problem.hpp"

namespace mfed::detail {

/// A study's results, with what a fit needs to know of each.
struct Readings : Observations {
  Eigen::VectorXd variances{};     ///< Known, and added to the instrument's noise.
  std::vector<bool> sampled{};     ///< Whether a weighed fit of the hyperparameters uses it.
  std::vector<Index> positions{};  ///< Among all the study's results.

  Index size() const { return outcomes.size(); }

  Readings where(const std::function<bool(Index)>& keep) const {
    Readings part;
    std::vector<Index> rows;
    for (Index i = 0; i < size(); ++i) {
      if (keep(i)) {
        rows.push_back(i);
        part.fidelities.push_back(at(fidelities, i));
        part.sampled.push_back(at(sampled, i));
        part.positions.push_back(at(positions, i));
      }
    }
    part.designs = gather(designs, rows);
    part.outcomes = gather(outcomes, rows);
    part.variances = gather(variances, rows);
    return part;
  }
};

/// `count` random rows of `designs`, and one for each level of a category that those miss.
inline std::vector<Index> sample_rows(const Points& designs, const std::vector<Input>& inputs,
                                      Index count, std::uint64_t seed) {
  Rng rng(seed, 4);
  std::vector<Index> rows(static_cast<std::size_t>(count));
  std::ranges::generate(rows, [&] { return rng.below(designs.rows()); });
  for (Index j = 0; j < std::ssize(inputs); ++j) {
    std::vector<bool> seen(at(inputs, j).categories.size());
    for (Index i = -std::ssize(rows); i < designs.rows() && !seen.empty(); ++i) {
      const auto level = static_cast<std::size_t>(designs(i < 0 ? at(rows, -1 - i) : i, j));
      if (i >= 0 && !seen[level]) {
        rows.push_back(i);
      }
      seen[level] = true;
    }
  }
  return rows;
}

/// The designs that give the scale of the inputs: the candidates, to which it then refers. If those
/// would be too large once encoded, it is a sample that holds every level and every extreme.
inline std::shared_ptr<const Eigen::MatrixXd> scale_domain(const Problem& problem) {
  const Eigen::MatrixXd& candidates = problem.candidates();
  Index columns = 0;
  for (const Input& input : problem.spec().inputs) {
    columns += std::max<Index>(1, std::ssize(input.categories));
  }
  if (columns == candidates.cols() || candidates.rows() * columns <= kMostEncoded) {
    return {std::shared_ptr<void>(), &candidates};
  }
  std::vector<Index> rows =
      sample_rows(candidates, problem.spec().inputs, kMostEncoded / columns, problem.spec().seed);
  for (Index j = 0; j < candidates.cols(); ++j) {
    candidates.col(j).minCoeff(&rows.emplace_back());
    candidates.col(j).maxCoeff(&rows.emplace_back());
  }
  return std::make_shared<const Eigen::MatrixXd>(gather(candidates, rows));
}

enum class FitEffort : std::uint8_t {
  single,   ///< The most probable hyperparameters.
  quick,    ///< One local optimum of them, from a sample.
  weighed,  ///< Every plausible structure, with its evidence.
};

/// What a ModelFitter works from.
struct FitInput {
  ModelSpec model{};
  std::vector<Input> inputs{};
  std::vector<InstrumentSpec> instruments{};        ///< Without their costs.
  std::shared_ptr<const Eigen::MatrixXd> domain{};  ///< Designs that give the scale of the inputs.
  Readings seen{};
  Index anchor = kAnyInstrument;  ///< An instrument that keeps a zeta of 1, though it gives none.
  bool white = false;             ///< Whether a white term can be told from noise.
  bool portable = false;          ///< See fit_study.
  ProcessPriors priors{};         ///< For any effort but the single.
  FitEffort effort = FitEffort::single;
  std::uint64_t seed = 0;
  std::function<void(const FitProgress&)> on_progress{};
  std::shared_ptr<WarmStarts> warm_starts{};

  bool has_biased() const { return std::ranges::any_of(instruments, &InstrumentSpec::biased); }

  /// kAnyInstrument, which stands for the unbiased instruments together, and each biased one.
  std::vector<Index> groups() const {
    std::vector<Index> all{kAnyInstrument};
    for (Index k = 0; k < std::ssize(instruments); ++k) {
      if (at(instruments, k).biased) {
        all.push_back(k);
      }
    }
    return all;
  }

  /// One of those groups alone, taken at its word.
  FitInput only(Index group) const {
    FitInput part = keeping(
        [&](Index k) { return group == kAnyInstrument ? !at(instruments, k).biased : k == group; });
    if (group != kAnyInstrument) {
      at(part.instruments, group) = {.zeta = 1};
      std::ranges::fill(part.seen.fidelities, Fidelity{1, group});
    }
    return part;
  }

  FitInput without(Index instrument) const {
    return keeping([&](Index k) { return k != instrument; });
  }

 private:
  /// The other instruments keep their places, with nothing to fit.
  FitInput keeping(const std::function<bool(Index)>& keep) const {
    constexpr Index kDomainSample = 512;
    FitInput part = *this;
    part.seen = seen.where([&](Index i) { return keep(at(seen.fidelities, i).instrument); });
    for (Index k = 0; k < std::ssize(instruments); ++k) {
      if (!keep(k)) {
        at(part.instruments, k) = {.zeta = 1};
      }
    }
    if (domain->rows() > kDomainSample) {
      part.domain = std::make_shared<const Eigen::MatrixXd>(
          gather(*domain, sample_rows(*domain, inputs, kDomainSample, seed)));
    }
    return part;
  }
};

/// Whether the study is a process that gives no number which depends on a scale.
inline bool leaves_scale_open(const StudySpec& spec) {
  const auto* process = std::get_if<ProcessSpec>(&spec.model.variant());
  return process != nullptr && process->kernel.lengthscale.empty() && !process->kernel.variance &&
         process->kernel.white_variance.value_or(0) == 0 && !process->noise_variance &&
         !process->mean && std::ranges::none_of(spec.instruments, [](const InstrumentSpec& each) {
           return each.bias.has_value();
         });
}

/// From 0 to 1: the square of the share of the inputs that are categories, or have at most four
/// levels. It is 0 for fewer than three inputs.
inline double likeness_to_screen(const Problem& problem) {
  constexpr std::size_t kMostLevels = 4;
  const Eigen::MatrixXd& candidates = problem.candidates();
  double factors = 0;
  for (Index j = 0; j < candidates.cols() && candidates.rows() > 0; ++j) {
    std::set<double> levels;
    for (Index i = 0; i < candidates.rows() && levels.size() <= kMostLevels; ++i) {
      levels.insert(candidates(i, j));
    }
    const bool category = !at(problem.spec().inputs, j).categories.empty();
    factors += category || levels.size() <= kMostLevels ? 1 : 0;
  }
  return candidates.cols() > 2 ? std::pow(factors / static_cast<double>(candidates.cols()), 2) : 0;
}

/// Many studies are free of noise, above all those that make no repeats. A screen of factors with
/// few levels is different: main effects rule it, and what they leave looks like noise. Long length
/// scales with a large variance say so, and they are held firmly, since a few results often suggest
/// that a factor does not matter when it does.
inline ProcessPriors priors_for(const Problem& problem) {
  const double factors = likeness_to_screen(problem);
  const auto between = [&](double smooth, double screen) {
    return smooth * std::pow(screen / smooth, factors);
  };
  const double quiet = !problem.spec().repeats ? 1e-5 : (problem.seeks_best() ? 1e-4 : 0.003);
  return {.first = {between(3, 6), between(2, 0.5)},
          .white = {3e-4, 3},
          .noise = {between(quiet, 0.02), between(3, 0.7)},
          .length_level = between(1.3, 0.4),
          .each_length = between(1.1, 0.3),
          .length_factor = between(1.4, 2)};
}

/// It refers to the problem.
///
/// Only the noise over a zeta can be known, so if nothing fixes either, the reference instrument
/// keeps its zeta of 1. A white term is told from noise by a second instrument, or by the study's
/// word that repeats are pointless. In a range it would make a design a hair from a measured one
/// seem new.
inline FitInput fit_input(const Problem& problem, const Records& records,
                          std::function<void(const FitProgress&)> on_progress) {
  const StudySpec& spec = problem.spec();
  FitInput input{.model = spec.model,
                 .inputs = spec.inputs,
                 .domain = scale_domain(problem),
                 .white = std::ranges::none_of(spec.inputs, &Input::is_range) &&
                          (problem.has_biased() || !spec.repeats),
                 .seed = spec.seed,
                 .on_progress = std::move(on_progress)};
  bool anchored = std::visit(
      [](const auto& model) {
        if constexpr (requires { model.noise_variance; }) {
          return model.noise_variance.has_value();
        }
        return false;
      },
      spec.model.variant());
  for (const InstrumentSpec& each : spec.instruments) {
    input.instruments.push_back({each.name, 1, each.biased, each.zeta, each.bias});
    anchored = anchored || (each.zeta && !each.biased);
  }
  input.anchor = anchored ? kAnyInstrument : problem.reference().value_or(0);
  input.priors = priors_for(problem);
  Readings& seen = input.seen;
  const Index count = std::ranges::count_if(records, &TrialRecord::is_measured);
  seen.designs.resize(count, problem.candidates().cols());
  seen.outcomes = seen.variances = Eigen::VectorXd::Zero(count);
  seen.sampled.assign(static_cast<std::size_t>(count), true);
  for (const TrialRecord& record : records) {
    if (record.is_measured()) {
      const Index i = seen.positions.emplace_back(std::ssize(seen.fidelities));
      seen.designs.row(i) = record.design;
      seen.outcomes[i] = record.result;
      seen.variances[i] = std::pow(record.error.value_or(0), 2);
      seen.fidelities.emplace_back(at(problem.instruments(), record.instrument).zeta,
                                   record.instrument);
    }
  }
  if (problem.candidates().rows() == 0) {
    input.domain = std::make_shared<const Eigen::MatrixXd>(
        count > 0 ? seen.designs : Eigen::MatrixXd::Ones(1, seen.designs.cols()));
  }
  return input;
}

}  // namespace mfed::detail
