/// @file
/// Refuses, before any work is done, a file that cannot or must not be written.
#pragma once

#include <filesystem>
#include <vector>

namespace support {

/// Each output must be writable, and be neither another output nor an input. Empty paths stand for
/// files that were not asked for.
void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   std::vector<std::filesystem::path> inputs = {});

}  // namespace support
