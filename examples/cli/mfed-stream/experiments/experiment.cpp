#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <ostream>
#include <sstream>

#include "mfed-stream/commands.hpp"
#include "mfed-stream/experiments/results.hpp"
#include "mfed-stream/recipe.hpp"
#include "mfed/ecbnn/stream/tuned_stream.hpp"
#include "mfed/io/atomic_write.hpp"

namespace stream {
namespace {

/// Fine-tuning is slow, so it is scored on at most this many sequences, spread over each test set.
constexpr Index kTunedSequences = 250;

/// One entry of --methods.
struct MethodSetup {
  Recipe recipe;
  bool tuned = false;  ///< DANN's model, fine-tuned on each test sequence.
  bool filter = true;
};

MethodSetup parse_method(const std::string& name, const Task& task,
                         std::vector<std::string> settings) {
  std::istringstream words(name);
  std::string method;
  std::getline(words, method, ':');
  for (std::string word; std::getline(words, word, ':');) {
    settings.push_back(word);
  }
  MethodSetup setup{
      {task.architecture, task.options}, method == "fine-tune", method != "no-filter"};
  setup.recipe.architecture.method = setup.tuned     ? ecbnn::Method::dann
                                     : !setup.filter ? ecbnn::Method::ecbnn
                                                     : ecbnn::method_named(method);
  setup.recipe.set(settings);
  return setup;
}

/// Trains each model once, though several methods may use it.
class TrainedModels {
 public:
  ecbnn::Checkpoint<> get(Recipe recipe, const TrainingSet& data, std::ostream& messages) {
    const ecbnn::Architecture asked = recipe.architecture;
    if (asked.method == ecbnn::Method::running_norm || asked.method == ecbnn::Method::t3a) {
      recipe.architecture.method = ecbnn::Method::source_only;
      recipe.architecture.pace = 1;
    }
    const std::pair key(&data, recipe.describe());
    if (!trained_.contains(key)) {
      trained_.emplace(key, recipe.train(data.source, data.target, messages));
    }
    ecbnn::Checkpoint<> result = trained_.at(key);
    if (ecbnn::Architecture own = result.model.architecture(); own.method != asked.method) {
      own.method = asked.method;
      own.pace = asked.pace;
      ecbnn::Model<> model(own, result.model.scaling());
      model.parameters() = result.model.parameters();
      result.model = model;
    }
    return result;
  }

 private:
  std::map<std::pair<const TrainingSet*, std::vector<std::string>>, ecbnn::Checkpoint<>> trained_;
};

ecbnn::Accuracy score(const ecbnn::Model<>& model, const TestSet& test, const MethodSetup& setup) {
  if (setup.tuned) {
    ecbnn::TunedStream<> live(model,
                              {.rate = ecbnn::TuningOptions().rate * model.architecture().pace,
                               .stream = {.domain = test.domain}});
    return accuracy(live, thinned(test.data, kTunedSequences));
  }
  ecbnn::Stream<> live(model, {.domain = test.domain, .filter = setup.filter});
  return accuracy(live, test.data);
}

/// `trained` has a model for each of the task's training sets.
Run measure(const Task& task, const std::vector<ecbnn::Checkpoint<>>& trained,
            const MethodSetup& setup) {
  Run run{trained.front().options.seed, trained.front().seconds()};
  for (const TestSet& test : task.tests) {
    const ecbnn::Accuracy result = score(trained[test.training].model, test, setup);
    const double frames =
        std::accumulate(result.by_time.begin() + test.skipped, result.by_time.end(), 0.0) /
        static_cast<double>(test.data.length - test.skipped);
    run.scores.push_back(100 * (task.voting ? result.sequences : frames));
    run.by_time.push_back(result.by_time);
  }
  ecbnn::Stream<> live(trained.front().model, {.filter = false});
  run.activity = activity(live, thinned(task.tests[1].data, 200));
  return run;
}

void write_report(const std::string& name, const Task& task, const std::vector<Variant>& variants,
                  const std::filesystem::path& folder, std::ostream& results) {
  support::Report report(task.title);
  results << task.title << '\n' << task.note << '\n';
  report.note(task.note);
  show("Accuracy in % at the final step: the median over seeds, with the range",
       summary_table(task, variants), report, results);
  show("What the Bayesian layer does on the target", activity_table(variants), report, results);
  const auto draw = [&](const std::string& file, const support::Figure& figure) {
    figure.save(folder / (file + ".svg"));
    report.figure(figure);
  };
  report.heading("Plots");
  draw("frames", accuracy_by_frame(task, variants));
  const auto first =
      std::ranges::find_if(variants, [](const Variant& v) { return v.model.has_value(); });
  if (name == "circle") {
    draw("history", accuracy_by_history(task, variants));
    draw("boundaries", decision_boundaries(variants));
  } else if (first != variants.end() && task.training.size() == 1) {
    draw("features", projected_features(task, *first));
  }
  report.heading("Every run").table(run_table(task, variants)).save(folder / "report.html");
  results << "\nThe tables and plots are in " << (folder / "report.html").string() << ".\n";
}

}  // namespace

void experiment(const ExperimentArguments& arguments, const Console& console) {
  for (const std::string& name : arguments.methods) {
    parse_method(name, {}, arguments.settings);  // A mistake is reported before any data are read.
  }
  const Task task = load_task(arguments.name, arguments.data, arguments.crop);
  const std::filesystem::path folder = make_folder(arguments.out, arguments.name + "-results");
  TrainedModels models;
  std::vector<Variant> variants;
  for (const std::string& name : arguments.methods) {
    MethodSetup setup = parse_method(name, task, arguments.settings);
    Variant& variant = variants.emplace_back(Variant{name});
    for (const std::uint64_t seed : arguments.seeds) {
      console.messages << name << ", seed " << seed << '\n';
      setup.recipe.options.seed = seed;
      std::vector<ecbnn::Checkpoint<>> trained;
      trained.reserve(task.training.size());
      for (const TrainingSet& data : task.training) {
        trained.push_back(models.get(setup.recipe, data, console.messages));
      }
      variant.runs.push_back(measure(task, trained, setup));
      if (!variant.model && !setup.tuned && setup.filter) {
        variant.model = trained.front().model;
      }
      mfed::atomic_write(folder / "runs.csv", csv_text(run_table(task, variants)));
    }
  }
  write_report(arguments.name, task, variants, folder, console.results);
}

}  // namespace stream
