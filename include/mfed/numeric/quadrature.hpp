/// @file
/// A quadrature rule for a distribution that is known only by many draws from it. The integrand is
/// evaluated at a few of the draws, and interpolated at the others.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <numbers>
#include <span>
#include <vector>

#include "mfed/numeric/particle_gain.hpp"

namespace mfed::detail {

/// Adds nodes ever farther into the draws that come `before` the edge, out to the very last.
template <class Order>
void add_tail_nodes(const std::vector<double>& draws, double edge, Order before,
                    std::vector<double>& nodes) {
  std::vector<double> tail;
  std::ranges::copy_if(draws, std::back_inserter(tail), [&](double y) { return before(y, edge); });
  std::ranges::sort(tail, before);
  for (std::size_t rank = tail.size(); rank > 0;) {
    rank = rank * 2 / 7;
    nodes.push_back(tail[rank]);
  }
}

/// About `count` distinct values of `draws`, rising, from the least to the greatest. They lie at
/// quantiles that crowd towards the tails. A value that is drawn often, such as a limit of
/// detection, can teach something quite unlike its neighbours, so those are nodes as well.
template <class = void>
std::vector<double> quantile_nodes(const std::vector<double>& draws, Index count) {
  std::vector<double> pilot;
  for (std::size_t i = 0; i < draws.size(); i += 1 + draws.size() / 1024) {
    pilot.push_back(draws[i]);
  }
  std::ranges::sort(pilot);
  const Index last = std::ssize(pilot) - 1;
  std::vector<double> nodes;
  for (Index m = 2; m < count - 2; ++m) {
    const double angle = std::numbers::pi * static_cast<double>(m) / static_cast<double>(count - 1);
    const Index rank = std::lround((1 - std::cos(angle)) / 2 * static_cast<double>(last));
    const auto [from, to] = std::ranges::equal_range(pilot, at(pilot, rank));
    nodes.push_back(*from);
    if (50 * (to - from) > last) {
      nodes.push_back(from == pilot.begin() ? *from : *(from - 1));
      nodes.push_back(to == pilot.end() ? *from : *to);
    }
  }
  const auto [least, greatest] = std::ranges::minmax(nodes);
  add_tail_nodes(draws, least, std::less{}, nodes);
  add_tail_nodes(draws, greatest, std::greater{}, nodes);
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  return nodes;
}

/// Turns linear interpolation between two nodes into a parabola through the farther neighbour too,
/// unless that is so near that it would magnify noise. `bend` is the sum of mass t (1 - t) over the
/// draws, where t runs from 0 to 1 between the nodes.
template <class = void>
void add_curvature(const std::vector<double>& nodes, Index left, const ByGroup& bend,
                   std::vector<ByGroup>& masses) {
  const Index before = std::max<Index>(left - 1, 0);
  const Index after = std::min(left + 2, std::ssize(nodes) - 1);
  const bool ahead = at(nodes, after) - at(nodes, left + 1) > at(nodes, left) - at(nodes, before);
  const Index third = ahead ? after : before;
  const double t = (at(nodes, third) - at(nodes, left)) / (at(nodes, left + 1) - at(nodes, left));
  if (t < -0.25 || t > 1.25) {
    at(masses, left) -= bend / t;
    at(masses, left + 1) -= bend / (1 - t);
    at(masses, third) -= bend / (t * (t - 1));
  }
}

/// The left node of the interval that holds each value. The bisections advance together, so that
/// none waits for its own last step.
template <class = void>
std::vector<Index> find_intervals(const std::vector<double>& nodes,
                                  std::span<const double> values) {
  std::vector<Index> lefts(values.size());
  for (Index width = std::ssize(nodes) - 1; width > 1; width -= width / 2) {
    const Index half = width / 2;
    for (std::size_t i = 0; i < values.size(); ++i) {
      lefts[i] += static_cast<Index>(at(nodes, lefts[i] + half) <= values[i]) * half;
    }
  }
  return lefts;
}

/// The mass that each node stands for. The draws come in kGroups runs of equal length, and
/// `group_mass` is the mass of each run.
template <class = void>
std::vector<ByGroup> node_masses(const std::vector<double>& nodes, const std::vector<double>& draws,
                                 const ByGroup& group_mass) {
  if (nodes.size() == 1) {
    return {group_mass};
  }
  const Index each = std::ssize(draws) / kGroups;
  std::vector<ByGroup> masses(nodes.size(), ByGroup::Zero());
  std::vector<ByGroup> bends = masses;
  for (Index group = 0; group < kGroups; ++group) {
    const double mass = group_mass[group] / static_cast<double>(each);
    const std::span<const double> run(&at(draws, group * each), static_cast<std::size_t>(each));
    const std::vector<Index> lefts = find_intervals(nodes, run);
    // For each interval, the sums of 1, t and t t over its draws.
    std::vector<std::array<double, 3>> sums(nodes.size() - 1);
    for (Index i = 0; i < each; ++i) {
      const Index left = at(lefts, i);
      const double t = (at(run, i) - at(nodes, left)) / (at(nodes, left + 1) - at(nodes, left));
      auto& [count, first, second] = at(sums, left);
      count += 1;
      first += t;
      second += t * t;
    }
    for (Index left = 0; left < std::ssize(sums); ++left) {
      const auto [count, first, second] = at(sums, left);
      at(masses, left)[group] += mass * (count - first);
      at(masses, left + 1)[group] += mass * first;
      at(bends, left)[group] = mass * (first - second);
    }
  }
  for (Index left = 0; left + 1 < std::ssize(nodes); ++left) {
    add_curvature(nodes, left, at(bends, left), masses);
  }
  return masses;
}

}  // namespace mfed::detail
