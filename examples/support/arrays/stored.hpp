/// @file
/// What the array formats have in common.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "support/arrays/array.hpp"

namespace support::arrays {

/// The whole of a file. `check` sees its first block, so that a wrong file is refused unread.
std::string read_bytes(const std::filesystem::path& path,
                       void (*check)(const std::string& start, const std::string& source));

/// Drops `header` bytes, checks that the rest is exactly the array's size, and fixes the byte
/// order.
void finish(Array& array, std::size_t header, bool big_endian, const std::string& source);

}  // namespace support::arrays
