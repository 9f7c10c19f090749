/// @file
/// Sets the prototypes against an encoder, on source frames that the encoder has not been taught.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "mfed/ecbnn/data/frame_axes.hpp"
#include "mfed/ecbnn/stream/evaluate.hpp"

namespace mfed::detail {

/// The source in two parts, of which an eighth is held out. Long sequences are cut into pieces if
/// there are few of them.
struct TrialData {
  ecbnn::Sequences taught{};
  ecbnn::Sequences held_out{};

  explicit TrialData(const ecbnn::Sequences& source) {
    constexpr Index kPieces = 64;
    constexpr Index kShortestPiece = 10;
    const Index cuts = ceil_div(kPieces, source.count);
    const Index length = std::min(std::max(source.length / cuts, kShortestPiece), source.length);
    std::vector<FramePlace> kept;
    std::vector<FramePlace> held;
    Rng rng;
    for (Index i = 0; i < source.count; ++i) {
      for (Index t = 0; t < source.length_of(i); t += length) {
        (rng.below(8) == 0 ? held : kept).push_back({&source, i, t});
      }
    }
    taught = pieces_of(source, std::move(kept), length);
    held_out = pieces_of(source, std::move(held), length);
  }

  /// Whether there is something to hold out, and more than one class to teach.
  bool usable() const {
    for (Index i = 0; i < taught.count && held_out.count > 0; ++i) {
      for (Index t = 0; t < taught.length_of(i); ++t) {
        if (taught.label(i, t) != taught.label(0, 0)) {
          return true;
        }
      }
    }
    return false;
  }

 private:
  static ecbnn::Sequences pieces_of(const ecbnn::Sequences& all, std::vector<FramePlace> places,
                                    Index length) {
    ecbnn::Sequences result{std::ssize(places), length, all.shape};
    for (const FramePlace& place : places) {
      result.lengths.push_back(std::min(all.length_of(place.sequence) - place.time, length));
    }
    const auto starts = std::make_shared<const std::vector<FramePlace>>(std::move(places));
    result.read = [starts, &all](Index i, Index t, std::span<double> frame) {
      all.read(at(*starts, i).sequence, at(*starts, i).time + t, frame);
    };
    result.label = [starts, &all](Index i, Index t) {
      return all.label(at(*starts, i).sequence, at(*starts, i).time + t);
    };
    return result;
  }
};

/// By how much the encoder is the more accurate, as a share of the frames.
struct TrialResult {
  double lead = 0;
  double error = 0;  ///< Its standard error.
};

/// Replays the held-out frames through `encoder`, and through the prototypes alone.
template <ad::Real T>
TrialResult compare_on(const ecbnn::Sequences& all, const ecbnn::Model<T>& encoder,
                       const Drift& drift, const ecbnn::Scaling& scaling) {
  constexpr Index kFrames = 20'000;
  const ecbnn::Sequences data =
      all.part(all.count, 0, std::min(all.length, kFrames / std::min<Index>(all.count, 8)));
  const ecbnn::Sequences chosen = evenly_chosen(data, kFrames / data.length);
  ecbnn::Stream<T> stream(encoder, {.domain = ecbnn::Domain::source});
  Filter filter;
  Eigen::MatrixXd frame;
  std::vector<T> seen(scaling.centre.size());
  double count = 0;
  double lead = 0;
  double disputed = 0;
  ecbnn::predict(stream, chosen, [&](Index i, const ecbnn::Prediction<T>& answer) {
    filter.reset(drift, ecbnn::Domain::source, std::ssize(seen));
    for (Index t = 0; t < chosen.length_of(i); ++t) {
      read_frames(frame, chosen, i, t, 1, "the source");
      filter.push(drift, scaling, 0, entries_of(frame), seen.data());
      const std::span<const double> shares = filter.classes().latest();
      const Index nearest = std::ranges::max_element(shares) - shares.begin();
      const Index label = chosen.label(i, t);
      const double step = (answer.label(t) == label ? 1 : 0) - (nearest == label ? 1 : 0);
      ++count;
      lead += step;
      disputed += step * step;
    }
  });
  return {lead / count, std::sqrt(disputed) / count};
}

}  // namespace mfed::detail
