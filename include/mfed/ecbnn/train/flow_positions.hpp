/// @file
/// Places the training data along a flow: what each class looks like at position 0, where each
/// domain's sequences begin, and how far back each of the target's frames must be moved.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "mfed/core/parallel.hpp"
#include "mfed/ecbnn/data/frame_axes.hpp"
#include "mfed/ecbnn/stream/filter.hpp"

namespace mfed::detail {

/// Calls `visit(sequence, time, distance, point)` for every frame. The
/// distance is that which the sequence has gone since its first frame.
template <class Visit>
void walk_along(const Flow& flow, const ecbnn::Sequences& data, const ecbnn::Scaling& scaling,
                const Visit& visit) {
  std::vector<double> raw(scaling.centre.size());
  std::vector<double> frame(raw.size());
  std::vector<float> centred(raw.size());
  std::vector<float> before(static_cast<std::size_t>(flow.measured()));
  std::vector<float> now(before.size());
  for (Index i = 0; i < data.count; ++i) {
    Speedometer speed;
    speed.reset(flow);
    double distance = 0;
    for (Index t = 0; t < data.length_of(i); ++t) {
      read_frame(data, i, t, raw, "the training data");
      scaling.apply(raw.data(), frame.data());
      flow.project(frame.data(), centred.data(), now.data(), flow.measured());
      if (t > 0) {
        speed.predict(flow);
        speed.correct(flow, before.data(), now.data());
        distance += speed.speed;
      }
      visit(i, t, distance, now);
      before.swap(now);
    }
  }
}

/// Fits a density to each class of the source, and sets the source's range. Its sequences are taken
/// to begin at one position. If they do not, the densities are broader for it.
template <class = void>
void fit_densities(Flow& flow, const ecbnn::Sequences& all, const ecbnn::Scaling& scaling,
                   Index classes) {
  constexpr double kRidge = 0.1;  // Of the mean variance, and more for a class of few frames.
  const ecbnn::Sequences source =
      evenly_chosen(all, std::max<Index>(120'000 / typical_length(all), 60));
  const Index stride = ceil_div(frames_in(source), 12'000);
  const Index size = flow.measured();
  std::vector<float> points;
  std::vector<double> distances;
  std::vector<Index> labels;
  walk_along(flow, source, scaling, [&](Index i, Index t, double distance, const auto& point) {
    if ((i + t) % stride == 0) {
      points.insert(points.end(), point.begin(), point.end());
      distances.push_back(distance);
      labels.push_back(source.label(i, t));
    }
  });
  std::vector<double> sorted = distances;
  std::ranges::sort(sorted);
  const double middle = sorted[sorted.size() / 2];
  flow.low = sorted[sorted.size() / 50] - middle;
  flow.high = sorted[sorted.size() - 1 - sorted.size() / 50] - middle;
  flow.whiteners.setZero(classes * size, size + 1);
  flow.log_heights.setConstant(classes, 1, -1e6);
  for (Index c = 0; c < classes; ++c) {
    Eigen::MatrixXd members(size, std::ranges::count(labels, c));
    if (members.cols() == 0) {
      flow.whiteners(c * size, size) = 1e3;  // So that it is never the nearest.
      continue;
    }
    for (Index i = 0, column = 0; i < std::ssize(labels); ++i) {
      if (float* point = &at(points, i * size); at(labels, i) == c) {
        flow.move(point, size, middle - at(distances, i), point);
        std::copy_n(point, size, &members(0, column++));
      }
    }
    const auto count = static_cast<double>(members.cols());
    const Eigen::VectorXd mean = members.rowwise().mean();
    members.colwise() -= mean;
    const Spectrum<> spectrum(product_of(members, members, {.right = true}) / count);
    const double ridge = flow.variance * (kRidge / static_cast<double>(size) + 1 / count);
    const Eigen::MatrixXd whitener = spectrum.scaled(ridge, -0.5).transpose();
    flow.whiteners.block(c * size, 0, size, size) = whitener.cast<float>();
    flow.whiteners.block(c * size, size, size, 1) = -product_of(whitener, mean).cast<float>();
    flow.log_heights(c, 0) = -(spectrum.values.array() + ridge).log().sum() / 2;
  }
}

/// The particles' starting log weights in one domain. Most weight is where its sequences begin, as
/// expectation maximisation finds it from their first frames. Some is where they go, and as far
/// again; and a little is everywhere, the source's positions included. Those two parts are far
/// smaller in a domain that begins where the source does.
template <class = void>
std::vector<double> starting_logs(const Flow& flow, const ecbnn::Sequences& all,
                                  const ecbnn::Scaling& scaling) {
  constexpr Index kCount = Flow::kParticles;
  const ecbnn::Sequences data = evenly_chosen(all, 400);
  const auto count = static_cast<double>(data.count);
  Eigen::MatrixXd likelihoods(kCount, data.count);
  Eigen::MatrixXd raw;
  std::vector<double> frame(scaling.centre.size());
  Verdict verdict{.probabilities = std::vector<double>(static_cast<std::size_t>(flow.classes()))};
  FlowParticles particles;
  for (Index i = 0; i < data.count; ++i) {
    read_frames(raw, data, i, 0, 1, "the training data");
    scaling.apply(raw.data(), frame.data());
    particles.reset(flow, ecbnn::Domain::source);
    particles.push(flow, frame, 0, verdict);
    std::ranges::copy(particles.log_densities(), &likelihoods(0, i));
    exponentiate_logs({&likelihoods(0, i), kCount});
  }
  Eigen::VectorXd begin = Eigen::VectorXd::Constant(kCount, 1.0 / kCount);
  for (int iteration = 0; iteration < 20; ++iteration) {
    const Eigen::VectorXd totals = product_of(likelihoods, begin, {.left = true}).array() + 1e-100;
    begin.array() *= product_of(likelihoods, totals.cwiseInverse()).array().col(0) / count;
  }
  std::vector<double> travelled(kCount);  // By how many spacings, around a circle.
  double frames = 0;
  walk_along(
      flow, evenly_chosen(data, 40), scaling, [&](Index, Index, double distance, const auto&) {
        for (const double factor : {1, 2}) {
          const Index steps = std::lround(std::fmod(factor * distance / flow.spacing(), kCount));
          ++at(travelled, (steps + kCount) % kCount);
          ++frames;
        }
      });
  double moved = 0.01 + 1 / count;
  for (Index j = 0; j < kCount; ++j) {
    moved += flow.way_back(flow.starts(0, j)) != 0 && begin[j] > 0.05 ? begin[j] : 0;
  }
  moved = std::min(moved, 1.0);
  const double anywhere = moved * std::max(0.05, 1 / (count + 1));
  std::vector<double> logs(kCount);
  for (Index j = 0; j < kCount; ++j) {
    double later = 0;
    for (Index k = 0; k < kCount; ++k) {
      later += begin[k] * at(travelled, (j - k + kCount) % kCount) / frames;
    }
    at(logs, j) =
        std::log((1 - anywhere) * std::lerp(begin[j], later, 0.4 * moved) + anywhere / kCount);
  }
  return logs;
}

/// For each frame of each of the target's sequences, the distance by which a stream would move it.
inline std::vector<std::vector<float>> ways_back(const Drift& drift, const ecbnn::Sequences& target,
                                                 const ecbnn::Scaling& scaling) {
  std::vector<std::vector<float>> distances(static_cast<std::size_t>(target.count));
  parallel_blocks(target.count, 16, [&](Index first, Index count) {
    Filter filter;
    std::vector<double> raw(scaling.centre.size());
    std::vector<float> seen(raw.size());
    for (Index i = first; i < first + count; ++i) {
      filter.reset(drift, ecbnn::Domain::target, std::ssize(raw));
      for (Index t = 0; t < target.length_of(i); ++t) {
        read_frame(target, i, t, raw, "the target");
        filter.push(drift, scaling, 0, raw, seen.data());
        at(distances, i)
            .push_back(static_cast<float>(drift.flow.way_back(filter.flow().position())));
      }
    }
  });
  return distances;
}

}  // namespace mfed::detail
