/// @file
/// One thing that an experimenter sets: a number in a range, one of some levels, or a category.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "mfed/core/checks.hpp"

// NOLINTBEGIN(modernize-use-ranges): every program would pay to compile the ranges versions.
namespace mfed {

namespace detail {

/// The most inputs that a space gives to a model. A factor of categories gives one for each.
inline constexpr Index kMaxSpaceInputs = 2'000;

}  // namespace detail

/// An axis of a Space. Make one with `range`, `log_range`, `levels` or `categories`.
class Factor {
 public:
  enum class Kind : std::uint8_t { range, levels, categories };

  /// Any number from `low` to `high`, both included. If they are equal it is a single level.
  static Factor range(double low, double high) {
    if (!std::isfinite(high - low) || low > high) {
      detail::reject("a range goes from ", low, " to ", high,
                     "; its ends and its width must be finite, and the lower end comes first");
    }
    return low == high ? Factor(Kind::levels, {low}) : Factor(Kind::range, {low, high});
  }

  /// A range of positive numbers that is sampled and searched in its logarithm, so that each decade
  /// gets the same attention. Designs hold the number itself.
  static Factor log_range(double low, double high) {
    Factor factor = range(low, high);
    if (low <= 0 || !std::isfinite(high / low)) {
      detail::reject("a log range goes from ", low, " to ", high,
                     "; its ends must be positive, and their ratio finite");
    }
    factor.logarithmic_ = low < high;
    return factor;
  }

  /// One of some numbers. They are numbered in rising order.
  static Factor levels(std::vector<double> values) {
    if (values.empty()) {
      detail::reject("a factor needs at least one level");
    }
    for (Index i = 0; i < std::ssize(values); ++i) {
      detail::check_finite(detail::at(values, i), "level ", i, " of a factor");
    }
    std::sort(values.begin(), values.end());
    if (const auto twice = std::adjacent_find(values.begin(), values.end());
        twice != values.end()) {
      detail::reject("a factor has the level ", *twice, " twice");
    }
    return {Kind::levels, std::move(values)};
  }

  /// One of `count` things with no order. Its value is the category's number, from 0. The model
  /// sees `count` inputs: 1 for that category, and 0 for the others.
  static Factor categories(Index count) {
    if (count < 1 || count > detail::kMaxSpaceInputs) {
      detail::reject("a factor has ", count, " categories; it must have from 1 to ",
                     detail::kMaxSpaceInputs);
    }
    std::vector<double> numbers(static_cast<std::size_t>(count));
    std::iota(numbers.begin(), numbers.end(), 0.0);
    return {Kind::categories, std::move(numbers)};
  }

  Kind kind() const { return kind_; }

  /// Whether it is a range on a log scale.
  bool is_logarithmic() const { return logarithmic_; }

  /// The levels, the categories' numbers, or the two ends of a range; in rising order.
  const std::vector<double>& values() const { return values_; }

  /// How many of the model's inputs it sets.
  Index inputs() const { return kind_ == Kind::categories ? std::ssize(values_) : 1; }

  /// Whether the factor can take this value.
  bool allows(double value) const {
    return kind_ == Kind::range
               ? value >= values_.front() && value <= values_.back()
               : std::isfinite(value) && std::binary_search(values_.begin(), values_.end(), value);
  }

 private:
  Factor(Kind kind, std::vector<double> values) : kind_(kind), values_(std::move(values)) {}

  Kind kind_;
  bool logarithmic_ = false;
  std::vector<double> values_;
};

namespace detail {

inline bool is_range(const Factor& factor) {
  return factor.kind() == Factor::Kind::range;
}

inline Index level_count(const Factor& factor) {
  return std::ssize(factor.values());
}

inline Index level_number(const Factor& factor, double value) {
  const std::vector<double>& all = factor.values();
  return std::lower_bound(all.begin(), all.end(), value) - all.begin();
}

inline double width_of(const Factor& factor) {
  return factor.values().back() - factor.values().front();
}

inline double log_width_of(const Factor& factor) {
  return std::log(factor.values().back() / factor.values().front());
}

/// The length of a small step from `value`, for each share of the factor that it covers.
inline double width_at(const Factor& factor, double value) {
  return factor.is_logarithmic() ? value * log_width_of(factor) : width_of(factor);
}

/// `value` plus a share of `width_at`. A step to or past an end lands exactly on it.
inline double moved_by(const Factor& factor, double value, double share) {
  const double step = share * width_at(factor, value);
  const double nearby = 1e-11 * (std::abs(step) + width_at(factor, value));
  const double moved = value + step;
  return moved <= factor.values().front() + nearby
             ? factor.values().front()
             : (moved >= factor.values().back() - nearby ? factor.values().back() : moved);
}

/// The value that lies a share in [0, 1) of the way through a factor.
inline double value_at(const Factor& factor, double share) {
  if (factor.is_logarithmic()) {
    return std::min(factor.values().front() * std::exp(share * log_width_of(factor)),
                    factor.values().back());
  }
  if (is_range(factor)) {
    return std::lerp(factor.values().front(), factor.values().back(), share);
  }
  const auto level = static_cast<Index>(share * static_cast<double>(level_count(factor)));
  return at(factor.values(), std::min(level, level_count(factor) - 1));
}

/// How far apart two values are, from 0 to 1, in no unit.
inline double separation(const Factor& factor, double a, double b) {
  if (factor.is_logarithmic()) {
    return std::abs(std::log(a / b)) / log_width_of(factor);
  }
  if (is_range(factor)) {
    return std::abs(a - b) / width_of(factor);
  }
  if (factor.kind() == Factor::Kind::categories) {
    return a == b ? 0 : 1;
  }
  return static_cast<double>(std::abs(level_number(factor, a) - level_number(factor, b))) /
         static_cast<double>(level_count(factor));
}

/// The other values to try from `value`, at a step that is a share of the whole factor: either way
/// along a range or the levels, and every category. A step to or past an end lands exactly on it.
template <class = void>
std::vector<double> values_near(const Factor& factor, double value, double step) {
  const std::vector<double>& all = factor.values();
  std::vector<double> nearby;
  if (factor.is_logarithmic()) {
    const double ratio = std::exp(step * log_width_of(factor));
    nearby = {separation(factor, value, all.front()) < 1.001 * step ? all.front() : value / ratio,
              separation(factor, value, all.back()) < 1.001 * step ? all.back() : value * ratio};
  } else if (is_range(factor)) {
    const double length = step * width_of(factor);
    nearby = {value - all.front() < 1.001 * length ? all.front() : value - length,
              all.back() - value < 1.001 * length ? all.back() : value + length};
  } else if (factor.kind() == Factor::Kind::levels) {
    const Index level = level_number(factor, value);
    const Index stride =
        std::max<Index>(1, static_cast<Index>(step * static_cast<double>(level_count(factor))));
    nearby = {at(all, std::max<Index>(0, level - stride)),
              at(all, std::min(level_count(factor) - 1, level + stride))};
  } else {
    nearby = all;
  }
  std::erase(nearby, value);
  return nearby;
}

}  // namespace detail
}  // namespace mfed
// NOLINTEND(modernize-use-ranges)
