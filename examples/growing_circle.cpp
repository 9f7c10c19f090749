/// @file
/// Trains ECBNN on the Growing Circle, and follows one stream of the unlabelled target as it
/// drifts.
///
/// Usage: growing_circle [STEPS]. A thousand steps or more are needed to adapt reliably.
#include <iomanip>
#include <iostream>
#include <string>

#include "mfed/ecbnn.hpp"

namespace ecbnn = mfed::ecbnn;

#ifdef NDEBUG
constexpr mfed::Index kSteps = 1500;
#else
constexpr mfed::Index kSteps = 100;  // A debugging build is too slow for more.
#endif

int main(int argc, char** argv) try {
  const mfed::Index steps = argc > 1 ? std::stol(argv[1]) : kSteps;
  ecbnn::Trainer trainer(ecbnn::growing_circle(ecbnn::Domain::source, 2000, 1),
                         ecbnn::growing_circle(ecbnn::Domain::target, 2000, 1), {.width = 32},
                         {.steps = steps, .rate = 5e-3});
  std::cout << std::fixed << std::setprecision(2);
  trainer.run([](const ecbnn::Progress& progress) {
    if (progress.step % 250 == 0) {
      std::cout << "step " << progress.step << ": class loss " << progress.losses.label << ", "
                << progress.seconds_left << " s left\n";
    }
    return true;
  });

  // From here on nothing is trained.
  const ecbnn::Sequences unseen = ecbnn::growing_circle(ecbnn::Domain::target, 200, 2);
  ecbnn::Stream stream(trainer.model());
  Eigen::Vector2d frame;
  std::cout << "\nframe  radius  class  P(class 1)  disagreement\n";
  for (mfed::Index t = 0; t < unseen.length; ++t) {
    stream.prepare();  // The weights are ready before the frame arrives.
    unseen.read(0, t, {frame.data(), 2});
    const ecbnn::Prediction answer = stream.push(frame);
    if (t % 4 == 0) {
      std::cout << std::setw(5) << 50 + t << std::setw(8) << frame.norm() << std::setw(7)
                << unseen.label(0, t) << std::setw(12) << answer.probabilities(1) << std::setw(14)
                << answer.disagreement(0) << '\n';
    }
  }
  std::cout << "\nAccuracy on 200 such streams: " << accuracy(stream, unseen).frames << " after "
            << steps << " steps.\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
