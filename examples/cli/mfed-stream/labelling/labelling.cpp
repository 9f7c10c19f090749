#include <algorithm>
#include <filesystem>
#include <ostream>

#include "mfed-stream/commands.hpp"
#include "mfed-stream/labelling/trials.hpp"
#include "mfed-stream/recipe.hpp"
#include "mfed/io/ecbnn.hpp"
#include "support/common.hpp"

namespace stream {
namespace {

LabellingSetup checked_setup(const LabellingArguments& arguments) {
  const LabellingSetup setup{{{{"cheap", arguments.cheap.first, arguments.cheap.second},
                               {"dear", arguments.expensive.first, arguments.expensive.second}}},
                             arguments.budget};
  support::check_positive(setup.budget, "--budget");
  for (const SimulatedAnnotator& annotator : setup.annotators) {
    support::check_within("the share of wrong answers in --" + annotator.name, annotator.wrong, 0,
                          1);
    support::check_positive(annotator.cost, "the cost in --", annotator.name);
  }
  return setup;
}

Index classes_of(const ecbnn::Sequences& data) {
  Index largest = 0;
  for (Index i = 0; i < data.count * data.length; ++i) {
    largest = std::max(largest, data.label(i / data.length, i % data.length));
  }
  return largest + 1;
}

std::vector<ecbnn::Model<>> load_models(const std::vector<std::string>& paths, const Task& task) {
  std::vector<ecbnn::Model<>> models;
  for (const std::string& path : paths) {
    const ecbnn::Model<>& model = models.emplace_back(ecbnn::load_model(path));
    validate(task.training[0].target.part(1, 0, 1), "the experiment", model.architecture().frame);
    if (const Index classes = classes_of(task.training[0].source);
        model.architecture().classes != classes) {
      support::reject(path, " has ", model.architecture().classes,
                      " classes, but the experiment has ", classes);
    }
  }
  return models;
}

}  // namespace

void labelling(const LabellingArguments& arguments, const Console& console) {
  const LabellingSetup setup = checked_setup(arguments);
  const std::vector<std::uint64_t>& seeds = arguments.seeds;
  if (arguments.models.size() > 1 && arguments.models.size() != seeds.size()) {
    support::reject("there are ", arguments.models.size(), " models for ", seeds.size(),
                    " seeds; give one, or one for each");
  }
  if (!arguments.models.empty() && !arguments.settings.empty()) {
    support::reject("with --models nothing is trained, so no setting applies");
  }
  const Task task = load_task(arguments.name, arguments.data);
  Recipe recipe{task.architecture, task.options};
  recipe.architecture.method = ecbnn::method_named(arguments.method);
  recipe.set(arguments.settings);
  std::vector<ecbnn::Model<>> models = load_models(arguments.models, task);
  const std::filesystem::path folder = make_folder(arguments.out, arguments.name + "-labelling");
  std::vector<SeedTrials> trials;
  for (const std::uint64_t seed : seeds) {
    console.messages << "seed " << seed << '\n';
    if (arguments.models.empty()) {
      recipe.options.seed = seed;
      models.push_back(
          recipe.train(task.training[0].source, task.training[0].target, console.messages).model);
      ecbnn::save(models.back(), folder / support::concat("model-", seed, ".ecbnn"));
    }
    trials.push_back(run_trials(task, models[trials.size() % models.size()], setup, seed));
  }
  report_trials(task.title, setup, trials, folder, console.results);
}

}  // namespace stream
