/// @file
/// Saving and loading. This is the only part of mfed that needs nlohmann_json.
#pragma once

#include "mfed/io/ecbnn.hpp"
#include "mfed/io/ecbnn_streams.hpp"
#include "mfed/io/models.hpp"
