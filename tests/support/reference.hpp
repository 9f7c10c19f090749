/// @file
/// Reads the independently computed values in tests/reference.
#pragma once

#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "mfed/core/fidelity.hpp"

namespace test {

inline nlohmann::json load_reference(const std::string& name) {
  std::ifstream file(std::string(MFED_TEST_DIR) + "/reference/" + name + ".json");
  return nlohmann::json::parse(file);
}

inline Eigen::VectorXd vector_of(const nlohmann::json& list) {
  const auto values = list.get<std::vector<double>>();
  return Eigen::Map<const Eigen::VectorXd>(values.data(), std::ssize(values));
}

/// A list of rows. A flat list is one column.
inline Eigen::MatrixXd matrix_of(const nlohmann::json& rows) {
  if (!rows.at(0).is_array()) {
    return vector_of(rows);
  }
  Eigen::MatrixXd matrix(rows.size(), rows.at(0).size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    matrix.row(static_cast<mfed::Index>(row)) = vector_of(rows.at(row));
  }
  return matrix;
}

inline std::vector<mfed::Fidelity> fidelities_of(const nlohmann::json& zetas) {
  const auto values = zetas.get<std::vector<double>>();
  return {values.begin(), values.end()};
}

}  // namespace test
