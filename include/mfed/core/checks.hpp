/// @file
/// Checks on designs and outcomes that every model and the engine share.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "mfed/core/eigen.hpp"
#include "mfed/core/error.hpp"
#include "mfed/core/fidelity.hpp"

namespace mfed::detail {

/// Stands for the number of inputs of a model or kernel that takes any number.
inline constexpr Index kAnyDimension = 0;

/// The element of a standard container at one of Eigen's signed indices.
template <class Container>
constexpr decltype(auto) at(Container& container, Index index) {
  return container[static_cast<std::size_t>(index)];
}

/// `noun` names one row, as in "candidate".
inline void check_points(const Points& points, Index dimension, std::string_view noun) {
  if (points.rows() == 0) {
    return;
  }
  if (points.cols() == 0) {
    reject("each ", noun, " needs at least one input, but has 0");
  }
  if (dimension != kAnyDimension && points.cols() != dimension) {
    reject("wrong dimension: each ", noun, " has ", points.cols(), " inputs, but the model takes ",
           dimension);
  }
  bool finite = true;
  for (Index column = 0; column < points.cols(); ++column) {
    finite = finite && (points.col(column) * 0.0).sum() == 0;
  }
  for (Index row = 0; row < points.rows() && !finite; ++row) {
    for (Index column = 0; column < points.cols(); ++column) {
      check_finite(points(row, column), "input ", column, " of ", noun, " ", row);
    }
  }
}

/// Checks that there is one valid fidelity for each of `count` readings.
inline void check_fidelities(std::span<const Fidelity> fidelities, Index count) {
  if (std::ssize(fidelities) != count) {
    reject("there are ", count, " designs but ", fidelities.size(), " fidelities");
  }
  for (Index row = 0; row < count; ++row) {
    check_fidelity(at(fidelities, row), " of observation ", row);
  }
}

inline void check_observations(const Points& designs, const Eigen::VectorXd& outcomes,
                               std::span<const Fidelity> fidelities, Index dimension) {
  check_points(designs, dimension, "observation");
  if (outcomes.size() != designs.rows()) {
    reject("there are ", designs.rows(), " designs (one to a row) but ", outcomes.size(),
           " outcomes");
  }
  for (Index row = 0; row < outcomes.size(); ++row) {
    check_finite(outcomes[row], "the outcome of observation ", row);
  }
  check_fidelities(fidelities, designs.rows());
}

inline void check_positions(std::span<const Index> positions, Index count, const char* option,
                            const char* noun) {
  for (const Index position : positions) {
    if (position < 0 || position >= count) {
      reject(option, " holds ", position, ", but there are ", count, " ", noun);
    }
  }
}

/// Names an entry of a list of instruments or technologies for a message. It may lie past the end.
template <class List>
std::string label(const List& instruments, Index which) {
  if (which < 0 || which >= std::ssize(instruments) || at(instruments, which).name.empty()) {
    return concat("instrument ", which);
  }
  return concat("instrument \"", at(instruments, which).name, "\"");
}

/// A vector as "(1, 2)", for a message.
inline std::string describe(const Point& values) {
  std::string text = "(";
  for (Index i = 0; i < values.size(); ++i) {
    text += concat(i > 0 ? ", " : "", values[i]);
  }
  return text + ")";
}

/// Point converts from any matrix, and only an assertion of Eigen's would notice. So members that
/// take one design delete their overload for these.
template <class Derived>
concept TwoDimensional = !bool{Derived::IsVectorAtCompileTime};

/// One design as a matrix of one row.
inline Eigen::MatrixXd as_row(const Point& design) {
  Eigen::MatrixXd row(1, design.size());
  for (Index i = 0; i < design.size(); ++i) {
    row(0, i) = design[i];
  }
  return row;
}

/// The rows of `points` at `indices`, in that order.
template <class Indices>
Eigen::MatrixXd gather(const Points& points, const Indices& indices) {
  Eigen::MatrixXd rows(std::ssize(indices), points.cols());
  for (Index column = 0; column < rows.cols(); ++column) {
    for (Index row = 0; row < rows.rows(); ++row) {
      rows(row, column) = points(at(indices, row), column);
    }
  }
  return rows;
}

}  // namespace mfed::detail
