/// @file
/// Draws the chunks and single frames of a training step.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "mfed/ecbnn/network/model.hpp"
#include "mfed/ecbnn/train/objective.hpp"

namespace mfed::detail {

/// The position of one of the streams that training runs side by side.
struct StreamCursor {
  Index sequence = 0;
  Index time = 0;         ///< Of the next frame.
  Index chunks_left = 0;  ///< At 0 the stream starts afresh.
};

/// Rescales by up to `most`. An image is also shifted by up to a sixteenth of its side, and a
/// vector gets noise of a tenth of its standard deviation.
template <class T>
void jitter(T* out, const T* frame, const ecbnn::FrameShape& shape, double most, Rng& rng) {
  const double scale = rng.uniform(1 - most, 1 + most);
  if (!shape.image()) {
    for (Index i = 0; i < shape.size(); ++i) {
      out[i] = static_cast<T>(scale * frame[i] + rng.normal(0, 0.1));
    }
    return;
  }
  struct Interpolation {
    Index low;
    Index high;
    T share;
  };
  const auto tap = [scale](Index i, Index side, double shift) -> Interpolation {
    const auto last = static_cast<double>(side - 1);
    const double place = std::clamp(
        last / 2 + scale * (static_cast<double>(i) - last / 2) + shift * static_cast<double>(side),
        0.0, last);
    const auto low = static_cast<Index>(place);
    return {low, std::min(low + 1, side - 1), static_cast<T>(place - static_cast<double>(low))};
  };
  const double down = rng.uniform(-1, 1) / 16;
  const double across = rng.uniform(-1, 1) / 16;
  for (Index x = 0; x < shape.width; ++x) {
    const Interpolation h = tap(x, shape.width, across);
    const auto along = [&](Index row) {
      const T* line = frame + row * shape.width;
      return line[h.low] + h.share * (line[h.high] - line[h.low]);
    };
    for (Index y = 0; y < shape.height; ++y) {
      const Interpolation v = tap(y, shape.height, down);
      out[y * shape.width + x] = along(v.low) + v.share * (along(v.high) - along(v.low));
    }
  }
}

/// A random window of a random sequence, in chunks of `steps` frames.
inline StreamCursor draw_window(const ecbnn::Sequences& data, Index steps, bool target,
                                const ecbnn::TrainOptions& options, Rng& rng) {
  const Index sequence = rng.below(data.count);
  const Index length = std::max(data.length_of(sequence), steps);
  const Index chunks = 1 + rng.below(std::min(options.window, length / steps));
  const Index span = chunks * steps;
  if (target && options.target_from_start) {
    const Index longest = options.window * steps;
    return {sequence, std::min(rng.below(length) / longest * longest, length - span), chunks};
  }
  if (!options.even_windows) {
    return {sequence, rng.below(length - span + 1), chunks};
  }
  // A window that must fit holds an end frame up to `span` times less often than a middle one.
  // This one may overhang, and is cut to fit.
  const Index end = 1 + rng.below(length + span - 1);
  const Index start = std::clamp<Index>(end - span, 0, length - steps);
  return {sequence, start, std::max<Index>((std::min(end, length) - start) / steps, 1)};
}

/// Fills chunks with training frames. It owns the buffers for one frame, so each thread needs one.
template <ad::Real T>
class Sampler {
 public:
  /// If the model follows a flow, each frame of the target is moved by its entry of `ways_back`.
  Sampler(const ecbnn::Sequences& source, const ecbnn::Sequences& target,
          const std::vector<std::vector<float>>& ways_back, const ecbnn::Model<T>& model,
          const ecbnn::TrainOptions& options)
      : source_(&source),
        target_(&target),
        ways_back_(&ways_back),
        drift_(&drift_of(model)),
        scaling_(&model.scaling()),
        options_(&options),
        raw_(scaling_->centre.size()),
        scaled_(raw_.size()),
        centred_(raw_.size()),
        point_(2 * Flow::kMaxPlanes) {}

  const ecbnn::Sequences& data(ecbnn::Domain domain) const {
    return domain == ecbnn::Domain::source ? *source_ : *target_;
  }

  /// Puts a frame in `column`, with its label if it is the source's. `jitter_rng` asks for jitter.
  /// A sequence that is shorter than a chunk repeats its last frame.
  void put(Chunk<T>& chunk, Index column, Index sequence, Index time, Rng* jitter_rng = nullptr) {
    const bool labelled = column < chunk.source_streams * chunk.steps;
    const ecbnn::Domain domain = labelled ? ecbnn::Domain::source : ecbnn::Domain::target;
    time = std::min(time, data(domain).length_of(sequence) - 1);
    read_frame(data(domain), sequence, time, raw_, labelled ? "the source" : "the target");
    T* out = &chunk.frames(0, column);
    const bool jittered = jitter_rng != nullptr && options_->jitter > 0;
    T* frame = jittered ? scaled_.data() : out;
    scaling_->apply(raw_.data(), frame);
    if (!labelled && !ways_back_->empty() && at(at(*ways_back_, sequence), time) != 0) {
      const Flow& flow = drift_->flow;
      flow.project(frame, centred_.data(), point_.data(), flow.to.rows());
      flow.restore(point_.data(), at(at(*ways_back_, sequence), time), centred_.data(), frame);
    }
    if (jittered) {
      jitter(out, scaled_.data(), source_->shape, options_->jitter, *jitter_rng);
    }
    write_index(&chunk.index(0, column), domain, time, scaling_->horizon);
    if (labelled) {
      const Index label = source_->label(sequence, time);
      check_class(label, chunk.targets.rows(), "a source label");
      chunk.targets(label, column) = 1;
    }
  }

  /// Fills a chunk that has been sized, and moves the cursors on. A stream that has ended takes a
  /// random window of a random sequence, so that the model cannot count frames.
  void advance(Chunk<T>& chunk, std::span<StreamCursor> cursors, Rng& rng) {
    for (Index b = 0; b < chunk.streams; ++b) {
      StreamCursor& cursor = at(cursors, b);
      chunk.keep(0, b) = cursor.chunks_left > 0 ? 1 : 0;
      if (cursor.chunks_left == 0) {
        const bool target = b >= chunk.source_streams;
        cursor = draw_window(target ? *target_ : *source_, chunk.steps, target, *options_, rng);
      }
      for (Index t = 0; t < chunk.steps; ++t) {
        put(chunk, b * chunk.steps + t, cursor.sequence, cursor.time++,
            options_->jitter_streams ? &rng : nullptr);
      }
      --cursor.chunks_left;
    }
    fill_normal(chunk.noise.data(), chunk.noise.size(), rng);
  }

 private:
  const ecbnn::Sequences* source_;
  const ecbnn::Sequences* target_;
  const std::vector<std::vector<float>>* ways_back_;
  const Drift* drift_;
  const ecbnn::Scaling* scaling_;
  const ecbnn::TrainOptions* options_;
  std::vector<double> raw_;
  std::vector<T> scaled_;
  std::vector<float> centred_;
  std::vector<float> point_;
};

}  // namespace mfed::detail
