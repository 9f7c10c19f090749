#include "mfed-stream/labelling/trials.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "mfed/design/table/table_engine.hpp"
#include "mfed/ecbnn/labelling/label_posterior.hpp"
#include "support/common.hpp"

namespace stream {
namespace {

constexpr Index kSampledSequences = 1000;  // Of the training target, and of the held-out one.
constexpr Index kFrameStride = 5;          // Neighbouring frames are much alike.
constexpr Index kCalibrationFrames = 500;
constexpr Index kFramesOnOffer = 50;

struct Strategy {
  const char* name;
  Index offered;  // Frames to choose among. One is no choice.
  Index only;     // The annotator to use.
};

constexpr std::array kStrategies{Strategy{"chosen, both", kFramesOnOffer, mfed::kAnyInstrument},
                                 Strategy{"chosen, dear alone", kFramesOnOffer, 1},
                                 Strategy{"random, cheap", 1, 0}, Strategy{"random, dear", 1, 1}};

struct PoolFrames {
  Eigen::MatrixXd designs;
  std::vector<Index> truth;
};

/// Whole sequences are streamed, and every few frames kept, starting one later in each.
PoolFrames sample_frames(const ecbnn::LabelPosterior& posterior, ecbnn::Stream<>& live,
                         const ecbnn::Sequences& data) {
  const Index stride = std::min(kFrameStride, data.length);
  const Index each = data.length / stride;
  PoolFrames frames;
  predict(live, data, [&](Index i, const ecbnn::Prediction<>& answer) {
    const Eigen::MatrixXd designs = posterior.designs(answer);
    frames.designs.resize(data.count * each, designs.cols());
    for (Index k = 0; k < each; ++k) {
      const Index time = k * stride + i % stride;
      frames.designs.row(i * each + k) = designs.row(time);
      frames.truth.push_back(data.label(i, time));
    }
  });
  return frames;
}

std::vector<Index> simulated_answers(const SimulatedAnnotator& annotator, std::vector<Index> truth,
                                     Index classes, mfed::Rng rng) {
  for (Index& label : truth) {
    if (rng.uniform() < annotator.wrong) {
      label = (label + 1 + rng.below(classes - 1)) % classes;
    }
  }
  return truth;
}

double percent_right(const ecbnn::LabelPosterior& posterior, const PoolFrames& frames) {
  const std::vector<Index> labels = posterior.labels(frames.designs);
  const double right = std::inner_product(labels.begin(), labels.end(), frames.truth.begin(), 0.0,
                                          std::plus{}, std::equal_to{});
  return 100 * right / static_cast<double>(labels.size());
}

/// One posterior with its frames. An annotator's answer for a frame is fixed, so asking twice
/// teaches nothing, and a frame leaves the pool once it is labelled.
struct LabelPool {
  ecbnn::LabelPosterior prior;
  PoolFrames pool;
  PoolFrames held_out;
  mfed::Instruments instruments{};
  std::vector<std::vector<Index>> answers{};

  [[nodiscard]] Trial run(const Strategy& strategy, double budget, mfed::Rng rng) const {
    using support::at;
    const bool both = strategy.only == mfed::kAnyInstrument;
    const mfed::Instruments hired =
        both ? instruments : mfed::Instruments{at(instruments, strategy.only)};
    ecbnn::LabelPosterior posterior = prior;
    Trial trial{.strategy = strategy.name};
    std::vector<Index> open(pool.truth.size());
    std::iota(open.begin(), open.end(), 0);
    Eigen::MatrixXd offered(strategy.offered, pool.designs.cols());
    double spent = 0;
    while (true) {
      for (Index i = 0; i < strategy.offered; ++i) {
        std::swap(at(open, i), at(open, i + rng.below(std::ssize(open) - i)));
        offered.row(i) = pool.designs.row(at(open, i));
      }
      const mfed::Pick pick = mfed::suggest(posterior, offered, hired);
      spent += pick.cost;
      while (kSpendShares[trial.accuracy.size()] * budget * (1 + 1e-9) < spent) {
        trial.accuracy.push_back(percent_right(posterior, held_out));  // Without this label.
        if (trial.accuracy.size() == kSpendShares.size()) {
          return trial;
        }
      }
      const Index annotator = both ? pick.fidelity.instrument : strategy.only;
      posterior.observe(pick.design, at(at(answers, annotator), at(open, pick.index)),
                        pick.fidelity);
      open.erase(open.begin() + pick.index);
      ++at(trial.labels, annotator);
      trial.sample_sizes.push_back(posterior.effective_sample_size());
    }
  }
};

std::array<double, 2> calibrated_zetas(const ecbnn::Sequences& source, Index classes,
                                       const LabellingSetup& setup, std::uint64_t seed) {
  mfed::Rng rng(seed, 1);
  std::vector<Index> truth(kCalibrationFrames);
  for (Index& label : truth) {
    const Index sequence = rng.below(source.count);
    label = source.label(sequence, rng.below(source.length));
  }
  std::array<double, 2> zetas{};
  for (std::size_t k = 0; k < zetas.size(); ++k) {
    zetas[k] = ecbnn::calibrate_zeta(
        truth, simulated_answers(setup.annotators[k], truth, classes, mfed::Rng(seed, 2 + k)),
        classes);
  }
  return zetas;
}

}  // namespace

SeedTrials run_trials(const Task& task, const ecbnn::Model<>& model, const LabellingSetup& setup,
                      std::uint64_t seed) {
  const Index classes = model.architecture().classes;
  SeedTrials result{seed, calibrated_zetas(task.tests[0].data, classes, setup, seed)};
  const ecbnn::Sequences pool = thinned(task.training[0].target, kSampledSequences);
  const ecbnn::Sequences held_out = thinned(task.tests[1].data, kSampledSequences);
  const auto compare = [&](const std::string& name, const ecbnn::LabelPosterior& prior,
                           ecbnn::Stream<>& live) {
    LabelPool label_pool{prior, sample_frames(prior, live, pool),
                         sample_frames(prior, live, held_out)};
    for (std::size_t k = 0; k < setup.annotators.size(); ++k) {
      const SimulatedAnnotator& annotator = setup.annotators[k];
      const Index spare = std::max<Index>(label_pool.pool.designs.rows() - kFramesOnOffer, 0);
      if (setup.budget / annotator.cost >= static_cast<double>(spare)) {
        support::reject("a budget of ", setup.budget, " buys too many ", annotator.name,
                        " labels; the pool has frames for fewer than ", spare);
      }
      label_pool.instruments.push_back({annotator.name, result.zetas[k], annotator.cost});
      label_pool.answers.push_back(
          simulated_answers(annotator, label_pool.pool.truth, classes, mfed::Rng(seed, 4 + k)));
    }
    for (const Strategy& strategy : kStrategies) {
      result.trials.push_back(label_pool.run(strategy, setup.budget, mfed::Rng(seed, 6)));
      result.trials.back().posterior = name;
    }
  };
  ecbnn::Stream<> live(model, {.seed = seed});
  compare("predictions", ecbnn::LabelPosterior::for_predictions(live, pool, {.seed = seed}), live);
  compare("weights", ecbnn::LabelPosterior::over_last_layer(live, pool, {.seed = seed}), live);
  return result;
}

}  // namespace stream
