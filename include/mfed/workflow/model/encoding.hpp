/// @file
/// Turns a study's designs into the rows that a model reads.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mfed/workflow/inputs.hpp"

namespace mfed::detail {

/// The most numbers that are encoded at once, where there is a choice.
inline constexpr Index kMostEncoded = Index{1} << 22;

enum class InputScaling : std::uint8_t {
  none,
  unit,      ///< Each column has a root mean square of 1 over the domain.
  standard,  ///< Each has a mean of 0 too.
};

/// Coordinates for a category's levels, with a row and a column for each, from their descriptors.
/// Those may be many and collinear, so they are standardised and count alike. A share of each
/// distance is the level's own, since descriptors never tell all. The mean squared distance is 2,
/// as between columns of 0 or 1.
inline Eigen::MatrixXd place_levels(const Eigen::MatrixXd& descriptors) {
  constexpr double kOwnShare = 0.2;
  const Index levels = descriptors.cols() > 0 ? descriptors.rows() : 0;
  Eigen::MatrixXd places = Eigen::MatrixXd::Zero(levels, levels);
  double used = 0;
  for (Index d = 0; d < descriptors.cols() && levels > 0; ++d) {
    if (descriptors.col(d).minCoeff() < descriptors.col(d).maxCoeff()) {
      const Eigen::VectorXd off = descriptors.col(d).array() - descriptors.col(d).mean();
      const Eigen::VectorXd unit = (off / off.cwiseAbs().maxCoeff()).normalized();
      for (Index j = 0; j < levels; ++j) {
        places.col(j) += unit[j] * unit;
      }
      ++used;
    }
  }
  for (Index j = 0; j < levels; ++j) {  // Cholesky's method turns inner products into coordinates.
    places.col(j) *= (1 - kOwnShare) * static_cast<double>(levels - 1) / std::max(used, 1.0);
    places(j, j) += used > 0 ? kOwnShare : 1;
    for (Index k = 0; k < j; ++k) {
      places.col(j) -= places(j, k) * places.col(k);
    }
    places.col(j).head(j).setZero();
    places.col(j) /= std::sqrt(places(j, j));
  }
  return places;
}

/// The input transform: a column of 0 or 1 for each level of a category, logarithms, a scaling and
/// an intercept. Equal designs give exactly equal rows.
class InputEncoding {
 public:
  /// It holds (value - centre) / spread, where the value is an input, whether a category has
  /// `level`, the coordinate of its level, or 1 for the intercept.
  struct Column {
    std::string name{};
    std::optional<Index> input{};
    std::optional<Index> level{};
    double centre = 0;
    double spread = 1;
    bool logarithmic = false;       ///< Whether the value is the input's logarithm.
    Eigen::VectorXd coordinates{};  ///< Of each level, if the category has descriptors.
  };

  /// Leaves designs as they are.
  InputEncoding() = default;

  /// The designs of `domain` set the scaling.
  InputEncoding(const std::vector<Input>& inputs, const Points& domain,
                InputScaling scaling = InputScaling::none, bool intercept = false)
      : changes_(intercept || scaling != InputScaling::none) {
    if (intercept) {
      columns_.push_back({.name = "intercept"});
    }
    for (Index j = 0; j < std::ssize(inputs); ++j) {
      const Input& input = at(inputs, j);
      if (input.categories.empty()) {
        const bool logarithmic = input.logarithmic.value_or(false);
        columns_.push_back({.name = logarithmic ? "log " + input.name : input.name,
                            .input = j,
                            .logarithmic = logarithmic});
        changes_ = changes_ || logarithmic;
      }
      const Eigen::MatrixXd places = place_levels(input.descriptors);
      for (Index level = 0; level < std::ssize(input.categories); ++level) {
        columns_.push_back({input.name + " = " + at(input.categories, level), j, level});
        if (places.size() > 0) {
          columns_.back().coordinates = places.col(level);
        }
        changes_ = true;
      }
    }
    if (scaling != InputScaling::none) {
      scale_to((*this)(domain), scaling, intercept ? 1 : 0);
    }
  }

  Eigen::MatrixXd operator()(const Points& designs) const {
    if (!changes_) {
      return designs;
    }
    Eigen::MatrixXd rows(designs.rows(), size());
    for (Index j = 0; j < size(); ++j) {
      encode(at(columns_, j), designs, rows.col(j).array());
    }
    return rows;
  }

  /// Multiplies the first `count` columns of a scaled encoding by `factor`.
  void shrink(Index count, double factor) {
    std::for_each_n(columns_.begin(), count, [&](Column& column) { column.spread /= factor; });
  }

  /// Whether any row differs from its design.
  bool changes() const { return changes_; }
  const std::vector<Column>& columns() const { return columns_; }
  Index size() const { return std::ssize(columns_); }

 private:
  static void encode(const Column& column, const Points& designs, Eigen::Ref<Eigen::ArrayXd> out) {
    const auto scaled = [&](double value) { return (value - column.centre) / column.spread; };
    const double* values = designs.data() + column.input.value_or(0) * designs.outerStride();
    const auto each = [&](auto function) {
      std::transform(values, values + designs.rows(), out.data(), function);
    };
    if (!column.input) {
      out.setConstant(scaled(1));
    } else if (column.coordinates.size() > 0) {
      each([&](double level) { return scaled(column.coordinates[static_cast<Index>(level)]); });
    } else if (column.level) {
      each([own = static_cast<double>(*column.level), yes = scaled(1),
            no = scaled(0)](double level) { return level == own ? yes : no; });
    } else if (column.logarithmic) {  // A value that is not positive lies far from every result.
      each([&](double value) { return scaled(std::log(std::max(value, 1e-300))); });
    } else {
      each(scaled);
    }
  }

  /// The coordinates of described levels keep their proportions.
  void scale_to(const Eigen::MatrixXd& plain, InputScaling scaling, Index first) {
    for (Index j = first; j < size(); ++j) {
      Column& column = at(columns_, j);
      if (scaling == InputScaling::standard) {
        const bool constant = plain.col(j).minCoeff() == plain.col(j).maxCoeff();
        column.centre = constant ? plain(0, j) : plain.col(j).mean();
      }
      const double spread = std::sqrt((plain.col(j).array() - column.centre).square().mean());
      column.spread = spread > 0 && column.coordinates.size() == 0 ? spread : 1;
    }
  }

  std::vector<Column> columns_;
  bool changes_ = false;
};

}  // namespace mfed::detail
