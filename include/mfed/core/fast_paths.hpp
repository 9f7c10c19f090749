/// @file
/// How a model tells the engine of its faster routes to what `gain` and its other members compute.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "mfed/core/concepts.hpp"

namespace mfed {

namespace detail {
class ProcessView;
}

/// What a model offers beyond `gain`, as the result of its member `fast_paths() const`. Each part
/// is optional, and may be chosen at run time. The functions may refer to the model: the engine
/// asks again whenever that changes. They are called from several threads at once.
struct FastPaths {
  /// `gain` for a whole table, with a row for each design and a column for each fidelity.
  std::function<Gains(const Points& designs, std::span<const Fidelity>)> gains{};

  /// Declares that every instrument reads the latent function with Gaussian noise, so that `gain`
  /// is log1p(zeta v / noise_variance) / 2 for the latent variance v. The function returns v
  /// wherever that is at least `floor`, and elsewhere any upper bound on v below `floor`.
  std::function<Eigen::VectorXd(const Points& designs, const Eigen::VectorXd& floor)>
      variance_above{};
  double noise_variance = 0;  ///< Goes with `variance_above`.

  /// Says how far the gains of these designs can rise with each pick. The result outlives changes
  /// to the model.
  std::function<GainGrowth(const Points& designs, std::span<const Fidelity>)> gain_growth{};

  /// What each experiment is worth for calibrating a biased instrument, if any is wanted.
  std::function<std::optional<Eigen::MatrixXd>(const Points& designs, std::span<const Fidelity>)>
      calibration_values{};

  /// Prepares the covariance of an instrument's signals with the latent values at `points`.
  std::function<CrossCovariance(Fidelity, const Points& points)> covariance_against{};

  /// That covariance at `designs`, times `factors`.
  std::function<Eigen::VectorXd(const Points& designs, Fidelity, const Points& points,
                                const Eigen::VectorXd& factors)>
      covariance_with_sum{};

  /// The designs observed or anticipated so far, one to a row. A search of a space tries them.
  std::function<Eigen::MatrixXd()> observed_designs{};

  /// An exact Gaussian process opens its factorisation to the search over slices. A wrapper may
  /// pass this on, but only mfed's own models can make one.
  std::function<std::unique_ptr<detail::ProcessView>(const Points& spots)> process_view{};

  /// Has the engine compare `gains` and `variance_above` with `gain`, and drop them if they differ.
  bool check_against_gain = false;

  /// Declares that no gain rises with a pick by more than any `gain_growth` says. The function
  /// returns `gains` wherever they are at least `floor`, and elsewhere any upper bound below it. A
  /// large table is searched with it.
  std::function<Eigen::MatrixXd(const Points& designs, std::span<const Fidelity>,
                                const Eigen::MatrixXd& floor)>
      gains_above{};
};

namespace detail {

/// A model whose readings are Gaussian may have the friend `merge_repeats(ForPlanning, model)`. It
/// may replace repeated readings by one that says as much, and returns whether it did. The model
/// then has the same posterior but other observations, so only a search's own copy is merged.
struct ForPlanning {};

template <class M>
concept MergesRepeats = requires(M& model) { merge_repeats(ForPlanning{}, model); };

/// Declared only, to find the class that a member belongs to.
template <class Class, class Member>
Class* class_of(Member Class::*);

template <class Pointer>
using ClassOf = std::remove_pointer_t<decltype(class_of(std::declval<Pointer>()))>;

/// The second test serves where `gain` is overloaded, as it is in the built-in models.
template <class M, class Base>
concept HasGainOf =
    std::same_as<M, Base> || std::is_base_of_v<ClassOf<decltype(&M::gain)>, Base> ||
    requires(void (*take)(double (Base::*)(const Point&, Fidelity) const)) { take(&M::gain); };

/// Whether M inherits a member from a class whose `gain` it replaces. The member then describes
/// that class's gain and not M's.
template <class M, class Pointer>
concept Outdated = HasGain<ClassOf<Pointer>> && !HasGainOf<M, ClassOf<Pointer>>;

template <class M>
concept DeclaresFastPaths = requires(const M& model) {
  { model.fast_paths() } -> std::same_as<FastPaths>;
};

/// Whether M has a member `gains` that its inherited declaration knows nothing of.
template <class M>
concept AddsGains =
    !std::is_base_of_v<ClassOf<decltype(&M::gains)>, ClassOf<decltype(&M::fast_paths)>>;

/// Which of a model's paths to its gains have not been found to disagree with its `gain`.
struct TrustedPaths {
  bool gains = true;
  bool variance_above = true;

  FastPaths filter(FastPaths paths) const {
    if (!gains) {
      paths.gains = nullptr;
      paths.gains_above = nullptr;
      paths.gain_growth = nullptr;
    }
    if (!variance_above) {
      paths.variance_above = nullptr;
    }
    return paths;
  }
};

/// Adds the hooks that a model may give as free functions, and its `observations()`.
template <class M>
void add_free_hooks(FastPaths& paths, const M& model) {
  using Fidelities = std::span<const Fidelity>;
  if constexpr (requires(const Points& x) { gain_growth(model, x, Fidelities()); }) {
    paths.gain_growth = [&](const Points& x, Fidelities on) { return gain_growth(model, x, on); };
  }
  if constexpr (requires(const Points& x) { calibration_values(model, x, Fidelities()); }) {
    paths.calibration_values = [&](const Points& x, Fidelities on) {
      return calibration_values(model, x, on);
    };
  }
  if constexpr (requires(const Points& x) { covariance_against(model, Fidelity(), x); }) {
    paths.covariance_against = [&](Fidelity on, const Points& x) {
      return covariance_against(model, on, x);
    };
  }
  if constexpr (requires(const Points& x, const Eigen::VectorXd& factors) {
                  covariance_with_sum(model, x, Fidelity(), x, factors);
                }) {
    paths.covariance_with_sum = [&](const auto&... all) -> Eigen::VectorXd {
      return covariance_with_sum(model, all...);
    };
  }
  if constexpr (requires { Eigen::MatrixXd(model.observations().designs); }) {
    paths.observed_designs = [&]() -> Eigen::MatrixXd { return model.observations().designs; };
  }
}

/// True for the built-in models that always declare a Gaussian gain, and not for classes derived
/// from them. It changes no result: it spares the compiler the searches that they never need.
template <class M>
inline constexpr bool kAlwaysGaussian = false;

template <GaussianModel M>
void add_gaussian_gain(FastPaths& paths, const M& model) {
  paths.variance_above = [&](const Points& designs, const Eigen::VectorXd& floor) {
    return model.variance_above(designs, floor);
  };
  paths.noise_variance = model.noise_variance();
}

}  // namespace detail

/// The fast paths of any model, as the engine sees them. A wrapper returns this for what it holds.
///
/// They are those that the model declares. A derived class inherits them, except that one with a
/// `gain` of its own loses those about the gain. A model that declares none gets those that its
/// members and free hooks suggest, with `check_against_gain` set. The result refers to the model.
template <Model M>
FastPaths fast_paths_of(const M& model) {
  FastPaths paths;
  if constexpr (requires { requires std::same_as<detail::ClassOf<decltype(&M::fast_paths)>, M>; }) {
    return model.fast_paths();
  } else if constexpr (detail::DeclaresFastPaths<M>) {
    paths = model.fast_paths();
    detail::add_free_hooks(paths, model);
    if constexpr (requires { requires detail::Outdated<M, decltype(&M::fast_paths)>; }) {
      paths = detail::TrustedPaths{.gains = false, .variance_above = false}.filter(paths);
    } else if constexpr (!detail::AddsGains<M>) {
      return paths;
    }
  } else {
    detail::add_free_hooks(paths, model);
    if constexpr (GaussianModel<M> &&
                  !requires { requires detail::Outdated<M, decltype(&M::variance_above)>; }) {
      detail::add_gaussian_gain(paths, model);
    }
  }
  if constexpr (requires { requires detail::Outdated<M, decltype(&M::gains)>; }) {
    paths.gain_growth = nullptr;
    paths.gains_above = nullptr;
  } else if constexpr (detail::HasGains<M>) {
    paths.gains_above = nullptr;
    paths.gains = [&](const Points& x, std::span<const Fidelity> on) { return model.gains(x, on); };
  }
  paths.check_against_gain = true;
  return paths;
}

}  // namespace mfed
