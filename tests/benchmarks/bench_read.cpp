/// @file
/// The table of candidates, from a CSV file to a matrix. See workloads/read.py.

#include <cstddef>

#include "benchmarks/harness.hpp"
#include "support/read/table.hpp"

int main(int argc, char** argv) {
  return benchmark::run_program(argc, argv, [](const benchmark::Run& run) {
    Eigen::MatrixXd numbers;
    run.measure([&] {
      const support::Table table = support::read_table(run.inputs() / "candidates.csv");
      numbers.resize(static_cast<mfed::Index>(table.rows()), std::ssize(table.names()));
      for (mfed::Index row = 0; row < numbers.rows(); ++row) {
        for (mfed::Index column = 0; column < numbers.cols(); ++column) {
          numbers(row, column) =
              table.number(static_cast<std::size_t>(row), static_cast<std::size_t>(column));
        }
      }
    });
    run.save("numbers", numbers);
  });
}
