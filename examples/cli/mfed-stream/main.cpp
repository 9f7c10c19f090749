/// @file
/// The program `mfed-stream`.
#include <algorithm>
#include <csignal>
#include <iostream>

#include "mfed-stream/program.hpp"

int main(int argc, char** argv) {
  const int status = stream::run({argv + std::min(argc, 1), argv + argc}, std::cout, std::cerr);
  if (const int signal = stream::interrupting_signal(); signal != 0) {
    static_cast<void>(std::raise(signal));  // A shell stops a loop only if the program died of it.
  }
  return status;
}
