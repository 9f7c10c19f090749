#include "mfed-stream/program.hpp"

#include "mfed-stream/commands.hpp"
#include "support/program.hpp"

namespace stream {
namespace {

using support::add_list;

std::string not_empty(const std::string& path) {
  return path.empty() ? "it must name a file" : "";
}

/// `--NAME VALUE`, as another spelling of `--set NAME=VALUE`.
void add_setting(CLI::App& command, std::vector<std::string>& settings, const std::string& name,
                 const std::string& help) {
  command
      .add_option_function<std::string>(
          "--" + name,
          [&settings, name](const std::string& text) { settings.push_back(name + "=" + text); },
          help)
      ->type_name("NUMBER");
}

void add_settings(CLI::App& command, std::vector<std::string>& settings) {
  command.add_flag_callback(
      "--self-train", [&settings] { settings.emplace_back("self-train"); },
      "Let each target sequence's first frame teach its later ones. Needs one class to a sequence");
  add_setting(command, settings, "steps", "The length of training");
  add_setting(command, settings, "minutes",
              "A time limit for training, to which the schedule shrinks");
  command
      .add_option_function<std::vector<std::string>>(
          "--set",
          [&settings](const auto& more) {
            settings.insert(settings.end(), more.begin(), more.end());
          },
          "Any other setting, such as particles=8 or pfde=0; docs/ecbnn.md lists them")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_train(CLI::App& app, TrainArguments& given, const Console& console) {
  CLI::App& command =
      *app.add_subcommand("train", "Train on a labelled source and an unlabelled target");
  command
      .add_option("--source", given.source,
                  "An array of sequences x frames x features, or of sequences x frames x height x "
                  "width, or a CSV file with a row for each frame and a column \"sequence\"")
      ->required();
  command.add_option("--labels", given.labels,
                     "The source's classes from 0, by sequence or by frame (default: those in the "
                     "source's own table or .npz file)");
  command.add_option("--lengths", given.lengths,
                     "The length of each source sequence, if they differ");
  command.add_option("--target", given.target, "Sequences from the drifting domain")->required();
  command.add_option("--target-lengths", given.target_lengths, "The same lengths for the target");
  command.add_option("--out", given.out, "The model, and until then the checkpoint")
      ->required()
      ->check(not_empty);
  command.add_option(
      "--method", given.method,
      "ecbnn (the default), paper, source-only, dann, adda, cida, dsan, eda, running-norm or t3a");
  add_setting(command, given.settings, "seed", "Fixes all randomness (default 0)");
  add_settings(command, given.settings);
  command.add_flag("--resume", given.resume, "Go on from the checkpoint at --out");
  command.callback([&] { train(given, console); });
}

void add_predict(CLI::App& app, PredictArguments& given, const Console& console) {
  CLI::App& command =
      *app.add_subcommand("predict", "Run each sequence through a model as a stream");
  command.add_option("model", given.model, "A file from train")->required();
  command.add_option("frames", given.frames, "Sequences, as for train")->required();
  command.add_option("--out", given.out, "A .npy file: sequences x frames x classes")
      ->required()
      ->check(not_empty);
  command.add_option("--disagreement", given.disagreement,
                     "Also write the particles' disagreement in nats: sequences x frames");
  command.add_option("--misfit", given.misfit,
                     "Also write each frame's misfit; above 1 the stream has lost track");
  command.add_option("--lengths", given.lengths, "The length of each sequence, if they differ");
  command.add_flag("--no-filter", given.no_filter, "Use the encoder alone");
  command.add_option("--domain", given.domain, "Where the frames are from")
      ->check(CLI::IsMember({"source", "target"}));
  command.callback([&] { predict(given, console); });
}

/// A command that runs one of the tasks, and writes to the folder NAME-`suffix`.
CLI::App& add_task_command(CLI::App& app, const char* name, const char* help, TaskArguments& given,
                           const std::string& suffix) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("name", given.name)
      ->required()
      ->check(CLI::IsMember({"circle", "digits", "views", "drift", "gaussians"}));
  command.add_option("--data", given.data, "The folder of data, for digits, views and drift");
  command.add_option("--out", given.out, "The folder for results (default: NAME-" + suffix + ")");
  add_list(command, "--seeds", given.seeds, "Such as 1,2,3 (default: 1, or for labelling 1 to 5)");
  add_settings(command, given.settings);
  return command;
}

void add_experiment(CLI::App& app, ExperimentArguments& given, const Console& console) {
  given.seeds = {1};
  CLI::App& command = add_task_command(
      app, "experiment", "Compare the methods on a drifting stream", given, "results");
  add_list(command, "--methods", given.methods,
           "Such as dann,fine-tune,ecbnn:pfde=0:particles=8 (default: every method)");
  command.add_flag("--crop", given.crop,
                   "For digits: cut off MNIST's margin, which makes the task easier");
  command.callback([&] { experiment(given, console); });
}

void add_labelling(CLI::App& app, LabellingArguments& given, const Console& console) {
  given.seeds = {1, 2, 3, 4, 5};
  CLI::App& command = add_task_command(
      app, "labelling", "Buy labels from simulated annotators, and measure accuracy against spend",
      given, "labelling");
  add_list(command, "--models", given.models, "Trained models: one, or one for each seed");
  command.add_option("--method", given.method, "What to train (default: ecbnn)");
  command.add_option("--budget", given.budget, "What each strategy may spend (default: 500)");
  command.add_option("--cheap", given.cheap, "The cheap annotator (default: 0.3,1)")
      ->delimiter(',')
      ->type_name("WRONG,COST");
  command.add_option("--dear", given.expensive, "The expensive annotator (default: 0.02,5)")
      ->delimiter(',')
      ->type_name("WRONG,COST");
  command.callback([&] { labelling(given, console); });
}

int parse_and_run(const std::vector<std::string>& arguments, const Console& console) {
  CLI::App app("Classifies a drifting stream, adapting with no training at test time.",
               "mfed-stream");
  TrainArguments training;
  PredictArguments prediction;
  ExperimentArguments study;
  LabellingArguments labels;
  add_train(app, training, console);
  add_predict(app, prediction, console);
  add_experiment(app, study, console);
  add_labelling(app, labels, console);
  app.set_version_flag("--version", "mfed-stream 0.1.0");
  app.require_subcommand(1);
  app.footer(
      "Start with:\n  mfed-stream experiment circle\nEach command has its own --help. "
      "Exit status: 0 done, 2 bad input or usage, 1 anything else.");
  return support::run_command(app, arguments, console.results, console.messages);
}

}  // namespace

int run(const std::vector<std::string>& arguments, std::ostream& results, std::ostream& messages) {
  return support::exit_status("mfed-stream", messages,
                              [&] { return parse_and_run(arguments, {results, messages}); });
}

}  // namespace stream
