/// @file
/// Runs code that may crash or never end, such as the HDF5 library's on a damaged heap of texts.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace support {

/// The result of `work`, which runs in a child process where the system has them. Nothing if it
/// throws, crashes or uses more than `seconds` of processor time.
std::optional<std::string> run_apart(const std::function<std::string()>& work, std::size_t seconds);

/// While the result is kept, a crash ends the process as bad input does: it prints `message`, and
/// the exit status is 2. Of several that are kept at once, the latest message counts.
std::shared_ptr<void> blame_crashes(const std::string& message);

}  // namespace support
