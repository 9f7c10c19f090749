/// @file
/// A study file as plain data. A parameter that the file leaves out has no value.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace cli {

inline constexpr std::uint64_t kMaxStudyBytes = std::uint64_t{1} << 20U;
inline constexpr std::size_t kMaxInputs = 1000;
inline constexpr std::size_t kMaxFidelities = 100;

/// The column of the observations that names the instrument.
inline constexpr const char* kFidelityColumn = "fidelity";

struct FidelitySpec {
  std::string name{};
  std::optional<double> zeta{};
  std::variant<double, std::string> cost{};  ///< A number, or a column of the candidates.
};

struct GpSpec {
  std::string kernel = "matern52";
  std::optional<std::vector<double>> lengthscale{};  ///< One for all inputs, or one for each.
  std::optional<double> variance{};
  std::optional<double> noise_variance{};
  std::optional<double> mean{};
};

struct LinearSpec {
  std::optional<double> prior_variance{};
  std::optional<double> noise_variance{};
  bool intercept = true;
};

using ModelSpec = std::variant<GpSpec, LinearSpec>;

/// The paths are ready to open.
struct Study {
  std::filesystem::path file{};
  std::vector<std::string> inputs{};
  std::string output{};
  std::optional<std::string> id{};  ///< The column that names the candidates.
  std::filesystem::path candidates{};
  std::optional<std::filesystem::path> observations{};
  std::vector<FidelitySpec> fidelities{};
  ModelSpec model{};
  bool repeats = true;
  std::uint64_t seed = 0;
};

/// @throws mfed::InputError naming the file, and the key or the line.
Study read_study(const std::filesystem::path& file);

/// Throws an InputError that asks for the parameter at `key`, such as `model.variance`.
[[noreturn]] void reject_left_out(const Study& study, const std::string& key);

/// The value of a parameter that cannot be left out.
template <class T>
T given(const std::optional<T>& parameter, const Study& study, const std::string& key) {
  if (!parameter) {
    reject_left_out(study, key);
  }
  return *parameter;
}

/// The names of the kernels, in the order of mfed::KernelShape.
inline std::vector<std::string> kernel_names() {
  return {"squared_exponential", "matern12", "matern32", "matern52"};
}

}  // namespace cli
