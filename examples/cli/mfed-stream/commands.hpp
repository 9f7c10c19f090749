/// @file
/// The commands, and their arguments as the user gave them.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

namespace stream {

/// Where results and progress are printed.
struct Console {
  std::ostream& results;
  std::ostream& messages;
};

struct TrainArguments {
  std::string source{};
  std::string labels{};
  std::string lengths{};
  std::string target{};
  std::string target_lengths{};
  std::string out{};
  std::string method{};                 ///< Empty for the default.
  std::vector<std::string> settings{};  ///< For `Recipe::set`.
  bool resume = false;
};

struct PredictArguments {
  std::string model{};
  std::string frames{};
  std::string out{};
  std::string lengths{};
  std::string disagreement{};
  std::string misfit{};
  std::string domain = "target";
  bool no_filter = false;
};

/// What `experiment` and `labelling` share.
struct TaskArguments {
  std::string name{};
  std::string data{};
  std::string out{};
  std::vector<std::uint64_t> seeds{};
  std::vector<std::string> settings{};
};

struct ExperimentArguments : TaskArguments {
  /// Each is a method, then any settings after colons.
  std::vector<std::string> methods{"ecbnn", "no-filter", "paper",        "source-only",
                                   "dann",  "fine-tune", "adda",         "cida",
                                   "dsan",  "eda",       "running-norm", "t3a"};
  bool crop = false;
};

struct LabellingArguments : TaskArguments {
  std::string method = "ecbnn";
  std::vector<std::string> models{};        ///< None, one for all seeds, or one for each.
  std::pair<double, double> cheap{0.3, 1};  ///< The share of wrong answers, and the cost.
  std::pair<double, double> expensive{0.02, 5};
  double budget = 500;
};

void train(const TrainArguments& arguments, const Console& console);
void predict(const PredictArguments& arguments, const Console& console);
void experiment(const ExperimentArguments& arguments, const Console& console);
void labelling(const LabellingArguments& arguments, const Console& console);

}  // namespace stream
