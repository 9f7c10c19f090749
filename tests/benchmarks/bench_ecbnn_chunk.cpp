/// @file
/// A thousand chunks of one stream, each timed. See workloads/ecbnn_chunk.py.

#include <algorithm>
#include <chrono>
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
