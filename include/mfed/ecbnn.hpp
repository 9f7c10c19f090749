/// @file
/// ECBNN: a classifier that adapts to a drifting stream with no training at test time. Saving and
/// loading are in mfed/io.hpp.
#pragma once

#include "mfed/ecbnn/annotator.hpp"
#include "mfed/ecbnn/evaluate.hpp"
#include "mfed/ecbnn/growing_circle.hpp"
#include "mfed/ecbnn/label_posterior.hpp"
#include "mfed/ecbnn/stream.hpp"
#include "mfed/ecbnn/trainer.hpp"
#include "mfed/ecbnn/tuned_stream.hpp"
