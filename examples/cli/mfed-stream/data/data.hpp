/// @file
/// Arrays and tables on disk as sequences. docs/ecbnn.md describes the files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "mfed/ecbnn/data/sequences.hpp"

namespace stream {

/// Sequences, with what a table says of them besides. For an array those are empty.
struct Frames {
  mfed::ecbnn::Sequences data{};
  std::vector<std::string> names{};              ///< Of the sequences.
  std::vector<std::vector<std::size_t>> rows{};  ///< Each sequence's rows of the table.
};

/// Whether a file is read as a table, which its extension decides.
bool is_table(const std::filesystem::path& path);

/// Reads frames, and refuses an infinite value. `lengths`, if given, has each sequence's length;
/// frames at a sequence's end that are all NaN are dropped in any case. `shape`, if given, is what
/// a model needs, and a table's columns are then found by the names of its `features`, if it has
/// any.
Frames read_frames(const std::filesystem::path& path, const std::filesystem::path& lengths = {},
                   const mfed::ecbnn::FrameShape& shape = {},
                   const std::vector<std::string>& features = {});

/// Gives the frames a class for each sequence or for each frame, from numbers or one-hot rows.
void attach_labels(Frames& frames, const std::filesystem::path& path);

/// The files that hold these tables and arrays, which may name a sheet or an array within one.
std::vector<std::filesystem::path> files_of(const std::vector<std::string>& inputs);

}  // namespace stream
