/// @file
/// The data of the experiments.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "mfed/ecbnn/data/sequences.hpp"
#include "support/arrays/array.hpp"

namespace stream {

using mfed::Index;
namespace ecbnn = mfed::ecbnn;

/// Held-out sequences, which training never sees.
struct TestSet {
  std::string name{};
  ecbnn::Sequences data{};
  ecbnn::Domain domain = ecbnn::Domain::target;
  Index first_frame = 0;     ///< The true number of its first frame, for plots.
  Index skipped = 0;         ///< Leading frames that are history, and are not scored.
  std::size_t training = 0;  ///< Which of the task's training sets its model learns from.
};

/// What a model is trained on.
struct TrainingSet {
  ecbnn::Sequences source{};
  ecbnn::Sequences target{};
};

/// The training data, the test sets and the settings of one experiment.
struct Task {
  std::string title{};
  std::string note{};
  std::vector<TrainingSet> training{};
  std::vector<TestSet> tests{};  ///< The source's, the target's, then any others.
  ecbnn::Architecture architecture{};
  ecbnn::TrainOptions options{};
  bool voting = false;  ///< Sequences are scored, and not frames.
};

/// One of the tasks whose files docs/ecbnn.md lists. They are in `folder`, or in its digits/,
/// multiview/ or drift/. `crop` cuts MNIST's margin, so that its digits are USPS's size.
Task load_task(const std::string& name, const std::filesystem::path& folder, bool crop = false);

/// The two tasks that are one long stream, each in several forms. See long_streams.cpp.
Task gas_task(const std::filesystem::path& folder);
Task gaussians_task();

/// The sequences whose numbers are wanted.
ecbnn::Sequences chosen(const ecbnn::Sequences& all, const std::function<bool(Index)>& wanted);

/// At most `most` of the sequences, evenly spaced.
ecbnn::Sequences thinned(const ecbnn::Sequences& all, Index most);

/// How far a digit has turned at a frame, in degrees anticlockwise.
double digit_angle(Index time);

/// How a set of digits is drawn.
struct DigitFormat {
  double low = 0;    ///< The background, which becomes -1.
  double high = 1;   ///< Full ink, which becomes 1.
  Index margin = 0;  ///< Pixels to cut from each side, so that the digit fills the frame.
};

/// Frames `first` to `first + length - 1` of each image. An image is stretched to 32 x 32, turned
/// bilinearly, and pooled to 16 x 16.
ecbnn::Sequences rotating(const support::LabelledImages& digits, const DigitFormat& format,
                          Index first, Index length);

}  // namespace stream
