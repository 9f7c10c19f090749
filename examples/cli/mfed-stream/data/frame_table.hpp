/// @file
/// A table with a row for each frame.
#pragma once

#include "mfed-stream/data/data.hpp"
#include "support/read/table.hpp"

namespace stream {

/// Sets only `names` and `rows`. Sequences come in the order of their first rows, and their frames
/// in the order of the time column, or else of the rows. With no sequence column there is one
/// sequence, and `names` is empty.
Frames group_rows(const support::Table& table);

/// With no `features` named, every column is one but those of the sequence, the time and the label.
Frames frames_of(const support::Table& table, const std::vector<std::string>& features);

}  // namespace stream
