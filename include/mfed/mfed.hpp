/// @file
/// The models and the design engine. It needs Eigen alone.
#pragma once

#include "mfed/design/engine.hpp"
#include "mfed/design/extremum.hpp"
#include "mfed/design/slice_engine.hpp"
#include "mfed/design/space_engine.hpp"
#include "mfed/design/variance_criteria.hpp"
#include "mfed/models/biased_process.hpp"
#include "mfed/models/diagnostics.hpp"
#include "mfed/models/fit.hpp"
#include "mfed/models/fit_prior.hpp"
#include "mfed/models/gaussian_process.hpp"
#include "mfed/models/kernel_algebra.hpp"
#include "mfed/models/laplace_model.hpp"
#include "mfed/models/likelihoods.hpp"
#include "mfed/models/linear.hpp"
#include "mfed/models/particle_model.hpp"
#include "mfed/models/priors.hpp"
#include "mfed/models/simple_kernels.hpp"
#include "mfed/models/sparse_process.hpp"
#include "mfed/models/stationary.hpp"
