/// @file
/// Automatic differentiation: forward jets, the reverse-mode tape, and the two together.
#pragma once

#include "mfed/autodiff/derivatives.hpp"
#include "mfed/autodiff/jet.hpp"
#include "mfed/autodiff/tape.hpp"
#include "mfed/autodiff/tape_arithmetic.hpp"
#include "mfed/autodiff/tape_functions.hpp"
#include "mfed/autodiff/tape_shapes.hpp"
#include "mfed/autodiff/tape_sums.hpp"
#include "mfed/autodiff/time_jet.hpp"

namespace mfed {

// Again, so that the qualified names cover the tape's overloads too.
using ad::sigmoid;
using ad::softplus;

}  // namespace mfed
