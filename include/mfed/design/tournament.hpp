/// @file
/// The largest of many changing keys.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>
#include <vector>

#include "mfed/core/eigen.hpp"

namespace mfed::detail {

/// A binary tree of maxima over a key for each index. Unlike a heap it changes a key in place and
/// has no branch to mispredict.
class Tournament {
 public:
  static constexpr double kAbsent = -std::numeric_limits<double>::infinity();

  explicit Tournament(const Eigen::VectorXd& keys)
      : leaves_(std::bit_ceil(static_cast<std::size_t>(keys.size()))), tree_(2 * leaves_, kAbsent) {
    std::copy_n(keys.data(), keys.size(), tree_.data() + leaves_);
    for (std::size_t node = leaves_ - 1; node > 0; --node) {
      tree_[node] = std::max(tree_[2 * node], tree_[2 * node + 1]);
    }
  }

  double top_key() const { return tree_[1]; }

  /// The lowest index that has the top key.
  Index top() const {
    std::size_t node = 1;
    while (node < leaves_) {
      node = 2 * node + static_cast<std::size_t>(tree_[2 * node] < tree_[1]);
    }
    return static_cast<Index>(node - leaves_);
  }

  void set(Index index, double key) {
    std::size_t node = leaves_ + static_cast<std::size_t>(index);
    for (; node > 0 && tree_[node] != key; node /= 2) {
      tree_[node] = key;
      key = std::max(key, tree_[node ^ 1U]);
    }
  }

 private:
  std::size_t leaves_;
  std::vector<double> tree_;
};

}  // namespace mfed::detail
