/// @file
/// The check that every rank was given the same problem.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "mfed/design/criteria/information_gain.hpp"
#include "mfed/design/search/offers.hpp"
#include "mfed/mpi/team.hpp"

namespace mfed::detail {

/// A checksum against mistakes, not against malice.
class Checksum {
 public:
  Checksum& word(std::uint64_t value) {
    sum_ = (std::rotl(sum_, 29) ^ value) * 0x9e3779b97f4a7c15U + 1;
    return *this;
  }

  Checksum& index(Index value) { return word(static_cast<std::uint64_t>(value)); }

  /// Adding zero makes -0 and 0 the same.
  Checksum& number(double value) { return word(std::bit_cast<std::uint64_t>(value + 0.0)); }

  Checksum& text(std::string_view value) {
    for (const char letter : value) {
      word(static_cast<unsigned char>(letter));
    }
    return word(value.size());
  }

  Checksum& table(const Points& values) {
    for (Index column = 0; column < values.cols(); ++column) {
      for (Index row = 0; row < values.rows(); ++row) {
        number(values(row, column));
      }
    }
    return index(values.rows());
  }

  Checksum& experiments(const std::vector<Experiment>& list) {
    for (const Experiment& experiment : list) {
      index(experiment.index).index(experiment.instrument);
    }
    return word(list.size());
  }

  std::uint64_t value() const { return sum_; }

 private:
  std::uint64_t sum_ = 0;
};

/// A model cannot be looked into, so it is known by its answers to a few cheap questions.
using Answers = std::array<double, 3>;

template <class C, Model M>
Answers answers_of(const M& model, const Offers& offers) {
  if (offers.size() == 0) {
    return {};
  }
  const Point first = offers.candidates().row(0);
  if constexpr (GaussianModel<M> || JointlyGaussianModel<M>) {
    const Index count = std::min<Index>(16, offers.size());
    std::vector<Index> rows(static_cast<std::size_t>(count));
    for (Index i = 0; i < count; ++i) {
      at(rows, i) = i * offers.size() / count;
    }
    const Prediction latent = model.predict(gather(offers.candidates(), rows));
    double gain = 0;
    for (const Fidelity& fidelity : offers.fidelities()) {
      gain += model.gain(first, fidelity);
    }
    return {latent.mean.cwiseAbs().sum(), latent.variance.sum(), gain};
  } else if constexpr (Simulates<M> && requires { model.parameter_mean().norm(); }) {
    // One gain would run the likelihood for every particle.
    Answers answers{model.parameter_mean().norm()};
    if constexpr (std::is_arithmetic_v<Outcome<M>>) {
      Rng rng;
      answers[1] = static_cast<double>(model.simulate(first, offers.fidelity(0), rng));
    }
    return answers;
  } else if constexpr (std::same_as<C, InformationGain>) {
    return {static_cast<double>(model.gain(first, offers.fidelity(0)))};
  } else {
    return {};
  }
}

/// Processors may round differently. What is not finite is left for the search to report.
inline bool same_answers(const Answers& a, const Answers& b) {
  return std::ranges::equal(a, b, [](double x, double y) {
    return !std::isfinite(x - y) || std::abs(x - y) <= 1e-9 * std::abs(x) + 1e-14;
  });
}

/// Sums up the arguments of one call, in few enough bytes to send to every rank.
struct Fingerprint {
  static constexpr std::array<std::string_view, 4> kParts{"candidates", "instruments or costs",
                                                          "options", "criteria or types of model"};

  std::array<std::uint64_t, kParts.size()> parts{};
  Answers model{};
};

/// `aim` sums up the criterion and the type of the model.
inline Fingerprint fingerprint(const Offers& offers, const Options& options, const Checksum& aim,
                               const Answers& model) {
  Checksum tools;
  for (const Instrument& instrument : offers.instrument_list()) {
    tools.text(instrument.name).number(instrument.zeta);
  }
  Checksum limits;
  limits.index(options.count.value_or(-1)).number(options.budget.value_or(-1));
  limits.word(options.repeats ? 1 : 0).word(options.seed);
  limits.experiments(options.pending).experiments(options.excluded);
  return {.parts = {Checksum().table(offers.candidates()).value(),
                    tools.table(offers.costs()).value(), limits.value(), aim.value()},
          .model = model};
}

template <Model M, class C>
Fingerprint fingerprint(const M& model, const Offers& offers, const Options& options,
                        const C& criterion) {
  Checksum aim;
  aim.text(typeid(M).name()).text(typeid(C).name());
  if constexpr (requires { aim.table(criterion.points).table(criterion.weights); }) {
    aim.table(criterion.points).table(criterion.weights);
  }
  return fingerprint(offers, options, aim, answers_of<C>(model, offers));
}

/// The first step of `call`. Throws on every rank if any two differ.
inline void check_agreement(Team& team, Team::Step call, const Fingerprint& mine) {
  const std::vector<Fingerprint> all = team.from_all(call, mine);
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    const auto refuse = [&](std::string_view what) {
      team.reject_together("ranks 0 and ", rank, " were given different ", what,
                           "; every rank must pass the same, with the whole table of candidates");
    };
    for (std::size_t part = 0; part < Fingerprint::kParts.size(); ++part) {
      if (all[rank].parts[part] != all[0].parts[part]) {
        refuse(Fingerprint::kParts[part]);
      }
    }
    if (!same_answers(all[0].model, all[rank].model)) {
      refuse("models (parameters, observations or seeds)");
    }
  }
}

}  // namespace mfed::detail
