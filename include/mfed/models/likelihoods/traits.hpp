/// @file
/// The traits through which a likelihood plugs in, and what can be asked of them.
#pragma once

#include <concepts>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include "mfed/autodiff/forward/jet.hpp"
#include "mfed/core/checks.hpp"
#include "mfed/core/concepts.hpp"

namespace mfed {

/// Specialise this for your likelihood L. Its members are static, and are called from several
/// threads at once. With `Y` the outcome and `theta` a `const Vector<T>&`:
///
/// - `T log_density(const L&, Y y, theta, Point x)` is log p(y | theta, x), or minus infinity if
///   `y` is impossible. T is `double`; for LaplaceModel it must be a template parameter.
/// - `Y sample(const L&, theta, Point x, Rng&)` draws from the same distribution.
///
/// A simulator leaves out `log_density`. Its outcome is then a number or a list of up to 10, and a
/// synthetic likelihood is fitted to runs of `sample`. `constexpr int kRuns` sets how many.
///
/// The rest is optional:
///
/// - `outcome_type` is Y, if that is not `double`.
/// - `forward(const L&, theta, Point x)` is the expensive part, run once for each particle and
///   design. Its result takes the place of `theta` in the two members above.
/// - `std::vector<Y> outcomes(const L&, Point x)` lists every possible outcome, to be summed over;
///   or none, to sample for this design. The density must be normalised.
/// - `constexpr bool kCounts = true` says that the outcomes are 0, 1, 2, ..., to be summed over.
///   The density must be normalised.
/// - `void check_outcome(const L&, Y y)` throws an InputError if `y` cannot be an outcome.
/// - `constexpr bool kChecked = true` says that the two members are known to agree, so that the
///   models need not test it.
///
/// `log_density`, `sample` and `forward` may each take a Fidelity as a further, last argument, for
/// an instrument with its own physics.
template <class L>
struct likelihood_traits {
  using unspecialised_type = L;
};

namespace detail {

/// Finds members by name alone, templates too: in a class derived from both this and the traits, a
/// name that both have is ambiguous.
struct MemberNames {
  int log_density, sample, forward, outcomes, check_outcome;
};

template <class L>
struct NameProbe : likelihood_traits<L>, MemberNames {};

// Each of these calls one member of the traits, and is callable only if that call compiles.
inline constexpr auto kCallForward = []<class L>(const L& likelihood, const auto&... rest)
    -> decltype(likelihood_traits<L>::forward(likelihood, rest...)) {
  return likelihood_traits<L>::forward(likelihood, rest...);
};
struct CallOwnDensity {
  template <class L>
  auto operator()(const L& likelihood, const auto&... rest) const
      -> decltype(likelihood_traits<L>::log_density(likelihood, rest...)) {
    return likelihood_traits<L>::log_density(likelihood, rest...);
  }
};
inline constexpr auto kCallSample =
    []<class L>(const L& likelihood,
                auto&... rest) -> decltype(likelihood_traits<L>::sample(likelihood, rest...)) {
  return likelihood_traits<L>::sample(likelihood, rest...);
};

template <class Call, class... Args>
concept TakesFidelity = std::invocable<Call, Args..., Fidelity&>;

/// Passes the fidelity on if the member takes it.
template <class Call, class... Args>
  requires TakesFidelity<const Call&, Args&...>
std::invoke_result_t<const Call&, Args&..., Fidelity&> call_member(const Call& call,
                                                                   Fidelity fidelity,
                                                                   Args&... args) {
  return call(args..., fidelity);
}

template <class Call, class... Args>
  requires(!TakesFidelity<const Call&, Args&...>)
std::invoke_result_t<const Call&, Args&...> call_member(const Call& call, Fidelity /*fidelity*/,
                                                        Args&... args) {
  return call(args...);
}

template <class L, class T = double>
concept HasForward = requires(const L& likelihood, const Vector<T>& theta, const Point& x) {
  call_member(kCallForward, {}, likelihood, theta, x);
};

/// What `log_density` and `sample` take: the forward model's result, or else theta itself.
template <class L, class T>
  requires HasForward<L, T>
auto forward_state(const L& likelihood, const Vector<T>& theta, const Point& x, Fidelity fidelity)
    -> std::remove_cvref_t<decltype(call_member(kCallForward, fidelity, likelihood, theta, x))> {
  return call_member(kCallForward, fidelity, likelihood, theta, x);
}

template <class L, class T>
  requires(!HasForward<L>)
const Vector<T>& forward_state(const L& /*likelihood*/, const Vector<T>& theta, const Point& /*x*/,
                               Fidelity /*fidelity*/) {
  return theta;  // NOLINT(bugprone-return-const-ref-from-parameter): no caller passes a temporary.
}

template <class L, class T = double>
using ForwardState = std::remove_cvref_t<decltype(forward_state(
    std::declval<const L&>(), std::declval<const Vector<T>&>(), std::declval<const Point&>(), {}))>;

template <class L>
using SampleResult = std::remove_cvref_t<decltype(call_member(
    kCallSample, {}, std::declval<const L&>(), std::declval<const ForwardState<L>&>(),
    std::declval<const Point&>(), std::declval<Rng&>()))>;

/// `sample` gives something other than a number, and the traits do not say so.
template <class L>
concept LacksOutcomeType = !requires {
  typename likelihood_traits<L>::outcome_type;
} && std::is_class_v<SampleResult<L>> && !std::convertible_to<SampleResult<L>, double>;

template <class L>
struct LikelihoodOutcome : OutcomeOf<likelihood_traits<L>> {};

/// Such traits are refused. This keeps their user's calls from adding errors of their own.
template <LacksOutcomeType L>
struct LikelihoodOutcome<L> {
  using type = SampleResult<L>;
};

template <class L>
using OutcomeOfLikelihood = typename LikelihoodOutcome<L>::type;

template <class L, class T = double>
concept HasLogDensity = requires(const L& likelihood, const OutcomeOfLikelihood<L>& y,
                                 const ForwardState<L, T>& state, const Point& x) {
  { call_member(CallOwnDensity{}, {}, likelihood, y, state, x) } -> std::same_as<T>;
};

template <class L>
concept HasSample =
    requires(const L& likelihood, const ForwardState<L>& state, const Point& x, Rng& rng) {
      {
        call_member(kCallSample, {}, likelihood, state, x, rng)
      } -> std::convertible_to<OutcomeOfLikelihood<L>>;
    };

struct UncopyableRng : Rng {
  UncopyableRng(const UncopyableRng&) = delete;
};

/// A `sample` that takes a copy of the generator would draw the same noise every time. Braces can
/// make a plain `Rng` from a constant one, and a copy of a deduced type fails for UncopyableRng.
template <class L>
concept CopiesGenerator =
    requires(const L& likelihood, const ForwardState<L>& state, const Point& x, const Rng& rng) {
      likelihood_traits<L>::sample(likelihood, state, x, {rng});
    } ||
    requires(const L& likelihood, const ForwardState<L>& state, const Point& x, const Rng& rng) {
      likelihood_traits<L>::sample(likelihood, state, x, {rng}, Fidelity{});
    } ||
    !requires(const L& likelihood, const ForwardState<L>& state, const Point& x,
              UncopyableRng& rng) { call_member(kCallSample, {}, likelihood, state, x, rng); };

/// A number, or a list of them such as an array or a vector.
template <class Y>
concept NumericOutcome = std::is_arithmetic_v<Y> ||
                         (std::is_arithmetic_v<typename Y::value_type> && requires(const Y& y) {
                           y[0];
                           std::ssize(y);
                         });

/// Traits with `sample` alone.
template <class L>
concept Simulator = HasSample<L> && requires { &NameProbe<L>::log_density; } &&
                    NumericOutcome<OutcomeOfLikelihood<L>>;

template <class L>
concept ListsOutcomes = requires(const L& likelihood, const Point& x) {
  {
    likelihood_traits<L>::outcomes(likelihood, x)
  } -> std::same_as<std::vector<OutcomeOfLikelihood<L>>>;
};

template <class L>
concept CountsOutcomes =
    likelihood_traits<L>::kCounts && std::is_arithmetic_v<OutcomeOfLikelihood<L>>;

template <class L>
concept ChecksOutcomes = requires(const L& likelihood, const OutcomeOfLikelihood<L>& y) {
  likelihood_traits<L>::check_outcome(likelihood, y);
};

template <class L>
concept KnownToAgree = likelihood_traits<L>::kChecked;

/// Marks a likelihood whose outcome is its state plus noise that is alike at every design.
struct AddedNoise {};

template <class L>
concept AddsNoise = std::same_as<decltype(likelihood_traits<L>::kNoise), const AddedNoise>;

/// Whether the distribution of a reading depends on its instrument.
template <class L>
concept DependsOnFidelity =
    TakesFidelity<decltype(kCallForward), const L&, const Vector<double>&, const Point&> ||
    TakesFidelity<CallOwnDensity, const L&, const OutcomeOfLikelihood<L>&, const ForwardState<L>&,
                  const Point&> ||
    TakesFidelity<decltype(kCallSample), const L&, const ForwardState<L>&, const Point&, Rng&>;

}  // namespace detail

/// A type with fitting likelihood_traits.
template <class L>
concept Likelihood = std::copy_constructible<L> && detail::HasSample<L> &&
                     (detail::HasLogDensity<L> || detail::Simulator<L>) &&
                     !detail::LacksOutcomeType<L> && !detail::CopiesGenerator<L>;

/// A likelihood that derivatives can pass through.
template <class L>
concept DifferentiableLikelihood = Likelihood<L> && detail::HasLogDensity<L, Jet>;

}  // namespace mfed
