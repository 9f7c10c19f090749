/// @file
/// What the tests over ranks share. They use CHECK alone, since a rank that left a test case early
/// would leave the others waiting.
#pragma once

#include <concepts>
#include <functional>
#include <span>
#include <string>

#include "mfed/mpi.hpp"
#include "support/catch.hpp"
#include "support/design.hpp"

namespace test {

/// A criterion given at run time, so that many share one instantiation.
using AnyCriterion = std::function<mfed::Gains(const Process&, const mfed::Points&,
                                               std::span<const mfed::Fidelity>)>;

/// The type and the message of what `call` throws.
inline std::string failure_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const mfed::InputError& error) {
    return std::string("InputError: ") + error.what();
  } catch (const mfed::NumericalError& error) {
    return std::string("NumericalError: ") + error.what();
  } catch (const mfed::Error& error) {
    return std::string("Error: ") + error.what();
  }
  return "nothing";
}

struct World {
  int rank = 0;
  int size = 1;
  std::string too_early;  ///< What a call before MPI_Init threw.

  World()
      : too_early(failure_of([] {
          mfed::mpi::suggest(MPI_COMM_WORLD, Process({}), Eigen::MatrixXd::Ones(1, 1), {{}});
        })) {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() { MPI_Finalize(); }

  bool is_last() const { return rank == size - 1; }
};

/// Starts MPI when first called.
inline const World& world() {
  static const World started;
  return started;
}

inline MPI_Comm everyone() {
  world();
  return MPI_COMM_WORLD;
}

inline mfed::Instruments two_instruments() {
  return {{.name = "quick", .zeta = 0.4, .cost = 1}, {.name = "exact", .zeta = 1, .cost = 2}};
}

/// 0, 1, 2, ... as a table.
inline Eigen::MatrixXd counting(mfed::Index rows) {
  return Eigen::VectorXd::LinSpaced(rows, 0, static_cast<double>(rows - 1));
}

}  // namespace test
