/// @file
/// The command line, and the exit status.
#include "mfed/program.hpp"

#include <ostream>

#include "mfed/commands/commands.hpp"
#include "mfed/io/atomic_write.hpp"
#include "mfed/study/study.hpp"
#include "support/common.hpp"
#include "support/program.hpp"
#include "support/read/names.hpp"
#include "support/read/number.hpp"

namespace cli {
namespace {

constexpr const char* kProgramVersion = "mfed 0.1.0";

/// What the parser fills in.
struct Arguments {
  std::string path{};
  std::optional<std::filesystem::path> at{};
  Limits limits{};
  InitArguments init{};
  mfed::ReplayOptions replay{};
  SlicesArguments slices{};
  Output output{};
};

template <class Target>
void add_whole(CLI::App& command, const std::string& name, Target& target,
               const std::string& help) {
  const auto read = [name, &target](const std::string& text) {
    target = support::read_whole<std::int64_t>(name, text);
  };
  command.add_option_function<std::string>(name, read, help)->type_name("N");
}

template <class Target>
CLI::Option* add_number(CLI::App& command, const std::string& name, Target& target,
                        const std::string& help) {
  const auto read = [name, &target](const std::string& text) {
    const double value = support::read_c_number(text).value_or(-1);
    if (value < 0) {
      support::reject(name, " is ", support::in_quotes(text),
                      "; it must be a finite number that is not negative");
    }
    target = value;
  };
  return command.add_option_function<std::string>(name, read, help)->type_name("X");
}

/// An option that leaves `target` empty only if it is not given.
template <class Text>
CLI::Option* add_text(CLI::App& command, const std::string& name, std::optional<Text>& target,
                      const std::string& help) {
  return command.add_option_function<std::string>(
      name, [&target](const std::string& text) { target = text; }, help);
}

/// A file that cannot be written is refused at once, before the work that would fill it.
CLI::Option* add_written(CLI::App& command, const std::string& name,
                         std::optional<std::filesystem::path>& target, const std::string& help) {
  const auto read = [&target](const std::string& text) {
    mfed::check_writable(text);
    target = text;
  };
  return command.add_option_function<std::string>(name, read, help);
}

void add_limits(CLI::App& command, Limits& limits, const std::string& count_help) {
  add_whole(command, "--count", limits.count, count_help);
  add_number(command, "--budget", limits.budget,
             "What may still be spent, in the unit of the costs");
}

void add_output(CLI::App& command, Output& output) {
  const auto set_format = [&output](const std::string& name) {
    output.format = name == "json" ? Format::json : name == "csv" ? Format::csv : Format::table;
  };
  command.add_option_function<std::string>("--format", set_format, "Of the results [table]")
      ->check(CLI::IsMember({"table", "csv", "json"}).description(""))
      ->type_name("table|csv|json");
  add_written(command, "--report", output.report, "Also write a page with plots")
      ->type_name("FILE.html");
}

CLI::App& add_study_command(CLI::App& app, Arguments& given, const std::string& name,
                            const std::string& help) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("STUDY", given.path, "The study's JSON file, or the folder of study.json")
      ->required()
      ->type_name("");
  add_output(command, given.output);
  return command;
}

void add_slices_command(CLI::App& app, Arguments& given) {
  SlicesArguments& slices = given.slices;
  CLI::App& command = *app.add_subcommand("slices", "Choose cross-sections of a tissue");
  command
      .add_option("DATA", given.path,
                  "A Visium or Xenium folder, an .h5ad file, or a table with a row per spot")
      ->required()
      ->type_name("");
  const auto add_repeated = [&](const char* name, auto& list, const char* type, const char* help) {
    const auto take = [&list](const std::string& text) { list.emplace_back(text); };
    return support::add_repeated(command, name, take, help)->type_name(type);
  };
  CLI::Option* const value =
      add_repeated("--value", slices.values, "NAME", "A gene or column to map; repeat for more");
  support::add_list(command, "--coordinates", slices.coordinates,
                    "A table's columns [x,y,z or the like]")
      ->type_name("A,B[,C]");
  command.add_option("--sample", slices.sample, "Which section, if the files hold several")
      ->type_name("NAME");
  command.add_flag("--raw", slices.raw, "Do not log-normalise counts");
  CLI::Option* const image =
      add_text(command, "--image", slices.image, "The stained section [the data's own]")
          ->type_name("FILE");
  command.add_flag("--no-image", slices.no_image, "Use no image")->excludes(image);
  add_text(command, "--neighbour", slices.neighbour, "A measured section, aligned to this one")
      ->needs(value)
      ->type_name("DATA");
  add_repeated("--after", slices.after, "PLAN.json",
               "The JSON of an earlier round; repeat for more");
  add_limits(command, slices.limits, "The most new cuts [5, or no limit with --budget]");
  add_text(command, "--criterion", slices.criterion,
           "[variance, or gain with --kernel or --lengthscale]")
      ->check(CLI::IsMember({"variance", "gain"}).description(""))
      ->type_name("variance|gain");
  command.add_flag("--parallel", slices.parallel, "Give all cuts one direction");
  add_repeated("--technology", slices.technologies, "NAME:ZETA[:PER_CUT:PER_SPOT]",
               "A way to read a slice; repeat for more [zeta 0.5, 0.6, ..., 1]");
  add_repeated("--spot-size", slices.spot_sizes, "NAME:SIZE",
               "A technology reads averages over this size, in coordinate units");
  add_number(command, "--cost-per-cut", slices.cost_per_cut,
             "Unless a technology has its own [50]");
  add_number(command, "--cost-per-spot", slices.cost_per_spot, "For each reading [1]");
  add_text(command, "--kernel", slices.kernel,
           "matern12, matern32, matern52 or squared_exponential [matern32 for variance]")
      ->check(CLI::IsMember(kernel_names()).description(""))
      ->type_name("NAME");
  add_number(command, "--lengthscale", slices.lengthscale, "In coordinate units [fitted]");
  add_number(command, "--noise-variance", slices.noise_variance,
             "Where the signal's is 1 [fitted]");
  add_number(command, "--thickness", slices.thickness, "In coordinate units [1 spot spacing]");
  add_whole(command, "--candidates", slices.candidates,
            "About how many slices to choose among [3000]");
  command.add_flag("--fragments", slices.fragments, "Keep each cut within one piece of the tissue");
  add_whole(command, "--seed", slices.seed, "For subsampling and the random comparison [0]");
  add_output(command, given.output);
  add_written(command, "--map", given.output.map, "Also write each gene's estimate at each spot")
      ->needs(value)
      ->type_name("FILE.csv");
  command.footer("Example:\n  mfed slices outs --value Pcp2 --count 5 --report pcp2.html");
  command.callback([&given] {
    given.slices.data = given.path;
    std::erase(given.slices.values, "");
    slices_command(given.slices, given.output);
  });
}

void add_init_command(CLI::App& app, Arguments& given) {
  InitArguments& init = given.init;
  CLI::App& command = *app.add_subcommand("init", "Write a starter study that runs as it is");
  command.add_option("DIR", given.path, "Where to put it; no file is overwritten")
      ->required()
      ->type_name("");
  CLI::Option* const from =
      add_text(command, "--from", init.table, "Your table, with a design a row [generated data]")
          ->type_name("TABLE");
  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* help) {
    support::add_list(command, name, list, help)->needs(from)->type_name("A,B,...");
  };
  add_list("--inputs", init.inputs, "The columns that describe a design [guessed]");
  add_list("--outputs,--output", init.outputs,
           "A column for each instrument, the truest LAST; new names start empty [guessed]");
  add_list("--responses", init.responses,
           "Instead, a column for each quantity that one experiment measures. Add :minimum, "
           ":at_least=X, :at_most=X or :target=X to a name [maximum]");
  add_list("--costs,--cost", init.costs, "A number or a column for each output [guessed]");
  add_text(command, "--id", init.id, "The column that names the rows [guessed]")
      ->needs(from)
      ->type_name("NAME");
  command
      .add_option("--criterion", init.criterion, "variance, integral, maximum, minimum or [gain]")
      ->check(CLI::IsMember(goal_names()).description(""))
      ->needs(from)
      ->type_name("NAME");
  command.callback([&given] { init_command(given.path, given.init, given.output); });
}

void add_replay_command(CLI::App& app, Arguments& given) {
  mfed::ReplayOptions& replay = given.replay;
  CLI::App& command = add_study_command(
      app, given, "replay", "Compare strategies on a table where everything was measured");
  add_number(command, "--budget", replay.budget, "What each strategy spends after its starts")
      ->required();
  add_whole(command, "--seeds", replay.seeds, "How often to repeat the comparison [10]");
  add_whole(command, "--rounds", replay.rounds,
            "Equal parts of the budget, with a fit before each [4]");
  add_whole(command, "--starts", replay.starts,
            "Random candidates to begin with, on every instrument [3]");
  command.footer("Each fidelity names its readings among the candidates' columns with \"column\".");
  command.callback([&given] { replay_command(given.path, given.replay, given.output); });
}

/// A command that fits the study's model once.
CLI::App& add_model_command(CLI::App& app, Arguments& given, const std::string& name,
                            const std::string& help) {
  CLI::App& command = add_study_command(app, given, name, help);
  add_written(command, "--save-model", given.output.model, "Also write the fitted model")
      ->type_name("FILE.json");
  return command;
}

void add_commands(CLI::App& app, Arguments& given) {
  add_init_command(app, given);
  CLI::App& suggest =
      add_model_command(app, given, "suggest", "Choose the next experiment, or a plan of several");
  add_limits(suggest, given.limits, "The most experiments [1, or no limit with --budget]");
  suggest.footer(
      "--format csv prints rows to paste into the observations. There, an empty result means\n"
      "pending, and \"failed\" means never to offer that experiment again.");
  suggest.callback([&given] { suggest_command(given.path, given.limits, given.output); });

  add_model_command(app, given, "score", "Give the gain of every candidate at every fidelity")
      .callback([&given] { score_command(given.path, given.output); });
  CLI::App& predict = add_model_command(
      app, given, "predict", "Give the expected result and its interval at every candidate");
  add_text(predict, "--at", given.at, "Predict at the rows of this table instead")
      ->type_name("TABLE");
  predict.callback([&given] { predict_command(given.path, given.at, given.output); });
  add_replay_command(app, given);
  add_slices_command(app, given);
}

/// The parser would only say that a command is required.
void check_command(CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands([](CLI::App*) { return true; })) {
    names.push_back(command->get_name());
  }
  if (!word.starts_with('-') && std::ranges::find(names, word) == names.end()) {
    support::reject("unknown command ", support::in_quotes(word), support::name_hint(word, names));
  }
}

int parse_and_run(const std::vector<std::string>& arguments, const Output& output) {
  Arguments given{.output = output};
  CLI::App app("Multi-fidelity experimental design: what to measure next, and on which instrument.",
               "mfed");
  app.set_version_flag("--version", kProgramVersion);
  app.require_subcommand(1);
  add_commands(app, given);
  app.footer(
      "Start with:\n  mfed init demo\n  mfed suggest demo/study.json --budget 20 --report "
      "plan.html\n"
      "Each command has its own --help. Exit status: 0 done, 2 bad input or usage, 1 anything "
      "else.");
  if (!arguments.empty()) {
    check_command(app, arguments.front());
  }
  return support::run_command(app, arguments, *output.results, *output.messages);
}

}  // namespace

int run(const std::vector<std::string>& arguments, std::ostream& results, std::ostream& messages,
        bool terminal) {
  return support::exit_status("mfed", messages, [&] {
    return parse_and_run(arguments,
                         {.results = &results, .messages = &messages, .terminal = terminal});
  });
}

}  // namespace cli
