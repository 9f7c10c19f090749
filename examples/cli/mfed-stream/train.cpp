#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <optional>
#include <ostream>
#include <utility>

#include "mfed-stream/commands.hpp"
#include "mfed-stream/data/data.hpp"
#include "mfed-stream/program.hpp"
#include "mfed-stream/recipe.hpp"
#include "mfed/ecbnn/train/trainer.hpp"
#include "mfed/io/ecbnn.hpp"
#include "support/arrays/array.hpp"
#include "support/common.hpp"
#include "support/write/format.hpp"
#include "support/write/outputs.hpp"

namespace stream {
namespace {

/// Prints the progress of training after the first step, every five seconds, and at the end. The
/// losses of a line are means since the line before.
class ProgressPrinter {
 public:
  explicit ProgressPrinter(std::ostream& out) : out_(&out) {}

  /// Returns true, which as the trainer's callback means to go on.
  bool operator()(const mfed::ecbnn::Progress& progress) {
    using mfed::ecbnn::Losses;
    const std::initializer_list<std::pair<const char*, double Losses::*>> terms{
        {"loss", &Losses::total},
        {"label", &Losses::label},
        {"adversarial", &Losses::adversarial},
        {"kl", &Losses::kl},
        {"pfde", &Losses::pfde},
        {"invariance", &Losses::invariance},
        {"self-training", &Losses::self_training},
        {"reconstruction", &Losses::reconstruction}};
    for (const auto& [name, term] : terms) {
      sums_.*term += progress.losses.*term;
    }
    ++count_;
    if (progress.seconds < next_ && progress.step < progress.steps) {
      return true;
    }
    *out_ << "step " << progress.step << '/' << progress.steps;
    for (const auto& [name, term] : terms) {
      if (sums_.*term != 0) {
        *out_ << "  " << name << ' ' << support::format_number(sums_.*term / count_, 3);
      }
    }
    *out_ << "  " << std::lround(progress.seconds_left) << " s left\n" << std::flush;
    sums_ = {};
    count_ = 0;
    next_ = progress.seconds + 5;
    return true;
  }

 private:
  std::ostream* out_;
  mfed::ecbnn::Losses sums_;
  double count_ = 0;
  double next_ = 0;
};

/// While it lives, Ctrl-C or a request to terminate only raises a flag. A second one is obeyed.
class Interruption {
 public:
  Interruption() {
    received = 0;
    interrupt_ = catch_unless_ignored(SIGINT);
    terminate_ = catch_unless_ignored(SIGTERM);
  }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() {
    std::signal(SIGINT, interrupt_);
    std::signal(SIGTERM, terminate_);
  }

  static inline std::atomic<int> received = 0;

 private:
  using Handler = void (*)(int);

  static Handler catch_unless_ignored(int number) {
    const Handler before = std::signal(number, note);
    if (before == SIG_IGN) {
      std::signal(number, SIG_IGN);  // As a background job expects.
    }
    return before;
  }

  static void note(int number) {
    received = number;
    std::signal(number, SIG_DFL);
  }

  Handler interrupt_ = nullptr;
  Handler terminate_ = nullptr;
};

Recipe with_arguments(Recipe recipe, const TrainArguments& arguments) {
  if (!arguments.method.empty()) {
    recipe.architecture.method = mfed::ecbnn::method_named(arguments.method);
  }
  recipe.set(arguments.settings);
  return recipe;
}

/// A checkpoint keeps its own settings, so flags that ask for others are a mistake. Only the time
/// limit may change.
void reconcile(mfed::ecbnn::Checkpoint<>& checkpoint, const TrainArguments& arguments) {
  Recipe saved{checkpoint.model.architecture(), checkpoint.options};
  const Recipe asked = with_arguments(saved, arguments);
  checkpoint.options.minutes = saved.options.minutes = asked.options.minutes;
  const std::vector<std::string> before = saved.describe();
  const std::vector<std::string> now = asked.describe();
  if (const auto [old, wanted] = std::ranges::mismatch(before, now); old != before.end()) {
    support::reject("cannot resume with ", *wanted, ": ", arguments.out, " was begun with ", *old);
  }
}

/// Where checkpoints go: to the model's own file, unless that holds something that must outlast an
/// interruption, such as a finished model.
std::string checkpoint_path(const std::string& out) {
  std::string beside = out + ".checkpoint";
  try {
    const bool free = !std::filesystem::exists(out) || !mfed::ecbnn::load_checkpoint(out).done();
    return free && !std::filesystem::exists(beside) ? out : beside;
  } catch (const mfed::InputError&) {
    return beside;
  }
}

const char* what_is_followed(mfed::ecbnn::Follows follows) {
  using mfed::ecbnn::Follows;
  return follows == Follows::flow ? "The filter will follow a flow that consecutive frames show.\n"
         : follows == Follows::classes
             ? "The filter will follow the movement of the classes.\n"
             : "The filter found nothing that it can follow, so the encoder will adapt alone.\n";
}

/// The source with its labels, and the target.
std::pair<mfed::ecbnn::Sequences, mfed::ecbnn::Sequences> read_domains(
    const TrainArguments& arguments) {
  const bool holds_labels =
      is_table(arguments.source) ||
      (support::is_npz(arguments.source) && support::npz_names(arguments.source).size() > 1);
  if (arguments.labels.empty() && !holds_labels) {
    support::reject(
        "--labels is required, unless the source is a table or a .npz file that holds them");
  }
  Frames source = read_frames(arguments.source, arguments.lengths);
  attach_labels(source, arguments.labels.empty() ? support::array_file(arguments.source).string()
                                                 : arguments.labels);
  Frames target =
      read_frames(arguments.target, arguments.target_lengths, source.data.shape, source.data.names);
  return {std::move(source.data), std::move(target.data)};
}

/// Trains to the end, keeping a checkpoint at `path` until the model is at `out`. A checkpoint
/// counts as good once the steps after it have gone well.
void train_with_checkpoints(mfed::ecbnn::Trainer<>& trainer, const std::string& path,
                            const std::string& out, const Console& console) {
  constexpr mfed::Index kStepsBetweenCopies = 25;
  constexpr double kSecondsBetweenSaves = 20;
  const Interruption interruption;
  ProgressPrinter print_progress(console.messages);
  mfed::ecbnn::Checkpoint<> good = trainer.checkpoint();
  mfed::ecbnn::Checkpoint<> latest = good;
  double saved_at = good.seconds();
  try {
    trainer.run([&](const mfed::ecbnn::Progress& progress) {
      print_progress(progress);
      if (progress.step % kStepsBetweenCopies == 0) {
        good = std::exchange(latest, trainer.checkpoint());
        if (progress.seconds > saved_at + kSecondsBetweenSaves) {
          save(good, path);
          saved_at = progress.seconds;
        }
      }
      return Interruption::received == 0;
    });
  } catch (const mfed::NumericalError& error) {
    save(good, path);
    throw mfed::NumericalError(support::concat(
        error.what(), ". The last good checkpoint, from step ", good.step(), ", is in ", path));
  }
  latest = trainer.checkpoint();
  if (!latest.done()) {
    save(latest, path);
    throw mfed::Error(support::concat("interrupted after step ", latest.step(),
                                      ". The checkpoint is in ", path, "; add --resume to go on"));
  }
  save(latest.model, out);
  if (path != out) {
    std::filesystem::remove(path);
  }
  console.results << "Trained " << to_string(latest.model.architecture().method) << " for "
                  << latest.step() << " steps in " << support::format_number(latest.seconds(), 3)
                  << " s. The model is in " << support::printable(out) << ".\n";
}

}  // namespace

void train(const TrainArguments& arguments, const Console& console) {
  const auto start = std::chrono::steady_clock::now();
  with_arguments({}, arguments);  // A mistake is reported before any data are read.
  support::check_outputs({arguments.out},
                         files_of({arguments.source, arguments.labels, arguments.lengths,
                                   arguments.target, arguments.target_lengths}));
  std::optional<mfed::ecbnn::Checkpoint<>> checkpoint;
  const std::string path = checkpoint_path(arguments.out);
  if (const std::string& latest = std::filesystem::exists(path) ? path : arguments.out;
      arguments.resume && std::filesystem::exists(latest)) {
    checkpoint = mfed::ecbnn::load_checkpoint(latest);
    if (checkpoint->done()) {
      console.results << support::printable(arguments.out) << " is fully trained already.\n";
      return;
    }
    reconcile(*checkpoint, arguments);
    console.messages << "Resuming after step " << checkpoint->step() << ".\n";
  } else if (arguments.resume) {
    console.messages << "There is no checkpoint to resume, so training starts afresh.\n";
  }
  const auto [source, target] = read_domains(arguments);
  Recipe recipe =
      with_arguments({architecture_for(source.shape), options_for(source.shape)}, arguments);
  // The time limit covers reading the data too.
  const std::chrono::duration<double, std::ratio<60>> spent =
      std::chrono::steady_clock::now() - start;
  recipe.options.minutes -= std::min(spent.count(), 0.99 * recipe.options.minutes);
  mfed::ecbnn::Trainer<> trainer =
      checkpoint ? mfed::ecbnn::Trainer<>(source, target, std::move(*checkpoint))
                 : mfed::ecbnn::Trainer<>(source, target, recipe.architecture, recipe.options);
  if (!checkpoint && recipe.architecture.method == mfed::ecbnn::Method::ecbnn) {
    console.messages << what_is_followed(trainer.model().follows());
  }
  train_with_checkpoints(trainer, path, arguments.out, console);
}

int interrupting_signal() {
  return Interruption::received;
}

mfed::ecbnn::Checkpoint<> Recipe::train(const mfed::ecbnn::Sequences& source,
                                        const mfed::ecbnn::Sequences& target,
                                        std::ostream& messages) const {
  mfed::ecbnn::Trainer<> trainer(source, target, architecture, options);
  trainer.run(ProgressPrinter(messages));
  return trainer.checkpoint();
}

}  // namespace stream
