/// @file
/// The friend through which mfed/io.hpp saves and restores private state.
#pragma once

namespace mfed::detail {

template <class T>
struct Stored;

/// Selects a constructor that leaves a model's posterior for Stored to fill in.
struct Unfilled {};

}  // namespace mfed::detail
