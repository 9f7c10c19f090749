/// @file
/// A thousand chunks of one stream, each timed. See workloads/ecbnn_chunk.py.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "benchmarks/ecbnn_problem.hpp"

namespace {

namespace ecbnn = mfed::ecbnn;
using mfed::Index;

constexpr Index kChunks = 1000;

class Latencies {
 public:
  template <class Work>
  void time(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    seconds_.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }

  void report(const std::string& name) {
    std::ranges::sort(seconds_);
    benchmark::Run::report(name + "_median", seconds_[seconds_.size() / 2]);
    benchmark::Run::report(name + "_99", seconds_[seconds_.size() * 99 / 100]);
  }

 private:
  std::vector<double> seconds_;
};

/// Streams of three blobs that go round together, whose places depend on the class.
ecbnn::Sequences turning_blobs(Index count, Index first, Index length) {
  return {count,
          length,
          {16, 16},
          [first](Index i, Index t, std::span<double> frame) {
            std::ranges::fill(frame, 0);
            mfed::Rng of_class(static_cast<std::uint64_t>(i % 10));
            mfed::Rng own(static_cast<std::uint64_t>(i), 1);
            for (int blob = 0; blob < 3; ++blob) {
              const double radius = of_class.uniform(1, 5) + own.normal(0, 0.4);
              const double angle = of_class.uniform(0, 6) + own.normal(0, 0.1) +
                                   0.04 * static_cast<double>(first + t);
              for (std::size_t k = 0; k < frame.size(); ++k) {
                const std::size_t row = k / 16;
                const double x = static_cast<double>(k % 16) - 7.5 - radius * std::cos(angle);
                const double y = static_cast<double>(row) - 7.5 - radius * std::sin(angle);
                frame[k] += std::exp(-(x * x + y * y) / 4);
              }
            }
          },
          [](Index i, Index /*time*/) { return i % 10; }};
}

/// Times chunks through a model whose filter has been fitted. Its encoder need not be trained.
void time_filter(const std::string& name, ecbnn::Follows follows, const ecbnn::Sequences& source,
                 const ecbnn::Sequences& target) {
  const ecbnn::Trainer<> trainer(source, target, {}, {.steps = 4});
  if (trainer.model().follows() != follows) {
    throw std::runtime_error("the filter does not follow the " + name);
  }
  ecbnn::Stream<> stream(trainer.model());
  Eigen::MatrixXd frames;
  Latencies latencies;
  for (Index i = 0; i < kChunks; ++i) {
    mfed::detail::read_frames(frames, target, i / 4 % target.count, i % 4 * 10, 10);
    latencies.time([&] { stream.push(frames); });
  }
  latencies.report(name);
}

/// Independent frames of the same blobs, which show no flow.
ecbnn::Sequences shuffled_blobs(Index first) {
  const ecbnn::Sequences all = turning_blobs(4000, first, 1);
  const auto object = [](Index i, Index t) {
    return mfed::Rng(static_cast<std::uint64_t>(40 * i + t)).below(4000);
  };
  return {100, 40, all.shape,
          [=](Index i, Index t, std::span<double> frame) { all.read(object(i, t), 0, frame); },
          [=](Index i, Index t) { return all.label(object(i, t), 0); }};
}

void workload(const benchmark::Run& run) {
  const Eigen::MatrixXd frames = run.load("ecbnn_frames");
  const auto chunk = [&](Index i) { return frames.middleCols(10 * i % frames.cols(), 10); };
  const ecbnn::Model<> model(benchmark::kDigitModel);
  ecbnn::Stream<> stream(model);
  Latencies preparing;
  Latencies whole;
  Eigen::MatrixXf last;
  run.measure([&] {
    stream.reset();
    for (Index i = 0; i < kChunks; ++i) {
      whole.time([&] {
        preparing.time([&] { stream.prepare(); });
        last = stream.push(chunk(i)).probabilities;
      });
    }
  });
  preparing.report("prepare");
  whole.report("chunk");

  ecbnn::Architecture baseline = benchmark::kDigitModel;
  baseline.method = ecbnn::Method::dann;
  ecbnn::TunedStream<> tuned{ecbnn::Model<>(baseline)};
  Latencies tuning;
  for (Index i = 0; i < kChunks; ++i) {
    tuning.time([&] { tuned.push(chunk(i)); });
  }
  tuning.report("tuned");
  time_filter("flow", ecbnn::Follows::flow, turning_blobs(100, 0, 40), turning_blobs(100, 50, 40));
  time_filter("classes", ecbnn::Follows::classes, shuffled_blobs(0), shuffled_blobs(1));

  Eigen::MatrixXd noise(network_of(model).weight_count(), model.particles());
  mfed::Rng rng(0);
  mfed::detail::fill_normal(noise.data(), noise.size(), rng);
  run.save("noise", noise);
  run.save("values", benchmark::as_column(model.parameters().values));
  run.save("probabilities", last.cast<double>());
}

}  // namespace

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, workload);
}
