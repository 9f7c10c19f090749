/// @file
/// Training and test data. Frames are fetched on demand, so they can stay in their own type, lie
/// on disk, or be generated.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mfed/core/checks.hpp"
#include "mfed/core/random.hpp"
#include "mfed/ecbnn/options.hpp"

namespace mfed::ecbnn {

/// A data set of sequences. Its functions must repeat their answers, on any thread.
struct Sequences {
  Index count = 0;
  Index length = 0;  ///< Of every sequence, or with `lengths` of the longest.
  FrameShape shape{};
  /// Writes the `shape.size()` numbers of a frame, in any scale. NaN is a missing value.
  std::function<void(Index sequence, Index time, std::span<double> frame)> read{};
  /// The class of a frame, from 0. Empty for unlabelled data.
  std::function<Index(Index sequence, Index time)> label{};
  /// Of each sequence, if they differ. No frame or label past a sequence's end is read.
  std::vector<Index> lengths{};
  /// Of a vector's features, if they have any. A model keeps the source's in its `Scaling`.
  std::vector<std::string> names{};

  Index length_of(Index sequence) const {
    return lengths.empty() ? length : detail::at(lengths, sequence);
  }

  /// `frames` frames from `start`, of the first `most` sequences.
  Sequences part(Index most, Index start, Index frames) const {
    if (most < 1 || start < 0 || frames < 1 || frames > length - start) {
      detail::reject("cannot take ", frames, " frames from frame ", start, " of ", most,
                     " sequences of length ", length);
    }
    Sequences result{std::min(most, count), frames, shape};
    result.names = names;
    for (Index i = 0; i < std::min(result.count, std::ssize(lengths)); ++i) {
      if (length_of(i) <= start) {
        detail::reject("cannot take frames from frame ", start, ": sequence ", i, " has only ",
                       length_of(i));
      }
      result.lengths.push_back(std::min(length_of(i) - start, frames));
    }
    result.read = [inner = read, start](Index sequence, Index time, std::span<double> frame) {
      inner(sequence, start + time, frame);
    };
    if (label) {
      result.label = [inner = label, start](Index i, Index t) { return inner(i, start + t); };
    }
    return result;
  }
};

/// Sequences held in memory. `frames` has a frame to a column, one sequence after another.
/// `labels` has a class for each sequence, or for each frame, or is empty.
inline Sequences sequences_of(Eigen::MatrixXd frames, Index length, std::vector<Index> labels = {},
                              FrameShape shape = {}) {
  shape = shape.width == 0 ? FrameShape{frames.rows()} : shape;
  if (length < 1 || frames.cols() % length != 0 || shape.size() != frames.rows()) {
    detail::reject("a ", frames.rows(), "x", frames.cols(), " matrix does not hold sequences of ",
                   length, " frames of ", detail::describe(shape));
  }
  Sequences result{frames.cols() / length, length, shape};
  if (!labels.empty()) {
    const bool each_frame = std::ssize(labels) == frames.cols();
    if (!each_frame && std::ssize(labels) != result.count) {
      detail::reject("there are ", labels.size(), " labels for ", result.count, " sequences and ",
                     frames.cols(), " frames");
    }
    result.label = [all = std::make_shared<const std::vector<Index>>(std::move(labels)), length,
                    each_frame](Index i, Index t) {
      return detail::at(*all, each_frame ? i * length + t : i);
    };
  }
  result.read = [all = std::make_shared<const Eigen::MatrixXd>(std::move(frames)), length](
                    Index i, Index t, std::span<double> frame) {
    std::copy_n(all->data() + (i * length + t) * all->rows(), all->rows(), frame.data());
  };
  return result;
}

}  // namespace mfed::ecbnn

namespace mfed::detail {

/// `noun` names the data, as in "the source".
inline void check_sequences(const ecbnn::Sequences& data, const ecbnn::FrameShape& shape,
                            std::string_view noun) {
  if (data.count < 1 || data.length < 1 || !data.read) {
    reject(noun, " has ", data.count, " sequences of ", data.length,
           " frames; it needs at least one frame, and a way to read it");
  }
  if (!data.lengths.empty() && std::ssize(data.lengths) != data.count) {
    reject(noun, " has ", data.count, " sequences, but ", data.lengths.size(), " lengths");
  }
  for (Index i = 0; i < std::ssize(data.lengths); ++i) {
    if (data.length_of(i) < 1 || data.length_of(i) > data.length) {
      reject("the length of sequence ", i, " of ", noun, " is ", data.length_of(i),
             "; it must be from 1 to ", data.length);
    }
  }
  check_frame_shape(data.shape);
  if (data.shape != shape) {
    reject("a frame of ", noun, " has ", describe(data.shape), ", but the model takes ",
           describe(shape));
  }
}

/// Reads a frame, and refuses it if a value is infinite.
inline void read_frame(const ecbnn::Sequences& data, Index sequence, Index time,
                       std::span<double> frame, std::string_view noun) {
  data.read(sequence, time, frame);
  if (Eigen::Map<const Eigen::ArrayXd>(frame.data(), std::ssize(frame)).abs().sum() < 1e300) {
    return;
  }
  for (Index i = 0; i < std::ssize(frame); ++i) {
    if (std::isinf(at(frame, i))) {
      check_finite(at(frame, i), "value ", i, " of frame ", time, " of sequence ", sequence, " of ",
                   noun);
    }
  }
}

/// The same for `count` frames from `first`, as the columns of `frames`.
inline void read_frames(Eigen::MatrixXd& frames, const ecbnn::Sequences& data, Index sequence,
                        Index first, Index count, std::string_view noun = "the data") {
  frames.resize(data.shape.size(), count);
  for (Index t = 0; t < count; ++t) {
    read_frame(data, sequence, first + t, {&frames(0, t), static_cast<std::size_t>(frames.rows())},
               noun);
  }
}

inline Index frames_in(const ecbnn::Sequences& data) {
  return data.lengths.empty() ? data.count * data.length
                              : std::accumulate(data.lengths.begin(), data.lengths.end(), Index{0});
}

/// The median length of the sequences.
inline Index typical_length(const ecbnn::Sequences& data) {
  std::vector<Index> lengths = data.lengths.empty() ? std::vector{data.length} : data.lengths;
  std::ranges::nth_element(lengths, lengths.begin() + std::ssize(lengths) / 2);
  return lengths[lengths.size() / 2];
}

/// At most `most` of the sequences, one from each of equal stretches. It is a random one, so as not
/// to fall into step with classes that take turns.
inline ecbnn::Sequences evenly_chosen(const ecbnn::Sequences& all, Index most) {
  if (all.count <= most) {
    return all;
  }
  const auto row = [count = all.count, most](Index i) {
    const Index first = i * count / most;
    return first + Rng(static_cast<std::uint64_t>(i)).below((i + 1) * count / most - first);
  };
  ecbnn::Sequences result{most, all.length, all.shape};
  result.read = [row, read = all.read](Index i, Index t, std::span<double> frame) {
    read(row(i), t, frame);
  };
  if (all.label) {
    result.label = [row, label = all.label](Index i, Index t) { return label(row(i), t); };
  }
  for (Index i = 0; i < most && !all.lengths.empty(); ++i) {
    result.lengths.push_back(all.length_of(row(i)));
  }
  return result;
}

}  // namespace mfed::detail

namespace mfed::ecbnn {

/// Reads every frame, so that a bad one is found before any long work. Training checks a frame only
/// when it draws it. `shape` is that of the model's frames, or by default the data's own.
/// @throws InputError, calling the data `name`, if they are empty, of another shape or infinite.
inline void validate(const Sequences& data, std::string_view name, const FrameShape& shape = {}) {
  detail::check_sequences(data, shape.width == 0 ? data.shape : shape, name);
  Eigen::MatrixXd frame;
  for (Index i = 0; i < data.count; ++i) {
    for (Index t = 0; t < data.length_of(i); ++t) {
      detail::read_frames(frame, data, i, t, 1, name);
    }
  }
}

}  // namespace mfed::ecbnn
