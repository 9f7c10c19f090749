/// @file
/// The public surface of mfed/mpi_study.hpp. The tests in tests/mpi compile it.
#pragma once

#include "mfed/mpi_study.hpp"
#include "released/pins.hpp"

namespace test::mpi_study_pins {

namespace mpi = mfed::mpi;

extern MPI_Comm ranks;
extern mfed::Study study;

GIVES(mfed::Batch, mpi::ask(ranks, study));
GIVES(mfed::Batch, mpi::ask(ranks, study, {.count = 4}));
GIVES(mfed::Scores, mpi::score(ranks, std::as_const(study)));

}  // namespace test::mpi_study_pins
