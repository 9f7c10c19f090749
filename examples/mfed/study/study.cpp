/// @file
/// The keys of a study file.
#include "mfed/study/study.hpp"

#include <algorithm>
#include <set>

#include "mfed/core/error.hpp"
#include "mfed/study/json_node.hpp"
#include "support/read/names.hpp"
#include "support/read/text.hpp"

namespace cli {
namespace {

std::optional<double> positive_at(const JsonNode& parent, const std::string& key) {
  const auto node = parent.find(key);
  return node ? std::optional(node->positive()) : std::nullopt;
}

/// A name that is not among `taken`, to which it is added.
std::string new_name(const JsonNode& node, std::set<std::string>& taken) {
  std::string name(support::trim(node.text()));
  if (!taken.insert(name).second) {
    node.reject("that name is already in use");
  }
  return name;
}

/// A study written on Windows may separate folders with backslashes.
std::filesystem::path path_beside(const std::filesystem::path& study, const JsonNode& node) {
  std::string name = node.text();
  std::error_code ignored;
  if (!std::filesystem::exists(study.parent_path() / name, ignored)) {
    std::ranges::replace(name, '\\', '/');
  }
  return study.parent_path() / name;
}

FidelitySpec parse_fidelity(const JsonNode& node, std::set<std::string>& names) {
  node.allow_keys({"name", "zeta", "cost", "biased"});
  FidelitySpec fidelity{.name = new_name(node.at("name"), names)};
  if (const auto zeta = node.find("zeta")) {
    fidelity.zeta = zeta->number();
    if (fidelity.zeta <= 0 || fidelity.zeta > 1) {
      zeta->reject("it must be above 0 and at most 1");
    }
  }
  if (const JsonNode cost = node.at("cost"); cost.is_text()) {
    fidelity.cost = cost.text();
  } else {
    fidelity.cost = cost.positive();
  }
  if (const auto biased = node.find("biased"); biased && biased->boolean()) {
    biased->reject("this version has no model of bias");
  }
  return fidelity;
}

std::vector<double> parse_lengthscale(const JsonNode& node, std::size_t inputs) {
  std::vector<double> scales;
  for (const JsonNode& scale : node.is_list() ? node.items(kMaxInputs) : std::vector{node}) {
    scales.push_back(scale.positive());
  }
  if (scales.size() != 1 && scales.size() != inputs) {
    node.reject(mfed::detail::concat("give one number, or one for each input (", inputs, ")"));
  }
  return scales;
}

GpSpec parse_gp(const JsonNode& node, std::size_t inputs) {
  node.allow_keys({"type", "kernel", "lengthscale", "variance", "noise_variance", "mean"});
  GpSpec spec{.variance = positive_at(node, "variance"),
              .noise_variance = positive_at(node, "noise_variance")};
  if (const auto kernel = node.find("kernel")) {
    spec.kernel = kernel->choice(kernel_names());
  }
  if (const auto lengthscale = node.find("lengthscale")) {
    spec.lengthscale = parse_lengthscale(*lengthscale, inputs);
  }
  if (const auto mean = node.find("mean")) {
    spec.mean = mean->number();
  }
  return spec;
}

LinearSpec parse_linear(const JsonNode& node) {
  node.allow_keys({"type", "prior_variance", "noise_variance", "intercept"});
  const auto intercept = node.find("intercept");
  return {.prior_variance = positive_at(node, "prior_variance"),
          .noise_variance = positive_at(node, "noise_variance"),
          .intercept = !intercept || intercept->boolean()};
}

ModelSpec parse_model(const JsonNode& node, std::size_t inputs) {
  const auto type = node.find("type");
  if (type && type->choice({"gp", "linear"}) == "linear") {
    return parse_linear(node);
  }
  return parse_gp(node, inputs);
}

void parse_columns(const JsonNode& root, Study& study) {
  std::set<std::string> names{kFidelityColumn};
  for (const JsonNode& input : root.at("inputs").items(kMaxInputs)) {
    study.inputs.push_back(new_name(input, names));
  }
  study.output = new_name(root.at("output"), names);
  if (const auto id = root.find("id")) {
    study.id = new_name(*id, names);
  }
}

}  // namespace

Study read_study(const std::filesystem::path& file) {
  const JsonNode root = JsonNode::parse(support::read_text(file, kMaxStudyBytes), file.string());
  if (const auto version = root.find("version"); version && version->number() != 1) {
    version->reject("this program reads version 1");
  }
  root.allow_keys({"version", "inputs", "output", "id", "candidates", "observations", "fidelities",
                   "model", "repeats", "criterion", "seed"});
  Study study{.file = file};
  parse_columns(root, study);
  study.candidates = path_beside(file, root.at("candidates"));
  if (const auto observations = root.find("observations")) {
    study.observations = path_beside(file, *observations);
  }
  std::set<std::string> names;
  for (const JsonNode& fidelity : root.at("fidelities").items(kMaxFidelities)) {
    study.fidelities.push_back(parse_fidelity(fidelity, names));
  }
  if (const auto model = root.find("model")) {
    study.model = parse_model(*model, study.inputs.size());
  }
  if (const auto repeats = root.find("repeats")) {
    study.repeats = repeats->boolean();
  }
  if (const auto criterion = root.find("criterion")) {
    static_cast<void>(criterion->choice({"gain"}));
  }
  if (const auto seed = root.find("seed")) {
    study.seed = seed->whole();
  }
  return study;
}

void reject_left_out(const Study& study, const std::string& key) {
  mfed::detail::reject(study.file.string(), ": give a value for \"", key,
                       "\"; this version does not fit parameters that are left out");
}

}  // namespace cli
