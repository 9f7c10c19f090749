/// @file
/// The program `mfed-stream`, as a function. See docs/ecbnn.md.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace stream {

/// Runs the arguments that follow the program's name. Returns the exit status: 0 if done, 2 for bad
/// input or usage, and 1 for anything else, an interruption included.
int run(const std::vector<std::string>& arguments, std::ostream& results, std::ostream& messages);

/// The signal that interrupted the latest training, or 0.
int interrupting_signal();

}  // namespace stream
